"""What a point can be a border point of, at any limit.

A point's *reach* to another is their gap or the other's core gap, whichever is larger: from that
limit on, the other is a core neighbour. Of those reached before the point itself is core, one that
neighbours an earlier one is in the same cluster and says nothing new. The rest are its *anchors*:
at most five in the plane, whatever min_points is.
"""

import numpy as np

from dbscan_core.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core.density import Lists
from dbscan_core.lanes import WIDTH, below, larger, load, minus, plus, smaller, store, take_lane, where
from dbscan_core.metrics import Floats, Indices
from dbscan_core.spanning import Links
from dbscan_core.tree import START, STOP, Tree, for_leaves, span
from dbscan_core.walk import Walk, new_walk, next_leaf, point_gaps, start_at_home, widened


def find_anchors(tree: Tree, core: Floats, lists: Lists | None, most: int) -> tuple[Links, Indices]:
    """Links from places to their anchors, and a forest in which each place reaches its parent once core.

    Without `lists` of nearest points, those are found again a few leaves at a time, at `most` a point.
    """
    parents = np.empty_like(tree.rows)
    parts: dict[int, list[np.ndarray]] = {}

    def job(leaves: Indices) -> None:
        start, stop = int(tree.nodes[leaves[0], START]), int(tree.nodes[leaves[-1], STOP])
        if lists is None:
            near = Lists.empty(stop - start, most)
            _list_reached(tree, leaves, core, near, new_walk(tree))
        else:
            near = Lists(lists.places[start:stop], lists.sizes[start:stop])
        links = Links.empty(near.sizes.sum())
        scratch = np.empty((near.sizes.max() + 2, len(tree.columns) + 1, WIDTH))
        count = _choose(tree, core, start, near, links, parents, scratch)
        parts[start] = [array[:count].copy() for array in links]

    for_leaves(tree, job, most if lists is None else 0, "Finding borders")
    in_order = (parts[start] for start in sorted(parts))
    return Links(*map(np.concatenate, zip(*in_order, strict=True))), parents


@lean_kernel
def _list_reached(tree: Tree, leaves: Indices, core: Floats, lists: Lists, walk: Walk) -> None:
    columns, offset = tree.columns, tree.nodes[leaves[0], START]
    for home in leaves:
        start, _, own = span(tree.nodes, signed(home))
        store(walk.bounds, 0, where(own, load(core, start), 0.0))
        depth = start_at_home(tree.nodes, home, walk.stack)
        while depth:
            leaf, lanes, depth = next_leaf(tree, columns, start, walk, depth, None)
            first, _, filled = span(tree.nodes, leaf)
            while lanes:
                lane, lanes = take_lane(lanes)
                reach = larger(
                    point_gaps(columns, first, columns, start + lane, tree.norm), load(core, first)
                )
                row = unsigned(start + lane - offset)
                near, count = filled & below(reach, walk.bounds[lane]), signed(lists.sizes[row])
                while near:
                    other, near = take_lane(near)
                    lists.places[row, unsigned(count)] = first + other
                    count += 1
                lists.sizes[row] = count


@inlined
def _gather(tree: Tree, core: Floats, place: int, slot: Floats, lane: int) -> None:
    """Put a point's columns, and below them its core gap, into one lane."""
    column = 0
    while column < len(tree.columns):
        slot[column, lane] = tree.columns[column, unsigned(place)]
        column += 1
    slot[column, lane] = core[unsigned(place)]


@lean_kernel
def _choose(
    tree: Tree, core: Floats, start: int, lists: Lists, links: Links, parents: Indices, slots: Floats
) -> int:
    """Take the point reached first, drop those that it stands for, and repeat. Returns the count of links.

    Each lane works through one list. The first of the `slots` holds the point just taken, at first the
    list's owner; the others hold the list, where a point's core gap turns into its reach.
    """
    count, last, taken, picks = 0, len(tree.columns) * WIDTH, slots[0], slots[-1, 0]
    for block in range(0, len(lists.sizes), WIDTH):
        width, longest = min(WIDTH, len(lists.sizes) - block), 0
        for lane in range(width):
            longest = max(longest, lists.sizes[block + lane])
        for lane in range(width):
            place = parent = start + block + lane
            _gather(tree, core, place, taken, lane)
            for index in range(longest):
                other = lists.places[block + lane, index] if index < lists.sizes[block + lane] else place
                _gather(tree, core, other, slots[index + 1], lane)
                parent = min(
                    parent, other | (core[unsigned(other)] > core[place]) << 31
                )  # if ties leave no anchor
            parents[place] = parent
        own, is_first, busy = load(taken, last), True, (1 << width) - 1
        while busy:
            soonest, best = own, own
            for index in range(longest):
                slot, gaps = slots[index + 1], plus(0.0, 0.0)
                for column in range(0, last, WIDTH):
                    gaps = widened(gaps, minus(load(slot, column), load(taken, column)), tree.norm)
                reach = load(slot, last)
                reach = larger(gaps, reach) if is_first else where(below(reach, gaps), reach, np.inf)
                store(slot, last, reach)
                best, soonest = where(below(reach, soonest), float(index), best), smaller(reach, soonest)
            lanes = busy = busy & below(soonest, own)
            store(picks, 0, best)
            while lanes:
                lane, lanes = take_lane(lanes)
                place, index = start + block + lane, unsigned(picks[lane])
                anchor = signed(lists.places[block + lane, index])
                links.a[count], links.b[count], links.gap[count] = place, anchor, slots[index + 1, -1, lane]
                parents[place] = anchor if is_first else parents[place]
                count += 1
                _gather(tree, core, anchor, taken, lane)
            is_first = False
    return count
