"""The groups that the data seems to hold, free of the need to find them all at one eps.

Cutting a spanning tree at its most prominent saddles gives a grouping of all the rows. Under constraints
the tree is a forest, whose parts are apart in every grouping, and that is no evidence of clusters.
Numbers marked "fitted" come from the families in `benchmarks/families.py`.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbscan_core._kernels.compiling import lean_kernel
from dbscan_core._kernels.disjoint_set import find
from dbscan_core.clustering import NOISE
from dbscan_core.metrics import Flags, Floats, Indices, Ints
from dbscan_core.suggestion.agreement import Reference
from dbscan_core.suggestion.prominence import SIGNIFICANT, Saddles, log_eps
from dbscan_core.suggestion.rows import FEW, USUAL_NEIGHBOURS, Rows

MANY_GROUPS = 20  # so many groups are not all chance, and fewer near-copies are common in any table
FENCE = 1.5  # Tukey's, in interquartile ranges

_LEAST_PROMINENCE = 0.1  # lower saddles are not told apart, and are never cut
_SHARPNESS = 4.0  # the odds that a saddle is real are its prominence to this power (fitted)
_CERTAIN = 4.0  # a saddle that is left uncut counts as no higher, so that a coarse grouping can win (fitted)
_LATER, _LATER_SHARE = 4, 0.05  # a gap is measured to the next saddles, and further on among many (fitted)
_CLEAR_GAP = 0.1  # a gap that scores this is evidence for groups in itself (fitted)
_CLUMP_EVIDENCE = 6.0  # see `_clumps`; rows with no clusters stay under this
_MANY_ROWS = 300  # further rows add no evidence for a clump, and less to the weight of a group (fitted)
_NEAR, _FAR = 3.0, 12.0  # halvings of density below a group's, where a row is always in it, and never
_BACKGROUND_EVIDENCE = 8.0  # see `_background` (fitted)
_MARGIN = 1.0  # halvings of density; noise begins this much before it is plainest (fitted)
_SPECKS = 0.1  # the agreement that it costs to give e times as many clusters as there are groups (fitted)


@dataclass(frozen=True, eq=False)
class Grouping:
    """What is left when a tree is cut at its `cuts` most prominent saddles."""

    rows: Rows
    saddles: Saddles
    cuts: int
    gap: float  # how well the prominences that are cut stand apart from the rest
    density: Saddles  # those of the tree that measures the density at each row
    field_is_noise: bool = False  # even if some of the groups are hardly denser than it

    @cached_property
    def count(self) -> int:
        return self.cuts + self.saddles.tree.parts

    @property
    def is_real(self) -> bool:
        """Whether a saddle is significant or stands apart from the rest, or a clump beats chance."""
        if not self.cuts:
            return self.has_field
        return bool(self.saddles.prominences[0] > (1 if self.gap > _CLEAR_GAP else SIGNIFICANT))

    @property
    def weakest(self) -> float:
        """The least prominence that is cut."""
        return float(self.saddles.prominences[: self.cuts].min(initial=np.inf))

    @property
    def is_clear(self) -> bool:
        return self.weakest > SIGNIFICANT or self.cuts + 1 >= MANY_GROUPS

    @property
    def is_arbitrary(self) -> bool:
        """Whether it leaves most of many significant saddles uncut, with no clear gap to set it apart."""
        significant = np.count_nonzero(self.saddles.prominences > SIGNIFICANT)
        return bool(significant >= max(MANY_GROUPS, 2 * self.cuts)) and self.gap < _CLEAR_GAP

    @property
    def has_field(self) -> bool:
        """Whether some rows are an even field around denser clumps."""
        return self._clumps[1] > _CLUMP_EVIDENCE

    def agreement(self, labels: Ints) -> float:
        """The adjusted Rand index of any labels for the rows with these groups."""
        return self._reference.agreement(labels)

    def score(self, labels: Ints, clusters: int) -> float:
        return self.agreement(labels) - _SPECKS * math.log(max(clusters / self.count - FEW, 1))

    @cached_property
    def labels(self) -> Indices:
        """The groups, with a field or a thin background as noise."""
        members = self._outside_field() & np.isfinite(self.saddles.tree.hierarchy.core_distances)
        denser_half = members & (self._sparseness <= self._means(members)[self._groups])
        halvings = (self._sparseness - self._means(denser_half)[self._groups]) / math.log(2)
        halvings = np.where(np.isinf(halvings), _FAR, halvings)
        labels = np.where(members & (halvings <= _background(halvings)), self._groups, NOISE)
        return labels[: len(self.rows.source)]  # unrounded rows have copies after them

    @cached_property
    def _reference(self) -> Reference:
        """Counting pairs would leave only the largest groups with a say, so their rows weigh less."""
        weights, groups = self.rows.given_weights, self._groups[: len(self.labels)]
        sizes = np.bincount(groups, weights * (self.labels >= 0)) + self.rows.typical_weight * _MANY_ROWS
        return Reference(self.labels, weights / np.sqrt(sizes)[groups])

    @cached_property
    def _groups(self) -> Indices:
        a, b, _ = self.saddles.tree.edges
        groups = np.arange(len(self.rows.points), dtype=np.int32)
        _join(a, b, np.sort(np.append(self.saddles.edges[: self.cuts], len(a))), groups.copy(), groups)
        return groups

    @cached_property
    def _sparseness(self) -> Floats:
        """Minus the log of the density at each row, from the eps at which it stops being noise."""
        tree = self.density.tree
        return self.density.dimension * log_eps(self.rows, tree, tree.hierarchy.join_distances)

    @cached_property
    def _clumps(self) -> tuple[float, float]:
        """The sparseness at which a field around denser clumps begins, and the evidence that there is one.

        In one smooth cloud, sparseness is a convex function of the log of the number of denser rows.
        Clumps lift it over its greatest convex minorant, as a second mode does in Hartigan's dip test.
        """
        ordered = np.sort(self._sparseness)
        ranks = np.unique(np.geomspace(1, len(ordered), _MANY_ROWS).astype(np.int64))
        x, y = np.log(ranks), ordered[ranks - 1]
        slopes = np.tan(np.linspace(0, np.pi / 2, _MANY_ROWS, endpoint=False))[:, None]  # of its tangents
        minorant = (slopes * x + (y - slopes * x).min(axis=1, keepdims=True)).max(axis=0)
        sizes = self.rows.sizes
        effective = sizes.mean() ** 2 / np.square(sizes).mean()  # Kish's share; unequal weights are lumpy
        evidence = (y - minorant) * np.sqrt(
            effective * np.minimum(ranks, len(ordered) - ranks).clip(max=_MANY_ROWS)
        )
        return float(y[evidence.argmax()]) - _MARGIN * math.log(2), float(evidence.max())

    def _outside_field(self) -> Flags:
        """The clumps' rows where there is a field that holds no groups of its own; otherwise all rows."""
        (start, _), (a, b, _) = self._clumps, self.saddles.tree.edges
        dense = self._sparseness <= start
        if self.has_field:
            # A part of a forest that holds no saddle may be all field, as a drive without a stop is.
            edges = self.saddles.edges[: self.cuts]
            heights = start - self._means(dense)[np.unique(self._groups[np.append(a[edges], b[edges])])]
            sparse = np.count_nonzero(heights < (start - self._sparseness[dense].mean()) / 2)
            if self.field_is_noise or sparse <= FEW * len(heights):  # more would be sparse groups
                return dense
            # One sparse group is the clumps' field if they lie inside it, and so merge before it is whole.
            later = self.density.tree.hierarchy.join_distances > np.median(self.saddles.eps[: self.cuts])
            if sparse == 1 and later.sum() > dense.sum():
                return dense
        return np.ones_like(dense)

    def _means(self, chosen: Flags) -> Floats:
        """The mean sparseness of each group's chosen rows; infinity where it has none."""
        totals, sizes = (
            np.bincount(self._groups, self._sparseness * chosen),
            np.bincount(self._groups, chosen),
        )
        means = np.divide(totals, sizes, out=np.full(len(sizes), np.inf), where=sizes > 0)
        return means + 1e-9  # so that rounding never puts equal values above their own mean


