"""Splits CSV and other delimited text into cells."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.recipe import ReadOptions
from dbscan_explorer.tables.arrays import matches
from dbscan_explorer.tables.grid import Grid, Row, counted, quoted
from dbscan_explorer.tables.header import HEAD_ROWS, Header, find_header
from dbscan_explorer.tables.kinds import BLANK, FOOTNOTE, TOTAL, filled, has_value, starts_like_comment
from dbscan_explorer.tables.separators import SEPARATORS, Dialect, find_dialect
from dbscan_explorer.tables.source import CHUNK_BYTES
from dbscan_explorer.tables.tidy import blank_rows

LINE_END = re.compile(rb"\r\n|\n|\r")
_HEAD_BYTES = 2**21
_MOST_FOOTER_LINES = 30


class _RaggedError(InputError):
    def __init__(self, row: Row, width: int) -> None:
        super().__init__(
            f"Line {row.line:,} has {counted(len(row.cells), 'cell')} where the table has {width:,}: "
            f"{quoted(' | '.join(row.cells))}. Look there for a missing or extra separator or quote, "
            "or set the separator or the header row."
        )


def read_delimited(text: bytes, options: ReadOptions) -> Grid:
    if re.match(rb'\s*(\[\s*)?(\{\s*"|\[\s*[-\d"])|\s*<(\?xml|!doctype|html|table)', text, re.IGNORECASE):
        raise InputError("This looks like JSON, XML or HTML. Save the table as CSV, a workbook or Parquet.")
    separator = options.separator
    if hint := re.match(rb'"?sep=([\t -~])"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE):
        text, separator = text[hint.end() :], separator or hint[1].decode()
    head = _head(text, options.header_row)
    dialect = find_dialect(head[offset_of_line(head, options.header_row or 1) :], separator)
    header = _header(head, dialect, options)
    try:
        return _read(text, dialect, header, options)
    except _RaggedError:
        # Tabs doubled to line cells up, or a name of two words, may first come far down the file.
        aligned = dialect._replace(aligned=True)
        with suppress(InputError):
            if (
                dialect.separator in " \t"
                and dialect != aligned
                and _header(head, aligned, options) == header
            ):
                return _read(text, aligned, header, options)
        raise


def offset_of_line(text: bytes, line: int) -> int:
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
    comments: list[int] = []
    odd: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        record = row.number - 1
        skipped[record] = len(LINE_END.findall(row.text.encode()))
        if starts_like_comment(row.text) and not _is_cut_row(row.text, dialect):
            comments.append(record)
        elif filled(row.text.split(dialect.delimiter)):
            odd[record] = next(dialect.rows(row.text.encode())).cells
        return "error" if len(odd) > _MOST_FOOTER_LINES else "skip"

    try:
        columns = _parse(body, dialect.delimiter, width, set_aside)
    except pa.ArrowInvalid as error:
        if not odd:
            raise InputError("A row runs on for megabytes. Look for a quote that is never closed.") from error
        rows = (row for row in dialect.rows(text) if row.line >= first_line)
        raise _RaggedError(next(islice(rows, min(odd), None)), width) from error

    is_row = np.ones(len(columns[0]) + len(skipped), bool)
    is_row[list(skipped)] = False
    heights = np.ones(len(is_row), np.int32)
    if b'"' in text:
        heights[list(skipped)] += np.fromiter(skipped.values(), np.int32)
        heights[is_row] += sum(map(_line_breaks, columns))
    lines = np.cumsum(heights, dtype=np.int32) - heights + first_line
    _check_quotes(text, dialect, lines[heights > 1])

    left_out = {"comment": lines[comments]}
    if odd:
        last_row = np.delete(lines[is_row], blank_rows(columns)).max(initial=0)
        footer = [Row(int(lines[record]), 0, cells) for record, cells in odd.items()]
        for row in footer:
            if not last_row or not _is_footer(row, last_row):
                raise _RaggedError(row, width)
        left_out["closing line"] = lines[list(odd)]
    return columns, lines[is_row], left_out


def _head(text: bytes, header_row: int | None) -> bytes:
    end = offset_of_line(text, header_row or 1) + _HEAD_BYTES
    whole_lines = max(text.rfind(b"\n", 0, end), text.rfind(b"\r", 0, end)) + 1
    head = text[: whole_lines if len(text) > end and whole_lines else end]
    # Comments come in any number, so they get more room than rows do.
    comments = len(re.findall(rb"[\r\n][#%]", head))
    return head[: offset_of_line(head, (header_row or 1) + HEAD_ROWS + min(comments, 20 * HEAD_ROWS))]


def _header(head: bytes, dialect: Dialect, options: ReadOptions) -> Header:
    rows = list(dialect.rows(dialect.regular(head)))
    limits.check_shape(columns=min((len(row.cells) for row in rows[-2:]), default=0))
    return find_header(rows, options.header_row, dialect.separator)


def _read(text: bytes, dialect: Dialect, header: Header, options: ReadOptions) -> Grid:
    columns, lines, left_out = split_rows(dialect.regular(text), dialect, header.body_line, header.width)
    names, row_names = _fitted_names(header, columns)
    label = SEPARATORS.get(dialect.separator, quoted(dialect.separator))
    remarks = [f"separated by {label}"] if header.width > 1 else []
    remarks += [*header.remarks("line"), *(["row names in the first column"] if row_names else [])]
    options = replace(options, separator=dialect.separator, header_row=header.line)
    return Grid(names, columns, lines, options, tuple(remarks), header.units, left_out)


def _parse(body: pa.Buffer, delimiter: str, width: int, set_aside: Callable[..., str]) -> list[pa.Array]:
    names = [str(index) for index in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        # On one thread, with blank lines kept, the parser numbers its rows, and messages can name a line.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=CHUNK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [column.combine_chunks() for column in table.columns]


def _line_breaks(column: pa.Array) -> np.ndarray | int:
    # One pass over the bytes spares most columns a search of each cell.
    if not (np.frombuffer(column.buffers()[2] or b"", np.uint8) <= ord("\r")).any():
        return 0
    return pc.count_substring_regex(column, LINE_END.pattern).to_numpy()


def _is_cut_row(line: str, dialect: Dialect) -> bool:
    """`#FF0000,3` is a row that lacks a cell, though it starts as a comment does."""
    return dialect.separator != " " and line[1:2].isalnum() and has_value(line.split(dialect.delimiter)[1:])


def _is_footer(row: Row, last_row: int) -> bool:
    """Whether a line of another width closes the table. Right under it, it may be a row that was cut off."""
    is_prose = FOOTNOTE.match(row.cells[0]) or (
        len(" ".join(row.cells).split()) > 3 and not has_value(row.cells)
    )
    is_set_apart = row.line > last_row + 1 and not has_value(row.cells[:1])
    return row.line > last_row and bool(is_prose or is_set_apart or TOTAL.fullmatch(row.cells[0]))


def _check_quotes(text: bytes, dialect: Dialect, long_rows: np.ndarray) -> None:
    """A quote left open swallows the rows after it, and the parser does not mind."""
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


def _fitted_names(header: Header, columns: list[pa.Array]) -> tuple[list[str], bool]:
    """One name a column, and whether the first column holds row names, which R writes without a name."""
    names, width = header.names, header.width
    if len(names) >= width and not filled(names[width:]):
        return names[:width], False
    if len(names) < width:
        blanks = len(blank_rows(columns[len(names) :]))
        if blanks == len(columns[0]):
            return names + [""] * (width - len(names)), False
        firsts = columns[0].filter(~matches(columns[0], BLANK))
        are_names = len(firsts.unique()) == len(firsts) and not matches(firsts, r"\s*-?\d*[.,]\d+").all()
        if len(names) == width - 1 and are_names and 2 * blanks < len(columns[0]):
            return ["", *names], True
    raise _RaggedError(Row(header.line, 0, names), width)
