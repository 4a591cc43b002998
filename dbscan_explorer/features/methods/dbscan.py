"""DBSCAN: one ε for all clusters."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dbscan_core import Clustering, Hierarchy, Suggestion, dbscan
from dbscan_explorer.features.methods.method import MIN_POINTS, Control, Labels, Method
from dbscan_explorer.features.points import Features
from dbscan_explorer.features.reach import limits_in_words, reach_sentence
from dbscan_explorer.features.units import format_eps
from dbscan_explorer.recipe import Parameters, Space

_COLUMNS_IN_TWO_LINES = 4  # of the sentence under the sliders; with more, it names half as many


@dataclass(frozen=True)
class Dbscan(Method):
    eps: float
    min_points: int
    min_cluster_size: int = 1
    assign: str = "none"

    name, title, purpose = "dbscan", "DBSCAN", "One ε for all clusters"
    controls = (
        Control("eps", "epsilon (ε)", "how near neighbours are"),
        MIN_POINTS,
        Control("min_cluster_size", "smallest cluster", "rows", least=1),
    )
    new_rows_join, has_one_eps = "core point within ε", True

    @classmethod
    def of(cls, given: Parameters, space: Space) -> Self | None:
        # The columns are divided by their tolerances, so an ε of 1 is what the user calls close.
        return super().of(Parameters(eps=1.0) | given if space.scaling == "tolerance" else given, space)

    @classmethod
    def suggested(cls, features: Features, given: Parameters, quick: bool) -> tuple[Parameters, str]:
        [best] = features.suggestions(given.min_points, quick, first_only=True)
        if given.eps or features.space.scaling == "tolerance":
            return Parameters(min_points=best.min_points), "Chose min_points as for the suggested ε."
        return Parameters(eps=best.eps, min_points=best.min_points), f"Chose ε: {best.reason}"

    @classmethod
    def eps_sentence(cls, features: Features, eps: float | None) -> str:
        most = _COLUMNS_IN_TWO_LINES // (1 if len(features.columns) <= _COLUMNS_IN_TWO_LINES else 2)
        limits = f", and within {limits_in_words(features)}" if features.space.within else ""
        return f"Neighbours: {reach_sentence(features, eps, most)}{limits}." if eps else " "

    @property
    def is_plain_cut(self) -> bool:
        return self.min_cluster_size <= 1 and self.assign == "none"

    @property
    def branch_size(self) -> int:
        return max(super().branch_size, self.min_points)

    def _label(self, features: Features, hierarchy: Hierarchy | None) -> Labels:
        radius, data = float(features.radius(self.eps)), features.for_core
        found = hierarchy.cut(radius) if hierarchy else dbscan(eps=radius, min_points=self.min_points, **data)
        found = without_small_clusters(found, self.min_cluster_size, features.weights)
        return Labels(found.labels, found.is_core, self, np.full(found.n_clusters, self.eps))

    def headline(self, unit: str) -> str:
        smallest = "" if self.min_cluster_size <= 1 else f", size from {self.min_cluster_size:,}"
        return f"ε {format_eps(self.eps, unit)}{smallest}"

    def settings(self, features: Features) -> dict[str, str]:
        return {
            "min_cluster_size": "" if self.min_cluster_size <= 1 else str(self.min_cluster_size),
            "min_points": str(self.min_points),
            "eps": eps_in_words(features, self.eps),
        }

    def sentences_for_a_paper(self, features: Features) -> str:
        run = f"DBSCAN (Ester et al., 1996) was run with ε = {format_eps(self.eps, features.eps_unit)}"
        small = f" Clusters smaller than {self.min_cluster_size:,} were counted as noise."
        return f"{run} and {self._neighbourhood}.{'' if self.min_cluster_size <= 1 else small}"


def eps_in_words(features: Features, eps: float) -> str:
    return f"{format_eps(eps, features.eps_unit)} ({reach_sentence(features, eps)})"


def without_small_clusters(found: Clustering, size: float, weights: np.ndarray | None) -> Clustering:
    """Clusters that weigh less than `size` become noise, and the rest are numbered again."""
    if size <= 1:
        return found
    kept = np.bincount(found.labels + 1, weights)[1:] >= size
    labels = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[found.labels]
    return Clustering(labels, found.is_core & (labels >= 0))


def suggestions_at_size(features: Features, given: Parameters, quick: bool = False) -> tuple[Suggestion, ...]:
    """The suggestions for the given min_points, with the counts that they give at the given smallest size."""

    def recounted(found: Suggestion, size: int) -> Suggestion:
        labels = Dbscan(found.eps, found.min_points, size).label(features)
        noise_share, only_eps = labels.n_noise / len(features.rows), (found.eps, found.eps)
        return replace(found, clusters=labels.n_clusters, noise_share=noise_share, eps_range=only_eps)

    size, suggestions = given.min_cluster_size or 1, features.suggestions(given.min_points, quick)
    return tuple(recounted(found, size) if size > 1 else found for found in suggestions)
