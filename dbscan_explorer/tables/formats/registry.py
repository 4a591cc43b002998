"""The formats that can be read. To add one, write a recogniser and a reader, and list them in `FORMATS`."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from dbscan_explorer.child_process import run_in_child
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.formats.arff import is_arff, read_arff
from dbscan_explorer.tables.formats.delimited import is_delimited, read_delimited
from dbscan_explorer.tables.formats.gpx import is_gpx, read_gpx
from dbscan_explorer.tables.formats.json_records import is_json, read_json
from dbscan_explorer.tables.formats.npy import is_npy, read_npy
from dbscan_explorer.tables.formats.parquet import is_parquet, read_parquet
from dbscan_explorer.tables.formats.pcd import is_pcd, read_pcd
from dbscan_explorer.tables.formats.ply import is_ply, read_ply
from dbscan_explorer.tables.formats.pts import is_pts, read_pts
from dbscan_explorer.tables.formats.workbook import is_workbook, read_workbook, unpacked_size
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.source import to_utf8
from dbscan_explorer.wording import list_of

# Roughly, for workbooks, JSON and GPX alike.
_BYTES_A_SECOND = 10_000_000


class InputFormat(NamedTuple):
    name: str
    recognises: Callable[[bytes], bool]
    read: Callable[[bytes, ReadOptions], RawGrid]
    is_text: bool = False  # both functions then get UTF-8, whatever the file's encoding
    # How many bytes its reader parses while it holds the interpreter's lock. Arrow's readers let go of it.
    python_bytes: Callable[[bytes], int] = lambda _: 0


# The first that recognises a file reads it. Formats of text come last.
FORMATS = (
    InputFormat("Parquet", is_parquet, read_parquet),
    InputFormat("workbooks", is_workbook, read_workbook, python_bytes=unpacked_size),
    InputFormat(".npy", is_npy, read_npy),
    InputFormat("PLY", is_ply, read_ply),
    InputFormat("PCD", is_pcd, read_pcd),
    InputFormat("GPX", is_gpx, read_gpx, python_bytes=len),
    InputFormat("JSON", is_json, read_json, is_text=True, python_bytes=len),
    InputFormat("ARFF", is_arff, read_arff, is_text=True),
    InputFormat(".pts", is_pts, read_pts, is_text=True),
    InputFormat("CSV or other text", is_delimited, read_delimited, is_text=True),
)


def read_grid(data: bytes, options: ReadOptions) -> RawGrid:
    encoding = None
    for each in FORMATS:
        if each.is_text and encoding is None:
            data, encoding = to_utf8(data, options.encoding)
            if encoding is None:
                break
            options = replace(options, encoding=encoding)
        if each.recognises(data):
            grid = run_in_child(each.read, data, options, seconds=each.python_bytes(data) / _BYTES_A_SECOND)
            return replace(grid, remarks=(encoding, *grid.remarks)) if encoding else grid
    known = list_of([each.name for each in reversed(FORMATS)], most=len(FORMATS))
    raise InputError(
        f"This is not a table in a known format. Those are {known}; HTML and other XML are not among them."
    )
