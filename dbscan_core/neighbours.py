"""Questions about single points, answered by the same rule as the clustering."""

import math

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core._kernels.core_distances import core_rdists
from dbscan_core._kernels.kd_tree import build_tree
from dbscan_core._kernels.nearest import Found, find_nearest
from dbscan_core._kernels.product_search import ProductSearch, products_are_faster
from dbscan_core.constraints import Constraints, check_constraints
from dbscan_core.metrics import (
    EVERYTHING,
    LARGEST,
    SQUARES,
    Floats,
    Ints,
    InvalidArgument,
    Ruler,
    check_count,
    check_min_points,
    check_weights,
    embed,
)

_MOST_FOUND = 2**22  # neighbours held at once


def distances_from(
    points: ArrayLike, row: int, metric: str = "euclidean", constraints: Constraints | None = None
) -> Floats:
    """For each row, the least eps at which it neighbours `row`."""
    rdists, ruler = _rdists_from(points, row, metric, constraints)
    return ruler.eps_of(rdists)


def neighbours_of(
    points: ArrayLike, row: int, eps: float, metric: str = "euclidean", constraints: Constraints | None = None
) -> Ints:
    """The rows within `eps` of `row`, itself included."""
    rdists, ruler = _rdists_from(points, row, metric, constraints)
    return np.flatnonzero(rdists <= ruler.limit(eps))


def core_distances(
    points: ArrayLike,
    min_points: int,
    metric: str = "euclidean",
    weights: ArrayLike | None = None,
    rows: ArrayLike | None = None,
    constraints: Constraints | None = None,
) -> Floats:
    """The least eps at which each row, or each of `rows`, is core."""
    space, ruler = embed(points, metric)
    min_points, loads = check_min_points(min_points), check_weights(weights, len(space))
    if rows is not None and not np.size(rows):
        return np.empty(0)
    tree = probes = build_tree(space, ruler.norm, constraints)
    if rows is not None:
        some = None if constraints is None else constraints.take(rows)
        probes = build_tree(space[np.asarray(rows)], ruler.norm, some)
    rdists = np.empty(len(probes.rows))
    rdists[probes.rows] = core_rdists(tree, loads, min_points, probes)[0][: len(rdists)]
    return ruler.eps_of(rdists)


def nearest(
    points: ArrayLike,
    queries: ArrayLike,
    metric: str = "euclidean",
    eps: float = math.inf,
    constraints: Constraints | None = None,
    query_constraints: Constraints | None = None,
) -> tuple[Ints, Floats]:
    """Each query's nearest row, the lowest on a tie, and its distance; -1 and infinity beyond `eps`.

    With `constraints` on the points, `query_constraints` gives the queries' values under the same limits.
    """
    known, asked = np.asarray(points), np.asarray(queries)
    if known.ndim != 2 or asked.ndim != 2 or known.shape[1] != asked.shape[1]:
        raise InvalidArgument(
            f"points and queries must be 2-D with the same columns, not {known.shape} and {asked.shape}"
        )
    check_constraints(constraints, len(known))
    check_constraints(query_constraints, len(asked))
    ours, theirs = ([] if c is None else c.limits.tolist() for c in (constraints, query_constraints))
    if ours != theirs or (constraints is None) != (query_constraints is None):
        raise InvalidArgument("constraints and query_constraints must have the same limits and groups")
    if not len(asked):
        return np.empty(0, np.int64), np.empty(0)
    space, ruler = embed(np.concatenate([asked, known]), metric)  # together, so that they share a scale
    bound = math.nextafter(EVERYTHING if eps == math.inf else ruler.limit(eps), math.inf)
    found = Found.empty(len(asked), 1)
    if len(known):
        tree = build_tree(space[len(asked) :], ruler.norm, constraints)
        probes = build_tree(space[: len(asked)], ruler.norm, query_constraints)
        found = find_nearest(tree, probes, 1, bound)
    return found.indices[:, 0].astype(np.int64), ruler.eps_of(found.rdists[:, 0])


