"""A column or the outlier score against time, with the normal period and the episodes as bands."""

from dataclasses import replace

import numpy as np

from dbscan_explorer.charts.axes import Axis
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.projection import Projection, column_axis
from dbscan_explorer.charts.scatter import Trace, trace
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.features import Features
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.scoring import outlier_scores
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import numbers_in
from dbscan_explorer.summary.episodes import Episodes, time_axis

SCORE = "outlier score"
_MOST_BANDS = 200
_GREEN, _RED = "40, 160, 110", "225, 70, 60"  # pale, they show in both themes


def opens_over_time(features: Features) -> bool:
    """For a table with a `time_axis`: whether it has a normal period, or one measurement beside the time."""
    has_one = features.values.shape[1] == 1 and time_axis(features) not in features.columns
    return has_one or features.space.normal is not None


def first_plotted(features: Features) -> str:
    return features.columns[0] if features.values.shape[1] == 1 else SCORE


def over_time(features: Features, plotted: str) -> Projection:
    """Where the points of `all_rows` are drawn."""
    time, rows = time_axis(features) or "", all_rows(features).rows
    across, times = column_axis(features, time), numbers_in(features, time, rows)
    across = replace(across, kind="linear") if across.kind == "log" else across
    if plotted == SCORE:
        return Projection((across, Axis(SCORE)), (times, outlier_scores(features)), kind="time")
    up = column_axis(features, plotted)
    return Projection((across, up), (times, up.position(numbers_in(features, plotted, rows))), kind="time")


def with_all_rows(shown: Coloured) -> Coloured:
    """The same clusters, to be drawn with the rows outside the normal period."""
    result = shown.result
    return Coloured(Result(all_rows(result.features), result.recipe, result.all_labels), shown.colours)


def bands(canvas: Canvas, features: Features, episodes: Episodes | None) -> list[Trace]:
    left, right, bottom, top = canvas.window

    def band(colour: str, starts: np.ndarray, ends: np.ndarray) -> Trace:
        x = np.column_stack([starts, starts, ends, ends, starts, starts + np.nan]).clip(left, right).ravel()
        y = np.tile([bottom, top, top, bottom, bottom, np.nan], len(starts))
        look = {"fillcolor": f"rgba({colour}, 0.12)", "line": {"color": f"rgba({colour}, 0.45)", "width": 1}}
        return trace(x, y, mode="lines", fill="toself", **look)

    traces, normal = [], features.space.normal
    if normal and normal.column == time_axis(features):
        times = canvas.projection.coordinates[0][: len(features.rows)]
        traces.append(band(_GREEN, times.min(keepdims=True), times.max(keepdims=True)))
    if episodes:
        shown = (episodes.ends >= left) & (episodes.starts <= right) & canvas.includes(episodes.peaks)
        if len(some := np.flatnonzero(shown)[:_MOST_BANDS]):
            traces.append(band(_RED, episodes.starts[some], episodes.ends[some]))
    return traces
