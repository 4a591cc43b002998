"""How far each valley of density stands out from chance.

Each edge of a spanning tree joins two branches across a valley. A *level* is the log of an eps.
Numbers marked "fitted" were chosen on the development families of `benchmarks/families.py`.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import lean_kernel
from dbscan_core._kernels.disjoint_set import find
from dbscan_core.metrics import METRIC_RECORDS, SQUARES, Floats, Indices, Ints
from dbscan_core.suggestion.rows import Rows, SpanningTree, nearest_tree

FIRM = 1.6  # a strength that chance all but never reaches

_ROUNDING = 1e-14  # a distance under this share of the longest is an error of rounding
_AT_ONE_SPOT = 0.25  # of the shortest edge; stands in for no distance, as between two visits to a spot
_DIGAMMA_SHIFT = 1.45  # the mean log of the volume that holds k rows, itself included, is near log(k - this)
_ENOUGH_ROWS = 64.0  # times min_points; further rows say little more of a branch's depth (fitted)
_ENOUGH_IN_A_LINE = 12.0  # in one column, a single chance gap parts any number of rows
_CLUMP_ROWS = 100  # further rows say no more that a clump stands out from its field

# The step in density across a valley.
_MOST_STEP = 3.0  # in levels; a greater one says no more
_STEP_WEIGHT = 1 / 3  # the power of the ratio of densities that multiplies a strength (fitted)
_STEP_DIMENSION = 2  # in more dimensions, any branch in a blob's fringe would have a large step
_FRINGE_SHARE = 0.1  # a patch in the fringe of a far larger branch is always sparser, so it needs more rows
_STEP_ROWS = 10.0  # a smaller branch's density is mostly chance, so its step counts in proportion (fitted)

# The deepest valley in rows with no clusters, fitted to uniform, normal and skewed draws.
_CHANCE = 5.8
_CHANCE_NEIGHBOURS = -1 / 3  # the power of min_points
_CHANCE_ROWS = 0.08  # the power of the rows, in thousands
_CHANCE_THREAD = 0.43  # taken from the dimension, since chance breaks a thread most easily
_RANDOM_SCATTER = 0.40  # see `_evenness`; random rows have about this much or more, even on a thin shape
_MOST_EVENNESS = 3.0  # an exact grid would otherwise make every valley certain


@dataclass(frozen=True, eq=False)
class Density:
    levels: Floats  # at which each row joins a cluster
    dimension: float  # the power of eps at which the number of neighbours grows

    @cached_property
    def field(self) -> tuple[float, float]:
        """The level at which a field around denser clumps begins, and the evidence that there is one.

        As eps grows, so does the mean depth of the rows that have joined, until a field floods in.
        The evidence is the fall in that depth, as a log of density, times the root of the clumps' rows.
        """
        levels = np.sort(self.levels)
        sizes = np.arange(1, len(levels) + 1)
        depths = levels - levels.cumsum() / sizes
        falls = depths - np.minimum.accumulate(depths[::-1])[::-1]
        falls *= self.dimension * np.sqrt(sizes.clip(max=_CLUMP_ROWS))
        return float(levels[falls.argmax()]), float(falls.max())


class Valleys(NamedTuple):
    """One tree's valleys, strongest first. Chance reaches a strength of about 1."""

    tree: SpanningTree
    edges: Ints  # positions in the tree's edges
    strengths: Floats
    density: Density


def find_valleys(rows: Rows, trees: list[SpanningTree]) -> list[Valleys]:
    if not trees:
        return []
    longest = max(float(tree.edges.eps[-1]) for tree in trees) or 1.0
    shortest = min(tree.edges.eps.min(where=tree.edges.eps > 0, initial=longest) for tree in trees)
    largest = METRIC_RECORDS[rows.metric].largest
    finest = max(_ROUNDING * (longest if math.isinf(largest) else largest), math.ulp(0))

    def levels(eps: Floats) -> Floats:
        eps = np.where(eps > 0, eps, _AT_ONE_SPOT * shortest)
        return np.log(eps.clip(finest, max(2 * longest, finest)))  # some rows are never core

    cores = [levels(_unpiled(rows, tree, tree.hierarchy.core_distances)) for tree in trees]
    thread = _thread_dimension(rows.metric)
    ever_core = np.isfinite(trees[-1].hierarchy.core_distances)
    measured = cores if ever_core.all() else [core[ever_core] for core in cores]
    dimensions = _dimensions(trees, measured, thread, thread * rows.points.shape[1])
    evenness = _evenness(trees, measured)
    sizes = rows.weights / rows.typical_weight
    sizes = np.minimum(sizes, np.sqrt(sizes))  # one heavy row is less evidence than many light ones
    found = []
    for tree, core, dimension in zip(trees, cores, dimensions, strict=True):
        a, b, eps = tree.edges
        roots = np.arange(len(core), dtype=np.int32)
        branches = _Branches(roots, sizes.copy(), core * sizes, core * sizes, np.zeros(len(core)))
        depths, steps = np.empty((2, len(eps)))
        enough = tree.neighbours * (_ENOUGH_ROWS if rows.points.shape[1] > 1 else _ENOUGH_IN_A_LINE)
        _measure_depths(a, b, levels(eps), enough, branches, depths, steps)
        edges = np.flatnonzero(depths)
        # A sparse branch beside a dense one is shallow, so the step in density counts too.
        step = steps[edges].clip(max=_MOST_STEP) * min(dimension, _STEP_DIMENSION)
        strengths = depths[edges] * np.exp(_STEP_WEIGHT * step) * evenness
        strengths *= (dimension - thread * _CHANCE_THREAD) / _chance(tree.neighbours, len(core))
        order = np.argsort(-strengths)
        found.append((edges[order], strengths[order]))

    @cache
    def density(at: int) -> Density:
        return Density(levels(_unpiled(rows, trees[at], trees[at].hierarchy.join_distances)), dimensions[at])

    # The usual tree measures density best, unless the groups are too small for it to see.
    usual = [tree is nearest_tree(trees) for tree in trees].index(True)
    firm = [np.count_nonzero(strengths > FIRM) for _, strengths in found]
    is_finer = [
        at < usual and (tree.links_pairs or firm[at] > 2 * firm[usual]) for at, tree in enumerate(trees)
    ]
    return [
        Valleys(tree, *found[at], density(at if is_finer[at] else usual)) for at, tree in enumerate(trees)
    ]


