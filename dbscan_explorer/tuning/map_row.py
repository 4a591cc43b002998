"""One row of the parameter map: what one min_points gives at each of the map's values of ε, or sizes."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dbscan_core import Clustering, Hierarchy, knee
from dbscan_core.cluster_tree import ClusterTree
from dbscan_core.neighbours import core_distances
from dbscan_core.parallel import checkpoint
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.recipe import Settings
from dbscan_explorer.summary.overlap import adjusted_rand
from dbscan_explorer.tuning.classes import Classes
from dbscan_explorer.tuning.counts import cuts

_NUDGE = 1.1
_PROBES = 300
# With fewer rows than this to a neighbourhood, a sample's clusters are mostly chance.
_LEAST_NEIGHBOURS = 8


class Knee(NamedTuple):
    eps: float
    clusters: int
    noise_share: float


@dataclass(frozen=True, eq=False)
class MapRow:
    clusters: np.ndarray
    noise_share: np.ndarray
    stability: np.ndarray  # the lower agreement with a slightly smaller or larger ε; NaN under two clusters
    agreement: np.ndarray  # with the known classes; NaN without any
    knee: Knee | None = None
    sampled: bool = False


def nudge_of(eps: np.ndarray) -> tuple[int, float]:
    """How far stability looks to each side, about a tenth: in columns, and as a factor on ε."""
    step = np.ptp(np.log(eps)) / (len(eps) - 1)
    columns = max(1, round(np.log(_NUDGE) / step))
    return columns, float(np.exp(step * columns))


def typical_weight(features: Features) -> float:
    """The geometric mean of the weights above 0."""
    some = np.ones(1) if features.weights is None else features.weights[sample_of(len(features.weights))]
    return float(np.exp(np.log(some[some > 0]).mean())) if some.any() else 1.0


def map_row(
    features: Features, across: np.ndarray, method: Method, classes: Classes | None, sample: np.ndarray | None
) -> MapRow:
    """The `method` at each value of its first control. With a `sample`, the `classes` are those of it."""
    some = features if sample is None else features.take(sample)
    share, min_points = len(some.points) / len(features.points), method.min_points
    # On a sample, sizes and min_points shrink in proportion.
    least = _LEAST_NEIGHBOURS * (1 if method.selects_branches else typical_weight(features))
    hierarchy = some.hierarchy(round(max(min_points * share, min(min_points, least))))
    if method.selects_branches:
        row = _scored(_selections(features, hierarchy, method, across * share), across, classes)
        return replace(row, sampled=sample is not None)
    k_distances, radius_of = _radii(features, hierarchy, min_points, sample)
    size, knee_eps = method.min_cluster_size * share, float(f"{knee(features.eps_of(k_distances)):.3g}")
    row = _scored(cuts(hierarchy, radius_of(across), size), across, classes)
    if across[0] <= knee_eps <= across[-1]:
        (found,) = cuts(hierarchy, radius_of(np.array([knee_eps])), size)
        row = replace(row, knee=Knee(knee_eps, found.n_clusters, found.n_noise / len(found.labels)))
    return replace(row, sampled=sample is not None)


def _selections(
    features: Features, hierarchy: Hierarchy, method: Method, sizes: np.ndarray
) -> Iterator[Clustering | None]:
    """The tree's chosen branches at each smallest size."""
    radius, selection = float(features.radius(method.eps)), method.parameters.selection or Settings.selection
    tree = ClusterTree(hierarchy)
    for size in sizes:
        condensed = tree.condense(max(round(size), 2))
        yield condensed.select(selection, radius).clustering if condensed.splits(radius) else None


def _radii(
    features: Features, hierarchy: Hierarchy, min_points: int, sample: np.ndarray | None
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """The k-distances in the whole data, and a function from ε to the radius for this hierarchy.

    A sample is sparser, so each ε is raised until as many of its rows are core as in the whole data.
    """
    if sample is None:
        return hierarchy.k_distances, features.radius
    probes = slice(None, None, max(1, len(sample) // _PROBES))
    whole = np.sort(core_distances(min_points=min_points, rows=sample[probes], **features.for_core))
    own = np.sort(hierarchy.core_distances[probes])
    finite = np.isfinite(whole + own)
    # A few rows are sparser than any probe, so the last ratio is carried on to twice as far.
    whole_steps, own_steps = ([0, *cores[finite], *2 * cores[finite][-1:]] for cores in (whole, own))

    def radius_of(eps: np.ndarray) -> np.ndarray:
        radius = features.radius(eps)
        return np.maximum(radius, np.interp(radius, whole_steps, own_steps))

    return whole, radius_of


def _scored(columns: Iterator[Clustering | None], across: np.ndarray, classes: Classes | None) -> MapRow:
    """The row, from the clustering of each column in turn. None stands for a tree that does not split."""
    count, nudge = len(across), nudge_of(across)[0]
    clusters, stability = np.ones(count, int), np.ones(count)
    noise_share, agreement = np.full((2, count), np.nan)
    recent: deque[Clustering | None] = deque([None], maxlen=nudge + 1)
    for here, found in enumerate(columns):
        checkpoint()
        same = found is recent[-1]
        recent.append(found)
        if found:
            clusters[here], noise_share[here] = found.n_clusters, found.n_noise / len(found.labels)
        if found and classes is not None and len(classes.labels):
            labels = found.labels[classes.points]
            agreement[here] = agreement[here - 1] if same else adjusted_rand(labels, classes.labels)
        if here >= nudge and (clusters[pair := [here - nudge, here]] > 1).any():
            alike = adjusted_rand(recent[0].labels, found.labels) if found and recent[0] else 0
            stability[pair] = np.minimum(stability[pair], alike)
    return MapRow(clusters, noise_share, np.where(clusters > 1, stability, np.nan), agreement)
