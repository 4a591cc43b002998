"""Reads JSON, JSON Lines and GeoJSON."""

import json
import re
from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.formats.records import Records
from dbscan_explorer.tables.grid import RawGrid, free_name, unique_names
from dbscan_explorer.tables.places import axes_of_points
from dbscan_explorer.tables.source import refusing, valid_utf8
from dbscan_explorer.tables.systems import WGS84, has_x_and_y, system_of_code
from dbscan_explorer.tables.typed import SHORTEST_VECTOR, typed_grid
from dbscan_explorer.wording import quoted

# RFC 7464 puts 1E before each value. People add comments, and paste the fences of a code block.
_SPACE = r"(?:[\s\x1e]++|(?:#|//|```)[^\r\n]*+|/\*(?s:.*?)\*/)"
# JSON starts with an object or a list. A CSV header such as "[1/s],[nm]" must not match.
_START = re.compile(
    _SPACE.encode() + rb'*+(?:(?:\[\s*+)*+\{\s*["}]'
    rb'|(?:\[\s*+)++(?:["\]]|null|NaN|[-\d][-+.\deE]*+\s*+(?:,|\]\s*+(?:[,\[\]]|\Z))))'
)
_BETWEEN_VALUES = re.compile(rf"(?:{_SPACE}|,)*+")
_OBJECTS_A_CHECK = 2**12
# About what CPython takes for a number in a list, and for a small dict.
_BYTES_A_VALUE = 32
_BYTES_AN_OBJECT = 200
_DATA_KEYS = ("data", "records", "rows", "features")
_GEOMETRIES = ("Point", "MultiPoint", "LineString", "MultiLineString", "Polygon", "MultiPolygon")
_GEOJSON_TYPES = ("FeatureCollection", "Feature", "GeometryCollection", *_GEOMETRIES)


def is_json(text: bytes) -> bool:
    return _START.match(text) is not None


def read_json(text: bytes, options: ReadOptions) -> RawGrid:
    values = _parse(text)
    rows, key = (values, "") if len(values) > 1 else _rows_in(values[0])
    if rows and all(map(_is_geojson, rows)):
        crs = values[0].get("crs") if isinstance(values[0], dict) else None
        return _read_geojson(rows, crs, options)
    remark = "JSON Lines" if len(values) > 1 else f"JSON records under {quoted(key)}" if key else "JSON"
    return typed_grid(_table(rows), options, remark)


def _parse(text: bytes) -> list[Any]:
    """The values that stand one after another in the text."""
    objects = text.count(b"{")
    limits.check_unpacked_size(len(text) + _BYTES_A_VALUE * text.count(b",") + _BYTES_AN_OBJECT * objects)
    counter = count(1)

    def report(record: dict[str, Any]) -> dict[str, Any]:
        # Coming back to Python also lets other threads run.
        if not (seen := next(counter)) % _OBJECTS_A_CHECK:
            checkpoint("Reading", seen / objects)
        return record

    decoder, source = json.JSONDecoder(object_hook=report, strict=False), text.decode()
    values, end = [], 0
    try:
        while (gap := _BETWEEN_VALUES.match(source, end)) and gap.end() < len(source):
            value, end = decoder.raw_decode(source, gap.end())
            values.append(value)
    except RecursionError:
        limits.check_nesting(limits.MAX_NESTING + 1)
    except json.JSONDecodeError as error:
        raise InputError(
            f"The JSON is damaged or cut off in line {error.lineno:,}, at character {error.colno:,}."
        ) from error
    except ValueError as error:
        raise InputError("The JSON has a number with thousands of digits. Put it in quotes.") from error
    return values


def _rows_in(value: Any) -> tuple[list[Any], str]:
    """The rows of one JSON value, and the key that they stand under."""
    if isinstance(value, list):
        return value, ""
    if _is_geojson(value):
        return [value], ""
    names, data = value.get("columns"), value.get("data")
    if _all_are(str, names) and _all_are(list, data) and {len(row) for row in data} == {len(names)}:
        names = unique_names(names)
        return [dict(zip(names, row, strict=True)) for row in data], ""  # pandas' "split"
    if lists := _lists_of_records(value, ()):
        # A list that describes the columns may be longer than the data.
        return max(lists, key=lambda found: (found[1] in _DATA_KEYS, len(found[0])))
    parts = list(value.values())
    if _all_are(list, parts) and len(set(map(len, parts))) == 1:
        if len(parts) == 1 and _all_are(list, parts[0]):
            return parts[0], next(iter(value))
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)], ""
    if not _all_are(dict, parts):
        return [value], ""
    # Nested objects are columns, as pandas writes them, or rows. The numbered or larger level is the rows.
    inner = list(parts[0])
    are_rows = (all(map(str.isdigit, value)), len(parts)) >= (all(map(str.isdigit, inner)), len(inner))
    if are_rows or any(part.keys() != parts[0].keys() for part in parts):
        return [{"": key, **part} for key, part in value.items()], ""
    return [{"": key} | {name: part[key] for name, part in value.items()} for key in inner], ""


