"""A table's columns as plain floats, whatever they hold."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from dbscan_explorer.errors import InputError
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.zones import seconds_of
from dbscan_explorer.wording import list_of, quoted

Kind = Literal["number", "date", "time", "text"]
_KINDS: dict[str, Kind] = {"i": "number", "u": "number", "f": "number", "M": "date", "m": "time"}
_SAMPLE_ROWS, _ROWS_GLANCED_AT = 20_000, 100
MOST_OFFERED, _MOST_NUMBERS_LISTED, _MOST_LETTERS = 500, 12, 200


def column_of(table: Table, column: str) -> pd.Series:
    if column not in table.frame.columns:
        names = list_of([quoted(name) for name in table.frame.columns], most=12)
        raise InputError(f"There is no column {quoted(column)}. The table has {names}.")
    return table.frame[column]


def kind_of(table: Table, column: str) -> Kind:
    dtype = column_of(table, column).dtype
    if isinstance(dtype, pd.CategoricalDtype):  # times of day, which pandas would take for numbers
        dtype = dtype.categories.dtype
    return _KINDS.get(dtype.kind, "text")


def is_moment(table: Table, column: str) -> bool:
    """Whether it holds dates or times, which are measured in seconds."""
    return kind_of(table, column) in ("date", "time")


def usable_columns(table: Table) -> list[str]:
    """The columns that can be features: numbers, dates and times."""
    return [column for column in table.frame.columns if kind_of(table, column) != "text"]


def width_of(table: Table, columns: Iterable[str]) -> int:
    """How many values a row has in these columns."""
    return sum(table.vectors[column].shape[1] if column in table.vectors else 1 for column in columns)


def title_of(table: Table, column: str) -> str:
    """Its name, and for vectors their length: "embedding (384)"."""
    return f"{column} ({width_of(table, [column]):,})" if column in table.vectors else column


def numbers_of(table: Table, column: str, rows: np.ndarray | None = None) -> np.ndarray:
    """A column as floats, NaN where missing; times in seconds, dates since 1970. Do not write to it."""
    kind = kind_of(table, column)
    values = _numerals(table, column) if kind == "text" else table.frame[column].to_numpy()
    if rows is not None:
        values = values[rows]
    if kind == "date":
        values = values - np.datetime64(0, "s")
    return values / np.timedelta64(1, "s") if is_moment(table, column) else values.astype(float, copy=False)


def _numerals(table: Table, column: str) -> np.ndarray:
    """The numbers in a column of text such as the categories 1, 2 and 3, used only when asked for."""
    if column in table.notes:
        raise InputError(table.notes[column])
    try:
        return table.values(column).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(
            f"Column {quoted(column)} holds text, not numbers{_first_word(table, column)}."
        ) from None


def with_numbers(table: Table, columns: Iterable[str]) -> Table:
    """The table with numbers in those of these columns that hold numerals as text."""
    if not (texts := [c for c in columns if kind_of(table, c) == "text" and c not in table.vectors]):
        return table
    frame = table.frame.copy(deep=False)
    for column in texts:
        frame[column] = _numerals(table, column)
    return replace(table, frame=frame)


def numeral_columns(table: Table) -> list[str]:
    """The columns of text whose first rows hold only numerals."""
    head = table.frame.head(_ROWS_GLANCED_AT)
    texts = [column for column in head if kind_of(table, column) == "text" and column not in table.notes]
    return [c for c in texts if head[c].dropna().astype(str).str.fullmatch(r"-?\d+(\.\d+)?").mean() == 1]


def in_own_type(table: Table, column: str, numbers: np.ndarray, rows: np.ndarray | None = None) -> pd.Series:
    """The reverse of `numbers_of`: dates and times again, to the millisecond, in the zone of these rows."""
    kind, zone = kind_of(table, column), table.zones.get(column)
    if kind == "number":
        return pd.Series(numbers)
    moments = pd.Series(
        np.round(numbers * 1000).astype(f"{'datetime' if kind == 'date' else 'timedelta'}64[ms]")
    )
    return zone.stamps(moments, rows) if zone else moments


def on_own_clock(table: Table, column: str, rows: np.ndarray) -> pd.Series:
    """These rows of a column, with dates as their zone's clock shows them."""
    values, zone = table.frame[column].iloc[rows], table.zones.get(column)
    return values + zone.offsets_at(seconds_of(values), rows).astype("timedelta64[s]") if zone else values


def local_seconds(table: Table, column: str, instant: float, row: int | None = None) -> float:
    """A value of `numbers_of` as the column's own clock shows it."""
    if (zone := table.zones.get(column)) is None:
        return instant
    return instant + float(zone.offsets_at(np.array([instant]), None if row is None else np.array([row]))[0])


def _first_word(table: Table, column: str) -> str:
    cells = table.frame[column].dropna().head(1_000_000)
    words = cells[~cells.astype(str).str.fullmatch(r"[-+\d.,eE\s]*")]
    return f": row {words.index[0] + 1:,} has {quoted(str(words.iloc[0])[:40])}" if len(words) else ""


def sample_of(count: int, most: int = _SAMPLE_ROWS) -> np.ndarray:
    """Up to `most` of `count` positions, ascending, and the same each time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def weighted_sample(count: int, weights: np.ndarray | None, most: int = _SAMPLE_ROWS) -> np.ndarray:
    """As `sample_of`, but as if each row stood in the table as often as its weight says."""
    if weights is None or not weights.any():
        return sample_of(count, most)
    return np.searchsorted(weights.cumsum(), sample_of(int(weights.sum()), most), "right")


def common_values(table: Table, column: str) -> list[str] | None:
    """The values that a filter offers, "" standing for blank; None where a range suits the column better."""
    cells, kind = table.frame[column], kind_of(table, column)
    blank = [""] if cells.isna().any() else []
    if kind == "text":
        common = cells.value_counts().index[:MOST_OFFERED]
        return [*sorted(text for text in common if len(text) <= _MOST_LETTERS), *blank]
    if kind != "number" or cells.head(1_000).nunique() > _MOST_NUMBERS_LISTED:
        return None
    numbers = np.unique(numbers_of(table, column))
    listed = numbers[np.isfinite(numbers)][:MOST_OFFERED].tolist()
    texts = [repr(number).removesuffix(".0") for number in listed]
    return [*texts, *blank] if len(texts) <= _MOST_NUMBERS_LISTED else None
