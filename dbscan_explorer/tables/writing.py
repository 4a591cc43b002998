"""From a Table and added columns to CSV or Parquet."""

import io
import json
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import THREADS, checkpoint
from dbscan_explorer.tables.arrays import blanked, flags, holds_any, map_on_threads, matches, try_cast
from dbscan_explorer.tables.grid import free_name
from dbscan_explorer.tables.kinds import MISSING_WORDS
from dbscan_explorer.tables.numbers import GROUPERS, NUMBER, read_numbers
from dbscan_explorer.tables.systems import crs_of
from dbscan_explorer.tables.table import Geometry, Table
from dbscan_explorer.tables.typed import as_text, decoded, is_number, is_number_list, is_text
from dbscan_explorer.wording import counted

_ROWS_A_BATCH = 2**14
_BYTES_A_BATCH = 2**24
_ROWS_A_GROUP = 2**20
_FORMULA_START = r"^(?:\s*[-=+@]|[\t\r])"
_HARMLESS = rf" *(?:{NUMBER}|-+|\+|-nan) *"
# These cells would lose something as a number or a date: leading zeros, a zone other than UTC, nanoseconds.
LOST_IN_VALUES = r"\s*(?:0\d+|\+\d{7,}|.*:\d\d\.\d{7,}.*|.*:\d\d.*[-+](?:0[1-9]|1\d|00:?[1-5]).*)\s*"


def with_columns(table: Table, added: dict[str, pa.Array]) -> tuple[pa.Table, dict[str, str]]:
    """The cells with `added` after them, and the new names of the added columns that clashed."""
    cells, renamed = table.cells, {}
    for name, column in added.items():
        if name in cells.column_names:
            renamed[name] = free_name(name, {*cells.column_names, *added})
        cells = cells.append_column(renamed.get(name, name), column)
    return cells, renamed


def local_times(table: Table) -> dict[str, pd.Series]:
    """The dates in the zone that the user chose, under titles that name it. The cells stay as they came."""
    zones = table.zones if table.options.time_zone else {}
    return {f"{name} ({zone.name})": zone.stamps(table.frame[name]) for name, zone in zones.items()}


def has_plain_values(table: Table, name: str, cells: pa.Array) -> bool:
    """Whether the frame's values are what these cells of text say, so that an export may store them."""
    return is_text(cells.type) and name in table.frame and name not in table.derived.values()


def to_csv(table: Table, added: dict[str, pa.Array], **options: bool) -> bytes:
    sink = io.BytesIO()  # joining a list of the pieces would hold the file in memory twice
    sink.writelines(csv_pieces(table, added, **options))
    return sink.getvalue()


def csv_pieces(
    table: Table, added: dict[str, pa.Array], *, byte_order_mark: bool = False, verbatim: bool = False
) -> Iterator[bytes]:
    """UTF-8 with commas and decimal points, and an apostrophe before formula-like text.

    Excel needs the byte-order mark to show accents, and many other programs take it for part of a name. With
    the mark, a table of decimal commas keeps them, between semicolons. `verbatim` changes no cell.
    """
    cells = with_columns(table, added)[0]
    decimal = "." if table.options.older_rules else table.options.decimal
    separator = ";" if byte_order_mark and decimal == "," else ","
    if decimal != ".":
        cells = _with_decimal_mark(table, cells, "," if separator == ";" else ".", verbatim)
    header = separator.join(_csv_cells(pa.array(cells.column_names), separator, verbatim).to_pylist()) + "\n"
    yield header.encode("utf-8-sig" if byte_order_mark else "utf-8")
    batches, lines_of = _batches(cells), partial(_csv_lines, separator=separator, verbatim=verbatim)
    for first in range(0, len(batches), THREADS):
        checkpoint("Writing", first / len(batches))
        yield from map_on_threads(lines_of, batches[first : first + THREADS], cells.num_rows, None)


