"""Quantities as people write and read them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import column_of, is_moment, kind_of, local_seconds, numbers_of
from dbscan_explorer.features.conversion import (
    Conversion,
    conversion,
    is_length,
    literal_conversion,
    may_be_nautical,
    symbol_of,
    without_factor,
)
from dbscan_explorer.recipe import Space
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.numbers import is_mistakable, unit_in_name
from dbscan_explorer.tables.times import epoch_unit, with_epoch
from dbscan_explorer.wording import quoted

Units = tuple[tuple[str, str], ...]
Stated = Space | Mapping[str, str] | Iterable[tuple[str, str]]  # the units that the user gave, by column

_SECONDS = {"year": 31_557_600, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
# The larger units in which a long ε is shown, with their sizes.
_LARGER = {"m": {"km": 1000}, "s": {"days": 86_400, "h": 3600, "min": 60}}
_ARC_SIGNS = {"'": "arcmin", "′": "arcmin", '"': "arcsec", "″": "arcsec"}
# Besides lengths, these count as units at the end of a name. "min" and "in" do not, as they are mostly words.
_SUFFIX = re.compile(
    r"m?[gs]|[mµμunp]M|N[Mm]|(?i:kg|(?:kilo)?grams?|oz|lbs?|pounds?|secs?|(?:milli)?seconds|minutes?|hrs?|ml"
    r"|lit(?:re|er)s?|hours|days|weeks|years|yrs|%|°[cf]|deg|usd|eur|gbp|hz|kwh?|[hk]pa|pp[mb]|mph|kmh|kph"
    r"|km/h|m/s|[br]pm|db|px|kcal|calories|mmhg|[kmg]b)"
)
# M and MM are also millions and molar, so in capitals they are lengths only after the name of one.
_LENGTH_IN_CAPITALS = re.compile(
    r"(?i:(?:.*[\W_])?(?:[xyz]|(?:east|north|dist|elev|alt)[a-z]*|length|width|height|depth))[\W_]+[MU]?M\)?"
)
_QUANTITY = re.compile(r"\s*([$€£]?)\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*([^\d\s,.].*?)?\s*")
has_zone = re.compile(r"(?:UTC|:\d\d(?:\.\d+)? ?(?:Z|[-+][\d:]+))$").search
_HOW_TO_STATE = "with --unit COLUMN=UNIT"
QUOTED_DIGITS = 5  # of a cell in a sentence: enough to find it in the table


def unit_named(column: str) -> str:
    """The unit in a name such as bill_length_mm or "weight (kg)"; "" where there is none."""
    if unit := unit_in_name(column):
        return unit
    if is_mistakable(column, word := _last_word(column)):
        return ""
    has_lost_case = not re.fullmatch(r"(?i)[mnuµμ]?m", word) or _LENGTH_IN_CAPITALS.fullmatch(column)
    if is_length(length := word.lower() if has_lost_case else word) and length not in ("in", "pc"):
        return length
    return word if _SUFFIX.fullmatch(word) else ""


def _last_word(column: str) -> str:
    last = re.search(r"[_ .]([^_ .()]+)$|\(([^()]+)\)$|^[xyz](nm|um)$", column)
    return next(filter(None, last.groups())) if last else ""


def name_without_unit(column: str) -> str:
    unit = re.escape(unit_named(column))
    ending = rf"(?i)(?:[_ .]*[(\[（［] *{unit} *[)\]）］]|(?:[_ .]+in)?[_ .]+{unit})$"
    return re.sub(ending, "", column) if unit else column


def unit_of(table: Table, column: str, stated: Stated = ()) -> str:
    """A column's unit: as the user stated it, or else from the file or its name; "" where unknown."""
    given = dict(stated.units if isinstance(stated, Space) else stated)
    return given.get(column) or table.units.get(column) or unit_named(column)


def measured_in(table: Table, column: str, stated: Stated = ()) -> str:
    """The unit of what `numbers_of` gives, which is seconds for dates and times."""
    return "s" if is_moment(table, column) else unit_of(table, column, stated)


