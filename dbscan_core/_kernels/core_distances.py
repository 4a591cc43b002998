"""Core distances, in reduced form: the least limit at which each point is core."""

from typing import NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core._kernels.kd_tree import Tree, for_leaves, padded, span
from dbscan_core._kernels.simd import (
    WIDTH,
    below,
    differ,
    greatest,
    larger,
    least,
    load,
    moved_up,
    plus,
    smaller,
    store,
    take_lane,
    total,
    where,
)
from dbscan_core._kernels.traversal import Walk, new_walk, next_leaf, point_rdists, start_at_home
from dbscan_core.metrics import Floats, Floats2, Indices, Indices2, Ints

_STAGE = "Measuring density"
_POOL = 8 * WIDTH


class Lists(NamedTuple):
    """Some near points for each index."""

    indices: Indices2
    sizes: Indices

    @staticmethod
    def empty(count: int, room: int) -> "Lists":
        return Lists(np.empty((count, room), np.int32), np.zeros(count, np.int32))


def weights_by_index(rows: Indices, weights: Ints | None) -> Ints:
    return np.ones(len(rows), np.int64) if weights is None else weights.take(rows)


def most_neighbours(weights: Ints | None, min_points: int, rows: int) -> int:
    """The most rows that it can take to reach min_points."""
    if weights is None:
        return min(min_points, rows)
    return min(int(np.searchsorted(np.sort(weights).cumsum(), min_points)) + 1, rows)


def core_rdists(
    tree: Tree, weights: Ints | None, min_points: int, probes: Tree
) -> tuple[Floats, Lists | None]:
    """By index in `probes`: the least limit within which the tree's points weigh min_points.

    It is infinite where the constraints allow too few.
    For a small min_points it also returns lists of the nearer points, and of one at just that distance.
    """
    rdists, size = padded(probes, np.inf), len(tree.rows)
    if (size if weights is None else weights.sum()) < min_points:
        return rdists, None
    if weights is None and min_points <= WIDTH and probes is tree:
        lists = Lists.empty(size, min_points)

        def list_few(leaves: Indices) -> None:
            pool = np.empty((WIDTH, _POOL)), np.empty((WIDTH, _POOL), np.int32), np.empty(WIDTH, np.int64)
            _few_nearest(tree, leaves, rdists, lists, pool, np.empty((WIDTH, WIDTH)), new_walk(tree))

        for_leaves(tree, list_few, min_points, _STAGE)
        return rdists, lists
    loads = weights_by_index(tree.rows, weights).astype(np.float64)
    most = most_neighbours(weights, min_points, size)

    def select(leaves: Indices) -> None:
        shape = WIDTH, 2 * most + 3 * WIDTH
        pool = np.empty(shape), np.empty(shape), np.empty(WIDTH, np.int64), np.empty(WIDTH)
        _select(tree, probes, leaves, loads, float(min_points), rdists, pool, new_walk(tree))

    for_leaves(probes, select, most, _STAGE)
    return rdists, None


@inlined
def _keep_nearer(rdists: Floats, tags: Indices | Floats, size: int, bound: float) -> int:
    """Keep the distances under `bound` and the first equal to it, with their tags. Returns their count."""
    kept, tie = 0, -1
    for first in range(0, size, WIDTH):
        pooled, filled = load(rdists, first), (1 << min(size - first, WIDTH)) - 1
        nearer, ties = filled & below(pooled, bound), filled & ~differ(pooled, bound)
        found = tags[unsigned(first + take_lane(ties | 1 << WIDTH - 1)[0])]
        tie = found if (tie < 0) & (ties != 0) else tie
        while nearer:
            lane, nearer = take_lane(nearer)
            source, target = unsigned(first + lane), unsigned(kept)
            rdists[target], tags[target] = rdists[source], tags[source]
            kept += 1
    rdists[kept], tags[kept] = bound, tie
    return kept + 1


