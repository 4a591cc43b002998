"""The map of ε × min_points, which fills in a row at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from dbscan_core import Hierarchy, estimate_seconds
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.tuning.classes import classes_of
from dbscan_explorer.tuning.map_row import MapRow, map_row, nudge_of, typical_weight
from dbscan_explorer.tuning.tracks import EpsTrack

_USUAL_MIN_POINTS = (2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
_FEW_ROWS = 30
_SAME_VALUE = 0.08
_STEPS_A_COLUMN = 5
# By `ParameterMap.seconds`: a map that takes longer is first estimated from a sample.
_EXACT_AT_ONCE_SECONDS = 8
_SAMPLE_SIZES = (20_000, 10_000, 5_000, 2_000, 1_000)
_SAMPLE_SECONDS = 2


class ParameterMap:
    """One thread may `fill` it while others read `rows`."""

    def __init__(
        self, features: Features, track: EpsTrack, method: Method, class_column: str | None = None
    ) -> None:
        """The `track` is that of the method's first control, and `method` gives the further parameters."""
        self.method = method
        self.features, self.track, self.class_column = features, track, class_column
        short = [float(f"{eps:.3g}") for eps in track.values[::_STEPS_A_COLUMN]]
        self.columns = np.clip(short, track.values[0], track.values[-1])
        self.rows: dict[int, MapRow] = {}  # by min_points; replaced whole, never changed
        self.typical_weight = typical_weight(features)

    @cached_property
    def usual_min_points(self) -> list[int]:
        """The usual values of min_points, as many rows of typical weight."""
        count, total = len(self.features.points), self.features.total_weight
        steps = _USUAL_MIN_POINTS if count >= _FEW_ROWS else (1, *_USUAL_MIN_POINTS)
        rounded = {int(float(f"{step * self.typical_weight:.2g}")) for step in steps}
        return sorted(value for value in rounded if value <= total) or [1]

    def min_points_with(self, values: Sequence[int]) -> set[int]:
        """Each of `values` takes the place of a usual one that is much the same."""
        usual = self.usual_min_points
        apart = (own for own in usual if all(abs(value / own - 1) > _SAME_VALUE for value in values))
        return {*values, *apart}

    def seconds(self, min_points: Sequence[int], count: int | None = None) -> float:
        """A pessimistic time for these rows of the map, on `count` points or on all."""
        points = self.features.points
        hierarchies = sum(1 + min(value / self.typical_weight, len(points)) / 30 for value in min_points)
        if count is None:
            return hierarchies * self._seconds_on_all_rows
        return hierarchies * estimate_seconds(count, points.shape[1], self.features.metric)

    @cached_property
    def _seconds_on_all_rows(self) -> float:
        rows, columns = self.features.points.shape
        return estimate_seconds(rows, columns, self.features.metric, points=self.features.points)

    @cached_property
    def sample_size(self) -> int | None:
        """None where the exact map is quick enough."""
        usual = self.usual_min_points
        if self.seconds(usual) <= _EXACT_AT_ONCE_SECONDS:
            return None
        quick = (size for size in _SAMPLE_SIZES if self.seconds(usual, size) <= _SAMPLE_SECONDS)
        size = next(quick, _SAMPLE_SIZES[-1])
        return size if 2 * size <= len(self.features.points) else None

    def bytes_needed(self, min_points: Sequence[int], exact: bool = True) -> int:
        count, columns = self.features.points.shape
        # An exact row's scores hold a few labellings at once.
        besides = 8 * count * nudge_of(self.columns)[0] if exact else 2 * self.features.points.nbytes
        rows = count if exact else _SAMPLE_SIZES[0]
        return besides + Hierarchy.bytes_needed(rows, columns, _USUAL_MIN_POINTS[-1])

    def missing(self, min_points: Sequence[int], exact: bool) -> list[int]:
        rows = self.rows
        return [value for value in min_points if value not in rows or (exact and rows[value].sampled)]

    def fill(self, min_points: Sequence[int], exact: bool = True) -> None:
        """Compute these rows in this order: on every point, or else on a sample."""
        features, column = self.features, self.class_column
        sample = None if exact else sample_of(len(features.points), self.sample_size or _SAMPLE_SIZES[0])
        chosen = slice(None) if sample is None else sample
        classes = None if column is None else classes_of(features, column, chosen)
        for value in self.missing(min_points, exact):
            with features.refusing(value):
                row = map_row(features, self.columns, replace(self.method, min_points=value), classes, sample)
            self.rows = self.rows | {value: row}
