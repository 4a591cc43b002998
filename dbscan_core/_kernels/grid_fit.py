"""One fit in the Euclidean plane, on a grid of cells so small that all points of one are neighbours."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core._kernels.disjoint_set import find, flatten, unite
from dbscan_core._kernels.grid import REACH, Grid, build_grid
from dbscan_core._kernels.simd import WIDTH, below, count_bits, load, minus, plus, take_lane, times
from dbscan_core.clustering import Clustering, in_row_order, number_clusters
from dbscan_core.metrics import Flags, Floats2, Indices, Ints
from dbscan_core.parallel import THREADS, run_chunks

_MOST_PAIRS = 50_000_000  # compared between two cells; beyond that, the k-d tree is faster
_LINES = REACH, REACH - 1, REACH + 1, REACH - 2, REACH + 2  # nearest first
_EVERYWHERE = (-math.inf, math.inf, -math.inf, math.inf)


class _Cores(NamedTuple):
    flags: Flags  # by index
    of_cell: Indices  # the first core index, or -1
    root: Indices  # by index


def fit_on_grid(points: Floats2, bound: float, min_points: int) -> Clustering | None:
    """Neighbours are the pairs whose squared distance is under `bound`. None where a grid does not suit."""
    grid = build_grid(points, bound)
    if grid is None:
        return None
    size, cells = len(points), len(grid.runs)
    cores = _Cores(np.empty(size, np.bool_), np.empty(cells, np.int32), np.empty(size, np.int32))
    chunk = min(1 + 4_000_000 // min_points**2, cells // (4 * THREADS) + 512)
    run_chunks(partial(_count, grid, bound, min_points, cores), cells, chunk, "Finding core points")
    allowance = np.array([_MOST_PAIRS])  # a thread that overruns it sets it to zero, which stops the others
    run_chunks(partial(_link, grid, bound, cores, allowance), cells, chunk, "Linking clusters")
    if not allowance[0]:
        return None
    run_chunks(partial(flatten, cores.root), size, 65_536)
    labels = number_clusters(grid.rows, cores.root, cores.flags)
    run_chunks(partial(_label_borders, grid, bound, cores, labels), cells, chunk, "Finding borders")
    return in_row_order(grid.rows, labels, cores.flags)


@inlined
def _near(columns: Floats2, index: int, start: int, stop: int, bound: float) -> int:
    """The neighbours of `index` in one vector of indices."""
    across = minus(load(columns, start), columns[0, unsigned(index)])
    up = minus(load(columns, columns.shape[1] + start), columns[1, unsigned(index)])
    return below(plus(times(across, across), times(up, up)), bound) & ((1 << min(stop - start, WIDTH)) - 1)


@inlined
def _indices(grid: Grid, cell: int) -> tuple[int, int]:
    return signed(grid.starts[unsigned(cell)]), signed(grid.starts[unsigned(cell + 1)])


@inlined
def _indices_in_reach(grid: Grid, cell: int, line: int) -> tuple[int, int]:
    first, stop = unsigned(grid.runs[unsigned(cell), line, 0]), unsigned(grid.runs[unsigned(cell), line, 1])
    return signed(grid.starts[first]), signed(grid.starts[stop])


@lean_kernel
def _count(grid: Grid, bound: float, min_points: int, cores: _Cores, first_cell: int, stop_cell: int) -> None:
    """Find the core points. Distances are needed only where the cells' counts alone do not decide."""
    for cell in range(first_cell, stop_cell):
        start, stop = _indices(grid, cell)
        around, first_core = 0, -1
        for line in _LINES:
            low, high = _indices_in_reach(grid, cell, line)
            around += high - low
        for index in range(start, stop):
            count = stop - start
            if count < min_points <= around:
                count = 0
                for line in _LINES:
                    low, high = _indices_in_reach(grid, cell, line)
                    while low < high and count < min_points:
                        count += count_bits(_near(grid.columns, index, low, high, bound))
                        low += WIDTH
            is_core = count >= min_points
            first_core = index if is_core & (first_core < 0) else first_core
            cores.flags[unsigned(index)] = is_core
            cores.root[unsigned(index)] = first_core if is_core else index
        cores.of_cell[cell] = first_core


@inlined
def _touches(grid: Grid, cores: _Cores, index: int, cell: int, bound: float) -> bool:
    """Whether `index` has a core neighbour in `cell`."""
    start, stop = _indices(grid, cell)
    while start < stop:
        near = _near(grid.columns, index, start, stop, bound)
        while near:
            other, near = take_lane(near)
            if cores.flags[unsigned(start + other)]:
                return True
        start += WIDTH
    return False


@inlined
def _box_rdist(grid: Grid, index: int, box: tuple[float, float, float, float]) -> float:
    x, y = grid.columns[0, unsigned(index)], grid.columns[1, unsigned(index)]
    across, up = x - min(max(x, box[0]), box[1]), y - min(max(y, box[2]), box[3])
    return across * across + up * up


@inlined
def _box(grid: Grid, start: int, stop: int) -> tuple[float, float, float, float]:
    left, right, bottom, top = np.inf, -np.inf, np.inf, -np.inf
    for index in range(start, stop):
        x, y = grid.columns[0, unsigned(index)], grid.columns[1, unsigned(index)]
        left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    return left, right, bottom, top


@lean_kernel
def _link(grid: Grid, bound: float, cores: _Cores, allowance: Ints, first_cell: int, stop_cell: int) -> None:
    """Unite each cell with the earlier ones that it touches, the nearest lines first."""
    for cell in range(first_cell, stop_cell):
        ours, stop = signed(cores.of_cell[cell]), grid.starts[cell + 1]
        if ours < 0:
            continue
        top = find(cores.root, ours)
        for line in range(REACH, -1, -1):
            for other in range(grid.runs[cell, line, 0], min(grid.runs[cell, line, 1], cell)):
                theirs = signed(cores.of_cell[unsigned(other)])
                if theirs < 0 or find(cores.root, theirs) == top:
                    continue
                their_stop, pairs = signed(grid.starts[unsigned(other + 1)]), 0
                box = _box(grid, theirs, their_stop) if their_stop - theirs > 4 * WIDTH else _EVERYWHERE
                for index in range(ours, stop):
                    if cores.flags[unsigned(index)] and _box_rdist(grid, index, box) < bound:
                        if _touches(grid, cores, index, signed(other), bound):
                            top = unite(cores.root, ours, theirs)
                            break
                        pairs += their_stop - theirs
                        if pairs > allowance[0]:
                            allowance[0] = 0
                            return


@lean_kernel
def _label_borders(
    grid: Grid, bound: float, cores: _Cores, labels: Indices, first_cell: int, stop_cell: int
) -> None:
    for cell in range(first_cell, stop_cell):
        start, stop = _indices(grid, cell)
        ours = cores.of_cell[cell]
        for index in range(start, stop):
            if cores.flags[unsigned(index)]:
                continue
            label = labels[index if ours < 0 else ours]
            for line in range(2 * REACH + 1):
                for other in range(grid.runs[cell, line, 0], grid.runs[cell, line, 1]):
                    theirs = cores.of_cell[unsigned(other)]
                    is_lower = theirs >= 0 and labels[theirs] < label
                    if is_lower and _touches(grid, cores, index, signed(other), bound):
                        label = labels[theirs]
            labels[unsigned(index)] = label
