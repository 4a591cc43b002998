"""The ways that a cell spells an angle or a point. Each reader gives NaN for any other cell."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.tables.arrays import blanked, flags, matches
from dbscan_explorer.tables.typed import is_text

_PART = r"\d{1,3}(?:[.,]\d+)?"
_SIDE = r"(?i:north|south|east|west|[nsew])"
_ANGLE = (
    rf"^\s*(?P<before>{_SIDE}?)\s*(?P<sign>[-+−–]?)\s*(?P<degrees>{_PART})"
    rf"(?:\s*(?:[°º˚:\s-]|deg|d)\s*(?:(?P<minutes>{_PART})"
    rf"""(?:\s*['′’´:\s-]\s*(?:(?P<seconds>{_PART})\s*(?:["″”]|['′’´]{{2}})?)?)?)?)?"""
    rf"\s*(?P<after>{_SIDE}?)\s*$"
)
_FLOAT = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?"
_WKT = (
    rf"(?i)^(?:SRID=(?P<code>\d{{1,6}});)?\s*(?:MULTI)?POINT\s*(?P<kind>Z?M?)[\s(]+"
    rf"(?P<x>{_FLOAT})[\s,]+(?P<y>{_FLOAT})(?:\s+(?P<z>{_FLOAT})(?:\s+{_FLOAT})?)?[\s)]+$"
)
# Python writes a dict with single quotes.
_GEOJSON = (
    rf"""(?s)^\{{.*["']coordinates["']\s*:\s*[\[(]\s*(?P<x>{_FLOAT})\s*,\s*(?P<y>{_FLOAT})"""
    rf"\s*(?:,\s*(?P<z>{_FLOAT})\s*)?[\])]"
)
_KEYED = r"""(?is)^\{{.*["'](?:{})["']\s*:\s*["']?(?P<value>""" + _FLOAT + ")"
# Open-data portals put an address before the brackets.
_WRAPPED = r"(?s)^(?:.*[(\[]|geo:)?\s*(?P<inner>[^()\[\]]*?)\s*[)\]]?$"
PAIR_SPELLINGS = (
    rf"^(?P<a>[^,]+),(?P<b>[^,]+)(?:,\s*{_FLOAT})?$",
    r"^(?P<a>.+?)(?:[;/|]|, )(?P<b>.+)$",
    r"^(?P<a>.+?[NSEW])[\s,]*(?P<b>.+[NSEW])$",
    r"^(?P<a>[NSEW].+?)[\s,]*(?P<b>[NSEW].+)$",
    r"^(?P<a>\S+)\s+(?P<b>\S+)$",
    r"^(?P<a>[^,]+,\d+),(?P<b>[^,]+,\d+)$",
)
_WKB_HAS_CODE = 0x20000000
# EPSG codes of systems in degrees run from 4000 to 4999. The newer ones here are those of Taiwan, Argentina,
# the USA, Mexico, Japan, Italy and Australia, and ITRF2014.
_GEOGRAPHIC_CODES = frozenset(
    [*range(4000, 5000), 3824, 5340, 6318, 6365, 6668, 6706, 7843, 7844, 7912, 9000]
)


class Angles(NamedTuple):
    degrees: np.ndarray
    sides: np.ndarray  # the code of N, S, E or W, or 0

    def has(self, letters: str) -> np.ndarray:
        return np.isin(self.sides, list(letters.encode()))


class CellPoints(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    is_projected: bool = False  # as the file states


def is_projection(code: int) -> bool:
    return code not in _GEOGRAPHIC_CODES


def read_angles(text: pa.Array) -> Angles:
    """Cells such as 74.0W, N 40° 42.77' and -74°00'21"."""
    text = pc.replace_substring_regex(text, r"(\d)d\s*(\d+)m\s*([\d.]+)s", r"\1°\2'\3''")
    parts = _parts(text, _ANGLE)
    minutes, seconds = (np.nan_to_num(_floats(parts[name])) for name in ("minutes", "seconds"))
    whole = _floats(parts["degrees"])
    letters = pc.utf8_upper(pc.binary_join_element_wise(parts["before"], parts["after"], ""))
    sides = np.zeros(len(text), np.uint8)
    for letter in "NSEW":
        sides[flags(pc.starts_with(letters, letter))] = ord(letter)
    is_negative = matches(parts["sign"], "[-−–]") | np.isin(sides, list(b"SW"))
    degrees = np.where(is_negative, -1, 1) * (whole + minutes / 60 + seconds / 3600)
    has_two_sides = matches(parts["before"], ".+") & matches(parts["after"], ".+")
    degrees[has_two_sides | (minutes >= 60) | (seconds > 60) | ((minutes > 0) & (whole % 1 > 0))] = np.nan
    return Angles(degrees, sides)


def read_pairs(text: pa.Array, spelling: str) -> tuple[Angles, Angles]:
    parts = _parts(_parts(text, _WRAPPED)["inner"], spelling)
    first, second = _angles_or_numbers(parts["a"]), _angles_or_numbers(parts["b"])
    is_half = np.isnan(first.degrees) | np.isnan(second.degrees)
    first.degrees[is_half] = second.degrees[is_half] = np.nan
    return first, second


def read_wkt(text: pa.Array) -> CellPoints:
    parts = _parts(text, _WKT)
    z = np.where(matches(parts["kind"], "[mM]"), np.nan, _floats(parts["z"]))
    codes = _floats(parts["code"])
    return CellPoints(_floats(parts["x"]), _floats(parts["y"]), z, _states_projection(codes))


def read_geojson(text: pa.Array) -> CellPoints:
    parts = _parts(blanked(text, ~flags(pc.match_substring(text, "Point"))), _GEOJSON)
    return CellPoints(_floats(parts["x"]), _floats(parts["y"]), _floats(parts["z"]))


def read_keyed(text: pa.Array) -> CellPoints:
    """Cells such as {"lat": 40.7, "lng": -74.0}, and Parquet's records."""
    x, y = (
        _floats(_parts(text, _KEYED.format(keys))["value"])
        for keys in ("longitude|long?|lng", "lat|latitude")
    )
    return CellPoints(x, y, np.full(len(text), np.nan))


def read_native(text: pa.Array) -> CellPoints:
    """GeoParquet's records of x, y and perhaps z."""
    x, y, z = (_floats(_parts(text, _KEYED.format(axis))["value"]) for axis in "xyz")
    return CellPoints(x, y, z)


def read_wkb(cells: pa.Array) -> CellPoints:
    """Points, as bytes in GeoParquet or in hexadecimal from PostGIS."""
    x, y, z, codes = np.full((4, len(cells)), np.nan)
    digits = 2 if is_text(cells.type) else 1
    if digits == 2:
        cells = blanked(cells, ~matches(cells, "0[01](?:[0-9A-Fa-f]{2})+"))
    lengths = pc.binary_length(cells).fill_null(0).to_numpy()
    for size in (21, 25, 29, 33):
        rows = np.flatnonzero(lengths == size * digits)
        if not len(rows):
            continue
        chosen = cells.take(rows).to_pylist()
        data = bytes.fromhex("".join(chosen)) if digits == 2 else b"".join(chosen)
        has_code = size in (25, 33)
        layout = [("order", "u1"), ("type", "u4"), ("code", "u4", (int(has_code),))]
        native = np.dtype([*layout, ("values", "f8", ((size - 5) // 8,))])
        for flag, order in enumerate("><"):
            records = np.frombuffer(data, native.newbyteorder(order))  # type: ignore[arg-type]
            kinds = records["type"] ^ np.uint32(_WKB_HAS_CODE if has_code else 0)
            is_point = (records["order"] == flag) & np.isin(kinds, [1] if size < 29 else [1001, 0x80000001])
            for axis, values in zip((x, y, z), records["values"][is_point].T, strict=False):
                axis[rows[is_point]] = values
            if has_code:
                codes[rows[is_point]] = records["code"][is_point, 0]
    return CellPoints(x, y, z, _states_projection(codes))


def _angles_or_numbers(text: pa.Array) -> Angles:
    text = pc.utf8_trim(text, " '\"") if matches(text, r"""\s*['"].*""").any() else text
    text = pc.utf8_trim_whitespace(text)
    is_number = matches(text, _FLOAT)
    numbers = _floats(blanked(text, ~is_number))
    if is_number.sum() == len(text) - text.null_count:
        return Angles(numbers, np.zeros(len(text), np.uint8))
    angles = read_angles(text)
    return Angles(np.where(is_number, numbers, angles.degrees), angles.sides)


def _states_projection(codes: np.ndarray) -> bool:
    return any(is_projection(int(code)) for code in codes[codes > 0][:1])


def _parts(text: pa.Array, pattern: str) -> dict[str, pa.Array]:
    found = pc.extract_regex(text, pattern)
    return {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}


def _floats(text: pa.Array) -> np.ndarray:
    digits = pc.replace_substring(blanked(text, flags(pc.equal(text, ""))), ",", ".")
    return np.array(digits.cast(pa.float64()).to_numpy(zero_copy_only=False))