def likely_groupings(rows: Rows, found: list[Saddles]) -> list[Grouping]:
    """The likeliest grouping of 2 groups, of 3 or 4, of 5 to 8 and so on, best first; then that of a clump.

    As in ToMATo, the cut is made at a gap in the prominences. The last saddle that is cut should beat
    chance, and the next one of any tree should not.
    """
    if not found:
        return []
    usual = next((one for one in found if round(one.tree.neighbours) >= USUAL_NEIGHBOURS), found[-1])
    clump = Grouping(rows, found[-1], 0, 0.0, usual)
    if found[0].tree.links_pairs and np.count_nonzero(found[0].prominences > SIGNIFICANT) < MANY_GROUPS:
        found = found[1:]
    most = max((int(np.count_nonzero(one.prominences > _LEAST_PROMINENCE)) for one in found), default=0)
    if not most:
        return [clump]
    table = np.full((len(found), 2 * most + _LATER + 1), _LEAST_PROMINENCE)
    for line, one in zip(table, found, strict=True):
        line[: len(one.edges)] = one.prominences[: len(line)].clip(_LEAST_PROMINENCE)
    cuts, last, uncut = np.arange(1, most + 1), table[:, :most], table.max(axis=0)
    gaps = 1 / (1 + last**-_SHARPNESS) / (1 + uncut[cuts].clip(max=_CERTAIN) ** _SHARPNESS)
    for further in 0, _LATER:
        gaps *= np.log(last / uncut[cuts + further + (_LATER_SHARE * cuts).astype(np.int64)]).clip(0) ** 2
    # Among many significant saddles, some gap arises by chance.
    expected = max(int(np.count_nonzero(uncut > SIGNIFICANT)), 1)
    gaps *= np.minimum(cuts / max(expected - 1, 1), (expected / cuts) ** 2).clip(max=1)
    groupings = []
    for least in (2**power for power in range(most.bit_length())):
        block = gaps[:, least - 1 : 2 * least - 1]
        at, more = divmod(int(block.argmax()), block.shape[1])
        density = min(found[at], usual, key=lambda one: one.tree.neighbours)
        if block.any():
            groupings.append(Grouping(rows, found[at], least + more, float(block.max()), density))
    return [*sorted(groupings, key=lambda one: -one.gap), clump]