def mean_distances(
    points: Floats,
    queries: Floats,
    first: Ints,
    last: Ints,
    metric: str = "euclidean",
    constraints: Constraints | None = None,
    query_constraints: Constraints | None = None,
) -> Floats:
    """Each query's mean distance to its nearest rows of the ranks `first` up to, but not including, `last`.

    Ranks count from 0, and are given for each query. The mean is infinite where there is no such row.
    """
    space, ruler = embed(np.concatenate([queries, points]), metric)  # together, so that they share a scale
    tree, ranks = build_tree(space[len(queries) :], ruler.norm, constraints), np.arange(max(last.max(), 1))
    means = np.full(len(queries), np.inf)
    for some in np.array_split(np.arange(len(queries)), 1 + len(queries) * len(ranks) // _MOST_FOUND):
        probes = build_tree(space[some], ruler.norm, query_constraints and query_constraints.take(some))
        indices, rdists = find_nearest(tree, probes, len(ranks), math.nextafter(EVERYTHING, math.inf))
        counts = (indices >= 0) & (ranks >= first[some, None]) & (ranks < last[some, None])
        lengths = ruler.metric.to_eps(np.where(counts, rdists, 0))
        sums = np.ldexp(lengths.sum(axis=1), -ruler.shift)
        means[some] = np.where(counts.any(axis=1), sums / counts.sum(axis=1).clip(1), np.inf)
    return means


def k_nearest(
    points: ArrayLike, k: int, metric: str = "euclidean", constraints: Constraints | None = None
) -> tuple[Ints, Floats]:
    """Each row's `k` nearest rows, exactly, starting with itself.

    Parameters
    ----------
    points, metric, constraints
        As for `dbscan`.
    k : int
        From 1 to the number of rows.

    Returns
    -------
    rows, distances : ndarray of shape (rows, k)
        The nearest first; -1 and infinity where the constraints allow too few. The choice among equally
        near rows is arbitrary, but the same on each run.

    Examples
    --------
    >>> rows, distances = k_nearest([[0], [1], [5]], k=2)
    >>> rows.tolist(), distances.tolist()
    ([[0, 1], [1, 0], [2, 1]], [[0.0, 1.0], [0.0, 1.0], [0.0, 4.0]])
    """
    (space, ruler), k = embed(points, metric), check_count(k, "k")
    if k > len(space):
        raise InvalidArgument(f"k must be at most the number of rows, {len(space)}, not {k}")
    tree, own = build_tree(space, ruler.norm, constraints), np.arange(len(space))
    if products_are_faster(tree, k):
        found, by_row = ProductSearch(tree, space).nearest(k), np.argsort(tree.rows)
        indices, rdists = np.append(tree.rows, -1)[found.indices[by_row]], found.rdists[by_row]
    else:
        indices, rdists = find_nearest(tree, tree, k, math.inf)
    indices[own, (indices == own[:, None]).argmax(axis=1)] = indices[:, 0]  # a copy may have come first
    indices[:, 0] = own
    return indices.astype(np.int64), ruler.eps_of(rdists.ravel()).reshape(rdists.shape)


def _rdists_from(
    points: ArrayLike, row: int, metric: str, constraints: Constraints | None
) -> tuple[Floats, Ruler]:
    space, ruler = embed(points, metric)
    if not 0 <= row < len(space):
        raise InvalidArgument(f"row must be from 0 to {len(space) - 1}, not {row}")
    check_constraints(constraints, len(space))
    return rdists_from(space, row, ruler, constraints), ruler


def rdists_from(space: Floats, row: int, ruler: Ruler, constraints: Constraints | None = None) -> Floats:
    """Each row's reduced distance to `row`, for points that `embed` has checked."""
    rdists = rdists_between(space, slice(None), row, ruler.norm)
    return rdists if constraints is None else np.where(constraints.allows(row), rdists, np.inf)


def rdists_between(space: Floats, a: Ints | slice, b: Ints | int, norm: int) -> Floats:
    """The reduced distances of the pairs of rows `a` and `b`."""
    rdists, combine = np.zeros_like(space[a, 0]), np.maximum if norm == LARGEST else np.add
    for column in space.T:
        sizes = np.abs(column[a] - column[b])
        combine(rdists, sizes * sizes if norm == SQUARES else sizes, out=rdists)
    return rdists