def _all_are(kind: type, values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)


def _lists_of_records(value: dict[str, Any], path: tuple[str, ...]) -> list[tuple[list[Any], str]]:
    """The lists of records within an object, with their keys. Web services wrap their data in this way."""
    limits.check_nesting(len(path) + 1)
    if len(value) > limits.MAX_COLUMNS:
        return []
    found = []
    for key, inner in value.items():
        if _all_are(dict, inner):
            found.append((inner, valid_utf8(".".join((*path, key)))))
        elif isinstance(inner, dict):
            found += _lists_of_records(inner, (*path, key))
    return found


def _table(rows: Iterable[Any]) -> pa.Table:
    records = Records()
    for row in rows:
        if isinstance(row, list) and len(row) >= SHORTEST_VECTOR and set(map(type, row)) <= {int, float}:
            row = {"embedding": row}
        elif not isinstance(row, dict):
            cells = row if isinstance(row, list) else [row]
            row = {f"column_{position}": cell for position, cell in enumerate(cells, 1)}
        records.add(row)
    return records.table()


def _is_geojson(value: Any) -> bool:
    is_typed = isinstance(value, dict) and value.get("type") in _GEOJSON_TYPES
    if is_typed and value["type"] in _GEOMETRIES:
        return "coordinates" in value and value.keys() <= {"type", "coordinates", "bbox", "crs"}
    return is_typed and not value.keys().isdisjoint(("features", "geometry", "geometries"))


def _read_geojson(objects: list[dict[str, Any]], crs: Any, options: ReadOptions) -> RawGrid:
    rows, points, others = list[dict[str, Any]](), [], {}
    malformed = InputError("The GeoJSON has a feature or a point that is not well formed.")
    with refusing(malformed, AttributeError, KeyError, TypeError, ValueError, OverflowError):
        for feature in (each for one in objects for each in one.get("features", [one])):
            row = feature.get("properties") or {}
            if "id" in feature and "id" not in row:
                row = {"id": feature["id"], **row}
            geometry = feature.get("geometry", feature)
            if not (positions := _positions(geometry, depth=1)) and geometry:
                others[len(rows)] = json.dumps(geometry)
            for position in positions or [[]]:
                rows.append({**row})
                points.append(position[:3])
        xyz = np.array([[*point, None, None, None][:3] for point in points], float).reshape(-1, 3).T
    if np.isnan(xyz[0]).all() and not others:
        raise InputError("The GeoJSON has no points, lines or polygons.")
    code = re.search(r"EPSG\D+(?:[\d.]+:)?(\d{4,6})\b", str(crs))
    system = system_of_code(int(code[1])) if code else ""
    axes = axes_of_points(xyz, has_x_and_y(system)) if np.isfinite(xyz[0]).any() else {}
    properties = _table(rows)
    prefix = "geometry " if axes.keys() & set(properties.column_names) else ""
    names = tuple(prefix + axis for axis in axes)
    columns = {prefix + axis: pa.array(values, from_pandas=True) for axis, values in axes.items()}
    facts: dict[str, Any] = {"place_columns": names[:2]} if "latitude" in axes else {"coordinates": names}
    if others or system not in ("", WGS84):  # the columns of numbers do not tell all
        name = free_name("geometry", set(properties.column_names))
        shapes = [json.dumps({"type": "Point", "coordinates": point}) if point else None for point in points]
        columns[name] = pa.array([others.get(row, shape) for row, shape in enumerate(shapes)], pa.string())
        facts["geometries"] = {name: system}
    table = pa.table([*properties.columns, *columns.values()], names=[*properties.column_names, *columns])
    return typed_grid(table, options, "GeoJSON", **facts)


def _positions(geometry: dict[str, Any] | None, depth: int) -> list[list[float]]:
    limits.check_nesting(depth)
    if geometry is None:
        return []
    if geometry["type"] == "GeometryCollection":
        return [position for part in geometry["geometries"] for position in _positions(part, depth + 1)]
    if geometry["type"] == "Point":
        return [geometry["coordinates"]] if geometry["coordinates"] else []
    return geometry["coordinates"] if geometry["type"] == "MultiPoint" else []
