"""The setting of DBSCAN or HDBSCAN whose clusters come closest to some groups."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dbscan_core import Hierarchy
from dbscan_core.cluster_tree import SELECTIONS
from dbscan_core.suggestion.agreement import Reference
from dbscan_core.suggestion.rows import has_slices
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.assigning import assign_noise
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.method import Method, tree_of

_MIN_POINTS = (4, 10, 25, 60)  # the three largest that suit the smallest group are tried
_SMALLEST_SHARE = 0.1  # of the smallest group: the core of a group that touches others is far smaller than it
_BELOW_A_MERGE = (0.7, 0.93, 0.5)  # factors on the ε at which two groups merge; the earlier wins a tie
# The adjusted Rand index that each step away from plain DBSCAN must gain.
_FOR_SIZE, _FOR_HDBSCAN, _FOR_FRINGE = 0.01, 0.04, 0.03


class Target(NamedTuple):
    groups: np.ndarray
    values: np.ndarray  # of the same rows, scaled, in every column that was searched
    assign: str | None  # if the user has chosen it


class Fit(NamedTuple):
    method: Method
    merit: float  # its agreement with the groups, less what its further settings cost
    clusters: int


def closest_fit(features: Features, known: np.ndarray, target: Target) -> Fit | None:
    """The `target` is of the `known` points. None where the cluster tree never splits."""
    groups, values, assign = target
    sample, reference = replace(features, points=features.points[known]), Reference(groups)
    smallest, fits = np.bincount(groups).min() * len(features.points) / len(known), []
    suited = [count for count in _MIN_POINTS if 2 * count <= smallest] or _MIN_POINTS[:1]
    for min_points in suited[-1:] if len(features.points) > 2 * len(known) else suited[-3:]:
        hierarchy = features.hierarchy(min_points)
        for method, cost in _settings(hierarchy, groups.max() + 1, max(_SMALLEST_SHARE * smallest, 3)):
            found = method.label(features, hierarchy)
            labels = found.labels[known]
            if found.method != method or found.n_clusters < 2 or labels.max() < 0:
                continue
            cost += _FOR_SIZE * max(found.n_clusters / (groups.max() + 1) - 1, 0)
            for way in [assign] if assign else ["none", "fringe"]:
                own = labels if way == "none" else assign_noise(sample, labels, found.eps, way)[0]
                merit = reference.agreement(own) - cost - (_FOR_FRINGE if way != (assign or "none") else 0)
                fits.append((Fit(replace(method, assign=way), merit, found.n_clusters), labels))
    fits.sort(key=lambda pair: -pair[0].merit)
    return next((fit for fit, labels in fits if not has_slices(values, labels)), None)


def _settings(hierarchy: Hierarchy, count: int, size: float) -> Iterator[tuple[Method, float]]:
    """Settings that give about `count` clusters, each with its cost."""
    tree, min_points, size = tree_of(hierarchy), hierarchy.min_points, int(_short(size))
    condensed = tree.condense(size)
    branches = np.flatnonzero(condensed.parent >= 0)
    # The two branches of a split are born together, and the smaller says how much the split matters.
    lesser = {
        condensed.birth[at]: condensed.size[at] for at in branches[np.argsort(-condensed.size[branches])]
    }
    merges = sorted(lesser, key=lesser.__getitem__, reverse=True)[: count - 1]
    if not merges or min(merges) <= 0:
        return
    for eps in dict.fromkeys(_short(factor * min(merges)) for factor in _BELOW_A_MERGE):
        yield Dbscan(eps, min_points), 0
        yield Dbscan(eps, min_points, size), _FOR_SIZE
    for least in dict.fromkeys([size, max(int(_short(0.8 * lesser[merges[-1]])), size)]):
        yield from ((Hdbscan(least, min_points, selection=way), _FOR_HDBSCAN) for way in SELECTIONS)


def _short(number: float) -> float:
    return float(f"{number:.2g}")
