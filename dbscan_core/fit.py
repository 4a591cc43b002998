"""DBSCAN at one setting."""

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core.clustering import Clustering, in_row_order, number_clusters
from dbscan_core.compiling import lean_kernel, signed
from dbscan_core.density import neighbour_counts
from dbscan_core.lanes import WIDTH, below, take_lane
from dbscan_core.metrics import Flags, Floats, Indices, Ints, check_min_points, check_weights, embed
from dbscan_core.spanning import span_groups
from dbscan_core.tree import Tree, build_tree, for_leaves, node_ranges, padded
from dbscan_core.walk import Sieve, new_stack, next_leaf, point_gaps, span


def dbscan(
    points: ArrayLike,
    eps: float,
    min_points: int,
    metric: str = "euclidean",
    weights: ArrayLike | None = None,
) -> Clustering:
    """Cluster the rows of `points`, with the labels that scikit-learn gives.

    A row is core when the rows within `eps` of it, itself included, weigh at least `min_points`.
    Haversine takes (latitude, longitude) and `eps` in radians.
    """
    space, ruler = embed(points, metric)
    limit, min_points = ruler.limit(eps), check_min_points(min_points)
    return fit_on_tree(space, ruler.norm, limit, min_points, check_weights(weights, len(space)))


def fit_on_tree(points: Floats, norm: int, limit: float, min_points: int, weights: Ints | None) -> Clustering:
    tree = build_tree(points, norm)
    size, bound = len(points), float(np.nextafter(limit, np.inf))
    is_core = neighbour_counts(tree, weights, min_points, limit) >= min_points
    # With every link equally long, a group's search ends at the first one it finds.
    core = padded(tree, np.inf)
    core[:size][is_core] = limit
    root = np.arange(size, dtype=np.int32)
    span_groups(tree, core, root, bound)
    labels = number_clusters(tree.rows, root, is_core)
    cores = node_ranges(tree, core)
    sieve = Sieve(core, cores, cores)

    def job(leaves: Indices) -> None:
        _label_borders(tree, leaves, sieve, is_core, bound, labels, np.empty(WIDTH), new_stack(tree))

    for_leaves(tree, job, WIDTH, "Finding borders")
    return in_row_order(tree.rows, labels, is_core)


@lean_kernel
def _label_borders(
    tree: Tree,
    leaves: Indices,
    sieve: Sieve,
    is_core: Flags,
    bound: float,
    labels: Indices,
    bounds: Floats,
    stack: Indices,
) -> None:
    for home in leaves:
        start, size, _ = span(tree.nodes, home)
        for lane in range(WIDTH):
            bounds[lane] = bound if lane < size and not is_core[start + lane] else 0.0
        stack[0], depth = 0, signed(1)
        while depth:
            leaf, lanes, depth = next_leaf(tree, tree.columns, start, bounds, stack, depth, sieve)
            first, _, filled = span(tree.nodes, leaf)
            while lanes:
                lane, lanes = take_lane(lanes)
                near = filled & below(
                    point_gaps(tree.columns, first, tree.columns, start + lane, tree.norm), bound
                )
                while near:
                    other, near = take_lane(near)
                    if is_core[first + other]:
                        labels[start + lane] = min(labels[start + lane], labels[first + other])
