"""The ways that a cell spells an angle or a point. Each reader gives NaN for any other cell."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.tables.arrays import blanked, flags, matches, without

_PART = r"\d{1,3}(?:[.,]\d+)?"
_SIDE = r"(?i:north|south|east|west|[nsew])"
_ANGLE = (
    rf"^\s*(?P<before>{_SIDE}?)\s*(?P<sign>[-+−–]?)\s*(?P<degrees>{_PART})"
    rf"(?:\s*(?:[°º˚:\s-]|deg|d)\s*(?:(?P<minutes>{_PART})"
    rf"""(?:\s*['′’´:\s-]\s*(?:(?P<seconds>{_PART})\s*(?:["″”]|['′’´]{{2}})?)?)?)?)?"""
    rf"\s*(?P<after>{_SIDE}?)\s*$"
)
_FLOAT = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?"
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


class Angles(NamedTuple):
    degrees: np.ndarray
    sides: np.ndarray  # the code of N, S, E or W, or 0

    def has(self, letters: str) -> np.ndarray:
        return np.isin(self.sides, list(letters.encode()))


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


def read_keyed(text: pa.Array) -> np.ndarray:
    """Longitudes and latitudes from cells such as {"lat": 40.7, "lng": -74.0}, and from Parquet's records."""
    keys = ("longitude|long?|lng", "lat|latitude")
    return np.array([_floats(_parts(text, _KEYED.format(key))["value"]) for key in keys])


def _angles_or_numbers(text: pa.Array) -> Angles:
    text = pc.utf8_trim(text, " '\"") if matches(text, r"""\s*['"].*""").any() else text
    text = pc.utf8_trim_whitespace(text)
    is_number = matches(text, _FLOAT)
    numbers = _floats(blanked(text, ~is_number))
    if is_number.sum() == len(text) - text.null_count:
        return Angles(numbers, np.zeros(len(text), np.uint8))
    angles = read_angles(text)
    return Angles(np.where(is_number, numbers, angles.degrees), angles.sides)


def _parts(text: pa.Array, pattern: str) -> dict[str, pa.Array]:
    found = pc.extract_regex(text, pattern)
    return {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}


def _floats(text: pa.Array) -> np.ndarray:
    digits = pc.replace_substring(without(text, [""]), ",", ".")
    return np.array(digits.cast(pa.float64()).to_numpy(zero_copy_only=False))