def with_units(table: Table, stated: Sequence[tuple[str, str]]) -> Table:
    """The table as if the file had given these units."""
    for column, unit in stated:
        column_of(table, column)
        if not symbol_of(unit):
            raise InputError(f"The unit of {quoted(column)} must be one such as m or kg, not {quoted(unit)}.")
        table = replace(table, units=table.units | {column: unit}, as_read=table.as_read or table)
        table = with_epoch(table, column) if kind_of(table, column) == "number" else table
    return table


def common_length_unit(table: Table, columns: Sequence[str]) -> str | None:
    """If the columns are lengths in different units, the plain unit of the first of them in the table."""
    units = [symbol_of(measured_in(table, column)) for column in table.frame.columns if column in columns]
    plain = without_factor(units[0])[1] if units else ""
    are_lengths = all(map(is_length, units)) and not may_be_nautical(*units)
    return plain if set(units) - {plain} and are_lengths else None


def sizes_of_common_unit(table: Table, space: Space) -> list[float]:
    """How many of each column's own unit make one of the space's common unit."""
    sizes = []
    for column in space.columns:
        own, common = measured_in(table, column, space), space.common_unit or ""
        if not is_length(own) and is_length(word := _last_word(column).lower()):
            own = word  # as in a recipe of 0.2.0, which took any such word for a length
        if not own or (change := literal_conversion(common, own)) is None:
            raise InputError(
                f"Column {quoted(column)} is not in a unit that can be turned into {quoted(common)}. "
                f"State its unit {_HOW_TO_STATE}."
            )
        sizes.append(change.factor)
    return sizes


def _quantity(text: str, what: str, decimal: str | None = None) -> tuple[float, str]:
    """A number and its unit, or NaN for other text. "1,500" is refused unless `decimal` is a comma."""
    if not (match := _QUANTITY.fullmatch(text[:200])):
        return math.nan, ""
    if decimal != "," and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", match[2]):
        raise InputError(
            f"{what} is {quoted(text)}, where the comma could be a decimal mark or a thousands mark. "
            f"Write {match[2].replace(',', '.')} or {match[2].replace(',', '')}."
        )
    return float(match[2].replace(",", ".")), match[3] or match[1]


def split_quantity(text: str, what: str, decimal: str | None = None) -> tuple[float, str]:
    """A number above 0 and its unit, from text such as "15 minutes"."""
    number, unit = _quantity(text, what, decimal)
    if not 0 < number < math.inf:
        raise InputError(f"{what} must be a number above 0, such as 0.5, not {quoted(text)}.")
    return number, unit


def _converted(number: float, unit: str, own: str, what: str, is_span: bool = True) -> float:
    if not unit:
        return number
    if not own:
        raise InputError(
            f"{what} is in {quoted(unit)}, but the column names no unit. "
            f"State the column's unit {_HOW_TO_STATE}, or give a bare number."
        )
    try:
        change = conversion(unit, own)
    except InputError as error:
        raise InputError(f"{what} is unclear. {error}") from error
    if change is None:
        raise InputError(f"{what} is in {quoted(unit)}, which cannot be turned into the unit {quoted(own)}.")
    if change == Conversion(1.0):
        return number
    # The value is rounded, so that 1.1 km is 1100 m and not 1100.0000000000002.
    value = float(f"{number * change.factor + (0 if is_span else change.offset):.14g}")
    if not math.isfinite(value) or (is_span and number and not value):
        raise InputError(f"{what} is too large or too small to be measured in {quoted(own)}.")
    return value


def eps_unit(table: Table, space: Space) -> str:
    """The unit that ε is in, or "" where it has none."""
    if space.distance.on_sphere:
        return space.distance.eps_unit
    if space.scaling != "none" or space.distance.by_direction or space.is_reduced or space.logs:
        return ""
    if space.common_unit:
        return symbol_of(space.common_unit)
    if not all(column in table.frame.columns for column in space.columns):
        return ""
    units = {symbol_of(measured_in(table, column, space)) for column in space.columns}
    return units.pop() if len(units) == 1 else ""


