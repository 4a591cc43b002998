"""Borůvka's minimum spanning forest, where a link is as long as its gap or either end's core gap."""

from typing import NamedTuple

import numpy as np

from dbscan_core.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core.lanes import WIDTH, below, larger, load, store, swap_if, take_lane
from dbscan_core.metrics import Floats, Indices, Ints
from dbscan_core.tree import Tree, for_leaves, node_ranges, padded
from dbscan_core.walk import Sieve, new_stack, next_leaf, point_gaps, span
from dbscan_core.work import checkpoint, run_chunks


class Links(NamedTuple):
    a: Indices
    b: Indices
    gap: Floats

    def pick(self, which: slice | Ints) -> "Links":
        return Links(self.a[which], self.b[which], self.gap[which])


class _Search(NamedTuple):
    """By place. What one round learns saves most points a search in the next."""

    root: Indices  # union-find of the groups
    floor: Floats  # no link from here to another group is shorter
    partner: Indices  # the far end of a link of just that length, or -1
    leader: Indices  # at a group's root: the place with its shortest link so far, or -1


@inlined
def find(root: Indices, place: int) -> int:
    """Union-find with path halving, which is safe beside other threads."""
    at = unsigned(place)
    while root[at] != at:
        root[at] = root[unsigned(root[at])]
        at = unsigned(root[at])
    return signed(at)


def span_groups(tree: Tree, core: Floats, root: Indices, bound: float) -> Links:
    """The shortest links under `bound` that join the groups in `root`. It ends up naming the merged ones."""
    size = len(root)
    search = _Search(root, core.copy(), np.full(size, -1, np.int32), np.full(size, -1, np.int32))
    group, cores = padded(tree, np.nan), node_ranges(tree, core)
    roots = np.flatnonzero((root == np.arange(size, dtype=np.int32)) & (core[:size] < bound)).astype(np.int32)
    links = Links(np.empty_like(roots), np.empty_like(roots), np.empty(len(roots)))
    count, at_first = 0, len(roots)

    def search_round(sieve: Sieve) -> None:
        def job(leaves: Indices) -> None:
            _search(tree, leaves, core, bound, search, sieve, np.empty((2, WIDTH)), new_stack(tree))

        run_chunks(lambda start, stop: _offer_known(search, start, stop), size, 65_536)
        for_leaves(tree, job, WIDTH, None)

    while True:
        run_chunks(lambda start, stop: _regroup(root, core, group, start, stop), size, 65_536)
        if len(roots) < 2:
            return links.pick(slice(count))
        checkpoint("Linking clusters", 1 - np.log(len(roots)) / np.log(at_first))
        search_round(Sieve(group, node_ranges(tree, group), cores))
        roots = roots[search.leader[roots] >= 0]
        count = _merge(search, roots, links, count)
        roots = roots[root[roots] == roots]


@lean_kernel
def _regroup(root: Indices, core: Floats, group: Floats, start: int, stop: int) -> None:
    for place in range(start, stop):
        top = root[place]
        while root[top] != top:
            top = root[top]
        root[place] = top
        group[place] = top if core[place] < np.inf else np.nan


@inlined
def _offer(search: _Search, place: int) -> None:
    """The lowest place leads among equals, so the forest does not depend on the timing of threads."""
    group, length = search.root[place], search.floor[place]
    while True:
        leader = search.leader[group]
        if leader >= 0 and (
            search.floor[leader] < length or (search.floor[leader] == length and leader < place)
        ):
            return
        if swap_if(search.leader, group, leader, place):
            return


@lean_kernel
def _offer_known(search: _Search, start: int, stop: int) -> None:
    for place in range(start, stop):
        partner = search.partner[place]
        if partner >= 0:
            if search.root[partner] == search.root[place]:
                search.partner[place] = -1
            else:
                _offer(search, place)


@lean_kernel
def _search(
    tree: Tree,
    leaves: Indices,
    core: Floats,
    bound: float,
    search: _Search,
    sieve: Sieve,
    scratch: Floats,
    stack: Indices,
) -> None:
    """Find the shortest link to another group, for each point that could beat its group's leader."""
    bounds, found = scratch[0], scratch[1]
    for home in leaves:
        start, size, _ = span(tree.nodes, home)
        store(bounds, 0, 0.0)
        seeking = 0
        for lane in range(size):
            place = start + lane
            leader = search.leader[search.root[place]]
            to_beat = bound if leader < 0 else search.floor[leader]
            if place < leader:  # a tie is enough
                to_beat = to_beat * (1 + 1e-15) + 5e-324
                to_beat = to_beat if to_beat < bound else bound
            if search.partner[place] < 0 and search.floor[place] < to_beat:
                bounds[lane] = to_beat
                seeking |= 1 << lane
        stack[0], depth = 0, signed(seeking != 0)
        while depth:
            leaf, lanes, depth = next_leaf(tree, tree.columns, start, bounds, stack, depth, sieve)
            first, _, filled = span(tree.nodes, leaf)
            while lanes:
                lane, lanes = take_lane(lanes)
                place = start + lane
                floor, own, groups = search.floor[place], sieve.group[place], load(sieve.group, first)
                gaps = point_gaps(tree.columns, first, tree.columns, place, tree.norm)
                lengths = larger(larger(gaps, load(core, first)), floor)
                shorter = filled & below(lengths, bounds[lane]) & (below(groups, own) | below(own, groups))
                if shorter:
                    store(found, 0, lengths)
                    best, shorter = take_lane(shorter)
                    while shorter:
                        other, shorter = take_lane(shorter)
                        best = other if found[other] < found[best] else best
                    search.partner[place] = first + best
                    bounds[lane] = found[best] if found[best] > floor else 0.0
        while seeking:
            lane, seeking = take_lane(seeking)
            if bounds[lane]:
                search.floor[start + lane] = bounds[lane]
            if search.partner[start + lane] >= 0:
                _offer(search, start + lane)


@lean_kernel
def _merge(search: _Search, roots: Indices, links: Links, count: int) -> int:
    """Add each group's shortest link, unless equal links close a cycle. Returns the new count."""
    for group in roots:
        place, search.leader[group] = search.leader[group], -1
        partner = search.partner[place]
        one, other = find(search.root, group), find(search.root, partner)
        if one != other:
            search.root[max(one, other)] = min(one, other)
            links.a[count], links.b[count], links.gap[count] = place, partner, search.floor[place]
            count += 1
    return count
