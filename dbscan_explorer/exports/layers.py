"""A result as layers for a GIS: tables with a shape for each row."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from shapely.affinity import translate

from dbscan_core.parallel import checkpoint
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import numbers_of
from dbscan_explorer.features.geography import wrapped
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.clusters import cluster_facts
from dbscan_explorer.summary.geometry import credit_for, geometry_columns, outlines
from dbscan_explorer.summary.members import Members
from dbscan_explorer.summary.places import place_table
from dbscan_explorer.summary.times import time_columns
from dbscan_explorer.tables.grid import free_name
from dbscan_explorer.tables.systems import WGS84, crs_of
from dbscan_explorer.tables.table import Geometry
from dbscan_explorer.tables.typed import as_text, decoded
from dbscan_explorer.tables.writing import local_times, typed_cells
from dbscan_explorer.tables.zones import with_offsets_spelled

DECIMALS = 10  # enough to give a longitude back unchanged after adding and subtracting 360


def cluster_layers(result: Result, names: RowNames | None) -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    """The facts and the shapes of each "outline", each "centre" and any "place", in degrees."""
    members = Members(result)
    facts = cluster_facts(result, members, names).assign(**geometry_columns(members), **time_columns(members))
    shapes = np.array([*map(_cut_at_180, outlines(members))], object)
    shapes = shapely.orient_polygons(shapely.transform(shapes, lambda corners: corners.round(DECIMALS)))
    centres = shapely.points(np.column_stack(members.centres_on_sphere()[::-1]).round(DECIMALS))
    layers = {"outline": (facts, shapes), "centre": (facts, centres)}
    if result.method.on_tracks:
        places = place_table(result, names)
        layers["place"] = places, shapely.points(places.iloc[:, [-1, -2]].to_numpy(float))
    return layers


def _cut_at_180(shape: shapely.Geometry) -> shapely.Geometry:
    if round(shape.bounds[2], DECIMALS) <= 180:
        return shape
    shape = shapely.make_valid(shape)
    west, east = (shape & shapely.box(edge, -91, edge + 360, 91) for edge in (-180, 180))
    parts = shapely.get_parts([west, translate(east, -360)])
    is_kept = (shapely.get_dimensions(parts) == shapely.get_dimensions(shape)) & ~shapely.is_empty(parts)
    return shapely.union_all(parts[is_kept])


def to_geopackage(result: Result, names: RowNames | None, added: dict[str, pa.Array]) -> bytes:
    """The layer "rows" has the file's own shapes if it has any. The others are those of `cluster_layers`."""
    table, space = result.features.table, result.features.space
    local = {title: pa.array(own) for title, own in local_times(table).items()}
    rows, source = typed_cells(table, local | added), table.derived.get(space.columns[0], "")
    if own := next((name for name in (source, *table.geometries) if name in table.geometries), None):
        rows, geometry = rows.drop_columns(own), table.geometries[own]
    else:
        latitudes, longitudes = (numbers_of(table, column) for column in space.columns)
        points = shapely.points(wrapped(longitudes), latitudes)
        points[~np.isfinite(latitudes + longitudes)] = None
        geometry = _in_degrees(points)
    with tempfile.TemporaryDirectory(prefix="dbscan-explorer-") as folder:
        _write(path := Path(folder) / "result.gpkg", "rows", rows, geometry, "")
        for kind, (facts, shapes) in cluster_layers(result, names).items():
            columns = dict(_field(str(name), column) for name, column in facts.items())
            _write(path, f"{kind}s", pa.table(columns), _in_degrees(shapes), credit_for(facts))
        return path.read_bytes()


def _field(name: str, column: pd.Series) -> tuple[str, pa.Array]:
    """A duration becomes a number, by which a GIS can sort and size its symbols."""
    if column.dtype.kind == "m":
        return f"{name} (s)", pa.array(column.dt.total_seconds())
    return name, pa.array(with_offsets_spelled(column))


def _in_degrees(shapes: np.ndarray) -> Geometry:
    return Geometry(pa.array(shapely.to_wkb(shapes), pa.binary()), WGS84)


def _write(path: Path, layer: str, table: pa.Table, geometry: Geometry, description: str) -> None:
    import pyogrio

    checkpoint(f"Writing the {layer}")
    titles, taken = [], set[str]()
    for name in [*table.column_names, "geom", "fid"]:  # SQLite takes names that differ in case for the same
        taken.add(free := free_name(name.lower(), taken))
        titles.append(name + free.removeprefix(name.lower()))
    *titles, shape_column, id_column = titles
    values = [_storable(decoded(column)) for column in table.columns]
    crs = crs_of(geometry.system)
    try:
        pyogrio.write_arrow(
            pa.table([*values, geometry.wkb], names=[*titles, shape_column]),
            path,
            layer,
            "GPKG",
            geometry_name=shape_column,
            geometry_type=_type_of(geometry),
            crs=crs and crs.to_wkt(),
            layer_options={"FID": id_column, "GEOMETRY_NAME": shape_column, "DESCRIPTION": description},
        )
    except RuntimeError as error:  # as all of GDAL's errors are
        raise InputError(f"The GeoPackage cannot be written: {error}") from error


def _storable(values: pa.Array) -> pa.Array:
    """A GeoPackage's dates can only be in UTC, so local times are written as text with their offset."""
    if pa.types.is_timestamp(values.type) and values.type.tz not in (None, "UTC"):
        return pc.replace_substring_regex(as_text(values), r"([-+]\d\d)(\d\d)$", r"\1:\2")
    is_plain = pa.types.is_primitive(values.type) and not pa.types.is_duration(values.type)
    return values if is_plain else as_text(values)


def _type_of(geometry: Geometry) -> str:
    """The one type that all shapes have, by the start of their WKB."""
    types = {b"\1\1\0": "Point", b"\1\xe9\3": "Point Z", b"\1\3\0": "Polygon", b"\1\6\0": "MultiPolygon"}
    starts = pc.binary_slice(geometry.wkb.drop_null(), 0, 3).unique().to_pylist()
    return types.get(starts[0], "Unknown") if len(starts) == 1 else "Unknown"
