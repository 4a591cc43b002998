"""From a column's own units to the space where distance is measured, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dbscan_explorer.features.geography import mean_places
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


class AngleScaler(Scaler):
    """From right ascension and declination in degrees to the core's latitude and longitude in radians."""

    def apply(self, values: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.radians(values[:, ::-1]))

    def undo(self, points: np.ndarray) -> np.ndarray:
        return np.degrees(points[:, ::-1])


@dataclass(frozen=True, eq=False)
class SkyScaler(Scaler):
    """Right ascension and declination become a point on a sphere, which is scaled as a whole.

    Its east and north take those two columns' places, and its third axis comes last. So the position adds
    its chord to the distance, which is the true angle to 0.1% at up to 9°, wherever in the sky it lies.
    """

    middle: tuple[float, float]  # the declination and the right ascension from which east and north count

    def apply(self, values: np.ndarray) -> np.ndarray:
        east, north, depth = _on_sphere(values[:, 0], values[:, 1], self.middle)
        points = super().apply(np.column_stack([east, north, values[:, 2:]]))
        return np.column_stack([points, depth / self.spread[0]])

    def undo(self, points: np.ndarray) -> np.ndarray:
        """The position comes back as east and north."""
        return super().undo(points[..., :-1])


def _on_sphere(ascensions: np.ndarray, declinations: np.ndarray, middle: tuple[float, float]) -> np.ndarray:
    """East, north and depth from the `middle`, on a sphere on which a degree is 1 long."""
    tilt, up, turn = np.radians(middle[0]), np.radians(declinations), np.radians(ascensions - middle[1])
    ahead = np.cos(up) * np.cos(turn)
    north = np.cos(tilt) * np.sin(up) - np.sin(tilt) * ahead
    return np.degrees(
        [np.cos(up) * np.sin(turn), north, np.sin(tilt) * np.sin(up) + np.cos(tilt) * ahead - 1]
    )


def fit_scaler(table: Table, space: Space, columns: Sequence[np.ndarray]) -> Scaler:
    """The scaler of `space` for these columns of finite values. Each row counts once, whatever its weight."""
    if space.distance.on_sphere:
        kind = AngleScaler if space.distance.on_sky else Scaler
        return kind(np.zeros(2), np.full(2, 180 / np.pi), np.zeros(2))
    if not space.distance.on_sky:
        return _fit_columns(table, space, columns)
    declination, ascension = mean_places(columns[1], columns[0], np.mean)
    middle = float(declination), float(ascension)
    plain = _fit_columns(table, space, [*_on_sphere(columns[0], columns[1], middle)[:2], *columns[2:]])
    plain.spread[:2] = np.sqrt(np.mean(plain.spread[:2] ** 2))
    return SkyScaler(plain.centre, plain.spread, plain.starts, middle)


def _fit_columns(table: Table, space: Space, columns: Sequence[np.ndarray]) -> Scaler:
    zeros, names = np.zeros(len(columns)), [name for name in space.columns if name not in table.vectors]
    names += [""] * (len(columns) - len(names))
    starts = np.array([dict(space.logs).get(name, float(space.scaling == "log")) for name in names])
    starts[: len(space.position)] = 0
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
