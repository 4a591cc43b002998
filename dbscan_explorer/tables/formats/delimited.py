"""Reads CSV and other delimited text: its separator, its names and its cells."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.arrays import matches
from dbscan_explorer.tables.formats.instruments import packed_names, preamble_of, start_of_footer
from dbscan_explorer.tables.grid import RawGrid, TextRow
from dbscan_explorer.tables.header import HEAD_ROWS, Header, find_header
from dbscan_explorer.tables.kinds import BLANK, filled
from dbscan_explorer.tables.separators import SEPARATORS, Dialect, find_dialect
from dbscan_explorer.tables.source import CHUNK_BYTES
from dbscan_explorer.tables.splitting import RaggedError, offset_of_line, split_rows
from dbscan_explorer.tables.tidy import blank_rows
from dbscan_explorer.wording import quoted

_HEAD_BYTES = 2**21
_FEWEST_HEAD_ROWS = 4
_NAMES_A_ROW = re.compile(
    r"(?i)(?:.*[\W_])?(?:id|name|key|label|code|index|no|nr|date|time|timestamp|frame|sample|gene|site|station)"
)
_ROW = re.compile(rb'(?:[^"\r\n]++|"[^"]*+"|")*+(?:\r\n|\n|\r|\Z)')


def is_delimited(text: bytes) -> bool:
    return re.match(rb"(?i)\s*<(\?xml|!doctype|html|table|kml)", text) is None


def read_delimited(text: bytes, options: ReadOptions) -> RawGrid:
    limits.check_lines(text.count(b"\n" if b"\n" in text else b"\r"))
    separator = options.separator
    if hint := re.match(rb'"?sep=([\t -~])"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE):
        text, separator = text[hint.end() :], separator or hint[1].decode()
    end = start_of_footer(text, separator)
    grid = _read_above_footer(text[:end], separator, options)
    if end == len(text):
        return grid
    first = text.count(b"\n", 0, end) + text.count(b"\r", 0, end) - text.count(b"\r\n", 0, end) + 1
    closing = [line for line, words in enumerate(text[end:].splitlines(), first) if words.strip()]
    closing += grid.left_out.get("closing line", np.empty(0)).tolist()
    return replace(grid, left_out=grid.left_out | {"closing line": np.array(closing)})


def _read_above_footer(text: bytes, separator: str | None, options: ReadOptions) -> RawGrid:
    if options.skip_lines is None:
        preamble = [] if options.header_row else preamble_of(text, separator)
    else:
        skipped = text[: offset_of_line(text, options.skip_lines + 1)]
        preamble = [line.decode() for line in skipped.splitlines()]
    head = _head(text, options.header_row or len(preamble) + 1)
    # Blank lines replace the preamble, so that the other lines keep their numbers.
    head = b"\n" * len(preamble) + head[offset_of_line(head, len(preamble) + 1) :]
    dialect = find_dialect(head[offset_of_line(head, options.header_row or 1) :], separator)
    header = _header(head, dialect, options, preamble)
    try:
        return _read(text, dialect, header, options)
    except RaggedError:
        # Tabs doubled to line cells up, or a name of two words, may first come far down the file.
        aligned = dialect._replace(aligned=True)
        could_be_aligned = dialect.separator in " \t" and dialect != aligned
        with suppress(InputError):
            if could_be_aligned and _header(head, aligned, options, preamble) == header:
                return _read(text, aligned, header, options)
        raise


def _head(text: bytes, first_line: int) -> bytes:
    """The text up to some hundred rows after `first_line`, or fewer where they are long."""
    start = end = offset_of_line(text, first_line)
    rows = 0.0
    for row in _ROW.finditer(text, start, start + 2 * CHUNK_BYTES):
        end = row.end()
        # A file may start with very many comments, so each counts as only a part of a row.
        rows += 1 / 20 if text.startswith((b"#", b"%"), row.start()) else 1
        if rows >= HEAD_ROWS or (rows >= _FEWEST_HEAD_ROWS and end - start > _HEAD_BYTES):
            break
    return text[:end]


def _header(head: bytes, dialect: Dialect, options: ReadOptions, preamble: list[str]) -> Header:
    rows = list(dialect.rows(dialect.regular(head)))
    limits.check_shape(columns=min((len(row.cells) for row in rows[-2:]), default=0))
    if (names := packed_names(head)) and len(names.cells) == len(rows[-1].cells):
        rows[0] = names
    header = find_header(rows, options, dialect.separator)
    return header._replace(lines_above=header.lines_above + len(filled(preamble)))


def _read(text: bytes, dialect: Dialect, header: Header, options: ReadOptions) -> RawGrid:
    columns, lines, left_out = split_rows(dialect.regular(text), dialect, header.body_line, header.width)
    names, row_names = _fitted_names(header, columns)
    if row_names and not options.older_rules and not _is_from_r(text, dialect, header, columns):
        raise InputError(
            f"The rows have {header.width:,} cells, but line {header.line:,} has {header.width - 1:,} names, "
            "and it is unclear which column lacks one. Add its name, or put quotes around any cell that "
            "holds the separator, such as c(10.5, 70.5)."
        )
    label = SEPARATORS.get(dialect.separator, quoted(dialect.separator))
    remarks = [f"separated by {label}"] if header.width > 1 else []
    remarks += [*header.remarks("line"), *(["row names in the first column"] if row_names else [])]
    options = replace(options, separator=dialect.separator, header_row=header.line)
    # Tabs and spaces may be doubled to line the cells up, which other readers take for blanks.
    is_odd = dialect.separator not in ",;|" or header.units or row_names
    is_plain = not (is_odd or (header.lines_above > 0 and not header.line) or packed_names(text))
    return RawGrid(names, columns, lines, options, tuple(remarks), header.units, left_out, is_plain=is_plain)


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
    raise RaggedError(TextRow(header.line, 0, names), width)


def _is_from_r(text: bytes, dialect: Dialect, header: Header, columns: list[pa.Array]) -> bool:
    """Whether the cell without a name is the first, as `write.table` has it, rather than a later one."""
    cells = [column[0].as_py() for column in columns]
    is_cell_split = any(cell.count(pair[0]) > cell.count(pair[1]) for cell in cells for pair in ("()", "[]"))
    if is_cell_split or not header.names[0].strip():
        return False
    is_quoted = text.startswith(b'"', offset_of_line(text, header.body_line))
    if is_quoted and cells[0].isdigit():
        return True  # R puts even its row numbers in quotes
    is_named = _NAMES_A_ROW.fullmatch(header.names[0].strip())
    return not is_named and (is_quoted or dialect.separator in " \t")
