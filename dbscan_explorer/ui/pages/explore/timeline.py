"""The timeline under the picture. A drag on it fades the points outside a span; a click finds a cluster."""

from functools import partial

import numpy as np

from dbscan_explorer.charts.paint import Paint
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.charts.timeline import Span, Timeline, Times, timeline_height
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, SetView
from dbscan_explorer.ui.components.waiting import once_at_rest
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context
from dbscan_explorer.ui.pages.explore.naming_bar import select_cluster

_FADED = 0.12  # fainter than round a selection, since points of other times often lie in the same place


def _faded(paint: Paint, times: Times, span: tuple[float, float]) -> Paint:
    return paint.lighting(times.between(*span), _FADED)


def _tip(timeline: Timeline, window: Span | None, at: tuple[float, float]) -> str | None:
    if (bar := timeline.bar_at(*at, window)) is None:
        return None
    *what, when = timeline.facts(np.array([bar]))[0]
    return f"{' · '.join(what)}\n{when}"


class TimelineView:
    def __init__(self, context: Context, times: Times, group: int | None) -> None:
        self.context, self.times, self.group = context, times, group
        brushed = context.dataset.view.span
        self.span = brushed[1:] if brushed and brushed[0] == times.column else None
        self.zoom_key = f"timeline {times.ends}"
        zoom = context.request.zooms.get(self.zoom_key)
        self.window = (zoom[0], zoom[1]) if zoom else None

    def faded(self, paint: Paint) -> Paint:
        return self.context.memo(_faded, paint, self.times, self.span) if self.span else paint

    def component(self, shown: Coloured | None) -> ui.Component:
        """While ε moves, the last timeline stays, paled."""
        context, groups = self.context, self.times.features.groups
        rows = 0 if groups is None else len(groups.keys) if self.group is None else 1
        style = f"flex: none; min-height: 0; height: {timeline_height(rows)}px"
        key = (self.times, shown, self.group)
        current = once_at_rest(context, self.times.features, stages.TIMELINE, *key) if shown else None
        timeline = context.cache.latest("timeline", (self.times, self.group), current)
        if timeline is None:
            return ui.column("timeline-room", style=style)
        width, _ = context.size("timeline")
        figure, image = context.memo(Timeline.drawn, timeline, context.theme, width, self.span, self.window)
        return ui.plot(
            "timeline",
            f"Timeline of the {context.analysis.method.noun}s, by {self.times.column}",
            figure,
            image=image,
            tip=context.tip("timeline", partial(_tip, timeline, self.window)) if image else None,
            zoom_key=self.zoom_key,
            style=style + ("" if current else "; opacity: 0.35; transition: opacity 0.15s 0.25s"),
            brush=self._brush,
            click=lambda at: self._click(current, at),
        )

    def note(self) -> str:
        if self.span is None:
            return "Drag along the timeline to see one period. It zooms too."
        return f"Points outside {self.times.period(*self.span)} are faded. Click the timeline to show all."

    def _brush(self, ends: tuple[float, float]) -> Action:
        start, end = np.clip(sorted(ends), *self.times.ends).tolist()
        return SetView(span=(self.times.column, start, end))

    def _click(self, timeline: Timeline | None, at: tuple[float, float]) -> Action:
        if self.span or timeline is None or (bar := timeline.bar_at(*at, self.window)) is None:
            return SetView(span=None)
        return select_cluster(self.context.analysis, timeline.coloured.result, int(timeline.clusters[bar]))
