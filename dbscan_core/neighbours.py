"""Questions about single points, answered by the same rule as the clustering."""

import math

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core.compiling import lean_kernel, signed
from dbscan_core.density import core_gaps
from dbscan_core.lanes import WIDTH, below, store, take_lane
from dbscan_core.metrics import (
    EVERYTHING,
    LARGEST,
    SQUARES,
    Floats,
    Indices,
    Ints,
    Ruler,
    check_min_points,
    check_weights,
    embed,
)
from dbscan_core.tree import Tree, build_tree, for_leaves, span
from dbscan_core.walk import Walk, new_walk, next_leaf, point_gaps


def distances_from(points: ArrayLike, row: int, metric: str = "euclidean") -> Floats:
    """For each row, the least eps at which it neighbours `row`."""
    gaps, ruler = _gaps_from(points, row, metric)
    return ruler.eps_of(gaps)


def neighbours_of(points: ArrayLike, row: int, eps: float, metric: str = "euclidean") -> Ints:
    """The rows within `eps` of `row`, itself included."""
    gaps, ruler = _gaps_from(points, row, metric)
    return np.flatnonzero(gaps <= ruler.limit(eps))


def core_distances(
    points: ArrayLike,
    min_points: int,
    metric: str = "euclidean",
    weights: ArrayLike | None = None,
    rows: ArrayLike | None = None,
) -> Floats:
    """The least eps at which each row, or each of `rows`, is core."""
    space, ruler = embed(points, metric)
    min_points, loads = check_min_points(min_points), check_weights(weights, len(space))
    if rows is not None and not np.size(rows):
        return np.empty(0)
    tree = build_tree(space, ruler.norm)
    probes = tree if rows is None else build_tree(space[np.asarray(rows)], ruler.norm)
    gaps = np.empty(len(probes.rows))
    gaps[probes.rows] = core_gaps(tree, loads, min_points, probes)[0][: len(gaps)]
    return ruler.eps_of(gaps)


def nearest(
    points: ArrayLike, queries: ArrayLike, metric: str = "euclidean", eps: float = math.inf
) -> tuple[Ints, Floats]:
    """Each query's nearest row, the lowest on a tie, and its distance; -1 and infinity beyond `eps`."""
    known, asked = np.asarray(points), np.asarray(queries)
    if known.ndim != 2 or asked.ndim != 2 or known.shape[1] != asked.shape[1]:
        raise ValueError(
            f"points and queries must be 2-D with the same columns, not {known.shape} and {asked.shape}"
        )
    index, gaps = np.full(len(asked), -1, np.int64), np.full(len(asked), np.inf)
    if not len(asked):
        return index, gaps
    space, ruler = embed(np.concatenate([asked, known]), metric)  # together, so that they share a scale
    bound = math.nextafter(EVERYTHING if eps == math.inf else ruler.limit(eps), math.inf)
    if len(known):
        tree, probes = (
            build_tree(space[len(asked) :], ruler.norm),
            build_tree(space[: len(asked)], ruler.norm),
        )

        def job(leaves: Indices) -> None:
            _nearest(tree, probes, leaves, bound, index, gaps, new_walk(tree))

        for_leaves(probes, job, 1, "Finding nearest points")
    return index, ruler.eps_of(gaps)


def _gaps_from(points: ArrayLike, row: int, metric: str) -> tuple[Floats, Ruler]:
    space, ruler = embed(points, metric)
    if not 0 <= row < len(space):
        raise ValueError(f"row must be from 0 to {len(space) - 1}, not {row}")
    return gaps_from(space, row, ruler), ruler


def gaps_from(space: Floats, row: int, ruler: Ruler) -> Floats:
    """Each row's gap to `row`, for points that `embed` has checked."""
    gaps = np.zeros(len(space))
    for column in space.T:
        sizes = np.abs(column - column[row])
        combine = np.maximum if ruler.norm == LARGEST else np.add
        combine(gaps, sizes * sizes if ruler.norm == SQUARES else sizes, out=gaps)
    return gaps


@lean_kernel
def _nearest(
    tree: Tree,
    probes: Tree,
    leaves: Indices,
    bound: float,
    index: Ints,
    gaps: Floats,
    walk: Walk,
) -> None:
    bounds, found = walk.bounds, walk.spare
    for home in leaves:
        start, size, _ = span(probes.nodes, signed(home))
        for lane in range(WIDTH):
            bounds[lane] = bound if lane < size else 0.0
        walk.stack[0], depth = 0, signed(1)
        while depth:
            leaf, lanes, depth = next_leaf(tree, probes.columns, start, walk, depth, None)
            first, _, filled = span(tree.nodes, leaf)
            while lanes:
                lane, lanes = take_lane(lanes)
                query = probes.rows[start + lane]
                leaf_gaps = point_gaps(tree.columns, first, probes.columns, start + lane, tree.norm)
                near = filled & below(leaf_gaps, bounds[lane])
                store(found, 0, leaf_gaps)
                while near:
                    other, near = take_lane(near)
                    gap, row = found[other], tree.rows[first + other]
                    if gap < gaps[query] or (gap == gaps[query] and row < index[query]):
                        gaps[query], index[query] = gap, row
                        bounds[lane] = np.nextafter(gap, np.inf)
