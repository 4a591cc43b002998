"""The board of the Tune page: applies the browser's events to the tab, and says what to show."""

import time
from dataclasses import dataclass

from dbscan_core import Suggestion
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features
from dbscan_explorer.jobs import pause_before_extras
from dbscan_explorer.tracks import EpsTrack, min_points_track
from dbscan_explorer.tuning.map_view import result_mark, suggestion_marks
from dbscan_explorer.ui import cells
from dbscan_explorer.ui.board import Event, Frame, Request
from dbscan_explorer.ui.controls import counts_line, eps_slider, min_points_slider, move_sliders
from dbscan_explorer.ui.tab import Tab
from dbscan_explorer.ui.tune.map_panel import MapPanel
from dbscan_explorer.ui.tune.pictures import Pictures, change_pin
from dbscan_explorer.ui.view_controls import change_view
from dbscan_explorer.ui.waiting import (
    frame_or_problem,
    long_job_offer,
    poll_ms,
    preparing_frame,
    progress_and_cancel,
    steer_long_job,
)


@dataclass
class _OnScreen:
    """What the last frame showed for one set of features."""

    coloured: Coloured | None = None
    refusal: str = ""


def tune_board(tab: Tab, request: Request) -> Frame:
    # A request that arrives after the user has left must not start the page's work again.
    if tab.workshop.page != "Tune":
        return Frame(cells.column("chart"))

    def frame() -> Frame:
        features = tab.analysis.features()
        return _TuneBoard(tab, request, features).frame() if features else preparing_frame(tab.workshop)

    return frame_or_problem(frame)


class _TuneBoard:
    def __init__(self, tab: Tab, request: Request, features: Features) -> None:
        self.request, self.features, self.analysis = request, features, tab.analysis
        self.dataset, self.workshop = tab.dataset, tab.workshop
        self.screen: _OnScreen = self.workshop.memo("tune on screen", features, _OnScreen)
        self.map = MapPanel(self.analysis, request, features)

    def frame(self) -> Frame:
        analysis, dataset, request, features = self.analysis, self.dataset, self.request, self.features
        began, was_busy = time.monotonic(), bool(self.workshop.running())
        for event in request.events:
            self._apply(event)
        if dataset.space != features.space:
            return Frame(cells.column("chart"), refresh_page=True)

        coloured, suggestions = None, []
        paused = analysis.waits_for_go_ahead(features)
        if not paused:
            analysis.fill_in(features)
            coloured = analysis.coloured(features, request.held)
            suggestions = analysis.suggestions(features) or []
            if not request.held or dataset.eps_track is None:
                dataset.eps_track = self._track(suggestions) or dataset.eps_track
        shown = self.screen.coloured = coloured or self.screen.coloured
        until_rest = self.workshop.touched + pause_before_extras() - time.monotonic()
        at_rest = coloured is not None and not request.held and until_rest <= 0

        pictures = Pictures(analysis, request, features, shown, paused)
        if dataset.eps_track:
            marks = suggestion_marks(suggestions)
            marks += [result_mark(pictures.pinned.result, "pinned")] if pictures.pinned else []
            marks += [result_mark(shown.result, "current")] if shown else []
            # Until the picture is up, the map would only take cores from it.
            self.map.advance(dataset.eps_track, marks, working=at_rest)
        line = counts_line(shown.result) if shown else f"{len(features.points):,} rows, not clustered yet"
        awaited = coloured is None or bool(dataset.pinned and not pictures.pinned)
        settings = cells.column(
            "settings",
            *self.map.parts(),
            eps_slider(dataset, dataset.eps_track),
            min_points_slider(dataset, min_points_track(features)),
            style=f"flex: 0 0 max(340px, {35 if dataset.pinned else 47}%); gap: 4px",
        )
        root = cells.column(
            "chart",
            cells.row("headline", cells.status(line), pictures.pin_buttons()),
            cells.row("middle", settings, pictures.cell(suggestions, at_rest), style="flex: 1"),
            cells.row("footer", *self._footer(paused, awaited), style="align-items: center; flex: 0 0 2rem"),
        )
        # A job that ended while this frame was being made needs one more.
        fresh = was_busy or any(job.started > began for job in list(self.workshop.slots.values()))
        finished = request.held or ((paused or at_rest) and not fresh)
        return Frame(root, poll_ms(self.workshop, until_rest, finished))

    def _track(self, suggestions: list[Suggestion]) -> EpsTrack | None:
        """The slider's scale and the map's, wide enough for every mark."""
        track, pinned = self.analysis.eps_track(self.features), self.dataset.pinned
        for eps in [found.eps for found in suggestions] + ([pinned.eps] if pinned else []):
            track = track and track.including(eps)
        return track

    def _apply(self, event: Event) -> None:
        analysis, dataset, screen, features = self.analysis, self.dataset, self.screen, self.features
        before, screen.refusal = dataset.recipe, screen.refusal if event.kind == "hover" else ""
        try:
            move_sliders(dataset, event, dataset.eps_track, min_points_track(features))
        except InputError as error:
            screen.refusal = str(error)
        change_view(dataset.view, event, features)
        change_pin(analysis, event)
        self.map.apply(event)
        if event.cell == "suggestions" and (found := analysis.suggestions(features)):
            dataset.adopt(dataset.space, found[event.value].min_points, found[event.value].eps)
        elif event.cell == "action":
            steer_long_job(analysis, features, event.value)
        if dataset.recipe != before:
            self.workshop.touched = time.monotonic()
            self.workshop.stop_extras()

    def _footer(self, paused: bool, awaited: bool) -> list[cells.Cell | None]:
        if self.screen.refusal:
            return [cells.text("refusal", self.screen.refusal, "bad", role="alert")]
        if paused:
            return long_job_offer(self.features, cancelled=self.dataset.go_ahead is False)
        return progress_and_cancel(self.workshop) if awaited else self.map.state()
