"""The left side of the live chart: the choice of view, the scatter, and the note under it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dbscan_explorer.charts.hover import point_texts
from dbscan_explorer.charts.neighbourhood import neighbourhood
from dbscan_explorer.charts.paint import Paint, by_cluster, by_column, unclustered
from dbscan_explorer.charts.scatter import cluster_tags, outline, spot
from dbscan_explorer.charts.solid import MOST_SOLID_MARKERS, VOXELS, solid
from dbscan_explorer.charts.sweep import Coloured, Sweep
from dbscan_explorer.charts.theme import theme_for
from dbscan_explorer.explain import Explanation, core_from, explain
from dbscan_explorer.features import Features
from dbscan_explorer.ui import cells
from dbscan_explorer.ui.analysis import Analysis
from dbscan_explorer.ui.board import Request
from dbscan_explorer.ui.scatter_cell import Layers, ScatterCell
from dbscan_explorer.ui.view_controls import axes_controls, zoom_scope


class Picture:
    def __init__(
        self,
        analysis: Analysis,
        request: Request,
        features: Features,
        shown: Coloured | None,
        sweep: Sweep | None,
    ) -> None:
        self.request, self.features, self.shown, self.sweep = request, features, shown, sweep
        self.view, self.workshop = analysis.dataset.view, analysis.workshop
        self.projection = analysis.projection(features)
        self.theme = theme_for(request.dark)
        self.describe = partial(point_texts, features, shown.result.clustering if shown else None)
        self.explanation: Explanation | None = None

    def cell(self) -> cells.Cell:
        plots = self._solids() if len(self.projection.axes) == 3 else self._scatters()
        return cells.column(
            "picture",
            self._toolbar(),
            cells.row("plots", *plots, style="flex: 1; gap: 0"),
            cells.text(
                "note",
                self._note(),
                "" if self.explanation else "faint",
                style="height: 2.4rem; overflow: auto",
            ),
        )

    def _toolbar(self) -> cells.Cell:
        view = self.view
        others = list(self.features.table.frame.columns)
        chosen = 0 if view.colour_by is None else others.index(view.colour_by) + 1
        beside = cells.button(
            "Unclustered", None, pressed=view.beside, title="Show the unclustered data beside"
        )
        return cells.row(
            "toolbar",
            *axes_controls(view, self.features, self.projection),
            cells.choice("colour-by", "colour", ["clusters", *others], chosen),
            cells.buttons("beside", beside),
            style="align-items: center; flex: none; column-gap: 8px",
        )

    def _paint(self) -> Paint:
        features, column = self.features, self.view.colour_by
        if column is not None:
            return self.workshop.memo(
                "paint",
                (features, column, self.theme),
                lambda: by_column(features.table.frame[column].iloc[features.rows], self.theme),
            )
        if self.shown is None:
            return self._grey()
        clustering = self.shown.result.clustering
        return by_cluster(clustering.labels, clustering.is_core, self.shown.colours, self.theme)

    def _grey(self) -> Paint:
        return unclustered(len(self.features.points), self.theme)

    def _scatters(self) -> list[cells.Cell]:
        view, features = self.view, self.features
        frame = zoom_scope(view, features, self.projection)
        main = ScatterCell("scatter", self.projection, frame, self.request, self.workshop)
        for x, y in main.events("click"):
            view.picked = main.canvas.point_at(x, y)
        self.explanation = self._explain()
        key = (self.shown, self.explanation, view.colour_by, self.request.held)
        plots = [main.cell("Scatter of the clusters", key, partial(self._layers, main), self.describe)]
        if view.beside:
            plain = ScatterCell("unclustered", self.projection, frame, self.request, self.workshop)
            describe = partial(point_texts, features, None)
            plots.insert(
                0, plain.cell("Scatter of the unclustered data", None, lambda: Layers(self._grey()), describe)
            )
        return plots

    def _explain(self) -> Explanation | None:
        point = self.view.picked
        if point is None or self.shown is None:
            return None
        result, memo = self.shown.result, self.workshop.memo
        if self.sweep and self.sweep.min_points == result.recipe.min_points:
            radius = self.sweep.hierarchy.core_distances[point]
        else:
            radius = memo(
                "core from",
                (self.features, result.recipe.min_points, point),
                lambda: core_from(result, point),
            )
        return memo("explanation", (self.shown, point), lambda: explain(result, point, radius))

    def _layers(self, main: ScatterCell) -> Layers:
        paint, overlay = self._paint(), []
        if self.shown and self.explanation:
            point = self.explanation.point
            paint = paint.lighting(np.append(self.explanation.neighbours, point))
            overlay.append(spot(main.canvas, np.array([point]), self.theme))
            if edge := neighbourhood(self.features, self.projection, point, self.shown.result.recipe.eps):
                overlay.append(outline(*edge, self.theme))
        if self.shown and not self.request.held:
            overlay.append(cluster_tags(main.canvas, self.shown.result.clustering, self.theme))
        return Layers(paint, overlay)

    def _solids(self) -> list[cells.Cell]:
        def plot(name: str, key: object, paint: Callable[[], Paint]) -> cells.Cell:
            describe = None if self.request.held else self.describe
            settings = (self.projection, key, self.theme, self.request.held)
            figure = self.workshop.memo(
                name, settings, lambda: solid(self.projection, paint(), self.theme, describe)
            )
            return cells.plot(name, "3-D scatter", figure)

        plain = [plot("unclustered solid", None, self._grey)] if self.view.beside else []
        return [*plain, plot("solid", (self.shown, self.view.colour_by), self._paint)]

    def _note(self) -> str:
        if self.explanation:
            hidden = len(self.projection.columns) < len(self.features.space.columns)
            return self.explanation.sentence + (
                " Neighbours are lit; no circle would be true in this view." * hidden
            )
        hint = "Click a point to see why it is what it is. Drag to zoom, double-click to zoom out."
        if len(self.projection.axes) == 3:
            crowded = len(self.features.points) > MOST_SOLID_MARKERS
            hint = "Drag to rotate." + f" Points within 1/{VOXELS} of each axis share one marker." * crowded
        return " ".join(filter(None, [self.features.skipped_sentence, hint]))
