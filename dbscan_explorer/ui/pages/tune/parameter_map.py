"""The left side of Tune: the parameter map, the job that fills it, and the clicks on it."""

import math
from collections.abc import Sequence

from dbscan_explorer.charts.parameter_map import MARGIN, SCALES, colour_bar, map_figure, map_image, scale_of
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, SetView, Tune
from dbscan_explorer.state.analysis import LONG_JOB_SECONDS
from dbscan_explorer.state.jobs import TooBig
from dbscan_explorer.tuning.classes import class_columns
from dbscan_explorer.tuning.map_row import nudge_of
from dbscan_explorer.tuning.map_view import MapView, Spot
from dbscan_explorer.tuning.parameter_map import ParameterMap
from dbscan_explorer.tuning.tracks import EpsTrack
from dbscan_explorer.ui.components.live_results import LiveResults
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.messages import without_options
from dbscan_explorer.wording import counted, quoted

_MOST_OWN_ROWS = 3


def known_classes(live: LiveResults) -> str | None:
    view, columns = live.context.dataset.view, live.context.memo(class_columns, live.features)
    return next((c for c in (view.classes, view.colour_by, *columns) if c in columns), None)


class MapSection:
    def __init__(self, live: LiveResults, marks: tuple[Spot, ...], track: EpsTrack | None) -> None:
        recipe = live.context.analysis.recipe
        # The map's two parameters are fixed at 1 here, so that moving about on it does not start a new map.
        self.method = recipe and method_of(recipe).moved_to(1, 1)
        self.context, self.features, self.marks, self.refusal = live.context, live.features, marks, ""
        view, self.columns = live.context.dataset.view, live.context.memo(class_columns, live.features)
        # Agreement is worked out with the rest, so that choosing it costs no wait.
        self.class_column = known_classes(live)
        self.measure = view.measure if self.columns or view.measure != "agreement" else "clusters"
        # Until the picture is up, the map would only take cores from it.
        self.view = self._view(self.method, track, live.at_rest) if track and self.method else None

    def _view(self, method: Method, track: EpsTrack, working: bool) -> MapView:
        """The map as it stands. If `working`, a job fills in what it lacks."""
        source = self.context.cache.quick(stages.MAP, self.features, track, method, self.class_column)
        usual = source.min_points_with([mark.min_points for mark in self.marks if mark.kind == "suggestion"])
        usual |= {mark.min_points for mark in self.marks if mark.kind == "pinned"}
        current = self.context.analysis.parameters.min_points or 1
        tried = [value for value in source.rows if value not in (current, *source.usual_min_points)]
        tried += [current] if working or current in source.rows else []
        wanted = sorted(usual.union([value for value in tried if value not in usual][-_MOST_OWN_ROWS:]))
        if working:  # the rows near the current setting first
            self._fill(source, tuple(sorted(wanted, key=lambda value: abs(math.log(value / current)))))
        return MapView.of(source, wanted, self.measure)

    def _fill(self, source: ParameterMap, order: tuple[int, ...]) -> None:
        exact = not (source.sample_size and source.missing(order, exact=False))
        missing, cache = source.missing(order, exact), self.context.cache
        try:
            if missing and not (exact and self._waits(source, missing)):
                cache.job(stages.MAP_ROWS, source, order, exact).result()
            else:
                cache.stop(stages.MAP_ROWS)
        except TooBig as error:
            self.refusal = without_options(str(error))

    def _waits(self, source: ParameterMap, missing: Sequence[int]) -> bool:
        go_ahead = self.context.dataset.view.map_go_ahead
        return source.seconds(missing) > LONG_JOB_SECONDS if go_ahead is None else not go_ahead

    def parts(self) -> list[ui.Component]:
        view, memo, theme = self.view, self.context.memo, self.context.theme
        bar = memo(colour_bar, scale_of(view) if view else SCALES[self.measure], theme)
        return [
            self._toolbar(),
            ui.plot("colour-bar", "Colour bar", bar),
            ui.text("map-caption", self._caption(), "faint two-lines"),
            self._plot(view) if view else ui.column("no-map"),
        ]

    def _plot(self, view: MapView) -> ui.Component:
        memo, (width, height) = self.context.memo, self.context.size("map")
        size = (width - MARGIN["l"] - MARGIN["r"], height - MARGIN["t"] - MARGIN["b"])

        def method_at(point: tuple[float, float]) -> tuple[Method, str]:
            spot = view.spot_at(*point, self.marks, size)
            return view.source.method.moved_to(spot.across, spot.min_points), spot.facts

        def adopt(point: tuple[float, float]) -> Action:
            method, _ = method_at(point)
            return Tune(self.features.space, method.name, method.parameters)

        def words(point: tuple[float, float]) -> str:
            method, facts = method_at(point)
            return f"{method.describe(self.features.table, self.features.space, ' · ')}\n{facts}"

        tip = self.context.tip("map", words)
        figure, image = memo(map_figure, view, self.marks, self.context.theme), memo(map_image, view)
        return ui.plot("map", "Map of epsilon and min_points", figure, image=image, tip=tip, click=adopt)

    def _toolbar(self) -> ui.Component:
        lacking = "This needs a column of known classes that is not among the clustered columns"
        measures = [
            ui.button(scale.title, SetView(measure=name), pressed=name == self.measure)
            if self.columns or name != "agreement"
            else ui.button(scale.title, SetView(measure=name), title=lacking, disabled=True)
            for name, scale in SCALES.items()
        ]
        columns, choice = self.columns, None
        if self.measure == "agreement" and self.class_column:
            chosen = columns.index(self.class_column)
            choice = ui.choice("classes", "with", columns, chosen, lambda at: SetView(classes=columns[at]))
        return ui.row("map-toolbar", ui.buttons("measure", *measures), choice)

    def _caption(self) -> str:
        across = "ε" if self.context.analysis.method.has_one_eps else "the size"
        nudge = nudge_of(self.view.source.columns)[1] - 1 if self.view else 0.1
        assigns = self.method and self.method.assign != "none"
        before = "The map counts before noise is assigned. " if assigns else ""
        captions = {
            "clusters": "The colour is the number of clusters. It is written out where it holds over a "
            f"range of {across}. Click a spot to try its setting.",
            "noise_share": "The colour is the share of rows left as noise. Click a spot to try its setting.",
            "stability": f"The colour says how alike the clusters stay when {across} moves by {nudge:.0%}: "
            "1 is unchanged. Grey settings give fewer than two clusters.",
            "agreement": f"The colour says how well the clusters match {quoted(self.class_column or '')} "
            "(adjusted Rand index): 1 is perfect, and 0 is chance. ▲ marks the best.",
        }
        return before + captions[self.measure]

    def state(self) -> list[ui.Component | None]:
        """How far the map is, and what it rests on."""
        view, count = self.view, len(self.features.points)
        if view is None:
            return []
        source, rows = view.source, view.min_points
        inexact, blank = (source.missing(rows, exact) for exact in (True, False))
        if not any(row is None or row.sampled for row in view.rows):
            return [ui.text("map-state", f"The map is exact, on all {counted(count, 'row')}.", "faint")]
        estimated = any(row and row.sampled for row in view.rows)
        marked = f"~ marks estimates from a sample of {source.sample_size or 0:,} rows. " if estimated else ""
        sampling = bool(source.sample_size and blank)
        if not self.refusal and (sampling or not self._waits(source, inexact)):
            done = 1 - len(blank if sampling else inexact) / len(rows)
            doing = "Mapping a sample" if sampling else f"Mapping all {count:,} rows"
            slow = source.sample_size and not sampling
            stop = ui.buttons("map-action", ui.button("Stop", SetView(map_go_ahead=False))) if slow else None
            return [ui.progress("map-progress", marked + doing, round(done, 2)), stop]
        minutes = math.ceil(source.seconds(inexact) / 60)
        offer = ui.button(f"Map all {count:,} rows (up to {minutes:,} min)", SetView(map_go_ahead=True))
        return [ui.text("map-state", marked + self.refusal, "advice"), ui.buttons("map-action", offer)]
