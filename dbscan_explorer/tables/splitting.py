"""Splits text from `Dialect.regular` into columns of cells, and keeps each row's line number."""

import re
from collections.abc import Callable
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.arrays import bytes_of
from dbscan_explorer.tables.grid import TextRow
from dbscan_explorer.tables.kinds import (
    FOOTNOTE,
    SETTING,
    TOTAL,
    VALUES,
    CellKind,
    filled,
    has_value,
    kind_of,
    starts_like_comment,
)
from dbscan_explorer.tables.separators import Dialect
from dbscan_explorer.tables.source import CHUNK_BYTES
from dbscan_explorer.tables.tidy import blank_rows
from dbscan_explorer.wording import counted, quoted

LINE_END = re.compile(rb"\r\n|\n|\r")
_BLOCK_BYTES = 2**20
_MOST_FOOTER_LINES = 1_000
_BYTES_A_CELL = 12  # a cell's offset and its value, in addition to its text


class RaggedError(InputError):
    def __init__(self, row: TextRow, width: int) -> None:
        super().__init__(
            f"Line {row.line:,} has {counted(len(row.cells), 'cell')} where the table has {width:,}: "
            f"{quoted(' | '.join(row.cells))}. Look there for a missing or extra separator or quote, "
            "or set the separator, the header row or the lines to skip."
        )


def offset_of_line(text: bytes, line: int) -> int:
    """Where a line starts. Lines count from 1."""
    if line <= 1:
        return 0
    end = next(islice(LINE_END.finditer(text), line - 2, None), None)
    return end.end() if end else len(text)


def split_rows(
    text: bytes, dialect: Dialect, first_line: int, width: int
) -> tuple[list[pa.Array], np.ndarray, dict[str, np.ndarray]]:
    """The columns of regular text from `first_line` on, each row's line, and the lines left out."""
    limits.check_shape(columns=width)
    body = pa.py_buffer(text)[offset_of_line(text, first_line) :]
    if not body.size:
        raise InputError("There are no rows of data below the names.")
    skipped: dict[int, int] = {}  # record -> the line breaks within it
    comments: dict[int, None] = {}
    odd: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        record = row.number - 1
        skipped[record] = len(LINE_END.findall(row.text.encode()))
        if starts_like_comment(row.text) and not _is_cut_row(row.text, dialect):
            comments[record] = None
        elif filled(row.text.split(dialect.delimiter)):
            odd[record] = next(dialect.rows(row.text.encode())).cells
        return "error" if len(odd) > _MOST_FOOTER_LINES else "skip"

    try:
        try:
            columns = _parse(body, dialect.delimiter, width, set_aside, _BLOCK_BYTES)
        except pa.ArrowInvalid:
            if len(odd) > _MOST_FOOTER_LINES:
                raise
            # A row must fit in a block, but the parser takes many times a block's memory.
            columns = _parse(body, dialect.delimiter, width, set_aside, CHUNK_BYTES)
    except pa.ArrowInvalid as error:
        raise _why_parsing_stopped(text, dialect, first_line, width, min(odd, default=None)) from error

    is_row = np.ones(len(columns[0]) + len(skipped), bool)
    is_row[list(skipped)] = False
    heights = np.ones(len(is_row), np.int32)
    if b'"' in text:
        heights[list(skipped)] += np.fromiter(skipped.values(), np.int32)
        heights[is_row] += sum(map(_line_breaks, columns))
    lines = np.cumsum(heights, dtype=np.int32)
    lines -= heights
    lines += first_line
    _check_quotes(text, dialect, lines[heights > 1])

    left_out, rows = {"comment": lines[list(comments)]}, lines[is_row] if skipped else lines
    if odd:
        footer = [TextRow(int(lines[record]), 0, cells) for record, cells in odd.items()]
        end = _end_of_table(columns, rows, footer)
        closing = np.delete(rows[end:], blank_rows([column[end:] for column in columns]))
        left_out["closing line"] = np.append(lines[list(odd)], closing)
        columns, rows = [column[:end] for column in columns], rows[:end]
    return columns, rows, left_out


def _parse(
    body: pa.Buffer, delimiter: str, width: int, set_aside: Callable[..., str], block: int
) -> list[pa.Array]:
    names = [str(index) for index in range(width)]
    reader = pyarrow.csv.open_csv(
        pa.BufferReader(body),
        # On one thread, with blank lines kept, the parser numbers its rows, and messages can name a line.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    # Each column grows in place. Joining the batches afterwards would hold all the cells twice.
    texts = [bytearray() for _ in names]
    ends = [bytearray(4) for _ in names]
    rows = 0
    for number, batch in enumerate(reader, 1):
        checkpoint("Reading", min(number * block / body.size, 1))
        rows += batch.num_rows
        limits.check_memory(body.size + _BYTES_A_CELL * rows * width)
        for text, offsets, column in zip(texts, ends, batch.columns, strict=True):
            own = np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)
            offsets += (own[1:] - own[0] + len(text)).data
            text += bytes_of(column).data
    return [
        pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(text))
        for text, offsets in zip(texts, ends, strict=True)
    ]


