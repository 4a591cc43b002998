"""From the caller's points, metric and eps to the kernels' space, and back.

Kernels know three norms, and compare a pair's *reduced distance* (`rdist`, as in scikit-learn) with a limit.
For the Euclidean norm both are squared, so that no root decides a pair.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dbscan_core.parallel import map_chunks, run_chunks

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]
# The warm-up compiles kernels from their annotations, which therefore give the dimensions.
Floats2 = Annotated[Floats, 2]
Floats3 = Annotated[Floats, 3]
Indices2 = Annotated[Indices, 2]
Indices3 = Annotated[Indices, 3]

SQUARES, SUM, LARGEST = range(3)
EVERYTHING = sys.float_info.max  # the limit that reaches every point; infinity is kept for "never"

_SAFE_EXPONENTS = range(-100, 501)  # of the largest value, for sums of squares to stay in range
_TINY = 2.0**-458  # the difference of two smaller values may underflow when squared
_MOST_WEIGHT = 2**53


class InvalidArgument(ValueError):
    """Points or parameters that the core refuses on purpose. Any other exception is a bug."""


@dataclass(frozen=True)
class MetricRecord:
    """How a metric becomes one of the kernels' norms. `METRIC_RECORDS`, below, has one of these for each."""

    norm: int
    to_rdist: Callable[[Floats], Floats] = np.positive
    to_eps: Callable[[Floats], Floats] = np.positive
    embedding: Callable[[Floats], Floats] | None = None  # maps the points to where `norm` applies
    largest: float = math.inf  # no two points are further apart


@dataclass(frozen=True)
class Ruler:
    """Converts between eps and reduced distances, for points that were multiplied by 2 ** shift."""

    metric: MetricRecord
    shift: int = 0

    @property
    def norm(self) -> int:
        return self.metric.norm

    def limit(self, eps: float) -> float:
        """The largest reduced distance between neighbours."""
        if isinstance(eps, bool) or not isinstance(eps, Real) or not 0 < eps < math.inf:
            raise InvalidArgument(f"eps must be a finite number above zero, not {eps!r}")
        limit = float(self.limits(float(eps)))
        if self.shift and limit < sys.float_info.min:
            raise InvalidArgument(
                f"eps {eps!r} is too small to measure beside the largest value in the points"
            )
        return limit

    def limits(self, eps: ArrayLike) -> Floats:
        """`limit` for many values, unchecked."""
        eps = np.asarray(eps, np.float64)
        with np.errstate(all="ignore"):
            limits = self.metric.to_rdist(np.ldexp(eps, self.shift))
        return np.where(eps >= self.metric.largest, EVERYTHING, np.minimum(limits, EVERYTHING))

    def eps_of(self, rdists: Floats) -> Floats:
        """The least eps whose limit takes in each reduced distance."""
        return map_chunks(self._least_eps, np.float64, rdists)

    def _least_eps(self, rdists: Floats) -> Floats:
        with np.errstate(all="ignore"):
            eps = np.ldexp(self.metric.to_eps(rdists), -self.shift)
        eps[np.isinf(rdists)] = np.inf
        short = np.flatnonzero((self.limits(eps) < rdists) & np.isfinite(eps))
        step = np.spacing(eps[short])
        while len(short):  # rounding left these a hair too small
            eps[short] += step
            still = self.limits(eps[short]) < rdists[short]
            short, step = short[still], 2 * step[still]
        return eps


