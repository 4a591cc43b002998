"""DBSCAN at every eps, for one min_points."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core._kernels.anchors import find_anchors
from dbscan_core._kernels.boruvka import Links, span_groups
from dbscan_core._kernels.compiling import lean_kernel, signed, unsigned
from dbscan_core._kernels.core_distances import core_rdists, most_neighbours, weights_by_index
from dbscan_core._kernels.disjoint_set import find
from dbscan_core._kernels.distances import Distances, as_distances
from dbscan_core._kernels.kd_tree import build_tree
from dbscan_core._kernels.product_search import (
    ProductSearch,
    can_use_products,
    products_are_faster,
    share_searched,
)
from dbscan_core.clustering import Clustering, in_row_order, number_clusters
from dbscan_core.constraints import Constraints
from dbscan_core.metrics import (
    METRIC_RECORDS,
    SQUARES,
    Floats,
    Indices,
    Indices2,
    Ints,
    InvalidArgument,
    check_min_points,
    check_weights,
    embed,
)

# Seconds measured on two cores. The tree takes the first for each column of a pair that it compares.
# Matrix products take the second for each pair, and the third for each of its columns.
_TREE_SECONDS, _PAIR_SECONDS, _PRODUCT_SECONDS = 1.5e-10, 1e-9, 1e-11
_USUAL_MIN_POINTS = 10


class Edges(NamedTuple):
    """From `eps` on, rows `a` and `b` are core points of one cluster."""

    a: Ints
    b: Ints
    eps: Floats


class Profile(NamedTuple):
    clusters: Ints
    noise_share: Floats  # of the rows
    largest_share: Floats  # of the core points; 0 where there are none


class Hierarchy:
    """DBSCAN at every eps, for one min_points.

    It is built once, and then gives what `dbscan` would at any eps. Any number of threads may read it.
    Distances are in the units of eps, with infinity for "never".

    Parameters
    ----------
    points, min_points, metric, weights, constraints
        As for `dbscan`, except that a precomputed matrix must be symmetric.

    Examples
    --------
    >>> hierarchy = Hierarchy([[0], [1], [2], [10], [11], [12], [30]], min_points=3)
    >>> [hierarchy.cut(eps).n_clusters for eps in (0.5, 1, 20)]
    [0, 2, 1]
    """

    def __init__(
        self,
        points: ArrayLike,
        min_points: int,
        metric: str = "euclidean",
        weights: ArrayLike | None = None,
        constraints: Constraints | None = None,
    ) -> None:
        self.min_points, self.metric = check_min_points(min_points), metric
        self._anchors = self._links = Links.empty(0)
        if distances := as_distances(points, metric, constraints):
            self._build_in_blocks(distances, weights)
            return
        space, self._ruler = embed(points, metric)
        self.weights = loads = check_weights(weights, len(space))
        tree = build_tree(space, self._ruler.norm, constraints)
        most = most_neighbours(loads, self.min_points, len(space))
        products = ProductSearch(tree, space) if products_are_faster(tree, most) else None
        core, lists = (
            products.core_rdists(loads, self.min_points, most)
            if products
            else core_rdists(tree, loads, self.min_points, tree)
        )
        self._rows, self._core = tree.rows, core[: len(space)]
        if core.min() < np.inf:  # or else no point is ever core
            parts, parents = find_anchors(tree, core, lists, most)
            del lists  # first, so that its memory serves again: new pages are slow to get
            self._anchors = Links(*map(np.concatenate, zip(*parts, strict=True)))
            del parts
            # No link from a point is shorter than its core distance, so those to parents are in the tree.
            links = span_groups(products or tree, core, parents, self._anchors)
            self._links = _parents_first(parents, self._core, links)

    def cut(self, eps: float) -> Clustering:
        """The result of DBSCAN at one eps, in a few passes over the rows.

        Parameters
        ----------
        eps : float
            Finite and above zero.

        Returns
        -------
        Clustering
            The same as `dbscan` gives.

        Examples
        --------
        >>> Hierarchy([[0], [1], [3], [9]], min_points=2).cut(2).labels.tolist()
        [0, 0, 0, -1]
        """
        limit = self._ruler.limit(eps)
        is_core = self._core <= limit
        root = np.arange(len(is_core), dtype=np.int32)
        _follow_links(self._links, limit, root)
        labels = number_clusters(self._rows, root, is_core)
        _follow_anchors(self._anchors, limit, labels)
        return in_row_order(self._rows, labels, is_core)

    @cached_property
    def core_distances(self) -> Floats:
        """The least eps at which each row is core.

        Examples
        --------
        >>> Hierarchy([[0], [1], [3], [9]], min_points=2).core_distances.tolist()
        [1.0, 1.0, 2.0, 6.0]
        """
        return self._by_row(self._core)

    @cached_property
    def k_distances(self) -> Floats:
        """The core distances, sorted: the k-distance curve.

        Examples
        --------
        >>> Hierarchy([[9], [0], [1], [3]], min_points=2).k_distances.tolist()
        [1.0, 1.0, 2.0, 6.0]
        """
        return _frozen(np.sort(self.core_distances))

    @cached_property
    def join_distances(self) -> Floats:
        """The least eps at which each row is not noise.

        Examples
        --------
        >>> Hierarchy([[0], [1], [3], [9]], min_points=3).join_distances.tolist()
        [2.0, 2.0, 2.0, 6.0]
        """
        return self._by_row(self._join_rdists())

    def first_neighbours(self) -> Indices:
        """For each row, the core point through which it first stops being noise. That may be itself.

        Examples
        --------
        >>> Hierarchy([[0], [1], [2], [9]], min_points=3).first_neighbours().tolist()
        [1, 1, 1, 2]
        """
        first = self._anchors.pick(
            np.flatnonzero(self._anchors.rdist == self._join_rdists()[self._anchors.a])
        )
        rows = np.arange(len(self._rows), dtype=np.int32)
        rows[self._rows[first.a]] = self._rows[first.b]
        return rows

    def edges(self) -> Edges:
        """The minimum spanning tree of mutual reachability, shortest edge first.

        Under constraints it is a forest: rows that no eps joins have no edge, so all lengths are finite.

        Returns
        -------
        Edges
            The rows `a` and `b` at the ends of each edge, and its length `eps`.

        Examples
        --------
        >>> Hierarchy([[0], [1], [3], [9]], min_points=2).edges().eps.tolist()
        [1.0, 2.0, 6.0]
        """
        a, b, rdists = self._sorted_links()
        return Edges(
            self._rows[a].astype(np.int64), self._rows[b].astype(np.int64), self._ruler.eps_of(rdists)
        )

    def profile(self, eps_values: ArrayLike) -> Profile:
        """What a cut at each of `eps_values` would count, without making the cuts.

        Parameters
        ----------
        eps_values : array-like
            Numbers from zero, in any order.

        Returns
        -------
        Profile
            At each value: the number of `clusters`, the `noise_share` of the rows, and the largest
            cluster's share of the core points, `largest_share`.

        Examples
        --------
        >>> Hierarchy([[0], [1], [3], [9]], min_points=2).profile([1, 2]).noise_share.tolist()
        [0.5, 0.25]
        """
        if not (np.asarray(eps_values, np.float64) >= 0).all():
            raise InvalidArgument("eps values must be numbers, zero or more")
        limits = self._ruler.limits(eps_values)
        *steps, largest = self._steps
        cores, joined, links = (np.searchsorted(rdists, limits, side="right") for rdists in steps)
        size = len(self._rows)
        return Profile(
            cores - links, (size - joined) / size, largest[links] * (cores > 0) / np.maximum(cores, 1)
        )

    @property
    def nbytes(self) -> int:
        """The memory held, with room for the curves that are computed on first use.

        Examples
        --------
        >>> Hierarchy([[0], [1], [3], [9]], min_points=2).nbytes < 1000
        True
        """
        arrays = self._rows, self._core, *self._anchors, *self._links
        return sum(array.nbytes for array in arrays) + (52 if self.weights is None else 60) * len(self._rows)

    @staticmethod
    def bytes_needed(rows: int, columns: int, min_points: int) -> int:
        """About the most memory that building takes, beyond the points themselves.

        Parameters
        ----------
        rows, columns : int
            The shape of the points.
        min_points : int
            As for `dbscan`.

        Returns
        -------
        int
            A number of bytes.

        Examples
        --------
        >>> Hierarchy.bytes_needed(1_000_000, 2, min_points=10) < 300e6
        True
        """
        anchors = min(min_points, 0.35 * math.log2(1 + columns) * math.log2(1 + min_points))  # as measured
        is_wide = can_use_products(rows, columns, SQUARES, min_points)
        fixed, products = (55_000_000, 400 + 4 * columns + 30 * min_points) if is_wide else (20_000_000, 0)
        return int(fixed + rows * (80 + 20 * columns + 32 * anchors + products))

    def _build_in_blocks(self, distances: Distances, weights: ArrayLike | None) -> None:
        size, self._ruler = distances.size, distances.ruler
        self.weights = loads = check_weights(weights, size)
        self._rows, self._core = rows, core = np.arange(size, dtype=np.int32), np.full(size, np.inf)
        a, b, lengths = distances.near_links(most_neighbours(loads, self.min_points, size))
        distances.check_symmetry()
        before = np.append(0, weights_by_index(b, loads).cumsum())
        is_enough = before[1:] - before[np.searchsorted(a, rows)][a] >= self.min_points
        np.minimum.at(core, a[is_enough], lengths[is_enough])
        reach = np.maximum(lengths, core[b])
        self._anchors = Links(a, b, reach).pick(np.flatnonzero(reach < core[a]))
        parents = rows.copy()
        parents[self._anchors.a] = self._anchors.b
        self._links = _parents_first(parents, core, span_groups(distances, core, parents, self._anchors))

    @cached_property
    def _steps(self) -> tuple[Floats, Floats, Floats, Indices]:
        """The sorted limits at which points turn core, join and link; the largest cluster after each link."""
        links, size = self._sorted_links(), len(self._rows)
        largest = np.ones(len(links.rdist) + 1, np.int32)
        _track_largest(links, np.arange(size, dtype=np.int32), np.ones(size, np.int32), largest)
        return np.sort(self._core), np.sort(self._join_rdists()), links.rdist, largest

    def _by_index(self) -> tuple[Indices, Links, Floats]:
        """Rows, edges and core distances in the k-d tree's order, in which the cluster tree builds faster."""
        a, b, rdists = self._sorted_links()
        return self._rows, Links(a, b, self._ruler.eps_of(rdists)), self._ruler.eps_of(self._core)

    def _sorted_links(self) -> Links:
        finite = np.count_nonzero(self._links.rdist < np.inf)  # the rest are from points that are never core
        return self._links.pick(np.argsort(self._links.rdist)[:finite])

    def _join_rdists(self) -> Floats:
        rdists = self._core.copy()
        np.minimum.at(rdists, self._anchors.a, self._anchors.rdist)
        return rdists

    def _by_row(self, rdists: Floats) -> Floats:
        distances = np.empty_like(rdists)
        distances[self._rows] = self._ruler.eps_of(rdists)
        return _frozen(distances)


