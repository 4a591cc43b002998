"""Reads a laser scanner's .pts file: delimited text, with a count of points above each scan."""

import re
from dataclasses import replace

from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.formats.delimited import read_delimited
from dbscan_explorer.tables.grid import RawGrid

_POINT = rb"[ \t]*[-+.\d][-+.\deE]*+(?:[ \t,;]++[-+.\d][-+.\deE]*+){2,}+[ \t]*(?:[\r\n]++|\Z)"
_COUNT_LINE = re.compile(rb"(?<![^\r\n])[ \t]*\d+[ \t]*(?![^\r\n])")


def is_pts(text: bytes) -> bool:
    """Whether a line with a count is followed by points. CloudCompare may put names above the count."""
    start = rb"(?://[^\r\n]*+)?\s*\d+[ \t]*(?:\r\n?|\n)" + _POINT + rb"(?:" + _POINT + rb"|\Z)"
    return re.match(start, text) is not None


def read_pts(text: bytes, options: ReadOptions) -> RawGrid:
    # Each scan in the file starts with its own count. The lines stay, so that messages can name them.
    grid = read_delimited(_COUNT_LINE.sub(b"", text), options)
    return replace(grid, remarks=(*grid.remarks, "counts of points left out"), is_plain=False, is_cloud=True)
