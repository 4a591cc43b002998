"""Clusters on the globe as GeoJSON (RFC 7946): an outline and a centre for each, and the points if asked."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dbscan_core.parallel import checkpoint
from dbscan_explorer.features.geography import wrapped
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.clusters import cluster_facts
from dbscan_explorer.summary.geometry import geometry_columns, outlines
from dbscan_explorer.summary.members import Members
from dbscan_explorer.summary.places import place_table
from dbscan_explorer.summary.times import time_columns
from dbscan_explorer.tables.grid import free_name
from dbscan_explorer.tables.zones import is_zoned

_DECIMALS = 10  # enough to give a longitude back unchanged after adding and subtracting 360
_ROWS_AT_A_TIME = 50_000


def to_geojson(result: Result, names: RowNames | None = None, *, points: bool = False) -> bytes:
    """Each feature's property "kind" is "outline", "centre", "place" or, with `points`, "point" for a row."""
    features = [*_clusters(result, names), *_places(result), *(_points(result, names) if points else ())]
    return b'{"type": "FeatureCollection", "features": [\n%b\n]}' % b",\n".join(features)


def _clusters(result: Result, names: RowNames | None) -> Iterator[bytes]:
    members = Members(result)
    shapes, centres = outlines(members), np.column_stack(members.centres_on_sphere()[::-1]).round(_DECIMALS)
    facts = cluster_facts(result, members, names).assign(**geometry_columns(members), **time_columns(members))
    corners = np.column_stack([shapes.longitudes, shapes.latitudes]).round(_DECIMALS)
    for cluster, own in enumerate(_records(facts)):
        checkpoint("Drawing outlines", cluster / len(centres))
        start, count = shapes.starts[cluster], shapes.counts[cluster]
        yield _feature("outline", _geometry(corners[start : start + count]), own)
        yield _feature("centre", _geometry(centres[[cluster]]), own)


def _places(result: Result) -> Iterator[bytes]:
    for own in _records(place_table(result)) if result.method.on_tracks else ():
        *_, latitude, longitude = own.values()
        yield _feature("place", {"type": "Point", "coordinates": [longitude, latitude]}, own)


def _points(result: Result, names: RowNames | None) -> Iterator[bytes]:
    features = all_rows(result.features)
    frame = features.table.local_rows()
    frame = frame.rename(columns={"kind": free_name("kind", {*frame.columns})})
    for name, column in result.columns(names).items():
        frame[free_name(name, {*frame.columns})] = pd.arrays.ArrowExtensionArray(column)
    places = np.column_stack([wrapped(features.values[:, 1]), features.values[:, 0]]).round(_DECIMALS)
    for start in range(0, len(places), _ROWS_AT_A_TIME):
        checkpoint("Writing the points", start / len(places))
        some = slice(start, start + _ROWS_AT_A_TIME)
        for place, own in zip(places[some].tolist(), _records(frame.take(features.rows[some])), strict=True):
            yield _feature("point", {"type": "Point", "coordinates": place}, own)


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as JSON values: dates and durations in ISO 8601, and null for what is missing or infinite."""
    zoned = [name for name, column in frame.items() if is_zoned(column)]  # pandas would write them in UTC
    frame = frame.assign(
        **{name: frame[name].map(pd.Timestamp.isoformat, na_action="ignore") for name in zoned}
    )
    return json.loads(frame.to_json(orient="records", date_format="iso", double_precision=_DECIMALS))


def _feature(kind: str, geometry: dict[str, Any], properties: dict[str, Any]) -> bytes:
    feature = {"type": "Feature", "geometry": geometry, "properties": {"kind": kind, **properties}}
    return json.dumps(feature, ensure_ascii=False).encode(errors="replace")


def _geometry(corners: np.ndarray) -> dict[str, Any]:
    """A point, line or polygon, cut where it crosses the 180th meridian."""
    kind = {1: "Point", 2: "LineString"}.get(len(corners), "Polygon")
    if corners[:, 0].max() <= 180:
        parts = [corners]
    elif corners[:, 0].min() >= 180:
        parts = [corners - [360, 0]]
    elif kind == "LineString":
        west, east = corners[corners[:, 0].argsort()]
        parts = [np.array([west, _crossing(west, east)]), np.array([_crossing(west, east), east]) - [360, 0]]
    else:
        parts = [*_pieces(corners, -1), *(piece - [360, 0] for piece in _pieces(corners, 1))]
    listed = [part.round(_DECIMALS).tolist() for part in parts]
    if kind == "Point":
        listed = listed[0]
    elif kind == "Polygon":
        listed = [[[*ring, ring[0]]] for ring in listed]
    if len(listed) == 1:
        return {"type": kind, "coordinates": listed[0]}
    return {"type": f"Multi{kind}", "coordinates": listed}


def _crossing(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.array([180, a[1] + (180 - a[0]) / (b[0] - a[0]) * (b[1] - a[1])])


def _pieces(ring: np.ndarray, side: int) -> Iterator[np.ndarray]:
    """The polygons that lie west (-1) or east (1) of longitude 180. A concave ring may leave several."""
    ring = np.roll(ring, -np.argmin(ring[:, 0] * side), axis=0)  # it now begins on the other side
    ring = np.vstack([ring, ring[:1]])
    changes = np.flatnonzero(np.diff((ring[:, 0] - 180) * side > 0))
    chains = []
    for entry, leave in changes.reshape(-1, 2):
        first, last = _crossing(*ring[entry : entry + 2]), _crossing(*ring[leave : leave + 2])
        chains.append(np.vstack([first, ring[entry + 1 : leave + 1], last]))
    # Each stretch of the meridian within the polygon joins the end of one chain to the start of another.
    ends, starts = (np.argsort([chain[end, 1] for chain in chains]).tolist() for end in (-1, 0))
    successors = dict(zip(ends, starts, strict=True))
    while successors:
        chain, joined = next(iter(successors)), []
        while chain in successors:
            joined.append(chains[chain])
            chain = successors.pop(chain)
        yield np.vstack(joined)
