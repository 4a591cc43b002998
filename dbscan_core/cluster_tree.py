"""The cluster tree of a hierarchy, and HDBSCAN's clusters in it.

After Campello, Moulavi, Zimek and Sander (2015). Edges of equal length are cut together, so nothing
but the numbers of clusters and branches depends on the order of the rows.
"""

import math
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core._kernels.condensing import build_linkage, choose, condense, find_least, label_rows
from dbscan_core.clustering import NOISE, Clustering, in_row_order, number_clusters
from dbscan_core.hierarchy import Hierarchy
from dbscan_core.metrics import Floats, Indices, Ints, InvalidArgument, check_count
from dbscan_core.parallel import map_chunks, take

SELECTIONS = ("eom", "leaf")


class ClusterTree:
    """How the clusters of a hierarchy merge as eps grows. Any number of threads may read it.

    Parameters
    ----------
    hierarchy : Hierarchy
        Sizes in the tree are sums of its weights. Where its constraints keep rows apart at every eps,
        their trees hang from the root by infinite edges, so a whole group can be one cluster.

    Attributes
    ----------
    order : ndarray of shape (rows,)
        The rows, in an order that keeps every cluster together, at any eps and any smallest size.
    reachability : ndarray of shape (rows,)
        The reachability plot: for each entry of `order`, the least eps at which it shares a cluster of
        core points with the entry before it. The first is infinite.
    largest_split : int
        The largest `min_cluster_size` at which the tree splits, or 0 if it never does.

    Examples
    --------
    >>> tree = ClusterTree(Hierarchy([[0], [1], [2], [6], [10], [11], [12]], min_points=2))
    >>> tree.largest_split
    3
    >>> tree.condense(3).select().clustering.labels.tolist()
    [0, 0, 0, -1, 1, 1, 1]
    """

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._linkage = build_linkage(*hierarchy._by_index(), hierarchy.weights)
        self.order, self.reachability = self._linkage.rows, self._linkage.height
        self.largest_split = int(self._linkage.size[1:].max(initial=0))
        self._positions = np.empty_like(self.order)
        self._positions[self.order] = np.arange(len(self.order), dtype=np.int32)

    def condense(self, min_cluster_size: int) -> "CondensedTree":
        """The tree without its parts that weigh less than `min_cluster_size`, in one pass over the rows."""
        return CondensedTree(self, check_count(min_cluster_size, "min_cluster_size"))

    def labels_below(self, eps: float, min_cluster_size: int) -> Ints:
        """The parts that edges shorter than `eps` leave, or -1 for those that weigh too little."""
        if not (isinstance(eps, Real) and eps >= 0):
            raise InvalidArgument(f"the distance of the cut must be a number from zero, not {eps!r}")
        part = np.cumsum(self.reachability >= eps, dtype=np.int32) - 1
        # The copies that a weight stands for are not linked until they are core.
        weights = np.where(self._linkage.core < eps, np.diff(self._linkage.before), 1)
        is_large = np.bincount(part, weights)[part] >= check_count(min_cluster_size, "min_cluster_size")
        return in_row_order(self.order, number_clusters(self.order, part, is_large), is_large).labels

    @property
    def nbytes(self) -> int:
        return self._positions.nbytes + sum(array.nbytes for array in self._linkage)


