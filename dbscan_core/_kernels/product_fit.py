"""One Euclidean fit in so many columns that a tree rules nothing out: all pairs, by matrix products.

The products are float32 and only filter. A pair that their rounding leaves in doubt goes to the
neighbour rule.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dbscan_core._kernels.compiling import inlined, lean_kernel, unsigned
from dbscan_core._kernels.disjoint_set import flatten, unite, unite_pairs
from dbscan_core._kernels.kd_tree import MEASURED, Tree, measured_columns
from dbscan_core._kernels.simd import WIDTH, Vector, below, load, minus, plus, take_lane
from dbscan_core._kernels.traversal import point_rdists, widened
from dbscan_core.clustering import Clustering, in_row_order, number_clusters
from dbscan_core.metrics import Floats, Floats2, Indices, Indices2, Ints
from dbscan_core.parallel import checkpoint

COARSE_SQUARES = 1e-290  # smaller squares round too coarsely for the grid or for matrix products
WIDE = 12  # columns from which matrix products may beat the tree
_TILE = 768
_STRIPS = 8  # the fewest strips of rows, so that few products above the diagonal are wasted
Rough = Annotated[NDArray[np.float32], 2]


class _Tally(NamedTuple):
    weights: Ints
    missing: Ints  # the weight that each index still needs to be core
    root: Indices
    waiting: Indices2  # [pair, 2]: neighbours met before both were core, so few for each index


def fit_by_products(tree: Tree, bound: float, min_points: int, weights: Ints, most: int) -> Clustering:
    """`weights` go by index, and no index needs more than `most` neighbours."""
    size = len(weights)
    rough, squares = rough_points(tree, bound)
    waiting = np.empty((size * most, 2), np.int32)
    tally, count = _Tally(weights, min_points - weights, np.arange(size, dtype=np.int32), waiting), 0
    products = np.empty(_TILE * _TILE + WIDTH, np.float32)
    height = min(_TILE, max(size // _STRIPS // WIDTH, 8) * WIDTH)
    for top in range(0, size, height):
        ours = rough[top : top + height].copy()  # NumPy multiplies an array by itself more slowly
        for left in range(0, top + len(ours), _TILE):
            checkpoint("Comparing all pairs", (top / size) ** 2)
            theirs = rough[left : min(left + _TILE, top + height)]
            tile = products[: len(ours) * len(theirs)].reshape(len(ours), len(theirs))
            np.matmul(ours, theirs.T, out=tile)
            count = _tally(tree, bound, tile, top, left, squares, tally, count)
    is_core = tally.missing <= 0
    unite_pairs(tally.root, *waiting[:count][is_core[waiting[:count]].all(axis=1)].T.copy())
    flatten(tally.root, 0, size)
    labels = number_clusters(tree.rows, tally.root, is_core)
    for indices, others in waiting[:count].T, waiting[:count].T[::-1]:
        np.minimum.at(labels, indices[is_core[others]], labels[others[is_core[others]]])
    return in_row_order(tree.rows, labels, is_core)


def rough_points(tree: Tree, bound: float) -> tuple[Rough, Floats2]:
    """Centred float32 points in units of √bound, and lower and upper bounds on half their squared norms."""
    measured = measured_columns(tree)
    size, columns = len(tree.rows), len(measured)
    centre = np.median(measured[:, : size : 1 + size // 64], axis=1)
    rough, halves = np.empty((size, columns), np.float32), np.zeros(size + WIDTH)
    with np.errstate(all="ignore"):
        for start in range(0, size, _TILE):
            part = slice(start, min(start + _TILE, size))
            rough[part] = scaled = (measured[:, part].T - centre) / np.sqrt(bound)
            halves[part] = np.einsum("ij,ij->i", scaled, scaled) / 2
    too_far = ~(halves < 1e30)  # for float32: NaN leaves all their pairs in doubt
    rough[too_far[:size]], halves[too_far] = 0, np.nan
    error = (halves + 1) * (columns + 8) * np.finfo(np.float32).eps
    return rough, np.stack([halves - error, halves + error])


@inlined
def barred(tree: Tree, limits: Floats | None, first: int, index: int) -> Vector:
    """For the points from `first` on: infinity where the constraints part them from `index`, or else 0."""
    rdists, columns = plus(0.0, 0.0), tree.columns
    column = len(columns) - 1
    if limits is not None:
        while limits[column] != MEASURED:
            difference = minus(load(columns, column * columns.shape[1] + first), columns[column, index])
            rdists = widened(rdists, difference, column, tree.norm, limits)
            column -= 1
    return rdists


@lean_kernel
def _tally(
    tree: Tree,
    bound: float,
    tile: Rough,
    top: int,
    left: int,
    squares: Floats2,
    tally: _Tally,
    count: int,
) -> int:
    """Take in a tile's pairs, each once. Returns the new count of waiting pairs."""
    for row in range(len(tile)):
        index = top + row
        stop = min(left + tile.shape[1], index)
        for first in range(left, stop, WIDTH):
            # Half the squared distance is the two half squares less the product.
            products = load(tile, row * tile.shape[1] + first - left)
            near = ~below(0.5 - squares[0, unsigned(index)], minus(load(squares, first), products))
            near &= (1 << min(stop - first, WIDTH)) - 1
            near &= below(barred(tree, tree.limits, first, index), np.inf)
            if not near:
                continue
            sure = below(minus(load(squares[1], first), products), 0.5 - squares[1, unsigned(index)])
            if near & ~sure:
                near &= below(point_rdists(tree, first, tree.columns, index), bound)
            while near:
                lane, near = take_lane(near)
                one, other = unsigned(index), unsigned(first + lane)
                tally.missing[one] -= tally.weights[other]
                tally.missing[other] -= tally.weights[one]
                if tally.missing[one] > 0 or tally.missing[other] > 0:
                    tally.waiting[count, 0], tally.waiting[count, 1] = one, other
                    count += 1
                elif tally.root[one] != tally.root[other]:
                    unite(tally.root, index, first + lane)
    return count
