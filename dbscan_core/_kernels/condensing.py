"""The single-linkage tree, and its condensed form for one smallest cluster size.

Where parts merge, the heaviest goes on and the others *join* it. A *position* is an index in an order
that lists each part's rows together: its first row, then the parts that joined it, the earliest first.
So every position but 0 starts exactly one part that joins another, and flat arrays hold the whole tree.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core._kernels.disjoint_set import find
from dbscan_core._kernels.simd import prefetch
from dbscan_core.metrics import Flags, Floats, Indices, Indices2, Ints
from dbscan_core.parallel import run_chunks, take

_TOP, _OFFSET, _COUNT, _LAST, _PREVIOUS = range(5)  # the columns of `parts`, while the tree is built
_PREFETCHED = 12  # edges; enough to cover a read from memory
_TIE = 1 + 1e-9  # stabilities this close are equal, so that the order of a sum decides nothing


class Linkage(NamedTuple):
    """The single-linkage tree. Each array describes, by position, the part that starts there."""

    rows: Indices
    core: Floats  # the core distance of its first row
    height: Floats  # the eps at which it joins
    size: Ints  # its weight just below that eps; 0 for a row that is not yet core there
    last: Indices  # the last part to join it, or itself
    previous: Indices  # the part that joined before it, or the one that it joins
    before: Ints  # the weight of all earlier positions; one entry longer


class Branches(NamedTuple):
    parent: Indices
    start: Indices
    stop: Indices
    birth: Floats
    whole: Floats  # the least eps at which it has all its rows
    end: Floats
    stability: Floats


def build_linkage(
    input_rows: Indices, edges: tuple[Indices, Indices, Floats], core: Floats, weights: Ints | None
) -> Linkage:
    """The linkage of a spanning forest's sorted edges. All but `weights` are in `input_rows`' order."""
    (a, b, eps), count = edges, len(core)
    rows = np.arange(count, dtype=np.int32)
    if len(eps) < count - 1:  # separate trees hang from one root
        a, b, eps = np.append(a, rows), np.append(b, np.zeros_like(rows)), np.append(eps, rows + np.inf)
    sizes = np.ones(count, np.int64) if weights is None else weights[input_rows]
    parts, joiners, heights = np.zeros((count, 5), np.int32), np.empty_like(rows), np.empty(count)
    parts[:, _COUNT] = 1
    _merge(a, b, eps, core, rows.copy(), sizes, parts, joiners, heights)
    last, previous, before = np.empty_like(rows), np.empty_like(rows), np.arange(count + 1)
    linkage = Linkage(rows, np.empty(count), np.empty(count), np.empty_like(sizes), last, previous, before)
    _lay_out(parts, joiners, rows)
    run_chunks(partial(_describe, core, sizes, parts, heights, linkage), count)
    rows[:] = take(input_rows, rows)
    if weights is not None:
        np.cumsum(weights[rows], out=before[1:])
    return linkage


@inlined
def _size_below(row: int, eps: float, core: Floats, sizes: Ints) -> int:
    """A part's weight just below `eps`. A weighted row counts as copies, which join only once it is core."""
    return sizes[unsigned(row)] * (core[unsigned(row)] < eps)


@lean_kernel
def _merge(
    a: Indices,
    b: Indices,
    eps: Floats,
    core: Floats,
    root: Indices,
    sizes: Ints,
    parts: Indices2,
    joiners: Indices,
    heights: Floats,
) -> None:
    """Kruskal's algorithm. Sizes change only after all edges of one length, which so act as one merge."""
    done = count = 0
    for edge in range(len(eps)):
        for row in a[min(edge + _PREFETCHED, len(eps) - 1)], b[min(edge + _PREFETCHED, len(eps) - 1)]:
            prefetch(root, row)
            prefetch(core, row)
            prefetch(sizes, row)
            prefetch(parts, row * parts.shape[1])
        one, other, height = find(root, signed(a[edge])), find(root, signed(b[edge])), eps[edge]
        if one != other:
            swap = _size_below(one, height, core, sizes) < _size_below(other, height, core, sizes)
            one, other = (other, one) if swap else (one, other)
            root[unsigned(other)], joiners[count], heights[unsigned(other)] = one, other, height
            count += 1
        while done < count and (edge + 1 == len(eps) or eps[edge + 1] > height):
            row = unsigned(joiners[done])
            top = unsigned(find(root, signed(row)))
            parts[row, _TOP], parts[row, _PREVIOUS] = top, parts[top, _LAST] - parts[top, _COUNT]
            parts[row, _OFFSET] = parts[top, _LAST] = parts[top, _COUNT]
            parts[top, _COUNT] += parts[row, _COUNT]
            sizes[top] += sizes[row]
            done += 1
    joiners[count] = find(root, signed(0))
    parts[joiners[count], _TOP], heights[joiners[count]] = joiners[count], np.inf


@lean_kernel
def _lay_out(parts: Indices2, joiners: Indices, rows: Indices) -> None:
    """From the root down, turn each offset within a part into a position."""
    for merge in range(len(joiners) - 1, -1, -1):
        row = unsigned(joiners[merge])
        parts[row, _OFFSET] += parts[unsigned(parts[row, _TOP]), _OFFSET]
        rows[unsigned(parts[row, _OFFSET])] = row


