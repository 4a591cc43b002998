"""Which colour of the palette each cluster gets.

As ε grows, clusters are born and merge. A lineage is one cluster followed through the merges in which it is
the larger. Each has one colour, so colours hold still under the slider and do not depend on its path.
"""

from dataclasses import dataclass

import numpy as np

from dbscan_core import Clustering, Hierarchy
from dbscan_core.cluster_tree import CondensedTree
from dbscan_core.parallel import kernel
from dbscan_explorer.charts.theme import PALETTE_SIZE

# Choosing a lineage's colour compares it with every larger one, so beyond this many the colours just cycle.
_PLACED = 4000
_COLUMNS_COMPARED = 8
_APART = 0.01  # the weight of a lineage that never exists at the same ε; any small number serves


@dataclass(frozen=True, eq=False)
class Lineages:
    """Each lineage's first row, the radius at which it is absorbed, and its colour, sorted by that radius."""

    founders: np.ndarray
    ends: np.ndarray
    colours: np.ndarray
    heirs: np.ndarray  # the lineage that absorbs each
    of_rows: np.ndarray  # the lineage in which each row turns core; -1 if it never does

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values())

    def colours_at(self, lineages: np.ndarray, radius: float) -> np.ndarray:
        """The colours of the clusters that hold these lineages at a radius. All must be born by then."""
        lineages, first_alive = lineages.copy(), np.searchsorted(self.ends, radius, side="right")
        absorbed = np.flatnonzero(lineages < first_alive)
        while len(absorbed):  # the smaller is absorbed, so there are few rounds
            lineages[absorbed] = heirs = self.heirs[lineages[absorbed]]
            absorbed = absorbed[heirs < first_alive]
        return self.colours[lineages]

    def cluster_colours(self, clustering: Clustering, radius: float) -> np.ndarray:
        """Each cluster has the colour of its longest-lasting lineage. None ends below `radius`."""
        first = np.searchsorted(self.ends, radius)
        born = clustering.is_core[self.founders[first:]]
        colours = np.zeros(clustering.n_clusters, np.uint8)
        colours[clustering.labels[self.founders[first:][born]]] = self.colours[first:][born]
        return colours

    def branch_colours(self, tree: CondensedTree, branches: np.ndarray) -> np.ndarray:
        """Each branch has the colour of the lineage among its rows that lasts longest."""
        ranks = np.zeros(len(tree.tree.order) + 1, np.int32)
        ranks[self.founders] = np.arange(len(self.founders))
        ranks[:-1] = ranks[tree.tree.order]
        order = np.argsort(tree.start[branches])  # unsorted, reduceat would scan long gaps between branches
        ends = np.column_stack([tree.start[branches], tree.stop[branches]])[order].ravel()
        return self.colours[np.maximum.reduceat(ranks, ends)[::2]][np.argsort(order)]


