"""The neighbour rule, and the steps from which every search of the tree is made.

The points of one leaf search together, a lane each. One vector operation tells which of them can
find anything in a node; each of those then meets a whole leaf in another. Rounding is monotonic,
so the gap to a box, summed in the same order, never exceeds the gap to a point inside it.
"""

from typing import Any, NamedTuple

import numpy as np

from dbscan_core.compiling import inlined, signed, unsigned
from dbscan_core.lanes import below, larger, load, minus, plus, smaller, times
from dbscan_core.metrics import SQUARES, SUM, Floats, Indices
from dbscan_core.tree import CHILD, COLUMN, LEAST, MOST, START, STOP, Tree

Lanes = Any


class Sieve(NamedTuple):
    """Keeps a walk to nodes that hold a point of another group, and a core gap under the bound."""

    group: Floats  # by place
    groups: Floats  # their range in each node
    cores: Floats  # the range of core gaps in each node


def new_stack(tree: Tree) -> Indices:
    return np.empty(len(tree.leaves) + 1, np.int32)


@inlined
def widened(gaps: Lanes, difference: Lanes, norm: int) -> Lanes:
    """The gaps after one more column."""
    if norm == SQUARES:
        return plus(gaps, times(difference, difference))
    size = larger(difference, minus(0.0, difference))
    return plus(gaps, size) if norm == SUM else larger(gaps, size)


@inlined
def point_gaps(columns: Floats, start: int, others: Floats, other: int, norm: int) -> Lanes:
    """From the points at `start` and after to one point of `others`."""
    gaps = plus(0.0, 0.0)
    for column in range(len(columns)):
        values = load(columns, column * columns.shape[1] + start)
        gaps = widened(gaps, minus(values, others[column, unsigned(other)]), norm)
    return gaps


@inlined
def box_gaps(columns: Floats, start: int, boxes: Floats, node: int, norm: int) -> Lanes:
    """From the points at `start` and after to the nearest spot of a node's box."""
    gaps = plus(0.0, 0.0)
    for column in range(len(columns)):
        values = load(columns, column * columns.shape[1] + start)
        nearest = smaller(larger(values, boxes[node, column, LEAST]), boxes[node, column, MOST])
        gaps = widened(gaps, minus(values, nearest), norm)
    return gaps


@inlined
def span(nodes: Indices, leaf: int) -> tuple[int, int, int]:
    """A leaf's first place, its size, and the set of its lanes."""
    start = signed(nodes[leaf, START])
    size = nodes[leaf, STOP] - start
    return start, size, (1 << size) - 1


@inlined
def next_leaf(
    tree: Tree, columns: Floats, start: int, bounds: Floats, stack: Indices, depth: int, sieve: Any
) -> tuple[int, int, int]:
    """Go on to the next leaf that is nearer than its bound to any of the points from `start` on.

    A walk starts with the root alone on the stack; a lane whose bound is zero takes no part.
    Returns the leaf, the lanes that reach it (none when the walk is over) and the stack's new depth.
    """
    while depth:
        depth -= 1
        node = unsigned(stack[depth])
        lanes = -1
        if sieve is not None:
            lanes = below(sieve.cores[node, LEAST], load(bounds, 0))
            groups = load(sieve.group, start)
            lanes &= below(sieve.groups[node, LEAST], groups) | below(groups, sieve.groups[node, MOST])
            if not lanes:
                continue
        lanes &= below(box_gaps(columns, start, tree.boxes, node, tree.norm), load(bounds, 0))
        if lanes:
            left, column = unsigned(tree.nodes[node, CHILD]), unsigned(tree.nodes[node, COLUMN])
            if not left:
                return node, lanes, depth
            on_right = columns[column, unsigned(start)] > tree.boxes[left, column, MOST]
            stack[depth], stack[depth + 1] = left + 1 - on_right, left + on_right
            depth += 2
    return unsigned(0), 0, 0
