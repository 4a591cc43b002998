"""Cells of WKT, WKB or GeoJSON, read by shapely."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import checkpoint
from dbscan_explorer.child_process import run_in_child
from dbscan_explorer.tables.arrays import matches
from dbscan_explorer.tables.typed import is_text

_SRID = r"(?i)^SRID=(?P<code>\d{1,6});"
_WKT = r"(?is)(?:SRID=\d+;)?\s*(?:MULTI)?(?:POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)[\sZM]*(?:\(|EMPTY).*"
_HEX = "(?:01[0-9A-Fa-f]{4}00|00[0-9A-Fa-f]{2}00[0-9A-Fa-f]{2})[0-9A-Fa-f]{34,}"
_GEOJSON = r"""(?s)\{.*["']coordinates["']\s*:\s*[\[(].*"""
_GEOJSON_PARTS = (
    r"""["'](?P<type>(?:Multi)?(?:Point|LineString|Polygon))["']""",
    r"""["']coordinates["']\s*:\s*(?P<corners>[\[(][-+\d.eE,\s\[\]()]*[\])])""",
)
_CELLS_A_BATCH = 2**16
# GEOS crashes on collections that are nested many thousands deep. A cell this short holds under a thousand.
_SAFE_BYTES = 2**13


class Shapes(NamedTuple):
    centres: np.ndarray  # x, y and z of each point or centroid, and NaN for other cells
    is_point: np.ndarray
    codes: np.ndarray  # each cell's SRID, or 0
    wkb: np.ndarray
    wkt: np.ndarray


def look_like_shapes(cells: pa.Array) -> np.ndarray:
    if is_text(cells.type):
        return matches(cells, f"(?:{_WKT})|{_HEX}|(?:{_GEOJSON})")
    return np.array([cell[:1] in (b"\0", b"\1") and len(cell) > 20 for cell in cells.to_pylist()], bool)


def read_shapes(cells: pa.Array) -> Shapes:
    may_crash = (pc.max(pc.binary_length(cells)).as_py() or 0) > _SAFE_BYTES
    return run_in_child(_in_batches, cells, seconds=0, isolated=may_crash)


def _in_batches(cells: pa.Array) -> Shapes:
    parts = []
    for start in range(0, len(cells), _CELLS_A_BATCH):
        checkpoint("Reading the shapes", start / len(cells))
        with np.errstate(all="ignore"):
            parts.append(_read(cells.slice(start, _CELLS_A_BATCH)))
    return Shapes(*map(np.concatenate, zip(*parts, strict=True)))


def _read(cells: pa.Array) -> Shapes:
    import shapely  # slow to import, and most tables have no shapes

    if is_text(cells.type):
        stated = pc.extract_regex(cells, _SRID).flatten()[0].cast(pa.int32()).fill_null(0).to_numpy()
        shapes = _from_text(pc.replace_substring_regex(cells, _SRID, ""))
    else:
        stated, shapes = 0, _parsed(shapely.from_wkb, cells)
    codes = np.maximum(stated, shapely.get_srid(shapes))
    counts, centres = shapely.get_num_coordinates(shapes), np.full((len(shapes), 3), np.nan)
    centres[counts == 1] = shapely.get_coordinates(shapes[counts == 1], include_z=True)
    centroids = shapely.centroid(_whole(shapes[counts > 1]))
    centres[counts > 1, :2] = shapely.bounds(centroids)[:, :2]
    wkb, wkt = shapely.to_wkb(shapes, flavor="iso"), shapely.to_wkt(shapes, rounding_precision=-1)
    return Shapes(centres, counts == 1, codes, wkb, wkt)


def _from_text(text: pa.Array) -> np.ndarray:
    import shapely

    # Some programs put a comma between a point's numbers, and Python writes GeoJSON with ' and tuples.
    wkt = pc.replace_substring_regex(text, r"(?i)^(\s*POINT[\sZM]*\([^,]*),", r"\1 ")
    shapes = _parsed(shapely.from_wkt, wkt, matches(text, _WKT))
    is_hex, is_json = matches(text, _HEX), matches(text, _GEOJSON)
    shapes[is_hex] = _parsed(shapely.from_wkb, text.filter(is_hex))
    records = text.filter(is_json)
    kind, corners = (pc.extract_regex(records, part).flatten()[0] for part in _GEOJSON_PARTS)
    corners = pc.replace_substring(pc.replace_substring(corners, "(", "["), ")", "]")
    plain = pc.binary_join_element_wise('{"type": "', kind, '", "coordinates": ', corners, "}", "")
    is_collection = pc.match_substring(records, '"GeometryCollection"')
    shapes[is_json] = _parsed(shapely.from_geojson, pc.if_else(is_collection, records, plain))
    return shapes


def _parsed(parse: Any, cells: pa.Array, chosen: np.ndarray | bool = True) -> np.ndarray:
    try:
        return parse(np.where(chosen, cells.to_numpy(zero_copy_only=False), None), on_invalid="ignore")
    except NotImplementedError:  # one curve fails them all
        if len(cells) == 1:
            return np.array([None])
        return np.concatenate([_parsed(parse, cells.slice(row, 1)) for row in range(len(cells))])


def _whole(shapes: np.ndarray) -> np.ndarray:
    """The shapes, with those that the 180th meridian cuts in two joined again."""
    import shapely

    west, south, east, north = shapely.bounds(shapes).T
    is_cut = (np.abs(west + 180) < 1) & (np.abs(east - 180) < 1) & (south > -89) & (north < 89)
    shapes[is_cut] = shapely.transform(shapes[is_cut], lambda corners: corners + (corners < 0) * [360, 0])
    return shapes
