"""What a script for another library has to do, whatever its language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dbscan_core.metrics import embed
from dbscan_explorer.features import Features, prepare
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.methods.kmeans import first_points
from dbscan_explorer.features.methods.method import Labels, Method
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.units import parse_value
from dbscan_explorer.recipe import RowFilter, Space
from dbscan_explorer.result import Result
from dbscan_explorer.snippets.data import ScriptData, columns_used
from dbscan_explorer.tables import Table, with_columns

# Comments that both languages write.
WIDENED = "eps is a hair wider than in the app, so that rounding cannot part rows exactly eps apart."
LIMITS = "Neighbours must also be within these limits. A group is a column with a limit of 0."
NO_FIX = "(0, 0) is a missing fix"
NO_DIRECTION = "a row of zeros has no direction"
SEARCH = "One search over all those columns finds the candidates, and `distances` decides."
SHIFTED = "Squares of these values would be out of range, so points and eps are scaled by a power of 2."
BRANCHES = (
    "A cluster of HDBSCAN is the core points of one DBSCAN cluster at its own eps. The library's HDBSCAN\n"
    "# breaks ties in another way, and can choose other clusters, so these are the app's for this data.\n"
    "# Each grows from one of its rows, or from several where rounding would decide a link."
)
ASSIGNED = "Each noise row joins the nearest clustered row's cluster, if it is within that cluster's reach."
CENTRES = (
    "K-means ends elsewhere from other starts, so these are the app's centres. Each row takes the nearest.\n"
    "# The parts are convenient cuts, not groups that were found."
)
RUNS = (
    "A fix's run is the unbroken stretch of fixes around it that lie within eps of it.\n"
    "# Runs that last long enough are stops, and those that share a fix are one stop."
)
OTHERS = "The rows outside the normal period get the same scaling."
JOINS = "Each joins the cluster of the nearest known row, if it is within that cluster's reach."
SCORES = "The outlier score, on the app's scale. Its time grows with the square of the rows."
STANDS_IN = "The cluster tree never splits at these settings, so DBSCAN stands in for HDBSCAN."
_ADDED = ("cluster", "outlier_score")
# Far more than another library's rounding can change a distance: as shares of it, and of the coordinates.
_DISTANCE_MARGIN, _COORDINATE_MARGIN = 1e-7, 1e-13
_SHORTEST_ROW = 1e-10  # scikit-learn takes a row under 2e-15 for zeros


@dataclass(frozen=True)
class ScriptStep:
    """One clustering. All but the last only pick the rows of one cluster for the next."""

    features: Features
    found: Labels
    stands_in: bool  # for HDBSCAN
    go_inside: int | None
    shift: int  # the points are multiplied by 2 ** shift
    rows: np.ndarray  # those of the table that the script has kept

    @property
    def method(self) -> Method:
        """As it was applied."""
        return self.found.method

    @property
    def fringe_limits(self) -> list[float]:
        """How far each cluster takes noise in, or one limit where all have the same."""
        assert self.found.limits is not None
        radii = self.found.limits[: 1 if np.all(self.found.limits == self.found.limits[0]) else None]
        return [self.space.distance.radius_for_peers(radius, self.shift) for radius in radii]

    @property
    def reaches(self) -> list[float]:
        """How far each cluster takes new rows in."""
        radii = self.features.radius(self.found.eps[: 1 if self.method.has_one_eps else None])
        return [self.space.distance.radius_for_peers(radius, self.shift) for radius in radii] or [0.0]

    @property
    def first_points(self) -> np.ndarray:
        """For each cluster, its first point among the script's."""
        return self.rows.searchsorted(self.features.rows[first_points(self.found)])

    def in_space(self, **changes: Any) -> "ScriptStep":
        return replace(self, features=replace(self.features, space=replace(self.space, **changes)))

    @property
    def space(self) -> Space:
        return self.features.space

    @property
    def radius(self) -> float:
        return self.space.distance.radius_for_peers(self.features.radius(self.method.eps), self.shift)

    @property
    def limits(self) -> list[float]:
        """For the columns of `by`, and then those of `within`."""
        constraints, space = self.features.constraints, self.space
        return [0.0] * len(space.by) + constraints.limits[bool(space.by) :].tolist() if constraints else []

    @property
    def scaling_comment(self) -> str:
        scaling = self.space.scaling
        return "The columns are brought to one unit." if self.space.common_unit else f"Scaling: {scaling}"

    @property
    def logged(self) -> list[int]:
        return np.flatnonzero(self.features.scaler.starts).tolist()

    @property
    def axes(self) -> np.ndarray:
        """The weights of a projection, axis by axis."""
        assert self.features.reduction
        return self.features.reduction.components.loadings

    @property
    def has_tiny_rows(self) -> bool:
        points = self.features.points
        return self.space.distance.by_direction and bool(np.abs(points).max(axis=1).min() < _SHORTEST_ROW)

    @property
    def branches(self) -> Iterator[tuple[float, list[int]]]:
        """For each cluster of HDBSCAN: a radius that reaches no other row, and the points to grow it from."""
        chosen, distance = self.found.selection, self.space.distance
        assert chosen
        condensed, tree = chosen.condensed, chosen.condensed.tree
        for branch, eps in zip(chosen.branches, chosen.eps, strict=True):
            part = slice(condensed.start[branch], condensed.stop[branch])
            size = 1 if distance.by_direction else np.abs(self.features.points[tree.order[part][0]]).max()
            margin = _DISTANCE_MARGIN * eps + _COORDINATE_MARGIN * (1 if distance.on_sphere else size)
            radius = min(eps + 2 * margin, condensed.birth[branch] - margin)
            seeds = tree.order[part][tree.reachability[part] > radius - margin]
            yield distance.radius_for_peers(radius, self.shift), sorted(seeds.tolist())

    def codes_in(self, column: str) -> list[float]:
        return [float(code) for name, code in self.space.missing_codes if name == column]


