"""The search for the setting of DBSCAN, or of HDBSCAN, whose clusters agree best with a grouping."""

import math
from decimal import ROUND_CEILING
from statistics import median_high
from typing import NamedTuple

import numpy as np

from dbscan_core.cluster_tree import SELECTIONS, ClusterTree
from dbscan_core.parallel import run_chunks
from dbscan_core.suggestion.groupings import Grouping
from dbscan_core.suggestion.ranges import CLEARANCE, rounded, short_decimals
from dbscan_core.suggestion.rows import USUAL_NEIGHBOURS, SpanningTree

_NEAR_TIE = 0.002  # in agreement; within it, the more usual setting wins
_FIRST_TRIES = 7  # values of eps on each tree, before the search closes in


def _suited(trees: list[SpanningTree], target: Grouping) -> list[SpanningTree]:
    """Without any that links pairs, unless the groups are near-copies or there is no other."""
    return [tree for tree in trees if target.saddles.tree.links_pairs or not tree.links_pairs] or trees


def best_eps(trees: list[SpanningTree], target: Grouping, unit: float) -> tuple[SpanningTree, float]:
    """On each tree, try a coarse spread of eps and then close in on the best."""
    searches = [_Search(tree, target) for tree in _suited(trees, target)]
    run_chunks(lambda at, _: searches[at].run(), len(searches), 1)
    best = max(searches, key=_Search.merit)
    return best.tree, best.short_eps(unit)


def _oddness(tree: SpanningTree) -> float:
    return _NEAR_TIE * abs(math.log(tree.neighbours / USUAL_NEIGHBOURS)) / 2


class _Search:
    """The values of eps that have been tried on one tree."""

    def __init__(self, tree: SpanningTree, target: Grouping) -> None:
        self.tree, self._target = tree, target
        self._scores: dict[float, float] = {}
        self._members = target.labels >= 0  # worked out once, before the threads start

    def merit(self) -> float:
        return max(self._scores.values()) - _oddness(self.tree)

    def run(self) -> None:
        """Try the values that leave half of the groups' rows as noise, a quarter, and so on; and a merge."""
        joins = self.tree.hierarchy.join_distances[self._members]
        joins = joins if joins.any() else self.tree.edges.eps  # rows that are core alone show no scale
        joins = joins[(joins > 0) & np.isfinite(joins)]
        shares = np.append(1 - 0.5 ** np.arange(1, _FIRST_TRIES), 1)
        for eps in np.quantile(joins, shares) * CLEARANCE if len(joins) else [1.0]:
            self._score(float(eps))
        merges = self._target.saddles.eps[: self._target.cuts]
        if merges.any():
            self._score(float(merges[merges > 0].min()) / CLEARANCE)
        self._close_in()
        self._close_in()

    def _close_in(self) -> None:
        """Cut the steps on both sides of the best eps in three."""
        tried = sorted(self._scores)
        eps = max(tried, key=self._score)
        for side in [tried[0] / 2, *tried, 2 * tried[-1]][tried.index(eps) :][0:3:2]:
            for step in (1 / 3, 2 / 3):
                self._score(eps * (side / eps) ** step)

    def short_eps(self, unit: float) -> float:
        """A short decimal near the middle of the values that all but tie, which is furthest from a change."""
        least = max(self._scores.values()) - _NEAR_TIE
        middle = median_high(eps for eps, score in self._scores.items() if score >= least)
        shorter = short_decimals(middle, unit, self.tree.edges.eps)
        return next((eps for eps in shorter if self._score(eps) >= least), middle)

    def _score(self, eps: float) -> float:
        if eps not in self._scores:
            result = self.tree.hierarchy.cut(eps)
            self._scores[eps] = self._target.score(result.labels, result.n_clusters)
        return self._scores[eps]


class HdbscanSetting(NamedTuple):
    score: float
    agreement: float
    tree: SpanningTree
    size: int
    selection: str
    clusters: int


def best_hdbscan(
    trees: list[SpanningTree],
    target: Grouping,
    size: int | None = None,
    selection: str | None = None,
    eps: float = 0.0,
) -> HdbscanSetting | None:
    """The best with the `size` and `selection` that are given, or None if no tree splits then."""
    if target.rows.is_unrounded:  # a tree that links pairs would take each step of a count for a gap
        trees = _suited(trees, target)
    found: list[list[HdbscanSetting]] = [[] for _ in trees]

    def job(index: int, _: int) -> None:
        tree, cluster_tree = trees[index], ClusterTree(trees[index].hierarchy)
        for least in [size] if size else _sizes(cluster_tree, target.count):
            condensed = cluster_tree.condense(least)
            for way in ([selection] if selection else SELECTIONS) if condensed.splits(eps) else ():
                result = condensed.select(way, eps).clustering
                score = target.score(result.labels, result.n_clusters) - _oddness(tree)
                score -= 2 * _NEAR_TIE if way == "leaf" else 0
                agreement = target.agreement(result.labels)
                found[index].append(HdbscanSetting(score, agreement, tree, least, way, result.n_clusters))

    run_chunks(job, len(trees), 1)
    return max((one for some in found for one in some), key=lambda one: one.score, default=None)


def unsplit_size(tree: SpanningTree) -> int:
    """A round size at which no part of the tree splits. Groups and limits may still keep parts apart."""
    linkage = ClusterTree(tree.hierarchy)._linkage
    largest_split = int(linkage.size[np.isfinite(linkage.height)].max(initial=0))
    return max(int(rounded(largest_split + 1, 1, ROUND_CEILING, 2)), 2)


def _sizes(tree: ClusterTree, groups: int) -> list[int]:
    """Those that leave about as many splits as the groups need, or some times more. Each lies midway
    between the last split that it keeps and the first that it drops.
    """
    splits = tree._linkage.size[1:]
    splits = np.append(-np.sort(-splits[splits > 1]), 1).tolist()
    sizes = []
    for power in (0, 0.5, -0.5, 1, 2) if len(splits) > 1 else ():
        kept = min(math.ceil(2**power * max(groups - 1, 1)), len(splits) - 1)
        high, low = splits[kept - 1 : kept + 1]
        middle = math.ceil(math.sqrt(high * low))
        shorter = (int(rounded(middle, 1, digits=digits)) for digits in (1, 2))
        sizes.append(next((size for size in shorter if low < size <= high), middle))
    return list(dict.fromkeys(sizes))