def parse_eps(text: str, own_unit: str) -> float:
    """A typed ε, such as "50nm" or "0,5", in the unit that `eps_unit` gives."""
    number, unit = split_quantity(text, "ε")
    unit = _ARC_SIGNS.get(unit, unit) if own_unit == "deg" else unit
    if unit and not own_unit:
        raise InputError(
            f"ε {quoted(text)} has a unit, but the columns are scaled or share no unit. Give a bare number, "
            f"or use no scaling and state the columns' unit {_HOW_TO_STATE}. "
            "Latitude and longitude need the haversine distance."
        )
    return _converted(number, unit, own_unit, f"ε {quoted(text)}")


def parse_tolerance(table: Table, column: str, text: str, stated: Stated = ()) -> float:
    """What counts as close, such as "10 cm" or "15 minutes", in the column's own units; seconds for times."""
    what = f"The tolerance of {quoted(column)}"
    number, unit = split_quantity(text, what, table.options.decimal)
    return _converted(number, unit, measured_in(table, column, stated), what)


def parse_span(table: Table, stated: Stated, column: str, text: str, what: str = "") -> float:
    """A limit such as "30min", "5km" or "0", in the column's own units; seconds for times."""
    what = what or f"The limit on {quoted(column)}"
    number, unit = _quantity(text, what, table.options.decimal)
    if not 0 <= number < math.inf:
        raise InputError(f"{what} must be 0 or more, such as 5 or 30min, not {quoted(text)}.")
    return _converted(number, unit, measured_in(table, column, stated), what)


def measured_as(table: Table, units: Units, column: str, text: str) -> tuple[str, Units]:
    """The column that a typed difference applies to, and the stated units with any that it implies.

    With "5min", numbers can turn out to be Unix time. A part of a date stands for the whole date, except
    that bare numbers keep their own unit, and that whole days are counted between days.
    """
    number, unit = _quantity(text, f"The difference in {quoted(column)}", table.options.decimal)
    kind, whole = kind_of(table, column), table.dated.get(column, column)
    if kind == "number" and (not unit or unit_of(table, column, units)):
        return column, units
    seconds = conversion(unit or "s", "s") if kind == "number" or whole != column else None
    if kind == "date" and seconds and number * seconds.factor % _SECONDS["day"] == 0:
        return column, units
    if kind == "number" and whole == column and seconds and (found := epoch_unit(table, column)):
        return column, (*units, (column, found))
    if kind_of(table, whole) == "text" and whole not in table.vectors:
        numbers_of(table, whole)  # its refusal says why the column is text
    return whole, units


def filtered_as(table: Table, column: str, texts: Iterable[str]) -> str:
    """The column that a filter applies to. A typed date goes to the whole date that the column is part of."""
    is_date = any(re.match(r"\s*\d{4}-\d\d", text) for text in texts)
    return table.dated.get(column, column) if is_date and kind_of(table, column) != "date" else column


def parse_value(table: Table, column: str, text: str, stated: Stated = ()) -> float:
    """A typed value of a column, as `numbers_of` would give it. Dates are written year first."""
    kind, what = kind_of(table, column), f"The filter on {quoted(column)}"
    if is_moment(table, column):
        value = _seconds(text, kind)
    else:
        value, unit = _quantity(text, what, table.options.decimal)
        value = _converted(value, unit, unit_of(table, column, stated), what, is_span=False)
    if not math.isfinite(value):
        example = {"date": "date such as 2024-03-31", "time": "time such as 14:30"}.get(kind, "number")
        raise InputError(f"Column {quoted(column)} needs a {example} here, not {quoted(text)}.")
    return value


def _seconds(text: str, kind: str) -> float:
    try:
        if kind == "date":
            return pd.to_datetime(text.removesuffix(" UTC"), format="ISO8601", utc=True).timestamp()
        return pd.Timedelta(f"{text}:00" if text.count(":") == 1 else text).total_seconds()
    except (ValueError, OverflowError):
        return math.nan


def parse_range_end(
    table: Table, column: str, text: str, is_upper: bool, stated: Stated = ()
) -> float | None:
    """A typed end of a range, or None if blank. "Up to" a day, a month or a year includes all of it."""
    if not (text := text.strip()):
        return None
    value = parse_value(table, column, text, stated)
    if kind_of(table, column) != "date" or has_zone(text):
        return value
    period = re.fullmatch(r"(\d{4})(?:[-/.]?(\d\d?)(?:[-/.]?(\d\d?))?)?", text)
    if not (is_upper and period):
        return _instant(table, column, value)
    unit: Literal["D", "M", "Y"] = "D" if period[3] else "M" if period[2] else "Y"
    following = np.datetime64(int(value), "s").astype(f"datetime64[{unit}]") + np.timedelta64(1, unit)
    return _instant(table, column, float(following.astype("datetime64[s]").astype(np.int64))) - 1e-6


