"""Where a table comes from. Each source has a `table()` that makes it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from dbscan_explorer import limits
from dbscan_explorer.data.generators import SHAPES, generate
from dbscan_explorer.errors import InputError
from dbscan_explorer.home import HOME
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables import Table, read_like, read_table, stack_tables, table_from_frame
from dbscan_explorer.tables.formats.parquet import read_parquet
from dbscan_explorer.tables.formats.shapefile import joined
from dbscan_explorer.tables.source import valid_utf8
from dbscan_explorer.tables.times import in_zone
from dbscan_explorer.tables.typed import is_number, is_text
from dbscan_explorer.wording import quoted

# The title and the credit of each sample, by its file name without the extension.
SAMPLES = {
    "penguins": ("Palmer penguins", "Gorman, Williams and Fraser 2014, Palmer Station LTER (CC0)."),
    "world_cities": ("World cities", "GeoNames, geonames.org (CC BY 4.0)."),
    "messages": ("Messages, with embeddings", "Made up for this project; embedded by all-MiniLM-L6-v2."),
    "vans": ("A day of four vans", "Made up for this project."),
    "vans_asleep": ("The vans, with trackers that sleep", "Made up for this project."),
    "customers": ("Customers of a shop", "Made up for this project."),
    "localisations": ("Localisations in four cells", "Made up for this project."),
    "pump": ("Three weeks of a pump", "Made up for this project."),
    "three_groups": ("Three groups and two outliers", "Made for this project."),
    "height_weight": ("Height and weight", "Made for this project."),
    "people": ("People, in cm and in metres", "Made up for this project."),
}


@dataclass(frozen=True)
class Generated:
    shape: str = "ring"
    size: int = 1000
    noise: float = 0.05
    seed: int = 0

    def table(self) -> Table:
        points = generate(self.shape, self.size, self.noise, self.seed)
        return table_from_frame(pd.DataFrame(points, columns=["x", "y"]), SHAPES[self.shape][0])


@dataclass(frozen=True)
class Sample:
    name: str = "penguins"

    @property
    def path(self) -> Path:
        return next((HOME / "sample_data").glob(f"{self.name}.*"))

    def table(self) -> Table:
        return _read_sample(self.path)


@dataclass(frozen=True)
class Upload:
    """Files, pasted cells or a DataFrame. The bytes are kept, to be read in another way or to be saved."""

    name: str
    data: bytes = field(repr=False)
    options: ReadOptions = field(default_factory=ReadOptions)
    parts: tuple[tuple[str, int], ...] = ()  # each file's name and size, if `data` joins several files
    is_frame: bool = False  # `data` is Parquet of a DataFrame, whose text is never read as numbers or dates
    shared: str = ""  # its checksum, if the server shows it to every visitor. Only then may links tell of it

    @classmethod
    def of(cls, files: Sequence[tuple[str, bytes]]) -> "Upload":
        """An upload of (name, content) pairs. Several files become one table, with a column of names."""
        if not files:
            raise InputError("There are no files.")
        files = joined(files)
        parts = tuple((valid_utf8(name), len(data)) for name, data in files)
        name = f"{parts[0][0]} and {len(parts) - 1} more" if len(parts) > 1 else parts[0][0]
        return cls(name, b"".join(data for _, data in files), parts=parts if len(parts) > 1 else ())

    @classmethod
    def of_frame(cls, table: Table) -> "Upload":
        """An upload of a table from `table_from_frame`, stored as Parquet to keep its types."""
        import pyarrow.parquet as pq  # slow to import, and most data is text

        about = {"pandas": json.dumps({"index_columns": sorted(table.not_features)})}
        columns = {name: _column_to_keep(table, name) for name in table.cells.column_names}
        try:
            pq.write_table(pa.table(columns, metadata=about), packed := pa.BufferOutputStream())
        except pa.ArrowException as error:
            raise InputError(
                f"A column has a type that the app cannot take. Leave it out. {error}"
            ) from error
        return cls(table.name, packed.getvalue().to_pybytes(), table.options, is_frame=True)

    def files(self) -> list[tuple[str, bytes]]:
        parts = self.parts or ((self.name, len(self.data)),)
        ends = accumulate(size for _, size in parts)
        return [(name, self.data[end - size : end]) for (name, size), end in zip(parts, ends, strict=True)]

    def table(self) -> Table:
        if self.is_frame:
            grid = read_parquet(self.data, ReadOptions())
            table = table_from_frame(pa.table(grid.columns, names=grid.names), self.name)
            table = replace(table, not_features=table.not_features | {*grid.not_features})
            return in_zone(table, self.options)
        if not self.parts:
            return read_table(self.data, self.options, self.name)
        tables: list[Table] = []
        held = 2 * len(self.data)
        for name, data in self.files():
            try:
                read = partial(read_like, data, tables[0]) if tables else partial(read_table, data)
                tables.append(read(self.options, name))
            except InputError as error:
                raise InputError(f"In {quoted(name)}: {error}") from error
            limits.check_memory(held := held + 2 * tables[-1].nbytes)  # stacking makes a copy
        return stack_tables(tables)


def _column_to_keep(table: Table, name: str) -> pa.Array | pa.ChunkedArray:
    """A column's cells, or its values where the cells would lose the type: numbered categories, periods."""
    cells = table.cells[name]
    if name not in table.frame or name in table.derived:
        return cells
    values = table.values(name)
    are_categories = is_number(cells.type) and is_text(values.type)
    are_periods = is_text(cells.type) and pa.types.is_temporal(values.type)
    return values if are_categories or are_periods else cells


@dataclass(frozen=True)
class Drawn:
    """Points put on the drawing pad, to two decimals."""

    points: tuple[tuple[float, float], ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, points: ArrayLike) -> "Drawn":
        return cls(tuple((x, y) for x, y in np.reshape(points, (-1, 2)).round(2).tolist()))

    @property
    def array(self) -> np.ndarray:
        return np.array(self.points, float).reshape(-1, 2)

    def table(self) -> Table:
        return table_from_frame(pd.DataFrame(self.array, columns=["x", "y"]), "Drawing")


Source = Generated | Sample | Upload | Drawn
_read_sample = cache(read_table)
