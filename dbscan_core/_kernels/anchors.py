"""Finds the core points through which each point can be a border point, at any eps.

A point's *reach* to another is their distance or the other's core distance, whichever is larger: from
that limit on, the other is a core neighbour. Of those reached before the point itself is core, one that
neighbours an earlier one is in the same cluster and says nothing new. The rest are its *anchors*:
at most five in the plane, whatever min_points is.
"""

import numpy as np

from dbscan_core._kernels.boruvka import Links
from dbscan_core._kernels.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core._kernels.core_distances import Lists
from dbscan_core._kernels.kd_tree import START, STOP, Tree, for_leaves, span
from dbscan_core._kernels.simd import (
    WIDTH,
    below,
    larger,
    load,
    minus,
    plus,
    smaller,
    store,
    take_lane,
    where,
)
from dbscan_core._kernels.traversal import Walk, new_walk, next_leaf, point_rdists, start_at_home, widened
from dbscan_core.metrics import Floats, Floats2, Indices


def find_anchors(tree: Tree, core: Floats, lists: Lists | None, most: int) -> tuple[list[Links], Indices]:
    """Links from indices to their anchors, in parts; and a forest in which each reaches its parent once core.

    Without `lists` of nearest points, those are found again a few leaves at a time, at `most` a point.
    """
    parents = np.empty_like(tree.rows)
    parts: dict[int, Links] = {}

    def job(leaves: Indices) -> None:
        start, stop = int(tree.nodes[leaves[0], START]), int(tree.nodes[leaves[-1], STOP])
        if lists is None:
            near = Lists.empty(stop - start, most)
            _list_reached(tree, leaves, core, near, new_walk(tree))
        else:
            near = Lists(lists.indices[start:stop], lists.sizes[start:stop])
        links = Links.empty(int(near.sizes.sum()))
        slots = (int(near.sizes.max()) + 1) * WIDTH
        scratch = np.full(slots, start, np.int32), np.empty((len(tree.columns) + 2, slots))
        count = _choose(tree, core, start, near, links, parents, *scratch)
        parts[start] = Links._make(array[:count].copy() for array in links)

    for_leaves(tree, job, most, "Finding borders")
    return [parts[start] for start in sorted(parts)], parents


@lean_kernel
def _list_reached(tree: Tree, leaves: Indices, core: Floats, lists: Lists, walk: Walk) -> None:
    columns, offset = tree.columns, tree.nodes[leaves[0], START]
    for home in leaves:
        start, _, own = span(tree.nodes, signed(home))
        store(walk.bounds, 0, where(own, load(core, start), 0.0))
        depth = start_at_home(tree.nodes, home, walk.stack)
        while depth:
            leaf, mask, depth = next_leaf(tree, columns, start, walk, depth, None)
            first, _, filled = span(tree.nodes, leaf)
            while mask:
                lane, mask = take_lane(mask)
                reach = larger(point_rdists(tree, first, columns, start + lane), load(core, first))
                row = unsigned(start + lane - offset)
                near, count = filled & below(reach, walk.bounds[lane]), signed(lists.sizes[row])
                while near:
                    other, near = take_lane(near)
                    lists.indices[row, unsigned(count)] = first + other
                    count += 1
                lists.sizes[row] = count


@inlined
def _gather(columns: Floats2, indices: Indices, count: int, values: Floats2) -> None:
    for column in range(len(columns)):
        for slot in range(count):
            values[column, slot] = columns[column, unsigned(indices[slot])]


@lean_kernel
def _choose(
    tree: Tree,
    core: Floats,
    start: int,
    lists: Lists,
    links: Links,
    parents: Indices,
    indices: Indices,
    values: Floats2,
) -> int:
    """Choose anchors: take the point reached first, drop its neighbours, repeat. Returns the link count.

    Each lane works through one list. The first vector of `indices` holds the points just taken, at
    first the lists' owners, and the lists follow. `values` has their columns, then their reach.
    """
    count, stride, reaches, picks = 0, values.shape[1], values[-2], values[-1]
    for block in range(0, len(lists.sizes), WIDTH):
        width, longest = min(WIDTH, len(lists.sizes) - block), 0
        for lane in range(width):
            longest = max(longest, lists.sizes[block + lane])
        for lane in range(width):
            row = unsigned(block + lane)
            indices[lane] = parents[start + row] = index = start + row
            reaches[lane] = core[index]
            for entry in range(longest):
                slot = unsigned((entry + 1) * WIDTH + lane)
                other = unsigned(index + (lists.indices[row, entry] - index) * (entry < lists.sizes[row]))
                indices[slot], reaches[slot] = other, core[other]
        own, is_first, busy, stop = load(reaches, 0), True, (1 << width) - 1, (longest + 1) * WIDTH
        while busy:
            _gather(tree.columns, indices, stop if is_first else WIDTH, values)
            soonest = best = own
            for slot in range(WIDTH, stop, WIDTH):
                rdists, reach = plus(0.0, 0.0), load(reaches, slot)
                for column in range(len(tree.columns)):
                    difference = minus(load(values, column * stride + slot), load(values, column * stride))
                    rdists = widened(rdists, difference, column, tree.norm, tree.limits)
                reach = larger(rdists, reach) if is_first else where(below(reach, rdists), reach, np.inf)
                store(reaches, slot, reach)
                best, soonest = where(below(reach, soonest), float(slot), best), smaller(reach, soonest)
            mask = busy = busy & below(soonest, own)
            store(picks, 0, best)
            while mask:
                lane, mask = take_lane(mask)
                index, slot = unsigned(start + block + lane), unsigned(picks[lane] + lane)
                indices[lane] = links.b[count] = indices[slot]
                links.a[count], links.rdist[count] = index, reaches[slot]
                if is_first:
                    parents[index] = indices[slot]
                count += 1
            is_first = False
        for index in range(start + block, start + block + width):
            if parents[index] == index:  # ties may leave it no anchor, and yet a parent
                for entry in range(lists.sizes[index - start]):
                    other = lists.indices[index - start, entry]
                    if other < parents[index] and core[other] <= core[index]:
                        parents[index] = other
    return count
