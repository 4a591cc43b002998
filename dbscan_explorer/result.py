"""A recipe run on a table, and the columns that this adds to it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dbscan_core import Clustering
from dbscan_explorer.features import Features, prepare
from dbscan_explorer.names import RowNames
from dbscan_explorer.recipe import Recipe
from dbscan_explorer.tables import Table

POINT_TYPES = ("core", "border", "noise", "skipped")
CORE, BORDER, NOISE, SKIPPED = range(4)


@dataclass(frozen=True, eq=False)
class Result:
    features: Features
    recipe: Recipe
    clustering: Clustering

    @property
    def radius(self) -> float:
        """The ε that the core was given."""
        return float(self.features.radius(self.recipe.eps))

    def columns(self, names: RowNames | None = None) -> dict[str, pa.Array]:
        """cluster, point_type and, once there are names, label; for every row of the table."""
        labels = self.clustering.labels
        types = np.where(labels < 0, NOISE, BORDER).astype(np.int8)
        types[self.clustering.is_core] = CORE
        added = label_columns(self.features.table, self.features.rows, labels, types)
        return added | {"label": names.column()} if names else added


def run(table: Table, recipe: Recipe) -> Result:
    features = prepare(table, recipe.space)
    return Result(features, recipe, features.fit(recipe.eps, recipe.min_points))


def label_columns(
    table: Table, rows: np.ndarray, labels: np.ndarray, types: np.ndarray
) -> dict[str, pa.Array]:
    """Spreads the labels and point types of `rows` over the table; its other rows are skipped."""
    all_labels = np.zeros(len(table.frame), dtype=np.int64)
    all_types = np.full(len(table.frame), SKIPPED, dtype=np.int8)
    all_labels[rows], all_types[rows] = labels, types
    return {
        "cluster": pa.array(all_labels, mask=all_types == SKIPPED),
        "point_type": pa.array(POINT_TYPES).take(all_types),
    }
