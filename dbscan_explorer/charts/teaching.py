"""Marks for the lessons, made to be read from the back of a room."""

import numpy as np

from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.paint import BORDER, CORE, NOISE, Paint, Style, by_cluster
from dbscan_explorer.charts.scatter import Trace, outline, solid_marker, trace
from dbscan_explorer.charts.theme import PALETTE_SIZE, Figure, Theme

ENLARGEMENT = 1.5  # of the markers
_FONT_PX, _TICK_PX = 18, 16
_MOST_SPOKES = 40


def for_a_projector(figure: Figure) -> Figure:
    layout = dict(figure["layout"])
    layout["font"] = layout["font"] | {"size": _FONT_PX}
    for name in layout.keys() & {"xaxis", "yaxis", "yaxis2"}:
        title = layout[name].get("title", {}) | {"font": {"size": _FONT_PX}}
        layout[name] = layout[name] | {"title": title, "tickfont": {"size": _TICK_PX}}
    if "title" not in layout:
        return figure | {"layout": layout | {"legend": layout["legend"] | {"itemsizing": "constant"}}}
    # Only a curve has a title.
    layout["title"] = layout["title"] | {"font": {"size": _FONT_PX}}
    layout["margin"] = layout["margin"] | {"t": 32, "b": 26}
    data = [part | {"line": part.get("line", {}) | {"width": 3.5}} for part in figure["data"]]
    return {"data": data, "layout": layout}


def hidden_beyond(figure: Figure, x: float, theme: Theme) -> Figure:
    cover = {"type": "rect", "x0": x, "x1": figure["layout"]["xaxis"]["range"][1], "y0": 0, "y1": 1}
    cover |= {"fillcolor": theme.background, "line": {"width": 0}}
    return figure | {"layout": figure["layout"] | {"shapes": [cover]}}


def spokes(canvas: Canvas, point: int, neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return canvas.positions(np.column_stack([np.full_like(neighbours, point), neighbours]).ravel())


def reach_marks(
    canvas: Canvas,
    point: int,
    neighbours: np.ndarray,
    edge: tuple[np.ndarray, np.ndarray] | None,
    theme: Theme,
) -> list[Trace]:
    """A point's neighbourhood, with a spoke to each neighbour so that a class can count them."""
    # The halo has no outline, since that could be taken for the edge of the neighbourhood.
    halo = {"size": canvas.diameter + 16, "color": theme.text, "opacity": 0.22, "line": {"width": 0}}
    marks = [trace(*canvas.positions([point]), mode="markers", marker=halo)]
    if edge:
        marks.append(outline(*edge, theme, 2.5, fill="toself", fillcolor=theme.grid))
    if len(neighbours) <= _MOST_SPOKES or not edge:
        marks.append(outline(*spokes(canvas, point, neighbours), theme, 1, opacity=0.55))
    return marks


def tolerance_box(canvas: Canvas, point: int, tolerances: tuple[float, float], theme: Theme) -> Trace:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * tolerances + canvas.positions(point)
    return trace(*corners.T, mode="lines", line={"color": theme.clusters[5], "width": 3, "dash": "dash"})


def row_numbers(canvas: Canvas, rows: np.ndarray) -> Trace:
    texts = [str(row + 1) for row in rows]
    marker = {"size": canvas.diameter / 2, "opacity": 0}  # keeps the text clear of the point
    x, y = canvas.positions(slice(None))
    return trace(x, y, mode="markers+text", text=texts, textposition=["top right"] * len(x), marker=marker)


def k_means_layers(centres: np.ndarray, labels: np.ndarray, theme: Theme) -> tuple[Paint, list[Trace]]:
    marker = solid_marker(24, 2, theme) | {"symbol": "star"}
    stars = trace(*centres.T, mode="markers", marker=marker, name="centre", showlegend=True)
    return Paint(labels.astype(np.uint8), tuple(map(Style, theme.clusters))), [stars]


def by_number(labels: np.ndarray, is_core: np.ndarray, theme: Theme) -> Paint:
    """Colours in the order in which the clusters are found, so that a new one changes no other."""
    return by_cluster(labels, is_core, np.arange(labels.max(initial=-1) + 1) % PALETTE_SIZE, theme)


def under_way(
    done: Paint, unseen: np.ndarray, queued: np.ndarray, is_noise: np.ndarray, theme: Theme
) -> Paint:
    """Adds the points that the algorithm has yet to judge. Noise in the queue keeps its cross."""
    pale, dark = Style(theme.noise, opacity=0.4), Style(theme.text)
    codes = done.codes + np.uint8(1)
    codes[unseen] = 0
    codes[queued] = len(done.styles) + 1 + is_noise[queued]
    core, border = (Style(theme.clusters[0], symbol) for symbol in (CORE, BORDER))
    legend = {"not seen": pale, "in the queue": dark, "core": core, "border": border, "noise": done.styles[0]}
    return Paint(codes, (pale, *done.styles, dark, Style(theme.text, NOISE)), tuple(legend.items()))
