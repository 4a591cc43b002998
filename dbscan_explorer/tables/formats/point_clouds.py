"""What PLY and PCD share: a header of text, and below it a NumPy record array or a table of text."""

import re
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.separators import Dialect
from dbscan_explorer.tables.source import damaged, refusing
from dbscan_explorer.tables.splitting import LINE_END, split_rows
from dbscan_explorer.tables.tidy import blank_rows
from dbscan_explorer.tables.typed import from_numpy, typed_grid

_HEADER_BYTES = 2**20
FILLED_LINE = re.compile(rb"\S[^\r\n]*")
_C_TYPES = dict(char="i1", uchar="u1", short="i2", ushort="u2", int="i4", uint="u4", float="f4", double="f8")
PADDING = "_"  # the name of a field that only fills space


class Field(NamedTuple):
    name: str
    kind: str  # as NumPy spells it
    length: int = 1
    counter: str = ""  # for a list in PLY, the type of the length that comes before its values


def read_header(data: bytes, last_line: bytes, what: str) -> tuple[list[list[str]], int]:
    """The words of each line, and where the points start."""
    end = re.compile(rb"[\r\n]" + last_line + rb"[ \t]*(?:\r\n|\n|\r|\Z)").search(data, 0, _HEADER_BYTES)
    if end is None:
        raise damaged(what)
    lines = [line.decode(errors="replace").split() for line in data[: end.end()].splitlines()]
    # Where the lines end in CR alone, an LF after the last is a byte of the first point.
    has_first_byte = end[0].endswith(b"\r\n") and b"\n" not in data[: end.end() - 1]
    return [words for words in lines if words], end.end() - has_first_byte


def parse_count(word: str) -> int:
    if not 0 <= int(word) < 2**63:
        raise ValueError(word)
    return int(word)


def number_type(word: str) -> str:
    if not re.fullmatch(r"[iuf]\d|(u?int|float)\d\d?", word := _C_TYPES.get(word, word)):
        raise ValueError(word)
    return np.dtype(word).str[1:]


def record_type(fields: list[Field]) -> np.dtype:
    # The fields are named by position, since their own names may repeat.
    return np.dtype([(str(index), field.kind, (field.length,)) for index, field in enumerate(fields)])


def after_lines(data: bytes, start: int, count: int) -> int:
    """The offset after `count` lines from `start`. Blank lines do not count."""
    following = next(islice(FILLED_LINE.finditer(data, start), count, None), None)
    return following.start() if following else len(data)


def read_points(
    data: bytes, start: int, count: int, fields: list[Field], storage: str, options: ReadOptions, what: str
) -> RawGrid:
    limits.check_shape(count, len(fields))
    limits.check_vector(max((field.length for field in fields), default=0))
    kept = [index for index, field in enumerate(fields) if field.name != PADDING and field.length]
    if not count or not kept:
        raise InputError(f"The {what} file has no points.")
    names, options = [fields[index].name for index in kept], replace(options, decimal=".")
    if storage == "ascii":
        # A mesh's faces follow its vertices, and nothing follows the points of a PCD file.
        end = after_lines(data, start, count) if what == "PLY" else len(data)
        columns, lines = _text_columns(data, start, end, fields)
        if len(lines) < count:
            raise damaged(what)
        cells = [columns[index] for index in kept]
        return RawGrid(names, cells, lines, options, (what,), is_tidy=True, is_cloud=True)
    size = count * record_type(fields).itemsize
    limits.check_unpacked_size(size)
    if storage == "binary_compressed":
        arrays = _unpacked_columns(data[start:], count, fields)
    elif start + size > len(data):
        raise damaged(what)
    else:
        records = np.frombuffer(data, record_type(fields), count, start)
        arrays = [records[str(index)] for index in range(len(fields))]
    table = pa.table([from_numpy(arrays[index]) for index in kept], names=names)
    return typed_grid(table, options, what, is_cloud=True)


def _text_columns(
    data: bytes, start: int, end: int, fields: list[Field]
) -> tuple[list[pa.Array], np.ndarray]:
    dialect, above = Dialect(" "), len(LINE_END.findall(data, 0, start))
    if not (body := data[start:end].rstrip(b"\0")).isascii():
        raise InputError("The points are declared as text, but are not. Save the file again.")
    body = dialect.regular(body)
    limits.check_lines(body.count(b"\n"))
    ends = np.cumsum([field.length for field in fields]).tolist()
    cells, lines, _ = split_rows(b"\n" * above + body, dialect, above + 1, ends[-1])
    if len(blanks := blank_rows(cells)):
        kept = np.delete(np.arange(len(lines)), blanks)
        cells, lines = [column.take(kept) for column in cells], lines[kept]
    columns = []
    for field, stop in zip(fields, ends, strict=True):
        if field.length > 1:
            values = pc.binary_join_element_wise(*cells[stop - field.length : stop], ", ")
            columns.append(pc.binary_join_element_wise("[", values, "]", ""))
        else:
            columns.append(cells[stop - 1])
    return columns, lines


def _unpacked_columns(body: bytes, count: int, fields: list[Field]) -> list[np.ndarray]:
    """The columns of compressed PCD: two sizes, and then the values, field by field, packed with LZF."""
    import lzf

    packed, stated = int.from_bytes(body[:4], "little"), int.from_bytes(body[4:8], "little")
    sizes = [count * field.length * np.dtype(field.kind).itemsize for field in fields]
    if stated != sum(sizes):
        # PCL leaves the padding out here, though its header may list it.
        sizes = [0 if field.name == PADDING else size for size, field in zip(sizes, fields, strict=True)]
    with refusing(damaged("PCD"), ValueError):
        plain = lzf.decompress(body[8 : 8 + packed], sum(sizes))
    if plain is None or not len(plain) == stated == sum(sizes):
        raise damaged("PCD")
    parts = np.split(np.frombuffer(plain, np.uint8), np.cumsum(sizes)[:-1])
    return [part.view(field.kind).reshape(count, -1) for part, field in zip(parts, fields, strict=True)]