def _background(halvings: Floats) -> float:
    """How many halvings of density below their groups the rows of a background lie.

    A blob's own fringe thins out quickly: its rows beyond any density are about as many as those within the
    last halving of it. Where a background begins, that ratio rises again.
    """
    steps, halvings = np.arange(_FAR, step=1 / 2), np.sort(halvings)
    up_to = halvings.searchsorted(steps)
    ratio = (len(halvings) - up_to) / (up_to - halvings.searchsorted(steps - 1) + 2)
    evidence = ratio * (ratio / np.minimum.accumulate(ratio).clip(1 / 4) - 1) * (steps >= _NEAR)
    plainest = float(steps[evidence.argmax()])
    # The nearer to the groups' own density, the more rows a mistake costs, so the more evidence it takes.
    if evidence.max() * plainest > _BACKGROUND_EVIDENCE:
        return plainest - _MARGIN
    low, high = halvings[len(halvings) // 4], halvings[3 * len(halvings) // 4]
    return float(np.clip(high + 2 * FENCE * (high - low), _FAR / 2, _FAR))  # Tukey's "far out"


@lean_kernel
def _join(a: Ints, b: Ints, cut: Ints, root: Indices, groups: Indices) -> None:
    """Number the parts left without the edges at `cut`, which is sorted and ends past the last edge."""
    passed = count = 0
    for edge in range(len(a)):
        if edge == cut[passed]:
            passed += 1
        else:
            one, other = find(root, a[edge]), find(root, b[edge])
            root[max(one, other)] = min(one, other)
    for row in range(len(root)):
        groups[row] = count if root[row] == row else groups[root[row]]
        count += root[row] == row
