"""From a Table and added columns to an Excel workbook without formulas."""

import io
import math
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import checkpoint
from dbscan_explorer.child_process import run_in_child
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.arrays import blanked, matches
from dbscan_explorer.tables.table import Table
from dbscan_explorer.tables.typed import (
    as_text,
    as_values,
    decoded,
    in_calendar,
    is_number_list,
    is_text,
    longest_list,
)
from dbscan_explorer.tables.writing import LOST_IN_VALUES, has_plain_values, with_columns
from dbscan_explorer.wording import quoted

MAX_SHEET_ROWS = 2**20 - 1  # not counting the row of names
MAX_CELL_CHARACTERS = 32_767
_LONGEST_NUMBER = 27  # characters, with the comma and space after it
_WIDEST_COLUMN = 90  # characters
_ROWS_A_BATCH = 2**10
_CELLS_A_SECOND = 150_000  # roughly
_FIRST_SOUND_DATE = datetime(1900, 3, 1)  # Excel counts a leap day before it that never was
_IN_UTC = r".*:\d\d.*(?:Z|UTC|GMT|[-+]00(?::?00)?)\s*"
# A sheet shows 15 digits of a number, keeps time to the millisecond, and knows no zones.
_LOST_IN_SHEETS = rf"{LOST_IN_VALUES}|{_IN_UTC}|\s*-?\d{{16,}}\s*|.*:\d\d\.\d{{3}}0*[1-9].*"
_PADDED_DECIMALS = re.compile(r"[.,](\d*0)\D*$")


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def to_xlsx(table: Table, added: dict[str, pa.Array], more: Mapping[str, Table] | None = None) -> bytes:
    """Numbers and dates are stored as such, cell by cell, wherever that loses nothing.

    The rows are the first sheet, and `more` are further ones by their titles.
    """
    cells = table.cells.num_rows * len(added) + sum(t.frame.size for t in (table, *(more or {}).values()))
    return run_in_child(_workbook, table, added, more, seconds=cells / _CELLS_A_SECOND)


def _workbook(table: Table, added: dict[str, pa.Array], more: Mapping[str, Table] | None) -> bytes:
    import xlsxwriter  # slow to import, and most exports are CSV

    cells = with_columns(table, added)[0]
    check_sheet_fit(cells)
    sink = io.BytesIO()
    try:
        # XlsxWriter removes its temporary files only when it succeeds, so they get a folder of their own.
        with tempfile.TemporaryDirectory(prefix="dbscan-explorer-") as folder:
            book = xlsxwriter.Workbook(sink, {"constant_memory": True, "use_zip64": True, "tmpdir": folder})
            try:
                _fill(book, book.add_worksheet("Data"), table, cells)
                for title, other in (more or {}).items():
                    _fill(book, sheet := book.add_worksheet(title), other, other.cells)
                    _fit_columns(sheet, other.cells)
                book.close()
            finally:
                for sheet in book.worksheets():
                    with suppress(OSError):
                        sheet.row_data_fh.close()
    except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
        cause = error if isinstance(error, OSError) else error.args[0]
        raise InputError(
            f"The workbook cannot be put together in the temporary folder: {cause.strerror}. "
            "Make room there, or export CSV or Parquet."
        ) from error
    return sink.getvalue()


def _fill(book: Any, sheet: Any, table: Table, cells: pa.Table) -> None:
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, cells.num_columns - 1, 23 if table.zones else 18)
    style = cache(lambda code: book.add_format({"num_format": code}))
    for index, name in enumerate(cells.column_names):
        _write_text(sheet, 0, index, name)
    # A date that states its zone is written as text, so any other date with a zone was said to be in UTC.
    units = ["UTC" if name in table.zones else table.units.get(name, "") for name in cells.column_names]
    columns = [_texts_and_values(table, cells, name) for name in cells.column_names]
    for row, pairs in enumerate(zip(*columns, strict=True), 1):
        checkpoint("Writing", row / cells.num_rows)
        for index, (text, value) in enumerate(pairs):
            if text:
                _write_cell(sheet, row, index, text, value, units[index], style)


