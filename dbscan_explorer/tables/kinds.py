"""What a single cell or row looks like. The layout of a file is worked out from these."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from dbscan_explorer.tables.dates import is_moment
from dbscan_explorer.tables.numbers import NUMBER

_WORDS = "na n/a n.a. n.d. nd nan -nan null none nil missing unknown <na>"
_SHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV")
MISSING_WORDS = frozenset(
    {spell(word) for word in _WORDS.split() for spell in (str.lower, str.upper, str.title)}
    | {"", "NaN", "NaT", "\\N", "?", "-", "--", "---", "–", "—", ".", "..", "...", "*", *_SHEET_ERRORS}
)
# A cell counts as blank if it has only spare separators, a ruled line or the fence of a code block.
BLANK = "[\\s,;\u00a0\x1a]*|\\s*[-=+:|][-=+:| ]{2,}|```\\w*"
COMMENT = r"\s*(?:#+|%+|//)(?:\s.*)?"
_SUMS = (
    r"(?:grand |sub-?)?total(?:s|e|es|t)?|sum(?:me|a)?|gesamt\w*|insgesamt|somme|totaal|razem|celkem"
    "|итого|всего|合計|合计|总计|합계"
)
_AVERAGES = "mean|average|avg|median|mittelwert|moyenne"
TOTAL = re.compile(rf"(?i)\s*(?:{_SUMS}|(?P<average>{_AVERAGES}))(?: *[:(].*| *| +(?P<more>.+))")
FOOTNOTE = re.compile(r"(?i)\s*(?:(?:sources?|notes?|quelle|generated|exported|end of)\b|[*©]|\(\d+ rows?\b)")
# What instruments write around a table: "Exposure: 20 ms", "Gain=3", "[Settings]", or a NUL to end it.
SETTING = re.compile(r"\s*(?:\0|\[[^\d\]][^\]]*\]\s*$|[^\W\d][^:=]{0,80}(?:=|:(?:\s|$)))")

_is_number = re.compile(NUMBER).fullmatch
_is_angle = re.compile(r"""[NSEW]? ?-?\d+[°º][\d.,'′"″ ]*[NSEW]?|\d+\.\d+ ?[°º]? ?[NSEW]""").fullmatch
# A vector or a WKT point is recognised by its start and its end alone.
_is_numbers = re.compile(
    r"(?s)(?:(?i:point ?z?m? ?)?[\[({]+\s*[-+]?\.?\d[-+.\deE]*+[\s,]++[-+.\d]).*[\])}]"
).fullmatch
_is_blank = re.compile(BLANK).fullmatch
_LONGEST_VALUE = 64


class CellKind(Enum):
    MISSING = auto()
    NUMBER = auto()
    MOMENT = auto()
    TEXT = auto()


VALUES = (CellKind.NUMBER, CellKind.MOMENT)


def kind_of(cell: str) -> CellKind:
    cell = cell.strip()
    if cell in MISSING_WORDS:
        return CellKind.MISSING
    if _is_numbers(cell):
        return CellKind.NUMBER
    if len(cell) > _LONGEST_VALUE:
        return CellKind.TEXT
    if _is_number(cell) or _is_angle(cell):
        return CellKind.NUMBER
    return CellKind.MOMENT if is_moment(cell) else CellKind.TEXT


def is_setting(cells: Sequence[str]) -> bool:
    """Whether a row as wide as the table states a setting. `id=7,3,4` is data."""
    is_data = len(cells) > 1 and not cells[0].rstrip().endswith((":", "=")) and kind_of(cells[1]) in VALUES
    return not is_data and SETTING.match(" ".join(cells[:2])) is not None


def has_value(cells: Sequence[str]) -> bool:
    return any(kind_of(cell) in VALUES for cell in cells)


def filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if not _is_blank(cell)]


def is_comment(cells: Sequence[str], separator: str | None) -> bool:
    """Whether a row as wide as the table is a comment. `# of rooms,3,4` is data."""
    if not re.fullmatch(COMMENT, cells[0]):
        return False
    return separator == " " or not has_value(cells[1:])


def starts_like_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%", "//")) and not line.startswith(_SHEET_ERRORS)
