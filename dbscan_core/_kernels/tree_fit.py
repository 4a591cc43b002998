"""One fit on the k-d tree: any norm, any number of columns, any weights."""

import numpy as np

from dbscan_core._kernels.compiling import lean_kernel, signed, unsigned
from dbscan_core._kernels.disjoint_set import flatten, unite
from dbscan_core._kernels.kd_tree import START, Tree, for_leaves, padded, span
from dbscan_core._kernels.pruning import Pruning, build_pruning
from dbscan_core._kernels.simd import below, count_bits, differ, larger, least, load, store, take_lane, where
from dbscan_core._kernels.traversal import Walk, new_walk, next_leaf, point_rdists, start_at_home, walking
from dbscan_core.clustering import UNLABELLED, Clustering, in_row_order, number_clusters
from dbscan_core.metrics import Flags, Floats, Indices, Ints
from dbscan_core.parallel import run_chunks

_LEAVES_A_ROUND = 4


def fit_on_tree(tree: Tree, bound: float, min_points: int, weights: Ints | None, most: int) -> Clustering:
    """Neighbours are the pairs whose reduced distance is under `bound`. No point needs more than `most`."""
    size = len(tree.rows)
    counts = np.zeros(size, np.int64)
    count = walking(_count, tree, _loads(tree, weights), min_points, bound, counts)
    for_leaves(tree, count, most, "Finding core points")
    is_core = counts >= min_points
    core = padded(tree, np.inf)  # for pruning, a point is core at any limit or at none
    np.putmask(core[:size], is_core, 0)
    labels = number_clusters(tree.rows, _link_cores(tree, core, bound), is_core)
    found = padded(tree, UNLABELLED)
    found[:size] = labels
    label = walking(_label_borders, tree, build_pruning(tree, core, found), bound, labels)
    for_leaves(tree, label, most, "Finding borders")
    return in_row_order(tree.rows, labels, is_core)


def share_compared(tree: Tree, bound: float, min_points: int, weights: Ints | None, enough: float) -> float:
    """The share of all leaves that a point meets while counting, as a few leaves find it, up to `enough`."""
    size, sample = len(tree.rows), tree.leaves[:: 1 + len(tree.leaves) // 12].copy()
    counts, loads, walk, share = np.zeros(size, np.int64), _loads(tree, weights), new_walk(tree), 0.0
    for leaf in sample[:, None]:
        share += _count(tree, leaf, loads, min_points, bound, counts, walk) / len(sample) / size
        if share > enough:
            break
    return share


def _loads(tree: Tree, weights: Ints | None) -> Ints:
    return np.empty(0, np.int64) if weights is None else weights.take(tree.rows)


def _link_cores(tree: Tree, core: Floats, bound: float) -> Indices:
    """Each index's root. Linking goes in short rounds, so that walks pass over what is one group already."""
    size = len(tree.rows)
    root, group = np.arange(size, dtype=np.int32), padded(tree, np.nan)
    pending = np.ones(len(tree.nodes), np.bool_)

    def regroup(start: int, stop: int) -> None:
        flatten(root, start, stop)
        group[start:stop] = root[start:stop]

    while True:
        run_chunks(regroup, size, 65_536)
        leaves = tree.leaves[pending[tree.leaves]]
        if not len(leaves):
            return root
        link = walking(_link, tree, build_pruning(tree, core, group), bound, root, group.copy(), pending)
        for_leaves(tree._replace(leaves=leaves), link, 0, "Linking clusters")
        del link  # frees this round's arrays before the next round makes its own


@lean_kernel
def _count(
    tree: Tree, leaves: Indices, weights: Ints, min_points: int, bound: float, counts: Ints, walk: Walk
) -> int:
    """Count up to min_points; with no weights, one for each point. Returns how often a point met a leaf."""
    columns, meetings = tree.columns, 0
    for home in leaves:
        start, _, own = span(tree.nodes, signed(home))
        store(walk.bounds, 0, where(own, bound, 0.0))
        depth = start_at_home(tree.nodes, home, walk.stack)
        while depth and own:
            leaf, mask, depth = next_leaf(tree, columns, start, walk, depth, None)
            first, _, filled = span(tree.nodes, leaf)
            while mask:
                lane, mask = take_lane(mask)
                near = filled & below(point_rdists(tree, first, columns, start + lane), bound)
                count = counts[unsigned(start + lane)] + (0 if len(weights) else count_bits(near))
                while len(weights) and near:
                    other, near = take_lane(near)
                    count += weights[unsigned(first + other)]
                counts[unsigned(start + lane)] = count
                own &= ~((count >= min_points) << lane)
                meetings += 1
            store(walk.bounds, 0, where(own, bound, 0.0))
    return meetings


@lean_kernel
def _link(
    tree: Tree,
    leaves: Indices,
    pruning: Pruning,
    bound: float,
    root: Indices,
    hint: Floats,
    pending: Flags,
    walk: Walk,
) -> None:
    """Unite core neighbours. `pruning` has the groups as the round began. Equal hints need no union."""
    columns, group = tree.columns, pruning.group
    for home in leaves:
        start, _, own = span(tree.nodes, signed(home))
        own &= below(load(pruning.core, start), np.inf)
        store(walk.bounds, 0, where(own, bound, 0.0))
        depth = linked = 0
        for level in range(start_at_home(tree.nodes, home, walk.stack) if own else 0):
            node = walk.stack[level]  # keep only earlier nodes, since later leaves search this one themselves
            walk.stack[unsigned(depth)] = node
            depth += tree.nodes[unsigned(node), START] <= start
        while depth and linked < _LEAVES_A_ROUND:
            leaf, mask, depth = next_leaf(tree, columns, start, walk, depth, pruning)
            first, _, filled = span(tree.nodes, leaf)
            touched, filled = 0, filled & below(load(pruning.core, first), np.inf)
            while mask:
                lane, mask = take_lane(mask)
                index = unsigned(start + lane)
                near = filled & below(point_rdists(tree, first, columns, start + lane), bound)
                touched |= near & differ(load(group, first), group[index])
                near &= differ(load(hint, first), hint[index])
                while near:
                    other = first + take_lane(near)[0]
                    ours, theirs, top = hint[index], hint[other], float(unite(root, start + lane, other))
                    for side in (start, first):
                        hints = load(hint, side)
                        store(hint, side, where(differ(hints, ours) & differ(hints, theirs), hints, top))
                    near &= (near - 1) & differ(load(hint, first), top)
            linked += touched != 0
        pending[home] = depth > 0


@lean_kernel
def _label_borders(
    tree: Tree, leaves: Indices, pruning: Pruning, bound: float, labels: Indices, walk: Walk
) -> None:
    """The groups of `pruning` are the labels, so a point passes over the cluster that it has found."""
    columns, core, found = tree.columns, pruning.core, pruning.group
    for home in leaves:
        start, _, own = span(tree.nodes, signed(home))
        own &= below(0.0, load(core, start))
        store(walk.bounds, 0, where(own, bound, 0.0))
        depth = start_at_home(tree.nodes, home, walk.stack) if own else 0
        while depth:
            leaf, mask, depth = next_leaf(tree, columns, start, walk, depth, pruning)
            first, _, filled = span(tree.nodes, leaf)
            while mask:
                lane, mask = take_lane(mask)
                index = start + lane
                reach = larger(point_rdists(tree, first, columns, index), load(core, first))
                near = filled & below(reach, bound)
                lowest = least(where(near, load(found, first), np.inf))
                labels[unsigned(index)] = found[unsigned(index)] = min(found[unsigned(index)], lowest)
