"""How crowded each point is: whether it is core at one limit, and the least limit at which it is."""

import numpy as np

from dbscan_core.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core.lanes import WIDTH, below, store, take_lane
from dbscan_core.metrics import Floats, Indices, Ints
from dbscan_core.tree import Tree, for_leaves, padded
from dbscan_core.walk import new_stack, next_leaf, point_gaps, span


def weights_by_place(rows: Indices, weights: Ints | None) -> Ints:
    return np.ones(len(rows), np.int64) if weights is None else weights.take(rows)


def most_neighbours(weights: Ints | None, min_points: int, rows: int) -> int:
    """The most rows that it can take to reach min_points."""
    if weights is None:
        return min(min_points, rows)
    return min(int(np.searchsorted(np.sort(weights).cumsum(), min_points)) + 1, rows)


def neighbour_counts(tree: Tree, weights: Ints | None, min_points: int, limit: float) -> Ints:
    """The weight within `limit` of each place. Counting stops soon after min_points."""
    counts = np.zeros(len(tree.rows), np.int64)
    loads, bound = weights_by_place(tree.rows, weights), np.nextafter(limit, np.inf)

    def job(leaves: Indices) -> None:
        _count(tree, leaves, loads, min_points, bound, counts, np.empty(WIDTH), new_stack(tree))

    for_leaves(tree, job, most_neighbours(weights, min_points, len(counts)), "Finding core points")
    return counts


@lean_kernel
def _count(
    tree: Tree,
    leaves: Indices,
    weights: Ints,
    min_points: int,
    bound: float,
    counts: Ints,
    bounds: Floats,
    stack: Indices,
) -> None:
    for home in leaves:
        start, size, _ = span(tree.nodes, home)
        for lane in range(WIDTH):
            bounds[lane] = bound if lane < size else 0.0
        stack[0], depth = 0, signed(1)
        while depth:
            leaf, lanes, depth = next_leaf(tree, tree.columns, start, bounds, stack, depth, None)
            first, _, filled = span(tree.nodes, leaf)
            while lanes:
                lane, lanes = take_lane(lanes)
                near = filled & below(
                    point_gaps(tree.columns, first, tree.columns, start + lane, tree.norm), bound
                )
                count = counts[start + lane]
                while near:
                    other, near = take_lane(near)
                    count += weights[first + other]
                counts[start + lane] = count
                bounds[lane] = bound if count < min_points else 0.0


def core_gaps(tree: Tree, weights: Ints | None, min_points: int, probes: Tree) -> Floats:
    """By place in `probes`: the least limit within which the tree's points weigh min_points."""
    gaps = padded(probes, np.inf)
    loads = weights_by_place(tree.rows, weights)
    if loads.sum() < min_points:
        return gaps
    most = most_neighbours(weights, min_points, len(loads))

    def job(leaves: Indices) -> None:
        shape = WIDTH, 2 * (most + WIDTH)
        pool = np.empty(shape), np.empty(shape, np.int64), np.empty((2, WIDTH), np.int64)
        _select(tree, probes, leaves, loads, min_points, gaps, pool, np.empty((2, WIDTH)), new_stack(tree))

    for_leaves(probes, job, most, "Measuring density")
    return gaps


@inlined
def _trim(gaps: Floats, weights: Ints, size: int, need: int) -> int:
    """Quickselect the gap at which the weight reaches `need`. It ends the list, whose size is returned."""
    low, high, missing = 0, size, need
    while True:
        pivot, ties = gaps[(low + high) >> 1], 0
        middle, lighter = low, 0
        for index in range(low, high):
            at, to = unsigned(index), unsigned(middle)
            gap, weight = gaps[at], weights[at]
            gaps[at], weights[at] = gaps[to], weights[to]
            gaps[to], weights[to] = gap, weight
            middle += gap < pivot
            lighter += weight * (gap < pivot)
            ties += weight * (gap == pivot)
        if lighter >= missing:
            high = middle
        elif lighter + ties >= missing:
            gaps[middle], weights[middle] = pivot, need
            return middle + 1
        else:
            low, missing = middle, missing - lighter - ties
            for index in range(middle, high):
                if gaps[index] == pivot:
                    gaps[index], gaps[low] = gaps[low], pivot
                    weights[index], weights[low] = weights[low], weights[index]
                    low += 1


@lean_kernel
def _select(
    tree: Tree,
    probes: Tree,
    leaves: Indices,
    weights: Ints,
    min_points: int,
    result: Floats,
    pool: tuple[Floats, Ints, Ints],
    scratch: Floats,
    stack: Indices,
) -> None:
    """Each lane pools the gaps under its bound, and trims the pool whenever it has gained min_points."""
    gaps, loads, tallies = pool
    sizes, gained, bounds, found = tallies[0], tallies[1], scratch[0], scratch[1]
    for home in leaves:
        start, size, _ = span(probes.nodes, home)
        for lane in range(WIDTH):
            bounds[lane] = np.inf if lane < size else 0.0
            sizes[lane] = gained[lane] = 0
        stack[0], depth = 0, signed(1)
        while depth:
            leaf, lanes, depth = next_leaf(tree, probes.columns, start, bounds, stack, depth, None)
            first, _, filled = span(tree.nodes, leaf)
            while lanes:
                lane, lanes = take_lane(lanes)
                leaf_gaps = point_gaps(tree.columns, first, probes.columns, start + lane, tree.norm)
                near = filled & below(leaf_gaps, bounds[lane])
                store(found, 0, leaf_gaps)
                count, gain = sizes[lane], gained[lane]
                while near:
                    other, near = take_lane(near)
                    gaps[lane, count], loads[lane, count] = found[other], weights[first + other]
                    gain += weights[first + other]
                    count += 1
                if gain >= min_points:
                    count, gain = _trim(gaps[lane], loads[lane], count, min_points), 0
                    bounds[lane] = gaps[lane, count - 1]
                sizes[lane], gained[lane] = count, gain
        for lane in range(size):
            result[start + lane] = gaps[lane, _trim(gaps[lane], loads[lane], sizes[lane], min_points) - 1]
