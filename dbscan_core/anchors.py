"""What a point can be a border point of, at any limit.

A point's *reach* to another is their gap or the other's core gap, whichever is larger: from that
limit on, the other is a core neighbour. Of those reached before the point itself is core, one that
neighbours an earlier one is in the same cluster and says nothing new. The rest are its *anchors*:
at most five in the plane, whatever min_points is.
"""

import numpy as np

from dbscan_core.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core.lanes import WIDTH, below, larger, load, store, take_lane, where
from dbscan_core.metrics import SQUARES, SUM, Floats, Indices
from dbscan_core.spanning import Links
from dbscan_core.tree import START, STOP, Tree, for_leaves, span
from dbscan_core.walk import Walk, new_walk, next_leaf, point_gaps, start_at_home


def find_anchors(tree: Tree, core: Floats, lists: Indices | None, most: int) -> tuple[Links, Indices]:
    """Links from places to their anchors, and a forest of places that each reach their parent when core.

    Without `lists` of nearest points, those are found again a few leaves at a time, at `most` a point.
    """
    parents = np.arange(len(tree.rows), dtype=np.int32)
    parts: dict[int, Links] = {}

    def job(leaves: Indices) -> None:
        start, stop = int(tree.nodes[leaves[0], START]), int(tree.nodes[leaves[-1], STOP])
        if lists is None:
            near = np.repeat(parents[start:stop, None], most, axis=1)
            _list_reached(tree, leaves, core, near, np.empty(WIDTH, np.int64), new_walk(tree))
        else:
            near = lists[start:stop]
        links = Links.empty(near.size)
        count = _choose(tree.columns, tree.norm, core, start, near, links, parents, Links.empty(most))
        parts[start] = links.pick(np.arange(count))

    for_leaves(tree, job, most if lists is None else 0, "Finding borders")
    in_order = (parts[start] for start in sorted(parts))
    return Links(*map(np.concatenate, zip(*in_order, strict=True))), parents


@lean_kernel
def _list_reached(
    tree: Tree, leaves: Indices, core: Floats, lists: Indices, sizes: Indices, walk: Walk
) -> None:
    columns, offset = tree.columns, tree.nodes[leaves[0], START]
    for home in leaves:
        start, _, own = span(tree.nodes, signed(home))
        store(walk.bounds, 0, where(own, load(core, start), 0.0))
        for lane in range(WIDTH):
            sizes[lane] = 0
        depth = start_at_home(tree.nodes, home, walk.stack)
        while depth:
            leaf, lanes, depth = next_leaf(tree, columns, start, walk, depth, None)
            first, _, filled = span(tree.nodes, leaf)
            while lanes:
                lane, lanes = take_lane(lanes)
                reach = larger(
                    point_gaps(columns, first, columns, start + lane, tree.norm), load(core, first)
                )
                near, count = filled & below(reach, walk.bounds[lane]), sizes[lane]
                while near:
                    other, near = take_lane(near)
                    lists[unsigned(start + lane - offset), unsigned(count)] = first + other
                    count += 1
                sizes[lane] = count


@inlined
def _pair_gap(columns: Floats, one: int, other: int, norm: int) -> float:
    """The neighbour rule in a single lane."""
    gap, column = 0.0, 0
    while column < len(columns):
        size = abs(columns[column, unsigned(one)] - columns[column, unsigned(other)])
        gap = gap + size * size if norm == SQUARES else gap + size if norm == SUM else max(gap, size)
        column += 1
    return gap


@lean_kernel
def _choose(
    columns: Floats,
    norm: int,
    core: Floats,
    start: int,
    lists: Indices,
    links: Links,
    parents: Indices,
    left: Links,
) -> int:
    """Take the point reached first, drop those that it stands for, and repeat. Returns the count of links."""
    count = 0
    for row in range(len(lists)):
        place = start + row
        own, size, parent = core[place], 0, place
        for index in range(lists.shape[1]):
            other = signed(lists[row, index])
            theirs = core[unsigned(other)]
            reach = max(_pair_gap(columns, place, other, norm), theirs)
            left.b[unsigned(size)], left.gap[unsigned(size)] = other, reach
            size += reach < own
            parent = min(parent, other | signed(theirs > own) << 31)  # if ties leave it no anchor
        first = count
        while size:
            best, soonest = 0, np.inf
            for index in range(size):
                best = index if left.gap[index] < soonest else best
                soonest = left.gap[index] if left.gap[index] < soonest else soonest
            anchor = signed(left.b[best])
            links.a[count], links.b[count], links.gap[count] = place, anchor, soonest
            parent = links.b[first]
            count += 1
            kept = 0
            for index in range(size):
                other, reach = signed(left.b[index]), left.gap[index]
                left.b[unsigned(kept)], left.gap[unsigned(kept)] = other, reach
                kept += _pair_gap(columns, anchor, other, norm) > reach
            size = kept
        parents[place] = parent
    return count
