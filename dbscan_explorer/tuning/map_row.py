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
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.recipe import Settings
from dbscan_explorer.tuning.classes import Classes
from dbscan_explorer.tuning.counts import cuts
from dbscan_explorer.tuning.overlap import adjusted_rand

_NUDGE = 1.1
_PROBES = 300
# With fewer rows than this to a neighbourhood, a sample's clusters are mostly chance.
_LEAST_NEIGHBOURS = 8


class MapSample(NamedTuple):
    points: np.ndarray
    typical_weight: float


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


def map_row(
    features: Features, across: np.ndarray, method: Method, classes: Classes | None, sample: MapSample | None
) -> MapRow:
    """The `method` at each value of its first control. With a `sample`, the `classes` are those of it."""
    if method.selects_branches:
        return _size_row(features, across, method, classes, sample)
    if sample:
        return _sampled_row(features, across, method, classes, sample)
    hierarchy, size = features.hierarchy(method.min_points), method.min_cluster_size
    return _eps_row(hierarchy, across, size, features.radius, features.eps_of(hierarchy.k_distances), classes)


def _size_row(
    features: Features, sizes: np.ndarray, method: Method, classes: Classes | None, sample: MapSample | None
) -> MapRow:
    """The tree's branches at each smallest size. On a sample, sizes and min_points shrink in proportion."""
    share = len(sample.points) / len(features.points) if sample else 1
    min_points = max(round(method.min_points * share), min(method.min_points, _LEAST_NEIGHBOURS))
    tree = ClusterTree(
        _on_sample(features, sample.points, min_points) if sample else features.hierarchy(min_points)
    )
    radius, selection = float(features.radius(method.eps)), method.parameters.selection or Settings.selection

    def at(size: float) -> Clustering | None:
        condensed = tree.condense(max(round(size * share), 2))
        return condensed.select(selection, radius).clustering if condensed.splits(radius) else None

    return replace(_scored(map(at, sizes), sizes, classes), sampled=bool(sample))


def _on_sample(features: Features, sample: np.ndarray, min_points: int) -> Hierarchy:
    weights = None if features.weights is None else features.weights[sample]
    constraints = features.constraints and features.constraints.take(sample)
    return Hierarchy(features.points[sample], min_points, features.metric, weights, constraints=constraints)


def _sampled_row(
    features: Features, eps: np.ndarray, method: Method, classes: Classes | None, some: MapSample
) -> MapRow:
    """A sample is sparser, so each ε is raised until as many of its rows are core as in the whole data."""
    (sample, typical_weight), min_points = some, method.min_points
    share = len(sample) / len(features.points)
    own_min_points = round(max(min_points * share, min(min_points, _LEAST_NEIGHBOURS * typical_weight)))
    hierarchy = _on_sample(features, sample, own_min_points)

    probes = slice(None, None, max(1, len(sample) // _PROBES))
    whole = np.sort(core_distances(min_points=min_points, rows=sample[probes], **features.for_core))
    own = np.sort(hierarchy.core_distances[probes])
    finite = np.isfinite(whole + own)
    # A few rows are sparser than any probe, so the last ratio is carried on to twice as far.
    whole_steps, own_steps = ([0, *cores[finite], *2 * cores[finite][-1:]] for cores in (whole, own))

    def radius_of(eps: np.ndarray) -> np.ndarray:
        radius = features.radius(eps)
        return np.maximum(radius, np.interp(radius, whole_steps, own_steps))

    row = _eps_row(
        hierarchy, eps, method.min_cluster_size * share, radius_of, features.eps_of(whole), classes
    )
    return replace(row, sampled=True)


def _eps_row(
    hierarchy: Hierarchy,
    eps: np.ndarray,
    size: float,
    radius_of: Callable[[np.ndarray], np.ndarray],
    k_distances: np.ndarray,
    classes: Classes | None,
) -> MapRow:
    row = _scored(cuts(hierarchy, radius_of(eps), size), eps, classes)
    knee_eps = float(f"{knee(k_distances):.3g}")
    if not eps[0] <= knee_eps <= eps[-1]:
        return row
    (found,) = cuts(hierarchy, radius_of(np.array([knee_eps])), size)
    return replace(row, knee=Knee(knee_eps, found.n_clusters, found.n_noise / len(found.labels)))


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
