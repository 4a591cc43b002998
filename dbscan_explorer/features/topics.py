"""HDBSCAN's settings after UMAP. A layout has gaps even in noise, so the rows' own neighbours decide."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dbscan_core import Hierarchy, Suggestion
from dbscan_core.cluster_tree import SELECTIONS, ClusterTree
from dbscan_core.constraints import Constraints
from dbscan_core.neighbours import distances_from
from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.reduction import Reduction, plain_points, reduce_points

_MIN_POINTS, _SMALLEST, _SIZE_STEP = (5, 10, 2), 5, 1.25
_ROWS_SCORED, _CLOUD_ROWS, _RANDOM_PAIRS = 10_000, 5_000, 200_000
# Leakage was over 0.5 in round noise, and about 0.3 or less in the sets of docs/embeddings.md. A long
# cloud can be cut into pieces that leak as little as 0.18, so in between it takes a comparison with one.
# Many small clusters, which have a high surprise, may leak more and still be clear.
_CLEAR_LEAKAGE, _MOST_LEAKAGE = 0.12, 0.6
# Clouds scored up to 1.26 times as high as their copy, and labelled sets from 1.44 times.
_BEYOND_A_CLOUD, _LEAST_SURPRISE = 1.4, 0.2
# A small topic cannot hold all of a row's neighbours, so among many such topics the nearest few decide.
_SMALL_TOPIC, _MANY_TOPICS, _NEAREST = 60, 50, 7  # chosen on sets of 20 to 150 topics of 30 to 40 rows
_OTHER_SCALE = 1.3  # a coarser or finer view has at least this factor fewer or more topics
_NEAR_COPY = 0.05  # of the distance between two typical rows
NO_TOPICS = "No topics: the rows' neighbours part no better than those of random rows, so this is one group."


class Topics(NamedTuple):
    min_points: int
    min_cluster_size: int
    selection: str
    clusters: int
    typical_size: float  # in distinct rows
    surprise: float
    near_surprise: float  # the same for each row's nearest few neighbours
    leakage: float  # of the neighbours that chance would put outside a row's cluster, the share that is


def find_topics(
    reduction: Reduction,
    weights: np.ndarray | None,
    min_points: int | None = None,
    constraints: Constraints | None = None,
) -> list[Topics]:
    """The settings that keep the most neighbours together beyond chance, then a coarser and a finer view.

    There are none if noise would do as well.
    """
    if not (found := _scored(reduction, weights, min_points)):
        return []
    if found[0].leakage >= _CLEAR_LEAKAGE * max(found[0].surprise, 1):
        cloud = _scored(_cloud_like(reduction), None, None)
        if found[0].surprise <= _BEYOND_A_CLOUD * (cloud[0].surprise if cloud else _LEAST_SURPRISE):
            return []
    # All rows together tell whether there are topics. Limits and groups then cut each into smaller parts.
    if constraints:
        found = _scored(reduction, weights, min_points, constraints) or found
    elif found[0].typical_size < _SMALL_TOPIC and found[0].clusters >= _MANY_TOPICS:
        found.sort(key=lambda topics: -topics.near_surprise)
    coarser = [topics for topics in found if topics.clusters * _OTHER_SCALE <= found[0].clusters]
    finer = [topics for topics in found if topics.clusters >= _OTHER_SCALE * found[0].clusters]
    return found[:1] + coarser[:1] + finer[:1]


def _scored(
    reduction: Reduction,
    weights: np.ndarray | None,
    min_points: int | None,
    constraints: Constraints | None = None,
) -> list[Topics]:
    """The settings whose clusters do not leak too much, the highest surprise first."""
    graph = reduction.graph
    assert graph
    scored, found = sample_of(len(graph.rows), _ROWS_SCORED), []
    pairs = np.array([scored.repeat(graph.neighbours.shape[1]), graph.neighbours[scored].ravel()])
    if constraints:
        at_random = np.random.default_rng(0).integers(len(graph.rows), size=(2, _RANDOM_PAIRS))
        pairs, at_random = (_allowed(some, constraints.take(graph.rows)) for some in (pairs, at_random))
        if not (pairs.size and at_random.size):
            return []
    candidates = _candidates(reduction.points, weights, constraints, len(graph.rows), min_points)
    for settings, all_labels in candidates:
        labels = all_labels[graph.rows]
        kept, covered = _share_together(labels[pairs]), float((labels[pairs[0]] >= 0).mean())
        if constraints:
            chance = _share_together(labels[at_random])
        else:
            chance = float(np.square(np.bincount(labels[labels >= 0]) / len(labels)).sum())
        if covered - kept < _MOST_LEAKAGE * (covered - chance):
            sizes, leakage = np.bincount(labels[labels >= 0]), (covered - kept) / (covered - chance)
            near = _near_surprise(labels[scored, None], labels[graph.neighbours[scored, :_NEAREST]], sizes)
            scores = _surprise(kept, chance), near, leakage
            found.append(Topics(*settings, len(sizes), float(np.median(sizes)), *scores))
    return sorted(found, key=lambda topics: -topics.surprise)


def _near_surprise(own: np.ndarray, neighbours: np.ndarray, sizes: np.ndarray) -> float:
    """Among the rows in clusters. Noise costs less than a leak, since small topics part only through it."""
    clustered = (own >= 0) & (neighbours >= 0)
    kept = float((own == neighbours)[clustered].mean()) if clustered.any() else 0.0
    return _surprise(kept, float(np.square(sizes / sizes.sum()).sum())) * math.sqrt(clustered.mean())


def _allowed(pairs: np.ndarray, constraints: Constraints) -> np.ndarray:
    first, second = constraints.values[pairs]
    return pairs[:, (np.abs(first - second) <= constraints.limits).all(axis=1)]


def _share_together(labels_of_pairs: np.ndarray) -> float:
    first, second = labels_of_pairs
    return float(((first == second) & (first >= 0)).mean())


def _candidates(
    points: np.ndarray,
    weights: np.ndarray | None,
    constraints: Constraints | None,
    distinct: int,
    min_points: int | None,
) -> Iterator[tuple[tuple[int, int, str], np.ndarray]]:
    a_row = max(1.0, (len(points) if weights is None else weights.sum()) / distinct)
    most = limits.MAX_MIN_POINTS if weights is None else math.inf
    for count in [min_points] if min_points else [int(min(usual * a_row, most)) for usual in _MIN_POINTS]:
        tree = ClusterTree(Hierarchy(points, count, weights=weights, constraints=constraints))
        size = _SMALLEST * a_row
        while size <= tree.largest_split:
            checkpoint("Looking for topics")
            condensed = tree.condense(int(size))
            for selection in SELECTIONS:
                yield (count, int(size), selection), condensed.select(selection).clustering.labels
            size *= _SIZE_STEP


def _surprise(kept: float, chance: float) -> float:
    """Asymptotic surprise (Traag, Aldecoa and Delvenne, 2015). Modularity would merge the small topics."""
    return sum(p * math.log(p / q) for p, q in [(kept, chance), (1 - kept, 1 - chance)] if p > 0 and q > 0)


def _cloud_like(reduction: Reduction) -> Reduction:
    """The same reduction of one Gaussian cloud with the mean and the covariance of the rows."""
    graph = reduction.graph
    assert graph
    some = plain_points(reduction.source[graph.rows[sample_of(len(graph.rows), 1_000)]], reduction.metric)
    mixtures = np.random.default_rng(0).normal(size=(min(len(graph.rows), _CLOUD_ROWS), len(some)))
    cloud = some.mean(axis=0) + mixtures @ (some - some.mean(axis=0)) / math.sqrt(len(some))
    return reduce_points(cloud, "umap", reduction.points.shape[1], reduction.metric)


def one_group(layout: np.ndarray, min_points: int | None) -> Suggestion:
    """What stands in for the suggestions on a layout without topics."""
    eps = float(math.ceil(np.linalg.norm(np.ptp(layout, axis=0))))
    return Suggestion(eps, min_points or _MIN_POINTS[0], 1, 0.0, (eps, eps), NO_TOPICS, largest_share=1.0)


def near_copy_eps(reduction: Reduction) -> float | None:
    """Where most rows have a near-copy, an ε that finds those without the reduction."""
    if (graph := reduction.graph) is None:
        return None
    some = reduction.source[graph.rows[sample_of(len(graph.rows), 100)]]
    typical = np.median([distances_from(some, row, reduction.metric) for row in range(10)])
    eps = float(f"{_NEAR_COPY * typical:.2g}")
    alone = np.count_nonzero((graph.copies == 1) & (graph.distances[:, 0] > eps))
    return eps if eps and 2 * alone < len(reduction.points) else None
