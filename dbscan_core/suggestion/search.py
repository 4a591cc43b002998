"""The search for the setting whose clusters agree best with the likely groupings."""

import math
from statistics import median_high

import numpy as np

from dbscan_core.metrics import Ints
from dbscan_core.parallel import run_chunks
from dbscan_core.suggestion.agreement import Reference
from dbscan_core.suggestion.groupings import Grouping
from dbscan_core.suggestion.ranges import short_decimals
from dbscan_core.suggestion.rows import USUAL_NEIGHBOURS, Rows, SpanningTree

# Counting pairs would leave only the largest groups with a say, so their rows weigh less.
_LARGE_GROUP, _SIZE_POWER = 300, 0.75  # from so many rows; at a power of 1, all would weigh the same

_SPECKS = 0.03  # the agreement that it costs to give e times as many clusters as there are groups
_UNUSUAL = 0.001  # the same for e times the usual min_points; it only breaks ties
_NEAR_TIE = 0.002  # in agreement

# The first values of eps to try take in these shares of the groups' rows, or close these of their valleys.
_COVERED, _CLOSED = (0.3, 0.55, 0.75, 0.88, 0.95, 0.99, 1.0), (0.0, 0.05, 0.25)
_PAST = 0.005  # how far past each such distance they lie
_HOPEFUL_TREES, _ROUNDS = 3, 2  # that are searched more closely; more of either gained nothing
_ROWS_PER_THREAD = 100_000  # less work is not worth handing over


class Goal:
    """Groupings of some `rows`, likeliest first. Each has a say in proportion to its credit."""

    def __init__(self, rows: Rows, groupings: list[Grouping]) -> None:
        self.groupings = groupings
        self._votes = np.array([grouping.credit for grouping in groupings])
        self._votes /= self._votes.sum()
        self._count = float(self._votes @ [grouping.count for grouping in groupings])
        self._references = [_reference(rows, grouping) for grouping in groupings]

    def agreement(self, labels: Ints) -> float:
        """The expected adjusted Rand index of any labels for the rows."""
        return float(self._votes @ [reference.agreement(labels) for reference in self._references])

    def score(self, labels: Ints, clusters: int) -> float:
        return self.agreement(labels) - self.surplus(clusters)

    def surplus(self, clusters: int) -> float:
        return _SPECKS * math.log(max(clusters / self._count, 1))


def oddness(tree: SpanningTree) -> float:
    return _UNUSUAL * abs(math.log(tree.neighbours / USUAL_NEIGHBOURS))


def _reference(rows: Rows, grouping: Grouping) -> Reference:
    count = len(rows.weights)  # a grouping of unrounded rows has more
    labels, groups = grouping.labels[:count], grouping.groups[:count]
    sizes = np.bincount(groups, rows.weights * (labels >= 0)) / rows.typical_weight
    return Reference(labels, rows.weights * ((_LARGE_GROUP + sizes) ** -_SIZE_POWER)[groups])


def best_setting(trees: list[SpanningTree], goal: Goal, unit: float) -> tuple[SpanningTree, float]:
    """Try a coarse spread of eps on each tree, then close in on the trees that do best."""
    if not any(grouping.valleys.tree.links_pairs for grouping in goal.groupings):
        trees = [tree for tree in trees if not tree.links_pairs] or trees
    searches = sorted((_Search(tree, goal) for tree in trees), key=_Search.merit)[-_HOPEFUL_TREES:]
    for search in searches * _ROUNDS:
        search.close_in()
    best = max(searches, key=_Search.merit)
    return best.tree, best.short_eps(unit)


class _Search:
    """The values of eps that have been tried on one tree."""

    def __init__(self, tree: SpanningTree, goal: Goal) -> None:
        self.tree, self._goal = tree, goal
        self._scores: dict[float, float] = {}
        own = next((found for found in goal.groupings if found.valleys.tree is tree), goal.groupings[0])
        joins = tree.hierarchy.join_distances
        joins = joins[own.labels[: len(joins)] >= 0]
        joins = joins if joins.any() else tree.edges.eps  # rows that are core alone say nothing of the scale
        values = []
        for distances, shares, past in (joins, _COVERED, _PAST), (own.merges, _CLOSED, -_PAST):
            if len(usable := np.sort(distances[(distances > 0) & np.isfinite(distances)])):
                values += [float(usable[int(share * (len(usable) - 1))]) * (1 + past) for share in shares]
        self._try(values or [1.0])

    def merit(self) -> float:
        return max(self._scores.values()) - oddness(self.tree)

    def close_in(self) -> None:
        """Cut the steps on both sides of the best eps in three."""
        tried = sorted(self._scores)
        eps = max(tried, key=self._scores.__getitem__)
        sides = [tried[0] / 2, *tried, 2 * tried[-1]][tried.index(eps) :][0:3:2]
        self._try([eps * (side / eps) ** step for side in sides for step in (1 / 3, 2 / 3)])

    def short_eps(self, unit: float) -> float:
        """A short decimal near the middle of the values that all but tie, which is furthest from a change."""
        least = max(self._scores.values()) - _NEAR_TIE
        middle = median_high(eps for eps, score in self._scores.items() if score >= least)
        shorter = short_decimals(middle, unit, self.tree.edges.eps)
        return next((eps for eps in shorter if self._try([eps])[eps] >= least), middle)

    def _try(self, values: list[float]) -> dict[float, float]:
        new = list(set(values) - self._scores.keys())

        def job(start: int, stop: int) -> None:
            for eps in new[start:stop]:
                result = self.tree.hierarchy.cut(eps)
                self._scores[eps] = self._goal.score(result.labels, result.n_clusters)

        run_chunks(job, len(new), 1 + _ROWS_PER_THREAD // (1 + len(self.tree.edges.eps)))
        return self._scores