def matching_palette(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A new colour for each colour of `after`, so that many rows keep the colour that they had `before`."""
    shared = np.bincount(after.astype(int) * PALETTE_SIZE + before, minlength=PALETTE_SIZE**2)
    shared, palette = shared.reshape(PALETTE_SIZE, -1), np.zeros(PALETTE_SIZE, np.uint8)
    for _ in range(PALETTE_SIZE):
        new, old = divmod(int(shared.argmax()), PALETTE_SIZE)
        palette[new], shared[new], shared[:, old] = old, -1, -1
    return palette


def trace_lineages(points: np.ndarray, hierarchy: Hierarchy) -> Lineages:
    count, edges, births = len(points), hierarchy.edges(), hierarchy.core_distances
    heirs, sizes, ends = np.arange(count), np.ones(count, np.int64), np.full(count, np.inf)
    _absorb(edges.a, edges.b, edges.eps, heirs, sizes, ends, heirs.copy(), 0 * sizes, births.copy())
    founders = np.flatnonzero(ends > births)
    founders = founders[np.argsort(-sizes[founders], kind="stable")]
    rank = np.full(count, -1)
    rank[founders] = np.arange(len(founders))
    colours = _spread(points, founders, births[founders], ends[founders], rank[heirs[founders]])
    order = np.argsort(ends[founders], kind="stable")
    founders, of_rows = founders[order], np.full(count, -1, np.int32)
    of_rows[founders] = np.arange(len(founders))
    rest = np.flatnonzero((of_rows < 0) & (births < np.inf))
    while len(rest):  # these rows are absorbed as soon as they turn core, so follow their heirs to a lineage
        of_rows[rest] = found = of_rows[heirs[rest]]
        rest = rest[found < 0]
    return Lineages(founders, ends[founders], colours[order], of_rows[heirs[founders]], of_rows)


def lone_colours(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Colours for one clustering, where no hierarchy ties it to those at other ε."""
    members = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[members])
    founders = np.zeros(len(sizes), np.int64)
    founders[labels[members]] = members
    order = np.argsort(-sizes, kind="stable")
    ones = np.ones(len(sizes))
    colours = np.empty(len(sizes), np.uint8)
    colours[order] = _spread(points, founders[order], ones, 2 * ones, np.full(len(sizes), -1))
    return colours


def _spread(
    points: np.ndarray, founders: np.ndarray, births: np.ndarray, ends: np.ndarray, heirs: np.ndarray
) -> np.ndarray:
    positions = np.ascontiguousarray(points[founders[:_PLACED], :_COLUMNS_COMPARED], dtype=float)
    colours = np.zeros(len(founders), np.uint8)
    _choose_colours(positions, births, ends, heirs, colours, np.zeros(PALETTE_SIZE))
    return colours


@kernel
def _absorb(
    a: np.ndarray,
    b: np.ndarray,
    radii: np.ndarray,
    heirs: np.ndarray,
    sizes: np.ndarray,
    ends: np.ndarray,
    roots: np.ndarray,
    sizes_before: np.ndarray,
    grown_at: np.ndarray,
) -> None:
    """Union by size along the tree's edges, so that a set's root is the founder of its lineage."""
    for edge in range(len(a)):
        large, small = np.int64(a[edge]), np.int64(b[edge])
        while roots[large] != large:
            large = roots[large]
        while roots[small] != small:
            small = roots[small]
        # Merges at one radius happen together, so they compare the sizes from before all of them.
        for root in (large, small):
            if grown_at[root] != radii[edge]:
                sizes_before[root], grown_at[root] = sizes[root], radii[edge]
        lead = sizes_before[large] - sizes_before[small]
        if lead < 0 or (lead == 0 and sizes[large] < sizes[small]):
            large, small = small, large
        roots[small] = heirs[small] = large
        sizes[large] += sizes[small]
        ends[small] = radii[edge]


@kernel
def _choose_colours(
    positions: np.ndarray,
    births: np.ndarray,
    ends: np.ndarray,
    heirs: np.ndarray,
    colours: np.ndarray,
    crowding: np.ndarray,
) -> None:
    """Each lineage, the largest first, takes the colour least used near it, but never that of its heir."""
    for own in range(len(colours)):
        for colour in range(len(crowding)):
            crowding[colour] = 0.0 if own < len(positions) else (own + colour) % len(crowding)
        for other in range(own if own < len(positions) else 0):
            start = births[own] if births[own] > births[other] else births[other]
            stop = ends[own] if ends[own] < ends[other] else ends[other]
            squared = 1e-150
            for column in range(positions.shape[1]):
                step = positions[own, column] - positions[other, column]
                squared += step * step
            # HDBSCAN shows large lineages together even if no single ε does.
            overlap = 1 - start / stop if start < stop else 0.0
            crowding[colours[other]] += (overlap + _APART * (own < len(crowding))) / squared
        if 0 <= heirs[own] < own:
            crowding[colours[heirs[own]]] = np.inf
        for colour in range(len(crowding)):
            if crowding[colour] < crowding[colours[own]]:
                colours[own] = colour
