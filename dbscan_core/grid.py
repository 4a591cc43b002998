"""Points of the plane, sorted into square cells. Only the cells that hold a point exist."""

import math
from typing import NamedTuple

import numpy as np

from dbscan_core.compiling import lean_kernel, unsigned
from dbscan_core.lanes import WIDTH, below, count_lanes, load
from dbscan_core.metrics import Floats, Indices, Ints
from dbscan_core.work import checkpoint, run_chunks

REACH = 2  # a neighbour is at most this many cells away, along either axis
_MOST_CELLS = 2**30  # along an axis; rounding then moves a point by under 1e-6 of a cell
_SHRINK = 1 - 1e-5  # leaves room for that
_CHUNK = 65_536


class Grid(NamedTuple):
    columns: Floats  # [axis, place], padded as a tree's are
    rows: Indices  # the input row at each place
    starts: Indices  # each cell's first place, and then the number of places
    runs: Indices  # [cell, line, first or stop]: the cells in reach, on each of five lines


def build_grid(points: Floats, bound: float) -> Grid | None:
    """The grid for gaps under `bound`, or None if a cell and a row do not fit in one integer."""
    side = math.sqrt(min(bound, 1e308) / 2) * _SHRINK
    row_bits = len(points).bit_length()
    checkpoint("Sorting the points")
    keyed = _keys(points, side, row_bits) or _keys(_without_voids(points, side), 1.0, row_bits)
    if keyed is None:
        return None
    keys, stride = keyed
    checkpoint()
    keys.sort()
    size = len(keys)
    columns, rows = np.empty((2, size + WIDTH)), np.empty(size, np.int32)
    columns[:, size:] = 0
    run_chunks(lambda *part: _gather(points, keys, row_bits, columns, rows, *part), size, _CHUNK)
    starts, cell_keys = np.empty(size + 1, np.int32), np.empty(size + WIDTH)
    cells = _find_cells(keys, row_bits, starts, cell_keys)
    cell_keys[cells : cells + WIDTH] = np.inf
    runs = np.empty((cells, 2 * REACH + 1, 2), np.int32)
    offsets = np.arange(-REACH, REACH + 1.0) * stride - REACH

    def find_runs(start: int, stop: int) -> None:
        cursors = np.searchsorted(cell_keys[:cells], cell_keys[start] + offsets)
        _find_runs(cell_keys, offsets, cursors, runs, start, stop)

    run_chunks(find_runs, cells, _CHUNK // 4)
    return Grid(columns, rows, starts, runs)


def _keys(points: Floats, side: float, row_bits: int) -> tuple[Ints, int] | None:
    """(line, cell in the line, row) packed for sorting, and the step from one line's cells to the next."""
    left, right, bottom, top = _extent(points)
    width, height = (right - left) / side + 2 * REACH + 1, (top - bottom) / side + REACH + 1
    if max(width, height) > _MOST_CELLS or width * height >= 2 ** min(62 - row_bits, 52):
        return None
    keys, stride = np.empty(len(points), np.int64), int(width)
    run_chunks(
        lambda *part: _pack(points, left, bottom, 1 / side, stride, row_bits, keys, *part), len(keys), _CHUNK
    )
    return keys, stride


def _without_voids(points: Floats, side: float) -> Floats:
    """Stand-in positions, in cells, with the empty stretches of each axis closed to just out of reach."""
    closed = np.empty_like(points)

    def close(axis: int, _: int) -> None:
        values = np.sort(points[:, axis])
        ends = np.flatnonzero(np.diff(values) > (REACH + 1) * side)
        firsts, lasts = values[np.append(0, ends + 1)], values[np.append(ends, -1)]
        offsets = np.append(0, np.cumsum((lasts - firsts) / side + REACH + 1))
        stretch = np.searchsorted(lasts, points[:, axis])
        closed[:, axis] = (points[:, axis] - firsts[stretch]) / side + offsets[stretch]

    run_chunks(close, 2, 1)
    return closed


@lean_kernel
def _extent(points: Floats) -> tuple[float, float, float, float]:
    left, right, bottom, top = np.inf, -np.inf, np.inf, -np.inf
    for row in range(len(points)):
        x, y = points[row, 0], points[row, 1]
        left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    return left, right, bottom, top


@lean_kernel
def _pack(
    points: Floats,
    left: float,
    bottom: float,
    scale: float,
    stride: int,
    row_bits: int,
    keys: Ints,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        x, y = points[unsigned(row), 0], points[unsigned(row), 1]
        cell = int((y - bottom) * scale) * stride + int((x - left) * scale)
        keys[unsigned(row)] = cell << row_bits | row


@lean_kernel
def _gather(
    points: Floats, keys: Ints, row_bits: int, columns: Floats, rows: Indices, start: int, stop: int
) -> None:
    for at in range(start, stop):
        place = unsigned(at)
        row = unsigned(keys[place] & ((1 << row_bits) - 1))
        rows[place], columns[0, place], columns[1, place] = row, points[row, 0], points[row, 1]


@lean_kernel
def _find_cells(keys: Ints, row_bits: int, starts: Indices, cell_keys: Floats) -> int:
    count, previous = 0, -1
    for place in range(len(keys)):
        key = keys[place] >> row_bits
        starts[unsigned(count)], cell_keys[unsigned(count)] = place, key
        count += key != previous
        previous = key
    starts[count] = len(keys)
    return count


@lean_kernel
def _find_runs(
    cell_keys: Floats, offsets: Floats, cursors: Ints, runs: Indices, start: int, stop: int
) -> None:
    """The keys are sorted, so each line's cursor only moves forward."""
    for cell in range(start, stop):
        for line in range(2 * REACH + 1):
            first, at = cell_keys[unsigned(cell)] + offsets[line], cursors[line]
            while cell_keys[unsigned(at + WIDTH - 2 * REACH - 1)] < first:
                at += WIDTH - 2 * REACH
            keys = load(cell_keys, at)
            runs[unsigned(cell), line, 0] = cursors[line] = at + count_lanes(below(keys, first))
            runs[unsigned(cell), line, 1] = at + count_lanes(below(keys, first + 2 * REACH + 1))
