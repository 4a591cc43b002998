"""The parameter map as it stands on screen: its marks, and the setting under the pointer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from dbscan_core import Suggestion
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.result import Result
from dbscan_explorer.tuning.map_row import MapRow
from dbscan_explorer.tuning.parameter_map import ParameterMap
from dbscan_explorer.wording import counted

_REACH_PX = {"knee": 5, "current": 5}
_USUAL_REACH_PX = 9


class Spot(NamedTuple):
    """A setting on the map: a cell, or a mark of some `kind`."""

    across: float  # ε, or under HDBSCAN the smallest cluster size
    min_points: int
    facts: str = ""
    kind: str = "cell"  # or knee, best, suggestion, pinned, current
    label: str = ""


def _counts(clusters: int, noise_share: float, estimated: bool = False) -> str:
    about = "~" if estimated else ""
    return f"{about}{counted(clusters, 'cluster')} · {about}{noise_share:.1%} noise"


def result_mark(result: Result, kind: str) -> Spot:
    found = result.clustering
    facts = f"{_counts(found.n_clusters, found.n_noise / len(found.labels))}\nThe {kind} setting"
    return Spot(*method_of(result.recipe).on_map, facts, kind)


def suggestion_marks(suggestions: Sequence[Suggestion]) -> list[Spot]:
    marks = []
    for letter, found in zip(ascii_uppercase, suggestions, strict=False):
        facts = f"{_counts(found.clusters, found.noise_share, found.estimated)}\nSuggestion {letter}"
        marks.append(Spot(found.eps, found.min_points, facts, "suggestion", letter))
    return marks


@dataclass(frozen=True)
class MapView:
    """Across, a position is log10(ε). Up, it is the number of a row, and the rows are equally tall."""

    source: ParameterMap
    min_points: tuple[int, ...]  # rising
    rows: tuple[MapRow | None, ...]
    measure: str  # a field of MapRow

    @classmethod
    def of(cls, source: ParameterMap, min_points: Sequence[int], measure: str) -> "MapView":
        rising = tuple(sorted(min_points))
        return cls(source, rising, tuple(map(source.rows.get, rising)), measure)

    @cached_property
    def values(self) -> np.ndarray:
        """The measure by row and column; NaN where there is none."""
        blank = np.full(len(self.source.columns), np.nan)
        return np.array([getattr(row, self.measure) if row else blank for row in self.rows], float)

    @cached_property
    def marks(self) -> list[Spot]:
        """Each row's knee, and the cell that agrees best with the classes."""
        marks = []
        for value, found in zip(self.min_points, self.rows, strict=True):
            if found and found.knee:
                facts = f"{_counts(*found.knee[1:], found.sampled)}\nKnee of the k-distance curve"
                marks.append(Spot(found.knee.eps, value, facts, "knee"))
        if self.measure == "agreement" and (self.values > 0).any():
            row, column = divmod(int(np.nanargmax(self.values)), self.values.shape[1])
            best = self.cell(row, column)
            marks.append(best._replace(facts=f"{best.facts}\nThe best agreement on the map", kind="best"))
        return marks

    def positions(self, spots: Sequence[Spot]) -> tuple[np.ndarray, np.ndarray]:
        logs = np.log([float(spot.min_points) for spot in spots])
        heights = np.interp(logs, np.log(self.min_points), np.arange(len(self.min_points)))
        return np.log10([spot.across for spot in spots]), heights

    def cell(self, row: int, column: int) -> Spot:
        found, lines = self.rows[row], ["Not mapped yet"]
        if found and np.isnan(found.noise_share[column]):
            lines = ["The tree does not split, so DBSCAN stands in"]
        elif found:
            lines = [_counts(int(found.clusters[column]), found.noise_share[column], found.sampled)]
            scores = {"stability": found.stability[column], "agreement": found.agreement[column]}
            about = "~" if found.sampled else ""
            lines += [" · ".join(f"{name} {about}{s:z.2f}" for name, s in scores.items() if np.isfinite(s))]
            lines += ["From a sample, which misses small clusters" if found.sampled else ""]
        return Spot(float(self.source.columns[column]), self.min_points[row], "\n".join(filter(None, lines)))

    def spot_at(self, x: float, y: float, marks: Sequence[Spot], size: tuple[float, float]) -> Spot:
        """The nearest mark within reach, or else the cell. `size` is the map's, in pixels."""
        columns = np.log10(self.source.columns)
        # The later of two marks is drawn on top, and so wins a tie.
        marks = [*self.marks, *marks][::-1]
        across, up = self.positions(marks)
        gaps = np.hypot((across - x) * size[0] / np.ptp(columns), (up - y) * size[1] / len(self.rows))
        near = np.flatnonzero(gaps <= [_REACH_PX.get(mark.kind, _USUAL_REACH_PX) for mark in marks])
        if len(near):
            return marks[near[gaps[near].argmin()]]
        return self.cell(int(np.clip(round(y), 0, len(self.rows) - 1)), int(np.abs(columns - x).argmin()))