@lean_kernel
def _few_nearest(
    tree: Tree,
    leaves: Indices,
    result: Floats,
    lists: Lists,
    pool: tuple[Floats2, Indices2, Ints],
    smallest: Floats2,
    walk: Walk,
) -> None:
    """Each point keeps its smallest distances sorted in one vector, where an insertion needs no branch."""
    rdists, indices, sizes = pool
    columns, last = tree.columns, lists.indices.shape[1] - 1
    for home in leaves:
        start, size, own = span(tree.nodes, signed(home))
        store(walk.bounds, 0, where(own, np.inf, 0.0))
        for lane in range(WIDTH):
            store(smallest, lane * WIDTH, np.inf)
            sizes[lane] = 0
        depth = start_at_home(tree.nodes, home, walk.stack)
        while depth:
            leaf, mask, depth = next_leaf(tree, columns, start, walk, depth, None)
            first, _, filled = span(tree.nodes, leaf)
            while mask:
                lane, mask = take_lane(mask)
                leaf_rdists = point_rdists(tree, first, columns, start + lane)
                near = filled & below(leaf_rdists, walk.bounds[lane])
                if not near:
                    continue
                store(walk.spare, 0, leaf_rdists)
                best, count = load(smallest, lane * WIDTH), sizes[lane]
                while near:
                    other, near = take_lane(near)
                    rdist = walk.spare[other]
                    best = larger(moved_up(best), smaller(best, rdist))
                    rdists[lane, unsigned(count)], indices[lane, unsigned(count)] = rdist, first + other
                    count += 1
                store(smallest, lane * WIDTH, best)
                walk.bounds[lane] = smallest[lane, unsigned(last % 2 * 8 + last // 2)]
                if count > _POOL - WIDTH:
                    count = _keep_nearer(rdists[lane], indices[lane], count, walk.bounds[lane])
                sizes[lane] = count
        for lane in range(size):
            result[start + lane] = walk.bounds[lane]
            kept = _keep_nearer(rdists[lane], indices[lane], sizes[lane], walk.bounds[lane])
            lists.sizes[start + lane] = kept - (walk.bounds[lane] == np.inf)  # then there is no such tie
            for entry in range(last + 1):
                lists.indices[unsigned(start + lane), entry] = indices[lane, entry]


@inlined
def _trim(rdists: Floats, weights: Floats, size: int, need: float, held: float) -> int:
    """Find the distance at which the weight reaches `need`, of `held` in all, and drop what is further.

    It is an interpolation search. After each guess, the range shrinks to the nearest actual distance.
    """
    store(rdists, size, 0.0)
    store(weights, size, 0.0)
    low = high = under = 0.0
    for first in range(0, size, WIDTH):
        high = max(high, greatest(load(rdists, first)))
    while low < high:
        share = (need - 0.5 - under) / (held - under) * 0.8 + 0.1
        guess = low + (high - low) * share
        guess = guess if guess < high else low
        weight, before, after = plus(0.0, 0.0), plus(0.0, 0.0), plus(0.0, np.inf)
        for first in range(0, size, WIDTH):
            pooled = load(rdists, first)
            beyond = below(guess, pooled)
            weight = plus(weight, where(beyond, 0.0, load(weights, first)))
            before, after = (
                larger(before, where(beyond, 0.0, pooled)),
                smaller(after, where(beyond, pooled, np.inf)),
            )
        if total(weight) >= need:
            high, held = greatest(before), total(weight)
        else:
            low, under = least(after), total(weight)
    size = _keep_nearer(rdists, weights, size, high)
    weights[size - 1] = need - under
    return size


@lean_kernel
def _select(
    tree: Tree,
    probes: Tree,
    leaves: Indices,
    weights: Floats,
    need: float,
    result: Floats,
    pool: tuple[Floats2, Floats2, Ints, Floats],
    walk: Walk,
) -> None:
    """Each point pools the distances under its bound, and trims the pool whenever it has gained `need`."""
    rdists, loads, sizes, gained = pool
    for home in leaves:
        start, _, own = span(probes.nodes, signed(home))
        store(walk.bounds, 0, where(own, np.inf, 0.0))
        for lane in range(WIDTH):
            sizes[lane] = gained[lane] = 0
        walk.stack[0], depth, mask = 0, signed(1), -1
        while mask:
            leaf, mask, depth = next_leaf(tree, probes.columns, start, walk, depth, None)
            first, _, filled = span(tree.nodes, leaf) if mask else (0, 0, 0)
            meeting = mask or own  # when the walk is over, each point trims its pool once more
            while meeting:
                lane, meeting = take_lane(meeting)
                leaf_rdists = point_rdists(tree, first, probes.columns, start + lane)
                near = filled & below(leaf_rdists, walk.bounds[lane])
                store(walk.spare, 0, leaf_rdists)
                count, gain = sizes[lane], gained[lane]
                while near:
                    other, near = take_lane(near)
                    weight = weights[unsigned(first + other)]
                    rdists[lane, unsigned(count)], loads[lane, unsigned(count)] = walk.spare[other], weight
                    count, gain = count + 1, gain + weight
                if gain >= need or (gain and not mask and walk.bounds[lane] < np.inf):
                    held = gain + need * (walk.bounds[lane] < np.inf)
                    count, gain = _trim(rdists[lane], loads[lane], count, need, held), 0.0
                    result[start + lane] = walk.bounds[lane] = rdists[lane, count - 1]
                sizes[lane], gained[lane] = count, gain