class CondensedTree:
    """The branches of a cluster tree that have a given size or more, from `ClusterTree.condense`.

    As eps falls, a branch is born where its parent splits, loses rows, and ends by splitting or by
    becoming too small. It exists where `end <= eps < birth`. The root is branch 0, and parents come first.

    Attributes
    ----------
    parent : ndarray of shape (branches,)
        -1 for the root.
    birth, end : ndarray of shape (branches,)
        Values of eps. The root is born at infinity, and so are separate trees under it.
    start, stop : ndarray of shape (branches,)
        A branch's rows at birth are `tree.order[start:stop]`.
    size : ndarray of shape (branches,)
        Their weight.

    Examples
    --------
    >>> condensed = ClusterTree(Hierarchy([[0], [1], [2], [6], [10], [11], [12]], min_points=2)).condense(3)
    >>> condensed.parent.tolist(), condensed.birth.tolist(), condensed.end.tolist()
    ([-1, 0, 0], [inf, 4.0, 4.0], [4.0, 1.0, 1.0])
    >>> condensed.outlier_scores.tolist()
    [0.0, 0.0, 0.0, 0.75, 0.0, 0.0, 0.0]
    >>> condensed.sizes_at([0, 1], [5, 2]).tolist()
    [7, 3]
    """

    def __init__(self, tree: ClusterTree, min_cluster_size: int) -> None:
        self.tree, self.min_cluster_size = tree, min_cluster_size
        self._branches, self._branch_at, self._leave = condense(tree._linkage, min_cluster_size)
        self.parent, self.start, self.stop, self.birth, _, self.end, _ = self._branches

    def splits(self, eps: float = 0.0) -> bool:
        """Whether the tree splits at `eps` or above. If not, only the root could be a cluster."""
        return bool(len(self.parent) > 1 and self.end[0] >= eps)

    def select(
        self,
        method: str = "eom",
        eps: float = 0.0,
        max_cluster_size: int | None = None,
        allow_single_cluster: bool = False,
    ) -> "Selection":
        """Choose branches as clusters, as HDBSCAN does.

        Parameters
        ----------
        method : {"eom", "leaf"}, default "eom"
            The most stable branches ("excess of mass"), or those that do not split.
        eps : float, default 0
            No branch splits below this, except the root where it may not be a cluster.
        max_cluster_size : int, optional
            Under "eom", heavier branches are passed over, unless `eps` keeps them whole.
        allow_single_cluster : bool, default False
            Whether the root may be the cluster. It then has the rows that it still holds at `eps`,
            or at its end if `eps` is 0.

        Returns
        -------
        Selection
        """
        if method not in SELECTIONS:
            raise InvalidArgument(f"the selection method must be 'eom' or 'leaf', not {method!r}")
        if isinstance(eps, bool) or not isinstance(eps, Real) or not 0 <= eps < math.inf:
            raise InvalidArgument(f"the selection's epsilon must be a finite number from zero, not {eps!r}")
        most = None if max_cluster_size is None else check_count(max_cluster_size, "max_cluster_size")
        chosen = np.ones(len(self.parent), np.bool_)
        if method == "leaf":
            chosen[self.parent[1:]] = chosen[0] = False
        elif most:
            chosen = self.size <= most
            chosen[0] = self.sizes_at(0, self.end[0]) <= most
        owner, allow_root = np.empty_like(self.parent), int(allow_single_cluster and self.end[0] < np.inf)
        choose(self._branches, chosen, float(eps), allow_root, np.zeros(len(owner)), owner)
        return Selection(self, owner, float(eps))

    def sizes_at(self, branches: ArrayLike, eps: ArrayLike) -> Ints:
        """The weight of each of `branches` at each `eps`, broadcast together.

        Outside a branch's life it is the weight at the nearer end of that life.
        """
        branches = np.asarray(branches)
        first, high, limit = np.broadcast_arrays(
            self.start[branches], self.stop[branches], np.maximum(eps, self.end[branches])
        )
        low = first  # a branch loses its rows from the back, so bisect for the last that it still holds
        while (high - low > 1).any():
            middle = low + (high - low) // 2
            held = self._leave[middle] <= limit
            low, high = np.where(held, middle, low), np.where(held, high, middle)
        return self.tree._linkage.before[high] - self.tree._linkage.before[first]

    @cached_property
    def size(self) -> Ints:
        return self.tree._linkage.before[self.stop] - self.tree._linkage.before[self.start]

    @cached_property
    def row_branches(self) -> Indices:
        """The last branch that each row is in."""
        return take(self._branch_at, self.tree._positions)

    @cached_property
    def leave_distances(self) -> Floats:
        """The eps below which each row is in no branch."""
        return take(self._leave, self.tree._positions)

    @cached_property
    def densest_rows(self) -> Indices:
        """For each branch, its row with the least core distance. A parent may share it with a child."""
        return self.tree.order[self._least(self.tree._linkage.core)]

    @cached_property
    def outlier_scores(self) -> Floats:
        """GLOSH: from 0 for the rows that last longest under their branch, to 1 for those never in one."""
        return 1 - _ratios(self._lowest, self.row_branches, self.leave_distances)

    @cached_property
    def _lowest(self) -> Floats:
        """The least eps at which each branch loses rows. Zero, from duplicate rows, would ruin the ratios."""
        leave = self._leave.copy()
        copies = np.flatnonzero(leave == 0)
        leave[copies] = self.birth[self._branch_at[copies]]
        return leave[self._least(leave)]

    def _least(self, values: Floats) -> Indices:
        best = self.start.copy()
        find_least(self.parent, self._branch_at, values, best)
        return best


