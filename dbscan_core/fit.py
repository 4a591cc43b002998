"""DBSCAN at one setting."""

import math

from numpy.typing import ArrayLike

from dbscan_core.clustering import Clustering
from dbscan_core.grid_fit import fit_on_grid
from dbscan_core.metrics import SQUARES, check_min_points, check_weights, embed
from dbscan_core.tree_fit import fit_on_tree

_GRID_MIN_POINTS = 1000  # above this, counting through whole cells is slower than the tree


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
    bound = math.nextafter(ruler.limit(eps), math.inf)  # kernels ask only whether a gap is under it
    min_points, loads = check_min_points(min_points), check_weights(weights, len(space))
    result = None
    if ruler.norm == SQUARES and space.shape[1] == 2 and loads is None and min_points <= _GRID_MIN_POINTS:
        result = fit_on_grid(space, bound, min_points)
    return result or fit_on_tree(space, ruler.norm, bound, min_points, loads)
