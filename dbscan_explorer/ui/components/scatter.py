"""A scatter on a panel: a canvas of the browser's size and zoom, redrawn only when it changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbscan_explorer.charts.base_map import BaseMap, base_map
from dbscan_explorer.charts.canvas import Canvas, Subset
from dbscan_explorer.charts.hover import HoverTexts
from dbscan_explorer.charts.paint import Paint, unclustered
from dbscan_explorer.charts.preview import Preview, PreviewPaint
from dbscan_explorer.charts.projection import Projection, Window
from dbscan_explorer.charts.scatter import (
    MOST_MARKERS,
    Trace,
    cluster_middles,
    largest_in_words,
    scatter,
    view_in_words,
)
from dbscan_explorer.charts.streets import Provider
from dbscan_explorer.charts.theme import Figure, Theme
from dbscan_explorer.state.actions import Action, SetView
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context


@dataclass(frozen=True, eq=False)
class Layers:
    paint: Paint
    overlay: Sequence[Trace] = ()


def grey_layers(count: int, theme: Theme) -> Layers:
    return Layers(unclustered(count, theme))


def _draw(
    canvas: Canvas,
    base: BaseMap | None,
    layers: Layers,
    theme: Theme,
    markers: bool,
    describe: HoverTexts | None,
    preview: Preview | None,
) -> tuple[Figure, dict[str, Any] | None]:
    paint, overlay = layers.paint, layers.overlay
    image = preview.image(paint) if preview and isinstance(paint, PreviewPaint) else None
    figure, image = scatter(
        canvas, paint, theme, markers=markers, describe=describe, overlay=overlay, image=image
    )
    if base:
        figure["data"].insert(0, base.town_names(overlay))
    return figure, image


def _tip(canvas: Canvas, describe: HoverTexts, at: tuple[float, float]) -> str | None:
    point = canvas.point_at(*at)
    return None if point is None else describe(np.array([point]))[0]


class Scatter:
    """The user's zoom lasts while `zoom_key` stays equal, and scatters with equal keys zoom together."""

    def __init__(
        self,
        context: Context,
        name: str,
        projection: Projection,
        zoom_key: str,
        focus: Window | None = None,
        enlargement: float = 1,
        subset: Subset | None = None,
        streets: Provider | None = None,
    ) -> None:
        self.context, self.name, self.zoom_key, self.focus = context, name, zoom_key, focus
        request = context.request
        window, size = request.zooms.get(zoom_key, focus), context.size(name)
        self.canvas = context.memo(Canvas, projection, window, size, request.pixel_ratio, enlargement, subset)
        self.base_map = context.memo(base_map, self.canvas, context.theme, streets)

    def pick(self, point: tuple[float, float]) -> Action:
        return SetView(picked=self.canvas.point_at(*point))

    def component(
        self,
        label: str,
        layers: Layers,
        describe: HoverTexts | None = None,
        *,
        moving: bool = False,
        **on: Any,
    ) -> ui.Component:
        """While the picture is `moving`, as in a drag, it is an image. `on` has the handlers of `ui.plot`."""
        request, memo, canvas = self.context.request, self.context.memo, self.canvas
        moving, paint = moving or request.held, layers.paint
        markers = not moving and canvas.count <= MOST_MARKERS
        thresholds = paint.thresholds if moving and isinstance(paint, PreviewPaint) else None
        preview = memo(Preview, canvas, thresholds) if thresholds else None
        theme, found = self.context.theme, describe.clustering if describe and not moving else None
        figure, image = memo(_draw, canvas, self.base_map, layers, theme, markers, describe, preview)
        tip = self.context.tip(self.name, lambda at: memo(_tip, canvas, describe, at)) if describe else None
        return ui.plot(
            self.name,
            label,
            figure,
            description=view_in_words(canvas) + (memo(largest_in_words, found) if found else ""),
            stops=memo(cluster_middles, canvas, found) if found else (),
            image=image,
            base_map=self.base_map.ground if self.base_map else None,
            zoom_key=self.zoom_key,
            focus=self.focus,
            tip=tip,
            **on,
        )
