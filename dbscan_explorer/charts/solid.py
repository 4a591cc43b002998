"""The rotatable view of three columns."""

from dataclasses import replace

import numpy as np

from dbscan_explorer.charts.paint import ASSIGNED, BORDER, CORE, NOISE, Paint
from dbscan_explorer.charts.projection import Projection
from dbscan_explorer.charts.scatter import MOST_MARKERS, Describe, hover_texts, legend_layout, legend_traces
from dbscan_explorer.charts.theme import Figure, Theme, axis_layout, base_layout, packed
from dbscan_explorer.wording import shortened

MOST_SOLID_MARKERS = 50_000
VOXELS = 100
_TITLE_LETTERS = 32
# Plotly draws its 3-D cross twice as large as its circles.
_SYMBOLS = {CORE: ("circle", 1.0), BORDER: ("circle-open", 1.0), NOISE: ("x", 0.4), ASSIGNED: ("cross", 1.0)}


def _topmost_in_each_voxel(projection: Projection, paint: Paint) -> np.ndarray:
    """One point for each small cube of space: the one that is drawn on top, so a cluster before noise."""
    voxels = np.zeros(len(paint.codes), np.int64)
    for positions in projection.coordinates:
        steps = (positions - positions.min()) * ((VOXELS - 1) / (np.ptp(positions) or 1))
        voxels = voxels * VOXELS + steps.astype(int)
    best = np.full(VOXELS**3, -1)
    np.maximum.at(best, voxels, (paint.codes.astype(np.int64) << 32) + np.arange(len(voxels)))
    return best[best >= 0] & (2**32 - 1)


def solid(projection: Projection, paint: Paint, theme: Theme, describe: Describe | None) -> Figure:
    count = len(paint.codes)
    points = np.arange(count) if count <= MOST_SOLID_MARKERS else _topmost_in_each_voxel(projection, paint)
    size = 5 if count <= 1000 else 3 if count <= 20_000 else 2
    legend = [
        (name, replace(s, symbol=_SYMBOLS[s.symbol][0])) for name, s in paint.legend if s.symbol != NOISE
    ]
    data = legend_traces(legend, "scatter3d")
    for code in np.unique(paint.codes[points]):
        own, style = points[paint.codes[points] == code], paint.styles[code]
        symbol, shrink = _SYMBOLS[style.symbol]
        marker = {"color": style.colour, "opacity": style.opacity, "symbol": symbol, "size": size * shrink}
        positions = {axis: packed(projection.coordinates[at][own]) for at, axis in enumerate("xyz")}
        texts = hover_texts(describe(own)) if describe and count <= MOST_MARKERS else None
        named = {"name": "noise", "showlegend": style.symbol == NOISE and style.opacity == 1}
        hover = {"text": texts, "hoverinfo": "text" if texts else "x+y+z"}
        data.append({"type": "scatter3d", "mode": "markers", "marker": marker, **positions, **named, **hover})
    scene = {
        "aspectmode": "data" if projection.equal else "cube",
        "camera": {"eye": {"x": 1.5, "y": 1.5, "z": 0.9}, "center": {"z": -0.2}},
    }
    for name, axis, values in zip("xyz", projection.axes, projection.coordinates, strict=True):
        title, ticks = shortened(axis.title, _TITLE_LETTERS), axis.ticks(values.min(), values.max())
        # The grid is opaque here, since WebGL has no see-through lines.
        scene[f"{name}axis"] = axis_layout(theme, title, gridcolor=theme.solid_grid, nticks=6, **ticks)
    layout = base_layout(theme, {"l": 0, "r": 0, "t": 26, "b": 0}, scene=scene, uirevision=1)
    return {"data": data, "layout": layout | legend_layout()}
