"""The components of the drawing pad, which the Explore and Learn pages share."""

from collections.abc import Callable

import numpy as np

from dbscan_explorer.charts.paint import unclustered
from dbscan_explorer.charts.projection import Projection, plane
from dbscan_explorer.charts.scatter import trace
from dbscan_explorer.charts.teaching import by_number
from dbscan_explorer.charts.theme import Theme
from dbscan_explorer.data.drawing import HEIGHT, MOST_DRAWN, WIDTH
from dbscan_explorer.data.sources import Drawn
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.recipe import PLANE
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Draw, EndGesture, SetScreen, Several
from dbscan_explorer.state.dataset import FIRST_ON_THE_PAD, Dataset
from dbscan_explorer.tuning.tracks import EpsTrack, MinPointsTrack
from dbscan_explorer.ui.components.controls import Controls
from dbscan_explorer.ui.components.scatter import Layers, Scatter
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context, undo_buttons

# Fixed, like the axes: nothing may move under the pen.
_EPS_TRACK, _MIN_POINTS_TRACK = EpsTrack(0.05, 5), MinPointsTrack(30)
_WINDOW = (-0.1, WIDTH + 0.1, -0.1, HEIGHT + 0.1)
_TOOLS = {"spray": "Spray", "point": "Single points", "erase": "Erase"}


def _layers(result: Result | None, count: int, theme: Theme) -> Layers:
    found = result and result.clustering
    paint = by_number(found.labels, found.is_core, theme) if found else unclustered(count, theme)
    x, y = np.array([[0, WIDTH, WIDTH, 0, 0], [0, 0, HEIGHT, HEIGHT, 0]])
    return Layers(paint, [trace(x, y, mode="lines", line={"color": theme.noise, "width": 1.5})])


def _plane(drawn: Drawn) -> Projection:
    return plane(drawn.array)


def pad_method(dataset: Dataset) -> Dbscan:
    """The user's own parameters for the pad, and its first ones for the rest."""
    method = Dbscan.of(FIRST_ON_THE_PAD | dataset.kept.in_force(PLANE, Dbscan.name).parameters, PLANE)
    assert method
    return method


def pad_sliders(dataset: Dataset) -> list[ui.Component]:
    controls = Controls(PLANE, Dbscan, pad_method(dataset).parameters)
    return [controls.first(_EPS_TRACK), controls.min_points(_MIN_POINTS_TRACK)]


def pad_components(
    context: Context, tell: Callable[[Result], str], enlargement: float = 1
) -> tuple[ui.Component, ui.Component, ui.Component]:
    """The status line, the tools and the pad. `tell` puts a result into words for that line."""
    state, memo, drawn = context.state, context.memo, context.dataset.source
    recipe = pad_method(context.dataset).recipe(PLANE, context.dataset.table.options)
    assert isinstance(drawn, Drawn)
    result = None
    if drawn.points:
        result = context.analysis.get(stages.DRAWING, context.dataset.table, recipe)
    line = tell(result) if result else "Clustering…" if drawn.points else "No points yet"
    in_hand = state.screen.tool
    tools = [ui.button(text, SetScreen(tool=tool), pressed=tool == in_hand) for tool, text in _TOOLS.items()]
    clear = ui.button("Clear", Draw(clear=True), disabled=not drawn.points)
    full = f"The pad is full: {MOST_DRAWN:,} points." if len(drawn.points) >= MOST_DRAWN else ""
    edit = ui.buttons("edit", *undo_buttons(state.history), clear)
    toolbar = ui.row("tools", ui.buttons("tool", *tools), edit, ui.text("full", full, "advice"))
    pad = Scatter(context, "pad", memo(_plane, drawn), "pad", _WINDOW, enlargement).component(
        "Drawing pad",
        memo(_layers, result, len(drawn.points), context.theme),
        touch=lambda point: Several(EndGesture(), Draw(point)),
        stroke=Draw,
    )
    return ui.status(line), toolbar, pad