def _instant(table: Table, column: str, local: float) -> float:
    zone = table.zones.get(column)
    return float(zone.instants_of(np.array([local]))[0]) if zone else local


def kept_value(table: Table, column: str, text: str) -> str:
    """A typed value as a filter stores it, where a time without an offset would be in UTC."""
    if not text.strip() or column not in table.zones:
        return text
    instant = pd.Timestamp(parse_range_end(table, column, text, False), unit="s", tz="UTC")
    return instant.round("us").isoformat()


def _rounded(number: float, digits: int) -> str:
    """`digits` significant digits, trailing zeros kept, and every digit before the point."""
    if not 1e-5 <= abs(number) < 1e15:
        return f"{number:.{digits}g}"
    size = math.floor(math.log10(abs(float(f"{number:.{digits}g}"))))
    return f"{number:,.{max(0, digits - 1 - size)}f}"


def format_number(number: float, digits: int = 6) -> str:
    text = _rounded(number, digits)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def format_eps(eps: float, unit: str) -> str:
    """ε as text, such as "0.31", "250 m" or "12 km", which `parse_eps` reads back."""
    larger = (pair for pair in _LARGER.get(unit, {}).items() if eps >= pair[1])
    shown, size = next(larger, (unit, 1))
    return f"{format_number(eps / size).replace(',', '')} {shown}".strip()


def rough_eps(eps: float, unit: str, digits: int = 3) -> str:
    return format_eps(float(f"{eps:.{digits}g}"), unit)


def format_value(table: Table, column: str, value: float, row: int | None = None, digits: int = 7) -> str:
    """One of a column's values, with its unit. A date is in the zone of its `row`, if that is known."""
    kind = kind_of(table, column)
    if not math.isfinite(value):
        return ""
    if kind == "date":
        local, zone = local_seconds(table, column, value, row), table.zones.get(column)
        text = str(np.datetime64(math.floor(local), "s")).replace("T", " ")
        # A day alone stays unmarked, so that "up to" it still includes all of it when it is typed back.
        mark = " UTC" if zone and zone.name == "UTC" else ""
        return text[:10] if text.endswith(" 00:00:00") else text + mark
    if kind == "time":
        return str(pd.Timedelta(seconds=round(value))).removeprefix("0 days ")
    number = format_number(value, digits)
    return f"{number if abs(value) >= 10_000 else number.replace(',', '')} {unit_of(table, column)}".strip()


def format_span(table: Table, column: str, span: float) -> str:
    """A difference between two of a column's values, such as "10.0 cm" or "15 minutes"."""
    if column in table.dated and (epoch := conversion(table.units.get(column, ""), "s")):
        span *= epoch.factor
    elif not is_moment(table, column):
        return f"{_rounded(span, 3)} {unit_of(table, column)}".strip()
    unit = _time_unit(span)
    number = format_number(span / _SECONDS[unit], 3)
    return f"{number} {unit}" + ("" if number == "1" else "s")


def typed_span(table: Table, stated: Stated, column: str, span: float) -> str:
    """A difference as the user would type it, which `parse_span` reads back."""
    if is_moment(table, column):
        return format_eps(span, "s")
    if column in table.dated and (epoch := conversion(table.units.get(column, ""), "s")):
        return format_eps(span * epoch.factor, "s")
    return f"{span:.12g} {symbol_of(unit_of(table, column, stated))}".strip()


def round_span(table: Table, column: str, span: float) -> float:
    """A difference rounded to one significant digit, in the unit that `format_span` shows."""
    size = _SECONDS[_time_unit(span)] if is_moment(table, column) else 1
    return float(f"{span / size:.1g}") * size


def _time_unit(seconds: float) -> str:
    return next((unit for unit, size in _SECONDS.items() if seconds >= size), "second")