def estimate_seconds(
    rows: int, columns: int, metric: str = "euclidean", points: ArrayLike | None = None
) -> float:
    """About the time to build a hierarchy on two cores.

    Parameters
    ----------
    rows, columns : int
        The shape of the points.
    metric : str, default "euclidean"
        As for `dbscan`.
    points : array-like of shape (rows, columns), optional
        The points themselves, for a short trial search. Without them the estimate is that for data with
        no structure, which in ten columns or more can take many times as long as data with clusters.

    Returns
    -------
    float
        A number of seconds.

    Examples
    --------
    >>> estimate_seconds(100_000, 2) < 1 < estimate_seconds(100_000, 50)
    True
    """
    norm, compared = METRIC_RECORDS[metric].norm, min(rows, 60 * 2.0 ** min(0.7 * columns, 60))
    # A trial search is worth its time only where the build may take more than a second.
    if points is not None and compared * rows * columns * _TREE_SECONDS > 1:
        compared = rows * share_searched(build_tree(embed(points, metric)[0], norm), _USUAL_MIN_POINTS)
    searching = compared * columns * _TREE_SECONDS
    if can_use_products(max(rows, 1), columns, norm, _USUAL_MIN_POINTS):
        searching = min(searching, rows * (_PAIR_SECONDS + columns * _PRODUCT_SECONDS))
    return rows * (1e-6 + 2e-8 * columns + searching)


