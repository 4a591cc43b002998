"""Columns that are places: latitude and longitude, or coordinates in a plane."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.units import name_without_unit
from dbscan_explorer.tables.place_names import LATITUDE_WORDS, LONGITUDE_WORDS, in_english, words_of
from dbscan_explorer.wording import quoted

_DIRECTIONS = {"n", "s", "e", "w", "north", "south", "east", "west", "x", "y"}
# lat_acc and long_acc are a car's lateral and longitudinal acceleration, and ecl_lat is in the sky.
_NOT_PLACES = {"acc", "accel", "acceleration", "g", "vel", "velocity", "speed", "err", "error", "std"}
_NOT_PLACES |= {"ecl", "ecliptic", "gal", "galactic"}
_AXES = {"x": 0, "east": 0, "y": 1, "north": 1, "z": 2}
# Other ways to name an axis, applied in turn to a name's words.
_AXIS_SPELLINGS = {
    r"\b(?:eastings?|rechtswert|ostwert)\b|(?<=\butm )e\b|\be(?= (?:utm|coord|koord))": "x easting",
    r"\b(?:northings?|hochwert|nordwert)\b|(?<=\butm )n\b|\bn(?= (?:utm|coord|koord))": "y easting",
    r"^(?:x easting x|x x easting)$": "x easting",
    r"^(?:y easting y|y y easting)$": "y easting",
    r"\b([xyz])(pos|position|coord|coordinate|loc|centroid|center|centre|utm|pix|px)\b": r"\1 \2",
    r"\b(pos|position|coord|loc|centroid|center|centre|utm|point)([xyz])\b": r"\1 \2",
    r"^([xyz])(?:nm|um)$": r"\1 position",
    r"^([xyz])c$": r"\1 corrected",  # Nikon's name for an axis corrected for drift
    r"^(centroid|point)s? 0$": r"\1 x",  # scikit-image and ParaView number their axes
    r"^(centroid|point)s? 1$": r"\1 y",
    r"^(centroid|point)s? 2$": r"\1 z",
}
_AXIS_PATTERNS = [(re.compile(pattern), words) for pattern, words in _AXIS_SPELLINGS.items()]


def _named(columns: Sequence[str], words: frozenset[str], joined: str = "") -> dict[tuple[str, ...], str]:
    """The columns with one of `words` in their name, keyed by its other words.

    `joined` adds patterns for where to split words that are run together.
    """
    found: dict[tuple[str, ...], str] = {}
    for column in columns:
        bare = in_english(re.sub(r"[(\[（].*", "", column))
        name = words_of(re.sub(rf"(?i)(?<=[a-z])(?=l(?:at|ong)itude{joined})", " ", bare))
        if words.intersection(name) and not _NOT_PLACES.intersection(name):
            found.setdefault(tuple(word for word in name if word not in words | _DIRECTIONS), column)
    return found


def latitude_longitude(columns: Sequence[str]) -> tuple[str, str] | None:
    """The columns named as latitude and longitude, in this order. pickup_lat goes with pickup_lon."""
    joined = "|(?<=[a-z]{3})(?:lat|long?|lng)$"  # finds reclat and reclong, but not "salon"
    latitudes, longitudes = _named(columns, LATITUDE_WORDS, joined), _named(columns, LONGITUDE_WORDS, joined)
    shared = [rest for rest in latitudes if rest in longitudes and latitudes[rest] != longitudes[rest]]
    if not shared:
        return None
    plainest = min(shared, key=bool)
    return latitudes[plainest], longitudes[plainest]


def axis_families(columns: Sequence[str]) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Each set of x, y and perhaps z columns, keyed by their names' other words, the likeliest first."""
    families: dict[tuple[str, ...], dict[int, str]] = {}
    for column in columns:
        text = " ".join(words_of(name_without_unit(column)))
        for pattern, words in _AXIS_PATTERNS:
            text = pattern.sub(words, text)
        if len(axes := [word for word in text.split() if word in _AXES]) == 1:
            rest = tuple(word for word in text.split() if word not in _AXES)
            families.setdefault(rest, {}).setdefault(_AXES[axes[0]], column)
    whole = [rest for rest, family in families.items() if {0, 1} <= family.keys()]
    # Global coordinates go before local ones, which start again in each of a microscope's fields of view.
    whole.sort(key=lambda rest: ("corrected" not in rest, "global" not in rest, len(rest)))
    return {rest: tuple(column for _, column in sorted(families[rest].items())) for rest in whole}


