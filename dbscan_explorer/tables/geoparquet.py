"""What GeoParquet adds to Parquet: metadata that names the columns of shapes and their systems."""

import json
from contextlib import suppress

import numpy as np
import pyarrow as pa

from dbscan_explorer.tables.systems import WGS84, crs_of
from dbscan_explorer.tables.table import Geometry
from dbscan_explorer.tables.typed import decoded


def with_wkb(table: pa.Table) -> tuple[pa.Table, dict[str, str]]:
    """The table with its shapes as WKB, and the system of each such column."""
    systems = {}
    with suppress(LookupError, TypeError, AttributeError, ValueError, RecursionError):
        for name, about in json.loads((table.schema.metadata or {})[b"geo"])["columns"].items():
            cells, crs = decoded(table[name]), about.get("crs", WGS84) or ""
            if pa.types.is_nested(cells.type):
                wkb = _from_lists(cells, about.get("encoding", "point"))
                table = table.set_column(table.column_names.index(name), name, wkb)
            systems[name] = crs if isinstance(crs, str) else json.dumps(crs)
    return table, systems


def _from_lists(cells: pa.Array, encoding: str) -> pa.Array:
    """WKB for GeoArrow's encodings, which are records of x, y and perhaps z within lists."""
    import shapely

    inner, offsets = cells, list[np.ndarray]()
    while not pa.types.is_struct(inner.type):
        offsets.insert(0, inner.offsets.to_numpy())
        inner = inner.values
    corners = np.column_stack([axis.to_numpy(zero_copy_only=False) for axis in inner.flatten()[:3]])
    shapes = shapely.from_ragged_array(shapely.GeometryType[encoding.upper()], corners, offsets or None)
    return pa.array(shapely.to_wkb(shapes), pa.binary(), mask=np.array(cells.is_null()))


def geo_metadata(geometries: dict[str, Geometry]) -> dict[str, str]:
    columns = {}
    for name, geometry in geometries.items():
        crs = crs_of(geometry.system)
        columns[name] = {"encoding": "WKB", "geometry_types": [], "crs": crs and crs.to_json_dict()}
    about = {"version": "1.1.0", "primary_column": next(iter(columns), None), "columns": columns}
    return {"geo": json.dumps(about)} if columns else {}
