"""The rows that suggestions are worked out on, and their hierarchies at a ladder of min_points."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbscan_core.choosing.stretches import Stretches
from dbscan_core.hierarchy import Edges, Hierarchy
from dbscan_core.metrics import Floats, Ints

LADDER = (4, 7, 15, 30, 50)  # low rungs see narrow gaps, high ones shallow valleys
_SHORT_LADDER = (2, 3, 4, 6)  # for a few dozen rows
_MOST_MIN_POINTS = 1_000  # without weights; more would make neighbour lists too long


@dataclass(frozen=True, eq=False)
class Rung:
    """The survey's hierarchy at one min_points."""

    min_points: int
    neighbours: float  # how many rows of typical weight make up min_points
    hierarchy: Hierarchy
    edges: Edges

    @cached_property
    def stretches(self) -> Stretches:
        return Stretches(self.hierarchy, self.edges)


@dataclass(frozen=True, eq=False)
class Survey:
    """The distinct rows of the data, or of a sample of it."""

    points: Floats
    weights: Ints  # of each distinct row, its copies added up
    copies: Ints
    metric: str
    fixed: int | None  # the min_points for the whole data, where the user gave it
    thinning: float  # rows of the data for each row taken; 1 where nothing was sampled
    full_typical_weight: float  # as `typical_weight`, estimated for the whole data
    most_min_points: float

    @cached_property
    def typical_weight(self) -> int:
        return round(_geometric_mean(self.weights))

    def rung(self, min_points: int) -> Rung:
        weights = self.weights if self.weights.max() > 1 else None
        hierarchy = Hierarchy(self.points, min_points, self.metric, weights)
        return Rung(min_points, min_points / self.typical_weight, hierarchy, hierarchy.edges())

    def round_min_points(self, wanted: float) -> int:
        return int(min(float(f"{wanted:.2g}"), self.most_min_points))


def take_survey(points: Floats, metric: str, weights: Ints | None, fixed: int | None) -> Survey:
    rows = None if weights is None else np.flatnonzero(weights)
    count = len(points) if rows is None else len(rows)
    budget = _row_budget(points.shape[1])
    taken = np.arange(count)
    if count > 1.5 * budget:
        taken = np.random.default_rng(0).choice(count, budget, replace=False)
    thinning = count / len(taken)
    if rows is not None:
        taken = rows[taken]

    distinct, which, copies = np.unique(points[taken], axis=0, return_inverse=True, return_counts=True)
    totals = copies
    if rows is not None and weights is not None:
        totals = np.bincount(which.ravel(), weights[taken]).astype(np.int64)
    # Good and Turing: rows met only once tell how many others the sample missed.
    unseen = np.count_nonzero(copies == 1) * (thinning - 1)
    full_typical = _geometric_mean(totals) * thinning * len(distinct) / (len(distinct) + unseen)
    most = _MOST_MIN_POINTS if weights is None else math.inf
    return Survey(distinct, totals, copies, metric, fixed, thinning, full_typical, most)


def climb_ladder(survey: Survey) -> list[Rung]:
    """Rungs from low to high; none where there are too few distinct rows to compare densities."""
    rows = len(survey.points)
    steps = (
        [k for k in LADDER if 3 * k <= rows] if rows >= 30 else [k for k in _SHORT_LADDER if 2 * k <= rows]
    )
    wanted = {survey.round_min_points(k * survey.typical_weight) for k in steps}
    return [survey.rung(min_points) for min_points in sorted(wanted) if min_points <= survey.weights.sum()]


def _row_budget(columns: int) -> int:
    return max(int(16_000 * min(1, math.sqrt(2 / columns))), 1_500)


def _geometric_mean(weights: Ints) -> float:
    return float(np.exp(np.log(weights).mean()))
