"""Coordinate systems, as PROJ knows them. A system is passed around as the text that a file gives for it."""

import re
import threading
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

WGS84 = "EPSG:4326"
# A definition can name grids and other files for PROJ to open. "@null" is the grid that shifts nothing.
names_a_file = re.compile(r"(?i)(?:grids?|init|model)\s*=(?!@null(?!,))|file\b").search
_network_switch = threading.Lock()


def system_of_code(code: int) -> str:
    """The system of an SRID. Web Mercator had two other numbers before EPSG listed it."""
    return "" if code <= 0 else "EPSG:3857" if code in (900913, 102100) else f"EPSG:{code}"


@lru_cache(maxsize=64)
def crs_of(system: str) -> Any:
    """pyproj's CRS, or None where the system is not known."""
    import pyproj  # slow to import, and most files name no system

    with suppress(pyproj.exceptions.CRSError, RecursionError, UnicodeError):
        return None if names_a_file(system) else pyproj.CRS(system)
    return None


@lru_cache(maxsize=64)
def code_of(system: str) -> int | None:
    if system in (WGS84, ""):
        return 4326 if system else None
    crs = crs_of(system)
    return crs and (4326 if crs.equals(WGS84, ignore_axis_order=True) else crs.to_epsg())


def has_x_and_y(system: str) -> bool:
    """Whether points get columns x and y. Stored recipes name those for all codes but 4000 to 4999."""
    if system in (WGS84, ""):
        return False
    if (crs := crs_of(system)) is None:
        return bool(re.search(r"^EPSG:(?!4\d{3}$)|ProjectedCRS", system))
    return not (crs.is_geographic and 4000 <= (code_of(system) or 4326) < 5000)


def to_degrees(points: np.ndarray, system: str) -> np.ndarray:
    """Longitudes and latitudes for rows of x, y and z. They are NaN where the system is not tied to Earth."""
    if system == WGS84:
        return points[:, :2]
    import pyproj

    degrees, crs = np.full((len(points), 2), np.nan), crs_of(system)
    is_in_degrees = crs and crs.is_geographic and crs.axis_info[0].unit_name.lower() == "degree"
    # A shift of datum would change no distance.
    if (is_in_degrees and not crs.prime_meridian.longitude) or not (crs or has_x_and_y(system)):
        return points[:, :2]
    with _network_switch, suppress(pyproj.exceptions.ProjError):
        was_online = pyproj.network.is_network_enabled()  # a notebook may want it for its own work
        pyproj.network.set_network_enabled(False)
        try:
            transformer = pyproj.Transformer.from_crs(crs, WGS84, always_xy=True)
            x, y, z = points.T
            degrees[:] = np.transpose(transformer.transform(x, y, np.nan_to_num(z))[:2])
        finally:
            pyproj.network.set_network_enabled(was_online)
    return np.where(np.isfinite(degrees), degrees, np.nan)
