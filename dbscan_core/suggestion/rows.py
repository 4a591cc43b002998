"""The distinct rows that suggestions are worked out on, and their hierarchies at several min_points."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dbscan_core.constraints import Constraints
from dbscan_core.hierarchy import Edges, Hierarchy
from dbscan_core.metrics import METRIC_RECORDS, Floats, Ints
from dbscan_core.neighbours import mean_distances

# Values of min_points, in rows of typical weight. Low ones see narrow gaps, high ones shallow dips.
_NEIGHBOURS = (2, 4, 7, 15, 50)
USUAL_NEIGHBOURS = 7  # smooth enough to measure density by, and still within a small cluster
SMOOTH_NEIGHBOURS = 30  # enough to keep chance clumps rare, few enough for a quick hierarchy
NEGLIGIBLE, FEW = 0.02, 0.1  # the shares of rows or groups that are overlooked, and that are exceptions
_NEIGHBOURS_IF_SLOW = (2, 4, 30)  # half the time, and with many rows the steps between add little
SLOW_ROWS = 150_000  # from here, five hierarchies of two columns take about half a second
_MOST_MIN_POINTS = 1_000  # without weights; more would make neighbour lists too long
# These two keep one hierarchy of data with no structure to a few seconds on two cores.
_SEARCHED_VALUES = 8e7  # rows × columns × the cost of a k-d tree's search
_COMPARED_VALUES = 4e9  # rows × rows × columns, where the k-d tree no longer helps
_MOST_ROWS = 5_000_000  # the hierarchies take about 500 MB for each million rows
_SEARCH_GROWTH = 1.75  # each further column multiplies the cost of a search by about this
_UNEVEN_STEPS = 1.8  # the steps between log 1, log 2 and log 3 differ by 1.71, and a missing value makes 2
_MOST_SPREAD_ROWS = 20_000  # enough to show the shape of counts on a grid
_EVER_CORE = 0.25  # of the rows that have a neighbour; with fewer, constraints put a min_points out of reach
# Near-copies and small clumps, by their neighbours. Chance puts a row in a thousand at these densities.
_TIMES_AS_DENSE, _CLUMPED = {2: 1_000, USUAL_NEIGHBOURS: 8}, 0.003
_BLOCK_LIMITS = 20  # a block is so many limits long, so that few of its rows lose neighbours at its ends


class SpanningTree(NamedTuple):
    """A hierarchy with its spanning tree. `neighbours` is its min_points in rows of typical weight."""

    hierarchy: Hierarchy
    edges: Edges
    neighbours: float

    @property
    def links_pairs(self) -> bool:
        """Whether any two close rows make a cluster, as near-copies need and little else does."""
        return round(self.neighbours) <= _NEIGHBOURS[0]

    @property
    def parts(self) -> int:
        """How many clusters there are at any large eps: one, unless constraints keep rows apart."""
        return max(int(np.isfinite(self.hierarchy.core_distances).sum()) - len(self.edges.eps), 1)


@dataclass(frozen=True, eq=False)
class Rows:
    """The distinct rows of the data, or of a sample of it."""

    points: Floats
    metric: str
    weights: Ints  # of each distinct row, its copies added up
    copies: Ints
    source: Ints  # the first of each one's copies in the data
    constraints: Constraints | None
    thinning: float  # how many times as dense all the rows are
    most_min_points: float
    given_weights: Ints  # the same as `weights`, except that `unrounded` leaves these as they are
    fixed: int | None = None  # the min_points to use on these rows, where the user gave one

    @cached_property
    def typical_weight(self) -> int:
        weights = self.weights[self.weights > 0] if self.weights.any() else self.weights
        most = np.quantile(weights, 1 - NEGLIGIBLE, method="lower")  # the rest would decide the mean
        return max(round(float(weights.clip(max=most).mean())), 1)

    @cached_property
    def sizes(self) -> Floats:
        """What each row counts for as evidence. One heavy row counts for less than many light ones."""
        sizes = self.weights / self.typical_weight
        return np.minimum(sizes, np.sqrt(sizes))

    @property
    def is_unrounded(self) -> bool:
        return self.weights is not self.given_weights

    def tree(self, min_points: int) -> SpanningTree:
        """The one place where suggestions build a hierarchy."""
        weights = self.weights if (self.weights != 1).any() else None
        hierarchy = Hierarchy(self.points, min_points, self.metric, weights, self.constraints)
        return SpanningTree(hierarchy, hierarchy.edges(), min_points / self.typical_weight)

    def trees(self) -> list[SpanningTree]:
        """From low min_points to high; none where there are too few rows to compare densities."""
        count, columns = self.points.shape
        is_slow = count > min(SLOW_ROWS, most_rows(columns) / 2)
        wanted = {
            self.round_min_points(neighbours * self.typical_weight)
            for neighbours in (_NEIGHBOURS_IF_SLOW if is_slow else _NEIGHBOURS)
            if neighbours <= count / 2  # or every neighbourhood would reach across two groups
        }
        trees = [self.tree(min_points) for min_points in sorted(wanted) if min_points <= self.weights.sum()]
        return [tree for tree in trees if len(tree.edges.eps) > _EVER_CORE * len(trees[0].edges.eps)]

    def at_min_points(self, given: int | None) -> "Rows":
        return replace(self, fixed=self.thinned(given)) if given else self

    def without_limits(self) -> "Rows | None":
        """The same rows, kept apart only by their groups; None if there are no other limits."""
        if not (self.constraints and self.constraints.limits.any()):
            return None
        groups = self.constraints.values * (self.constraints.limits == 0)
        return replace(self, constraints=Constraints(groups, self.constraints.limits))

    def thinned(self, count: int) -> int:
        """On a sample a count is taken in proportion, but not so low that chance decides."""
        return max(round(count / self.thinning), min(count, USUAL_NEIGHBOURS))

    def round_min_points(self, wanted: float) -> int:
        return int(min(float(f"{wanted:.2g}"), self.most_min_points))

    def unrounded(self, trees: list[SpanningTree]) -> "Rows":
        """The rows with each count or rounded value spread over its step, so that the steps make no gaps.

        Where the steps are far shorter than the core distances, the rows are returned as they are.
        Otherwise they come first, and some of their copies follow.
        """
        if not trees or METRIC_RECORDS[self.metric].embedding:
            return self
        cells = [_cell(column) for column in self.points.T]
        if not any(cell.any() for cell in cells):
            return self
        below, above = np.transpose(cells, (1, 2, 0))
        cores = nearest_tree(trees, USUAL_NEIGHBOURS / 2).hierarchy.core_distances
        is_coarse = _UNEVEN_STEPS * (below + above).max(axis=1) > cores
        if np.average(is_coarse, weights=self.copies) < NEGLIGIBLE:
            return self
        share = min(1, max(_MOST_SPREAD_ROWS, 2 * len(self.points)) / max(self.weights.sum(), 1))
        extra = np.ceil(share * self.weights).astype(np.int64).clip(1) - 1
        taken = np.append(np.arange(len(extra)), np.repeat(np.arange(len(extra)), extra))
        points = self.points[taken] + np.random.default_rng(0).uniform(-below[taken], above[taken])
        constraints = self.constraints and self.constraints.take(taken)
        return replace(self, points=points, weights=np.ones(len(points), np.int64), constraints=constraints)


def hides_clumps(sample: Rows, trees: list[SpanningTree], dimension: float, points: Floats) -> bool:
    """Whether rows of the sample have far nearer neighbours among all `points` than thinning explains."""
    if not trees:  # the sample is all copies of a few rows
        return True
    hierarchies = [nearest_tree(trees, neighbours).hierarchy for neighbours in _TIMES_AS_DENSE]
    ranks = np.repeat([hierarchy.min_points for hierarchy in hierarchies], len(sample.points))
    queries = np.tile(sample.points, (len(hierarchies), 1))
    in_all = mean_distances(points, queries, ranks - 1, ranks, sample.metric).reshape(len(hierarchies), -1)
    for hierarchy, distances, times in zip(hierarchies, in_all, _TIMES_AS_DENSE.values(), strict=True):
        is_clumped = distances * (times * sample.thinning) ** (1 / dimension) <= hierarchy.core_distances
        if is_clumped.mean() > _CLUMPED:
            return True
    return False


def has_slices(points: Floats, labels: Ints, least_width: float = 0) -> bool:
    """Whether two clusters are each one step of a count or a rounded column.

    Spreading values over their steps leaves such gaps open where another column is a multiple of the count.
    A cluster counts only if it is `least_width` steps wide in some other column.
    """
    members = np.flatnonzero(labels >= 0)
    members = members[np.argsort(labels[members], kind="stable")]
    if not len(members):
        return False
    starts = np.flatnonzero(np.diff(labels[members], prepend=-1))
    lows, highs = (end.reduceat(points[members], starts) for end in (np.minimum, np.maximum))
    for column in np.flatnonzero((lows == highs).sum(axis=0) > 1):
        values, counts = np.unique(points[:, column], return_counts=True)
        step, beside = _cell(points[:, column]).sum(axis=0).max(), np.pad(counts, 1)
        is_pile = counts > 2 * np.maximum(beside[:-2], beside[2:])  # as of zeros, which is a real group
        is_slice = (lows == highs)[:, column] & ~is_pile[values.searchsorted(lows[:, column])]
        if step and np.count_nonzero(is_slice & ((highs - lows).max(axis=1) >= least_width * step)) > 1:
            return True
    return False


def _cell(column: Floats) -> Floats:
    """How far below and above itself each value may have lain before it was rounded.

    That is zero unless most steps between values are like the next, as they still are after a logarithm.
    A column with two values holds two classes, which are really apart.
    """
    values, counts = np.unique(column, return_counts=True)
    steps = np.diff(values) if len(values) > 2 else np.zeros(len(values) - 1 or 1)
    padded = np.pad(steps, 1, "reflect")
    is_even = np.maximum(padded[:-1], padded[1:]) < _UNEVEN_STEPS * np.minimum(padded[:-1], padded[1:])
    if not is_even.any() or counts[is_even].sum() < len(column) / 2:
        return np.zeros((2, len(column)))
    widest = _UNEVEN_STEPS * np.minimum(padded[:-2], padded[2:])  # a wider step is a real gap
    at, halves = values.searchsorted(column), np.pad(np.minimum(steps, widest), 1, "edge") / 2
    return np.array([halves[at], halves[at + 1]])


def nearest_tree(trees: list[SpanningTree], neighbours: float = USUAL_NEIGHBOURS) -> SpanningTree:
    return min(trees, key=lambda tree: abs(math.log(tree.neighbours / max(neighbours, 1))))


def most_rows(columns: int) -> int:
    """The most rows that `suggest` works on whole. Of more, it takes a sample of this size."""
    searched = _SEARCHED_VALUES / columns * _SEARCH_GROWTH**-columns
    return min(int(max(searched, math.sqrt(_COMPARED_VALUES / columns))), _MOST_ROWS)


def distinct_rows(
    points: Floats, metric: str, weights: Ints | None, constraints: Constraints | None, most: int
) -> Rows:
    """Those among at most `most` of the rows, in an order that does not depend on theirs."""
    taken, thinning = _sample(len(points), constraints, most)
    values = points if len(taken) == len(points) else points[taken]
    values = np.hstack([values, constraints.values[taken]]) if constraints else values
    order = np.argsort(_slanted(values))
    values, taken = values.take(order, axis=0), taken[order]
    starts = np.flatnonzero(np.append(True, (values[1:] != values[:-1]).any(axis=1)))
    copies, source = np.diff(starts, append=len(taken)), taken[starts]
    totals = copies if weights is None else np.add.reduceat(weights[taken], starts)
    constraints, limit = (
        constraints and constraints.take(source),
        _MOST_MIN_POINTS if weights is None else math.inf,
    )
    return Rows(
        points.take(source, axis=0), metric, totals, copies, source, constraints, thinning, limit, totals
    )


def _sample(count: int, constraints: Constraints | None, most: int) -> tuple[Ints, float]:
    """Some rows, and how much that thins them. Small groups and short spans of time are taken whole."""
    rng = np.random.default_rng(0)
    if count <= most:
        return np.arange(count), 1.0
    if constraints:
        values, limits = constraints.values, constraints.limits
        with np.errstate(all="ignore"):  # a group has a limit of zero
            blocks = np.floor((values - values.min(axis=0)) / (_BLOCK_LIMITS * limits))
        keys = _slanted(np.where(np.isfinite(blocks), blocks, values))
        _, block, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        small = rng.permutation(np.flatnonzero(2 * sizes <= most))
        if 2 * sizes[small].sum() >= count:
            return np.flatnonzero(np.isin(block, small[sizes[small].cumsum() <= most])), 1.0
    return rng.choice(count, most, replace=False), count / most


def _slanted(values: Floats) -> Floats:
    """Sorting along one slanted direction brings equal rows together, many times as fast as `np.unique`."""
    slant = np.random.default_rng(0).uniform(0.5, 1, values.shape[1]) / values.shape[1]
    return np.einsum("ij,j->i", values, slant)
