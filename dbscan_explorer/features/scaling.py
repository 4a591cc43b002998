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


def _logged(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The log of each column that has a start. The other columns have a start of 0."""
    if not starts.any():
        return values
    return np.where(starts > 0, signed_log(values / np.where(starts > 0, starts, 1)), values)


@dataclass(frozen=True, eq=False)
class Scaler:
    """points = (values - centre) / spread, after the log of each column that has a start for one."""

    centre: np.ndarray
    spread: np.ndarray
    starts: np.ndarray

    @property
    def has_logs(self) -> bool:
        return bool(self.starts.any())

    @property
    def changes_nothing(self) -> bool:
        return not self.has_logs and not self.centre.any() and bool((self.spread == 1).all())

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self.changes_nothing:
            return values
        points = _logged(values, self.starts) - self.centre
        points /= self.spread
        return points

    def undo(self, points: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):  # a vast ε reaches to infinity
            values = points * self.spread + self.centre
            return np.where(self.starts > 0, self.starts * np.sign(values) * np.expm1(np.abs(values)), values)


def fit_scaler(table: Table, space: Space, columns: Sequence[np.ndarray]) -> Scaler:
    """The scaler of `space` for these columns of finite values. Each row counts once, whatever its weight."""
    zeros, names = np.zeros(len(columns)), [name for name in space.columns if name not in table.vectors]
    names += [""] * (len(columns) - len(names))
    starts = np.array([dict(space.logs).get(name, float(space.scaling == "log")) for name in names])
    if space.distance.on_globe:
        return Scaler(zeros, zeros + 180 / np.pi, zeros)
    if space.scaling == "none":
        return Scaler(zeros, zeros + (sizes_of_common_unit(table, space) if space.common_unit else 1), starts)
    if space.scaling == "tolerance":
        return Scaler(zeros, np.array(space.tolerances, dtype=float), zeros)
    fitted = []
    for name, values, start in zip(names, columns, starts, strict=True):
        if far := [value for column, value in space.far_values if column == name]:
            values = usual if len(usual := values[~np.isin(values, far)]) else values
        fitted.append(_centre_and_spread(_logged(values, start), space.scaling))
    centre, spread = np.array(fitted).T
    return Scaler(centre, spread, starts)


def _centre_and_spread(values: np.ndarray, scaling: str) -> tuple[float, float]:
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
        last_place = (np.spacing(_logged(largest, scaler.starts)) / scaler.spread).max()
    return float(2 * math.sqrt(len(largest)) * last_place)
