"""Clusters on the globe as GeoJSON (RFC 7946): an outline and a centre for each, and the points if asked."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import shapely

from dbscan_core.parallel import checkpoint
from dbscan_explorer.exports.layers import DECIMALS, cluster_layers
from dbscan_explorer.features.geography import wrapped
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.geometry import credit_for
from dbscan_explorer.tables.grid import free_name
from dbscan_explorer.tables.zones import is_zoned

_ROWS_AT_A_TIME = 50_000


def to_geojson(result: Result, names: RowNames | None = None, *, points: bool = False) -> bytes:
    """Each feature's property "kind" is "outline", "centre", "place" or, with `points`, "point" for a row."""
    layers = cluster_layers(result, names) | ({"point": _points(result, names)} if points else {})
    features = {kind: [*_features(kind, *layer)] for kind, layer in layers.items()}
    pairs = zip(features.pop("outline"), features.pop("centre"), strict=True)
    listed = b",\n".join(feature for some in (*pairs, *features.values()) for feature in some)
    credit = credit_for(*(facts for kind, (facts, _) in layers.items() if kind != "point")).encode()
    start = b'{"type": "FeatureCollection"' + (b', "attribution": "%b"' % credit if credit else b"")
    return b'%b, "features": [\n%b\n]}' % (start, listed)


def _points(result: Result, names: RowNames | None) -> tuple[pd.DataFrame, np.ndarray]:
    features = all_rows(result.features)
    frame = features.table.local_rows()
    frame = frame.rename(columns={"kind": free_name("kind", {*frame.columns})})
    for name, column in result.columns(names).items():
        frame[free_name(name, {*frame.columns})] = pd.arrays.ArrowExtensionArray(column)
    places = np.column_stack([wrapped(features.values[:, 1]), features.values[:, 0]]).round(DECIMALS)
    return frame.take(features.rows), shapely.points(places)


def _features(kind: str, frame: pd.DataFrame, shapes: np.ndarray) -> Iterator[bytes]:
    for start in range(0, len(frame), _ROWS_AT_A_TIME):
        checkpoint(f"Writing the {kind}s", start / len(frame))
        some = slice(start, start + _ROWS_AT_A_TIME)
        for shape, own in zip(shapely.to_geojson(shapes[some]), _records(frame.iloc[some]), strict=True):
            properties = json.dumps({"kind": kind, **own}, ensure_ascii=False)
            feature = f'{{"type": "Feature", "geometry": {shape}, "properties": {properties}}}'
            yield feature.encode(errors="replace")


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as JSON values: dates and durations in ISO 8601, and null for what is missing or infinite."""
    zoned = [name for name, column in frame.items() if is_zoned(column)]  # pandas would write them in UTC
    frame = frame.assign(
        **{name: frame[name].map(pd.Timestamp.isoformat, na_action="ignore") for name in zoned}
    )
    records = json.loads(frame.to_json(orient="records", date_format="iso"))
    for name in (name for name, dtype in frame.dtypes.items() if dtype.kind == "f"):  # pandas rounds them
        for record, value in zip(records, frame[name].tolist(), strict=True):
            record[name] = None if record[name] is None else value
    return records
