"""HDBSCAN: each cluster is a branch of the cluster tree, and has its own ε."""

from dataclasses import dataclass

import numpy as np

from dbscan_core import HdbscanSuggestion, Hierarchy
from dbscan_explorer.features.methods.assigning import nearest_among
from dbscan_explorer.features.methods.dbscan import Dbscan, eps_in_words
from dbscan_explorer.features.methods.method import MIN_POINTS, Control, Labels, Method, tree_of
from dbscan_explorer.features.points import Features
from dbscan_explorer.features.topics import NO_TOPICS, find_topics, near_copy_eps
from dbscan_explorer.features.units import format_eps
from dbscan_explorer.recipe import Parameters

_SELECTIONS = {"eom": "the most stable clusters", "leaf": "the finest clusters"}


@dataclass(frozen=True)
class Hdbscan(Method):
    min_cluster_size: int
    min_points: int
    eps: float = 0.0  # nothing splits below it
    selection: str = "eom"
    stand_in_keeps_size: bool = True
    assign: str = "none"

    name, title, purpose = "hdbscan", "HDBSCAN", "DBSCAN with its own ε for each cluster"
    controls = (
        Control("min_cluster_size", "smallest cluster", "rows", least=2),
        MIN_POINTS,
        Control("eps", "never split below ε", least=0),
        Control("selection", "Select", options=tuple(_SELECTIONS.items())),
    )
    new_rows_join, has_one_eps, selects_branches = "row, within that cluster's own ε", False, True

    @classmethod
    def from_suggestion(cls, found: HdbscanSuggestion) -> "Hdbscan":
        return cls(found.min_cluster_size, found.min_points, selection=found.selection)

    @classmethod
    def suggested(cls, features: Features, given: Parameters, quick: bool) -> tuple[Parameters, str]:
        if features.is_layout:
            return _for_topics(features, given)
        floor = float(features.radius(given.eps or 0.0))
        with features.refusing(given.min_points):
            survey = features.survey(quick)
            best = survey.hdbscan(given.min_cluster_size, given.min_points, given.selection, floor)
        if not (best.clusters or quick):  # DBSCAN will stand in, and its ε is quick while the survey is held
            features.suggestions(best.min_points)
        return cls.from_suggestion(best).parameters, f"Chose HDBSCAN's settings: {best.reason}"

    @classmethod
    def eps_sentence(cls, features: Features, eps: float | None) -> str:
        if features.reduction:
            return "Each cluster has its own ε, which is a distance in the reduced space."
        return "Each cluster has its own ε: the cut of its branch in the tree."

    def _label(self, features: Features, hierarchy: Hierarchy | None) -> Labels:
        hierarchy, radius = hierarchy or features.hierarchy(self.min_points), float(features.radius(self.eps))
        condensed = tree_of(hierarchy).condense(self.branch_size)
        if not condensed.splits(radius):  # one group and its outliers, rather than nothing but noise
            eps = max(features.suggestions(self.min_points)[0].eps, self.eps)
            size = self.branch_size if self.stand_in_keeps_size else 1
            return Dbscan(eps, self.min_points, size, self.assign)._label(features, hierarchy)
        chosen = condensed.select(self.selection, radius)
        found = chosen.clustering
        return Labels(found.labels, found.is_core, self, features.eps_of(chosen.eps), chosen)

    def sources(self, features: Features, found: Labels, new: Features) -> np.ndarray:
        assert found.selection
        near = nearest_among(features, np.arange(len(features.points)), new, np.arange(len(new.points)))
        return np.where(found.selection.label_new_rows(*near) >= 0, near[0], -1)

    def headline(self, unit: str) -> str:
        floor = f", ε from {format_eps(self.eps, unit)}" if self.eps else ""
        finest = ", finest clusters" if self.selection == "leaf" else ""
        return f"HDBSCAN, size from {self.min_cluster_size:,}{floor}{finest}"

    def settings(self, features: Features) -> dict[str, str]:
        return {
            "method": self.title,
            "min_cluster_size": str(self.branch_size),
            "selection": f"{self.selection} ({_SELECTIONS[self.selection]})",
            "min_points": str(self.min_points),
            "eps": f"nothing splits below {eps_in_words(features, self.eps)}" if self.eps else "",
        }

    def sentences_for_a_paper(self, features: Features) -> str:
        chosen = "the leaves of the cluster tree" if self.selection == "leaf" else "chosen by excess of mass"
        floor = f" None was split below ε = {format_eps(self.eps, features.eps_unit)}." if self.eps else ""
        return (
            f"HDBSCAN (Campello et al., 2013) was run with a minimum cluster size of {self.branch_size:,} "
            f"and {self._neighbourhood}. Clusters were {chosen}.{floor}"
        )


def _for_topics(features: Features, given: Parameters) -> tuple[Parameters, str]:
    reduction = features.reduction
    assert reduction
    topics, reason = features.topics, "Chose HDBSCAN's settings that keep the most neighbours together."
    if topics and given.min_points not in (None, topics[0].min_points):
        with features.refusing(given.min_points):
            others = find_topics(reduction, features.weights, given.min_points, features.constraints)
        topics = others or topics
    if topics:
        selection = None if given.min_cluster_size else topics[0].selection
        chosen = Parameters(None, topics[0].min_points, topics[0].min_cluster_size, selection)
        for other in topics[1:]:
            reason += (
                f" For {other.clusters:,} topics, use min_points {other.min_points}, "
                f"a smallest size of {other.min_cluster_size:,} and the selection {other.selection}."
            )
    else:  # no tree splits at a size of more than half of all the rows
        min_points, reason = features.suggestions()[0].min_points, NO_TOPICS
        chosen = Parameters(min_points=min_points, min_cluster_size=features.total_weight // 2 + 1)
    if eps := near_copy_eps(reduction):
        reason += f" Most rows have a near-copy: to find those, use no reduction, ε {eps:g} and min_points 2."
    return chosen, reason
