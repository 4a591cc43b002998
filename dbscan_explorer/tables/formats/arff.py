"""Reads Weka's ARFF, by rewriting its rows as CSV."""

import re
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.arrays import without
from dbscan_explorer.tables.grid import RawGrid, free_name
from dbscan_explorer.tables.numbers import cast_plain
from dbscan_explorer.tables.separators import Dialect, find_dialect
from dbscan_explorer.tables.splitting import LINE_END, split_rows
from dbscan_explorer.tables.tidy import blank_rows
from dbscan_explorer.wording import quoted

_QUOTED = rb"""'(?:[^'\\\r\n]|\\.)*'|"(?:[^"\\\r\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rb"(?i)(?<![^\r\n])[ \t]*@attribute\s+(" + _QUOTED + rb"|[^\s{]+)[ \t]*([^\r\n]*)")
_QUOTED_CELL = re.compile(rb"(?<![^,\s])(?:" + _QUOTED + rb")")
# Until the rows are split, two of Unicode's noncharacters stand for the line breaks within a cell.
_BREAKS = {"\ufdd0": "\n", "\ufdd1": "\r"}
_ESCAPES = {b"n": "\ufdd0".encode(), b"r": "\ufdd1".encode(), b"t": b"\t"}
_FIRST_VALUE = re.compile(rb"\{\s*(" + _QUOTED + rb"|[^,}]*)")
_COMMENT = re.compile(rb'("(?:[^"\r\n]|"")*+")|[ \t]*+%[^\r\n]*')
_WEIGHT = re.compile(rb"[, \t]*+\{[ \t]*([-+.\deE]+)[ \t]*\}[ \t]*(?![^\r\n])")
# The letters of Java's SimpleDateFormat, in which ARFF declares its dates.
_DAY_CODES = dict(yyyy="%Y", yy="%y", MMMM="%B", MMM="%b", MM="%m", M="%m", dd="%d", d="%d")
_TIME_CODES = dict(HH="%H", H="%H", hh="%I", h="%I", mm="%M", ss="%S", SSS="%f", a="%p")
_SPARSE_ROW = re.compile(rb"(?<![^\r\n])[ \t]*\{([^\r\n]*)\}")
_SPARSE_CELL = re.compile(rb'(\d{1,9})\s+("(?:[^"]|"")*"|[^,]*)')


def is_arff(text: bytes) -> bool:
    return re.match(rb"(?i)(?:\s++|%[^\r\n]*+)*+@(?:relation|attribute)\s", text) is not None


def read_arff(text: bytes, options: ReadOptions) -> RawGrid:
    marker = re.search(rb"(?i)[\r\n][ \t]*@data\b", text)
    attributes = _ATTRIBUTE.findall(text, 0, marker.start()) if marker else []
    if marker is None or not attributes:
        raise InputError("The ARFF file lacks its @attribute lines or its @data line.")
    limits.check_shape(columns=len(attributes))
    limits.check_lines(text.count(b"\n"))
    if any(kind.lower().startswith(b"relational") for _, kind in attributes):
        raise InputError(
            "The ARFF file has a relational attribute, a table within each row. Flatten it first."
        )
    names = [_unquoted(name).decode().translate(str.maketrans(_BREAKS)) for name, _ in attributes]
    body = text[marker.end() :]
    if b"'" in body or b'"' in body:
        body = _QUOTED_CELL.sub(lambda cell: _for_csv(cell[0]), body)
    if b"%" in body:
        body = _COMMENT.sub(rb"\1", body)
    weights = None
    if b"{" in body and _WEIGHT.search(body):
        weights = free_name("weight", set(names))
        names.append(weights)
        body = b"\n".join(map(_with_weight, body.splitlines()))
    if b"{" in body:
        limits.check_unpacked_size(2 * body.count(b"{") * len(attributes))
        defaults = [_left_out(kind) for _, kind in attributes]
        body = _SPARSE_ROW.sub(lambda row: _dense(row[1], defaults), body)
    has_commas = re.match(rb'(?:[^",]++|"[^"]*+")*+,', body)
    dialect = Dialect(",") if has_commas or len(names) == 1 else find_dialect(body[:100_000], None)
    data_line = len(LINE_END.findall(text, 0, marker.end())) + 1
    columns, lines, left_out = split_rows(
        b"\n" * (data_line - 1) + dialect.regular(body), dialect, data_line + 1, len(names)
    )
    for mark, line_break in _BREAKS.items():
        if mark.encode() in body:
            columns = [pc.replace_substring(column, mark, line_break) for column in columns]
    missing = options.missing if "?" in options.missing else (*options.missing, "?")
    options = replace(options, missing=missing, decimal=options.decimal or ".")
    grid = RawGrid(names, columns, lines, options, ("ARFF",), is_tidy=True, weights=weights)
    grid = replace(grid.without_rows(blank_rows(columns), "blank row"), left_out=left_out)
    declared = {
        index: values
        for index, (_, kind) in enumerate(attributes)
        if (values := _as_declared(grid.columns[index], kind, missing)) is not None
    }
    return replace(grid, declared=declared, not_features=(weights,) if weights else ())


def _with_weight(row: bytes) -> bytes:
    """The row with its weight as one more cell. A row that states none weighs 1."""
    if weight := _WEIGHT.search(row):
        return row[: weight.start()] + b"," + weight[1]
    return row + b",1" if row.strip() else row


def _as_declared(cells: pa.Array, kind: bytes, missing: tuple[str, ...]) -> pa.Array | None:
    """The cells in their declared type, or None if some do not fit. They are then read as in a CSV file."""
    text = without(pc.utf8_trim_whitespace(cells), ["", *missing])
    if kind.lower().startswith((b"{", b"string")):
        return text
    if date := re.match(rb"(?i)date\s+(" + _QUOTED + rb"|[^\s%]+)", kind):
        return _dates(text, _unquoted(date[1]).decode())
    return None if kind.lower().startswith(b"date") else cast_plain(text, ".")


def _dates(text: pa.Array, pattern: str) -> pa.Array | None:
    def translate(part: re.Match[str]) -> str:
        return (_DAY_CODES | _TIME_CODES).get(part[0], part[0].strip("'"))

    codes = re.sub(r"'[^']*'|([A-Za-z])\1*", translate, pattern)
    try:
        moments = pd.to_datetime(text.to_pandas(), format=codes, utc=True)
    except (ValueError, re.error):
        return None
    return pa.array(moments).cast(pa.timestamp("us"), safe=False)


def _unquoted(cell: bytes) -> bytes:
    if not re.fullmatch(_QUOTED, cell):
        return cell
    return re.sub(rb"""\\(['"\\%nrt])""", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])


def _for_csv(cell: bytes) -> bytes:
    return b'"' + _unquoted(cell).replace(b'"', b'""') + b'"'


def _left_out(kind: bytes) -> bytes:
    """What a sparse row leaves out: a zero, the first value of a nominal attribute, or a missing date."""
    if first := _FIRST_VALUE.match(kind):
        return _for_csv(first[1].strip())
    return b"?" if kind.lower().startswith(b"date") else b"0"


def _dense(row: bytes, defaults: list[bytes]) -> bytes:
    cells = list(defaults)
    for index, cell in _SPARSE_CELL.findall(row):
        if int(index) >= len(cells):
            raise InputError(
                f"The row {quoted(row.decode())} names attribute {int(index)}, which is not declared."
            )
        cells[int(index)] = cell
    return b",".join(cells)
