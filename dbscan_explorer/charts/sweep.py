"""A hierarchy together with its colours: all that the slider needs."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from dbscan_core import Hierarchy
from dbscan_core.cluster_tree import ClusterTree
from dbscan_explorer.charts.colours import Lineages, lone_colours, trace_lineages
from dbscan_explorer.charts.paint import DeferredArray, Paint, by_labels, cluster_codes, cluster_styles
from dbscan_explorer.charts.preview import PreviewPaint, Thresholds
from dbscan_explorer.charts.theme import Theme
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.method import Labels, Method, tree_of
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.recipe import Recipe
from dbscan_explorer.result import Result

# With fewer rows, labelling and drawing them all is no slower than a preview, and is exact.
PREVIEW_FROM = 300_000


class _Cut(Labels):
    """DBSCAN's result, counted from the hierarchy's sorted steps. The rows are labelled on first use."""

    labels, is_core, eps = DeferredArray(), DeferredArray(), DeferredArray()

    def __init__(self, features: Features, method: Method, hierarchy: Hierarchy) -> None:
        whole = cache(partial(method.label, features, hierarchy))
        radius, count = features.radius(method.eps), len(features.points)
        profile = hierarchy.profile([radius])
        vars(self).update(
            labels=lambda: whole().labels,
            is_core=lambda: whole().is_core,
            eps=lambda: whole().eps,
            method=method,
            count=count,
            n_clusters=int(profile.clusters[0]),
            n_noise=round(profile.noise_share[0] * count),
            n_core=int(np.searchsorted(hierarchy.k_distances, radius, side="right")),
        )

    @property
    def n_border(self) -> int:
        return vars(self)["count"] - self.n_core - self.n_noise

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Labels, (self.labels, self.is_core, self.method, self.eps)


@dataclass(frozen=True, eq=False)
class Coloured:
    result: Result
    colours: DeferredArray = DeferredArray()  # noqa: RUF009  # for each cluster, its index in the palette
    thresholds: Thresholds | None = None  # where a drag is to be previewed

    def paint(self, theme: Theme) -> Paint:
        found = self.result.clustering
        if self.thresholds is None:
            return by_labels(found, self.colours, theme)
        return PreviewPaint(
            lambda: cluster_codes(found.labels, found.is_core, self.colours),
            *cluster_styles(theme),
            thresholds=self.thresholds,
            radius=self.result.radius,
        )

    @property
    def nbytes(self) -> int:
        return self.result.clustering.labels.nbytes + self.result.clustering.is_core.nbytes


@dataclass(frozen=True, eq=False)
class Sweep:
    features: Features
    min_points: int
    hierarchy: Hierarchy
    lineages: Lineages
    thresholds: Thresholds | None
    least_radius: float  # the core may refuse a smaller radius, so such a result is labelled at once

    @classmethod
    def build(cls, features: Features, min_points: int) -> "Sweep":
        hierarchy = features.hierarchy(min_points)
        # The curves need the hierarchy's profile. It is computed here, where it cannot hold up a picture.
        hierarchy.profile(hierarchy.k_distances[:1].clip(1e-9, 1))
        lineages, thresholds = trace_lineages(features.points, hierarchy), None
        if len(features.points) >= PREVIEW_FROM:
            core, join, own = hierarchy.core_distances, hierarchy.join_distances, lineages.of_rows
            thresholds = Thresholds(core, own, join, own[hierarchy.first_neighbours()], lineages)
        largest = max(features.points.max(), -features.points.min())
        return cls(features, min_points, hierarchy, lineages, thresholds, 1e-100 * largest)

    @property
    def nbytes(self) -> int:
        own = self.thresholds.join_lineages.nbytes if self.thresholds else 0
        return self.hierarchy.nbytes + self.lineages.nbytes + own

    def at(self, recipe: Recipe) -> Coloured:
        method, radius = method_of(recipe), float(self.features.radius(recipe.eps))
        if method.is_plain_cut and self.least_radius < radius < np.inf:
            cut = _Cut(self.features, method, self.hierarchy)
            colours = partial(self.lineages.cluster_colours, cut, radius)
            return Coloured(Result(self.features, recipe, cut, self.hierarchy), colours, self.thresholds)
        result = Result.of(self.features, recipe, self.hierarchy)
        found = result.clustering.unassigned
        return Coloured(result, self.lineages.cluster_colours(found, 0 if found.selection else result.radius))

    def tree(self) -> ClusterTree:
        return tree_of(self.hierarchy)


def single_fit(features: Features, recipe: Recipe) -> Coloured:
    result = Result.of(features, recipe)
    return Coloured(result, lone_colours(features.points, result.clustering.labels))
