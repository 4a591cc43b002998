"""DBCV, the density-based validity index of Moulavi, Jaskowiak, Campello, Zimek and Sander (2014).

It follows their own program where the paper is silent: distances are squared Euclidean, Prim's algorithm
starts from each cluster's first row, and a cluster of one row counts as noise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core.clustering import NOISE
from dbscan_core.constraints import Constraints
from dbscan_core.metrics import Flags, Floats, Ints, InvalidArgument, embed
from dbscan_core.parallel import checkpoint

MOST_ROWS = 3_000  # time and memory grow with the square of the rows scored


class Quality(NamedTuple):
    dbcv: float | None  # from -1 to 1, with noise counted as 0; None with fewer than two clusters
    covered: float  # the share of rows in clusters
    sampled: bool  # whether `dbcv` is an estimate from some of the rows


def quality(
    points: ArrayLike,
    labels: ArrayLike,
    metric: str = "euclidean",
    most_rows: int = MOST_ROWS,
    constraints: Constraints | None = None,
) -> Quality:
    """Under cosine and haversine, distances are those between unit vectors.

    Rows of two clusters that the constraints keep from being neighbours are infinitely far apart.
    """
    array, labels = np.asarray(points), np.asarray(labels)
    if labels.dtype.kind != "i" or labels.shape != array.shape[:1] or not labels.size:
        raise InvalidArgument(f"labels must hold one whole number for each row, not shape {labels.shape}")
    covered = int(np.count_nonzero(labels > NOISE)) / len(labels)
    rows = np.flatnonzero(_in_company(labels))
    share, sampled = len(rows) / len(labels), len(rows) > most_rows
    if sampled:
        rows = np.sort(np.random.default_rng(0).choice(rows, most_rows, replace=False))
        rows = rows[_in_company(labels[rows])]
    if len(np.unique(labels[rows])) < 2:
        return Quality(None, covered, sampled)
    embedded, _ = embed(array[rows], metric)
    validity = _mean_validity(embedded, labels[rows], array.shape[1], constraints and constraints.take(rows))
    return Quality(share * validity, covered, sampled)


def _in_company(labels: Ints) -> Flags:
    shifted = labels.clip(NOISE) - NOISE
    return (shifted > 0) & (np.bincount(shifted)[shifted] > 1)


def _mean_validity(points: Floats, labels: Ints, dimension: int, constraints: Constraints | None) -> float:
    from scipy.spatial.distance import pdist, squareform  # slow to import, and the command line needs none

    distances = squareform(pdist(points, "sqeuclidean"))
    clusters = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    cores, inner, sparseness = np.empty(len(points)), np.empty(len(points), bool), np.empty(len(clusters))
    for index, rows in enumerate(clusters):
        checkpoint()
        within = distances[np.ix_(rows, rows)]
        cores[rows] = _all_points_cores(within, dimension)
        inner[rows], sparseness[index] = _inner_rows_and_sparseness(_reachability(within, cores[rows]))

    between = _reachability(distances, cores)
    between[labels[:, None] == labels] = np.inf
    if constraints:
        for row in range(len(points)):
            between[row, ~constraints.allows(row)] = np.inf
    to_others = between.min(axis=1, where=inner, initial=np.inf)
    separation = np.array([to_others[rows[inner[rows]]].min() for rows in clusters])
    separation = separation.clip(max=np.finfo(float).max)  # with nothing in reach, the validity is 1
    larger = np.maximum(separation, sparseness)
    validity = np.divide(separation - sparseness, larger, out=np.zeros(len(clusters)), where=larger > 0)
    return float(np.average(validity, weights=[len(rows) for rows in clusters]))


def _all_points_cores(distances: Floats, dimension: int) -> Floats:
    """The paper's all-points core distances, without duplicates. Ratios keep the high powers in range."""
    apart = distances > 0
    nearest = distances.min(axis=1, where=apart, initial=np.inf)
    ratios = np.divide(nearest[:, None], distances, out=np.zeros_like(distances), where=apart)
    means = np.power(ratios, dimension, out=ratios).sum(axis=1) / (len(distances) - 1)
    return np.divide(nearest, means ** (1 / dimension), out=np.zeros_like(means), where=means > 0)


def _reachability(distances: Floats, cores: Floats) -> Floats:
    """The mutual reachability distances, written over `distances`."""
    np.maximum(distances, cores, out=distances)
    return np.maximum(distances, cores[:, None], out=distances)


def _inner_rows_and_sparseness(reach: Floats) -> tuple[Flags, float]:
    """The spanning tree's rows that are not leaves, and its longest edge between two of them."""
    rows = len(reach)
    outside, cheapest = np.ones(rows, bool), np.full(rows, np.inf)
    parents, row = np.zeros(rows, np.int64), 0
    for _ in range(rows - 1):
        outside[row], cheapest[row] = False, np.inf
        closer = outside & (reach[row] < cheapest)
        cheapest[closer], parents[closer] = reach[row, closer], row
        row = int(cheapest.argmin())
    children, parents = np.arange(1, rows), parents[1:]
    inner = np.bincount(np.append(children, parents)) > 1
    lengths, between_inner = reach[children, parents], inner[children] & inner[parents]
    longest = lengths[between_inner].max() if between_inner.any() else lengths.max()
    return inner if inner.any() else ~inner, float(longest)
