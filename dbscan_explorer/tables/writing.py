"""From a Table and added columns to CSV or Parquet, and from bytes to a file."""

import io
import os
import shutil
import stat
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import THREADS, checkpoint
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.arrays import flags, map_on_threads, matches, try_cast
from dbscan_explorer.tables.grid import free_name
from dbscan_explorer.tables.kinds import MISSING_WORDS
from dbscan_explorer.tables.numbers import NUMBER
from dbscan_explorer.tables.table import Table
from dbscan_explorer.tables.typed import as_text, decoded, is_number, is_text

_ROWS_A_BATCH = 2**16
_BYTES_A_BATCH = 2**24
_ROWS_A_GROUP = 2**20
_FORMULA_START = r"^(?:\s*[-=+@]|[\t\r])"
_HARMLESS = rf" *(?:{NUMBER}|-+|\+|-nan) *"
# These cells would lose something as a number or a date: leading zeros, a zone other than UTC, nanoseconds.
LOST_IN_VALUES = r"\s*(?:0\d+|\+\d{7,}|.*:\d\d\.\d{7,}.*|.*:\d\d.*[-+](?:0[1-9]|1\d|00:?[1-5]).*)\s*"
IN_UTC = r".*:\d\d.*(?:Z|UTC|GMT|[-+]00(?::?00)?)\s*"


def with_columns(table: Table, added: dict[str, pa.Array]) -> tuple[pa.Table, dict[str, str]]:
    """The cells with `added` after them, and the new names of the added columns that clashed."""
    cells, renamed = table.cells, {}
    for name, column in added.items():
        if name in cells.column_names:
            renamed[name] = free_name(name, {*cells.column_names, *added})
        cells = cells.append_column(renamed.get(name, name), column)
    return cells, renamed


def has_plain_values(table: Table, name: str, cells: pa.Array) -> bool:
    """Whether the frame's values are what these cells of text say, so that an export may store them."""
    return is_text(cells.type) and name in table.frame and name not in table.derived.values()


def to_csv(table: Table, added: dict[str, pa.Array], *, byte_order_mark: bool = False) -> bytes:
    """Comma-separated UTF-8. The only change to a cell is an apostrophe before formula-like text.

    Excel needs the byte-order mark to show accents, and many other programs take it for part of a name.
    """
    cells = with_columns(table, added)[0]
    header = ",".join(_csv_cells(pa.array(cells.column_names)).to_pylist()) + "\n"
    rows = max(1, min(_ROWS_A_BATCH, _BYTES_A_BATCH * cells.num_rows // max(cells.nbytes, 1)))
    starts = range(0, cells.num_rows, rows)
    # Batches are written a few at a time, since joining them all would hold the file in memory twice.
    sink = io.BytesIO()
    sink.write(header.encode("utf-8-sig" if byte_order_mark else "utf-8"))
    for first in range(0, len(starts), THREADS):
        checkpoint("Writing", first / len(starts))
        some = starts[first : first + THREADS]
        sink.writelines(
            map_on_threads(lambda at: _csv_lines(cells.slice(at, rows)), some, cells.num_rows, None)
        )
    return sink.getvalue()


def to_parquet(table: Table, added: dict[str, pa.Array]) -> bytes:
    """Columns of numbers and dates get those types, unless a cell would lose something by it."""
    import pyarrow.parquet as pq  # slow to import, and most exports are CSV

    cells = with_columns(table, added)[0]
    fields, columns = [], list[pa.Array]()
    for name in cells.column_names:
        checkpoint("Preparing the columns", len(columns) / cells.num_columns)
        column = decoded(cells[name])
        if has_plain_values(table, name, column):
            column = _typed_without_loss(column, table.values(name))
        unit = {"unit": table.units[name]} if name in table.units else None
        fields.append(pa.field(name, column.type, metadata=unit))
        columns.append(column)
    sink = pa.BufferOutputStream()
    typed = pa.table(columns, schema=pa.schema(fields))
    with pq.ParquetWriter(sink, typed.schema) as writer:
        for start in range(0, typed.num_rows, _ROWS_A_GROUP):
            checkpoint("Writing", start / typed.num_rows)
            writer.write_table(typed.slice(start, _ROWS_A_GROUP))
    return sink.getvalue().to_pybytes()


def write_whole(path: Path, data: bytes) -> None:
    """Write all of `data` or nothing."""
    try:
        try:
            mode = path.stat().st_mode  # `exists` would hide a loop of links
        except FileNotFoundError:
            return _replace(path.resolve(), data)
        if not stat.S_ISREG(mode):
            path.write_bytes(data)  # a pipe or a device must not be replaced
        elif not mode & 0o222 or not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name for the output.")
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            for start in range(0, len(data), _BYTES_A_BATCH):
                checkpoint("Saving", start / len(data))
                file.write(memoryview(data)[start : start + _BYTES_A_BATCH])
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _csv_lines(cells: pa.Table) -> pa.Buffer:
    # Arrow's own writer would put every text in quotes, and all cells of a text file are text.
    columns = [_csv_cells(decoded(column)) for column in cells.columns]
    columns[-1] = pc.binary_join_element_wise(columns[-1], "\n", "")
    lines = pc.binary_join_element_wise(*columns, ",")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _csv_cells(cells: pa.Array) -> pa.Array:
    text = as_text(cells).fill_null("")
    if is_number(cells.type):
        return text
    risky = flags(pc.match_substring_regex(text, _FORMULA_START)).copy()
    if risky.any() and try_cast(suspects := text.filter(risky), pa.float64()) is None:
        risky[risky] = ~matches(suspects, _HARMLESS)
        text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    needs_quotes = flags(pc.match_substring_regex(text, '[",\r\n]'))
    if needs_quotes.any():
        in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(needs_quotes, in_quotes, text)
    return text


def _typed_without_loss(text: pa.Array, values: pa.Array) -> pa.Array:
    unread = pc.utf8_trim_whitespace(text.filter(values.is_null())).drop_null().unique().to_pylist()
    if is_text(values.type) or not MISSING_WORDS.issuperset(unread) or matches(text, LOST_IN_VALUES).any():
        return pc.if_else(pc.equal(text, ""), None, text)
    if pa.types.is_timestamp(values.type) and matches(text, IN_UTC).any():
        return values.cast(pa.timestamp("us", "UTC"))
    filled = len(values) - values.null_count
    if pa.types.is_floating(values.type) and matches(text, r"\s*-?\d{1,15}\s*").sum() == filled:
        return values.cast(pa.int64())  # whole numbers, which only their blanks made floats
    return values
