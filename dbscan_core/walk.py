"""The neighbour rule, and the steps from which every search of the tree is made.

The points of one leaf search together, a lane each. One vector operation tells which of them can
find anything in a node; each of those then meets a whole leaf in another. Rounding is monotonic,
so the gap to a box, summed in the same order, never exceeds the gap to a point inside it.
"""

from typing import NamedTuple

import numpy as np

from dbscan_core.compiling import inlined, signed, unsigned
from dbscan_core.lanes import (
    WIDTH,
    Lanes,
    below,
    differ,
    larger,
    load,
    minus,
    plus,
    smaller,
    store,
    times,
    where,
)
from dbscan_core.metrics import SQUARES, SUM, Floats, Floats2, Indices, Indices2
from dbscan_core.sieve import GROUP, LOWEST, OTHERS, Sieve
from dbscan_core.tree import CHILD, COLUMN, DEPTH, LEAST, MOST, PARENT, Tree


class Walk(NamedTuple):
    """One thread's scratch space."""

    stack: Indices  # the nodes still to visit
    bounds: Floats  # each lane seeks gaps under its bound; at zero it takes no part
    passed: Floats  # under a sieve, the least that each lane could have found in the nodes it passed by
    spare: Floats  # for reading single lanes of a vector


def new_walk(tree: Tree) -> Walk:
    return Walk(np.empty(len(tree.leaves) + 1, np.int32), *np.zeros((3, WIDTH)))


@inlined
def widened(gaps: Lanes, difference: Lanes, norm: int) -> Lanes:
    """The gaps after one more column."""
    if norm == SQUARES:
        return plus(gaps, times(difference, difference))
    size = larger(difference, minus(0.0, difference))
    return plus(gaps, size) if norm == SUM else larger(gaps, size)


@inlined
def point_gaps(columns: Floats2, start: int, others: Floats2, other: int, norm: int) -> Lanes:
    """From the points at `start` and after to one point of `others`."""
    gaps = plus(0.0, 0.0)
    for column in range(len(columns)):
        values = load(columns, column * columns.shape[1] + start)
        gaps = widened(gaps, minus(values, others[column, unsigned(other)]), norm)
    return gaps


@inlined
def start_at_home(nodes: Indices2, home: int, stack: Indices) -> int:
    """Stack a leaf on the siblings of its ancestors, which spares the way down. Returns the depth."""
    node = unsigned(home)
    depth = signed(nodes[node, DEPTH])
    stack[depth] = node
    for level in range(depth - 1, -1, -1):
        stack[unsigned(level)] = ((node - 1) ^ 1) + 1
        node = unsigned(nodes[node, PARENT])
    return depth + 1


@inlined
def next_leaf(
    tree: Tree, columns: Floats2, start: int, walk: Walk, depth: int, sieve: Sieve | None
) -> tuple[int, int, int]:
    """Go on to the next leaf that is nearer than its bound to any of the points from `start` on.

    Returns the leaf, the lanes that reach it (none when the walk is over) and the stack's new depth.
    """
    while depth:
        depth -= 1
        node = unsigned(walk.stack[unsigned(depth)])
        gaps = lowest = plus(0.0, 0.0)
        if sieve is not None:
            foreign = differ(load(sieve.group, start), sieve.nodes[node, GROUP])
            if sieve.nodes[node, OTHERS] == np.inf and not (foreign and sieve.nodes[node, LOWEST] < np.inf):
                continue
            lowest = where(foreign, sieve.nodes[node, LOWEST], sieve.nodes[node, OTHERS])
        for column in range(len(columns)):
            values = load(columns, column * columns.shape[1] + start)
            nearest = smaller(larger(values, tree.boxes[node, column, LEAST]), tree.boxes[node, column, MOST])
            gaps = widened(gaps, minus(values, nearest), tree.norm)
        if sieve is not None:
            gaps = larger(gaps, lowest)
        lanes = below(gaps, load(walk.bounds, 0))
        if sieve is not None:
            gaps = where(lanes, np.inf, gaps) if lanes else gaps
            store(walk.passed, 0, smaller(gaps, load(walk.passed, 0)))
        if lanes:
            left, split = unsigned(tree.nodes[node, CHILD]), unsigned(tree.nodes[node, COLUMN])
            if not left:
                return signed(node), lanes, depth
            on_right = columns[split, unsigned(start)] > tree.boxes[left, split, MOST]
            walk.stack[unsigned(depth)] = left + 1 - on_right
            walk.stack[unsigned(depth + 1)] = left + on_right  # the nearer child goes on top
            depth += 2
    return 0, 0, 0
