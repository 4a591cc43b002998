"""The formats that can be read. To add one, write a recogniser and a reader, and list them in `FORMATS`."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from dbscan_explorer.child_process import run_in_child
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.formats import (
    arff,
    delimited,
    gis,
    gpx,
    json,
    las,
    npy,
    parquet,
    pcd,
    ply,
    pts,
    workbook,
)
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.source import encoding_remark, to_utf8
from dbscan_explorer.wording import list_of

# The readers of workbooks, JSON and GPX all parse at roughly this speed.
_BYTES_A_SECOND = 10_000_000


class InputFormat(NamedTuple):
    name: str
    recognises: Callable[[bytes], bool]
    read: Callable[[bytes, ReadOptions], RawGrid]
    is_text: bool = False  # both functions then get UTF-8, whatever the file's encoding
    # How many bytes its reader parses while it holds the interpreter's lock. Arrow's readers let go of it.
    python_bytes: Callable[[bytes], int] = lambda _: 0


# The first that recognises a file reads it. A workbook is any zip that holds no GIS file. Text comes last.
FORMATS = (
    InputFormat("Parquet", parquet.is_parquet, parquet.read_parquet),
    InputFormat("GeoPackage, shapefiles, KML", gis.is_gis, gis.read_gis),
    InputFormat("workbooks", workbook.is_workbook, workbook.read_workbook, False, workbook.unpacked_size),
    InputFormat("LAS", las.is_las, las.read_las),
    InputFormat(".npy", npy.is_npy, npy.read_npy),
    InputFormat("PLY", ply.is_ply, ply.read_ply),
    InputFormat("PCD", pcd.is_pcd, pcd.read_pcd),
    InputFormat("GPX", gpx.is_gpx, gpx.read_gpx, python_bytes=len),
    InputFormat("JSON", json.is_json, json.read_json, is_text=True, python_bytes=len),
    InputFormat("ARFF", arff.is_arff, arff.read_arff, is_text=True),
    InputFormat(".pts", pts.is_pts, pts.read_pts, is_text=True),
    InputFormat("CSV or other text", delimited.is_delimited, delimited.read_delimited, is_text=True),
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
            remarks = (encoding_remark(data, encoding), *grid.remarks) if encoding else grid.remarks
            return replace(grid, remarks=remarks)
    known = list_of([each.name for each in reversed(FORMATS)], most=len(FORMATS))
    raise InputError(
        f"This is not a table in a known format. Those are {known}; HTML and other XML are not among them."
    )
