"""How sure each cluster is: over which ε it lives, and how often it comes back without some of the rows."""

import time
from dataclasses import dataclass, replace

import numpy as np

from dbscan_core import estimate_seconds
from dbscan_core.parallel import checkpoint
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.units import rough_eps
from dbscan_explorer.result import Result
from dbscan_explorer.summary.members import largest_clusters
from dbscan_explorer.summary.overlap import overlaps

KEPT_SHARE = 0.8
# The Jaccard index from which two sets of rows count as the same cluster; the usual mark of a stable one.
SAME_CLUSTER = 0.75
_MOST_RESAMPLES = 20
_FEWEST_FOR_A_VERDICT = 5
_WIDE = 4  # a range of ε by this factor has room for what resampling changes
_MOST_SOUGHT = 10  # the largest clusters, which are those that are described
_VERDICTS = ((0.9, "Stable"), (0.6, "Fairly stable"), (0.0, "Unstable"))  # by the share of resamples


@dataclass(frozen=True, eq=False)
class Stability:
    """Each array has one entry a cluster."""

    low: np.ndarray  # its range of ε, in the user's units; NaN if there was no time for the cluster tree
    high: np.ndarray  # it may be infinite
    returns: np.ndarray  # in how many resamples it came back
    resamples: int
    unit: str
    of_branches: bool = False  # then a cluster sheds rows all along its range

    def verdict(self, cluster: int) -> str:
        """Empty where there were too few resamples to tell."""
        if self.resamples < _FEWEST_FOR_A_VERDICT:
            return ""
        return next(word for least, word in _VERDICTS if self.returns[cluster] >= least * self.resamples)

    def sentence(self, cluster: int) -> str:
        facts, verdict = [], self.verdict(cluster)
        if self.resamples:
            facts.append(f"came back in {self.returns[cluster]} of {self.resamples} resamples")
        if not np.isnan(self.low[cluster]):
            low, high = (rough_eps(ends[cluster], self.unit) for ends in (self.low, self.high))
            until = "upwards" if np.isinf(self.high[cluster]) else f"to {high}"
            facts.append(f"{'is a branch of the tree' if self.of_branches else 'holds'} from ε {low} {until}")
        return f"{verdict + ': it' if verdict else 'It'} {', and '.join(facts)}." if facts else ""


def stability(result: Result, seconds: float = 5.0) -> Stability:
    """Each cluster's range of ε, and how often it comes back when a random fifth of the rows is left out.

    Parameters
    ----------
    result : Result
    seconds : float, default 5
        No resample is begun that would end much later than this. There are at most 20, with fixed seeds.

    Returns
    -------
    Stability

    Examples
    --------
    >>> found = stability(result)
    >>> found.low.tolist(), found.high.tolist(), found.resamples
    ([1.0, 1.0], [8.0, 8.0], 20)
    """
    deadline, count = time.monotonic() + seconds, result.clustering.n_clusters
    is_tested = count and result.method.by_density  # parts come back even in one crowd, which proves nothing
    features, points = result.features, result.features.points
    needed = estimate_seconds(len(points), points.shape[1], features.metric, points)
    has_quick_tree = result.known_hierarchy is not None or needed < seconds
    low, high = eps_ranges(result) if is_tested and has_quick_tree else np.full((2, count), np.nan)
    # The middle of each range, by ratio. A range that starts at 0 or has no end is cut short first.
    middles = np.sqrt(np.maximum(low, high / _WIDE) * high, where=np.isfinite(high), out=np.sqrt(_WIDE) * low)
    returns, resamples = np.zeros(count, int), 0
    while is_tested and resamples < _MOST_RESAMPLES and (began := time.monotonic()) + needed < deadline:
        checkpoint("Resampling", resamples / _MOST_RESAMPLES)
        returns += _comes_back(result, np.random.default_rng(resamples), middles)
        resamples, needed = resamples + 1, time.monotonic() - began
    return Stability(low, high, returns, resamples, features.eps_unit, result.method.selects_branches)


def eps_ranges(result: Result) -> tuple[np.ndarray, np.ndarray]:
    """For each cluster, the ends of the range of ε over which it lives.

    Under HDBSCAN that is its branch of the cluster tree. Under DBSCAN it starts where over half of its core
    points hang together. It ends where its core points outnumber its present rows by a third, or by any
    number if a merger has just raised theirs by a third.
    """
    found, condensed, eps_of = result.clustering.unassigned, result.condensed, result.features.eps_of
    if chosen := found.selection:
        return eps_of(condensed.end[chosen.branches]), eps_of(condensed.birth[chosen.branches])
    order, links = condensed.tree.order, condensed.tree.reachability
    core = np.flatnonzero(found.is_core[order])  # a cluster's core points are one run in this order
    _, firsts, counts = np.unique(found.labels[order[core]], return_index=True, return_counts=True)
    middles = core[firsts] + counts // 2
    grown = np.ceil(found.sizes / SAME_CLUSTER).astype(int)
    births, ends = result.hierarchy.core_distances[order[middles]], np.empty((2, found.n_clusters))
    for cluster, (middle, most) in enumerate(zip(middles.tolist(), grown.tolist(), strict=True)):
        checkpoint()
        # The ε at which each point, outwards on either side, joins the middle one.
        sides = (np.maximum.accumulate(side[:most]) for side in (links[middle::-1], links[middle + 1 :]))
        joins, joining = np.unique(np.concatenate([[births[cluster], np.inf], *sides]), return_counts=True)
        joined = joining.cumsum()
        is_merger = (joined > found.sizes[cluster]) & (joined - joining <= SAME_CLUSTER * joined)
        is_start, is_end = joined > counts[cluster] // 2, is_merger | (joined >= min(most, joined[-1]))
        ends[:, cluster] = joins[is_start.argmax()], joins[is_end.argmax()]
    return eps_of(ends[0]), eps_of(ends[1])


def _comes_back(result: Result, random: np.random.Generator, middles: np.ndarray) -> np.ndarray:
    """A setting may be at the very end of a range, so a missed cluster is also sought at its `middles`."""
    features, method, count = result.features, result.method, result.clustering.n_clusters
    if features.weights is None:
        kept, weights = random.random(len(features.rows)) < KEPT_SHARE, None
    else:  # a row stands for several, and each of those may be left out
        weights = random.binomial(features.weights, KEPT_SHARE)
        kept = (weights > 0) | (features.weights == 0)
    back = np.zeros(count, bool)
    if not kept.any():
        return back
    fewer, method = replace(features, weights=weights).take(kept), method.thinned(KEPT_SHARE)
    before, size = result.clustering.labels[kept], max(method.min_cluster_size, 1)
    hierarchy = None if np.isnan(middles).all() else fewer.hierarchy(method.min_points)
    back[_matched(before, method.label(fewer, hierarchy).labels)] = True
    for cluster in largest_clusters(result, _MOST_SOUGHT):
        if not back[cluster] and middles[cluster] > 0:
            cut = Dbscan(float(middles[cluster]), method.min_points, size, method.assign)
            back[cluster] = cluster in _matched(before, cut.label(fewer, hierarchy).labels)
    return back


def _matched(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The clusters that have their like afterwards."""
    old, new, shared = overlaps(before, after)
    either = np.bincount(old + 1, shared)[old + 1] + np.bincount(new + 1, shared)[new + 1] - shared
    return old[(old >= 0) & (new >= 0) & (shared >= SAME_CLUSTER * either)]
