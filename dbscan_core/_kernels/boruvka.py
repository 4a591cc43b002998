"""Borůvka's minimum spanning tree, where a link is as long as its ends' distance or either core distance."""

import math
from collections import Counter
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from dbscan_core._kernels.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core._kernels.disjoint_set import find, top_of
from dbscan_core._kernels.kd_tree import Tree, for_leaves, span
from dbscan_core._kernels.pruning import Pruning, build_pruning
from dbscan_core._kernels.simd import below, differ, larger, least, load, store, swap_if, take_lane, where
from dbscan_core._kernels.traversal import Walk, next_leaf, point_rdists, start_at_home, walking
from dbscan_core.metrics import Floats, Indices, Ints
from dbscan_core.parallel import checkpoint, run_chunks, take


class Links(NamedTuple):
    a: Indices
    b: Indices
    rdist: Floats

    @staticmethod
    def empty(size: int) -> "Links":
        return Links(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))

    def pick(self, which: Ints) -> "Links":
        return Links._make(take(array, which) for array in self)


class AllPairs(Protocol):
    """A search that needs no tree, and compares `batch` points at a time with all others."""

    batch: int

    def shortest_links(self, queries: Indices, core: Floats, group: Floats) -> tuple[np.ndarray, Floats]: ...


class _Search(NamedTuple):
    """The state of each point between rounds, which saves most points a search in the next round."""

    root: Indices
    floor: Floats  # no link from here to another group is shorter
    partner: Indices  # the far end of a link of just that length, or -1
    leader: Indices  # at a group's root: the index with its shortest link so far, or -1


