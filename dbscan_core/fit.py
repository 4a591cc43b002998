"""DBSCAN at one setting."""

import math

from numpy.typing import ArrayLike

from dbscan_core._kernels.block_fit import fit_in_blocks
from dbscan_core._kernels.core_distances import most_neighbours, weights_by_index
from dbscan_core._kernels.distances import as_distances
from dbscan_core._kernels.grid_fit import fit_on_grid
from dbscan_core._kernels.kd_tree import build_tree
from dbscan_core._kernels.product_fit import COARSE_SQUARES, WIDE, fit_by_products
from dbscan_core._kernels.tree_fit import fit_on_tree, share_compared
from dbscan_core.clustering import Clustering
from dbscan_core.constraints import Constraints
from dbscan_core.metrics import SQUARES, check_min_points, check_weights, embed

_GRID_MIN_POINTS = 1000  # above this, counting through whole cells is slower than the tree
_WAITING_PAIRS = 2**26  # the pairs that `fit_by_products` may store, or one for each value if more


def dbscan(
    points: ArrayLike,
    eps: float,
    min_points: int,
    metric: str = "euclidean",
    weights: ArrayLike | None = None,
    constraints: Constraints | None = None,
) -> Clustering:
    """Cluster the rows of `points`, with the labels that scikit-learn gives.

    Parameters
    ----------
    points : array-like of shape (rows, columns)
        Finite numbers. Haversine takes (latitude, longitude) in radians.
    eps : float
        Rows at most this far apart are neighbours. Under haversine it is in radians.
    min_points : int
        A row is core when its neighbours, itself included, weigh at least this much.
    metric : {"euclidean", "manhattan", "chebyshev", "cosine", "haversine", "precomputed"}
        How distance is measured. Under "precomputed", `points` is a square matrix of distances, dense or
        sparse. A pair that is infinite, or that a sparse matrix does not store, is never near.
    weights : array-like of shape (rows,), optional
        Whole numbers from 0, which count as repeated rows.
    constraints : Constraints, optional
        Limits on extra columns, and groups, that neighbours must also keep to.

    Returns
    -------
    Clustering
        Each row's label, and whether it is core.

    Raises
    ------
    InvalidArgument
        A ValueError that names the argument at fault.

    Examples
    --------
    >>> dbscan([[0], [1], [2], [10], [11], [12], [30]], eps=1, min_points=3).labels.tolist()
    [0, 0, 0, 1, 1, 1, -1]
    """
    if distances := as_distances(points, metric, constraints):
        loads = check_weights(weights, distances.size)
        return fit_in_blocks(distances, eps, check_min_points(min_points), loads)
    space, ruler = embed(points, metric)
    bound = math.nextafter(ruler.limit(eps), math.inf)  # kernels ask only whether a distance is under it
    min_points, loads = check_min_points(min_points), check_weights(weights, len(space))
    rows, columns = space.shape
    euclidean = ruler.norm == SQUARES and bound > COARSE_SQUARES
    plane = euclidean and columns == 2 and loads is None and min_points <= _GRID_MIN_POINTS
    if plane and constraints is None and (result := fit_on_grid(space, bound, min_points)):
        return result
    tree, most = build_tree(space, ruler.norm, constraints), most_neighbours(loads, min_points, rows)
    wide = euclidean and columns >= WIDE and most <= max(columns, _WAITING_PAIRS // rows)
    break_even = 0.02 + 0.4 / columns  # measured: if the tree compares a larger share, products are faster
    if wide and share_compared(tree, bound, min_points, loads, break_even) > break_even:
        return fit_by_products(tree, bound, min_points, weights_by_index(tree.rows, loads), most)
    return fit_on_tree(tree, bound, min_points, loads, most)
