"""The values that the sliders run through."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbscan_core.neighbours import core_distances, distances_from
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.stops import ROUND_STAYS
from dbscan_explorer.limits import MAX_MIN_POINTS

EPS_STEPS = 400
_PROBES = 300
_ROUND_COUNTS = (60, 80, 100, 150, 200, 300, 400, 500)
_COUNTS = [*range(1, 51), *(count * 10**power for power in range(16) for count in _ROUND_COUNTS)]


@dataclass(frozen=True)
class EpsTrack:
    """A log scale of short decimals."""

    low: float
    high: float
    whole: bool = False  # for sizes of clusters
    ends = (0, EPS_STEPS)

    @cached_property
    def values(self) -> np.ndarray:
        exact = np.geomspace(self.low, self.high, EPS_STEPS + 1)
        # Three digits tell steps of 1% apart.
        digits = 3 if exact[1] / exact[0] > 1.01 else 4
        short = np.array([float(f"{eps:.{digits}g}") for eps in exact])
        return short.round() if self.whole else short

    def value(self, position: int) -> float:
        return float(self.values[np.clip(position, *self.ends)])

    def position(self, eps: float) -> int:
        distances = np.abs(np.log(self.values) - np.log(eps))
        nearest = np.flatnonzero(distances == distances.min())  # several, among small whole numbers
        return int(nearest[0] if nearest[0] == 0 else nearest[-1])

    def including(self, eps: float) -> "EpsTrack":
        if self.values[0] <= eps <= self.values[-1]:
            return self
        low = max(min(self.low, eps / 2), 1 if self.whole else 1e-300)
        return EpsTrack(low, min(max(self.high, eps * 2), 1e300), self.whole)


def eps_track(features: Features) -> EpsTrack:
    """From where nearly every row is alone to where nearly all are one cluster."""
    points, metric = features.points, features.metric
    probes = np.random.default_rng(0).integers(len(points), size=_PROBES)
    across = distances_from(points[probes], 0, metric)
    high = np.quantile(across, 0.99) or distances_from(points, 0, metric).max() or 1.0
    nearest = core_distances(points, 2, metric, rows=probes, constraints=features.constraints)
    nearest = nearest[np.isfinite(nearest) & (nearest > 0)]
    low = np.quantile(nearest, 0.1) * 0.8 if len(nearest) else high / 1000
    return EpsTrack(float(features.eps_of(min(low, high / 4))), float(features.eps_of(high)))


@dataclass(frozen=True)
class MinPointsTrack:
    """Every number up to 50, then round numbers in growing steps."""

    most: int

    @cached_property
    def values(self) -> list[int]:
        return [*_COUNTS[: bisect_left(_COUNTS, self.most)], self.most]

    @property
    def ends(self) -> tuple[int, int]:
        return 1, len(self.values)

    def value(self, position: int) -> int:
        return self.values[int(np.clip(position, *self.ends)) - 1]

    def position(self, min_points: float) -> int:
        return bisect_left(self.values, min(min_points, self.most)) + 1


def size_track(features: Features, largest: int | None = None) -> EpsTrack:
    """Up to the `largest` size at which the tree splits, or else to half of the rows."""
    return EpsTrack(2, max(largest or features.total_weight // 2, 10), whole=True)


def min_points_track(features: Features) -> MinPointsTrack:
    if features.weights is None:
        return MinPointsTrack(int(np.clip(len(features.points), 2, MAX_MIN_POINTS)))
    return MinPointsTrack(max(2, features.total_weight))


@dataclass(frozen=True)
class StayTrack:
    """Round stays from ten seconds to two days, or those multiples of `unit` where times have no unit."""

    unit: float  # a second, in the numbers of the time column
    ends = (0, len(ROUND_STAYS) - 1)

    def value(self, position: int) -> float:
        return float(f"{ROUND_STAYS[np.clip(position, *self.ends)] * self.unit:.14g}")

    def position(self, stay: float) -> int:
        return int(np.abs(np.log(ROUND_STAYS * self.unit / stay)).argmin())


Track = EpsTrack | MinPointsTrack | StayTrack
