"""A table as it was read."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.zones import Zone
from dbscan_explorer.wording import counted, quoted

_NOTES_IN_SUMMARY = 3
_BYTES_WORTH_SHARING = 2**25


class Place(NamedTuple):
    """Two columns of a table's frame, in degrees."""

    latitude: str
    longitude: str
    is_longitude_first: bool = False  # in the cells, where they hold bare pairs of numbers


class Geometry(NamedTuple):
    """A column of shapes, exactly as they came. Its cells hold them as WKT."""

    wkb: pa.Array
    system: str  # "" where it is not known


@dataclass(frozen=True, eq=False)
class Table:
    """Values to compute with in `frame`, and the same rows as they came in `cells`.

    In `frame`, numbers are int64 or float64, dates are naive datetime64 (UTC for those in `zones`),
    times of day are ordered categories of timedelta64, and the rest is text. It has the columns of `cells`,
    and after them those that were worked out from them, such as a point's latitude. Exports use `cells`.
    """

    name: str
    frame: pd.DataFrame
    cells: pa.Table
    options: ReadOptions  # as resolved: passing them back reads the file the same way
    summary: str  # one line of plain text on how the file was read
    units: dict[str, str] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    # Column -> a plain sentence on cells that could not be read, or on why the column is text.
    # The summary ends with the first few.
    notes: dict[str, str] = field(default_factory=dict)
    is_plain_csv: bool = False  # given `options`, any CSV reader finds the same rows and columns
    # Column of `frame` -> the column of `cells` that it was worked out from. For 74.0W the name is the same.
    derived: dict[str, str] = field(default_factory=dict)
    places: tuple[Place, ...] = ()  # known from the format or the cells, not from column names alone
    coordinates: tuple[str, ...] = ()  # x, y and perhaps z of a point cloud, or of projected points
    geometries: dict[str, Geometry] = field(default_factory=dict)
    not_features: frozenset[str] = frozenset()  # never to be chosen by default, such as a stored index
    # Column -> its vectors of 32 values or more, as a float matrix that must not be written to. A cell that
    # is empty, incomplete or of another length gives a row of NaN. In `frame` the column is text, for show.
    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    weights: str | None = None  # the column of row weights that the format declares
    file_column: str | None = None  # in stacked tables, the column that names each row's file
    zones: dict[str, Zone] = field(default_factory=dict)  # of the columns of dates that have one
    # Column -> the column of whole dates that it is part of, as with Unix time or a time of day.
    dated: dict[str, str] = field(default_factory=dict)
    as_read: "Table | None" = None  # the table before the user stated any units

    def is_coded_date(self, name: str) -> bool:
        """Whether the column holds whole dates in another form, such as Unix time."""
        return self.dated.get(name, "").startswith(f"{name} as date")

    def local_rows(self, rows: np.ndarray | None = None) -> pd.DataFrame:
        """These rows of `frame`, or all, with the dates in their zones."""
        frame = self.frame.copy(deep=False) if rows is None else self.frame.take(rows)
        for name, zone in self.zones.items():
            frame[name] = zone.stamps(frame[name], frame.index.to_numpy())
        return frame

    def cells_of(self, name: str) -> pa.ChunkedArray:
        """What to show of a column of `frame`: its cells, unless it has none or they are long vectors."""
        if name in self.zones and name not in self.cells.column_names:
            return pa.chunked_array(
                [self.values(name).cast(pa.timestamp("us", self.zones[name].tz or "UTC"))]
            )
        if name in (*self.vectors, *self.dated.values()) or self.derived.get(name, name) != name:
            return pa.chunked_array([self.values(name)])
        return self.cells[name]

    def with_derived(self, source: str, values: dict[str, np.ndarray], note: str) -> Self:
        """A copy with `values` in `frame`. `note` continues a sentence that starts with `source`'s name."""
        frame = self.frame.copy(deep=False)
        if source in values:
            frame[source] = values[source]
        elif values:
            frame = pd.concat([frame, pd.DataFrame(values)], axis="columns")
        return replace(
            self,
            frame=frame,
            derived=self.derived | dict.fromkeys(values, source),
            units={name: unit for name, unit in self.units.items() if name != source},
            notes=self.notes | {source: f"Column {quoted(source)} {note}"},
            is_plain_csv=self.is_plain_csv and not values,
        )

    def values(self, name: str) -> pa.Array:
        """A column of `frame` for Arrow, with null for what is missing."""
        values = pa.array(self.frame[name])
        if isinstance(values, pa.ChunkedArray):
            values = values.combine_chunks()
        return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values

    @cached_property
    def nbytes(self) -> int:
        # A matrix of a whole column of lists is a view of its cells.
        own = (
            m for name, m in self.vectors.items() if m.flags.owndata or self.cells[name].type == pa.string()
        )
        parts = [self.cells, *own, *(each.wkb for each in self.geometries.values())]
        return int(self.frame.memory_usage(deep=True).sum()) + sum(part.nbytes for part in parts)


def frame_of(columns: dict[str, pa.Array]) -> pd.DataFrame:
    values = pa.table(columns)
    # Split blocks share Arrow's memory, but many small ones make pandas slow.
    frame = values.to_pandas(use_threads=False, split_blocks=values.nbytes > _BYTES_WORTH_SHARING)
    for name, column in columns.items():
        if pa.types.is_duration(column.type):
            # pandas counts a plain timedelta64 column among the numbers, and then fails to sum them.
            frame[name] = pd.Categorical(frame[name], ordered=True)
    return frame


def summary_of(table: Table, remarks: list[str]) -> str:
    size = f"{counted(table.cells.num_rows, 'row')} × {counted(table.cells.num_columns, 'column')}"
    notes = list(table.notes.values())
    if not remarks and not notes:
        return size
    sentences = [f"{size}: {', '.join(remarks)}." if remarks else f"{size}.", *notes[:_NOTES_IN_SUMMARY]]
    if len(notes) > _NOTES_IN_SUMMARY:
        sentences.append(f"There are notes on {counted(len(notes) - _NOTES_IN_SUMMARY, 'more column')}.")
    return " ".join(sentences)
