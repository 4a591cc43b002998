"""What a point can be a border point of, at any limit.

A point's *reach* to another is their gap or the other's core gap, whichever is larger: from that
limit on, the other is a core neighbour. Of those reached before the point itself is core, one that
neighbours an earlier one is in the same cluster and says nothing new. The rest are its *anchors*:
at most five in the plane, whatever min_points is.
"""

import numpy as np

from dbscan_core.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core.lanes import WIDTH, below, larger, load, store, take_lane
from dbscan_core.metrics import SQUARES, SUM, Floats, Indices
from dbscan_core.spanning import Links
from dbscan_core.tree import START, Tree, for_leaves, node_ranges
from dbscan_core.walk import Sieve, new_stack, next_leaf, point_gaps, span


def find_anchors(tree: Tree, core: Floats, most: int) -> tuple[Links, Indices]:
    """Links from places to their anchors, and each place's first anchor (itself if it has none)."""
    cores = node_ranges(tree, core)
    sieve = Sieve(core, cores, cores)  # an anchor's core gap is smaller, so it differs
    nearest = np.arange(len(tree.rows), dtype=np.int32)
    parts: dict[int, list[np.ndarray]] = {}

    def job(leaves: Indices) -> None:
        room = len(leaves) * WIDTH * most
        links = Links(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
        pool = np.empty((WIDTH, most)), np.empty((WIDTH, most), np.int32), np.empty(WIDTH, np.int64)
        count = _anchor(tree, leaves, sieve, links, nearest, pool, np.empty((2, WIDTH)), new_stack(tree))
        parts[tree.nodes[leaves[0], START]] = [array[:count].copy() for array in links]

    for_leaves(tree, job, most, "Finding borders")
    in_order = (parts[start] for start in sorted(parts))
    return Links(*map(np.concatenate, zip(*in_order, strict=True))), nearest


@inlined
def pair_gap(columns: Floats, one: int, other: int, norm: int) -> float:
    gap = 0.0
    for column in range(len(columns)):
        size = abs(columns[column, unsigned(one)] - columns[column, unsigned(other)])
        gap = gap + size * size if norm == SQUARES else gap + size if norm == SUM else max(gap, size)
    return gap


@lean_kernel
def _anchor(
    tree: Tree,
    leaves: Indices,
    sieve: Sieve,
    links: Links,
    nearest: Indices,
    pool: tuple[Floats, Indices, Indices],
    scratch: Floats,
    stack: Indices,
) -> int:
    core, bounds, found = sieve.group, scratch[0], scratch[1]
    reaches, places, sizes = pool
    count = 0
    for home in leaves:
        start, size, _ = span(tree.nodes, home)
        for lane in range(WIDTH):
            bounds[lane] = core[start + lane] if lane < size else 0.0
            sizes[lane] = 0
        stack[0], depth = 0, signed(1)
        while depth:
            leaf, lanes, depth = next_leaf(tree, tree.columns, start, bounds, stack, depth, sieve)
            first, _, filled = span(tree.nodes, leaf)
            while lanes:
                lane, lanes = take_lane(lanes)
                reach = larger(
                    point_gaps(tree.columns, first, tree.columns, start + lane, tree.norm), load(core, first)
                )
                near = filled & below(reach, bounds[lane])
                store(found, 0, reach)
                while near:
                    other, near = take_lane(near)
                    reaches[lane, sizes[lane]], places[lane, sizes[lane]] = found[other], first + other
                    sizes[lane] += 1
        for lane in range(size):
            left, own_first = sizes[lane], count
            while left:
                best = 0
                for index in range(left):
                    best = index if reaches[lane, index] < reaches[lane, best] else best
                anchor = places[lane, best]
                links.a[count], links.b[count], links.gap[count] = start + lane, anchor, reaches[lane, best]
                nearest[start + lane] = links.b[own_first]
                count += 1
                kept = 0
                for index in range(left):
                    place, reached = places[lane, index], reaches[lane, index]
                    places[lane, kept], reaches[lane, kept] = place, reached
                    kept += pair_gap(tree.columns, anchor, place, tree.norm) > reached
                left = kept
    return count
