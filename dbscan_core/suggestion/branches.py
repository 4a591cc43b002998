"""The search for the setting of HDBSCAN whose clusters agree best with the likely groupings."""

import math
from decimal import ROUND_CEILING
from typing import NamedTuple

import numpy as np

from dbscan_core.cluster_tree import SELECTIONS, ClusterTree
from dbscan_core.parallel import run_chunks
from dbscan_core.suggestion.ranges import rounded
from dbscan_core.suggestion.rows import SpanningTree
from dbscan_core.suggestion.search import Goal, oddness

# The sizes to try leave so many times as many splits as a grouping needs. Earlier ones win a tie.
_SPLITS = (1, 1.4, 0.7, 2, 4)
_LEAF = 0.005  # the agreement by which "leaf" must beat the usual selection


class BranchSetting(NamedTuple):
    score: float
    agreement: float
    tree: SpanningTree
    size: int
    selection: str
    clusters: int


def best_branches(
    trees: list[SpanningTree],
    goal: Goal,
    size: int | None = None,
    selection: str | None = None,
    eps: float = 0.0,
) -> BranchSetting | None:
    """The best with the `size` and `selection` that are given, or None if no tree splits then."""
    found: list[list[BranchSetting]] = [[] for _ in trees]

    def job(index: int, _: int) -> None:
        tree, cluster_tree = trees[index], ClusterTree(trees[index].hierarchy)
        for least in [size] if size else _sizes(cluster_tree, goal):
            condensed = cluster_tree.condense(least)
            for method in ([selection] if selection else SELECTIONS) if condensed.splits(eps) else ():
                result = condensed.select(method, eps).clustering
                agreement = goal.agreement(result.labels)
                score = agreement - goal.surplus(result.n_clusters) - oddness(tree)
                score -= _LEAF * (method == "leaf")
                found[index].append(BranchSetting(score, agreement, tree, least, method, result.n_clusters))

    run_chunks(job, len(trees), 1)
    return max((one for some in found for one in some), key=lambda one: one.score, default=None)


def unsplit_size(tree: SpanningTree) -> int:
    """A round size at which no part of the tree splits. Groups and limits may still keep parts apart."""
    linkage = ClusterTree(tree.hierarchy)._linkage
    largest_split = int(linkage.size[np.isfinite(linkage.height)].max(initial=0))
    return max(int(rounded(largest_split + 1, 1, ROUND_CEILING, 2)), 2)


def _sizes(tree: ClusterTree, goal: Goal) -> list[int]:
    """Each lies midway between the last split that it keeps and the first that it drops."""
    splits = tree._linkage.size[1:]
    splits = np.append(-np.sort(-splits[splits > 1]), 1).tolist()
    sizes = []
    for share in _SPLITS if len(splits) > 1 else ():
        for grouping in goal.groupings if share == 1 else goal.groupings[:1]:
            kept = min(math.ceil(share * max(grouping.count - 1, 1)), len(splits) - 1)
            high, low = splits[kept - 1 : kept + 1]
            middle = math.ceil(math.sqrt(high * low))
            shorter = (int(rounded(middle, 1, digits=digits)) for digits in (1, 2))
            sizes.append(next((size for size in shorter if low < size <= high), middle))
    return list(dict.fromkeys(sizes))
