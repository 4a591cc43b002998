"""From a Table and added columns to the bytes of a file."""

import io
import os
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.table import Table


def with_columns(table: Table, added: dict[str, pa.Array]) -> tuple[pa.Table, dict[str, str]]:
    """The cells with `added` after them, and the new names of the added columns that clashed."""
    cells, renamed = table.cells, {}
    for name, column in added.items():
        free, number = name, 1
        while free in cells.column_names:
            number += 1
            free = renamed[name] = f"{name}_{number}"
        cells = cells.append_column(free, column)
    return cells, renamed


def to_csv(table: Table, added: dict[str, pa.Array]) -> bytes:
    frame = with_columns(table, added)[0].to_pandas(integer_object_nulls=True)
    return frame.to_csv(index=False, lineterminator="\n").encode()


def to_xlsx(table: Table, added: dict[str, pa.Array]) -> bytes:
    sink = io.BytesIO()
    settings = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    frame = with_columns(table, added)[0].to_pandas()
    frame.to_excel(sink, index=False, engine="xlsxwriter", engine_kwargs=settings)
    return sink.getvalue()


def to_parquet(table: Table, added: dict[str, pa.Array]) -> bytes:
    return with_columns(table, added)[0].to_pandas().to_parquet()


def write_whole(path: str | os.PathLike[str], data: bytes, inputs: Iterable[Path]) -> None:
    """Write all of `data` or nothing, and never over one of `inputs`."""
    target = Path(path).resolve()
    if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input. Choose another name for the output.")
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        draft.write_bytes(data)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)
