"""Where each point is drawn: on chosen columns, on a map, on principal components or by UMAP."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dbscan_explorer.charts.axes import Axis, longitude_axis
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.reduction import Reduction, plain_points, principal_components, reduce_points
from dbscan_explorer.wording import shortened

Window = tuple[float, float, float, float]  # left, right, bottom, top

_PADDING = 0.04
_MOST_LOADINGS = (3, 2)  # named in the titles of the x and y axes; y has less room
_LEAST_LOADING, _LOADING_LETTERS = 0.2, 17


@dataclass(frozen=True, eq=False)
class Projection:
    axes: tuple[Axis, ...]
    coordinates: tuple[np.ndarray, ...]
    columns: tuple[int, ...] = ()  # the clustered columns that the axes show, if they do
    equal: bool = False  # a unit is as long on one axis as on the other
    kind: str = "columns"
    layout: Reduction | None = None  # UMAP's result, held so that other tabs on the same points can share it
    titled: bool = True  # the axes show their titles

    @property
    def nbytes(self) -> int:
        return sum(positions.nbytes for positions in self.coordinates)

    @cached_property
    def home(self) -> Window:
        return self.window_around(slice(None))

    def window_around(
        self, points: np.ndarray | slice, padding: float = _PADDING, least: float = 0
    ) -> Window:
        ends: list[float] = []
        for axis, positions in zip(self.axes[:2], self.coordinates, strict=False):
            shown = positions[points]
            shown = shown[~np.isnan(shown)]  # a picture over time can have gaps
            low, high = (shown.min(), shown.max()) if len(shown) else (0.0, 1.0)
            whole = np.nan_to_num(np.ptp(positions)) if low == high else 0
            margin = (high - low) * padding or whole / 100 or 1.0
            margin = max(margin, abs(high) * 1e-12, least)
            ends += [-1.0, 2.0] if axis.kind == "hidden" else [float(low - margin), float(high + margin)]
        return ends[0], ends[1], ends[2], ends[3]


def plane(points: np.ndarray) -> Projection:
    return Projection((Axis("x"), Axis("y")), (points[:, 0].copy(), points[:, 1].copy()), (0, 1), equal=True)


def kinds_of_view(features: Features) -> list[str]:
    """The kinds of view that suit these points. The first is the default, and is quick to draw."""
    columns, width = len(features.columns), features.values.shape[1]
    suits = {"columns": columns > 1 or width == 1, "pca": width > 2, "umap": width > 3, "3d": columns > 2}
    return [kind for kind, fits in ({"projection": bool(features.space.projection)} | suits).items() if fits]


def quick_view(features: Features) -> str:
    kinds = kinds_of_view(features)
    return "pca" if kinds[0] == "columns" and "umap" in kinds else kinds[0]


def project(features: Features, kind: str = "columns", chosen: tuple[int, ...] = (0, 1, 2)) -> Projection:
    space, values = features.space, features.values
    if space.distance.on_globe:
        axes = (longitude_axis(space.columns[1], values[:, 1]), Axis(space.columns[0], "latitude"))
        x, y = axes[0].position(values[:, 1]), axes[1].position(values[:, 0])
        return Projection(axes, (x, y), (1, 0), equal=True)
    if kind == "umap":
        return _umap(features)
    if kind == "projection":
        return _combined(features)
    if kind == "pca" or not features.columns:
        return _principal_components(features)
    count = len(features.columns)
    columns = tuple(column for column in chosen if column < count)[: 3 if kind == "3d" else 2]
    shown = [column_axis(features, features.columns[column]) for column in columns]
    positions = [np.ascontiguousarray(shown[at].position(values[:, c])) for at, c in enumerate(columns)]
    if len(columns) == 1:
        # A single column gets random heights, or its points would hide each other.
        strip = np.random.default_rng(0).random(len(values))
        return Projection((shown[0], Axis("", "hidden")), (positions[0], strip), columns)
    equal = (
        not any(axis.kind == "ascension" for axis in shown)  # its degrees narrow towards the poles
        and not features.scaler.starts[list(columns)].any()
        and len(set(features.scaler.spread[list(columns)])) == 1
    )
    return Projection(tuple(shown), tuple(positions), columns, equal, kind)


def column_axis(features: Features, column: str) -> Axis:
    kind, unit = kind_of(features.table, column), features.table.units.get(column, "")
    if features.space.distance.on_sky and column == features.columns[0]:
        return replace(longitude_axis(column, features.values[:, 0]), kind="ascension")
    is_logged = column in features.columns and features.scaler.starts[features.columns.index(column)] > 0
    zone = features.table.zones.get(column)
    unit = zone.name if zone else unit
    title = column if unit in column else f"{column} ({unit})"
    return Axis(title, kind if kind != "number" else "log" if is_logged else "linear", zone=zone)


def _principal_components(features: Features) -> Projection:
    points = plain_points(features.scaled, features.space.core_metric)
    found = principal_components(points, 2)
    terms = [_in_words(found.loadings[at], features.columns, most) for at, most in enumerate(_MOST_LOADINGS)]
    axes = tuple(Axis(f"PC {at + 1} ({found.shares[at]:.0%} of variance){terms[at]}") for at in (0, 1))
    return Projection(axes, tuple(found.apply(points).T.copy()), equal=True, kind="pca")


def _combined(features: Features) -> Projection:
    """The first two axes of the space's projection. Beside a single one goes the widest other direction."""
    assert features.reduction
    pairs = enumerate(zip(features.reduction.components.loadings, _MOST_LOADINGS, strict=False), 1)
    axes = [Axis(f"Combined {rank}{_in_words(own, features.columns, most)}") for rank, (own, most) in pairs]
    x, *others = features.points.T[:2].copy()
    if others:
        return Projection(tuple(axes), (x, *others), equal=True, kind="projection")
    along = x - x.mean()
    rest = features.scaled - np.outer(along, along @ features.scaled / (along @ along or 1))
    y = principal_components(rest, 1).apply(rest)[:, 0]
    return Projection((*axes, Axis("The widest other direction (not clustered)")), (x, y), kind="projection")


