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
from dbscan_core.metrics import Floats, Floats2, Indices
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
        links = Links.empty(int(near.sizes.sum()))
        slots = (int(near.sizes.max()) + 1) * WIDTH
        scratch = np.full(slots, start, np.int32), np.empty((len(tree.columns) + 2, slots))
        count = _choose(tree, core, start, near, links, parents, *scratch)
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
def _gather(columns: Floats2, places: Indices, count: int, values: Floats2) -> None:
    for column in range(len(columns)):
        for slot in range(count):
            values[column, slot] = columns[column, unsigned(places[slot])]


@lean_kernel
def _choose(
    tree: Tree,
    core: Floats,
    start: int,
    lists: Lists,
    links: Links,
    parents: Indices,
    places: Indices,
    values: Floats2,
) -> int:
    """Take the point reached first, drop those that it stands for, and repeat. Returns the count of links.

    Each lane works through one list. The first vector of `places` holds the points just taken, at
    first the lists' owners, and the lists follow. `values` has their columns, then their reach.
    """
    count, stride, reaches, picks = 0, values.shape[1], values[-2], values[-1]
    for block in range(0, len(lists.sizes), WIDTH):
        width, longest = min(WIDTH, len(lists.sizes) - block), 0
        for lane in range(width):
            longest = max(longest, lists.sizes[block + lane])
        for lane in range(width):
            row = unsigned(block + lane)
            places[lane] = parents[start + row] = place = start + row
            reaches[lane] = core[place]
            for index in range(longest):
                slot = unsigned((index + 1) * WIDTH + lane)
                other = unsigned(place + (lists.places[row, index] - place) * (index < lists.sizes[row]))
                places[slot], reaches[slot] = other, core[other]
        own, is_first, busy, stop = load(reaches, 0), True, (1 << width) - 1, (longest + 1) * WIDTH
        while busy:
            _gather(tree.columns, places, stop if is_first else WIDTH, values)
            soonest = best = own
            for slot in range(WIDTH, stop, WIDTH):
                gaps, reach = plus(0.0, 0.0), load(reaches, slot)
                for column in range(len(tree.columns)):
                    difference = minus(load(values, column * stride + slot), load(values, column * stride))
                    gaps = widened(gaps, difference, tree.norm)
                reach = larger(gaps, reach) if is_first else where(below(reach, gaps), reach, np.inf)
                store(reaches, slot, reach)
                best, soonest = where(below(reach, soonest), float(slot), best), smaller(reach, soonest)
            lanes = busy = busy & below(soonest, own)
            store(picks, 0, best)
            while lanes:
                lane, lanes = take_lane(lanes)
                place, slot = unsigned(start + block + lane), unsigned(picks[lane] + lane)
                places[lane] = links.b[count] = places[slot]
                links.a[count], links.gap[count] = place, reaches[slot]
                if is_first:
                    parents[place] = places[slot]
                count += 1
            is_first = False
        for place in range(start + block, start + block + width):
            if parents[place] == place:  # ties may leave it no anchor, and yet a parent
                for index in range(lists.sizes[place - start]):
                    other = lists.places[place - start, index]
                    if other < parents[place] and core[other] <= core[place]:
                        parents[place] = other
    return count
