"""The live chart of the Explore page: applies the browser's events to the tab, and says what to show."""

import time
from dataclasses import dataclass, replace

from dbscan_core import Suggestion
from dbscan_explorer.advice import Advice, advise
from dbscan_explorer.charts.sweep import Coloured, Sweep
from dbscan_explorer.crosscheck import CrossCheck, cross_check
from dbscan_explorer.dataset import Dataset
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features
from dbscan_explorer.jobs import Workshop, pause_before_extras
from dbscan_explorer.result import Result
from dbscan_explorer.sources import Generated
from dbscan_explorer.tracks import min_points_track
from dbscan_explorer.ui import cells
from dbscan_explorer.ui.analysis import Analysis
from dbscan_explorer.ui.board import Event, Frame, Request
from dbscan_explorer.ui.controls import counts_line, move_sliders
from dbscan_explorer.ui.explore.desk import Desk
from dbscan_explorer.ui.explore.picture import Picture
from dbscan_explorer.ui.explore.tuning import tuning_cell
from dbscan_explorer.ui.explore.whereabouts import whereabouts
from dbscan_explorer.ui.tab import Tab
from dbscan_explorer.ui.view_controls import change_view
from dbscan_explorer.ui.waiting import (
    frame_or_problem,
    long_job_offer,
    poll_ms,
    preparing_frame,
    progress_and_cancel,
    steer_long_job,
)
from dbscan_explorer.units import dominance_sentence

_MOST_ROWS_NAMED = 20


@dataclass
class _OnScreen:
    """What the last frame showed for one set of features."""

    coloured: Coloured | None = None
    advice: Advice | None = None
    refusal: str = ""


def live_chart(tab: Tab, request: Request) -> Frame:
    return frame_or_problem(lambda: _LiveChart(tab, request).frame())


class _LiveChart:
    def __init__(self, tab: Tab, request: Request) -> None:
        self.tab, self.request, self.analysis = tab, request, tab.analysis
        self.dataset, self.workshop = tab.dataset, tab.workshop

    def frame(self) -> Frame:
        analysis, dataset, request = self.analysis, self.dataset, self.request
        features = analysis.features()
        if features is None:
            return preparing_frame(self.workshop)
        self.screen: _OnScreen = self.workshop.memo("on screen", features, _OnScreen)
        for event in request.events:
            self._apply(event, features)
        if dataset.space != features.space:
            return Frame(cells.column("chart"), refresh_page=True)

        coloured, sweep, suggestions = None, None, []
        paused = analysis.waits_for_go_ahead(features)
        if not paused:
            analysis.fill_in(features)
            coloured = analysis.coloured(features, request.held)
            if not request.held or dataset.eps_track is None:
                dataset.eps_track = analysis.eps_track(features) or dataset.eps_track
            suggestions = analysis.suggestions(features) or []
            sweep = analysis.sweep(features, dataset.min_points, held=True) if dataset.min_points else None
        # While a slow fit runs, the picture before it stays, and so does the line that describes it.
        shown = self.screen.coloured = coloured or self.screen.coloured

        until_rest = self.workshop.touched + pause_before_extras() - time.monotonic()
        at_rest = coloured is not None and not request.held and until_rest <= 0
        names, picture = dataset.names, Picture(analysis, request, features, shown, sweep).cell()
        if dataset.space != features.space or dataset.names is not names:
            self.tab.count_bytes()
            return Frame(cells.column("chart"), refresh_page=True)
        desk = Desk.of(analysis, features)
        desk.coloured, desk.dark, desk.at_rest = shown, request.dark, at_rest
        listed, outdated = desk.update(analysis), desk.drawn != desk.key(analysis)
        check = self._extras(coloured.result, sweep, suggestions) if coloured and at_rest else None
        line = counts_line(shown.result) if shown else f"{len(features.points):,} rows, not clustered yet"
        root = cells.column(
            "chart",
            cells.row("headline", cells.status(line), _badge(check) if shown else None),
            whereabouts(features),
            cells.row(
                "middle",
                picture,
                tuning_cell(analysis, features, dataset.eps_track, sweep, suggestions, request.dark),
                style="flex: 1; column-gap: 20px",
            ),
            cells.row(
                "footer",
                *self._footer(features, paused, check),
                style="align-items: center; flex: 0 0 2.4rem",
            ),
            # Empty, and so unseen: board.css pales the tables below while it is there.
            cells.text("tables-outdated", "") if outdated else None,
        )
        finished = paused or request.held or (check is not None and not outdated)
        refresh = listed and outdated and not request.whole_page
        return Frame(root, poll_ms(self.workshop, until_rest, finished), refresh)

    def _apply(self, event: Event, features: Features) -> None:
        dataset, screen = self.dataset, self.screen
        before, screen.refusal = dataset.recipe, screen.refusal if event.kind == "hover" else ""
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
            self._act(event.value, features)
        if dataset.recipe != before:
            screen.advice, self.workshop.touched = None, time.monotonic()
            self.workshop.stop_extras()

    def _act(self, action: str, features: Features) -> None:
        dataset, advice = self.dataset, self.screen.advice
        if action != "remedy":
            steer_long_job(self.analysis, features, action)
        elif advice:
            dataset.set_space(advice.space or dataset.space)
            if advice.min_points:
                dataset.set_min_points(advice.min_points)
            if advice.eps:
                dataset.set_eps(advice.eps)

    def _extras(
        self, result: Result, sweep: Sweep | None, suggestions: list[Suggestion]
    ) -> CrossCheck | None:
        recipe = result.recipe
        setting = (result.features, recipe.eps, recipe.min_points, result.clustering)
        self.screen.advice = self.analysis.extra(
            "advice",
            (recipe, sweep is None, len(suggestions)),
            "Looking for advice",
            lambda: (
                advise(*setting, sweep.hierarchy if sweep else None, suggestions)
                or _on_dominance(result.features)
            ),
        )
        return self.analysis.extra("cross-check", recipe, "Cross-checking", lambda: cross_check(*setting))

    def _footer(self, features: Features, paused: bool, check: CrossCheck | None) -> list[cells.Cell | None]:
        """One line, for whatever matters most."""
        if self.screen.refusal:
            return [cells.text("refusal", self.screen.refusal, "bad", role="alert")]
        if paused:
            return long_job_offer(features, cancelled=self.dataset.go_ahead is False)
        if check and len(check.differing):
            rows = ", ".join(f"{row + 1}" for row in check.differing[:_MOST_ROWS_NAMED])
            return [cells.text("differing", f"scikit-learn labels these rows otherwise: {rows}", "bad")]
        if progress := progress_and_cancel(self.workshop):
            return progress
        if advice := self.screen.advice:
            return [
                cells.text("advice", advice.text, "advice"),
                cells.buttons("action", cells.button(advice.remedy, "remedy")),
            ]
        return []


def _badge(check: CrossCheck | None) -> cells.Cell:
    if check is None:
        return cells.text("cross-check", "cross-check to follow", "faint line")
    mark, look = ("✗", "bad") if len(check.differing) else ("✓", "good")
    return cells.text("cross-check", f"{mark} {check.sentence}", f"{look} line", title=check.sentence)


def _on_dominance(features: Features) -> Advice | None:
    sentence = dominance_sentence(features)
    standard = replace(features.space, scaling="standard")
    return Advice(sentence, "Use standard scaling", None, None, standard) if sentence else None


def warm_up() -> None:
    """Compute the opening picture once, so that its kernels are ready for the first visitor."""
    dataset = Dataset.open(Generated())
    Analysis(dataset, Workshop()).result(patience=120)
