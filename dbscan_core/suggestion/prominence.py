"""The prominence of each peak of density over the saddle that joins it to a higher one, against chance.

Peaks are merged as in ToMATo (Chazal, Guibas, Oudot and Skraba, 2013), along the edges of a spanning tree.
All heights are in log eps. Numbers marked "fitted" come from the families in `benchmarks/families.py`.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dbscan_core._kernels.compiling import lean_kernel
from dbscan_core._kernels.disjoint_set import find
from dbscan_core.metrics import METRIC_RECORDS, SQUARES, Floats, Indices, Ints
from dbscan_core.suggestion.rows import Rows, SpanningTree

SIGNIFICANT = 1.6  # chance reaches a prominence of about 1, and all but never this

_ROUNDING = 1e-14  # a distance under this share of the longest is an error of rounding
_DIGAMMA_SHIFT = 1.45  # the mean log of the volume that holds k rows, itself included, is near log(k - this)
_ENOUGH_ROWS = 64.0  # times min_points; further rows add little evidence for a peak (fitted)
_ENOUGH_IN_A_LINE = 12.0  # in one column, one chance gap parts any number of rows (fitted)
_CONTRAST_POWER = 0.67  # on the ratio of two branches' core distances, which multiplies a prominence (fitted)
# The contrast counts less for a branch with fewer rows than this, plus this share of the other's (fitted).
_CONTRAST_ROWS, _FRINGE = 10.0, 0.1
_RANDOM_SCATTER = 0.38  # see `_evenness`; random rows have this much or more, even on a thin shape
_MOST_EVENNESS = 3.0  # an exact grid would otherwise make every saddle significant

# The highest prominence in rows with no clusters, fitted to uniform, normal and skewed draws.
_CHANCE, _POWER_OF_NEIGHBOURS, _POWER_OF_ROWS = 3.34, -1 / 3, 0.08
_LOST_DIMENSION = 0.43  # chance breaks a thin shape more easily than its dimension alone would say


class Saddles(NamedTuple):
    """The edges of one tree that join two peaks, the most prominent first."""

    tree: SpanningTree
    edges: Ints  # positions in the tree's edges
    prominences: Floats  # of the lesser peak, as a multiple of what chance reaches
    dimension: float  # the power of eps at which the number of neighbours grows

    @property
    def eps(self) -> Floats:
        """The eps at which each pair of peaks merges."""
        return self.tree.edges.eps[self.edges]


def find_saddles(rows: Rows, trees: list[SpanningTree]) -> list[Saddles]:
    cores = [log_eps(rows, tree, tree.hierarchy.core_distances) for tree in trees]
    ever_core = [core[np.isfinite(trees[-1].hierarchy.core_distances)] for core in cores]
    line = _dimension_of_a_line(rows.metric)
    dimensions = _dimensions(trees, ever_core, line, line * rows.points.shape[1])
    sizes, evenness = rows.sizes, _evenness(ever_core)
    found = []
    for tree, core, dimension in zip(trees, cores, dimensions, strict=False):
        a, b, eps = tree.edges
        roots = np.arange(len(core), dtype=np.int32)
        branches = _Branches(roots, sizes.copy(), core * sizes, core * sizes, np.zeros(len(core)))
        heights, contrasts = np.zeros((2, len(eps)))
        enough = tree.neighbours * (_ENOUGH_ROWS if rows.points.shape[1] > 1 else _ENOUGH_IN_A_LINE)
        _merge_peaks(a, b, _log(rows, tree, eps), enough, branches, heights, contrasts)
        edges = np.flatnonzero(heights)
        # A sparse branch beside a dense one has a low peak, so the contrast in density counts too.
        prominences = heights[edges] * np.exp(_CONTRAST_POWER * min(dimension / 2, 1) * contrasts[edges])
        prominences *= evenness * (dimension - line * _LOST_DIMENSION) / _chance(tree.neighbours, len(core))
        order = np.argsort(-prominences)
        found.append(Saddles(tree, edges[order], prominences[order], dimension))
    return found


def log_eps(rows: Rows, tree: SpanningTree, distances: Floats) -> Floats:
    """Of a distance for each row. A pile of copies has none, so its weight and shortest edge give one."""
    if not distances.all():
        a, b, eps = tree.edges
        shortest = np.full(len(distances), np.inf)
        np.minimum.at(shortest, np.append(a, b), np.append(eps, eps))
        share = tree.hierarchy.min_points / rows.weights.clip(tree.hierarchy.min_points)
        distances = np.where(distances > 0, distances, shortest * np.sqrt(share))
    return _log(rows, tree, distances)


def _log(rows: Rows, tree: SpanningTree, eps: Floats) -> Floats:
    """Finite also for two visits to exactly one spot, and for rows that are never core."""
    lengths, largest = tree.edges.eps, METRIC_RECORDS[rows.metric].largest
    longest = float(lengths[-1]) or 1.0
    shortest = lengths.min(where=lengths > 0, initial=longest)
    finest = max(_ROUNDING * (longest if math.isinf(largest) else largest), math.ulp(0))
    return np.log(np.where(eps > 0, eps, shortest / 4).clip(finest, max(2 * longest, finest)))


def _chance(neighbours: float, rows: int) -> float:
    """The second term is for the closest of all pairs, which only a small min_points sees."""
    smooth = _CHANCE * neighbours**_POWER_OF_NEIGHBOURS * rows**_POWER_OF_ROWS
    return float(smooth + math.log(rows) / max(neighbours - 1, 1) ** 2)


def _dimension_of_a_line(metric: str) -> float:
    """1, or 1/2 where eps is a squared length."""
    record = METRIC_RECORDS[metric]
    near, far = record.to_rdist(np.array([_ROUNDING, 2 * _ROUNDING]))
    return math.log2(far / near) / (2 if record.norm == SQUARES else 1)


def _dimensions(trees: list[SpanningTree], cores: list[Floats], least: float, most: float) -> list[float]:
    """The intrinsic dimension, from how core distances grow from tree to tree (Levina and Bickel, 2004)."""
    volumes = [math.log(max(tree.neighbours, 2) - _DIGAMMA_SHIFT) for tree in trees]
    found = []
    for (low, near), (high, far) in pairwise(zip(volumes, cores, strict=True)):
        growth = float((far - near).mean())
        found.append(min(max((high - low) / growth, least), most) if growth > 0 else most)
    return [max(found, default=least), *found]  # near-copies hide the dimension in the first tree


def _evenness(cores: list[Floats]) -> float:
    """By how much chance peaks are lower among evenly spaced rows, whose core distances all grow alike."""
    if len(cores) < 4:
        return 1.0
    low, middle, high = np.quantile(cores[3] - cores[1], [0.25, 0.5, 0.75])
    evenness = (_RANDOM_SCATTER * middle / (high - low)) ** 2 if high > low else 1
    return float(np.clip(evenness, 1, _MOST_EVENNESS))


class _Branches(NamedTuple):
    """A union-find forest, with these for each root."""

    root: Indices
    size: Floats
    cores: Floats  # the sum of its rows' log core distances
    joined: Floats  # the sum of the log eps at which each of its rows joined its peak
    height: Floats  # the greatest so far


@lean_kernel
def _merge_peaks(
    a: Ints, b: Ints, log_eps: Floats, enough: float, branches: _Branches, heights: Floats, contrasts: Floats
) -> None:
    """For each edge, the lesser branch's mean height over the saddle, times the root of its size.

    A row's height counts from when it joined the peak, so a branch that has only just grown together out
    of fragments is low. `contrasts` gets that branch's mean log core distance, less the other's.
    """
    root, size, cores, joined, height = branches
    for edge in range(len(a)):
        high, low = find(root, a[edge]), find(root, b[edge])
        for side in (high, low):
            if size[side] >= 2:
                evidence = math.sqrt(size[side] / (1 + size[side] / enough))
                height[side] = max(height[side], (log_eps[edge] - joined[side] / size[side]) * evidence)
        if height[high] < height[low] or (height[high] == 0 and size[high] < size[low]):
            high, low = low, high
        heights[edge] = height[low]
        if height[low] > 0:
            trust = min(min(size[low], size[high]) / (_CONTRAST_ROWS + _FRINGE * size[high]), 1.0)
            contrasts[edge] = trust * (cores[low] / size[low] - cores[high] / size[high])
        cores[high] += cores[low]
        joined[high] += size[low] * log_eps[edge]
        size[high] += size[low]
        root[low] = high