def _frozen(array: Floats) -> Floats:
    array.flags.writeable = False
    return array


def _parents_first(parents: Indices, core: Floats, links: Links) -> Links:
    """The whole forest as links from child `a` to parent `b`, a parent's link before its children's."""
    size = len(parents)
    count = np.count_nonzero(parents != np.arange(size, dtype=np.int32)) + len(links.a)
    ordered = Links.empty(int(count))
    ends = np.zeros((size, 3), np.int32)
    _peel(parents, core, links, ends, ordered)
    return ordered


@lean_kernel
def _peel(parents: Indices, core: Floats, links: Links, ends: Indices2, ordered: Links) -> None:
    """Order the links by removing leaves. `ends` has a point's degree, and XORs of neighbours and links."""
    size = len(parents)
    for link in range(size + len(links.a)):
        a, b = (link, parents[link]) if link < size else (signed(links.a[link - size]), links.b[link - size])
        if a != b:
            ends[a, 0] += 1
            ends[a, 1] ^= b
            ends[a, 2] ^= link
            ends[b, 0] += 1
            ends[b, 1] ^= a
            ends[b, 2] ^= link
    slot = len(ordered.a)
    for index in range(size):
        tip = index
        while tip <= index and ends[tip, 0] == 1:
            parent, link = ends[tip, 1], ends[tip, 2]
            slot -= 1
            ordered.a[slot], ordered.b[slot] = tip, parent
            ordered.rdist[slot] = core[link] if link < size else links.rdist[link - size]
            ends[tip, 0] = 0
            ends[parent, 0] -= 1
            ends[parent, 1] ^= tip
            ends[parent, 2] ^= link
            tip = parent


@lean_kernel
def _follow_links(links: Links, limit: float, root: Indices) -> None:
    for link in range(len(links.a)):
        child, parent = unsigned(links.a[link]), unsigned(links.b[link])
        root[child] = root[parent if links.rdist[link] <= limit else child]


@lean_kernel
def _follow_anchors(anchors: Links, limit: float, labels: Indices) -> None:
    for link in range(len(anchors.a)):
        index, anchor = unsigned(anchors.a[link]), unsigned(anchors.b[link])
        labels[index] = min(labels[index], labels[anchor if anchors.rdist[link] <= limit else index])


@lean_kernel
def _track_largest(links: Links, root: Indices, sizes: Indices, largest: Indices) -> None:
    for link in range(len(links.a)):
        one, other = find(root, signed(links.a[link])), find(root, signed(links.b[link]))
        if sizes[one] < sizes[other]:
            one, other = other, one
        root[other] = one
        sizes[one] += sizes[other]
        largest[link + 1] = max(largest[link], sizes[one])