def plane_axes(columns: Sequence[str]) -> tuple[str, ...]:
    """The columns named as x, y and perhaps z, in this order; none unless both x and y are there."""
    return next(iter(axis_families(columns).values()), ())


def latitude_by_name(columns: Sequence[str]) -> str | None:
    """Which of two columns is the latitude, where their names tell."""
    for one, other in (columns, columns[::-1]):
        if _named([one], LATITUDE_WORDS) or _named([other], LONGITUDE_WORDS):
            return one
    return axes[1] if (axes := plane_axes(columns)) else None


def wrapped(longitudes: np.ndarray) -> np.ndarray:
    """Longitudes from -180 to 180."""
    return np.where(longitudes > 180, longitudes - 360, longitudes)


def unwrapped(longitudes: np.ndarray) -> np.ndarray:
    """`wrapped` longitudes as one unbroken range, which starts after their widest gap and may pass 180."""
    ordered = np.sort(longitudes)
    west = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    return np.where(longitudes < west, longitudes + 360, longitudes)


def mean_places(
    latitudes: np.ndarray, longitudes: np.ndarray, mean: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Mean latitudes and longitudes: the `mean` of the points in 3-D, projected back onto the globe."""
    north, east = np.radians(latitudes), np.radians(longitudes)
    ring = np.cos(north)
    x, y, z = mean(ring * np.cos(east)), mean(ring * np.sin(east)), mean(np.sin(north))
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def check_degrees(columns: Sequence[str], degrees: Sequence[np.ndarray], rows: np.ndarray) -> None:
    """Refuses impossible latitudes and longitudes. Longitudes may run from 0 to 360."""
    latitude, longitude = degrees
    east_only = longitude.min() >= 0
    wrong = (np.abs(latitude) > 90, np.abs(longitude) > (360 if east_only else 180))
    ranges = ("latitude lies from -90 to 90", "longitude lies from -180 to 180, or from 0 to 360")
    for column, values, bad, allowed in zip(columns, degrees, wrong, ranges, strict=True):
        if bad.any():
            first = bad.argmax()
            raise InputError(
                f"Column {quoted(column)} has {values[first]:.10g} in row {rows[first] + 1:,}, "
                f"but a {allowed} degrees. {_likely_cause(latitude, longitude, bad)}"
            )


def check_sky(columns: Sequence[str], degrees: Sequence[np.ndarray]) -> None:
    for column, values, most in zip(columns, degrees, (360, 90), strict=False):
        if (largest := np.abs(values).max()) > most:
            raise InputError(
                "The angular distance needs right ascension and then declination, in degrees. "
                f"Column {quoted(column)} has a value of size {largest:.10g}, which is beyond {most}."
            )


def _likely_cause(latitude: np.ndarray, longitude: np.ndarray, bad: np.ndarray) -> str:
    largest_latitude, largest_longitude = np.abs(latitude).max(), np.abs(longitude).max()
    is_stray = bad.mean() < 0.05 or bad.sum() == 1 < len(bad)
    if largest_latitude <= 180 and largest_longitude <= 90 and not is_stray:
        return (
            "Latitude and longitude are probably swapped: swap them in the sidebar, "
            "or exchange the two columns' names in the file."
        )
    if is_stray or bad.mean() < 0.5:
        return (
            f"Only {bad.sum():,} of {len(bad):,} rows are like this, so it is probably a typing error "
            "or a code for a missing value. Declare it as missing, or filter those rows out."
        )
    if largest_latitude <= 9_000 and largest_longitude <= 18_000:
        return "These may be degrees and minutes run together (ddmm.mm), or not degrees at all."
    return (
        "These are probably projected coordinates, which need the Euclidean distance, "
        "or degrees that lost their decimal mark."
    )
