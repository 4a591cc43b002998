"""The left side of the live chart: the choice of view, the scatter, and the note on it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dbscan_explorer.charts.canvas import Canvas, Subset
from dbscan_explorer.charts.hover import HoverTexts
from dbscan_explorer.charts.outlines import ClusterOutlines
from dbscan_explorer.charts.over_time import bands, opens_over_time
from dbscan_explorer.charts.paint import BORDER, Paint, by_column, by_name, by_score
from dbscan_explorer.charts.projection import Projection, Window, neighbourhood
from dbscan_explorer.charts.scatter import cluster_tags, outline, spot
from dbscan_explorer.charts.solid import MOST_SOLID_MARKERS, VOXELS, solid
from dbscan_explorer.charts.sweep import Coloured, Sweep
from dbscan_explorer.charts.theme import Figure, Theme
from dbscan_explorer.diagnostics.explain import Explanation, core_from, explain
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import on_own_clock
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.scoring import outlier_scores
from dbscan_explorer.names import RowNames
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, SetView
from dbscan_explorer.state.selection import SelectedPoints
from dbscan_explorer.summary.episodes import Episodes, time_axis
from dbscan_explorer.summary.overview import Overview
from dbscan_explorer.ui.components.scatter import Layers, Scatter, grey_layers
from dbscan_explorer.ui.components.stops_and_parts import stops_offer
from dbscan_explorer.ui.components.tree import TreeChart
from dbscan_explorer.ui.components.view_controls import axes_controls, column_labels, zoom_key
from dbscan_explorer.ui.components.waiting import once_at_rest
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context, undo_component
from dbscan_explorer.ui.pages.explore.groups import GroupStepper
from dbscan_explorer.ui.pages.explore.naming_bar import naming_bar, select_in_lasso
from dbscan_explorer.ui.pages.explore.over_time import OverTime
from dbscan_explorer.ui.pages.explore.streets import Streets
from dbscan_explorer.ui.pages.explore.timeline import TimelineView
from dbscan_explorer.wording import shortened

_AROUND_A_CLUSTER = 0.2  # of its extent, on each side
_AROUND_ON_A_MAP = 0.001  # degrees, about 100 m: a parked tracker's few metres would show no surroundings
_LEGEND_LETTERS = 30


def _colouring(features: Features, names: RowNames | None, column: str | None, theme: Theme) -> Paint | None:
    if names is not None:
        return by_name(names, features.rows, theme)
    return None if column is None else by_column(on_own_clock(features.table, column, features.rows), theme)


def _scores(features: Features, count: int, theme: Theme) -> Paint:
    return by_score(outlier_scores(features)[:count], theme)


def _with_bands(layers: Layers, canvas: Canvas, features: Features, episodes: Episodes | None) -> Layers:
    return replace(layers, overlay=[*bands(canvas, features, episodes), *layers.overlay])


def _paint(
    shown: Coloured,
    colouring: Paint | None,
    explanation: Explanation | None,
    selected: SelectedPoints | None,
    theme: Theme,
) -> Paint:
    found = shown.result.clustering
    paint = colouring or shown.paint(theme)
    if explanation:
        return paint.lighting(np.append(explanation.neighbours, explanation.point))
    return paint.lighting(points) if selected and len(points := selected.points_in(found)) else paint


def _layers(
    canvas: Canvas,
    paint: Paint,
    shown: Coloured,
    outlines: ClusterOutlines | None,
    explained: Explanation | None,
    names: RowNames,
    worded: Overview | None,
    tagged: bool,
    theme: Theme,
) -> Layers:
    result, features = shown.result, shown.result.features
    overlay = outlines.traces(canvas, shown.colours, theme) if outlines else []
    if explained:
        overlay.append(spot(canvas, explained.point, theme))
        if edge := neighbourhood(features, canvas.projection, explained.point, explained.eps):
            overlay.append(outline(*edge, theme))
    if tagged:
        own, words = names.of(features.rows) if names else None, worded.keywords if worded else ()
        overlay.append(cluster_tags(canvas, result, theme, own, words, paint))
    return Layers(paint, overlay)


def _solid(
    projection: Projection, paint: Paint, subset: Subset | None, theme: Theme, describe: HoverTexts | None
) -> Figure:
    if subset is None:
        return solid(projection, paint, theme, describe)
    points = np.flatnonzero(subset.mask)
    own = replace(projection, coordinates=tuple(positions[points] for positions in projection.coordinates))
    own_paint = replace(paint, codes=paint.codes[points])
    return solid(own, own_paint, theme, (lambda some: describe(points[some])) if describe else None)


def _window_around(projection: Projection, selection: SelectedPoints) -> Window:
    least = _AROUND_ON_A_MAP if projection.axes[1].kind == "latitude" else 0
    return projection.window_around(selection.points, _AROUND_A_CLUSTER, least)


class Picture:
    def __init__(
        self,
        context: Context,
        features: Features,
        shown: Coloured | None,
        sweep: Sweep | None,
        tree: TreeChart | None = None,
        worded: Overview | None = None,
        matches: SelectedPoints | None = None,
    ) -> None:
        """The keywords of `worded` label the clusters, and the `matches` of a search are lit."""
        self.tree, self.worded, self.matches = tree, worded, matches
        self.context, self.features, self.shown, self.sweep = context, features, shown, sweep
        self.view, self.memo, self.theme = context.dataset.view, context.memo, context.theme
        # Over time, the rows outside the normal period are drawn too, after the clustered ones.
        self.time, self.over_time = self.memo(time_axis, features), None
        self.drawn, self.coloured = features, shown
        if self.time and (self.view.kind == "time" if self.view.kind else opens_over_time(features)):
            self.drawn = all_rows(features)
            self.over_time = OverTime(context, features, self.drawn, self.time)
            self.coloured = self.over_time.coloured(shown)
        over_time = self.over_time
        self.projection = over_time.projection if over_time else context.analysis.projection(features)
        self.noun = context.analysis.method.noun
        self.is_flat = len(self.projection.axes) == 2
        found = self.coloured.result.clustering if self.coloured else None
        self.describe = HoverTexts(self.drawn, found, context.dataset.names)
        self.grey = self.memo(grey_layers, len(self.drawn.points), self.theme)
        self.explanation: Explanation | None = None
        self.on_map = features.space.distance.on_globe
        self.streets, self.group = Streets(context, self.on_map), GroupStepper(context, self.drawn.groups)
        times = None if self.over_time else context.cache.quick(stages.TIMES, features)
        self.timeline = TimelineView(context, times, self.group.index) if times else None

    def component(
        self, status: ui.Component, check: ui.Component | None, chart: ui.Component | None
    ) -> ui.Component:
        self.explanation = self._explain() if self.is_flat else None
        hint = f"Show the same points without their {self.noun}s, side by side"
        is_beside = self.view.beside
        beside = ui.button("Unclustered", SetView(beside=not is_beside), pressed=is_beside, title=hint)
        plain, main = self._scatters() if self.is_flat else self._solids()
        return ui.column(
            "picture",
            ui.row("headline", status, ui.buttons("beside", beside, self.streets.switch())),
            self._toolbar(),
            self.streets.question(),
            ui.row("plots", plain, ui.column("with-legend", self._legend(), main), chart),
            self.timeline.component(self.shown) if self.timeline else None,
            ui.row("under-picture", self._note(), check),
        )

    def _legend(self) -> ui.Component:
        """It is text of the page, since new counts in Plotly's own legend would slow a drag."""
        paint, found, entries = self._paint(), self.coloured and self.coloured.result.clustering, []
        counts = {}
        if found and any(style.symbol == BORDER for _, style in paint.legend):
            counts = {"core": found.n_core, "border": found.n_border, "assigned": len(found.assigned)}
        for index, (name, style) in enumerate(paint.legend):
            words = f"{counts[name]:,} {name}" if name in counts else shortened(name, _LEGEND_LETTERS)
            look, colour = f"faint key {style.symbol}", f"--colour: {style.colour}"
            entries.append(ui.text(f"legend-{index}", words, look, style=colour))
        return ui.row("legend", *entries)

    def _tools(self) -> ui.Component:
        is_on, flat, hint = self.view.lasso, self.is_flat, "Draw round points to name them"
        switch = SetView(lasso=not is_on, marks_normal=False)
        lasso = ui.button("Lasso", switch, pressed=is_on and flat, disabled=not flat, title=hint)
        return undo_component(self.context.state, lasso)

    def _note(self) -> ui.Component:
        """Explains a clicked point. Without one, it says what to do."""
        if self.explanation:
            hidden = self.features.reduction or len(self.projection.columns) < self.features.values.shape[1]
            has_neighbours = self.explanation.eps and len(self.explanation.neighbours)
            lit = " Its neighbours are lit." if hidden and has_neighbours else ""
            return ui.text("note", self.explanation.sentence + lit, "explanation")
        zoom = "Scroll or pinch to zoom." if self.on_map else "Drag to zoom, and double-click to zoom out."
        method = self.context.analysis.method
        or_noise = " or is noise" if method.has_noise else ""
        hint = f"Click a point to see why it is in a {method.noun}{or_noise}. {zoom}"
        if self.over_time:
            hint = f"Red bands are episodes of odd rows. {zoom}"
        if self.view.lasso:
            hint = "Draw round points, then type their name. Press Lasso again to zoom or click."
        if self.over_time and self.view.marks_normal:
            hint = "Drag sideways over a time when all was well. The other rows are then scored against it."
        if not self.is_flat:
            crowded = len(self.features.points) > MOST_SOLID_MARKERS
            merged = f" Points within 1/{VOXELS} of each axis share one marker."
            hint = "Drag to rotate." + (merged if crowded else "")
        sentences = [self.features.skipped_sentence, hint, self.timeline.note() if self.timeline else ""]
        return ui.text("note", " ".join(filter(None, sentences)), "faint")

    def close_up(self) -> ui.Component:
        """The selection once more, to stand beside the table of clusters."""
        scatter = self._scatter("close-up")
        bar = naming_bar(self.context, self.shown.result, close_up=True) if self.shown else None
        plot = scatter.component(f"The selected {self.noun}", self._layers(scatter), self.describe)
        return ui.column("selection", bar, plot)

    def _toolbar(self) -> ui.Component:
        view, own = self.view, tuple(self.features.table.frame.columns)
        columns = [None, None, None, *own]
        options = [f"{self.noun}s", "your names", "outlier score", *self.memo(column_labels, own)]
        chosen = 1 if view.colour_by_names else 2 if view.colour_by_scores else columns.index(view.colour_by)

        def choose(index: int) -> Action:
            return SetView(colour_by=columns[index], colour_by_names=index == 1, colour_by_scores=index == 2)

        colour = ui.choice("colour-by", "colour", options, chosen, choose)
        axes = axes_controls(view, self.features, self.projection, has_time=bool(self.time))
        axes += self.over_time.controls() if self.over_time else []
        offer = stops_offer(self.context, self.features.space)
        return ui.row("toolbar", *axes, colour, *self.group.controls(), offer, self._tools())

    def _paint(self) -> Paint:
        return self.timeline.faded(self._colours()) if self.timeline else self._colours()

    def _colours(self) -> Paint:
        view, names = self.view, self.context.dataset.names if self.view.colour_by_names else None
        colouring = self.memo(_colouring, self.drawn, names, view.colour_by, self.theme)
        if view.colour_by_scores and not view.colour_by_names:
            scores = once_at_rest(self.context, self.drawn, stages.OUTLIER_SCORES, self.features)
            if scores is not None:
                colouring = self.memo(_scores, self.features, len(self.drawn.rows), self.theme)
        if self.coloured is None:
            return colouring or self.grey.paint
        hovered = self.tree.hovered() if self.tree else None
        explanation, lit = None if hovered else self.explanation, hovered or view.selected or self.matches
        return self.memo(_paint, self.coloured, colouring, explanation, lit, self.theme)

    def _layers(self, scatter: Scatter) -> Layers:
        canvas, shown, tagged = scatter.canvas, self.coloured, not self.context.request.held
        layers = self.memo(Layers, self._paint())
        if shown:
            outlines = None
            if self.on_map and tagged:
                outlines = once_at_rest(self.context, self.features, stages.OUTLINES, shown.result)
            marks = outlines, self.explanation, self.context.dataset.names, self.worded
            layers = self.memo(_layers, canvas, layers.paint, shown, *marks, tagged, self.theme)
        if self.over_time:
            layers = self.memo(_with_bands, layers, canvas, self.features, self.over_time.episodes)
        return layers

    def _scatter(self, name: str) -> Scatter:
        projection, zoomed_to = self.projection, self.view.zoomed_to
        focus = self.memo(_window_around, projection, zoomed_to) if zoomed_to else None
        key = f"{zoom_key(self.context, self.features, projection)} {self.group.index}"
        subset, streets = self.group.subset, self.streets.provider
        return Scatter(self.context, name, projection, key, focus, subset=subset, streets=streets)

    def _scatters(self) -> list[ui.Component | None]:
        main, plain = self._scatter("scatter"), None
        lasso = partial(select_in_lasso, main.canvas, len(self.features.rows))
        pick, gesture = partial(self._pick, main.canvas), {}
        on: dict[str, Any] = {"lasso": lasso} if self.view.lasso else {"click": pick}
        if self.over_time and self.view.marks_normal:
            on, gesture = {"lasso": self.over_time.mark}, {"gesture": "span"}
        if self.view.beside:
            label = "Scatter of the unclustered data"
            plain = self._scatter("unclustered").component(label, self.grey, HoverTexts(self.drawn))
        plot = main.component(f"Scatter of the {self.noun}s", self._layers(main), self.describe, **on)
        return [plain, plot | gesture]

    def _pick(self, canvas: Canvas, at: tuple[float, float]) -> Action:
        point = canvas.point_at(*at)
        return SetView(picked=point if point is not None and point < len(self.features.rows) else None)

    def _explain(self) -> Explanation | None:
        point = self.view.picked
        if point is None or self.shown is None:
            return None
        result = self.shown.result
        if self.sweep and self.sweep.min_points == result.recipe.min_points:
            radius = self.sweep.hierarchy.core_distances[point]
        else:
            radius = self.memo(core_from, self.features, result.recipe.min_points, point)
        return self.memo(explain, result, point, radius)

    def _solids(self) -> list[ui.Component | None]:
        def plot(name: str, paint: Paint) -> ui.Component:
            describe = None if self.context.request.held else self.describe
            figure = self.memo(_solid, self.projection, paint, self.group.subset, self.theme, describe)
            return ui.plot(name, "3-D scatter", figure)

        plain = plot("unclustered solid", self.grey.paint) if self.view.beside else None
        return [plain, plot("solid", self._paint())]
