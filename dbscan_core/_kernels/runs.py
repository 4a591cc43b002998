"""The runs of fixes that stay within eps of one of them, in a single pass over tracks in order of time.

Two things keep a tracker that is parked for days from costing the square of its fixes. A ball round each
block of fixes lets a run cross the block in one step, and a fix that cannot widen its stop is passed over.
"""

import math

from dbscan_core._kernels.compiling import inlined, lean_kernel
from dbscan_core.metrics import SQUARES, SUM, Floats, Floats2, Ints

LEVEL_BITS = 3  # a block holds eight blocks of the level below
_MARGIN = 1 - 1e-9  # so that rounding never lets a ball take in a fix that is out of reach


@inlined
def _rdist(ones: Floats2, one: int, others: Floats2, other: int, norm: int) -> float:
    total = 0.0
    for column in range(ones.shape[1]):
        gap = abs(ones[one, column] - others[other, column])
        total = total + gap * gap if norm == SQUARES else total + gap if norm == SUM else max(total, gap)
    return total


@inlined
def _length(rdist: float, norm: int) -> float:
    return math.sqrt(rdist) if norm == SQUARES else rdist


@lean_kernel
def measure_blocks(points: Floats2, size: int, norm: int, centres: Floats2, radii: Floats) -> None:
    """Fills in the radius of each block of `size` fixes."""
    for fix in range(len(radii) * size):
        block = fix // size
        radii[block] = max(radii[block], _length(_rdist(points, fix, centres, block, norm), norm))


@inlined
def _extent(
    points: Floats2,
    fix: int,
    step: int,
    room: int,
    limit: float,
    norm: int,
    balls: tuple[Floats2, Floats, Ints],
) -> int:
    """How many fixes after `fix` its run takes in, or before it if `step` is -1. It is at most `room`."""
    (centres, radii, levels), reach, taken = balls, _MARGIN * _length(limit, norm), 0
    while taken < room:
        at = fix + step * (taken + 1)
        if _rdist(points, fix, points, at, norm) > limit:
            break
        crossed, edge = 1, at if step > 0 else at + 1
        for level in range(len(levels)):
            bits = LEVEL_BITS * (level + 1)
            if edge & ((1 << bits) - 1) or taken + (1 << bits) > room:
                break
            ball = levels[level] + (at >> bits)
            if _length(_rdist(points, fix, centres, ball, norm), norm) + radii[ball] > reach:
                break
            crossed = 1 << bits
        taken += crossed
    return taken


@lean_kernel
def find_stops(
    points: Floats2,
    times: Floats,
    bounds: Ints,
    limit: float,
    duration: float,
    norm: int,
    balls: tuple[Floats2, Floats, Ints],
    firsts: Ints,
    lasts: Ints,
) -> int:
    """Fills in each stop's first and last fix, and returns their count. `bounds` part the tracks."""
    count = 0
    for track in range(len(bounds) - 1):
        low, high = bounds[track], bounds[track + 1] - 1
        for fix in range(low, high + 1):
            if count and fix <= lasts[count - 1]:
                before, after = firsts[count - 1] - 1, lasts[count - 1] + 1
                is_shut = before < low or _rdist(points, fix, points, before, norm) > limit
                if is_shut and (after > high or _rdist(points, fix, points, after, norm) > limit):
                    continue
            first = fix - _extent(points, fix, -1, fix - low, limit, norm, balls)
            last = fix + _extent(points, fix, 1, high - fix, limit, norm, balls)
            if times[last] - times[first] >= duration:
                while count and lasts[count - 1] >= first:
                    count -= 1
                    first, last = min(first, firsts[count]), max(last, lasts[count])
                firsts[count], lasts[count] = first, last
                count += 1
    return count
