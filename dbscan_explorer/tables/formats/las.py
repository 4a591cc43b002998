"""Reads lidar clouds in LAS and LAZ."""

import io
import struct
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.child_process import run_in_child
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.source import damaged, refusing
from dbscan_explorer.tables.systems import crs_of
from dbscan_explorer.tables.typed import from_numpy, typed_grid

_POINTS_A_BATCH = 2**18
_UNITS = {"metre": "m", "meter": "m", "foot": "ft", "us survey foot": "ft"}
_HEIGHT_KEY, _HEIGHT_UNITS = 4099, {9001: "m", 9002: "ft", 9003: "ft"}  # as GeoTIFF numbers them
_SMALLEST_RECORD = 54  # bytes of a record in the header


def is_las(data: bytes) -> bool:
    return data.startswith(b"LASF") and data[24:25] == b"\1"


def read_las(data: bytes, options: ReadOptions) -> RawGrid:
    # On damaged data lazrs can ask for more memory than there is, which ends its process.
    return run_in_child(read_in_this_process, data, options, seconds=0, isolated=data[104:105] >= b"\x80")


def read_in_this_process(data: bytes, options: ReadOptions) -> RawGrid:
    with refusing(damaged("LAS"), BaseException):  # a panic in lazrs's Rust is no Exception
        header, table = _read(data)
    crs = _crs(header)
    # GPS counts from another day than Unix does. In "s", or with no unit, its time would be read as a date.
    units = {"gps_time": "seconds"} | (_units(header, crs) if crs and not crs.is_geographic else {})
    grid = typed_grid(table, options, "LAS", units=[units.get(name, "") for name in table.column_names])
    if crs and crs.is_geographic:
        return replace(grid, place_columns=("y", "x"))
    return replace(grid, coordinates=("x", "y", "z"))


def _read(data: bytes) -> tuple[Any, pa.Table]:
    import laspy  # slow to import, and most files are text

    # laspy would go on reading as many records as the header states.
    if struct.unpack_from("<I", data, 100)[0] * _SMALLEST_RECORD > len(data):
        raise damaged("LAS")
    with laspy.open(io.BytesIO(data), read_evlrs=False) as file:
        header, parts = file.header, list[pa.Table]()
        if header.number_of_evlrs * _SMALLEST_RECORD > len(data):
            raise damaged("LAS")
        if not header.point_count:
            raise InputError("There are no rows of data.")
        names = ["x", "y", "z", *list(header.point_format.dimension_names)[3:]]
        limits.check_shape(header.point_count, len(names))
        limits.check_unpacked_size(header.point_count * max(header.point_format.size, 4 * len(names)))
        for points in file.chunk_iterator(_POINTS_A_BATCH):
            checkpoint("Reading", len(parts) * _POINTS_A_BATCH / header.point_count)
            columns = [np.asarray(points[name]) for name in names]
            # A whole number times a scale of 0.01 gives values such as 0.30000000000000004.
            columns[:3] = [
                _rounded(*each) for each in zip(columns, header.scales, header.offsets, strict=False)
            ]
            parts.append(pa.table([*map(from_numpy, columns)], names=names))
        if header.number_of_evlrs:
            file.read_evlrs()
    if len(table := pa.concat_tables(parts)) < header.point_count:
        raise damaged("LAS")
    return header, table


def _rounded(values: np.ndarray, *steps: float) -> np.ndarray:
    decimals = next((count for count in range(10) if all(round(step, count) == step for step in steps)), None)
    return values if decimals is None else values.round(decimals)


def _crs(header: Any) -> Any:
    for record in [*header.vlrs, *(header.evlrs or ())]:
        if hasattr(record, "parse_crs") and (crs := crs_of(getattr(record, "string", ""))):
            return crs
    with suppress(RuntimeError):  # pyproj does not know the code
        return next((keys.parse_crs() for keys in header.vlrs.get("GeoKeyDirectoryVlr")), None)
    return None


def _units(header: Any, crs: Any) -> dict[str, str]:
    """Heights are in the unit of x and y, unless the file states their own."""
    across, up = (_UNITS.get(crs.axis_info[axis].unit_name.lower(), "") for axis in (0, -1))
    keys = {
        key.id: key.value_offset for each in header.vlrs.get("GeoKeyDirectoryVlr") for key in each.geo_keys
    }
    return {"x": across, "y": across, "z": _HEIGHT_UNITS.get(keys.get(_HEIGHT_KEY, 0), up)}