def _why_parsing_stopped(
    text: bytes, dialect: Dialect, first_line: int, width: int, odd: int | None
) -> InputError:
    rows = (row for row in dialect.rows(text) if row.line >= first_line)
    for record, row in enumerate(rows):
        if record == odd:
            return RaggedError(row, width)
        if sum(map(len, row.cells)) > CHUNK_BYTES / 4:
            return InputError(f"Line {row.line:,} runs on for megabytes. Look there for a quote left open.")
    return InputError("The text cannot be split into rows. Look for a quote left open.")


def _line_breaks(column: pa.Array) -> np.ndarray | int:
    if bytes_of(column).min(initial=255) > ord("\r"):
        return 0
    return pc.count_substring_regex(column, LINE_END.pattern).to_numpy()


def _is_cut_row(line: str, dialect: Dialect) -> bool:
    """Whether a line that starts like a comment is a row with a cell missing, such as `#FF0000,3`."""
    return dialect.separator != " " and line[1:2].isalnum() and has_value(line.split(dialect.delimiter)[1:])


def _end_of_table(columns: list[pa.Array], lines: np.ndarray, odd: list[TextRow]) -> int:
    """The number of rows above the footer. Raises if the `odd` rows, of another width, are not a footer."""
    end = int(np.searchsorted(lines, odd[0].line))
    is_filled = np.ones(len(lines), bool)
    is_filled[blank_rows(columns)] = False
    above, below = np.flatnonzero(is_filled[:end]), end + np.flatnonzero(is_filled[end:])
    if not len(above) or len(below) > _MOST_FOOTER_LINES:
        raise RaggedError(odd[0], len(columns))
    kinds = [kind_of(column[above[0]].as_py()) for column in columns]

    def has_words_for_values(cells: list[str]) -> bool:
        pairs = zip(cells, kinds, strict=False)
        return any(kind in VALUES and kind_of(cell) is CellKind.TEXT for cell, kind in pairs)

    # A line of the footer may be as wide as the table by chance, but no row of data may follow.
    rows_below = ([column[row].as_py() for column in columns] for row in below)
    if not all(has_words_for_values(cells[:1]) for cells in rows_below):
        raise RaggedError(odd[0], len(columns))
    for row in odd:
        is_worded = len(odd) > 1 and has_words_for_values(row.cells[:1])
        is_lone_value = row is not odd[0] and len(row.cells) == 1 < len(columns) - 1
        if not (is_worded or is_lone_value or _is_footer(row, lines[above[-1]])):
            raise RaggedError(row, len(columns))
    return end


def _is_footer(row: TextRow, last_row: int) -> bool:
    """Whether a line of another width closes the table. Right under it, it may be a row that was cut off."""
    words = " ".join(row.cells)
    is_prose = FOOTNOTE.match(row.cells[0]) or (len(words.split()) > 3 and not has_value(row.cells))
    is_set_apart = row.line > last_row + 1 and not has_value(row.cells[:1])
    is_setting = SETTING.match(words) and not has_value(row.cells[1:-1])
    return bool(is_prose or is_set_apart or is_setting or TOTAL.fullmatch(row.cells[0]))


def _check_quotes(text: bytes, dialect: Dialect, long_rows: np.ndarray) -> None:
    """Refuse a quote that is left open, since the parser silently reads the later rows into its cell."""
    if not len(long_rows):
        return
    delimiter = re.escape(dialect.delimiter.encode())
    cell = rb'(?:"(?:[^"]++|"")*+" *|(?!")[^\r\n' + delimiter + rb"]*+)"
    is_sound = re.compile(cell + rb"(?:" + delimiter + cell + rb")*+(?:[\r\n]|\Z)").match
    codes = np.frombuffer(text, np.uint8)
    is_end = codes == ord("\n")
    is_end[:-1] |= (codes[:-1] == ord("\r")) & ~is_end[1:]
    starts = np.concatenate([[0], np.flatnonzero(is_end) + 1])
    for line in long_rows.tolist():
        if not is_sound(text, starts[line - 1]):
            raise InputError(f"A quote opens in line {line:,} and is not closed. Close it, or take it out.")