@lean_kernel
def _describe(
    core: Floats, sizes: Ints, parts: Indices2, heights: Floats, linkage: Linkage, start: int, stop: int
) -> None:
    for at in range(start, stop):
        row = unsigned(linkage.rows[at])
        linkage.core[at], linkage.height[at] = core[row], heights[row]
        linkage.size[at] = _size_below(signed(row), heights[row], core, sizes)
        linkage.last[at], linkage.previous[at] = at + parts[row, _LAST], at + parts[row, _PREVIOUS]


def condense(linkage: Linkage, least: int) -> tuple[Branches, Indices, Floats]:
    """The branches of at least this weight; and by position, the last branch and the eps of leaving it."""
    room, count = 2 * np.count_nonzero(linkage.size >= least) + 1, len(linkage.rows)
    branches = Branches(*np.empty((3, room), np.int32), *np.empty((4, room)))
    branch_at, leave = np.zeros(count, np.int32), np.empty(count)
    top = linkage.height[linkage.last[0]]
    unit = top if 0 < top < np.inf else 1.0  # keeps 1 / eps in range
    used = _condense(linkage, least, unit, branches, branch_at, leave)
    return Branches._make(array[:used] for array in branches), branch_at, leave


@inlined
def _add(branches: Branches, new: int, parent: int, start: int, stop: int, birth: float) -> None:
    at = unsigned(new)
    branches.parent[at], branches.start[at], branches.stop[at] = parent, start, stop
    branches.birth[at] = branches.whole[at] = branches.end[at] = birth
    branches.stability[at] = 0.0


@lean_kernel
def _condense(
    linkage: Linkage, least: int, unit: float, branches: Branches, branch_at: Indices, leave: Floats
) -> int:
    """Undo the joins of each large part, the last first. Returns the number of branches."""
    _add(branches, signed(0), signed(-1), signed(0), len(leave), np.inf)
    count = signed(1)
    for first in range(len(leave)):
        if first and linkage.size[first] < least:
            continue
        branch, at = signed(branch_at[first]), signed(linkage.last[first])
        stop, eps, splits = signed(branches.stop[branch]), branches.birth[branch], False
        while stop > first:
            height = linkage.height[unsigned(at)] if at > first else linkage.core[first]
            if height < eps:
                weight = linkage.before[unsigned(stop)] - linkage.before[first]
                if weight < least:
                    at = first
                else:
                    if splits:
                        _add(branches, count, branch, first, stop, eps)
                        branch, count, splits = count, count + 1, False
                    if eps == branches.birth[unsigned(branch)]:
                        branches.whole[unsigned(branch)] = height
                    branches.stability[unsigned(branch)] += weight * (unit / height - unit / eps)
                    branches.end[unsigned(branch)] = eps = height
            if at > first and linkage.size[unsigned(at)] >= least:
                _add(branches, count, branch, at, stop, eps)
                branch_at[at], count, splits = count, count + 1, True
            else:
                position = at
                while position < stop:  # mostly one row, so a vectorised loop would only be slower
                    branch_at[unsigned(position)], leave[unsigned(position)] = branch, eps
                    position += 1
            stop, at = at, signed(linkage.previous[unsigned(at)])
    return count


@lean_kernel
def choose(
    branches: Branches, chosen: Flags, eps: float, allow_root: int, below: Floats, owner: Indices
) -> None:
    """Of the `chosen` branches keep the most stable, and give each branch its kept ancestor, or -1."""
    for branch in range(len(owner) - 1, -1, -1):
        wins = chosen[branch] and branches.stability[branch] * _TIE >= below[branch]
        splits_too_low = below[branch] > 0 and branches.end[branch] < eps
        chosen[branch] = (wins or splits_too_low) and (branch > 0 or allow_root > 0)
        if branch:
            below[branches.parent[branch]] += branches.stability[branch] if wins else below[branch]
    for branch in range(len(owner)):
        above = owner[branches.parent[branch]] if branch else -1
        owner[branch] = branch if above < 0 and chosen[branch] else above


@lean_kernel
def label_rows(
    positions: Indices, branch_at: Indices, owner: Indices, labels: Ints, numbers: Indices
) -> None:
    """Number the owners by their first row. `numbers` starts as -1, and has a spare last entry for noise."""
    for row in range(len(labels)):  # on its own, so that the cache misses overlap
        labels[row] = owner[unsigned(branch_at[unsigned(positions[row])])]
    count = 0
    for row in range(len(labels)):
        branch = labels[row]
        if (numbers[branch] < 0) & (branch >= 0):
            numbers[branch] = count
            count += 1
        labels[row] = numbers[branch]


@lean_kernel
def find_least(parent: Indices, branch_at: Indices, values: Floats, best: Indices) -> None:
    """Move each branch's `best` from its start to the first position with its least value."""
    for position in range(len(values)):
        branch = unsigned(branch_at[position])
        if values[position] < values[unsigned(best[branch])]:
            best[branch] = position
    for child in range(len(parent) - 1, 0, -1):
        ours, theirs = best[child], best[parent[child]]
        if values[ours] < values[theirs] or (values[ours] == values[theirs] and ours < theirs):
            best[parent[child]] = ours
