"""Reads a sheet of an xlsx, xlsb, xls or ods workbook into cells of text."""

import io
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.formats.workbook_size import MEMORY_A_CELL, check_size, stated_size
from dbscan_explorer.tables.grid import RawGrid, TextRow
from dbscan_explorer.tables.header import HEAD_ROWS, find_header
from dbscan_explorer.tables.kinds import VALUES, kind_of
from dbscan_explorer.tables.source import refusing
from dbscan_explorer.wording import quoted

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_VALUES_OF_A_TABLE = 20
_UNREADABLE = (
    "The file cannot be opened as a workbook. It may be damaged, locked with a password, "
    "or a zip archive that has to be unpacked first."
)


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def unpacked_size(data: bytes) -> int:
    with refusing(InputError(_UNREADABLE), Exception):
        return stated_size(data)


def read_workbook(data: bytes, options: ReadOptions) -> RawGrid:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with refusing(InputError(_UNREADABLE), BaseException):  # a panic in calamine's Rust is no Exception
        check_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        sheets = tuple(each.name for each in worksheets)
        if options.sheet is not None and options.sheet not in sheets:
            raise InputError(
                f"There is no sheet {quoted(options.sheet)}, only {', '.join(map(quoted, sheets))}."
            )
        visible = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
        name, rows = _chosen_sheet(book, visible if options.sheet is None else [options.sheet])

    head = rows[: (options.header_row or options.skip_lines or 0) + HEAD_ROWS]
    texts = [TextRow(line, line + 1, [_text(cell) for cell in cells]) for line, cells in enumerate(head, 1)]
    header = find_header(texts, options, separator=None)
    body = list(zip(*rows[header.body_line - 1 :], strict=True))
    if not body:
        raise InputError(f"Sheet {quoted(name)} has no rows of data below the names.")
    columns: list[pa.Array] = []
    for column in body:
        checkpoint("Reading the sheet", len(columns) / len(body))
        columns.append(pa.array((_text(cell) for cell in column), pa.string()))
    return RawGrid(
        header.names,
        columns,
        np.arange(header.body_line, len(rows) + 1),
        replace(options, sheet=name, header_row=header.line),
        (f"sheet {quoted(name)}" + (f" of {len(sheets)}" if len(sheets) > 1 else ""), *header.remarks("row")),
        header.units,
        stored=[np.array([type(cell) in (int, float) for cell in column]) for column in body],
        line_word="row",
        sheets=sheets,
    )


def _chosen_sheet(book: "CalamineWorkbook", candidates: list[str]) -> tuple[str, list[list]]:
    """The name and the rows of the first candidate that shows a table rather than notes."""
    best, most_values = None, -1
    for name in candidates:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        head = sheet.to_python(nrows=HEAD_ROWS // 3)
        values = sum(kind_of(_text(cell)) in VALUES for cells in head for cell in cells[:100])
        if values > most_values:
            best, most_values = sheet, values
        if values >= _VALUES_OF_A_TABLE:
            break
    if best is None:
        raise InputError("The workbook has no visible sheet of cells.")
    limits.check_shape(best.height, best.width)
    limits.check_memory(best.height * best.width * MEMORY_A_CELL)
    return best.name, best.to_python(skip_empty_area=False)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' if cell.days < 0 else ''}{hours}{str(rest)[1:]}"
    return str(cell)
