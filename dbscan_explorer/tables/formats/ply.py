"""Reads the vertices of a PLY file."""

import re
from typing import Literal

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.formats import point_clouds
from dbscan_explorer.tables.formats.point_clouds import Field, number_type, parse_count
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.source import damaged, refusing

_RECORDS_A_CHECK = 2**14
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


def is_ply(data: bytes) -> bool:
    return re.match(rb"ply\s+(format|comment|obj_info)\s", data) is not None


def read_ply(data: bytes, options: ReadOptions) -> RawGrid:
    header, start = point_clouds.read_header(data, rb"end_header", "PLY")
    elements: list[tuple[str, int, list[Field]]] = []
    with refusing(damaged("PLY"), StopIteration, LookupError, ValueError, TypeError):
        storage = next(words[1] for words in header if words[0] == "format")
        order = _BYTE_ORDERS[storage]
        for keyword, *words in header:
            if keyword == "element":
                elements.append((words[0], parse_count(words[1]), []))
            elif keyword == "property":
                counter = order + number_type(words[1]) if words[0] == "list" else ""
                kind = order + number_type(words[2 if counter else 0])
                elements[-1][2].append(Field(words[-1], kind, counter=counter))
    for name, count, fields in elements:
        scalars = [field for field in fields if not field.counter]
        if name == "vertex":
            if scalars != fields:
                data = data[:start] + _without_lists(data, start, count, fields, storage)[0]
            return point_clouds.read_points(data, start, count, scalars, storage, options, "PLY")
        if storage == "ascii":
            start = point_clouds.after_lines(data, start, count)
        elif scalars != fields:
            start = _without_lists(data, start, count, fields, storage)[1]
        else:
            start += count * point_clouds.record_type(fields).itemsize
    raise InputError("The PLY file has no vertices.")


def _without_lists(
    data: bytes, start: int, count: int, fields: list[Field], storage: str
) -> tuple[bytes, int]:
    """The records of a PLY element with only their single values, and where the element ends."""
    limits.check_shape(count, len(fields))
    if storage == "ascii":
        end = point_clouds.after_lines(data, start, count)
        text = data[start:end]
        return point_clouds.FILLED_LINE.sub(lambda line: _single_words(line[0].split(), fields), text), end
    order: Literal["big", "little"] = "big" if storage == "binary_big_endian" else "little"
    sizes = [(int(field.kind[2:]), int(field.counter[2:] or 0)) for field in fields]
    kept, end = bytearray(), start
    for record in range(count):
        if not record % _RECORDS_A_CHECK:
            checkpoint("Reading", record / count)
        for size, counter in sizes:
            if counter:
                end += counter + size * int.from_bytes(data[end : end + counter], order)
            else:
                kept += data[end : (end := end + size)]
        if end > len(data):
            raise damaged("PLY")
    return bytes(kept), end


def _single_words(words: list[bytes], fields: list[Field]) -> bytes:
    kept, at = [], 0
    for field in fields:
        if at < len(words) and not field.counter:
            kept.append(words[at])
        elif at < len(words):
            if not re.fullmatch(rb"\d{1,9}", words[at]):
                raise damaged("PLY")
            at += int(words[at])
        at += 1
    return b" ".join(kept + words[at:])