def _chance(neighbours: float, rows: int) -> float:
    """The second term is for the closest of all pairs, which only a small min_points sees."""
    smooth = _CHANCE * neighbours**_CHANCE_NEIGHBOURS * (rows / 1000) ** _CHANCE_ROWS
    return smooth + math.log(rows) / max(neighbours - 1, 1) ** 2


def _unpiled(rows: Rows, tree: SpanningTree, distances: Floats) -> Floats:
    """A pile of copies is core at any eps, so its density is taken from its weight and its shortest edge."""
    if distances.all():
        return distances
    a, b, eps = tree.edges
    shortest = np.full(len(distances), np.inf)
    np.minimum.at(shortest, np.append(a, b), np.append(eps, eps))
    share = tree.hierarchy.min_points / rows.weights.clip(tree.hierarchy.min_points)
    return np.where(distances > 0, distances, shortest * np.sqrt(share))


def _thread_dimension(metric: str) -> float:
    """The power of eps at which neighbours grow along a line: 1, or 1/2 where eps is a squared length."""
    record = METRIC_RECORDS[metric]
    near, far = record.to_rdist(np.array([_ROUNDING, 2 * _ROUNDING]))
    return math.log2(far / near) / (2 if record.norm == SQUARES else 1)


def _dimensions(trees: list[SpanningTree], cores: list[Floats], least: float, most: float) -> list[float]:
    """From how core distances grow from one tree to the next. Near-copies hide it in the first tree."""
    volumes = [math.log(max(tree.neighbours, 2) - _DIGAMMA_SHIFT) for tree in trees]
    found = []
    for (low, near), (high, far) in pairwise(zip(volumes, cores, strict=True)):
        growth = float((far - near).mean())
        found.append(min(max((high - low) / growth, least), most) if growth > 0 else most)
    return [max(found, default=least), *found]


def _evenness(trees: list[SpanningTree], cores: list[Floats]) -> float:
    """By how much chance digs less among rows that are evenly spaced, as when drawn by hand.

    Such rows differ little in how their core distance grows from a low min_points to a higher one.
    """
    smooth = [core for tree, core in zip(trees, cores, strict=True) if not tree.links_pairs]
    if len(smooth) < 3:
        return 1.0
    low, middle, high = np.quantile(smooth[2] - smooth[0], [0.25, 0.5, 0.75])
    evenness = (_RANDOM_SCATTER * middle / (high - low)) ** 2 if high > low else 1
    return float(np.clip(evenness, 1, _MOST_EVENNESS))


class _Branches(NamedTuple):
    """A union-find forest, with these for each root."""

    root: Indices
    size: Floats
    spacing: Floats  # the sum over its rows of the log core distance
    joined: Floats  # the sum over its rows of the level at which they joined its trunk
    depth: Floats  # the greatest so far


@lean_kernel
def _measure_depths(
    a: Ints, b: Ints, levels: Floats, enough: float, branches: _Branches, depths: Floats, steps: Floats
) -> None:
    """For each edge, its lesser branch's mean depth in log eps, times the root of that branch's size.

    A row's depth counts from when it joined the branch's trunk, so a branch that has only just grown
    together out of fragments is shallow. `steps` gets its mean log core distance, less the other branch's.
    """
    root, size, spacing, joined, depth = branches
    for edge in range(len(a)):
        trunk, twig = find(root, a[edge]), find(root, b[edge])
        for side in (trunk, twig):
            if size[side] >= 2:
                evidence = math.sqrt(size[side] * enough / (size[side] + enough))
                depth[side] = max(depth[side], (levels[edge] - joined[side] / size[side]) * evidence)
        if depth[trunk] < depth[twig] or (depth[trunk] == 0 and size[trunk] < size[twig]):
            trunk, twig = twig, trunk
        depths[edge] = depth[twig]
        if depth[twig] > 0:
            step = spacing[twig] / size[twig] - spacing[trunk] / size[trunk]
            steps[edge] = step * min(
                min(size[twig], size[trunk]) / (_STEP_ROWS + _FRINGE_SHARE * size[trunk]), 1.0
            )
        spacing[trunk] += spacing[twig]
        joined[trunk] += size[twig] * levels[edge]
        size[trunk] += size[twig]
        root[twig] = trunk
