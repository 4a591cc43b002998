"""One fit from neighbours that come a block of rows at a time, as they do from `Distances`.

Unlike the k-d tree's fits, it takes any weights, and neighbours that are so in one direction only.
"""

from typing import Any

import numpy as np

from dbscan_core._kernels.disjoint_set import flatten, unite_pairs
from dbscan_core._kernels.distances import BLOCK_ROWS, Distances, is_sparse
from dbscan_core.clustering import Clustering, in_row_order, number_clusters
from dbscan_core.metrics import LARGEST, SQUARES, SUM, Floats, Indices, Ints, embed
from dbscan_core.neighbours import rdists_between
from dbscan_core.parallel import run_chunks

_POWERS = {SQUARES: 2, SUM: 1, LARGEST: np.inf}
_KEPT_PAIRS = 256  # for each row. A block with more is measured a second time, so that memory stays linear.


class PointPairs:
    """The neighbours among ordinary points. SciPy's tree proposes them, and the neighbour rule decides.

    With a `power`, the distance is Minkowski's. The rule does not cover that, so SciPy's tree decides.
    """

    batch = BLOCK_ROWS

    def __init__(self, points: Floats, metric: str, power: float | None = None) -> None:
        from scipy.spatial import KDTree

        space, self._ruler = embed(points, "manhattan" if power else metric)
        space = points if power else space
        self.order = KDTree(space).indices.astype(np.int32)  # a block of near points is searched faster
        self._tree, self.size, self._power = KDTree(space[self.order]), len(space), power

    def within(self, start: int, stop: int, eps: float) -> Any:
        from scipy.sparse import csr_array

        tree, limit, norm = self._tree, self._ruler.limit(eps), self._ruler.norm
        radius = eps if self._power else 1.001 * (limit**0.5 if norm == SQUARES else limit)
        power, some = self._power or _POWERS[norm], type(tree)(tree.data[start:stop])
        pairs = some.sparse_distance_matrix(tree, radius, power, output_type="ndarray")
        if not self._power:
            pairs = pairs[rdists_between(tree.data, pairs["i"] + start, pairs["j"], norm) <= limit]
        return csr_array((np.full(len(pairs), True), (pairs["i"], pairs["j"])), (stop - start, self.size))

    def are_mutual(self, a: Ints, b: Ints, eps: float) -> bool:
        return True


def fit_in_blocks(
    source: Distances | PointPairs, eps: float, min_points: int, weights: Floats | Ints | None
) -> Clustering:
    size, rows = source.size, source.order
    is_core, root, kept, waiting = np.empty(size, np.bool_), np.arange(size, dtype=np.int32), {}, []

    def weigh(start: int, stop: int) -> None:
        near = source.within(start, stop, eps)
        if is_sparse(near) or weights is not None or np.count_nonzero(near) <= _KEPT_PAIRS * (stop - start):
            a, b = _pairs(near, start)
            totals = np.bincount(a - start, minlength=stop - start)
            if weights is not None:  # row by row, which rounds as scikit-learn does
                totals = np.array([part.sum() for part in np.split(weights[rows[b]], totals.cumsum()[:-1])])
            if len(a) <= _KEPT_PAIRS * (stop - start):
                kept[start] = a, b
        else:
            totals = np.array([np.count_nonzero(flags) for flags in near])
        is_core[start:stop] = totals >= min_points

    def link(start: int, stop: int) -> None:
        if start in kept:
            a, b = kept.pop(start)
        else:
            near = source.within(start, stop, eps)
            if not is_sparse(near):  # most of so many pairs are in one group already
                groups = root[root]
                near &= groups != groups[start:stop, None]
            a, b = _pairs(near, start)
        is_new = is_core[a] & (root[a] != root[b])
        a, b = a[is_new], b[is_new]
        joins = is_core[b] & source.are_mutual(a, b, eps)
        unite_pairs(root, a[joins], b[joins])
        waiting.append((a[~joins], b[~joins]))

    run_chunks(weigh, size, source.batch, "Measuring density")
    run_chunks(link, size, source.batch, "Linking clusters")
    flatten(root, 0, size)
    a, b = map(np.concatenate, zip(*waiting, strict=True))
    one_way = is_core[b]
    labels = number_clusters(rows, _lowest_to_reach(root, a[one_way], b[one_way]), is_core)
    np.minimum.at(labels, b[~one_way], labels[a[~one_way]])
    return in_row_order(rows, labels, is_core)


def _pairs(near: Any, start: int) -> tuple[Indices, Indices]:
    a, b = near.nonzero() if is_sparse(near) else np.divmod(np.flatnonzero(near), near.shape[1])
    return (a + start).astype(np.int32), b.astype(np.int32)


def _lowest_to_reach(root: Indices, a: Indices, b: Indices) -> Indices:
    """As in scikit-learn, a group joins the lowest that reaches it by one-way links from `a` to `b`."""
    lowest, a, b = root.copy(), root[a], root[b]
    while (lowest[a] < lowest[b]).any():
        np.minimum.at(lowest, b, lowest[a])
        lowest = lowest[lowest]
    return lowest[root]
