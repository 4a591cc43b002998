"""The parameter map: an image of its cells, its marks, and the colour bar that explains it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from dbscan_explorer.charts.canvas import layout_image
from dbscan_explorer.charts.curves import log_eps_axis
from dbscan_explorer.charts.scatter import Trace, legend_layout, note, trace
from dbscan_explorer.charts.theme import SEQUENTIAL, Figure, Theme, axis_layout, base_layout
from dbscan_explorer.tuning.map_view import MapView, Spot

# Left and right are the slider's insets in panel.css, so that the slider lines up with the map.
MARGIN = {"l": 38, "r": 38, "t": 44, "b": 20}
_CELL_PX = (12, 48)  # in the image, large enough that the browser's smoothing leaves sharp edges
_GREYS = ("#8a909c30", "#8a909c70")  # see-through, to suit both themes
_LABELLED_RUN = 4
_LOW_AGREEMENTS = (0.16, 0.4)
# For each kind of mark: its name, symbol, size and fill. Later kinds are drawn on top.
_MARKS = {
    "knee": ("knee", "diamond", 7, "#ffffff"),
    "best": ("best", "triangle-up", 13, "#ff9d4d"),
    "suggestion": ("suggested", "circle", 16, "#ffffff"),
    "pinned": ("pinned", "square-open", 20, "#ff4fd8"),
    "current": ("current", "circle-open", 22, "#ff3b30"),
}
_INK = "#1b1d24"


@dataclass(frozen=True)
class Scale:
    """A colour for each band of values, from its start to the next one's."""

    title: str
    starts: tuple[float, ...]
    colours: tuple[str, ...]
    labels: tuple[str, ...]  # one a band, or one more to name the bands' edges


def _score_scale(title: str, *starts: float, top: float = 1) -> Scale:
    labels = tuple(f"{edge:g}" for edge in (0, *starts, top))
    return Scale(title, (-np.inf, *starts), SEQUENTIAL, labels)


SCALES = {
    "clusters": Scale(
        "Clusters",
        (0, 1, 2, 3, 4, 5, 10, 30, 100, 1000),
        (*_GREYS, *SEQUENTIAL),
        ("0", "1", "2", "3", "4", "5+", "10+", "30+", "100+", "1k+"),
    ),
    "noise_share": Scale(
        "Noise",
        (0, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 0.9),
        SEQUENTIAL,
        ("0", "1%", "2%", "5%", "10%", "25%", "50%", "90%", "100%"),
    ),
    "stability": _score_scale("Stability", 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99),
    "agreement": _score_scale("Agreement", 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9),
}


def scale_of(view: MapView) -> Scale:
    """Where no setting agrees well, the colours are spread over the agreement that there is."""
    scale = SCALES[view.measure]
    best = np.nanmax(view.values, initial=0)
    top = next((top for top in _LOW_AGREEMENTS if 0 < best <= top), None)
    if view.measure != "agreement" or top is None:
        return scale
    return _score_scale(scale.title, *np.linspace(0, top, len(scale.colours) + 1)[1:-1], top=top)


def map_image(view: MapView) -> dict[str, object]:
    scale = scale_of(view)
    palette = np.array([ImageColor.getcolor(c, "RGBA") for c in (*scale.colours, _GREYS[0])], np.uint8)
    bands = np.where(np.isnan(view.values), -1, np.searchsorted(scale.starts, view.values, side="right") - 1)
    pixels = palette[bands]
    pixels[[row is None for row in view.rows]] = 0
    picture = Image.fromarray(pixels[::-1].repeat(_CELL_PX[0], axis=1).repeat(_CELL_PX[1], axis=0))
    low, high = np.log10([view.source.track.low, view.source.track.high]).tolist()
    half = (high - low) / (len(view.source.columns) - 1) / 2
    return layout_image(picture, (low - half, high + half, -0.5, len(view.rows) - 0.5))


