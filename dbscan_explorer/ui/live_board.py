"""What Explore and Tune share: a board that applies events to the dataset and keeps its results coming."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass

from dbscan_core import Suggestion
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features
from dbscan_explorer.jobs import pause_before_extras
from dbscan_explorer.tracks import EpsTrack, min_points_track
from dbscan_explorer.ui import cells
from dbscan_explorer.ui.board import Event, Frame, Request
from dbscan_explorer.ui.controls import counts_line, move_sliders
from dbscan_explorer.ui.tab import Tab
from dbscan_explorer.ui.view_controls import change_view
from dbscan_explorer.ui.waiting import frame_or_problem, long_job_offer, preparing_frame, steer_long_job

NEW_PAGE = Frame(cells.column("chart"), refresh_page=True)


@dataclass
class _OnScreen:
    """What the last frame showed for one set of features."""

    coloured: Coloured | None = None
    refusal: str = ""


class LiveBoard(ABC):
    """One answer to one request. A page adds its own events in `apply`, and its cells in `frame`."""

    def __init__(self, tab: Tab, request: Request, features: Features) -> None:
        self.tab, self.request, self.features, self.analysis = tab, request, features, tab.analysis
        self.dataset, self.workshop = tab.dataset, tab.workshop
        self.screen: _OnScreen = self.workshop.memo("on screen", features, _OnScreen)
        self.coloured: Coloured | None = None  # at the current settings, once it is ready
        self.suggestions: list[Suggestion] = []

    @classmethod
    def answer(cls, tab: Tab, request: Request) -> Frame:
        def frame() -> Frame:
            features = tab.analysis.features()
            return cls(tab, request, features)._answer() if features else preparing_frame(tab.workshop)

        return frame_or_problem(frame)

    def _answer(self) -> Frame:
        analysis, dataset, features, held = self.analysis, self.dataset, self.features, self.request.held
        if dataset.eps_track is None and any(e[:2] == ("epsilon", "slide") for e in self.request.events):
            dataset.eps_track = self.eps_track()
            if dataset.eps_track is None:
                return preparing_frame(self.workshop)
        for event in self.request.events:
            before = dataset.recipe
            self.apply(event)
            if dataset.recipe != before:
                self.workshop.touched = time.monotonic()
                self.workshop.stop_extras()
        if dataset.space != features.space:
            return NEW_PAGE

        self.paused = analysis.waits_for_go_ahead(features)
        if not self.paused:
            analysis.fill_in(features)
            self.coloured = analysis.coloured(features, held)
            self.suggestions = analysis.suggestions(features) or []
            if not held or dataset.eps_track is None:
                dataset.eps_track = self.eps_track() or dataset.eps_track
        # While a slow fit runs, the picture before it stays, and so does the line that describes it.
        self.shown = self.screen.coloured = self.coloured or self.screen.coloured
        self.until_rest = self.workshop.touched + pause_before_extras() - time.monotonic()
        self.at_rest = self.coloured is not None and not held and self.until_rest <= 0
        return self.frame()

    @abstractmethod
    def frame(self) -> Frame: ...

    def apply(self, event: Event) -> None:
        dataset, screen, features = self.dataset, self.screen, self.features
        screen.refusal = screen.refusal if event.kind == "hover" else ""
        try:
            move_sliders(dataset, event, dataset.eps_track, min_points_track(features))
        except InputError as error:
            screen.refusal = str(error)
        change_view(dataset.view, event, features)
        if event.cell == "suggestions" and (found := self.analysis.suggestions(features)):
            dataset.adopt(dataset.space, found[event.value].min_points, found[event.value].eps)
        elif event.cell == "come-back":
            dataset.come_back()
        elif event.cell == "action":
            steer_long_job(self.analysis, features, event.value)

    def eps_track(self) -> EpsTrack | None:
        return self.analysis.eps_track(self.features)

    def status(self) -> cells.Cell:
        if self.shown is None:
            return cells.status(f"{len(self.features.points):,} rows, not clustered yet")
        return cells.status(counts_line(self.shown.result))

    def urgent(self) -> list[cells.Cell | None]:
        """What comes before anything else in the footer."""
        if self.screen.refusal:
            return [cells.text("refusal", self.screen.refusal, "bad", role="alert")]
        return long_job_offer(self.features, cancelled=self.dataset.go_ahead is False) if self.paused else []