class Selection:
    """HDBSCAN's clusters, from `CondensedTree.select`. They are numbered by their first row.

    Attributes
    ----------
    clustering : Clustering
        Every member of a cluster counts as core.
    branches : ndarray of shape (clusters,)
        Each cluster's branch. Its `end` and `birth` in `condensed` are the cluster's range of eps.
    eps : ndarray of shape (clusters,)
        Each cluster's own eps: the least at which its rows are the core points of one DBSCAN cluster.
    branch_labels : ndarray of shape (branches,)
        The cluster that each branch lies in, or -1.

    Examples
    --------
    >>> from dbscan_core.neighbours import nearest
    >>> points = [[0], [1], [2], [20], [22], [26]]
    >>> selection = ClusterTree(Hierarchy(points, min_points=2)).condense(2).select()
    >>> selection.eps.tolist(), selection.probabilities.tolist()
    ([1.0, 4.0], [1.0, 1.0, 1.0, 1.0, 1.0, 0.5])
    >>> selection.label_new_rows(*nearest(points, [[3], [5], [29]])).tolist()
    [0, -1, 1]
    """

    def __init__(self, condensed: CondensedTree, owner: Indices, eps: float) -> None:
        self.condensed = condensed
        labels, numbers = np.empty(len(condensed.tree.order), np.int64), np.full(len(owner) + 1, -1, np.int32)
        label_rows(condensed.tree._positions, condensed._branch_at, owner, labels, numbers)
        kept = np.flatnonzero(numbers >= 0)
        self.branches = np.empty_like(kept)
        self.branches[numbers[kept]] = kept
        self.eps, self.branch_labels = condensed._branches.whole[self.branches], numbers[owner]
        if owner[0] == 0:  # the root holds every row, so those that leave it early become noise
            leave = condensed.leave_distances
            labels[leave > (eps or condensed.end[0])] = NOISE
            self.eps[0] = leave.max(where=labels == 0, initial=0)
            if labels.max() == NOISE:
                self.branches, self.eps, self.branch_labels[:] = kept[:0], self.eps[:0], NOISE
        self.clustering = Clustering(labels, labels != NOISE)

    @cached_property
    def probabilities(self) -> Floats:
        """How firmly each row belongs: its cluster's end over the eps at which it leaves; 0 for noise."""
        ends = self.condensed.end[self.branches]
        ends = np.append(np.where(ends > 0, ends, self.condensed._lowest[self.branches]), 0)
        return _ratios(ends, self.clustering.labels, self.condensed.leave_distances) * self.clustering.is_core

    def label_new_rows(self, nearest_rows: Ints, distances: Floats) -> Ints:
        """The cluster of each new row's nearest row, if that is within the cluster's own eps; or else -1.

        The arguments are what `neighbours.nearest` gives for all the clustered points and the new ones.
        """
        labels = np.where(nearest_rows >= 0, self.clustering.labels[nearest_rows], NOISE)
        return np.where(distances <= np.append(self.eps, 0)[labels], labels, NOISE)


def _ratios(least: Floats, owners: Ints | Indices, leave: Floats) -> Floats:
    """`least[owners] / leave`, at most 1; and 0 for a row that is never in a branch."""
    with np.errstate(all="ignore"):
        return map_chunks(lambda at, eps: np.fmin(least.take(at) / eps, eps < np.inf), float, owners, leave)