def map_figure(view: MapView, marks: Sequence[Spot], theme: Theme) -> Figure:
    by_size = view.source.track.whole
    unit, font = "" if by_size else view.source.features.eps_unit, {"size": 13, "weight": 600}
    xaxis = log_eps_axis(view.source.track, unit, theme) | {"showgrid": False}
    names = [
        ("~" if row and row.sampled else "") + _compact(value)
        for value, row in zip(view.min_points, view.rows, strict=True)
    ]
    ticks: dict[str, Any] = {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}
    yaxis = axis_layout(theme, range=[-0.5, len(names) - 0.5], fixedrange=True, **ticks)
    titles = [
        note("min_points", 0, 1, yanchor="bottom", xshift=-MARGIN["l"], font=font),
        note("size" if by_size else "ε", 1, 0, xshift=10 if by_size else 22, font=font),
    ]
    layout = base_layout(theme, MARGIN, xaxis=xaxis, yaxis=yaxis, annotations=titles, **legend_layout())
    layout["legend"] |= {"xref": "container", "traceorder": "reversed"}
    by_kind = {kind: [mark for mark in (*view.marks, *marks) if mark.kind == kind] for kind in _MARKS}
    data = [_mark_trace(view, kind, own) for kind, own in by_kind.items() if own]
    return {"data": [*_count_labels(view), *data], "layout": layout | {"dragmode": False}}


def colour_bar(scale: Scale, theme: Theme) -> Figure:
    bands = np.arange(len(scale.colours))
    bars = trace(bands, np.ones(len(bands)), type="bar", width=1, marker={"color": list(scale.colours)})
    positions = np.arange(len(scale.labels)) - (len(scale.labels) - len(bands)) / 2
    ticks: dict[str, Any] = {"tickvals": positions.tolist(), "ticktext": list(scale.labels), "tickangle": 0}
    ticks |= {"tickfont": {"size": 11}, "showgrid": False, "ticklabeloverflow": "allow"}
    xaxis = axis_layout(theme, range=[-0.5, len(bands) - 0.5], fixedrange=True, **ticks)
    yaxis = {"visible": False, "range": [0, 1], "fixedrange": True}
    margin = {"l": 16, "r": 16, "t": 0, "b": 18}
    return {"data": [bars], "layout": base_layout(theme, margin, xaxis=xaxis, yaxis=yaxis, dragmode=False)}


def _compact(count: int) -> str:
    """A count such as 1.5k, short enough for the margin."""
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size:
            return f"{count / size:.3g}{suffix}"
    return str(count)


def _mark_trace(view: MapView, kind: str, marks: list[Spot]) -> Trace:
    name, symbol, size, colour = _MARKS[kind]
    marker = {"symbol": symbol, "size": size, "color": colour}
    marker["line"] = {"width": 3} if symbol.endswith("open") else {"width": 1, "color": _INK}
    texts = {"text": [mark.label for mark in marks], "textfont": {"color": _INK, "size": 11, "weight": 700}}
    mode = "markers+text" if kind == "suggestion" else "markers"
    look = {"mode": mode, "marker": marker, "cliponaxis": False, **texts}
    x, y = view.positions(marks)
    return trace(x, y, name=name, showlegend=kind != "best", **look)


def _count_labels(view: MapView) -> list[Trace]:
    """The number of clusters, written on each long run of it that is exact."""
    if view.measure != "clusters":
        return []
    columns, labels = np.log10(view.source.columns), []
    for row in [index for index, found in enumerate(view.rows) if found and not found.sampled]:
        counts = view.values[row]
        edges = np.flatnonzero(np.diff(counts, prepend=-1, append=-1))
        for start, stop in pairwise(edges):
            if stop - start >= _LABELLED_RUN and counts[start] > 1:
                labels.append((columns[start:stop].mean(), row, counts[start]))
    x, y, counts = np.array(labels).reshape(-1, 3).T
    font = {"color": ["#ffffff" if count < 10 else _INK for count in counts], "size": 11}
    return [trace(x, y, mode="text", text=[f"{count:.0f}" for count in counts], textfont=font)]