def _in_words(loadings: np.ndarray, columns: tuple[str, ...], most: int) -> str:
    """The largest loadings, such as ": 0.58 mass − 0.40 depth"."""
    largest = np.argsort(-np.abs(loadings[: len(columns)]), kind="stable")[:most]
    terms = " ".join(
        f"{'+−'[int(loadings[at] < 0)]} {abs(loadings[at]):.2f} {shortened(columns[at], _LOADING_LETTERS)}"
        for at in largest
        if abs(loadings[at]) >= _LEAST_LOADING
    )
    return terms and f": {terms.removeprefix('+ ')}"


def _umap(features: Features) -> Projection:
    """UMAP of the points after any reduction, so that rows which that brought together stay together."""
    points, layout = features.points, None
    if not (features.is_layout and points.shape[1] <= 2):
        with features.refusing(None):
            layout = reduce_points(points, "umap", 2, features.metric, for_picture=True)
        points = layout.points
    x, y = points[:, 0].copy(), points[:, -1].copy()
    return Projection((Axis("UMAP 1"), Axis("UMAP 2")), (x, y), kind="umap", layout=layout)


def neighbourhood(
    features: Features, projection: Projection, point: int, eps: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The edge of a point's ε neighbourhood, in the metric's true shape and the axes' coordinates.

    None if the view hides a clustered column, since the edge would then mislead.
    """
    points, metric, radius = features.points, features.space.distance, features.radius(eps)
    hides_a_column = features.reduction or len(set(projection.columns)) < points.shape[1]
    if hides_a_column or len(projection.axes) > 2 or not metric.outline:
        return None
    if points.shape[1] == 1:
        ends = projection.axes[0].position(features.scaler.undo(points[point] + [[-radius], [radius]])[:, 0])
        box = ends[[0, 0, 1, 1, 0]], np.array([-0.2, 1.2, 1.2, -0.2, -0.2])
        return None if metric.by_direction else box
    if (edge := metric.outline(points, point, radius)) is None:
        return None
    values = features.scaler.undo(edge)
    x, y = (axis.position(values[:, c]) for axis, c in zip(projection.axes, projection.columns, strict=True))
    if metric.on_sphere:  # the edge may leave one side of the map and come back on the other
        x[1:][np.abs(np.diff(x)) > 170] = np.nan
    return x, y
