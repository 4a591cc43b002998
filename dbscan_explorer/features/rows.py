"""Which rows pass a filter, and how many times each row counts."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import column_of, kind_of, numbers_of, on_own_clock
from dbscan_explorer.features.units import Stated, has_zone, parse_range_end, parse_value
from dbscan_explorer.recipe import RowFilter
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import quoted


def known_numbers(table: Table, column: str, missing_codes: tuple[tuple[str, float], ...]) -> np.ndarray:
    """A column as floats, with NaN in place of its missing-value codes."""
    values = numbers_of(table, column)
    codes = [code for name, code in missing_codes if name == column]
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


def as_filtered(table: Table, row_filter: RowFilter) -> Table:
    """The table with the filter's column on the clock that the filter goes by."""
    if not (row_filter.local and (column := row_filter.column) in table.zones):
        return table
    frame = table.frame.copy(deep=False)
    frame[column] = on_own_clock(table, column, np.arange(len(frame)))
    return replace(table, frame=frame, zones={})


def range_filter(table: Table, column: str, texts: Sequence[str], stated: Stated) -> RowFilter:
    """From two typed ends. They become instants, unless no two instants keep the rows of that local time."""

    def parsed(bare: RowFilter) -> RowFilter:
        seen = as_filtered(table, bare)
        low, high = (parse_range_end(seen, column, text, bool(end), stated) for end, text in enumerate(texts))
        return replace(bare, low=low, high=high)

    found, zone = parsed(RowFilter(column)), table.zones.get(column)
    if zone is None or zone.tz or any(map(has_zone, texts)):
        return found
    local = parsed(RowFilter(column, local=True))
    return found if np.array_equal(passes(table, found, ()), passes(table, local, ())) else local


def passes(table: Table, row_filter: RowFilter, missing_codes: tuple[tuple[str, float], ...]) -> np.ndarray:
    table, column, wanted = as_filtered(table, row_filter), row_filter.column, row_filter.values
    if wanted is not None and kind_of(table, column) == "text":
        return column_of(table, column).fillna("").isin(wanted).to_numpy()
    values = known_numbers(table, column, missing_codes)
    if wanted is not None:
        listed = np.isin(values, [parse_value(table, column, text) for text in wanted if text])
        return listed | np.isnan(values) if "" in wanted else listed
    low = -math.inf if row_filter.low is None else row_filter.low
    high = math.inf if row_filter.high is None else row_filter.high
    return (low <= values) & (values <= high)


def whole_weights(column: str, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    bad = (weights < 0) | (weights != np.floor(weights))
    if bad.any():
        raise InputError(
            f"The weight column {quoted(column)} has {weights[bad.argmax()]:.10g} in row "
            f"{rows[bad.argmax()] + 1:,}. A weight counts rows, so it is a whole number, 0 or more."
        )
    if weights.max() >= 2**53 or weights.sum() >= 2**53:
        raise InputError(f"The weights in {quoted(column)} add up to more than can be counted exactly.")
    return weights.astype(np.int64)
