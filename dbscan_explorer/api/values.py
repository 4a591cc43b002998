"""The values of options that speak of a table's columns, as Python objects or as the command line's texts."""

import csv
import re
from collections.abc import Hashable, Mapping
from datetime import date, time, timedelta
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from dbscan_explorer.api.options import OPTIONS, Options, listed
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import column_of, kind_of
from dbscan_explorer.features.rows import range_filter
from dbscan_explorer.features.units import Units, filtered_as, kept_value, measured_as
from dbscan_explorer.recipe import RowFilter
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import quoted


def as_text(value: Any) -> str:
    """A value as one would type it, so that both forms go through one parser. A blank is ""."""
    if pd.isna(value) is True:
        return ""
    if isinstance(value, np.timedelta64) and np.datetime_data(value.dtype)[0] not in ("Y", "M"):
        value = pd.Timedelta(value)  # years and months have no fixed length, and go by their text
    if isinstance(value, timedelta):
        return f"{value / timedelta(seconds=1)}s"
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, np.floating):
        value = float(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def column(table: Table, typed: Any) -> str:
    """The column of that name, or else the only one that has it but for case or a unit in brackets.

    Where no column is named by a number, a number is an index, as for the columns of an array.
    """
    if not isinstance(typed, Hashable):
        raise InputError(f"Give the name of a column, not its values or a {type(typed).__name__}.")
    names = list(table.frame.columns)
    takes_index = not (isinstance(typed, bool) or any(map(str.isdigit, names)))
    if isinstance(typed, Integral) and takes_index and int(typed) in range(len(names)):
        return str(names[int(typed)])
    typed = " ".join(map(str, typed)) if isinstance(typed, tuple) else str(typed)
    alike = [
        name
        for name in names
        if typed.strip().casefold() in (name.casefold(), re.sub(r" ?[(\[].*[)\]]$", "", name.casefold()))
    ]
    return str(column_of(table, alike[0] if len(alike) == 1 else typed).name)


def columns(table: Table, given: Any) -> list[str]:
    if isinstance(given, str) and given not in table.frame.columns:
        given = filter(None, _items(given))
    return [column(table, name) for name in listed(given)]


def numbers(table: Table, options: Options, keyword: str) -> tuple[tuple[str, tuple[float, ...]], ...]:
    """For each column that the option names, its number or its list of them."""
    found = []
    for name, given in pairs(table, options, keyword):
        try:
            own = np.array(given.split(",") if isinstance(given, str) else given, float).ravel()
        except (TypeError, ValueError, OverflowError):
            own = np.zeros(0)
        if not (len(own) and np.isfinite(own).all()):
            raise InputError(f"{options.spelled(keyword)} takes numbers, not {quoted(str(given))}.")
        if keyword == "log" and len(own) > 1:
            raise InputError(f"{options.spelled(keyword)} takes one number for each column.")
        found.append((name, tuple(own.tolist())))
    return tuple(found)


def pairs(table: Table, options: Options, keyword: str) -> list[tuple[str, Any]]:
    """From a mapping, or from texts COLUMN=VALUE, where either side may itself hold an equals sign."""
    given = options[keyword]
    if isinstance(given, Mapping | pd.Series):
        return [(column(table, name), value) for name, value in given.items()]
    found = []
    for text in listed(given):
        if not isinstance(text, str) or "=" not in text:
            form = OPTIONS[keyword].usage.split()[1].removesuffix("...")
            form = form if options.as_flags else f'a dict by column, or "{form}"'
            raise InputError(f"{options.spelled(keyword)} takes {form}, not {quoted(str(text))}.")
        named = [name for name in table.frame.columns if text.startswith(f"{name}=")]
        typed = max(named, key=len, default=text.partition("=")[0])
        found.append((column(table, typed.strip()), text[len(typed) + 1 :].strip()))
    return found


def units(table: Table, options: Options) -> tuple[tuple[str, str], ...]:
    return tuple({name: as_text(unit) for name, unit in pairs(table, options, "unit")}.items())


def differences(table: Table, options: Options, keyword: str, stated: Units) -> tuple[dict[str, str], Units]:
    """The typed limits or tolerances by the column that each applies to, and the units that then hold."""
    texts = {}
    for name, span in pairs(table, options, keyword):
        name, stated = measured_as(table, stated, name, as_text(span))
        texts[name] = as_text(span)
    return texts, stated


def row_filters(table: Table, options: Options) -> list[RowFilter]:
    filters = []
    for name, kept in pairs(table, options, "keep"):
        # In a dict a text is one value, unless it can only be the command line's list.
        is_one = isinstance(options["keep"], Mapping) and _holds(table, name, kept)
        items = _items(kept) if isinstance(kept, str) and not is_one else listed(kept) or [None]
        filters.append(RowFilter(name, tuple(kept_value(table, name, as_text(item)) for item in items)))
    return filters + ranges(table, options, "range")


def ranges(table: Table, options: Options, keyword: str) -> list[RowFilter]:
    filters, stated = [], units(table, options)
    for name, span in pairs(table, options, keyword):
        ends = span.split("..", 1) if isinstance(span, str) else listed(span)
        if len(ends) != 2:
            form = "COLUMN=LOW..HIGH" if options.as_flags else '(low, high) or "LOW..HIGH"'
            raise InputError(
                f"{options.spelled(keyword)} takes {form}, with either end optional, not {quoted(str(span))}."
            )
        texts = ["" if isinstance(end, Real) and abs(end) == np.inf else as_text(end) for end in ends]
        filters.append(range_filter(table, filtered_as(table, name, texts), texts, stated))
    return filters


def _holds(table: Table, name: str, value: Any) -> bool:
    return isinstance(value, str) and kind_of(table, name) == "text" and table.frame[name].eq(value).any()


def _items(text: str) -> list[str]:
    """A list with commas. An item that has one goes in double quotes."""
    try:
        return [item.strip() for item in next(csv.reader([text], skipinitialspace=True))] or [""]
    except csv.Error as error:
        raise InputError(f"{quoted(text)} is not a list with commas.") from error
