"""A recipe run on a table, and the columns that this adds to it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from dbscan_core import Hierarchy
from dbscan_core.cluster_tree import CondensedTree
from dbscan_explorer.features import Features, prepare
from dbscan_explorer.features.methods.assigning import nearest_among
from dbscan_explorer.features.methods.method import Labels, Method, tree_of
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.scoring import outlier_scores
from dbscan_explorer.names import RowNames
from dbscan_explorer.recipe import Recipe
from dbscan_explorer.tables import Table

POINT_TYPES = ("core", "border", "noise", "skipped", "assigned", "member")
CORE, BORDER, NOISE, SKIPPED, ASSIGNED, MEMBER = range(6)
# For each point: the clustered point whose cluster it joins or -1, its label, and its type.
Joined = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Result:
    """A recipe's clusters on a table. `run` makes one.

    Attributes
    ----------
    features : Features
        The table, the rows of it that were clustered, and their points.
    recipe : Recipe
    clustering : dbscan_core.Clustering
        The labels of those rows.

    Examples
    --------
    >>> from dbscan_explorer import read_table
    >>> from dbscan_explorer.recipe import Space
    >>> result = run(read_table(b"x,y\\n0,0\\n1,0\\n,0\\n9,0\\n"), Recipe(Space(("x", "y")), 2, 1.0))
    >>> result.columns()["point_type"].to_pylist()
    ['core', 'core', 'skipped', 'noise']
    """

    features: Features
    recipe: Recipe
    clustering: Labels = field(compare=False)  # it follows from the other two

    known_hierarchy: Hierarchy | None = field(default=None, compare=False)

    @classmethod
    def of(cls, features: Features, recipe: Recipe, hierarchy: Hierarchy | None = None) -> Result:
        method = method_of(recipe)
        if hierarchy is None and method.selects_branches:  # it needs one anyway
            hierarchy = features.hierarchy(recipe.min_points)
        return cls(features, recipe, method.label(features, hierarchy), hierarchy)

    @property
    def method(self) -> Method:
        """As it was applied. That is DBSCAN where HDBSCAN was asked for and the tree does not split."""
        return self.clustering.method

    @property
    def noun(self) -> str:
        return self.method.noun

    @property
    def remark(self) -> str:
        """Says so where DBSCAN stands in for HDBSCAN."""
        if self.method == method_of(self.recipe):
            return ""
        outliers = " and its outliers" if self.clustering.n_noise else ""
        return (
            "The cluster tree never splits at these settings, so this is DBSCAN's result at "
            + self.method.headline(self.features.eps_unit)
            + (f": one group{outliers}." if self.clustering.n_clusters == 1 else ".")
            + (" A lower size may split it." if method_of(self.recipe).branch_size > 2 else "")
        )

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return self.known_hierarchy or self.features.hierarchy(self.recipe.min_points)

    @cached_property
    def condensed(self) -> CondensedTree:
        """The cluster tree that belongs to this result."""
        chosen = self.clustering.selection
        return chosen.condensed if chosen else tree_of(self.hierarchy).condense(self.method.branch_size)

    def nearest_core_points(self, other: Features, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For these of the other's points, the nearest core point and its distance; or -1 and infinity."""
        core = np.flatnonzero(self.clustering.is_core)
        found, distances = nearest_among(self.features, core, other, points)
        return found, self.features.eps_of(distances)

    def join(self, new: Features) -> Joined:
        first, found, method = self.features, self.clustering, self.method
        sources = method.sources(first, found, new)
        types = np.where(sources < 0, NOISE, BORDER if method.has_one_eps else core_type(method))
        if found.limits is not None:
            left, members = np.flatnonzero(sources < 0), np.flatnonzero(found.unassigned.labels >= 0)
            near, distances = nearest_among(first, members, new, left)
            joins = (near >= 0) & (distances <= found.limits[found.labels[near]])
            sources[left[joins]], types[left[joins]] = near[joins], ASSIGNED
        return sources, np.where(sources >= 0, found.labels[sources], -1), types

    @cached_property
    def _all_points(self) -> Joined:
        """As `join` gives it, for the points of `all_rows`. The clustered ones stay as they are."""
        found, count = self.clustering, len(self.features.rows)
        own = np.arange(count), found.labels, point_types(found)
        if not self.recipe.space.normal:
            return own
        sources, labels, types = self.join(all_rows(self.features))
        sources[:count], labels[:count], types[:count] = own
        return sources, labels, types

    @cached_property
    def all_labels(self) -> Labels:
        """`clustering`, continued over the points outside the normal period."""
        _, labels, types = self._all_points
        found = Labels(labels, types == core_type(self.method), self.method, self.clustering.eps)
        before = self.clustering.before and replace(found, labels=np.where(types == ASSIGNED, -1, labels))
        return replace(found, before=before)

    def scores(self) -> dict[str, pa.Array]:
        """For every row: its outlier score, its nearest cluster and the distance to that."""
        features = self.features
        return self.score_columns(all_rows(features), self.all_labels.labels, outlier_scores(features))

    def score_columns(self, other: Features, labels: np.ndarray, scores: np.ndarray) -> dict[str, pa.Array]:
        """`scores` for the other's table, given the labels and outlier scores of its points."""
        clusters, noise, distances = labels.copy(), np.flatnonzero(labels < 0), np.zeros(len(labels))
        found, distances[noise] = self.nearest_core_points(other, noise)
        clusters[noise] = np.where(found >= 0, self.clustering.labels[found], -1)
        point = np.full(len(other.table.frame), -1)
        point[other.rows] = np.arange(len(other.rows))
        columns = {
            "outlier_score": pa.array(scores),
            "nearest_cluster": pa.array(clusters, mask=clusters < 0),
            "distance_to_cluster": pa.array(distances, mask=clusters < 0),
        }
        return {name: column.take(pa.array(point, mask=point < 0)) for name, column in columns.items()}

    @property
    def radius(self) -> float:
        """The ε that the core was given."""
        return float(self.features.radius(self.method.eps))

    def columns(self, names: RowNames | None = None, scores: bool = False) -> dict[str, pa.Array]:
        """For every row: cluster, point_type, label once there are names, and `scores` if asked.

        With a normal period the scores are always added, and the other rows take names as new rows do.
        """
        added = self.label_columns(all_rows(self.features), self._all_points, names, names)
        return added | (self.scores() if scores or self.recipe.space.normal else {})

    def label_columns(
        self, other: Features, joined: Joined, names: RowNames | None, own_names: RowNames | None = None
    ) -> dict[str, pa.Array]:
        """`columns` for the other's table. A row with none of its `own_names` takes that of its source."""
        (sources, labels, types), rows, count = joined, other.rows, len(other.table.frame)
        all_labels, all_types = np.zeros(count, np.int64), np.full(count, SKIPPED, np.int8)
        all_labels[rows], all_types[rows] = labels, types
        added = {"cluster": pa.array(all_labels, mask=all_types == SKIPPED)}
        added["point_type"] = pa.array(POINT_TYPES).take(all_types)
        if names:
            codes = own_names.codes.copy() if own_names else np.zeros(count, names.codes.dtype)
            takes = (sources >= 0) & (codes[rows] == 0)
            codes[rows[takes]] = names.codes[self.features.rows[sources[takes]]]
            added["label"] = replace(names, codes=codes).column()
        return added


def run(table: Table, recipe: Recipe) -> Result:
    """Cluster a table by a recipe.

    Parameters
    ----------
    table : Table
    recipe : Recipe

    Returns
    -------
    Result

    Examples
    --------
    >>> from dbscan_explorer import read_table
    >>> from dbscan_explorer.recipe import Space
    >>> run(read_table(b"x\\n0\\n1\\n9\\n"), Recipe(Space(("x",)), 2, 1.0)).clustering.labels.tolist()
    [0, 0, -1]
    """
    return Result.of(prepare(table, recipe.space), recipe)


def core_type(method: Method) -> int:
    return CORE if method.by_density else MEMBER


def point_types(found: Labels) -> np.ndarray:
    """For each point, an index into `POINT_TYPES`."""
    types = np.where(found.labels < 0, NOISE, BORDER).astype(np.int8)
    types[found.is_core], types[found.assigned] = core_type(found.method), ASSIGNED
    return types
