"""Measures a workbook before calamine opens it, since calamine aborts the process if memory runs out.

A file stores a repeated text once, and no empty cells. Calamine copies the text to each cell that uses it,
and lays out the whole rectangle up to a sheet's last cell. So a file of 5 kB can need gigabytes, and a
watched child process would have to open every workbook. That takes several times as long as reading a small
one, and refuses only once the memory is spent.
"""

import io
import re
import struct
import zipfile
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import IO
from xml.parsers import expat

import numpy as np

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError

MEMORY_A_CELL = 100  # in calamine, in Python and in Arrow
_BYTES_A_CELL = 32
_CHUNK_BYTES = 2**18  # a regex search holds the GIL, so each is kept short

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,7})(\d{1,10})"[^<>]*+(?<!/)>')
_SHARED_CELL = re.compile(rb""" t=["']s["'][^<>]*+>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
_END_OF_STRING = re.compile(rb"</(?:\w+:)?si\s*>|<(?:\w+:)?si\s*/>")

# The types of record in [MS-XLSB] and [MS-XLS].
_XLSB_ROW, _XLSB_STRING, _XLSB_BLANKS, _XLSB_SHARED_CELLS = 0, 19, (1, 12), (7, 18)
_XLSB_CELLS, _XLSB_SHORT_CELLS = range(1, 19), range(12, 19)  # a short one is in the column after the last
_XLSB_HEAD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\xff])")  # its type and its size
_XLS_END, _XLS_CONTINUED, _XLS_STRINGS, _XLS_SHARED_CELL = 0x0A, 0x3C, 0xFC, 0xFD
_XLS_CELLS = frozenset({0x06, 0xBD, 0xD6, _XLS_SHARED_CELL, 0x203, 0x204, 0x205, 0x27E})


@dataclass
class _Sheet:
    rows: int = 0
    columns: int = 0
    copied: int = 0  # bytes of text that the file stores only once


def stated_size(data: bytes) -> int:
    if not data.startswith(b"PK"):
        return len(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(member.file_size for member in archive.infolist())


def check_size(data: bytes) -> None:
    limits.check_unpacked_size(size := stated_size(data))
    for sheet in _zipped_sheets(data) if data.startswith(b"PK") else _xls_sheets(data):
        size += sheet.copied
        limits.check_unpacked_size(size)
        if sheet.rows * sheet.columns * _BYTES_A_CELL > limits.MAX_UNPACKED_BYTES:
            raise InputError(
                f"A sheet reaches to column {_letters(sheet.columns)} and row {sheet.rows:,}, which is too "
                "large to unpack. Clear the cells outside the table, or save it as CSV."
            )
        limits.check_memory(sheet.rows * sheet.columns * MEMORY_A_CELL)


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


def _zipped_sheets(data: bytes) -> Iterator[_Sheet]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        lengths = _shared_lengths(archive)
        for member in archive.infolist():
            # Reading each part to its end also shows up one that understates its size.
            with archive.open(member) as part:
                name = member.filename.lower()
                if name == "content.xml":
                    yield from _OdsSheets(part).sheets
                elif re.search(r"sheets/[^/]*\.bin$", name):
                    yield _xlsb_sheet(part.read(), lengths)
                else:
                    yield _xlsx_sheet(part, lengths)


def _shared_lengths(archive: zipfile.ZipFile) -> np.ndarray:
    """The bytes of each shared string."""
    for name in archive.namelist():
        if name.lower().endswith("sharedstrings.xml"):
            ends = (end.end() for end in _END_OF_STRING.finditer(archive.read(name)))
            return np.diff(np.fromiter(ends, np.int64), prepend=0)
        if name.lower().endswith("sharedstrings.bin"):
            records = _xlsb_records(archive.read(name))
            return np.fromiter((len(body) for kind, body in records if kind == _XLSB_STRING), np.int64)
    return np.zeros(0, np.int64)


def _copied(lengths: np.ndarray, used: np.ndarray | list[int]) -> int:
    return int(lengths.take(np.asarray(used, np.int64), mode="clip").sum()) if len(lengths) else 0


def _chunks(part: IO[bytes]) -> Iterator[bytes]:
    while chunk := part.read(_CHUNK_BYTES):
        checkpoint("Reading")
        yield chunk


def _xlsx_sheet(part: IO[bytes], lengths: np.ndarray) -> _Sheet:
    rows, letters, copied, tail = 0, b"", 0, b""
    for chunk in _chunks(part):
        if len(lengths):
            copied += _copied(lengths, np.array(_SHARED_CELL.findall(tail + chunk), "S9").astype(np.int64))
        if cells := _FILLED_CELL.findall(tail + chunk):
            rows = max(rows, max(int(row) for _, row in cells))
            letters = max(
                {letters, *(column for column, _ in cells)}, key=lambda column: (len(column), column)
            )
        tail = chunk[-200:]
    columns = sum((letter - ord("A") + 1) * 26**index for index, letter in enumerate(reversed(letters)))
    return _Sheet(rows, columns, copied)


def _xlsb_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    def number(digits: bytes) -> int:
        return digits[0] if len(digits) == 1 else (digits[0] & 127) + 128 * number(digits[1:])

    end = 0
    while head := _XLSB_HEAD.match(data, end):
        end = head.end() + number(head[2])
        yield number(head[1]), data[head.end() : end]


def _xlsb_sheet(data: bytes, lengths: np.ndarray) -> _Sheet:
    row, column, rows, columns, used = 0, 0, 0, 0, []
    for kind, body in _xlsb_records(data):
        if kind == _XLSB_ROW:
            checkpoint("Reading")
            row, column = int.from_bytes(body[:4], "little") + 1, 0
        elif kind in _XLSB_CELLS:
            is_short = kind in _XLSB_SHORT_CELLS
            column = 1 + (column if is_short else int.from_bytes(body[:4], "little"))
            if kind not in _XLSB_BLANKS:
                rows, columns = max(rows, row), max(columns, column)
            if kind in _XLSB_SHARED_CELLS:
                used.append(int.from_bytes(body[4:8] if is_short else body[8:12], "little"))
    return _Sheet(rows, columns, _copied(lengths, used))


def _xls_records(data: bytes) -> Iterator[tuple[int, list[bytes]]]:
    """Each record's type, and its body followed by those of its CONTINUE records."""
    import olefile

    with olefile.OleFileIO(io.BytesIO(data)) as file:
        stream = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    kind, bodies, end = 0, [b""], 0
    while end + 4 <= len(stream):
        following, size = struct.unpack_from("<HH", stream, end)
        if following != _XLS_CONTINUED:
            yield kind, bodies
            kind, bodies = following, []
        bodies.append(stream[end + 4 : (end := end + 4 + size)])
    yield kind, bodies


def _xls_sheets(data: bytes) -> Iterator[_Sheet]:
    lengths, rows, columns, used = np.zeros(0, np.int64), 0, 0, []
    for kind, bodies in _xls_records(data):
        if kind == _XLS_STRINGS:
            lengths = np.fromiter(_xls_lengths(bodies), np.int64)
        elif kind in _XLS_CELLS and len(bodies[0]) >= 4:
            row, column = struct.unpack_from("<HH", bodies[0])
            rows, columns = max(rows, row + 1), max(columns, column + 1)
            if kind == _XLS_SHARED_CELL:
                used.append(int.from_bytes(bodies[0][6:10], "little"))
        elif kind == _XLS_END:
            checkpoint("Reading")
            yield _Sheet(rows, columns, _copied(lengths, used))
            rows, columns, used = 0, 0, []
    yield _Sheet(rows, columns, _copied(lengths, used))


def _xls_lengths(bodies: list[bytes]) -> Iterator[int]:
    """The bytes of each shared string. One that runs on into the next body states its width again there."""
    data, ends, at = b"".join(bodies), list(accumulate(map(len, bodies))), 8
    while at + 3 <= len(data):
        letters, flags = struct.unpack_from("<HB", data, at)
        start, at, extras = at, at + 3, 0
        for flag, size, bytes_each in ((8, 2, 4), (4, 4, 1)):  # of formatting, and of phonetic text
            if flags & flag:
                extras += bytes_each * int.from_bytes(data[at : (at := at + size)], "little")
        while letters and at < len(data):
            width = 1 + flags % 2
            taken = min(letters, (ends[bisect_left(ends, at)] - at) // width)
            letters, at = letters - taken, at + taken * width
            if letters and at < len(data):
                flags, at = data[at], at + 1
        yield at - start
        at += extras


class _OdsSheets:
    """ODS shares no strings, but a row, a cell or a space may say how many times it is repeated."""

    def __init__(self, part: IO[bytes]) -> None:
        self.sheets = [_Sheet()]
        self._row = self._column = self._rows = self._columns = 0  # so far, and of the open row and cell
        self._cell_start, self._is_filled = 0, False
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        for chunk in _chunks(part):
            self._parser.Parse(chunk)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("table-cell"):
            self._columns = abs(int(attributes.get("table:number-columns-repeated", 1)))
            self._column += self._columns
            self._cell_start = self._parser.CurrentByteIndex
            self._is_filled = any(name.startswith("office:") for name in attributes)
        elif tag == "table:table-row":
            self._rows = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self._row, self._column = self._row + self._rows, 0
        elif tag == "text:s":
            self.sheets[-1].copied += abs(int(attributes.get("text:c", 1))) * self._rows * self._columns
        elif tag == "table:table":
            self._row = 0
            self.sheets.append(_Sheet())

    def _end(self, tag: str) -> None:
        if self._is_filled and tag.endswith("table-cell"):
            sheet, size = self.sheets[-1], self._parser.CurrentByteIndex - self._cell_start
            sheet.rows, sheet.columns = self._row, max(sheet.columns, self._column)
            sheet.copied += size * max(self._rows * self._columns - 1, 0)
