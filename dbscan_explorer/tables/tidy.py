"""Takes out what is not data: blank rows, comments, repeated names, totals, footnotes and spare columns."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.arrays import flags, holds_any, matches
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.kinds import (
    BLANK,
    COMMENT,
    FOOTNOTE,
    TOTAL,
    VALUES,
    CellKind,
    filled,
    is_comment,
    is_setting,
    kind_of,
)
from dbscan_explorer.tables.numbers import find_mark, read_numbers

_MOST_CLOSING_ROWS = 30


def tidy(grid: RawGrid) -> RawGrid:
    grid = grid.without_rows(blank_rows(grid.columns), "blank row")
    grid = grid.without_rows(_comments(grid), "comment")
    grid = grid.without_rows(_repeated_names(grid), "repeated header")
    if not len(grid.lines):
        raise InputError("There are no rows of data below the names.")
    used = [
        index
        for index, (name, column) in enumerate(zip(grid.names, grid.columns, strict=True))
        if filled([name]) or filled([column[0].as_py()]) or not matches(column, BLANK).all()
    ]
    return _without_settings(_without_closing_rows(grid.with_only_columns(used)))


def blank_rows(columns: list[pa.Array]) -> np.ndarray:
    rows = np.flatnonzero(matches(columns[0], BLANK))
    for column in columns[1:]:
        if len(rows):
            rows = rows[matches(column.take(rows), BLANK)]
    return rows


def _comments(grid: RawGrid) -> list[int]:
    if not holds_any(grid.columns[0], "#%/"):
        return []
    rows = np.flatnonzero(matches(grid.columns[0], COMMENT)).tolist()
    return [row for row in rows if is_comment(grid.row(row), grid.options.separator)]


def _repeated_names(grid: RawGrid) -> np.ndarray:
    """The rows that repeat the header, as in files that were joined end to end."""
    rows = np.flatnonzero(flags(pc.equal(grid.columns[0], grid.names[0])))
    for name, column in zip(grid.names[1:], grid.columns[1:], strict=True):
        if len(rows):
            rows = rows[flags(pc.equal(column.take(rows), name))]
    return rows if any(kind_of(name) is CellKind.TEXT for name in grid.names) else rows[:0]


def _without_closing_rows(grid: RawGrid) -> RawGrid:
    end = len(grid.lines)
    closing: dict[str, list[int]] = {"footnote": [], "totals row": []}
    for row in range(end - 1, max(end - _MOST_CLOSING_ROWS, 1), -1):
        if _is_footnote(grid, row):
            closing["footnote"].append(row)
        elif _is_total(grid, row):
            closing["totals row"].append(row)
        else:
            break
    lines = {what: grid.lines[rows] for what, rows in closing.items() if rows}
    for what, dropped in lines.items():
        grid = grid.without_rows(np.searchsorted(grid.lines, dropped), what)
    return grid


def _without_settings(grid: RawGrid) -> RawGrid:
    """Drop an instrument's settings below the table: rows with words in a first column of numbers."""
    labels, end = grid.columns[0], len(grid.lines)
    start, least = end, max(end - 10 * _MOST_CLOSING_ROWS, 3)
    while start > least and kind_of(labels[start - 1].as_py()) is CellKind.TEXT:
        start -= 1
    if start == end or not all(kind_of(labels[row].as_py()) in VALUES for row in (0, start // 2, start - 1)):
        return grid
    is_set_apart = grid.lines[start] - grid.lines[start - 1] > grid.lines[1] - grid.lines[0]
    rows, kinds = list(map(grid.row, range(start, end))), list(map(kind_of, grid.row(0)[1:]))
    # A name and a number make a setting, but a longer row that fits the table is data.
    has_data = len(kinds) > 1 and any(list(map(kind_of, cells[1:])) == kinds for cells in rows)
    if not has_data and (is_set_apart or all(map(is_setting, rows))):
        return grid.without_rows(np.arange(start, end), "closing line")
    return grid


def _is_footnote(grid: RawGrid, row: int) -> bool:
    cells = grid.row(row)
    if len(cells) == 1 or len(filled(cells)) != 1 or kind_of(cells[0]) is not CellKind.TEXT:
        return False
    first = grid.row(0)
    is_set_apart = grid.lines[row] - grid.lines[row - 1] > grid.lines[1] - grid.lines[0]
    return bool(is_set_apart or kind_of(first[0]) in VALUES or FOOTNOTE.match(cells[0]))


def _is_total(grid: RawGrid, row: int) -> bool:
    cells, first = grid.row(row), grid.row(0)
    index = next((index for index, cell in enumerate(cells) if kind_of(cell) is CellKind.TEXT), None)
    is_sparse = len(filled(cells)) < len(filled(first))
    if index is None:
        # A row without a label is a total if its first cell is blank and each number is its column's sum.
        is_unnamed = not cells[0].strip() and kind_of(first[0]) is not CellKind.MISSING
        columns = _numbers_up_to(grid, row) if is_unnamed and row >= 3 else []
        is_no_accident = len(columns) >= (2 if row < 10 else 1)
        return is_no_accident and all(_is_sum(values) and values[-1] for values in columns)
    label = TOTAL.fullmatch(cells[index])
    if label is None or flags(pc.equal(grid.columns[index][:row], cells[index])).any():
        return False
    if kind_of(first[index]) in VALUES or (not label["more"] and (is_sparse or label["average"])):
        return True
    # A firm may be called Total, and a film Total Recall, so the numbers must look like totals too.
    columns = _numbers_up_to(grid, row)
    stands_out = not label["more"] and any(values[-1] > values[:-1].max() for values in columns)
    return stands_out or any(_is_sum(values) for values in columns)


def _numbers_up_to(grid: RawGrid, row: int) -> list[np.ndarray]:
    """The numbers of each column that has one in `row`, which comes last."""
    found = []
    for column, cell in zip(grid.columns, grid.row(row), strict=True):
        if kind_of(cell) is CellKind.NUMBER:
            text = pc.utf8_trim_whitespace(column[: row + 1])
            values = read_numbers(text, grid.options.decimal or find_mark(text).proven or ".")[0]
            if values[-1].is_valid:
                numbers = values.drop_null().to_numpy().astype(float)
                found.append(numbers[np.isfinite(numbers)])
    return [values for values in found if len(values) > 1]


def _is_sum(values: np.ndarray) -> bool:
    return bool(np.isclose(values[:-1].sum(), values[-1], rtol=1e-3))
