"""From a file, bytes or a DataFrame to a Table."""

import io
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa

from dbscan_explorer.errors import InputError
from dbscan_explorer.recipe import ReadOptions
from dbscan_explorer.tables.table import Table

DETECT = ReadOptions()


def read_table(
    source: str | PathLike[str] | bytes, options: ReadOptions = DETECT, name: str | None = None
) -> Table:
    """Read a file, given by its path or its content."""
    try:
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        packing = "gzip" if data.startswith(b"\x1f\x8b") else None
        frame = pd.read_csv(io.BytesIO(data), compression=packing, float_precision="round_trip")
        text = pd.read_csv(io.BytesIO(data), compression=packing, dtype=str, na_filter=False)
    except (OSError, ValueError) as error:
        raise InputError(f"The file cannot be read: {error}") from error
    name = name or ("table" if isinstance(source, bytes) else Path(source).name)
    cells = pa.Table.from_pandas(text, preserve_index=False)
    return Table(name, frame, cells, options, f"{len(frame):,} rows")


def table_from_frame(frame: pd.DataFrame, name: str) -> Table:
    """A table of generated or drawn data."""
    frame = frame.reset_index(drop=True).rename(columns=str)
    return Table(name, frame, pa.Table.from_pandas(frame), ReadOptions(), f"{len(frame):,} rows")
