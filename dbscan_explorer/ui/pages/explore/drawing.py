"""The Explore page while the drawing pad is open."""

from dbscan_explorer.data.sources import Drawn
from dbscan_explorer.state.actions import SetScreen
from dbscan_explorer.ui.components.controls import counts_line, refusal_component
from dbscan_explorer.ui.components.drawing_pad import (
    EPS_TRACK,
    MIN_POINTS_TRACK,
    pad_components,
    pad_controls,
)
from dbscan_explorer.ui.components.waiting import poll_ms, progress_component
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context, Frame

_HINT = "Click or drag on the pad to add points. They are clustered as you draw."
_DONE = "When you are done, you get suggestions, a choice of scaling and distance, and the tables."


def drawing_view(context: Context) -> Frame:
    dataset, controls = context.dataset, pad_controls(context.dataset)
    status, tools, pad = pad_components(context, counts_line)
    done = ui.button("Done drawing", SetScreen(pad_is_open=False), disabled=dataset.source == Drawn())
    side = ui.column(
        "settings",
        controls.first(EPS_TRACK),
        controls.min_points(MIN_POINTS_TRACK),
        refusal_component(context.state),
        ui.text("hint", _HINT),
        ui.buttons("done", done),
        ui.text("after", _DONE, "faint"),
        progress_component(context.cache),
    )
    middle = ui.row("middle", ui.column("picture", tools, pad), side)
    return Frame(
        ui.column("drawing", ui.row("headline", status), middle), poll_ms(context.cache, finished=True)
    )
