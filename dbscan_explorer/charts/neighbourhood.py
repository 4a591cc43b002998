"""The edge of one point's ε neighbourhood, in the metric's true shape."""

import numpy as np

from dbscan_explorer.charts.projection import Projection
from dbscan_explorer.features import Features


def neighbourhood(
    features: Features, projection: Projection, point: int, eps: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The edge in the axes' coordinates. None if the view hides a clustered column, as it would mislead."""
    points, metric, radius = features.points, features.space.distance, features.radius(eps)
    hides_a_column = features.reduction or len(set(projection.columns)) < points.shape[1]
    if hides_a_column or len(projection.axes) > 2 or not metric.outline:
        return None
    if points.shape[1] == 1:
        ends = projection.axes[0].position(features.scaler.undo(points[point] + [[-radius], [radius]])[:, 0])
        return (
            None if metric.by_direction else (ends[[0, 0, 1, 1, 0]], np.array([-0.2, 1.2, 1.2, -0.2, -0.2]))
        )
    if (edge := metric.outline(points, point, radius)) is None:
        return None
    values = features.scaler.undo(edge)
    x, y = (axis.position(values[:, c]) for axis, c in zip(projection.axes, projection.columns, strict=True))
    if metric.on_globe:  # the edge may leave one side of the map and come back on the other
        x[1:][np.abs(np.diff(x)) > 170] = np.nan
    return x, y