def embed(points: ArrayLike, metric: str) -> tuple[Floats, Ruler]:
    """Checked points in the kernels' space, and their ruler. The array may be the caller's own."""
    if metric not in METRICS:
        raise InvalidArgument(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
    (array, largest, has_tiny), record = _checked_points(points), METRIC_RECORDS[metric]
    if record.embedding:
        return record.embedding(array), Ruler(record)
    exponent = math.frexp(largest)[1]
    if exponent in _SAFE_EXPONENTS and not has_tiny:
        return array, Ruler(record)
    shift = _SAFE_EXPONENTS[-1] - exponent  # a power of two changes no comparison
    return np.ldexp(array, shift), Ruler(record, shift)


def check_min_points(min_points: int) -> int:
    return check_count(min_points, "min_points")


def check_count(value: int, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InvalidArgument(f"{name} must be a whole number of at least {least}, not {value!r}")
    return min(int(value), 2 * _MOST_WEIGHT)  # out of any data's reach, yet within int64


def check_weights(weights: ArrayLike | None, rows: int) -> Ints | None:
    if weights is None:
        return None
    array = as_numbers(weights, "weights")
    if array.shape != (rows,):
        raise InvalidArgument(
            f"weights must hold one number for each of the {rows} rows, not shape {array.shape}"
        )
    if not (np.isfinite(array) & (array >= 0) & (array == np.floor(array))).all():
        raise InvalidArgument("weights must be whole numbers, zero or more, with no NaN or infinity")
    if array.max() >= _MOST_WEIGHT or array.sum() >= _MOST_WEIGHT:
        raise InvalidArgument(f"weights must add up to less than {_MOST_WEIGHT:,}")
    return array.astype(np.int64)


def as_numbers(values: ArrayLike, name: str) -> Floats:
    """The values as a plain float64 array, since Numba would compile again for any other array type."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"found {array.dtype.name}")
        return np.require(array, np.float64, ["C", "ALIGNED", "WRITEABLE"])
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidArgument(f"{name} must be a dense array of real numbers ({error})") from error


def _checked_points(points: ArrayLike) -> tuple[Floats, float, bool]:
    """The points, their largest magnitude, and whether any is tiny but not zero."""
    array = as_numbers(points, "points")
    if array.size == 0:
        raise InvalidArgument(f"points is empty: its shape is {array.shape}")
    if array.ndim != 2:
        raise InvalidArgument(f"points must be 2-D, rows by columns, not of shape {array.shape}")
    found = []

    def measure(start: int, stop: int) -> None:
        sizes = np.abs(array.ravel()[start:stop])
        found.append((sizes.max(), ((sizes < _TINY) & (sizes > 0)).any()))

    run_chunks(measure, array.size, 131_072)
    largest, has_tiny = np.max(found, axis=0)
    if not math.isfinite(largest):
        row, column = np.argwhere(~np.isfinite(array))[0]
        value = "NaN" if np.isnan(array[row, column]) else "infinity"
        raise InvalidArgument(f"points must be finite, but row {row}, column {column} is {value}")
    return array, largest, bool(has_tiny)


def _unit_rows(points: Floats) -> Floats:
    largest = np.maximum(points.max(axis=1), -points.min(axis=1))
    if not largest.all():
        raise InvalidArgument(
            f"row {largest.argmin()} is all zeros, so it has no direction for cosine distance"
        )
    rows = np.ldexp(points, -np.frexp(largest)[1][:, None])
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows


def _on_sphere(points: Floats) -> Floats:
    if points.shape[1] != 2:
        raise InvalidArgument(f"haversine needs two columns, latitude and longitude, not {points.shape[1]}")
    latitude, longitude = points.T
    if np.abs(latitude).max() > math.pi / 2 + 1e-6:  # a pole in float32 lies a little beyond
        raise InvalidArgument("haversine takes radians, latitude first, but a latitude lies beyond ±π/2")
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


METRIC_RECORDS = {
    "euclidean": MetricRecord(SQUARES, np.square, np.sqrt),
    "manhattan": MetricRecord(SUM),
    "chebyshev": MetricRecord(LARGEST),
    "cosine": MetricRecord(
        SQUARES, lambda eps: 2 * eps, lambda rdist: np.minimum(rdist / 2, 2.0), _unit_rows, 2.0
    ),
    "haversine": MetricRecord(
        SQUARES,
        lambda eps: np.square(2 * np.sin(eps / 2)),
        lambda rdist: 2 * np.arcsin(np.minimum(np.sqrt(rdist) / 2, 1.0)),
        _on_sphere,
        math.pi,
    ),
}
METRICS = tuple(METRIC_RECORDS)
