"""A k-d tree whose leaves hold at most one vector of points. An *index* is a position in its order."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core._kernels.simd import (
    WIDTH,
    below,
    count_bits,
    greatest,
    least,
    load,
    swap_if,
    take_lane,
    where,
)
from dbscan_core.constraints import Constraints, check_constraints
from dbscan_core.metrics import Floats, Floats2, Floats3, Indices, Indices2
from dbscan_core.parallel import THREADS, run_chunks

# A node's fields. CHILD is the left child, or 0 in a leaf, and the right is next. COLUMN is the one split.
START, STOP, CHILD, COLUMN, PARENT, DEPTH = range(6)
LEAST, MOST = range(2)
MEASURED = -1.0  # in place of a limit, for a column that counts in the distance
_CHUNK_NANOSECONDS = 40_000_000
_SHARED_NANOSECONDS = 4_000_000  # by the same estimate; shorter jobs were measured to be faster on one thread
_PACKED = 8 * WIDTH  # nodes up to this size are split so as to fill their leaves,
_TRIES = 10  # in at most this many steps
_SAMPLE = 16  # points that choose a split
_SMALL_BRANCH = 65_536  # values that one thread splits to the end


class Tree(NamedTuple):
    columns: Floats2  # [column, index], padded so that a vector can be loaded at any index
    rows: Indices  # the input row at each index
    nodes: Indices2  # [node, START..DEPTH]; the root is 0, and children come after their parent
    boxes: Floats3  # [node, column, LEAST or MOST]
    leaves: Indices  # in order of index
    norm: int
    # By column: MEASURED, or the limit of a constraint. None compiles to kernels that never look at it.
    limits: Floats | None


def build_tree(points: Floats2, norm: int, constraints: Constraints | None = None) -> Tree:
    """The columns of the constraints follow those of the points."""
    check_constraints(constraints, len(points))
    limits = None
    if constraints is not None:
        limits = np.append(np.full(points.shape[1], MEASURED), constraints.limits)
        points = np.hstack([points, constraints.values])
    rows = np.arange(len(points), dtype=np.int32)
    columns = np.empty((points.shape[1], len(points) + WIDTH))
    columns[:, len(points) :] = 0

    def transpose(start: int, stop: int) -> None:
        columns[:, start:stop] = points[start:stop].T

    run_chunks(transpose, len(points), 1 + 65_536 // points.shape[1])
    nodes = _grow_nodes(columns, limits, rows)
    leaves = np.flatnonzero(nodes[:, CHILD] == 0).astype(np.int32)
    leaves = leaves[np.argsort(nodes[leaves, START])]
    boxes = np.empty((len(nodes), len(columns), 2))
    run_chunks(partial(_enclose, nodes, columns, boxes), len(columns), 16)
    return Tree(columns, rows, nodes, boxes, leaves, norm, limits)


def measured_columns(tree: Tree) -> Floats2:
    return tree.columns if tree.limits is None else tree.columns[: np.count_nonzero(tree.limits == MEASURED)]


def padded(tree: Tree, value: float) -> Floats:
    """An array by index from which a vector can be loaded anywhere."""
    return np.full(tree.columns.shape[1], value, np.float64)


def for_leaves(tree: Tree, job: Callable[[Indices], object], neighbours: int, stage: str | None) -> None:
    """Run `job(leaves)` over all leaves, in chunks that stay short when each point seeks `neighbours`."""
    columns = len(tree.columns)
    compared = min(len(tree.rows), (neighbours + WIDTH) << min(columns, 30))
    nanoseconds = WIDTH * (compared * columns // 6 + 30 * neighbours + 200)  # for one leaf, at worst
    shares = THREADS * min(1 + len(tree.leaves) // 1000, 4)  # few for a small job, as each takes time
    shares = shares if nanoseconds * len(tree.leaves) > _SHARED_NANOSECONDS else 1
    chunk = min(_CHUNK_NANOSECONDS // nanoseconds, max(len(tree.leaves) // shares + 1, 48))
    run_chunks(lambda start, stop: job(tree.leaves[start:stop]), len(tree.leaves), max(chunk, 1), stage)


def _grow_nodes(columns: Floats2, limits: Floats | None, rows: Indices) -> Indices2:
    """Split in waves, each of which leaves more and smaller branches to share among the threads."""
    nodes = np.empty((2 * len(rows), 6), np.int32)
    nodes[0] = 0, len(rows), 0, 0, 0, 0
    count = np.ones(1, np.int32)

    def wave(size: int) -> None:
        grown = nodes[: count[0]]
        wide = (grown[:, CHILD] == 0) & (grown[:, STOP] - grown[:, START] > size)
        branches = np.flatnonzero(wide).astype(np.int32)

        def job(start: int, stop: int) -> None:
            stack = np.empty(len(rows) + 1, np.int32)
            _split(columns, limits, rows, nodes, count, branches[start:stop], size, stack)

        run_chunks(job, len(branches), 1 + len(branches) // 64, "Sorting the points")

    size, share = len(rows), 2
    while size * len(columns) > _SMALL_BRANCH and size > share * WIDTH:
        size, share = size // share, 8
        wave(size)
    wave(WIDTH)
    return nodes[: count[0]].copy()


@inlined
def _widest(
    columns: Floats2, limits: Floats | None, of_limits: bool, start: int, stop: int
) -> tuple[int, float, float]:
    """The measured column in which a sample spreads most, or the one most beyond its limit; and its range."""
    widest, widest_low, widest_high, most, step = 0, 0.0, 0.0, 0.0, stop - start
    while most == 0 and step > 1:  # if the sample is all duplicates, take a denser one
        step = max(step // _SAMPLE, 1)
        for column in range(len(columns)):
            if limits is not None and (limits[column] != MEASURED) != of_limits:
                continue
            low, high = np.inf, -np.inf
            index = start
            while index < stop:
                value = columns[column, unsigned(index)]
                low = value if value < low else low
                high = value if value > high else high
                index += step
            spread = high - low
            if limits is not None and of_limits:
                spread = spread / abs(limits[column]) if spread > limits[column] else 0.0
            if spread > most:
                widest, widest_low, widest_high, most = column, low, high, spread
    return widest, widest_low, widest_high


@inlined
def _lower(columns: Floats2, column: int, cut: float, first: int, stop: int) -> int:
    """The mask of the values under `cut`, in the vector at `first` and before `stop`."""
    return below(load(columns, column * columns.shape[1] + first), cut) & (1 << min(stop - first, WIDTH)) - 1


@inlined
def _choose_cut(
    columns: Floats2, column: int, start: int, stop: int, low: float, high: float
) -> tuple[float, int]:
    """A value halfway from `low` to `high`, or near the leaves one that fills them; and its index."""
    size = stop - start
    leaves = (size + WIDTH - 1) // WIDTH
    # A middle from `fewest` to `most` needs no extra leaf.
    fewest, most = stop - (leaves - leaves // 2) * WIDTH, start + leaves // 2 * WIDTH
    left, right, share, best = start, stop, 0.5, (high, start)
    for _ in range(_TRIES if size <= _PACKED else 1):
        cut = low + (high - low) * share
        cut = cut if cut > low else high
        middle = start
        for first in range(start, stop, WIDTH):
            middle += count_bits(_lower(columns, column, cut, first, stop))
        if start < middle < stop:
            best = cut, middle
        if middle < fewest:
            left, low = middle, cut
        elif middle > most:
            right, high = middle, cut
        else:
            break
        share = ((fewest + most) / 2 - left) / (right - left)
    return best


@inlined
def _partition(
    columns: Floats2, rows: Indices, column: int, cut: float, start: int, middle: int, stop: int
) -> None:
    """Swap the points that are on the wrong side of `middle`. Moving them keeps each branch in the cache."""
    right, lower = middle - WIDTH, 0
    for left in range(start, middle, WIDTH):
        upper = _lower(columns, column, cut, left, middle) ^ (1 << min(middle - left, WIDTH)) - 1
        while upper:
            while not lower:
                right += WIDTH
                lower = _lower(columns, column, cut, right, stop)
            (ours, upper), (theirs, lower) = take_lane(upper), take_lane(lower)
            one, other = unsigned(left + ours), unsigned(right + theirs)
            rows[one], rows[other] = rows[other], rows[one]
            for moved in range(len(columns)):
                columns[moved, one], columns[moved, other] = columns[moved, other], columns[moved, one]


@lean_kernel
def _split(
    columns: Floats2,
    limits: Floats | None,
    rows: Indices,
    nodes: Indices2,
    count: Indices,
    branches: Indices,
    size: int,
    stack: Indices,
) -> None:
    """Split nodes at the middle of a sample's range, until none holds more than `size` points.

    Constraints are split first, until a node's points all allow each other. Below that it is a plain
    tree, and a search meets only the few such nodes that lie within its limits.
    """
    for branch in branches:
        stack[0], depth = branch, 1
        while depth:
            depth -= 1
            node = stack[depth]
            start, stop = signed(nodes[node, START]), signed(nodes[node, STOP])
            if stop - start <= size:
                continue
            column, low, high = 0, 0.0, 0.0
            if limits is not None and (not node or limits[nodes[nodes[node, PARENT], COLUMN]] != MEASURED):
                column, low, high = _widest(columns, limits, True, start, stop)
            if low == high:
                column, low, high = _widest(columns, limits, False, start, stop)
            if low == high:  # all the same point
                middle = start + (stop - start + WIDTH) // (2 * WIDTH) * WIDTH
            else:
                cut, middle = _choose_cut(columns, column, start, stop, low, high)
                _partition(columns, rows, column, cut, start, middle, stop)
            child = count[0]
            while not swap_if(count, 0, child, child + 2):
                child = count[0]
            nodes[node, CHILD], nodes[node, COLUMN] = child, column
            nodes[child, START], nodes[child, STOP] = start, middle
            nodes[child + 1, START], nodes[child + 1, STOP] = middle, stop
            for new in range(child, child + 2):
                nodes[new, CHILD], nodes[new, PARENT], nodes[new, DEPTH] = 0, node, nodes[node, DEPTH] + 1
            stack[depth], stack[depth + 1] = child + 1, child
            depth += 2


@inlined
def span(nodes: Indices2, leaf: int) -> tuple[int, int, int]:
    """A leaf's first index, its size, and the mask of its points."""
    start = signed(nodes[unsigned(leaf), START])
    size = nodes[unsigned(leaf), STOP] - start
    return start, size, (1 << size) - 1


@lean_kernel
def _enclose(nodes: Indices2, columns: Floats2, boxes: Floats3, first_column: int, stop_column: int) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        left = unsigned(nodes[node, CHILD])
        for column in range(first_column, stop_column):
            if left:
                low = min(boxes[left, column, LEAST], boxes[left + 1, column, LEAST])
                high = max(boxes[left, column, MOST], boxes[left + 1, column, MOST])
            else:
                start, _, filled = span(nodes, node)
                values = load(columns, column * columns.shape[1] + start)
                low = least(where(filled, values, np.inf))
                high = greatest(where(filled, values, -np.inf))
            boxes[node, column, LEAST], boxes[node, column, MOST] = low, high
