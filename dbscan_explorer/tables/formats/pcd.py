"""Reads PCD, the format of the Point Cloud Library (PCL)."""

import re
from dataclasses import replace
from itertools import takewhile

from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.formats import point_clouds
from dbscan_explorer.tables.formats.point_clouds import Field, number_type, parse_count
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.source import damaged, refusing

_COLOURS = ("rgb", "rgba")  # four bytes in one number


def is_pcd(data: bytes) -> bool:
    skipped = rb"(?:\s++|(?:#|VERSION[ \t])[^\r\n]*+)*+"
    start = skipped + rb"(?:FIELDS|COLUMNS) [^\r\n]*+" + skipped + rb"(?:SIZE|WIDTH|POINTS) "
    return re.match(start, data) is not None


def read_pcd(data: bytes, options: ReadOptions) -> RawGrid:
    lines, start = point_clouds.read_header(data, rb"DATA[ \t]+\w+", "PCD")
    header = {keyword: [*takewhile(lambda word: word[0] != "#", words)] for keyword, *words in lines}
    with refusing(damaged("PCD"), LookupError, ValueError, TypeError):
        names = header.get("FIELDS") or header["COLUMNS"]  # old files say COLUMNS, and have only floats
        letters, sizes = header.get("TYPE", ["F"] * len(names)), header.get("SIZE", ["4"] * len(names))
        lengths = map(parse_count, header.get("COUNT", ["1"] * len(names)))
        fields = []
        for name, letter, size, length in zip(names, letters, sizes, lengths, strict=True):
            letter = "U" if name in (point_clouds.PADDING, *_COLOURS) else letter
            fields.append(Field(name, "<" + number_type(letter.lower() + size), length))
        if "POINTS" in header:
            count = parse_count(header["POINTS"][0])
        else:
            count = parse_count(header["WIDTH"][0]) * parse_count(header["HEIGHT"][0])
    if header["DATA"][0] not in ("ascii", "binary", "binary_compressed"):
        raise damaged("PCD")
    grid = point_clouds.read_points(data, start, count, fields, header["DATA"][0], options, "PCD")
    return replace(grid, not_features=_COLOURS)
