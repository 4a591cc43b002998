"""Each query's nearest points, from the k-d tree."""

from typing import NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core._kernels.kd_tree import CHILD, COLUMN, LEAST, MOST, Tree, for_leaves, padded, span
from dbscan_core._kernels.pruning import LOWEST, build_pruning
from dbscan_core._kernels.simd import WIDTH, below, differ, load, store, take_lane, where
from dbscan_core._kernels.traversal import Walk, box_rdists, new_walk, point_rdists
from dbscan_core.metrics import Floats, Floats2, Indices, Indices2


class Found(NamedTuple):
    """[query, rank], the nearest first; -1 and infinity where there are too few."""

    indices: Indices2
    rdists: Floats2

    @staticmethod
    def empty(queries: int, k: int) -> "Found":
        return Found(np.full((queries, k), -1, np.int32), np.full((queries, k), np.inf))


def find_nearest(tree: Tree, probes: Tree, k: int, bound: float) -> Found:
    """The `k` nearest under `bound`, by input row. Among equals the lower row comes first."""
    found, rows = Found.empty(len(probes.rows), k), padded(tree, np.inf)
    rows[: len(tree.rows)] = tree.rows
    lowest = build_pruning(tree, rows, rows).nodes[:, LOWEST].copy()

    def job(leaves: Indices) -> None:
        _nearest(tree, probes, leaves, bound, lowest, found, np.empty(WIDTH), new_walk(tree))

    for_leaves(probes, job, k, "Finding nearest points")
    return found


@inlined
def insert(found: Found, query: int, rdist: float, index: int) -> None:
    """Put a point in its rank, if it has one. Among equals the lower index comes first."""
    at, rank, room = unsigned(query), found.rdists.shape[1], found.rdists.shape[1]
    while rank:
        held, holder = found.rdists[at, unsigned(rank - 1)], found.indices[at, unsigned(rank - 1)]
        if held < rdist or (held == rdist and holder < index):
            break
        if rank < room:
            found.rdists[at, unsigned(rank)], found.indices[at, unsigned(rank)] = held, holder
        rank -= 1
    if rank < room:
        found.rdists[at, unsigned(rank)], found.indices[at, unsigned(rank)] = rdist, index


@lean_kernel
def _nearest(
    tree: Tree,
    probes: Tree,
    leaves: Indices,
    bound: float,
    lowest: Floats,
    found: Found,
    holders: Floats,
    walk: Walk,
) -> None:
    """Search the tree. A node that can only tie is entered if its `lowest` row would win the tie."""
    bounds, stack, last = walk.bounds, walk.stack, found.rdists.shape[1] - 1
    for home in leaves:
        start, _, own = span(probes.nodes, signed(home))
        store(bounds, 0, where(own, bound, 0.0))
        store(holders, 0, -1.0)
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = signed(stack[depth])
            rdists, furthest = box_rdists(tree, probes.columns, start, node), load(bounds, 0)
            mask = below(rdists, furthest) | ~differ(rdists, furthest) & below(lowest[node], load(holders, 0))
            left, split = unsigned(tree.nodes[node, CHILD]), unsigned(tree.nodes[node, COLUMN])
            if mask and left:
                edge = tree.boxes[left, split, MOST]
                on_right = probes.columns[split, start] > edge
                if edge == tree.boxes[left + 1, split, LEAST]:  # only copies are split in this way
                    on_right = lowest[left + 1] < lowest[left]
                stack[depth], stack[depth + 1] = left + 1 - on_right, left + on_right
                depth += 2
                continue
            while mask:
                lane, mask = take_lane(mask)
                first, _, filled = span(tree.nodes, node)
                query = signed(probes.rows[start + lane])
                rdists = point_rdists(tree, first, probes.columns, start + lane)
                near = filled & below(rdists, bound) & ~below(bounds[lane], rdists)
                store(walk.spare, 0, rdists)
                while near:
                    other, near = take_lane(near)
                    insert(found, query, walk.spare[other], signed(tree.rows[first + other]))
                bounds[lane], holders[lane] = (
                    min(bound, found.rdists[query, last]),
                    found.indices[query, last],
                )
