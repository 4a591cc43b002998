"""The view that wide data opens on: the simplest one that separates its clusters."""

from itertools import combinations

import numpy as np

from dbscan_core import dbscan, suggest
from dbscan_core.neighbours import k_nearest
from dbscan_explorer.charts.projection import kinds_of_view
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.reduction import plain_points, principal_components

_ROWS, _NEIGHBOURS, _COLUMNS_TRIED = 1_500, 5, 6
_PLAINER = 0.02  # columns are easier to read than PCA, so they may separate the clusters this much worse
_WELL_PARTED = 0.85
# Beyond about 50,000 rows, or half as many embeddings, UMAP would be a long wait that nobody asked for.
_MOST_UMAP_VALUES, _VALUES_A_ROW = 20_000_000, 400
_FIRST_AXES = (0, 1, 2)


def first_view(features: Features, labels: np.ndarray | None = None) -> tuple[str, tuple[int, ...]]:
    """The kind of view and its axes, for these labels or else for those that a sample suggests.

    With three columns, the app shows the first two, since it also offers 3-D. A still picture shows PCA.
    """
    kinds = kinds_of_view(features)
    if features.space.projection:
        return "projection", _FIRST_AXES
    if "umap" not in kinds:
        return "pca" if labels is not None and "pca" in kinds else kinds[0], _FIRST_AXES
    if features.is_layout:
        return "umap", _FIRST_AXES
    rows = sample_of(len(features.points), _ROWS)
    labels = _suggested_labels(features, rows) if labels is None else labels[rows]
    rows, labels = rows[labels >= 0], np.unique(labels[labels >= 0], return_inverse=True)[1]
    if labels.max(initial=0) == 0:
        return "pca", _FIRST_AXES
    points = plain_points(features.scaled[rows], features.space.core_metric)
    values = features.scaled[rows, : len(features.columns)]
    values = values / np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0), 1)  # as the axes show them
    telling = np.argsort(-_between_clusters(values, labels), kind="stable")[:_COLUMNS_TRIED].tolist()
    pairs = {pair: _parting(values[:, pair], labels) for pair in combinations(telling, 2)}
    by_pair = max(pairs.values(), default=0.0)
    by_pca = _parting(principal_components(points, 2).apply(points), labels)
    is_affordable = features.points.size + _VALUES_A_ROW * len(features.points) <= _MOST_UMAP_VALUES
    if max(by_pair, by_pca) < _WELL_PARTED and is_affordable:
        return "umap", _FIRST_AXES
    if not pairs or by_pair < by_pca - _PLAINER:
        return "pca", _FIRST_AXES
    pair = sorted(max(pairs, key=pairs.__getitem__))
    return "columns", (*pair, min({*_FIRST_AXES} - {*pair}))


def _suggested_labels(features: Features, rows: np.ndarray) -> np.ndarray:
    points, weights = features.points[rows], None if features.weights is None else features.weights[rows]
    with features.refusing(None):
        found = suggest(points, features.metric, weights)
        first = next((one for one in found if one.clusters > 1), found[0])
        return dbscan(points, first.eps, first.min_points, features.metric, weights).labels


def _between_clusters(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The share of each column's variance that lies between the clusters."""
    centred, sizes = values - values.mean(axis=0), np.bincount(labels)
    sums = (labels == np.arange(len(sizes))[:, None]) @ centred
    return (sums**2 / sizes[:, None]).sum(axis=0) / np.square(centred).sum(axis=0).clip(1e-300)


def _parting(picture: np.ndarray, labels: np.ndarray) -> float:
    """For the average cluster, the share of its points' neighbours in the picture that are its own."""
    sizes = np.bincount(labels)
    same = labels[k_nearest(picture, min(1 + _NEIGHBOURS, len(picture)))[0][:, 1:]] == labels[:, None]
    possible = np.minimum(sizes - 1, same.shape[1]).clip(1)
    shares = np.bincount(labels, same.sum(axis=1)) / (sizes * possible)
    return float(np.average(shares, weights=np.sqrt(sizes)))