def _batches(cells: pa.Table) -> list[pa.Table]:
    rows = max(1, min(_ROWS_A_BATCH, _BYTES_A_BATCH * cells.num_rows // max(cells.nbytes, 1)))
    return [cells.slice(start, rows) for start in range(0, cells.num_rows, rows)]


def apostrophe_sentence(table: Table, added: dict[str, pa.Array]) -> str:
    """How many cells `to_csv` changes so that no spreadsheet runs them; "" if there are none."""
    cells = with_columns(table, added)[0]
    count = _like_formulas(pa.array(cells.column_names)).sum()
    for column in (column for batch in _batches(cells) for column in batch.columns):
        if not (is_number(column.type) or is_number_list(column.type)):
            count += _like_formulas(as_text(decoded(column))).sum()
    changed = f"In CSV, an apostrophe is put before {counted(int(count), 'cell')}"
    return f"{changed} that a spreadsheet could take for a formula." if count else ""


def typed_cells(table: Table, added: dict[str, pa.Array]) -> pa.Table:
    """Columns of numbers and dates get those types, unless a cell would lose something by it."""
    cells = with_columns(table, added)[0]
    fields, columns = [], list[pa.Array]()
    for name in cells.column_names:
        checkpoint("Preparing the columns", len(columns) / cells.num_columns)
        column = decoded(cells[name])
        if name in table.geometries:
            column = table.geometries[name].wkb
        elif has_plain_values(table, name, column):
            column = _typed_without_loss(column, table.values(name))
        if name in table.zones and pa.types.is_timestamp(column.type) and not column.type.tz:
            column = column.cast(pa.timestamp(column.type.unit, "UTC"))
        unit = {"unit": table.units[name]} if name in table.units else None
        fields.append(pa.field(name, column.type, metadata=unit))
        columns.append(column)
    return pa.table(columns, schema=pa.schema(fields, _geo_metadata(table.geometries)))


def _geo_metadata(geometries: dict[str, Geometry]) -> dict[str, str]:
    columns = {}
    for name, geometry in geometries.items():
        crs = crs_of(geometry.system)
        columns[name] = {"encoding": "WKB", "geometry_types": [], "crs": crs and crs.to_json_dict()}
    about = {"version": "1.1.0", "primary_column": next(iter(columns), None), "columns": columns}
    return {"geo": json.dumps(about)} if columns else {}


def to_parquet(table: Table, added: dict[str, pa.Array]) -> bytes:
    """Parquet of the `typed_cells`, which is GeoParquet if the table has shapes."""
    import pyarrow.parquet as pq  # slow to import, and most exports are CSV

    sink, typed = io.BytesIO(), typed_cells(table, added)
    with pq.ParquetWriter(sink, typed.schema) as writer:
        for start in range(0, typed.num_rows, _ROWS_A_GROUP):
            checkpoint("Writing", start / typed.num_rows)
            writer.write_table(typed.slice(start, _ROWS_A_GROUP))
    return sink.getvalue()


def _with_decimal_mark(table: Table, cells: pa.Table, mark: str, verbatim: bool) -> pa.Table:
    """The cells with one decimal mark in all numbers. `verbatim` leaves those that came as text."""
    for index, name in enumerate(cells.column_names):
        is_read = has_plain_values(table, name, cells[name]) and table.frame[name].dtype.kind in "if"
        if pa.types.is_floating(cells[name].type) and mark == ",":
            column = as_text(decoded(cells[name]))
        elif is_read and not verbatim:
            column = _with_points(decoded(cells[name]), table.values(name))
        else:
            continue
        column = pc.replace_substring_regex(column, r"\.(\d)", r",\1") if mark == "," else column
        cells = cells.set_column(index, name, column)
    return cells


def _with_points(text: pa.Array, values: pa.Array) -> pa.Array:
    """1.234,50 as 1234.50. Sheets and joined files can mix the marks, so each cell is held to its value."""
    ungrouped = pc.replace_substring_regex(text, rf"[.{GROUPERS}](\d{{3}})", r"\1")
    pointed = pc.replace_substring(ungrouped, ",", ".")
    read = read_numbers(blanked(pc.utf8_trim_whitespace(pointed), flags(values.is_null())), ".")[0]
    is_same = read.to_numpy(zero_copy_only=False) == values.to_numpy(zero_copy_only=False)
    is_code = flags(values.is_null()) & matches(text, NUMBER)  # such as -200,0, which stands for "missing"
    return pc.if_else(is_same | is_code, pointed, text)


def _csv_lines(cells: pa.Table, separator: str, verbatim: bool) -> bytes:
    # Arrow's own writer would put every text in quotes, and all cells of a text file are text.
    columns = [_csv_cells(decoded(column), separator, verbatim) for column in cells.columns]
    columns[-1] = pc.binary_join_element_wise(columns[-1], "\n", "")
    lines = pc.binary_join_element_wise(*columns, separator)
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()].to_pybytes()


def _like_formulas(text: pa.Array) -> np.ndarray:
    if not holds_any(text, "-=+@\t\r") or try_cast(text, pa.float64()) is not None:
        return np.zeros(len(text), bool)
    risky = flags(pc.match_substring_regex(text, _FORMULA_START)).copy()
    suspects = text.filter(risky)
    risky[risky] = False if try_cast(suspects, pa.float64()) is not None else ~matches(suspects, _HARMLESS)
    return risky


def _csv_cells(cells: pa.Array, separator: str, verbatim: bool) -> pa.Array:
    text = as_text(cells).fill_null("")
    if is_number(cells.type):
        return text
    if not verbatim and (risky := _like_formulas(text)).any():
        text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    if holds_any(text, special := f'"{separator}\r\n'):
        in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(pc.match_substring_regex(text, f"[{special}]"), in_quotes, text)
    return text


def _typed_without_loss(text: pa.Array, values: pa.Array) -> pa.Array:
    unread = pc.utf8_trim_whitespace(text.filter(values.is_null())).drop_null().unique().to_pylist()
    if is_text(values.type) or not MISSING_WORDS.issuperset(unread) or matches(text, LOST_IN_VALUES).any():
        return pc.if_else(pc.equal(text, ""), None, text)
    filled = len(values) - values.null_count
    if pa.types.is_floating(values.type) and matches(text, r"\s*-?\d{1,15}\s*").sum() == filled:
        return values.cast(pa.int64())  # whole numbers, which only their blanks made floats
    return values
