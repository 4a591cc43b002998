"""Points of the plane, sorted into square cells. Only the cells that hold a point exist."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import inlined, lean_kernel, unsigned
from dbscan_core._kernels.simd import WIDTH, below, count_bits, load
from dbscan_core.metrics import Floats, Floats2, Indices, Indices3, Ints
from dbscan_core.parallel import checkpoint, run_chunks

REACH = 2  # a neighbour is at most this many cells away, along either axis
_MOST_CELLS = 2**30  # along an axis; rounding then moves a point by under 1e-6 of a cell
_SHRINK = 1 - 1e-5  # cells are this much smaller, to allow for that rounding
_MIDDLE_CELLS = 2**16
_CHUNK = 65_536


class Grid(NamedTuple):
    columns: Floats2  # [axis, index], padded as a tree's are
    rows: Indices  # the input row at each index
    starts: Indices  # each cell's first index, and then the number of indices
    runs: Indices3  # [cell, line, first or stop]: the cells in reach, on each of five lines


class _Axis(NamedTuple):
    """The stretches of an axis that hold points. Each gap between them shrinks to just over REACH cells."""

    firsts: Floats
    cells: Floats  # the cell at which each stretch starts, and then the number of cells


def build_grid(points: Floats2, bound: float) -> Grid | None:
    """The grid for squared distances under `bound`, or None if a cell and a row do not fit in one integer."""
    side = math.sqrt(min(bound, 1e308) / 2) * _SHRINK
    row_bits = len(points).bit_length()
    checkpoint("Sorting the points")
    across, up = (_axis(values.min(keepdims=True), values.max(keepdims=True), side) for values in points.T)
    if not _fits(across, up, row_bits):
        across, up = (_axis(*_stretches(values, side), side) for values in points.T)
        if not _fits(across, up, row_bits):
            return None
    size, stride = len(points), int(across.cells[-1])
    keys = np.empty(size, np.int64)
    run_chunks(partial(_pack, points, across, up, 1 / side, row_bits, keys), size, _CHUNK)
    checkpoint()
    keys.sort()
    columns, rows = np.empty((2, size + WIDTH)), np.empty(size, np.int32)
    columns[:, size:] = 0
    run_chunks(partial(_gather, points, keys, row_bits, columns, rows), size, _CHUNK)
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


def _axis(firsts: Floats, lasts: Floats, side: float) -> _Axis:
    with np.errstate(over="ignore"):
        return _Axis(firsts, np.append(0, np.cumsum(np.ceil((lasts - firsts) / side) + 2 * REACH + 1)))


def _fits(across: _Axis, up: _Axis, row_bits: int) -> bool:
    """Whether a cell's number is exact as a float, and leaves room for a row in an integer."""
    width, height = across.cells[-1], up.cells[-1]
    return max(width, height) <= _MOST_CELLS and width * height < 2 ** min(62 - row_bits, 52)


def _stretches(values: Floats, side: float) -> tuple[Floats, Floats]:
    """The first and last value of each stretch. The middle counts as one, so only outliers need sorting."""
    middle = np.median(values[:: 1 + len(values) // 1000])
    low, high = middle - _MIDDLE_CELLS * side, middle + _MIDDLE_CELLS * side
    marks = np.sort(np.append(values[(values < low) | (values > high)], [low, high]))
    voids = np.flatnonzero(
        (np.diff(marks) > (REACH + 1) * side) & ((marks[:-1] != low) | (marks[1:] != high))
    )
    return marks[np.append(0, voids + 1)], marks[np.append(voids, -1)]


@inlined
def _cell(axis: _Axis, value: float, scale: float) -> int:
    stretch, stop = 0, len(axis.firsts)
    while stop - stretch > 1:
        middle = (stretch + stop) >> 1
        stretch, stop = (middle, stop) if axis.firsts[middle] <= value else (stretch, middle)
    return int(axis.cells[unsigned(stretch)] + (value - axis.firsts[unsigned(stretch)]) * scale)


@lean_kernel
def _pack(
    points: Floats2, across: _Axis, up: _Axis, scale: float, row_bits: int, keys: Ints, start: int, stop: int
) -> None:
    """(line, cell in the line, row) in one integer, which NumPy sorts fastest."""
    stride = int(across.cells[-1])
    for row in range(start, stop):
        x, y = points[unsigned(row), 0], points[unsigned(row), 1]
        keys[unsigned(row)] = (_cell(up, y, scale) * stride + _cell(across, x, scale)) << row_bits | row


@lean_kernel
def _gather(
    points: Floats2, keys: Ints, row_bits: int, columns: Floats2, rows: Indices, start: int, stop: int
) -> None:
    for at in range(start, stop):
        index = unsigned(at)
        row = unsigned(keys[index] & ((1 << row_bits) - 1))
        rows[index], columns[0, index], columns[1, index] = row, points[row, 0], points[row, 1]


@lean_kernel
def _find_cells(keys: Ints, row_bits: int, starts: Indices, cell_keys: Floats) -> int:
    count, previous = 0, -1
    for index in range(len(keys)):
        key = keys[index] >> row_bits
        starts[unsigned(count)], cell_keys[unsigned(count)] = index, key
        count += key != previous
        previous = key
    starts[count] = len(keys)
    return count


@lean_kernel
def _find_runs(
    cell_keys: Floats, offsets: Floats, cursors: Ints, runs: Indices3, start: int, stop: int
) -> None:
    """The keys are sorted, so each line's cursor only moves forward."""
    for cell in range(start, stop):
        for line in range(2 * REACH + 1):
            first, at = cell_keys[unsigned(cell)] + offsets[line], cursors[line]
            while cell_keys[unsigned(at + WIDTH - 2 * REACH - 1)] < first:
                at += WIDTH - 2 * REACH
            keys = load(cell_keys, at)
            runs[unsigned(cell), line, 0] = cursors[line] = at + count_bits(below(keys, first))
            runs[unsigned(cell), line, 1] = at + count_bits(below(keys, first + 2 * REACH + 1))
