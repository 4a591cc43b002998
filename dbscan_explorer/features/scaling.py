"""From a column's own units to the space where distance is measured, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dbscan_explorer.features.units import sizes_of_common_unit
from dbscan_explorer.recipe import Space
from dbscan_explorer.tables import Table


def signed_log(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.log1p(np.abs(values))


@dataclass(frozen=True, eq=False)
class Scaler:
    """points = (values - centre) / spread, where the values first go through `signed_log` if `log`."""

    centre: np.ndarray
    spread: np.ndarray
    log: bool = False

    @property
    def changes_nothing(self) -> bool:
        return not self.log and not self.centre.any() and bool((self.spread == 1).all())

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self.changes_nothing:
            return values
        points = (signed_log(values) if self.log else values) - self.centre
        points /= self.spread
        return points

    def undo(self, points: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # a vast ε reaches to infinity
            values = points * self.spread + self.centre
            return np.sign(values) * np.expm1(np.abs(values)) if self.log else values


def fit_scaler(table: Table, space: Space, columns: Sequence[np.ndarray]) -> Scaler:
    """The scaler of `space` for these columns of finite values. Each row counts once, whatever its weight."""
    zeros = np.zeros(len(columns))
    if space.distance.on_globe:
        return Scaler(zeros, zeros + 180 / np.pi)
    if space.scaling == "none":
        return Scaler(zeros, np.array(sizes_of_common_unit(table, space)) if space.common_unit else zeros + 1)
    if space.scaling == "tolerance":
        return Scaler(zeros, np.array(space.tolerances, dtype=float))
    centre, spread = np.array([_centre_and_spread(values, space.scaling) for values in columns]).T
    return Scaler(centre, spread, log=space.scaling == "log")


def _centre_and_spread(values: np.ndarray, scaling: str) -> tuple[float, float]:
    if scaling == "log":
        values = signed_log(values)
    low, high = values.min(), values.max()
    if low == high:  # rounding can give a constant column a tiny deviation
        return low, 1.0
    if scaling == "minmax":
        return low, high - low
    if scaling == "robust":
        lower, median, upper = np.percentile(values, [25, 50, 75])
        return median, upper - lower or values.std() or 1.0
    return values.mean(), values.std() or 1.0


def rounding_of(largest: np.ndarray, scaler: Scaler, space: Space) -> float:
    """The most that rounding can add to a scaled distance: 2√d units in the largest value's last place."""
    if space.distance.by_direction:  # rows are brought to length 1
        last_place = np.spacing(1.0)
    else:
        last_place = (np.spacing(signed_log(largest) if scaler.log else largest) / scaler.spread).max()
    return float(2 * math.sqrt(len(largest)) * last_place)
