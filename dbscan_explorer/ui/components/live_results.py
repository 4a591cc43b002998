"""What Explore and Tune share: the results for the current settings, as far as they are ready."""

from dataclasses import replace
from functools import partial

from dbscan_explorer.charts.thumbnail import sample_codes
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.method import MIN_POINTS, Control, Method
from dbscan_explorer.features.methods.registry import METHODS
from dbscan_explorer.features.methods.stops import STAY, one_second
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, Choose, ComeBack, SetView, Several
from dbscan_explorer.summary.describe import row_conditions, unreachable_sentence
from dbscan_explorer.tuning.tracks import MinPointsTrack, StayTrack, Track, min_points_track, size_track
from dbscan_explorer.ui.components.controls import counts_line, refusal_component
from dbscan_explorer.ui.components.waiting import long_job_offer, poll_ms
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context, Frame
from dbscan_explorer.wording import counted

_PARTS_TRACK = MinPointsTrack(20)


class LiveResults:
    def __init__(self, context: Context, features: Features, on_map: bool = False) -> None:
        analysis, held = context.analysis, context.request.held
        self.context, self.features = context, features
        self.paused = analysis.waits_for_go_ahead(features)
        self.coloured = None if self.paused else analysis.coloured(features, held)
        self.suggestions = () if self.paused else analysis.suggestions(features)
        self.pinned = pinned = context.dataset.view.pinned_in(analysis.space)
        track = None if self.paused else analysis.get(stages.TRACK, features)
        if track and on_map:  # the slider's scale is the map's too, so it is wide enough for every mark
            marked = [found.eps for found in self.suggestions] + [pinned.eps if pinned else 0]
            for eps in filter(None, marked):
                track = track.including(eps)
        self.track = analysis.on_slider(track, held)
        # While a slow fit runs, the picture before it stays, and so does the line that describes it.
        self.shown = context.cache.latest("picture", features, self.coloured)
        is_final = self.coloured is not None and not analysis.is_provisional
        self.at_rest = is_final and not held and context.cache.until_rest <= 0

    def track_of(self, control: Control, largest_size: int | None = None) -> Track | None:
        if control.parameter == "eps":
            return self.track
        if control is MIN_POINTS:
            return min_points_track(self.features)
        if control is STAY:
            return StayTrack(one_second(self.features))
        if control.parameter == "count":
            return _PARTS_TRACK
        return replace(size_track(self.features, largest_size), low=control.least or 1)

    def keeping_colours(self, action: Action) -> Action:
        """For an action that may change the method, whose clusters then take the colours now on screen."""
        shown = self.coloured
        return Several(SetView(earlier_colours=sample_codes(shown)), action) if shown else action

    def method_switch(self) -> ui.Component:
        def button(method: type[Method]) -> ui.Button:
            action = partial(self.keeping_colours, Choose(method=method.name))
            return ui.button(method.title, action, title=method.purpose, pressed=method is in_use)

        in_use = self.context.analysis.method
        return ui.buttons("method", *(button(method) for method in METHODS.values() if not method.on_tracks))

    def status(self) -> ui.Component:
        if self.shown is None:
            return ui.status(f"{counted(len(self.features.points), 'row')}, not clustered yet")
        return ui.status(counts_line(self.shown.result, point_types=False))

    def urgent(self) -> list[ui.Component | None]:
        """What comes before any other message."""
        if self.context.state.screen.refusal:
            return [refusal_component(self.context.state)]
        if self.shown and self.shown.result.remark:
            return [ui.text("remark", self.shown.result.remark, "advice")]
        if not self.paused:
            return []
        seconds = self.context.analysis.seconds_needed(self.features)
        return long_job_offer(self.features, self.context.dataset.view, seconds)

    def frame(self, root: ui.Component, finished: bool, refresh_page: bool = False) -> Frame:
        cache = self.context.cache
        poll = poll_ms(cache, finished or self.paused or self.context.request.held)
        return Frame(root, poll, refresh_page, preparing=self.track is None and not self.paused)


def rows_notice(features: Features) -> ui.Component | None:
    """Says that only some of the rows are clustered, and offers the way back out of a cluster."""
    table, space = features.table, features.space
    conditions = row_conditions(table, space)
    if not conditions:
        return None
    total = len(table.frame)
    words = f"{total - features.filtered:,} of {total:,} rows: {' › '.join(conditions)}"
    back = ui.button("← Back out", ComeBack(), title="Return to the rows and settings from before")
    return ui.row(
        "rows_notice",
        ui.buttons("come-back", back) if space.inside else None,
        ui.buttons("no-normal", ui.button("Cluster all rows", Choose(normal=None))) if space.normal else None,
        ui.text("rows-kept", unreachable_sentence(features) or words, "lit"),
    )