@dataclass(frozen=True)
class Plan:
    table: Table
    data: ScriptData
    steps: list[ScriptStep]
    cluster_column: str
    score_column: str
    every_row: ScriptStep | None  # with a normal period, the last step as it is for all rows

    @property
    def has_dates(self) -> bool:
        return any(kind_of(self.table, column) == "date" for column in columns_used(self.steps[-1].space))

    @property
    def has_odd_names(self) -> bool:
        """Whether a name may not come back from plain CSV as it is."""
        return not all(re.fullmatch(r'\w[^"]*', name) for name in self.table.frame.columns)

    def listed_texts(self, row_filter: RowFilter) -> list[str]:
        wanted = list(row_filter.values or ())
        # Our CSV has an apostrophe before text that a spreadsheet would take for a formula.
        guarded = [f"'{text}" for text in wanted if re.match(r"\s*[-=+@]|[\t\r]", text)]
        return wanted if self.data.reader == "own" else wanted + guarded

    def listed_numbers(self, row_filter: RowFilter) -> list[float]:
        return [parse_value(self.table, row_filter.column, text) for text in row_filter.values or () if text]


def plan_of(result: Result, data: ScriptData) -> Plan:
    table = result.features.table
    steps = [_step(result.features, result.clustering, result.recipe.method, None)]
    while inside := steps[0].space.inside:
        outer = prepare(table, inside.space)
        steps.insert(0, _step(outer, method_of(inside).label(outer), inside.method, inside.cluster))
    _, renamed = with_columns(table, dict.fromkeys(_ADDED, table.cells.column(0)))
    cluster, score = (renamed.get(name, name) for name in _ADDED)
    every_row = replace(steps[-1].in_space(normal=None), rows=np.sort(all_rows(result.features).rows))
    return Plan(table, data, steps, cluster, score, every_row if result.recipe.space.normal else None)


def _step(features: Features, found: Labels, asked: str, go_inside: int | None) -> ScriptStep:
    shift = embed(features.points, features.space.core_metric)[1].shift
    return ScriptStep(features, found, found.method.name != asked, go_inside, shift, features.rows)
