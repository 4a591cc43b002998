"""One record for each distance, with all that the app, the charts and the scripts need to know of it.

The core has a record of the same name in `dbscan_core.metrics`, which says how it is computed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

EARTH_RADIUS = 6_371_008.8  # metres, the mean radius
# Outlines are drawn in a multiple of eight steps, so that they meet the corners of a square or a diamond.
_ANGLES = np.linspace(0, 2 * np.pi, 97)

Outline = Callable[[np.ndarray, int, float], np.ndarray | None]

_BEYOND_ALL = 2.0**511  # beyond the core's points, which are under 2 ** 500, yet with a finite square


class Embedding(NamedTuple):
    """Code in one language that moves the points to where a plain norm measures them."""

    points: str = ""
    chord: str = "{}"  # the formula for the norm between the moved points, given the original distance
    distance: str = "{}"  # the formula for the original distance, given that norm


@dataclass(frozen=True)
class Metric:
    title: str
    # The edge of a neighbourhood among points of two columns, from (points, the centre's index, radius).
    outline: Outline | None = None
    power: float = 2  # the p of the p-norm that adds up the columns' differences
    unscaled_because: str = ""  # why the columns are not scaled by default
    on_globe: bool = False  # the columns are latitude and longitude, and ε is in metres
    on_sky: bool = False  # the first two columns are right ascension and declination
    core: str = ""  # the name of the core's metric, if it is another
    unit: float = 1.0  # the user's ε for one of the core's: metres or degrees a radian on the sphere
    eps_unit: str = ""  # if it does not depend on the columns
    by_direction: bool = False  # only a row's direction counts, so a row of zeros is skipped
    largest: float = math.inf  # no two points are further apart, in the core's units
    # scikit-learn is told which search to use, since its own choice may round more coarsely.
    algorithm: str = "kd_tree"
    python: Embedding = Embedding()  # noqa: RUF009 (it is frozen)
    r: Embedding = Embedding()  # noqa: RUF009

    @property
    def on_sphere(self) -> bool:
        """Whether the core gets a latitude and a longitude in radians, be they on Earth or in the sky."""
        return self.largest == math.pi

    def radius_for_peers(self, radius: float, shift: int) -> float:
        """The radius to give another library, for points that were multiplied by 2 ** shift."""
        with np.errstate(over="ignore"):
            return min(float(np.ldexp(radius, shift)), self.largest, _BEYOND_ALL)


def _ball(power: float, points: np.ndarray, point: int, radius: float) -> np.ndarray:
    """A circle, a diamond or a square."""
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    return points[point] + radius * directions / np.linalg.norm(directions, power, axis=1, keepdims=True)


def _wedge(points: np.ndarray, point: int, radius: float) -> np.ndarray:
    half_angle = np.arccos(max(1 - radius, -1))
    angles = np.arctan2(points[point, 1], points[point, 0]) + np.linspace(-half_angle, half_angle, 60)
    arc = 1.5 * np.abs(points).max() * np.column_stack([np.cos(angles), np.sin(angles)])
    # The wedge's sides are drawn in steps, since they curve on log axes.
    side = np.linspace(0, 1, 30)[:, None]
    return np.vstack([side * arc[0], arc, side[::-1] * arc[-1]])


def _circle_on_the_globe(points: np.ndarray, point: int, radius: float) -> np.ndarray | None:
    latitude, longitude = points[point]
    sine = np.sin(latitude) * np.cos(radius) + np.cos(latitude) * np.sin(radius) * np.cos(_ANGLES)
    east = np.sin(_ANGLES) * np.sin(radius) * np.cos(latitude)
    turn = np.arctan2(east, np.cos(radius) - np.sin(latitude) * sine)
    return np.column_stack([np.arcsin(sine.clip(-1, 1)), longitude + turn]) if radius < np.pi else None


METRICS = {
    "euclidean": Metric("Euclidean", partial(_ball, 2)),
    "manhattan": Metric("Manhattan", partial(_ball, 1), 1),
    "chebyshev": Metric("Chebyshev", partial(_ball, math.inf), math.inf),
    "cosine": Metric(
        "Cosine",
        _wedge,
        unscaled_because="the cosine distance compares the directions of the rows as they are",
        by_direction=True,
        algorithm="brute",
        python=Embedding(
            "points = points / np.linalg.norm(points, axis=1, keepdims=True)  # rows of length 1",
            "np.sqrt(2 * {})",
            "{} ** 2 / 2",
        ),
        r=Embedding(
            "points <- points / sqrt(rowSums(points^2))  # rows of length 1", "sqrt(2 * {})", "{}^2 / 2"
        ),
    ),
    "haversine": Metric(
        "Haversine (latitude, longitude)",
        _circle_on_the_globe,
        unscaled_because="latitude and longitude are measured on the globe, in metres",
        on_globe=True,
        unit=EARTH_RADIUS,
        eps_unit="m",
        largest=math.pi,
        algorithm="ball_tree",
        python=Embedding(
            "lat, lon = points.T  # to a sphere of radius 1\n"
            "points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])",
            "(2 * np.sin({0} / 2) + ({0} >= np.pi))",
            "2 * np.arcsin(np.minimum({} / 2, 1))",
        ),
        r=Embedding(
            "lat <- points[, 1]\nlon <- points[, 2]\n"
            "points <- cbind(cos(lat) * cos(lon), cos(lat) * sin(lon), sin(lat))  # on a sphere of radius 1",
            "(2 * sin({0} / 2) + ({0} >= pi))",
            "2 * asin(pmin({} / 2, 1))",
        ),
    ),
    # Beside other columns or scaled, a position becomes a point in 3-D: see `features.scaling.SkyScaler`.
    "angular": Metric("Angular (RA, Dec)", on_sky=True, core="euclidean"),
}
ON_GLOBE = "haversine"  # the distance for latitude and longitude
ON_SKY = "angular"
# The distance for unscaled positions in the sky alone.
TRUE_ANGLE = replace(
    METRICS[ON_GLOBE],
    title=METRICS[ON_SKY].title,
    on_globe=False,
    on_sky=True,
    core=ON_GLOBE,
    unit=180 / math.pi,
    eps_unit="deg",
)