def _fit_columns(sheet: Any, cells: pa.Table) -> None:
    for index, name in enumerate(cells.column_names):
        longest = pc.max(pc.utf8_length(as_text(decoded(cells[name])))).as_py() or 0
        sheet.set_column(index, index, min(max(longest, len(name)) + 2, _WIDEST_COLUMN))


def check_sheet_fit(cells: pa.Table) -> None:
    if cells.num_rows > MAX_SHEET_ROWS:
        raise InputError(
            f"A sheet holds {MAX_SHEET_ROWS:,} rows, and the table has {cells.num_rows:,}. "
            "Export CSV or Parquet."
        )
    for name in cells.column_names:
        column = decoded(cells[name])
        is_short = pa.types.is_primitive(column.type) or (
            is_number_list(column.type) and longest_list(column) * _LONGEST_NUMBER <= MAX_CELL_CHARACTERS
        )
        longest = 0 if is_short else pc.max(pc.utf8_length(as_text(column))).as_py() or 0
        if max(longest, len(name)) > MAX_CELL_CHARACTERS:
            raise InputError(
                f"A cell of a sheet holds {MAX_CELL_CHARACTERS:,} characters, and column {quoted(name)} has "
                "a longer one. Export CSV or Parquet."
            )


def _texts_and_values(table: Table, cells: pa.Table, name: str) -> Iterator[tuple[str | None, Any]]:
    column = decoded(cells[name])
    text = as_text(column)
    values = table.values(name) if has_plain_values(table, name, column) else as_values(column)
    if is_text(values.type) and matches(text.fill_null(""), "(?i:true|false|)").all():
        values = pa.array(matches(text, "(?i:true)"))
    values = blanked(in_calendar(values), matches(text, _LOST_IN_SHEETS))
    for start in range(0, len(text), _ROWS_A_BATCH):
        batch = slice(start, start + _ROWS_A_BATCH)
        yield from zip(text[batch].to_pylist(), values[batch].to_pylist(), strict=True)


def _write_cell(
    sheet: Any, row: int, index: int, text: str, value: Any, unit: str, style: Callable[[str], Any]
) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, index, value)
    elif isinstance(value, int | float) and math.isfinite(value):
        code = _number_format(text, value, unit)
        sheet.write_number(row, index, _Exact(value), style(code) if code != "General" else None)
    elif isinstance(value, datetime) and value >= _FIRST_SOUND_DATE:
        code = "yyyy-mm-dd hh:mm:ss" if ":" in text or value.time() != time.min else "yyyy-mm-dd"
        sheet.write_datetime(row, index, value, style(f'{code} "UTC"' if unit == "UTC" else code))
    elif isinstance(value, timedelta) and value.days >= 0:
        sheet.write_number(row, index, value / timedelta(days=1), style("[h]:mm:ss"))
    else:
        _write_text(sheet, row, index, text)


def _number_format(text: str, value: float, unit: str) -> str:
    """A format that shows 1.50 with its zero, a long id in full, and a unit that the cell came with."""
    code = "0" if abs(value) >= 1e11 and text.isdigit() else "General"
    padded = _PADDED_DECIMALS.search(text)
    # In 1,200 the last three digits follow a thousands mark, and are not decimals.
    if padded and not (len(padded[1]) == 3 and abs(value) >= 1000 and value % 1 == 0):
        code = "0." + "0" * min(len(padded[1]), 30)
    if unit and unit in text and '"' not in unit:
        return f'"{unit}"{code}' if text.lstrip(" -(").startswith(unit) else f'{code}" {unit}"'
    return code


def _write_text(sheet: Any, row: int, index: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and copy it into the file unescaped.
        sheet.write_rich_string(row, index, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, index, text)
