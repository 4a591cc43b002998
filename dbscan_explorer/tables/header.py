"""Finds the names, the units and the first row of data among the first rows of a text or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

import numpy as np

from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.grid import TextRow
from dbscan_explorer.tables.kinds import (
    VALUES,
    CellKind,
    filled,
    has_value,
    is_comment,
    kind_of,
    starts_like_comment,
)
from dbscan_explorer.tables.numbers import UNIT
from dbscan_explorer.wording import counted

HEAD_ROWS = 300  # how many rows to look at, from where the table may start
_SAMPLE_ROWS = 25
_MOST_TITLE_ROWS = 6
_is_unit = re.compile(
    rf"[(\[].*[)\]]|(?i:{UNIT}|units?|[CKN]|count|degrees?\w*|met(er|re)s)|\S*[/°%]\S*"
).fullmatch


class Header(NamedTuple):
    line: int  # 0 where the table has no names
    names: list[str]
    units: list[str]
    body_line: int  # where the rows of data start
    width: int  # the number of cells in a row of data
    lines_above: int  # titles and the like, blank lines aside

    def remarks(self, line_word: str) -> tuple[str, ...]:
        remarks = [f"names in {line_word} {self.line:,}" if self.line else "no row of names"]
        if self.units:
            remarks.append("units below them")
        if self.lines_above:
            remarks.append(f"{counted(self.lines_above, line_word)} above the table left out")
        return tuple(remarks)


class _Body:
    """What the rows of data look like, judged from the lower half of the first rows."""

    def __init__(self, rows: list[TextRow], names: TextRow | None = None) -> None:
        self.width = usual_width([row.cells for row in rows], len(names.cells) if names else None)
        regular = [row.cells for row in rows if len(row.cells) == self.width]
        self.sample = regular[len(regular) // 2 :][-_SAMPLE_ROWS:]
        self.filled = median_high(len(filled(cells)) for cells in self.sample)
        self.kinds = [_usual_kind(column) for column in zip(*self.sample, strict=True)]

    def misfits(self, row: TextRow) -> list[str]:
        """The cells that stand over numbers or dates and are something else."""
        pairs = self._over_values(row)
        return [cell for cell, kind in pairs if kind_of(cell) not in (kind, CellKind.MISSING)]

    def fits(self, row: TextRow) -> int:
        return sum(kind_of(cell) is kind for cell, kind in self._over_values(row))

    def is_plainly_data(self, row: TextRow) -> bool:
        is_full = len(row.cells) == self.width and len(filled(row.cells)) >= self.filled
        return is_full and self.fits(row) > 0 and not self.misfits(row)

    def could_be_names(self, row: TextRow) -> bool:
        # One name is enough for one column, or for one beside the row names.
        enough = len(filled(row.cells)) >= min(2, self.filled - (not row.cells[0].strip()))
        return enough and len(self.misfits(row)) >= max(1, self.fits(row))

    def is_units(self, row: TextRow) -> bool:
        """Whether a row under the names holds units, rather than data with a stray word."""
        words = filled(self.misfits(row))
        known = sum(bool(_is_unit(word)) for word in words)
        if len(row.cells) != self.width:
            return False
        if not words:
            # A dash stands for "no unit", unless the data has it for "missing".
            has_dashes = any("-" in filled(cells) for cells in self.sample if cells is not row.cells)
            return self.width > 1 and set(filled(row.cells)) == {"-"} and not has_dashes
        texts = [cell for cell in filled(row.cells) if kind_of(cell) is CellKind.TEXT]
        if len(texts) > len(words) and known < 2:
            return all(_is_unit(text) for text in texts)
        are_all_words = len(words) > 2 and not self.fits(row) and all(word.isalpha() for word in words)
        return are_all_words or known >= max(len(words) / 2, 2 * self.fits(row))

    def is_title(self, row: TextRow, is_set_apart: bool) -> bool:
        if len(row.cells) != self.width:
            return bool(self.misfits(row)) or not self.fits(row)
        is_lone_text = self.filled > 1 and [kind_of(cell) for cell in filled(row.cells)] == [CellKind.TEXT]
        return is_lone_text and (is_set_apart or bool(self.misfits(row)))

    def _over_values(self, row: TextRow) -> list[tuple[str, CellKind]]:
        return [(cell, kind) for cell, kind in zip(row.cells, self.kinds, strict=False) if kind in VALUES]


def usual_width(rows: list[list[str]], preferred: int | None = None) -> int:
    """The commonest number of cells. Rows that hold a value count for more than titles do."""
    votes = Counter[int]()
    for cells in reversed(rows[-2 * _SAMPLE_ROWS :]):
        votes[len(cells)] += 3 if has_value(cells[:20]) else 1
    return max(votes, key=lambda width: (votes[width], width == preferred))


def find_header(rows: list[TextRow], options: ReadOptions, separator: str | None) -> Header:
    """The header, within what the options say of the line of names and the lines to skip."""
    rows, chosen_line = [row for row in rows if filled(row.cells)], options.header_row
    content = [row for row in rows if row.line > (options.skip_lines or 0)]
    content = [row for row in content if not is_comment(row.cells, separator)]
    if not content:
        raise InputError("There are no rows of data.")
    # A cell such as #FF0000 also starts with #, so such a row is a comment only if its width is unusual.
    width = usual_width([row.cells for row in content])
    content = [row for row in content if len(row.cells) == width or not starts_like_comment(row.cells[0])]
    if chosen_line:
        names = next((row for row in rows if row.line == chosen_line), None)
        if names is None:
            raise InputError(f"Line {chosen_line:,} is set as the header row, but holds no names.")
        return _header_at(names, rows, content)
    body = _Body(content)
    first = _below_preamble(content, body) if options.skip_lines is None else content[0]
    if chosen_line is None:
        names = _worded_names(content, body) or _numbered_names(first, body) or _over_index(first, body)
        if names and options.skip_lines is not None and names is not first:
            names = first if body.could_be_names(first) else None
        if names := names or _commented_names(rows, first, body):
            return _header_at(names, rows, content)
    return Header(0, [""] * body.width, [], first.line, body.width, rows.index(first))


def _below_preamble(rows: list[TextRow], body: _Body) -> TextRow:
    """The first row that is no title. Lines of numbers in another width count too, among as many titles."""
    last_gap = max(_gaps(rows[:_MOST_TITLE_ROWS]), default=0)
    others = [at for at, row in enumerate(rows) if not body.is_title(row, at < last_gap)] or [0]
    start = next((at for at in others if len(rows[at].cells) == body.width), others[0])
    return rows[start if 2 * others.index(start) <= start else others[0]]


def _header_at(names: TextRow, rows: list[TextRow], content: list[TextRow]) -> Header:
    below = [row for row in content if row.line > names.line]
    if not below:
        raise InputError(f"There are no rows of data below the names in line {names.line:,}.")
    body = _Body(below, names)
    position = rows.index(names)
    cells = _uncommented(names.cells, body.width)
    if position and rows[position - 1].next_line == names.line:
        cells = _with_group_names(cells, rows[position - 1].cells)
    if body.is_units(below[0]):
        units = [cell.strip().strip("()[]") for cell in below[0].cells]
        return Header(names.line, cells, units, below[0].next_line, body.width, position)
    return Header(names.line, cells, [], names.next_line, body.width, position)


def _usual_kind(column: tuple[str, ...]) -> CellKind:
    kinds = Counter(kind_of(cell) for cell in column)
    usual = max((CellKind.NUMBER, CellKind.MOMENT, CellKind.TEXT), key=lambda kind: kinds[kind])
    return usual if kinds[usual] else CellKind.MISSING


def _worded_names(rows: list[TextRow], body: _Body) -> TextRow | None:
    if not any(kind in VALUES for kind in body.kinds):
        return next((row for row in rows if len(filled(row.cells)) >= body.filled), None)
    rows = rows[_end_of_details(rows, body) :]
    start = next((index for index, row in enumerate(rows) if body.is_plainly_data(row)), len(rows))
    candidates: list[TextRow] = []
    for row, following in pairwise(rows[: start + 1]):
        is_set_apart = following.line > row.next_line and not _gaps(rows[start:])
        is_among_titles = len(following.cells) not in (body.width, len(row.cells))
        is_title = len(row.cells) != body.width and (is_set_apart or is_among_titles)
        if is_title or not body.could_be_names(row):
            continue
        is_under_names = bool(candidates) and candidates[-1].next_line == row.line
        if not is_under_names or _takes_over(row, candidates[-1], body):
            candidates.append(row)
        elif body.is_units(row):
            break
    return candidates[-1] if candidates else None


def _takes_over(row: TextRow, above: TextRow, body: _Body) -> bool:
    """Whether the names are in `row` rather than in `above`, which then holds metadata or group names."""
    names, names_above = filled(row.cells), filled(above.cells)
    if body.is_units(row) and len(names_above) >= body.filled - 1:
        return False
    is_complete_above = len(set(names_above)) >= body.filled > 2 and len(above.cells) == body.width
    return len(names) > len(names_above) or (not is_complete_above and len(set(body.misfits(row))) > 1)


def _gaps(rows: list[TextRow]) -> list[int]:
    return [index for index, (above, row) in enumerate(pairwise(rows), 1) if row.line > above.next_line]


def _end_of_details(rows: list[TextRow], body: _Body) -> int:
    """The number of metadata rows such as `Rows,40`. They look like data, but a gap and names follow."""
    for index in _gaps(rows[: len(rows) // 2 + 1])[:3]:
        row = rows[index]
        are_pairs = all(len(filled(above.cells)) <= 2 for above in rows[:index])
        is_new = body.width > 1 and row.cells != rows[0].cells and not body.fits(row)
        if are_pairs and is_new and body.could_be_names(row) and not _gaps(rows[index : index + 3]):
            return index
    return 0


def _numbered_names(row: TextRow, body: _Body) -> TextRow | None:
    """`row` if it is a series of names, such as 2021, 2022, 2023 or 0, 1, 2, unlike the values below."""
    places = [at for at, cell in enumerate(row.cells[: body.width]) if kind_of(cell) is CellKind.NUMBER]
    series = _plain_numbers(row.cells[at] for at in places)
    below = _plain_numbers(cells[at] for cells in body.sample if cells is not row.cells for at in places)
    steps = np.diff(series)
    if not len(below) or not len(series) or not ((steps > 0).all() or (steps < 0).all()):
        return None
    if all(year in range(1900, 2101) for year in series):
        are_years_below = ((below >= 1800) & (below <= 2200)).mean() >= 0.5
        are_apart = len(series) > 1 or (body.width > 1 and len(below) > 2 and (below < 1000).all())
        return row if are_apart and not are_years_below else None
    if len(series) < 2 or not np.allclose(steps, steps[0], rtol=0.05):
        return None
    is_counting = series[:2].tolist() == [0, 1]
    has_corner = bool(body.misfits(row)) or (is_counting and not row.cells[0].strip())
    is_long = len(series) >= 5 or (is_counting and len(body.sample) >= 3)
    # Rows of data can be evenly spaced too, but then the rows below are as well.
    is_alone = not np.allclose(np.diff(below[: len(series)]), steps[0], rtol=0.05) or len(series) == 2
    return row if has_corner or (is_long and is_alone and (below % 1 != 0).mean() > 0.8) else None


def _over_index(row: TextRow, body: _Body) -> TextRow | None:
    """`row` if it names columns of text, in a table whose only numbers are an index without a name."""
    has_corner = not row.cells[0].strip() and len(set(filled(row.cells))) == body.width - 1 > 0
    is_index = all(cells[0].isdigit() for cells in body.sample if cells is not row.cells)
    return row if has_corner and is_index and not has_value(row.cells) else None


def _plain_numbers(cells: Iterable[str]) -> np.ndarray:
    plain = (cell for cell in cells if re.fullmatch(r"\s*-?[0-9]{1,15}([.,][0-9]+)?\s*", cell))
    return np.array([float(cell.strip().replace(",", ".")) for cell in plain])


def _commented_names(rows: list[TextRow], first: TextRow, body: _Body) -> TextRow | None:
    """Names in a comment just above the data, as NumPy writes them."""
    for row in rows:
        if row.next_line == first.line and row.cells[0].lstrip().startswith(("#", "%")):
            cells = _uncommented(row.cells, body.width)
            are_names = not has_value(cells) and not any(cell.endswith(":") for cell in cells)
            return row if are_names and len(filled(cells)) == len(cells) == body.width else None
    return None


def _uncommented(cells: list[str], width: int) -> list[str]:
    if cells[0] in ("#", "%") and len(cells) > width:
        return cells[1:]
    return [cells[0].removeprefix("# ") if not cells[0].startswith("# of ") else cells[0], *cells[1:]]


def _with_group_names(names: list[str], above: list[str]) -> list[str]:
    """Tell blank and repeated names apart by the row of group names above them."""
    if len(above) != len(names) or len(filled(above)) < 2:
        return names
    counts, group, joined = Counter(names), "", []
    for name, cell in zip(names, above, strict=True):
        group = cell.strip() or group
        if not name.strip():
            joined.append(cell)
        else:
            joined.append(f"{group} {name}" if counts[name] > 1 else name)
    return joined
