"""Finds what separates the cells of a text, and rewrites padded text so that a CSV parser can split it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from dbscan_explorer.tables.grid import TextRow
from dbscan_explorer.tables.header import usual_width
from dbscan_explorer.tables.kinds import CellKind, filled, has_value, kind_of, starts_like_comment

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # by precedence
_JUDGED_ROWS = 60
_JUDGED_CELLS = 20

_QUOTED_CELL = re.compile(rb'(?<![^,;\t|\r\n])"(?:[^"]++|"")*+"(?![^,;\t|\r\n])')

csv.field_size_limit(2**31 - 1)


class Dialect(NamedTuple):
    separator: str
    aligned: bool = False  # cells are set apart by tabs or by two spaces or more, and may hold single spaces

    @property
    def delimiter(self) -> str:
        """What separates the cells once the text is regular."""
        return "\t" if self.aligned else self.separator

    def regular(self, text: bytes) -> bytes:
        """The text with one delimiter between cells. Lines keep their numbers."""
        if self.aligned:
            return _outside_quotes(text, lambda part: _squeezed(re.sub(rb"  [ \t]*| \t", b"\t", part), b"\t"))
        if self.separator == " ":
            return _outside_quotes(text, lambda part: _squeezed(part.replace(b"\t", b" "), b" "))
        separator = self.separator.encode()
        if b" " in text and b'"' in text and separator + b' "' in text:
            # CSV parsers see a quote only at the very start of a cell, so spaces before it are removed.
            edge = rb"[\r\n" + re.escape(separator) + rb"]"
            return re.sub(rb"(" + edge + rb') *("(?:[^"]|"")*+")(?= *(?:' + edge + rb"|\Z))", rb"\1\2", text)
        return text

    def rows(self, text: bytes) -> Iterator[TextRow]:
        """The rows of text from `regular`. It is slow, so it serves only the first rows and odd ones."""
        lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", "replace", newline="")
        reader, line = csv.reader(lines, delimiter=self.delimiter), 1
        for cells in reader:
            yield TextRow(line, reader.line_num + 1, cells)
            line = reader.line_num + 1


def find_dialect(head: bytes, separator: str | None) -> Dialect:
    # Lines within a quoted cell are not rows, and could outnumber the real ones, so they are hidden.
    head = _QUOTED_CELL.sub(lambda cell: b'"text"' if b"\n" in cell[0] else cell[0], head)
    head = re.sub(rb"(?i)SRID=\d+;", b"", head)  # PostGIS writes it before a shape, within the cell
    lines = [line for line in head.splitlines() if filled([line.decode(errors="replace")])]
    content = [line for line in lines if not starts_like_comment(line.decode(errors="replace"))]
    lines = (content if len(content) > 1 else lines)[: 5 * _JUDGED_ROWS]
    text = b"\n".join(lines)
    if separator is None and _is_one_column([line.decode(errors="replace") for line in lines[:_JUDGED_ROWS]]):
        return Dialect("\t")
    dialects = [Dialect(each) for each in ([separator] if separator else SEPARATORS)]
    if separator in (None, " "):
        dialects.append(Dialect(" ", aligned=True))
    return max(dialects, key=lambda dialect: _merit(dialect, text))


def _merit(dialect: Dialect, text: bytes) -> float:
    """A dialect's score, which is high if it splits the rows evenly into numbers and dates."""
    if dialect.separator != " " and dialect.separator.encode() not in text:
        return 0
    rows = [row.cells for row in islice(dialect.rows(dialect.regular(text)), 5 * _JUDGED_ROWS) if row.cells]
    if not rows or (width := usual_width(rows)) == 1:
        return 0
    even = [cells for cells in rows if len(cells) == width]
    cells = [cell for cells in even[-_JUDGED_ROWS // 3 :] for cell in cells[:_JUDGED_CELLS]]
    texts = [cell for cell in cells if kind_of(cell) is CellKind.TEXT]
    values = (len(cells) - len(texts)) / len(cells)
    # Words, dates and times hold spaces too, so a cell that spaces cut from a CSV row counts against them.
    rivals = "\t;|," if dialect.separator == " " else "\t;|"
    uncut = sum(any(rival in cell for rival in rivals) for cell in texts) / len(cells)
    has_names = width - len(rows[0]) in (0, 1) and len(rows[0]) > 1
    # Where the names hold no other separator and fit every row, any other is part of a cell, as in "red;2".
    is_sole = not has_value(rows[0]) and not re.search(r"[\t;|,]", "".join(rows[0]))
    is_proven = is_sole and len(even) == len(rows) and dialect.separator != " "
    return 1 + 2 * len(even) / len(rows) + values - uncut + has_names / 4 + 2 * is_proven


def _is_one_column(lines: list[str]) -> bool:
    """Whether the lines are one column. Values such as 1,5 split evenly, but the name above does not."""
    kinds = [kind_of(line) for line in lines]
    start = next((index for index, kind in enumerate(kinds) if kind is not CellKind.TEXT), None)
    if start is None or kinds[start:].count(CellKind.TEXT) > len(kinds) / 10:
        return False
    name, values = lines[max(start - 1, 0)].strip(), [line.strip() for line in lines[start:]]
    return not any(mark in name and any(mark in value for value in values) for mark in SEPARATORS)


def _outside_quotes(text: bytes, change: Callable[[bytes], bytes]) -> bytes:
    parts = re.split(rb'("[^"\r\n]*")', text) if b'"' in text else [text]
    # UTF-8 never holds the byte FF, so it can stand in for the quoted cells during the change.
    parts[::2] = change(b"\xff".join(parts[::2])).split(b"\xff")
    return b"".join(parts)


def _squeezed(text: bytes, gap: bytes) -> bytes:
    while gap * 2 in text:
        text = text.replace(gap * 2, gap)
    for end in (b"\n", b"\r"):
        if end in text:
            text = text.replace(gap + end, end).replace(end + gap, end)
    return text.strip(gap)
