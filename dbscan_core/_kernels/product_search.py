"""Nearest points in so many columns that a tree rules out little: by rows of float32 matrix products.

A product bounds a distance from both sides. Only the few pairs whose bounds leave them among the nearest
are measured by the neighbour rule, so the results are exact.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core._kernels.core_distances import Lists, core_rdists, weights_by_index
from dbscan_core._kernels.kd_tree import Tree, measured_columns, padded
from dbscan_core._kernels.nearest import Found, insert
from dbscan_core._kernels.product_fit import COARSE_SQUARES, WIDE, Rough, barred, rough_points
from dbscan_core._kernels.simd import WIDTH, below, differ, larger, load, minus, plus, store, take_lane, times
from dbscan_core._kernels.tree_fit import share_compared
from dbscan_core.metrics import EVERYTHING, SQUARES, Floats, Floats2, Indices, Ints
from dbscan_core.parallel import THREADS, checkpoint, run_chunks

_TILE = 2**23  # the number of products held at once
_FEWEST_QUERIES, _MOST_QUERIES = 64, 384  # the range of rows in which a matrix product is efficient
_LISTED = 2**24  # the neighbours that lists may hold, if that is more than the points take


class _Space(NamedTuple):
    points: Floats2  # by input row
    squares: Floats2  # as `rough_points` gives them
    unit: float  # turns half a rough squared distance into a true one


class _Links(NamedTuple):
    """By index. A link leads to another group, and is no shorter than either end's core distance."""

    core: Floats
    group: Floats  # equal for points that may not link; NaN for no such rule


def share_searched(tree: Tree, k: int, enough: float = 1.0) -> float:
    """About the share of all points that a search of the tree for `k` neighbours meets, up to `enough`."""
    count = min(2 + len(tree.rows) // 10_000, 12)
    sample = tree.leaves[np.arange(1, 2 * count, 2) * len(tree.leaves) // (2 * count)]
    rdists = core_rdists(tree, None, k, tree._replace(leaves=np.unique(sample)))[0]
    rdists = rdists[rdists < np.inf]
    bound = float(np.quantile(rdists, 0.75)) if len(rdists) else EVERYTHING
    return share_compared(tree, bound, len(tree.rows), None, enough)


def can_use_products(rows: int, columns: int, norm: int, k: int) -> bool:
    return norm == SQUARES and columns >= WIDE and k <= max(columns, _LISTED // rows)


def products_are_faster(tree: Tree, k: int) -> bool:
    columns = len(measured_columns(tree))
    break_even = 0.02 + 5 / columns  # measured: if the tree compares a larger share, products are faster
    return can_use_products(len(tree.rows), columns, tree.norm, k) and (
        share_searched(tree, k, break_even) > break_even
    )


class ProductSearch:
    """Searches among the points of a tree, by index."""

    def __init__(self, tree: Tree, points: Floats2) -> None:
        sample = points[:: 1 + len(points) // 64]
        squares = np.square(sample - np.median(sample, axis=0)).sum(axis=1)
        squares = squares[squares > COARSE_SQUARES]
        typical = float(np.median(squares)) if len(squares) else 1.0
        self.tree, (self.rough, halves) = tree, rough_points(tree, typical)
        self.space = _Space(points, halves, 2 * typical)
        self.batch = min(max(_TILE // len(points), _FEWEST_QUERIES), _MOST_QUERIES, len(points))
        self.products = np.zeros(self.batch * len(points) + WIDTH, np.float32)

    def nearest(self, k: int) -> Found:
        size = len(self.tree.rows)
        found, links = Found.empty(size, k), _Links(padded(self.tree, 0), padded(self.tree, np.nan))
        for start in range(0, size, self.batch):
            checkpoint("Measuring density", start / size)
            queries = np.arange(start, min(start + self.batch, size), dtype=np.int32)
            self._search(queries, links, Found._make(part[start : start + self.batch] for part in found))
        return found

    def core_rdists(self, weights: Ints | None, min_points: int, most: int) -> tuple[Floats, Lists]:
        """As `core_distances.core_rdists`, where no point needs more than `most` neighbours."""
        indices, rdists = self.nearest(most)
        reached = weights_by_index(self.tree.rows, weights)[indices].cumsum(axis=1) >= min_points
        core = padded(self.tree, np.inf)
        core[: len(rdists)] = rdists.min(axis=1, where=reached, initial=np.inf)
        sizes = np.count_nonzero((rdists <= core[: len(rdists), None]) & (indices >= 0), axis=1)
        return core, Lists(indices, sizes.astype(np.int32))

    def shortest_links(self, queries: Indices, core: Floats, group: Floats) -> Found:
        """The shortest link to another group from each of at most `batch` points."""
        found = Found.empty(len(queries), 1)
        self._search(queries, _Links(core, group), found)
        return found

    def _search(self, queries: Indices, links: _Links, found: Found) -> None:
        tile = self.products[: len(queries) * len(self.rough)].reshape(len(queries), -1)
        np.matmul(self.rough[queries], self.rough.T, out=tile)
        scan = partial(_scan, self.tree, self.space, links, tile, queries, found)
        run_chunks(lambda *part: scan(np.empty(WIDTH), *part), len(queries), 1 + self.batch // (4 * THREADS))


@inlined
def _rdist(points: Floats2, one: int, other: int) -> float:
    rdist = 0.0
    for column in range(points.shape[1]):
        difference = points[unsigned(one), column] - points[unsigned(other), column]
        rdist += difference * difference
    return rdist


@lean_kernel
def _scan(
    tree: Tree,
    space: _Space,
    links: _Links,
    tile: Rough,
    queries: Indices,
    found: Found,
    spare: Floats,
    start: int,
    stop: int,
) -> None:
    """First rank the upper bounds. Then measure each point whose lower bound is under the last of those."""
    size, last = tile.shape[1], found.rdists.shape[1] - 1
    for query in range(start, stop):
        index, bound = signed(queries[query]), np.inf
        for side in range(1, -1, -1):
            squares = space.squares[side]
            limit = bound / space.unit - squares[index]
            for first in range(0, size, WIDTH):
                halves = minus(load(squares, first), load(tile, query * size + first))
                near = ~below(limit, halves)
                if not near & (1 << WIDTH) - 1:
                    continue
                floor = larger(
                    larger(load(links.core, first), links.core[index]),
                    barred(tree, tree.limits, first, index),
                )
                rough = times(plus(halves, squares[index]), space.unit)
                near &= below(larger(rough, floor), bound) & (1 << min(size - first, WIDTH)) - 1
                if side:
                    near &= below(rough, np.inf)  # NaN is no upper bound
                if links.group[index] == links.group[index]:
                    near &= differ(load(links.group, first), links.group[index])
                store(spare, 0, larger(rough, floor) if side else floor)
                while near:
                    lane, near = take_lane(near)
                    length = spare[lane]
                    if not side:
                        length = max(length, _rdist(space.points, tree.rows[index], tree.rows[first + lane]))
                    insert(found, query, length, first + lane)
                    bound = min(bound, found.rdists[query, last])
                limit = bound / space.unit - squares[index]
            if side:
                bound = np.nextafter(bound, np.inf)
                for rank in range(last + 1):
                    found.indices[query, rank], found.rdists[query, rank] = -1, np.inf
