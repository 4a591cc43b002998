"""One line on what is most wrong with a result, and a remedy that takes one click."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from dbscan_core import Hierarchy, Suggestion
from dbscan_core.suggestion.agreement import Reference
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.kmeans import Kmeans
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.topics import near_copy_eps
from dbscan_explorer.features.units import format_eps
from dbscan_explorer.recipe import Parameters, Space
from dbscan_explorer.result import Result
from dbscan_explorer.summary.verdict import NONE, PARTS, verdict
from dbscan_explorer.wording import counted

# These are judgements of when a remark is worth the user's attention; none is fitted.
_JUDGED_ROWS = 20_000  # shares among so many are good to about a point
_NEARLY_ALL = 0.8  # of the rows, as noise or in one cluster
_FIELD = 0.5  # a suggestion with more noise than this has found clumps in a field
_TAKEN_IN, _CLEARANCE = 0.9, 1.1  # the share of the noise that a wider ε takes in, and a margin for rounding
_SWOLLEN = 0.15  # how much more of the rows the largest cluster holds than the suggested one does
_SMALL_CHANGE, _QUITE_DIFFERENT = 0.05, 0.75  # in ε, and the adjusted Rand index that it must keep
_MANY_COLUMNS, _KEPT_COLUMNS = 12, 3
_FEWEST_COMPARED, _MOST_COMPARED = 20, 300  # rows, of which all pairs are measured
_ALL_ALIKE = 0.6  # the distance to the nearest row over that to a typical one


@dataclass(frozen=True)
class Advice:
    """The remedy sets these `parameters` of the `method`, and any new `space`."""

    text: str
    remedy: str
    parameters: Parameters = field(default_factory=Parameters)
    space: Space | None = None
    method: str = Dbscan.name
    other: Advice | None = None  # a second remedy


def near_copies(features: Features) -> Advice | None:
    """Finding duplicates is the other job that people bring embeddings for."""
    if not (features.reduction and (eps := near_copy_eps(features.reduction))):
        return None
    text = "Most rows have a near-copy. Without the reduction, each set of copies is a cluster."
    return Advice(text, "Find the near-copies", Parameters(eps, 2, 1), features.space.without_reduction)


def with_parts(advice: Advice | None, result: Result) -> Advice | None:
    """Adds the offer to split the rows, where the verdict is that there are no clear groups."""
    if verdict(result).title != NONE:
        return advice
    text = "These settings find no clear groups. The rows can still be cut into convenient parts."
    parts = Advice(text, "Split into parts", method=Kmeans.name)
    return replace(advice, other=parts) if advice else parts


def advise(result: Result, hierarchy: Hierarchy | None, suggestions: Sequence[Suggestion]) -> Advice | None:
    """Advice on one ε for all clusters. Without a hierarchy or suggestions, less is said."""
    if result.remark or not result.method.has_one_eps:
        return None
    case = _Case(result, result.features, result.method, hierarchy, suggestions)
    checks = [_nearly_all_noise, _too_many_columns, _unequal_density]
    if suggestions and not _is_among(result.method, suggestions):
        checks += [_swallowed, _fragile]
    return next(filter(None, (check(case) for check in checks)), None)


def _is_among(method: Method, suggestions: Sequence[Suggestion]) -> bool:
    """Whether the setting is one of these suggestions. Those explain themselves, and need no advice."""
    ranges = (s.eps_range for s in suggestions if s.min_points == method.min_points)
    return any(low <= method.eps <= high for low, high in ranges)


@dataclass(frozen=True)
class _Case:
    result: Result
    features: Features
    method: Method
    hierarchy: Hierarchy | None
    suggestions: Sequence[Suggestion]

    @cached_property
    def rows(self) -> np.ndarray:
        return sample_of(len(self.features.points), _JUDGED_ROWS)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.result.clustering.labels[self.rows]

    @property
    def noise_share(self) -> float:
        return self.result.clustering.n_noise / len(self.features.points)

    def labels_with(self, **changes: Any) -> np.ndarray:
        return replace(self.method, **changes).label(self.features, self.hierarchy).labels[self.rows]

    def to_suggestion(self, text: str) -> Advice:
        first = self.suggestions[0]
        remedy = f"Use ε {format_eps(first.eps, self.features.eps_unit)}"
        if first.min_points == self.method.min_points:
            return Advice(text, remedy, Parameters(first.eps))
        parameters = Parameters(first.eps, first.min_points)
        return Advice(text, f"{remedy}, min_points {first.min_points:,}", parameters)


def _points(share: float) -> str:
    return "every point" if share == 1 else f"{min(share, 0.99):.0%} of the points"


def _nearly_all_noise(case: _Case) -> Advice | None:
    space, share, size = case.features.space, case.noise_share, case.method.min_cluster_size
    if share < _NEARLY_ALL:
        return None
    if size > 1 and np.mean(case.labels_with(min_cluster_size=1) < 0) < _NEARLY_ALL:
        # A smallest size is meant to make noise, so it is blamed only where it leaves no cluster at all.
        text = f"Every point is noise, because no cluster reaches the smallest size of {size:,}."
        any_size = Parameters(min_cluster_size=1)
        return Advice(text, "Keep clusters of any size", any_size) if share == 1 else None
    # Much noise is no fault where a suggestion has it too, and clusters at most twice as many rows.
    clustered = [1 - s.noise_share for s in case.suggestions if s.noise_share > _FIELD]
    if _is_among(case.method, case.suggestions) or any(0 < own <= 2 * (1 - share) for own in clustered):
        return None
    noise = f"{_points(share).capitalize()} {'is' if share == 1 else 'are'} noise"
    where = (" and the limits" if space.within else "") + (" in their own group" if space.by else "")
    text = f"{noise}, because few points have enough neighbours within ε{where}."
    joins = case.hierarchy.join_distances[case.rows] if case.hierarchy else np.zeros(1)
    if where and np.mean(np.isinf(joins)) >= _NEARLY_ALL:
        cause = "limits leave" if space.within else "groups hold"
        text = f"{noise}, and no ε would help: the {cause} too few rows for this min_points."
        if not (case.suggestions and case.suggestions[0].noise_share < _NEARLY_ALL):
            freed = replace(space, within=()) if space.within else replace(space, by=())
            return Advice(text, "Remove the limits" if space.within else "Cluster all together", space=freed)
    if case.suggestions and case.suggestions[0].noise_share < share:
        return case.to_suggestion(text)
    joins = joins[np.isfinite(joins) & (joins > case.features.radius(case.method.eps))]
    if not len(joins):
        return None
    wider = float(f"{_CLEARANCE * case.features.eps_of(float(np.quantile(joins, _TAKEN_IN))):.2g}")
    return Advice(text, f"Use ε {format_eps(wider, case.features.eps_unit)}", Parameters(wider))


def _too_many_columns(case: _Case) -> Advice | None:
    """Many columns are blamed only where neither the result nor the first suggestion has clusters."""
    space, points, groups = case.features.space, case.features.points, case.features.groups
    if case.features.reduction or len(points) < _FEWEST_COMPARED or not case.suggestions:
        return None
    clusters = max(case.result.clustering.n_clusters, case.suggestions[0].clusters)
    if clusters > (len(groups.keys) if groups else 1):
        return None
    if case.features.columns != space.columns:
        text = "Among long vectors, one ε finds near-copies but seldom topics."
        return Advice(text, "Reduce with UMAP", space=replace(space, reduction="umap"), method=Hdbscan.name)
    if len(space.columns) < _MANY_COLUMNS:
        return None
    sample = points[sample_of(len(points), _MOST_COMPARED)]
    if space.distance.by_direction:
        sample = sample / np.linalg.norm(sample, axis=1, keepdims=True)
    sample = sample - sample.mean(axis=0)
    ratio = _nearest_to_typical(sample)
    if ratio < _ALL_ALIKE or space.reduction != "none":
        return None
    kept = sorted(np.argsort(-_bimodality(sample), kind="stable")[:_KEPT_COLUMNS])
    tolerances = tuple(space.tolerances[at] for at in kept if space.tolerances)
    fewer = replace(space, columns=tuple(space.columns[at] for at in kept), tolerances=tolerances)
    text = (
        f"With {len(space.columns):,} columns, all rows are about equally far apart: "
        f"a row's nearest neighbour is {min(ratio, 0.99):.0%} as far as a typical row."
    )
    return Advice(text, f"Keep the {_KEPT_COLUMNS} most promising columns", space=fewer)


def _nearest_to_typical(centred: np.ndarray) -> float:
    lengths = np.square(centred).sum(axis=1)
    squares = np.sort(lengths[:, None] + lengths - 2 * centred @ centred.T, axis=1).clip(0)
    nearest, typical = np.median(squares[:, [1, len(squares) // 2]], axis=0)
    return float(np.sqrt(nearest / typical)) if typical > 0 else 0.0


def _bimodality(centred: np.ndarray) -> np.ndarray:
    """Sarle's coefficient of each column: 1/3 for a bell curve, towards 1 for two separate humps."""
    spread = centred.std(axis=0)
    scores = centred / np.where(spread > 0, spread, 1)
    squares = scores * scores
    skewness, kurtosis = (squares * scores).mean(axis=0), (squares * squares).mean(axis=0)
    return np.divide(skewness**2 + 1, kurtosis, out=np.zeros(len(spread)), where=kurtosis > 0)


