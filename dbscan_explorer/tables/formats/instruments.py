"""Finds the settings and names that an instrument writes above or below a table of numbers.

A few lines of settings are dropped later, like titles and footnotes. Many would outnumber the table's own
rows when its separator and its width are judged, so they are set aside first.
"""

import re

from dbscan_explorer.tables.grid import TextRow
from dbscan_explorer.tables.header import HEAD_ROWS, usual_width
from dbscan_explorer.tables.kinds import is_setting, starts_like_comment
from dbscan_explorer.tables.separators import find_dialect

_STARTS_WITH_NUMBER = rb"[ \t]*+[-+]?\.?\d"
_FEWEST_ROWS = 5
_ROWS_OF_NUMBERS = re.compile(
    rb"(?m)(?:^%s[^\n\t ,;|]*+[\t ,;|]++\S[^\n]*+(?:\n|\Z)){%d}" % (_STARTS_WITH_NUMBER, _FEWEST_ROWS)
)
_SEARCHED_BYTES = 2**19
_LONG_PREAMBLE = 20  # lines
_LONG_FOOTER = 5
_LINES_FOR_NAMES = 3  # above the first row of data: names of groups, names and units
_MOST_LIKE_ROWS = 0.25  # the share of settings that may look like rows by chance
_NAMES_IN_ONE_CELL = re.compile(rb'"[^"\r\n]*,""[^\r\n]*"(?=[\r\n])')
_RAPIDSTORM_FIELD = re.compile(r'semantic="(?:position in sample space in )?([^"]*)"(?: unit="([^"]*)")?')


def packed_names(text: bytes) -> TextRow | None:
    """A first line that holds the names in a form of its own: rapidSTORM's XML, or a row quoted once more."""
    if text.startswith(b"# <localizations "):
        fields = _RAPIDSTORM_FIELD.findall(text[:_SEARCHED_BYTES].splitlines()[0].decode(errors="replace"))
        names = [name.lower() + (" [nm]" if unit == "nanometer" else "") for name, unit in fields]
    elif quoted := _NAMES_IN_ONE_CELL.match(text):
        names = [name.strip('"') for name in quoted[0].decode().split(",")]
    else:
        return None
    return TextRow(1, 2, names)


def preamble_of(text: bytes, separator: str | None) -> list[str]:
    """The lines of a long preamble of settings, without its last few, which may hold the table's names."""
    numbers = _ROWS_OF_NUMBERS.search(text, 0, _SEARCHED_BYTES)
    above = text[: numbers.start()] if numbers else b""
    lines = above.splitlines()
    worded = _worded(lines)
    if len(worded) < _LONG_PREAMBLE or above.count(b'"') % 2:
        return []
    rows = text[len(above) : len(above) + _SEARCHED_BYTES].splitlines()[:HEAD_ROWS]
    like_rows = _like_rows([lines[index] for index in worded], rows, separator)
    if all(like_rows[-_LINES_FOR_NAMES - 1 :]) or sum(like_rows) > _MOST_LIKE_ROWS * len(worded):
        return []
    return [line.decode() for line in lines[: worded[-_LINES_FOR_NAMES]]]


def start_of_footer(text: bytes, separator: str | None) -> int:
    """The offset of the footer's first line, or the length of the text."""
    lines = text[-_SEARCHED_BYTES:].splitlines(keepends=True)
    end = len(lines)
    while end and not re.match(_STARTS_WITH_NUMBER, lines[end - 1]):
        end -= 1
    rows, below = lines[max(end - _FEWEST_ROWS, 0) : end], lines[end:]
    worded = _worded(below)
    if len(worded) < _LONG_FOOTER or not _ROWS_OF_NUMBERS.match(b"".join(rows)):
        return len(text)
    like_rows = _like_rows([below[index] for index in worded], rows, separator)
    if sum(like_rows) > _MOST_LIKE_ROWS * len(worded) or b"".join(below).count(b'"') % 2:
        return len(text)
    return len(text) - sum(map(len, below[worded[like_rows.index(False)] :]))


def _worded(lines: list[bytes]) -> list[int]:
    texts = (line.decode(errors="replace") for line in lines)
    return [index for index, line in enumerate(texts) if line.strip() and not starts_like_comment(line)]


def _like_rows(lines: list[bytes], rows: list[bytes], separator: str | None) -> list[bool]:
    """Which lines could be data: they start with a number, or are as wide as `rows` and state no setting."""
    sample = b"\n".join(row.rstrip(b"\r\n") for row in rows if re.match(_STARTS_WITH_NUMBER, row))
    dialect = find_dialect(sample, separator)
    width = usual_width([row.cells for row in dialect.rows(dialect.regular(sample))])

    def is_like_row(line: bytes) -> bool:
        as_wide = [row.cells for row in dialect.rows(dialect.regular(line)) if len(row.cells) == width]
        return not is_setting(as_wide[0]) if as_wide else bool(re.match(_STARTS_WITH_NUMBER, line))

    return list(map(is_like_row, lines))