def span_groups(finder: Tree | AllPairs, core: Floats, parents: Indices, known: Links) -> Links:
    """The shortest links that join a forest's trees. Each `known` link is as long as a's core distance."""
    size = len(parents)
    root = parents.copy()
    search = _Search(root, core.copy(), np.full(size, -1, np.int32), np.full(size, -1, np.int32))
    search.partner.put(known.a, known.b)
    group = np.full_like(core, np.nan)
    roots = np.flatnonzero(root == np.arange(size, dtype=np.int32))
    links, count = Links.empty(len(roots) - 1), 0

    def search_round() -> int:
        """Find each group's shortest link. Returns the one group that did not search."""
        run_chunks(partial(_regroup, search, group), size, 65_536)
        # The others' links are enough to make progress, so the largest group is spared its search.
        resting = Counter(root[:: 1 + size // 64].tolist()).most_common(1)[0][0]
        if isinstance(finder, Tree):
            job = walking(_search, finder, search, build_pruning(finder, core, group), resting)
            for_leaves(finder, job, 0, None)
        else:
            _search_all_pairs(finder, search, core, group, resting)
        return resting

    while len(roots) > 1:
        checkpoint("Linking clusters", 1 - math.log(len(roots), len(links.a) + 1))
        count, left = _merge(search, roots, search_round(), links, count)
        roots = roots[:left]
    return Links._make(array[:count] for array in links)


def _search_all_pairs(finder: AllPairs, search: _Search, core: Floats, group: Floats, resting: int) -> None:
    """`_search` without a tree. The most promising points go first, and their links spare the rest."""
    pending = np.flatnonzero((search.partner < 0) & (search.root != resting)).astype(np.int32)
    pending = pending[np.argsort(search.floor[pending], kind="stable")]
    while True:
        leaders = search.leader[search.root[pending]]
        pending = pending[search.floor[pending] < np.where(leaders < 0, np.inf, search.floor[leaders])]
        if not len(pending):
            return
        checkpoint()
        queries, pending = np.split(pending, [finder.batch])
        partners, lengths = finder.shortest_links(queries, core, group)
        search.partner[queries], search.floor[queries] = partners[:, 0], lengths[:, 0]
        _regroup(search, group, 0, len(search.root))


@inlined
def _offer(search: _Search, index: int) -> None:
    """The lowest index leads among equals, so the tree does not depend on the timing of threads."""
    group, length = search.root[index], search.floor[index]
    while True:
        leader = search.leader[group]
        held = np.inf if leader < 0 else search.floor[leader]
        if (
            held < length
            or (held == length and leader < index)
            or swap_if(search.leader, group, leader, index)
        ):
            return


@lean_kernel
def _regroup(search: _Search, group: Floats, start: int, stop: int) -> None:
    """Catch up with the last merges, and offer the known links that still lead to another group."""
    for index in range(start, stop):
        at = unsigned(index)
        group[at] = search.root[at] = top_of(search.root, index)
        partner = signed(search.partner[at])
        if partner >= 0:
            if top_of(search.root, partner) == search.root[at]:
                search.partner[at] = -1
            else:
                _offer(search, index)


@lean_kernel
def _search(tree: Tree, leaves: Indices, search: _Search, pruning: Pruning, resting: int, walk: Walk) -> None:
    """Find the shortest link to another group, for each point that could beat its group's leader."""
    columns, bounds, passed = tree.columns, walk.bounds, walk.passed
    for home in leaves:
        start, size, _ = span(tree.nodes, signed(home))
        seeking = 0
        for lane in range(size):
            index = unsigned(start + lane)
            leader = search.leader[unsigned(search.root[index])]
            to_beat = np.inf if leader < 0 else search.floor[unsigned(leader)]
            # A lower index than the leader's wins a tie, so its bound is a little wider.
            to_beat += (to_beat * 1e-15 + 1e-300) * (index < leader) if leader >= 0 else 0.0
            bounds[lane] = to_beat = 0.0 if search.root[index] == resting else to_beat
            seeking |= ((search.partner[index] < 0) & (search.floor[index] < to_beat)) << lane
        if not seeking:
            continue
        store(bounds, 0, where(seeking, load(bounds, 0), 0.0))
        store(passed, 0, np.inf)
        depth = start_at_home(tree.nodes, home, walk.stack)
        while depth:
            leaf, mask, depth = next_leaf(tree, columns, start, walk, depth, pruning)
            first, _, filled = span(tree.nodes, leaf)
            while mask:
                lane, mask = take_lane(mask)
                index = unsigned(start + lane)
                floor = search.floor[index]
                rdists = point_rdists(tree, first, columns, start + lane)
                foreign = filled & differ(load(pruning.group, first), pruning.group[index])
                lengths = where(foreign, larger(rdists, larger(load(pruning.core, first), floor)), np.inf)
                shortest = least(lengths)
                passed[lane] = min(passed[lane], shortest)
                if shortest < bounds[lane]:
                    search.partner[index] = first + take_lane(~below(shortest, lengths))[0]
                    bounds[lane] = shortest if shortest > floor else 0.0
        while seeking:
            lane, seeking = take_lane(seeking)
            index = unsigned(start + lane)
            search.floor[index] = max(search.floor[index], passed[lane])
            if search.partner[index] >= 0:
                _offer(search, start + lane)


@lean_kernel
def _merge(search: _Search, roots: Ints, resting: int, links: Links, count: int) -> tuple[int, int]:
    """Add each group's shortest link, unless equal links close a cycle. Returns the new count of links.

    Also returns the count of groups that search on, which it moves to the front of `roots`.
    """
    for group in roots:
        index = search.leader[group]
        if group != resting and index >= 0:
            partner = signed(search.partner[index])
            one, other = find(search.root, group), find(search.root, partner)
            if one != other:
                search.root[max(one, other)] = min(one, other)
                links.a[count], links.b[count], links.rdist[count] = index, partner, search.floor[index]
                count += 1
    left = 0
    for group in roots:
        is_linked = group == resting or search.leader[group] >= 0  # constraints may allow it no link at all
        search.leader[group], roots[left] = -1, group
        left += is_linked and search.root[group] == group
    return count, left