def _unequal_density(case: _Case) -> Advice | None:
    """HDBSCAN is not urged on a user who has picked one of the later suggestions."""
    better = case.suggestions[0].hdbscan if case.suggestions else None
    if better is None or _is_among(case.method, case.suggestions[1:]):
        return None
    found = ("about " if better.estimated else "") + counted(better.clusters, "cluster")
    text = "The groups differ too much in density for one ε. HDBSCAN gives each"
    if verdict(case.result).title in (NONE, PARTS):
        text = "This ε finds no clear groups. HDBSCAN gives each cluster"
    text += f" its own ε, and finds {found}."
    return Advice(text, "Switch to HDBSCAN", Hdbscan.from_suggestion(better).parameters, method=Hdbscan.name)


def _swallowed(case: _Case) -> Advice | None:
    """Warns of one cluster that holds nearly all rows, but only if the first suggestion splits it."""
    first, count, space = case.suggestions[0], case.result.clustering.n_clusters, case.features.space
    sizes, parts = np.bincount(case.labels + 1)[1:], np.zeros(len(case.labels), np.int64)
    if case.features.constraints and case.hierarchy:  # these stay apart at any ε, so each has a largest
        parts = case.hierarchy.cut(case.hierarchy.edges().eps.max(initial=0) or 1.0).labels[case.rows] + 1
    largest = np.zeros(parts.max() + 1)
    np.maximum.at(largest, parts, np.append(sizes, 0)[case.labels])
    share, many = largest.sum() / len(case.labels), np.count_nonzero(largest) > 1
    if many:
        is_parted = first.clusters >= 2 * count
    else:
        is_parted = first.clusters > 1 and (count == 1 or share >= first.largest_share + _SWOLLEN)
    if share < _NEARLY_ALL or not is_parted:
        return None
    merged = f"One cluster holds {_points(min(share, 1 - case.noise_share))}"
    if many:
        merged = f"Only the {'limits' if space.within else 'groups'} keep these clusters apart"
    suggested = counted(first.clusters, "cluster")
    return case.to_suggestion(f"{merged}, while the first suggestion finds {suggested}.")


def _fragile(case: _Case) -> Advice | None:
    """Warns if a small change of ε gives other clusters. Not with tolerances, where the user has fixed ε."""
    if case.hierarchy is None or case.noise_share == 1 or case.features.space.scaling == "tolerance":
        return None
    now = Reference(case.labels)
    for way, factor in [("larger", 1 + _SMALL_CHANGE), ("smaller", 1 - _SMALL_CHANGE)]:
        other = case.labels_with(eps=factor * case.method.eps)
        # The index is erratic where one cluster holds nearly all the rows, before and after.
        largest = min(np.bincount(own + 1)[1:].max(initial=0) for own in (other, case.labels))
        if now.agreement(other) < _QUITE_DIFFERENT and largest <= _NEARLY_ALL * len(other):
            change = f"an ε just {_SMALL_CHANGE:.0%} {way}"
            return case.to_suggestion(f"This setting is fragile: {change} gives quite different clusters.")
    return None
