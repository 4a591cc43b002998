"""The neighbour rule, and the steps from which every search of the tree is made.

The points of one leaf search together, one in each SIMD lane. One vector operation tells which of them
can find anything in a node, and another compares one of them with a whole leaf. Rounding is monotonic,
so the distance to a box, summed in the same order, never exceeds the distance to a point inside it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import inlined, signed, unsigned
from dbscan_core._kernels.kd_tree import CHILD, COLUMN, DEPTH, LEAST, MEASURED, MOST, PARENT, Tree
from dbscan_core._kernels.pruning import GROUP, LOWEST, OTHERS, Pruning
from dbscan_core._kernels.simd import (
    WIDTH,
    Vector,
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


class Walk(NamedTuple):
    """One thread's scratch space."""

    stack: Indices  # the nodes still to visit
    bounds: Floats  # each point seeks distances under its bound; at zero it takes no part
    passed: Floats  # with pruning, the least distance that each point could have found in skipped nodes
    spare: Floats  # for reading single values of a vector


def new_walk(tree: Tree) -> Walk:
    return Walk(np.empty(len(tree.leaves) + 1, np.int32), *np.zeros((3, WIDTH)))


def walking(search: Any, tree: Tree, *arguments: Any) -> Callable[[Indices], object]:
    """A job for `for_leaves` that runs the kernel `search`, with a walk of its own for each chunk."""
    return lambda leaves: search(tree, leaves, *arguments, new_walk(tree))


@inlined
def widened(rdists: Vector, difference: Vector, column: int, norm: int, limits: Floats | None) -> Vector:
    """The reduced distances after one more column. They are infinite beyond the limit of a constraint."""
    if limits is not None and limits[column] != MEASURED:
        excess = minus(larger(difference, minus(0.0, difference)), limits[column])
        return larger(times(excess, np.inf), rdists)  # just at the limit this is NaN, which `larger` ignores
    if norm == SQUARES:
        return plus(rdists, times(difference, difference))
    size = larger(difference, minus(0.0, difference))
    return plus(rdists, size) if norm == SUM else larger(rdists, size)


@inlined
def point_rdists(tree: Tree, start: int, others: Floats2, other: int) -> Vector:
    """From the points at `start` and after to one point of `others`."""
    rdists, columns = plus(0.0, 0.0), tree.columns
    for column in range(len(columns)):
        values = load(columns, column * columns.shape[1] + start)
        rdists = widened(
            rdists, minus(values, others[column, unsigned(other)]), column, tree.norm, tree.limits
        )
    return rdists


@inlined
def box_rdists(tree: Tree, columns: Floats2, start: int, node: int) -> Vector:
    """From the points of `columns` at `start` and after to a node's box."""
    rdists, at = plus(0.0, 0.0), unsigned(node)
    for column in range(len(columns)):
        values = load(columns, column * columns.shape[1] + start)
        nearest = smaller(larger(values, tree.boxes[at, column, LEAST]), tree.boxes[at, column, MOST])
        rdists = widened(rdists, minus(values, nearest), column, tree.norm, tree.limits)
    return rdists


@inlined
def start_at_home(nodes: Indices2, home: int, stack: Indices) -> int:
    """Start a walk at a leaf, not the root: stack its ancestors' siblings, then it. Returns the depth."""
    node = unsigned(home)
    depth = signed(nodes[node, DEPTH])
    stack[depth] = node
    for level in range(depth - 1, -1, -1):
        stack[unsigned(level)] = ((node - 1) ^ 1) + 1
        node = unsigned(nodes[node, PARENT])
    return depth + 1


@inlined
def next_leaf(
    tree: Tree, columns: Floats2, start: int, walk: Walk, depth: int, pruning: Pruning | None
) -> tuple[int, int, int]:
    """Go on to the next leaf that is nearer than its bound to any of the points from `start` on.

    Returns the leaf, the mask of the points that reach it (0 when the walk is over) and the stack's depth.
    """
    while depth:
        depth -= 1
        node = unsigned(walk.stack[unsigned(depth)])
        lowest = plus(0.0, 0.0)
        if pruning is not None:
            foreign = differ(load(pruning.group, start), pruning.nodes[node, GROUP])
            if pruning.nodes[node, OTHERS] == np.inf and not (
                foreign and pruning.nodes[node, LOWEST] < np.inf
            ):
                continue
            lowest = where(foreign, pruning.nodes[node, LOWEST], pruning.nodes[node, OTHERS])
        rdists = box_rdists(tree, columns, start, signed(node))
        if pruning is not None:
            rdists = larger(rdists, lowest)
        mask = below(rdists, load(walk.bounds, 0))
        if pruning is not None:
            rdists = where(mask, np.inf, rdists) if mask else rdists
            store(walk.passed, 0, smaller(rdists, load(walk.passed, 0)))
        if mask:
            left, split = unsigned(tree.nodes[node, CHILD]), unsigned(tree.nodes[node, COLUMN])
            if not left:
                return signed(node), mask, depth
            on_right = columns[split, unsigned(start)] > tree.boxes[left, split, MOST]
            walk.stack[unsigned(depth)] = left + 1 - on_right
            walk.stack[unsigned(depth + 1)] = left + on_right  # the nearer child goes on top
            depth += 2
    return 0, 0, 0
