"""The points that a table and a Space give, and what ε means among them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from dbscan_core import Hierarchy, Suggestion, Survey
from dbscan_core.constraints import Constraints
from dbscan_core.metrics import InvalidArgument
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.groups import Groups
from dbscan_explorer.features.reduction import Reduction
from dbscan_explorer.features.scaling import Scaler
from dbscan_explorer.features.topics import Topics, find_topics, one_group
from dbscan_explorer.features.units import eps_unit
from dbscan_explorer.metrics import METRICS, Metric
from dbscan_explorer.recipe import Space
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import counted, list_of, quoted

Distance = TypeVar("Distance", float, np.ndarray)
# These stand in `Features.skipped` for the rows that the cosine distance, and `Space.skip_origin`, skip.
NO_DIRECTION, NO_FIX = "only zeros, and so no direction", "the position (0, 0), which is a missing fix"
# A survey is large, so this only finds one that something else holds, such as a stage of the app.
_surveys: WeakValueDictionary[Features, Survey] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Features:
    table: Table  # with the units that the user stated, and numbers where numerals are clustered
    space: Space
    rows: np.ndarray  # positions in the table of the rows that are clustered
    values: np.ndarray  # in the original units: those of `columns`, and then the values of any vectors
    points: np.ndarray  # what the core gets
    weights: np.ndarray | None
    skipped: dict[str, int]  # column to blame -> its unusable rows; a row can count under several
    filtered: int  # rows left out by filters or `inside`
    scaler: Scaler
    rounding: float  # what parsing the values can have added to a distance, in the core's units
    groups: Groups | None = None
    constraints: Constraints | None = None  # a column for any groups, then those of `within`
    conversion_sentence: str = ""  # what was done to bring new rows into the first table's units
    skipped_rows: np.ndarray | None = None  # positions in the table of the `skipped` rows, if there are any
    reduction: Reduction | None = None  # from the scaled values to `points`
    _suggested: dict[tuple[object, ...], list[Suggestion]] = field(default_factory=dict, init=False)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The clustered columns other than vectors, whose single values mean nothing to a reader."""
        return tuple(column for column in self.space.columns if column not in self.table.vectors)

    @property
    def scaled(self) -> np.ndarray:
        """The points before any reduction, column for column as in `values`."""
        return self.reduction.source if self.reduction else self.points

    @property
    def metric(self) -> str:
        """The distance between `points`. The space's own is that between the `scaled` values."""
        return "euclidean" if self.reduction else self.space.core_metric

    @property
    def distance(self) -> Metric:
        return METRICS["euclidean"] if self.reduction else self.space.distance

    @property
    def is_layout(self) -> bool:
        """Whether UMAP placed the points, so that a gap between them proves nothing."""
        return bool(self.reduction and self.reduction.graph)

    @cached_property
    def topics(self) -> list[Topics]:
        """For a layout, HDBSCAN's settings, best first; none where it parts no better than noise."""
        if self.reduction is None or not self.is_layout:
            return []
        return find_topics(self.reduction, self.weights, constraints=self.constraints)

    def radius(self, eps: Distance) -> Distance:
        """The core's radius for a user's ε, widened so that 0.3 and 0.4 are within 0.1, as on paper."""
        exact = eps / self.space.distance.unit
        return exact + np.minimum(1e-9 * exact + self.rounding, 1e-4 * exact)

    def eps_of(self, radius: Distance) -> Distance:
        return radius * self.space.distance.unit

    @property
    def eps_unit(self) -> str:
        return eps_unit(self.table, self.space)

    @property
    def for_core(self) -> dict[str, Any]:
        """The data, as keywords of the core's functions."""
        return dict(
            points=self.points, metric=self.metric, weights=self.weights, constraints=self.constraints
        )

    @property
    def total_weight(self) -> int:
        return len(self.points) if self.weights is None else int(self.weights.sum())

    @property
    def group_codes(self) -> np.ndarray:
        """Each point's group. A new row has the code of the first table's group, or else -1."""
        if self.groups and self.constraints:
            return self.constraints.values[:, 0].astype(np.int32)
        return np.zeros(len(self.points), np.int32)

    def suggestions(
        self, min_points: int | None = None, quick: bool = False, first_only: bool = False
    ) -> list[Suggestion]:
        """The core's suggestions, with ε in the user's units."""

        def users(radius: float) -> float:
            return float(f"{self.eps_of(radius):.12g}")

        if self.is_layout and not self.topics:
            return [one_group(self.points, min_points)]
        if (key := (min_points, quick, first_only)) not in self._suggested:
            with self.refusing(min_points):
                found = self.survey(quick).dbscan(min_points, first_only)
            self._suggested[key] = [
                replace(s, eps=users(s.eps), eps_range=(users(s.eps_range[0]), users(s.eps_range[1])))
                for s in found
            ]
        return self._suggested[key]

    def survey(self, quick: bool = False) -> Survey:
        """The hierarchies from which both methods' settings are chosen. A `quick` survey is of a sample."""
        if (found := _surveys.get(self)) is None:
            with self.refusing(None):
                found = Survey(**self.for_core, unit=self.space.distance.unit, quick=quick)
            if not quick:
                _surveys[self] = found
        return found

    def take(self, kept: np.ndarray) -> Features:
        """Only these points, to be clustered again. Any reduction stays as it was made on all the rows."""
        return replace(
            self,
            points=self.points[kept],
            weights=None if self.weights is None else self.weights[kept],
            constraints=self.constraints and self.constraints.take(kept),
            space=replace(self.space, metric=self.metric),
            reduction=None,
        )

    def hierarchy(self, min_points: int) -> Hierarchy:
        with self.refusing(min_points):
            return Hierarchy(min_points=min_points, **self.for_core)

    @contextmanager
    def refusing(self, min_points: int | None) -> Iterator[None]:
        """For calls of the core: holds min_points to its limit, and passes on the core's refusals."""
        limits.check_min_points(min_points or 1, self.weights is not None)
        try:
            yield
        except InvalidArgument as error:
            raise InputError(str(error)) from error

    @cached_property
    def sample(self) -> np.ndarray:
        """Some thousands of the scaled rows, for statistics that need not be exact."""
        return self.scaled[sample_of(len(self.points))]

    @cached_property
    def median_point(self) -> np.ndarray:
        return np.median(self.sample, axis=0)

    @property
    def n_skipped(self) -> int:
        return 0 if self.skipped_rows is None else len(self.skipped_rows)

    @property
    def skipped_sentence(self) -> str | None:
        others = [cause for cause in (NO_DIRECTION, NO_FIX) if cause in self.skipped]
        gaps = sorted(self.skipped.keys() - others, key=lambda name: (-self.skipped[name], name))
        counts = len(self.skipped) > 1
        blamed = [quoted(name) + (f" ({self.skipped[name]:,})" if counts else "") for name in gaps]
        causes = [f"no usable value in {list_of(blamed, most=3)}", *others] if gaps else others
        total = counted(self.n_skipped, "row")
        return f"Skipped {total} with {', or with '.join(causes)}." if causes else None

    @property
    def nbytes(self) -> int:
        arrays = {id(array): array for array in (self.rows, self.values, self.scaled, self.weights)}
        own = sum(array.nbytes for array in arrays.values() if array is not None)
        own += self.reduction.nbytes if self.reduction else 0
        return own + (self.constraints.values.nbytes + self.rows.nbytes if self.constraints else 0)
