"""Settings worth a look, and what they give on all the rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core.cluster_tree import ClusterTree
from dbscan_core.constraints import Constraints, check_constraints
from dbscan_core.fit import dbscan
from dbscan_core.metrics import Ints, check_count, check_min_points, check_weights, embed
from dbscan_core.parallel import checkpoint
from dbscan_core.suggestion.agreement import Reference
from dbscan_core.suggestion.choices import (
    ALIKE,
    EVERY_SCALE,
    POOR,
    WITHIN_PLACES,
    Choice,
    choose,
    other_scales,
    within_places,
)
from dbscan_core.suggestion.groupings import Grouping, likely_groupings
from dbscan_core.suggestion.prominence import SIGNIFICANT, find_saddles
from dbscan_core.suggestion.ranges import holding_range, noise_share, rounded
from dbscan_core.suggestion.rows import (
    SLOW_ROWS,
    SMOOTH_NEIGHBOURS,
    SpanningTree,
    distinct_rows,
    hides_clumps,
    most_rows,
    nearest_tree,
)
from dbscan_core.suggestion.search import HdbscanSetting, best_hdbscan, unsplit_size

_UNEVEN = "No single ε serves this data: its dense groups merge before its sparse ones form."
_ONLY_HDBSCAN = "No single ε parts the rows well, but HDBSCAN finds clusters in them."
_QUICK_ROWS = 20_000  # at most; they take about a fifth of a second
_WELL_SAMPLED = 200  # rows of a sample in each group, on average, which show its shape
_SMOOTH_ROWS = 1_000_000  # with no small clumps to lose, more would only take longer
_BYTES_A_ROW = 400  # of the hierarchies together, as measured on a million rows of two columns

# Carrying a setting over from a sample.
# Factors on the volume that keeps the density, and on min_points, which smooths specks away.
_CORRECTIONS = ((1, 1), (2, 1), (0.5, 1), (1, 4), (2, 4), (0.5, 4))
_LARGE_GROUP = 5_000  # rows, on average; four times the min_points does not blur its shape
_CLOSE_ENOUGH = 0.02  # a fit that scores within this of the sample needs no correction


@dataclass(frozen=True)
class HdbscanSuggestion:
    """A setting for HDBSCAN, and why it was chosen.

    Attributes
    ----------
    min_cluster_size, min_points : int
    selection : {"eom", "leaf"}
    clusters : int
        0 where the tree does not split at this setting.
    reason : str
    estimated : bool
        The count of clusters is a sample's.

    Examples
    --------
    >>> Survey([[0], [1], [2], [3], [50], [51], [52], [53]]).hdbscan().clusters
    2
    """

    min_cluster_size: int
    min_points: int
    selection: str
    clusters: int
    reason: str
    estimated: bool = False


@dataclass(frozen=True)
class Suggestion:
    """A setting for DBSCAN, what it gives on all the rows, and why it is offered.

    Attributes
    ----------
    eps : float
    min_points : int
    clusters : int
    noise_share : float
        The share of the rows that are noise.
    eps_range : tuple of float
        Throughout it, the count of clusters stays within 5%, and the shares of noise and of the largest
        cluster within 5 points. Both ends are `eps` where single fits settled it, as when `sampled`.
    reason : str
        A sentence or two for the user.
    largest_share : float
        The largest cluster's share of the distinct core points.
    sampled : bool
        The setting was found on a sample.
    estimated : bool
        The counts are the sample's too. Only `quick` suggestions can be.
    hdbscan : HdbscanSuggestion or None
        On the first suggestion, a setting of HDBSCAN that finds the groups clearly better, if there is one.
    clear : bool
        False where there are no clear clusters, too few rows to tell, or gaps not much deeper than chance.
    uneven : bool
        Whether `hdbscan` holds a setting.

    Examples
    --------
    >>> first = suggest([[0], [1], [2], [3], [50], [51], [52], [53]])[0]
    >>> first.clusters, first.noise_share
    (2, 0.0)
    >>> first.eps_range[0] <= first.eps <= first.eps_range[1]
    True
    """

    eps: float
    min_points: int
    clusters: int
    noise_share: float
    eps_range: tuple[float, float]
    reason: str
    largest_share: float = 0.0
    sampled: bool = False
    estimated: bool = False
    hdbscan: HdbscanSuggestion | None = None
    clear: bool = False

    @property
    def uneven(self) -> bool:
        return self.hdbscan is not None


def suggest(
    points: ArrayLike,
    metric: str = "euclidean",
    weights: ArrayLike | None = None,
    min_points: int | None = None,
    unit: float = 1.0,
    *,
    quick: bool = False,
    constraints: Constraints | None = None,
) -> list[Suggestion]:
    """From one to five settings that give really different clusterings, best first.

    Parameters
    ----------
    points, metric, weights, constraints
        As for `dbscan`.
    min_points : int, optional
        If given, only eps is chosen.
    unit : float, default 1
        It is `eps * unit` that is made a short decimal.
    quick : bool, default False
        Of large data, give only a first suggestion, from a small sample and marked `estimated`.
        It is something to show while the full answer is on its way. Small data gets the full answer.

    Returns
    -------
    list of Suggestion

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> points = np.vstack([rng.normal(centre, 1, (200, 2)) for centre in (0, 10, 20)])
    >>> first = suggest(points)[0]
    >>> first.clusters
    3
    >>> dbscan(points, first.eps, first.min_points).n_clusters
    3
    """
    return Survey(points, metric, weights, unit, quick=quick, constraints=constraints).dbscan(min_points)


class Survey:
    """The hierarchies and likely groups of some data, from which the settings of both methods are chosen.

    Parameters
    ----------
    points, metric, weights, unit, quick, constraints
        As for `suggest`.

    Examples
    --------
    >>> survey = Survey([[0], [1], [2], [3], [50], [51], [52], [53]])
    >>> survey.dbscan()[0].clusters, survey.hdbscan(min_points=2).clusters
    (2, 2)
    """

    def __init__(
        self,
        points: ArrayLike,
        metric: str = "euclidean",
        weights: ArrayLike | None = None,
        unit: float = 1.0,
        *,
        quick: bool = False,
        constraints: Constraints | None = None,
    ) -> None:
        embed(points, metric)  # refuses a bad row that a sample would miss
        self._points, self._unit, self._quick = np.asarray(points, np.float64), unit, quick
        count, columns = self._points.shape
        self._weights, self._constraints = check_weights(weights, count), constraints
        check_constraints(constraints, count)
        self._total = count if self._weights is None else int(self._weights.sum())
        self._first: dict[int | None, Suggestion] = {}  # by the given min_points
        checkpoint("Choosing ε and min_points")
        most = most_rows(columns)
        tries_sample = min(count, most) > SLOW_ROWS and weights is None and constraints is None
        if quick or tries_sample:
            self._find_groups(metric, min(_QUICK_ROWS, most // 4))
        if quick:
            return
        if tries_sample and not hides_clumps(self._rows, self._trees, self._dimension, self._points):
            if self._has_large_groups():
                return
            most = min(most, _SMOOTH_ROWS)
        self._find_groups(metric, most)

    def _find_groups(self, metric: str, most: int) -> None:
        self._rows = rows = distinct_rows(self._points, metric, self._weights, self._constraints, most)
        self._sampled, self._trees = len(self._points) > most, rows.trees()
        smooth = rows.unrounded(self._trees)
        saddles = find_saddles(smooth, self._trees if smooth is rows else smooth.trees())
        self._dimension = saddles[-1].dimension if saddles else 1.0
        groupings = likely_groupings(smooth, saddles)
        # The first setting of either method aims at the likeliest groups, or else at a lone clump.
        self._targets = [one for one in groupings[:-1][:2] + groupings[-1:] if one.is_real]
        self._target = self._targets[0] if self._targets else None
        self._others = [one for one in groupings if one.cuts or one.is_real]

    def _has_large_groups(self) -> bool:
        """Whether the groups are clear, and so large that the sample shows their shapes."""
        target, most_groups = self._target, len(self._rows.points) / _WELL_SAMPLED
        return bool(target and target.cuts and target.is_clear and target.count <= most_groups)

    @staticmethod
    def bytes_needed(rows: int, columns: int) -> int:
        """About the memory that a survey of points of this shape holds."""
        return _BYTES_A_ROW * min(rows, most_rows(columns))

    @property
    def nbytes(self) -> int:
        return self.bytes_needed(*self._rows.points.shape)

    def dbscan(self, min_points: int | None = None, first_only: bool = False) -> list[Suggestion]:
        """What `suggest` gives. `first_only` skips the fits that only count, so it may be `estimated`."""
        given, unit = None if min_points is None else check_min_points(min_points), self._unit
        if self._total < (given or 1):
            reason = "All the rows together fall short of min_points, so every ε leaves them as noise."
            return [Suggestion(1 / unit, given or 1, 0, 1.0, (0.5 / unit, 2 / unit), reason)]
        found: dict[int, Suggestion] = {}
        shown: list[Reference] = []
        for choice in self._choices(given):
            labels = choice.tree.hierarchy.cut(choice.eps).labels
            if any(other.agreement(labels) >= ALIKE for other in shown):
                continue
            if self._sampled and (self._quick or (first_only and not self._target)):
                return [self._carried_over(choice, self._counted(choice), given)]
            if found:
                suggestion = self._counted(choice)
                suggestion = (
                    self._corrected(choice, suggestion, given, labels) if self._sampled else suggestion
                )
            else:
                suggestion = self._first.get(given) or self._first_suggestion(choice, given, labels)
                self._first[given] = suggestion
            if first_only:
                return [suggestion]
            shown.append(Reference(labels))
            found.setdefault(suggestion.clusters, suggestion)
        return list(found.values())

    def _first_suggestion(self, choice: Choice, given: int | None, labels: Ints) -> Suggestion:
        suggestion = self._counted(choice)
        if self._sampled or (not given and self._has_specks(choice, suggestion.clusters)):
            suggestion = self._corrected(choice, suggestion, given, labels)
        if given or not (better := self._clearly_better(choice, labels)):
            return suggestion
        reason = choice.reason if choice.reason == EVERY_SCALE else _UNEVEN
        reason = f"{reason} HDBSCAN finds the groups better." if suggestion.clusters > 1 else _ONLY_HDBSCAN
        return replace(suggestion, hdbscan=better, reason=reason, clear=True)

    def hdbscan(
        self,
        min_cluster_size: int | None = None,
        min_points: int | None = None,
        selection: str | None = None,
        eps: float = 0.0,
    ) -> HdbscanSuggestion:
        """The best setting that keeps those given. Nothing splits below `eps`.

        Where there are no clear clusters, it is one at which the tree does not split, if there is one.
        """
        given = None if min_points is None else check_min_points(min_points)
        size = None if min_cluster_size is None else check_count(min_cluster_size, "min_cluster_size")
        trees, least = self._trees_at(given), size and max(self._rows.thinned(size), 2)
        target = self._target if self._target and self._target.cuts else None
        best = target and best_hdbscan(trees, target, least, selection, eps)
        if target and best and best.agreement >= POOR and target.is_clear:
            return self._for_all_rows(best, target, size, given)
        # HDBSCAN can match groups that are mere chance, so DBSCAN's search must find clusters too.
        first = next(choose(self._rows.at_min_points(given), self._targets, [], trees, self._unit))
        tree, reason = first.tree, "No split of the cluster tree stands out from chance."
        if target and (first.target or first.clear):
            if best:
                return self._for_all_rows(best, target, size, given)
            reason = "The cluster tree does not split with the settings that were given."
        unsplit = unsplit_size(tree)
        if least and least < unsplit:  # the smoothest tree has the fewest chance splits
            tree = trees[-1]
        if self._sampled:  # all the rows may split at any size up to half of their weight
            unsplit = self._total // 2 + 1
        condensed, selection = ClusterTree(tree.hierarchy).condense(least or unsplit), selection or "eom"
        clusters = condensed.select(selection, eps).clustering.n_clusters if condensed.splits(eps) else 0
        setting = size or unsplit, given or self._min_points(tree), selection
        return HdbscanSuggestion(*setting, clusters, reason, self._sampled)

    def _choices(self, given: int | None) -> Iterator[Choice]:
        trees, widest = self._trees_at(given), self._widest_eps
        choices = choose(self._rows.at_min_points(given), self._targets, self._others, trees, self._unit)
        first = next(choices)
        yield (first := first if first.eps <= widest else within_places(trees, widest, self._unit))
        if self._rows.metric == "haversine":
            choices = other_scales(first, trees, self._unit, widest)
        yield from (choice for choice in choices if choice.eps <= widest)

    @cached_property
    def _widest_eps(self) -> float:
        """Under limits, the eps at which half of the places merge. A wider one links rows by time alone."""
        if not (self._trees and (places := self._rows.without_limits())):
            return math.inf
        [saddles] = find_saddles(places, [places.tree(nearest_tree(self._trees).hierarchy.min_points)])
        merges = saddles.eps[saddles.prominences > SIGNIFICANT]
        return float(np.median(merges[merges > 0])) if merges.any() else math.inf

    def _counted(self, choice: Choice) -> Suggestion:
        tree, eps, reason, clear, _ = choice
        clusters, _, largest = (value.item() for value in tree.hierarchy.profile([eps]))
        counts = int(clusters), noise_share(self._rows, tree, eps)
        holds = holding_range(self._rows, tree, eps, self._unit)
        return Suggestion(eps, tree.hierarchy.min_points, *counts, holds, reason, largest, clear=clear)

    def _clearly_better(self, first: Choice, labels: Ints) -> HdbscanSuggestion | None:
        """HDBSCAN's setting, if it finds the groups clearly better than these labels of DBSCAN's do."""
        target = first.target or self._target
        if not (target and target.cuts and target.is_clear) or first.reason == WITHIN_PLACES:
            return None
        wanted = max(target.agreement(labels), POOR) + 1 - ALIKE
        best = best_hdbscan(self._trees, target) if wanted < 1 else None
        return self._for_all_rows(best, target) if best and best.agreement > wanted else None

    def _for_all_rows(
        self, best: HdbscanSetting, target: Grouping, size: int | None = None, given: int | None = None
    ) -> HdbscanSuggestion:
        kind = "finest" if best.selection == "leaf" else "most stable"
        reason = f"With these settings, the {kind} branches come closest to the dense groups in the data."
        thinning = 1 if target.saddles.tree.links_pairs else self._rows.thinning
        setting = size or round(best.size * thinning), given or self._min_points(best.tree), best.selection
        return HdbscanSuggestion(*setting, best.clusters, reason, self._sampled)

    def _trees_at(self, given: int | None) -> list[SpanningTree]:
        if self._trees and not given:
            return self._trees
        wanted = self._rows.thinned(given) if given else int(self._rows.weights.sum().clip(1, 2))
        built = [tree for tree in self._trees if tree.hierarchy.min_points == wanted]
        return built or [self._rows.tree(wanted)]

    def _has_specks(self, choice: Choice, clusters: int) -> bool:
        """Whether there are too many clusters, and the groups are large enough for more smoothing."""
        count = choice.target.count if choice.target else math.inf
        return count < clusters and count * _LARGE_GROUP < len(self._points)

    def _in_proportion(self, tree: SpanningTree) -> float:
        """Its min_points among all the rows. Near-copies are as close there, and may be as few."""
        return tree.hierarchy.min_points * (1 if tree.links_pairs else self._rows.thinning)

    def _min_points(self, tree: SpanningTree, more: int = 1) -> int:
        enough = max(SMOOTH_NEIGHBOURS * self._rows.typical_weight, tree.hierarchy.min_points)
        return self._rows.round_min_points(more * min(self._in_proportion(tree), enough))

    def _carried_over(
        self, choice: Choice, found: Suggestion, given: int | None, volume: float = 1, more: int = 1
    ) -> Suggestion:
        """The setting for all the rows that asks for the same density as `found`, whose counts it keeps."""
        min_points = given or self._min_points(choice.tree, more)
        in_proportion = self._in_proportion(choice.tree)
        if choice.target or min_points > in_proportion:  # the fringe of one group would crumble at less
            volume *= min_points / in_proportion
        eps = rounded(found.eps * volume ** (1 / self._dimension), self._unit)
        found = replace(found, eps=eps, min_points=min_points, eps_range=(eps, eps))
        return replace(found, sampled=self._sampled, estimated=True)

    def _corrected(self, choice: Choice, found: Suggestion, given: int | None, labels: Ints) -> Suggestion:
        """Fit all the rows until a setting does as well as `labels` did, and leaves no specks."""

        def score(labels: Ints) -> float:
            shown = np.count_nonzero(np.bincount(labels + 1)[1:] > 1)  # others may be real, but too small
            return choice.target.score(labels, int(shown)) if choice.target else 0.0

        wanted, data = score(labels) - _CLOSE_ENOUGH, (self._rows.metric, self._weights, self._constraints)
        tried = {} if self._sampled else {found: score(labels)}
        for volume, more in _CORRECTIONS:
            best = max(tried, key=tried.__getitem__, default=None)
            may_smooth = best and more > 1 and not given and self._has_specks(choice, best.clusters)
            if best and tried[best] >= wanted and not may_smooth:
                continue
            new = self._carried_over(choice, found, given, volume, more)
            fit = dbscan(self._points, new.eps, new.min_points, *data)
            largest = int(np.bincount(fit.labels[fit.is_core]).max(initial=0)) / max(fit.n_core, 1)
            new = replace(new, clusters=fit.n_clusters, noise_share=fit.n_noise / len(self._points))
            new = replace(new, largest_share=largest, estimated=False)
            tried[new] = score(fit.labels[self._rows.source])
        return max(tried, key=tried.__getitem__)
