"""The Explore page while the drawing pad is open."""

from dbscan_explorer.drawing import on_the_pad
from dbscan_explorer.errors import InputError
from dbscan_explorer.sources import PLANE, Drawn
from dbscan_explorer.ui import cells
from dbscan_explorer.ui.board import Frame, Request
from dbscan_explorer.ui.controls import (
    counts_line,
    eps_slider,
    min_points_slider,
    move_sliders,
)
from dbscan_explorer.ui.drawing_pad import EPS_TRACK, MIN_POINTS_TRACK, after_strokes, pad_cells
from dbscan_explorer.ui.progress import progress_cell
from dbscan_explorer.ui.tab import Tab
from dbscan_explorer.ui.waiting import poll_ms

_HINT = "Click or drag on the pad to add points. They are clustered as you draw."
_DONE = "Then come the curves and suggestions, scaling and distance, and the table of clusters."


def drawing_board(tab: Tab, request: Request) -> Frame:
    if not tab.is_drawing or any(event.cell == "done" for event in request.events):
        tab.pad.is_open = False
        return Frame(cells.column("drawing"), refresh_page=True)
    dataset, refusal = tab.dataset, ""
    assert isinstance(dataset.source, Drawn)
    if dataset.space != PLANE or dataset.recipe is None:
        dataset = on_the_pad(dataset.source, dataset)
    dataset = after_strokes(tab.pad, dataset, request)
    if dataset is not tab.dataset:
        tab.show(dataset)
    tab.pad.is_open = True  # a blank pad opens by itself, and must stay open after the first stroke
    for event in request.events:
        try:
            move_sliders(dataset, event, EPS_TRACK, MIN_POINTS_TRACK)
        except InputError as error:
            refusal = str(error)
    status, tools, pad = pad_cells(tab.pad, dataset, request, tab.workshop, counts_line)
    side = cells.column(
        "settings",
        eps_slider(dataset, EPS_TRACK),
        min_points_slider(dataset, MIN_POINTS_TRACK),
        cells.text("refusal", refusal, "bad", role="alert"),
        cells.text("hint", _HINT),
        cells.buttons("done", cells.button("Done drawing", None, disabled=dataset.source == Drawn())),
        cells.text("after", _DONE, "faint"),
        progress_cell(tab.workshop),
        style="flex: 0 0 280px; gap: 12px",
    )
    middle = cells.row("middle", cells.column("picture", tools, pad), side, style="flex: 1; column-gap: 20px")
    root = cells.column("drawing", cells.row("headline", status), middle)
    return Frame(root, poll_ms(tab.workshop, 0, finished=True))
