"""A scatter on a board: a canvas of the browser's size and zoom, redrawn only when it changes."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.paint import Paint
from dbscan_explorer.charts.projection import Projection, Window
from dbscan_explorer.charts.scatter import MOST_MARKERS, Describe, Trace, scatter
from dbscan_explorer.charts.theme import theme_for
from dbscan_explorer.jobs import Workshop
from dbscan_explorer.ui import cells
from dbscan_explorer.ui.board import Request

_SIZE_UNTIL_KNOWN = (660, 520)


@dataclass(frozen=True)
class Layers:
    paint: Paint
    overlay: Sequence[Trace] = ()
    title: str = ""


class ScatterCell:
    """The user's zoom lasts while `view` stays equal, and scatters with equal views zoom together."""

    def __init__(
        self,
        name: str,
        projection: Projection,
        view: Hashable,
        request: Request,
        workshop: Workshop,
        focus: Window | None = None,
        enlargement: float = 1,
    ) -> None:
        self.name, self.request, self.workshop, self.focus = name, request, workshop, focus
        self.view = str(hash(view))
        zoom = request.zooms.get(self.view, focus)
        window = (zoom[0], zoom[1], zoom[2], zoom[3]) if zoom else None
        width, height = request.sizes.get(name, _SIZE_UNTIL_KNOWN)
        settings = (projection, window, (width, height), request.pixel_ratio, enlargement)
        self.canvas: Canvas = workshop.memo(f"{name} canvas", settings, lambda: Canvas(*settings))

    def events(self, kind: str) -> list[Any]:
        return [event.value for event in self.request.events if (event.cell, event.kind) == (self.name, kind)]

    def cell(
        self,
        label: str,
        key: Hashable,
        layers: Callable[[], Layers],
        describe: Describe | None = None,
        **settings: Any,
    ) -> cells.Cell:
        """`layers` is called only when `key` or the canvas has changed. `settings` go to `cells.plot`."""
        canvas, request = self.canvas, self.request

        def draw() -> tuple[dict[str, Any], dict[str, Any] | None]:
            made = layers()
            shown = {"describe": describe, "overlay": made.overlay, "title": made.title}
            return scatter(canvas, made.paint, theme_for(request.dark), markers=markers, **shown)  # type: ignore[arg-type]

        markers = not request.held and canvas.count <= MOST_MARKERS
        figure, image = self.workshop.memo(f"{self.name} picture", (canvas, key, markers, request.dark), draw)
        tip = None
        for x, y in self.events("hover")[-1:]:
            point = canvas.point_at(x, y)
            if describe and point is not None:
                tip = {"text": describe(np.array([point]))[0], "at": [x, y]}
        return cells.plot(
            self.name, label, figure, image=image, view=self.view, focus=self.focus, tip=tip, **settings
        )
