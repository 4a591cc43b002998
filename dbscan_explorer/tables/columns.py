"""Decides whether each column of text holds numbers, dates or text, and says what did not fit."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.errors import InputError
from dbscan_explorer.tables import arrays
from dbscan_explorer.tables.arrays import blanked, flags, matches, sample, try_cast, without
from dbscan_explorer.tables.dates import are_spans, from_day_numbers, is_moment, read_moments
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.kinds import MISSING_WORDS
from dbscan_explorer.tables.numbers import NUMBER, Mark, find_mark, read_numbers
from dbscan_explorer.tables.typed import LARGEST_EXACT_FLOAT, as_values, is_number, is_text
from dbscan_explorer.wording import counted, quoted

_MOST_STRAYS = 0.1  # the share of other cells that a column of numbers or dates may hold
_DATE_NAME = re.compile(r"(?i)(?<![a-z])(date|datetime|timestamp|datum|fecha)(?![a-z])")
OPEN_ORDER = "could have the day or the month first."


@dataclass(frozen=True)
class Column:
    values: pa.Array
    unit: str = ""
    note: str = ""  # for the user: the rest of a sentence that starts with the column's name
    mark: Mark = Mark()  # noqa: RUF009
    date_order: str | None = None
    is_date_doubtful: bool = False
    is_mark_carried: bool = False  # the decimal mark was taken from the first file


def read_columns(grid: RawGrid, earlier_mark: str | None = None) -> tuple[list[Column], str | None]:
    """The columns, and their decimal mark unless they differ in it.

    `earlier_mark` is that of another file, and serves where nothing in this one proves a mark.
    """
    read = partial(_read_column, grid, decimal=grid.options.decimal)
    columns = arrays.map_on_threads(read, range(len(grid.columns)), len(grid.lines), "Reading the columns")
    if grid.options.decimal:
        return columns, grid.options.decimal
    proven = {column.mark.proven for column in columns} - {None}
    used = set(proven)
    for index, column in enumerate(columns):
        if column.mark.doubtful_row is not None:
            carried = None if proven else earlier_mark
            mark = carried or _settle(grid, index, column.mark.doubtful_row, proven)
            used.add(mark)
            column = _read_column(grid, index, mark) if mark == "," else column
            columns[index] = replace(column, is_mark_carried=bool(carried))
    return columns, None if len(used) > 1 else next(iter(used), ".")


def _settle(grid: RawGrid, index: int, row: int, proven: set[str | None]) -> str:
    """The decimal mark of a column that has only cells such as 1,234 or 1.234, from the rest of the file."""
    column = grid.columns[index]
    cell = column[row].as_py()
    separator = grid.options.separator
    if "," in cell:
        if len(proven) == 1:
            return "." if "." in proven else ","
    elif proven == {","}:
        # A file separated by commas usually has decimal points, so its 1,2 may be a list and no proof.
        if separator != ",":
            return ","
    elif proven or separator == "," or not matches(column, r"\s*[1-9]\d\d\s*").any():
        return "."  # 1.234 is a fraction, unless 987 stands beside it in a file not separated by commas
    raise InputError(
        f"{quoted(cell)} in {grid.place(row)}, column {quoted(grid.names[index])}, could have a decimal mark "
        "or a thousands mark, and nothing in the file settles it. Set the decimal mark."
    )


def _read_column(grid: RawGrid, index: int, decimal: str | None) -> Column:
    text = grid.columns[index]
    if index in grid.declared:
        return Column(without_codes(grid.declared[index], grid.options.missing))
    if not is_text(text.type):
        return _typed_column(grid, text)
    text = without(arrays.trimmed(text), ["", *grid.options.missing])
    if text.null_count == len(text):
        return Column(pa.nulls(len(text), pa.float64()))
    # Words such as NA mean "missing" only among numbers and dates.
    cells = without(text, MISSING_WORDS)
    probe = sample(cells)
    found = None
    if not len(probe):
        return Column(text)
    if try_cast(probe, pa.float64()) is not None or 2 * matches(probe, NUMBER).sum() >= len(probe):
        found = _as_numbers(grid, index, cells, decimal)
    elif are_mostly_moments(probe):
        found = _as_moments(grid, cells, grid.names[index])
    if found is None:
        return Column(text, note=_totals_note(grid, text))
    return found if found.values is not cells else replace(found, values=text)


def _typed_column(grid: RawGrid, cells: pa.Array) -> Column:
    values, note = as_values(cells), ""
    if pa.types.is_timestamp(values.type) and (beyond := values.null_count - cells.null_count):
        note = f"has {counted(beyond, 'date')} outside the years 1 to 9999, counted as missing."
    return Column(without_codes(values, grid.options.missing), note=note)


def _totals_note(grid: RawGrid, text: pa.Array) -> str:
    rows = np.flatnonzero(matches(text, "(?i:(?:grand |sub-?)?total:?)"))
    if not len(rows):
        return ""
    return f"has {quoted(text[rows[0]].as_py())} in {grid.place(rows[0])}, and that row is kept as data."


def are_mostly_moments(probe: pa.Array) -> bool:
    cells = probe.to_pylist()[:: len(probe) // 20 + 1]
    return 2 * sum(len(cell) < 64 and is_moment(cell) for cell in cells) >= len(cells) and not are_spans(
        probe
    )


def _as_numbers(grid: RawGrid, index: int, cells: pa.Array, decimal: str | None) -> Column | None:
    stored = grid.stored[index] if grid.stored else np.zeros(len(cells), bool)
    mark = Mark() if decimal else find_mark(blanked(cells, stored))
    decimal = decimal or mark.proven or "."
    text = cells
    if decimal == "," and stored.any():
        text = pc.if_else(stored, pc.replace_substring(cells, ".", ","), cells)
    values, unit = read_numbers(text, decimal)
    if _are_identifiers(cells, values):
        return None
    column = _judged(grid, cells, values, "number")
    if column.values is cells:
        return column
    values = without_codes(values, grid.options.missing)
    if _DATE_NAME.search(grid.names[index]) and (dates := from_day_numbers(values)) is not None:
        example = quoted(sample(cells)[0].as_py())
        note = f"is read as dates, from a spreadsheet's day numbers such as {example}."
        return Column(dates, note=column.note or note)
    return replace(column, values=values, unit=unit, mark=mark)


def _are_identifiers(cells: pa.Array, values: pa.Array) -> bool:
    """Whether numbers would lose something: the zeros of a postcode, or the last digits of a long id."""
    if pa.types.is_integer(values.type):
        if flags(pc.starts_with(cells, "0")).any() and matches(cells, r"0\d{2,}").any():
            return pc.min(values).as_py() >= 0
        if not values.null_count:
            return False
    extremes = pc.min_max(values).as_py()
    is_long = max(extremes["max"] or 0, -(extremes["min"] or 0)) >= LARGEST_EXACT_FLOAT
    return is_long and not matches(cells, r".*\d[.,eE].*|(?i:.*inf.*)").any()


def without_codes(values: pa.Array, codes: tuple[str, ...]) -> pa.Array:
    """Blank the numbers that are missing-value codes: -200 also stands for -200.0 and -200,0."""
    if not codes or not is_number(values.type):
        return values
    numbers = [try_cast(pa.array([code.replace(",", ".")]), pa.float64()) for code in codes]
    known = [number[0].as_py() for number in numbers if number is not None]
    if not known:
        return values
    return blanked(values, np.isin(values.to_numpy(zero_copy_only=False), known))


def _as_moments(grid: RawGrid, cells: pa.Array, name: str) -> Column:
    moments = read_moments(cells, grid.options.date_order, name)
    column = _judged(grid, cells, moments.values, "date or time")
    if column.values is cells:
        return column
    if (row := moments.doubtful_row) is not None:
        example = f"{quoted(cells[row].as_py())} in {grid.place(row)}"
        note = f"is kept as text: {example} {OPEN_ORDER} Set the date order to use it."
        return Column(cells, note=note, is_date_doubtful=True)
    return replace(column, date_order=moments.order)


def _judged(grid: RawGrid, cells: pa.Array, values: pa.Array, what: str) -> Column:
    """`values` if few cells failed to be read, or else `cells`; with a note on those that failed."""
    strays = values.null_count - cells.null_count
    if not strays:
        return Column(values)
    read = len(values) - values.null_count
    row = int((flags(values.is_null()) & flags(cells.is_valid())).argmax())
    example = f"{quoted(cells[row].as_py())} in {grid.place(row)}"
    if strays < read and strays <= max(1, _MOST_STRAYS * (read + strays)):
        others = f", and {counted(strays - 1, 'more cell')} like it" if strays > 1 else ""
        return Column(values, note=f"has {example}, which is no {what} and counts as missing{others}.")
    return Column(
        cells,
        note=f"is kept as text: {counted(strays, 'cell')} cannot be read as a {what} like the rest, "
        f"first {example}. Correct such cells, or give them as missing-value codes.",
    )
