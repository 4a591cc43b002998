"""The scatter: Plotly's axes, with the points as markers or as one image."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dbscan_core import Clustering
from dbscan_explorer.charts.axes import round_below
from dbscan_explorer.charts.canvas import Canvas, stroke_px
from dbscan_explorer.charts.paint import CORE, Paint, Style
from dbscan_explorer.charts.theme import Figure, Theme, axis_layout, base_layout, halo, packed, plain
from dbscan_explorer.features.methods.method import Labels
from dbscan_explorer.features.units import format_eps, rough_eps
from dbscan_explorer.metrics import EARTH_RADIUS
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.members import ranking_sizes
from dbscan_explorer.wording import counted, shortened

_ON_PAPER: dict[str, Any] = {"xref": "paper", "yref": "paper"}
MOST_MARKERS = 5000
_MOST_TAGS = 50
_MOST_WITH_EPS = 12  # with more clusters in view, their tags have no room for each one's ε
_TAGS_A_MAP_KEEPS = 3
_TAG_PX = 26  # between two tags
_TAG_GAP_PX = 6  # between a tag and its point
_TAG_LETTERS = 30
_TAG_LETTER_PX, _TAG_HEIGHT_PX = 7.6, 19  # a little more than the bold type of a tag takes on average
# Where a tag may stand, with the way from its point to its middle, in halves of its width and height.
_TAG_SIDES = {"top center": (0, 1), "bottom center": (0, -1), "middle right": (1, 0), "middle left": (-1, 0)}
_WORDS_FROM_MIDDLE_PX = 40
_POINTS_SAMPLED, _POINTS_AVOIDED = 20_000, 2000
_MOST_MIDDLES = 200
_MOST_DESCRIBED = 5
_TAG_KEYWORDS = 2
_LEGEND_LETTERS = 18
_LETTER_PX = 6
_SCALE_BAR_PX = 26  # above the lower edge

Trace = dict[str, Any]
Describe = Callable[[np.ndarray], list[str]]  # gives each point's hover text, with "\n" between lines


def scatter(
    canvas: Canvas,
    paint: Paint,
    theme: Theme,
    *,
    markers: bool,
    describe: Describe | None = None,
    overlay: Sequence[Trace] = (),
    image: dict[str, Any] | None = None,
) -> tuple[Figure, dict[str, Any] | None]:
    """The figure, and the image that belongs under its axes unless markers are wanted and few enough.

    An `image` of the points that is already drawn is used as it is.
    """
    markers = markers and canvas.count <= MOST_MARKERS
    data = _marker_traces(canvas, paint, describe) if markers else []
    legend = legend_traces(paint.legend, "scatter")
    figure = {"data": [*legend, *data, *overlay], "layout": _layout(canvas, theme)}
    return figure, None if markers else image or canvas.image(paint)


def hover_texts(texts: Sequence[str]) -> list[str]:
    return [plain(text).replace("\n", "<br>") for text in texts]


def _marker(style: Style, diameter: float) -> dict[str, Any]:
    stroke = 0 if style.symbol == CORE else stroke_px(diameter)
    look = {"color": style.colour, "symbol": style.symbol}
    return {**look, "size": diameter - stroke, "line": {"width": stroke}}


def legend_traces(legend: Sequence[tuple[str, Style]], kind: str) -> list[Trace]:
    nowhere = {axis: [None] for axis in ("xyz" if kind == "scatter3d" else "xy")}
    return [
        dict(nowhere, type=kind, mode="markers", name=plain(name[:_LEGEND_LETTERS]), marker=_marker(style, 8))
        for name, style in legend
    ]


def legend_layout() -> dict[str, Any]:
    position = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
    look = {"bgcolor": "rgba(0,0,0,0)", "itemclick": False, "itemdoubleclick": False}
    return {"showlegend": True, "legend": {**position, **look}}


def _marker_traces(canvas: Canvas, paint: Paint, describe: Describe | None) -> list[Trace]:
    x, y = canvas.positions(canvas.visible)
    codes = paint.codes[canvas.visible]
    texts = np.array(hover_texts(describe(canvas.points)), dtype=object) if describe else None
    traces = []
    for code in np.flatnonzero(np.bincount(codes)):
        own = codes == code
        hover = {"hoverinfo": "skip"} if texts is None else {"hoverinfo": "text", "text": texts[own].tolist()}
        style = paint.styles[code]
        # Opacity is set on the trace, so that overlapping markers do not darken. They do not in an image.
        look = {"marker": _marker(style, canvas.diameter), "opacity": style.opacity}
        traces.append(trace(x[own], y[own], mode="markers", **look) | hover)
    return traces


def trace(x: np.ndarray, y: np.ndarray, **settings: Any) -> Trace:
    """A trace that stays out of the legend and of hovering."""
    return dict(type="scatter", x=packed(x), y=packed(y), showlegend=False, hoverinfo="skip") | settings


def solid_marker(size: float, rim: float, theme: Theme) -> dict[str, Any]:
    return {"size": size, "color": theme.text, "line": {"width": rim, "color": theme.background}}


def spot(canvas: Canvas, point: int, theme: Theme) -> Trace:
    """A marker that highlights the point. It is filled, so that it is not taken for an ε circle."""
    marker = solid_marker(max(canvas.diameter, 6) + 3, 1.5, theme)
    return trace(*canvas.positions([point]), mode="markers", marker=marker)


def outline(x: np.ndarray, y: np.ndarray, theme: Theme, width: float = 1.5, **look: Any) -> Trace:
    return trace(x, y, mode="lines", line={"color": theme.text, "width": width, "simplify": False}, **look)


def _core_points(canvas: Canvas, clustering: Clustering) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sample of the core points in view, with their positions on the axes and in pixels."""
    points = canvas.points[:: canvas.count // _POINTS_SAMPLED + 1]
    points = points[clustering.is_core[points]]
    left, right, bottom, top = canvas.window
    positions = np.column_stack(canvas.positions(points))
    scale = canvas.width / (right - left), canvas.height / (top - bottom)
    return points, positions, (positions - [left, bottom]) * scale


def _middles(labels: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clusters among `labels`, and for each the index of the point nearest to its mean."""
    clusters, own, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    offsets = [values - (np.bincount(own, values) / sizes)[own] for values in pixels.T]
    return clusters, np.lexsort((np.hypot(*offsets), own))[np.cumsum(sizes) - sizes]


def cluster_middles(canvas: Canvas, clustering: Clustering) -> list[list[float]]:
    """The position of a central core point for each of the first clusters in view, in order of number."""
    points, positions, pixels = _core_points(canvas, clustering)
    return positions[_middles(clustering.labels[points], pixels)[1][:_MOST_MIDDLES]].tolist()


def view_in_words(canvas: Canvas) -> str:
    across, up = (axis.title for axis in canvas.projection.axes[:2])
    return f"{counted(canvas.count, 'point')} in view, with {across} across{f' and {up} up' if up else ''}."


def largest_in_words(clustering: Labels) -> str:
    sizes, noun = clustering.sizes, clustering.method.noun.title()
    largest = np.argsort(-sizes, kind="stable")[:_MOST_DESCRIBED]
    return "".join(f" {noun} {cluster} has {counted(int(sizes[cluster]), 'row')}." for cluster in largest)


def own_eps_text(eps: float, unit: str) -> str:
    return f"ε {rough_eps(eps, unit, 2)}"


def _free_place(
    canvas: Canvas, own: np.ndarray, text: str, taken: list[np.ndarray], foreign: np.ndarray, may_cover: bool
) -> tuple[int, str] | None:
    """An outermost of the `own` points and its side, where a tag meets no box that is `taken`.

    Of these, it is the one that covers the fewest `foreign` points, and is then taken too. All are in pixels.
    """
    half, free = np.array([_TAG_LETTER_PX * (len(text) + 1), _TAG_HEIGHT_PX]) / 2, []
    lows, highs = np.reshape(taken, (-1, 2, 2)).transpose(1, 0, 2)
    for side, way in _TAG_SIDES.items():
        point = int((own @ way).argmax())
        low, high = box = own[point] + (half + _TAG_GAP_PX) * way + [-half, half]
        is_inside = (low >= 0).all() and (high <= [canvas.width, canvas.height]).all()
        if is_inside and not ((low < highs) & (lows < high)).all(axis=1).any():
            covered = ((low < foreign) & (foreign < high)).all(axis=1).sum()
            if may_cover or not covered:
                free.append((covered, point, side, box))
    if not free:
        return None
    _, point, side, box = min(free, key=lambda option: option[0])
    taken.append(box)
    return point, side


def cluster_tags(
    canvas: Canvas,
    result: Result,
    theme: Theme,
    names: RowNames | None = None,
    keywords: Sequence[Sequence[str]] = (),
    paint: Paint | None = None,
) -> Trace:
    """The number and name of each cluster in view, on one of its core points. Of many, only named ones show.

    On a map the largest show too, since the timeline refers to them. `names` are by point. A cluster
    without a name of its own gets its first `keywords`. Words take the colour of their point in `paint`,
    and are left out where they have no room. Under HDBSCAN, a few tags without words show their own ε.
    """
    clustering = result.clustering
    points, positions, pixels = _core_points(canvas, clustering)
    own_labels = clustering.labels[points]
    clusters = np.unique(own_labels)
    clusters = clusters[np.argsort(-ranking_sizes(result)[clusters], kind="stable")]  # as the cards are
    if len(clusters) > _MOST_TAGS:
        is_kept = np.isin(clusters, own_labels[names.codes[points] > 0] if names else [])
        is_kept[: _TAGS_A_MAP_KEEPS if canvas.is_map else 0] = True
        clusters = clusters[is_kept][:_MOST_TAGS]
    middles = dict(zip(*_middles(own_labels, pixels), strict=True))
    # A name goes by the whole cluster, as on its card, and not by the core points in view.
    some = np.arange(0, len(clustering.labels), len(clustering.labels) // _POINTS_SAMPLED + 1)
    given = [names.title(some[clustering.labels[some] == c]) if names else "" for c in clusters]
    sample = slice(None, None, len(points) // _POINTS_AVOIDED + 1)
    tagged: list[int] = []
    taken: list[np.ndarray] = []
    texts, sides, colours = [], [], []
    for cluster, name in zip(clusters, given, strict=True):
        if keywords and not name:
            name = ", ".join(keywords[cluster][:_TAG_KEYWORDS])
        middle, full = middles[cluster], f"{cluster} {shortened(name, _TAG_LETTERS)}".strip()
        is_near = (np.hypot(*(pixels[tagged] - pixels[middle]).T) <= _TAG_PX).any()
        if is_near and not name and not (canvas.is_map and len(tagged) < _TAGS_A_MAP_KEEPS):
            continue
        if not name and clustering.method.selects_branches and len(middles) <= _MOST_WITH_EPS:
            full += f" · {own_eps_text(clustering.eps[cluster], 'm' if canvas.is_map else '')}"
        foreign = pixels[sample][own_labels[sample] != cluster]
        own = np.flatnonzero(own_labels == cluster)
        is_close = np.hypot(*(pixels[own] - pixels[middle]).T) <= _WORDS_FROM_MIDDLE_PX
        # A tag stands at the edge of a small cluster, which it would hide, and words would lose their colour.
        own = own[is_close] if name or is_close.all() else np.array([middle])
        for text in (full, str(cluster)):
            may_cover = bool(name) or text == str(cluster)  # an ε would be read as the covered cluster's
            if place := _free_place(canvas, pixels[own], text, taken, foreign, may_cover):
                tagged.append(own[place[0]])
                texts.append(plain(text))
                sides.append(place[1])
                colours.append(paint.colour_of(points[middle]) if paint and name else theme.text)
                break
    font = {"color": colours, "size": 14, "weight": 700, "shadow": halo(theme)}
    gap = {"size": 1.5 * _TAG_GAP_PX, "opacity": 0}  # Plotly keeps a text clear of its marker
    look: Trace = {"mode": "text+markers", "marker": gap, "textfont": font}
    return trace(*positions[tagged].T, text=texts, textposition=sides, **look)


def _layout(canvas: Canvas, theme: Theme) -> dict[str, Any]:
    projection, window = canvas.projection, canvas.window
    room = [max(int(side / _LETTER_PX), _LEGEND_LETTERS) for side in (canvas.width, canvas.height)]
    xaxis, yaxis = (
        axis_layout(theme, shortened(axis.title, letters), range=list(ends), **axis.ticks(*ends))
        for axis, ends, letters in zip(projection.axes, (window[:2], window[2:]), room, strict=False)
    )
    if projection.equal:
        yaxis["scaleanchor"] = "x"
    hover = {"bgcolor": theme.background, "font": {"color": theme.text}, "align": "left"}
    layout = base_layout(theme, canvas.margin, xaxis=xaxis, yaxis=yaxis, hoverlabel=hover, **legend_layout())
    layout["annotations"] = []
    if canvas.is_map or not projection.titled:
        xaxis["title"] = yaxis["title"] = {"text": ""}
    if canvas.is_map:
        layout["dragmode"] = "pan"
        xaxis["showgrid"] = yaxis["showgrid"] = False
        _add_scale_bar(layout, canvas, theme)
    return layout


def note(text: str, x: float, y: float, xanchor: str = "left", yanchor: str = "top", **look: Any) -> Trace:
    """An annotation. `x` and `y` run from 0 to 1 across the plotting area."""
    return dict(_ON_PAPER, text=text, x=x, y=y, xanchor=xanchor, yanchor=yanchor, showarrow=False, **look)


def _add_scale_bar(layout: dict[str, Any], canvas: Canvas, theme: Theme) -> None:
    left, right, bottom, top = canvas.window
    latitude = float(canvas.projection.axes[1].read(np.array([(bottom + top) / 2]))[0])
    across = np.radians(right - left) * np.cos(np.radians(latitude)) * EARTH_RADIUS
    length, height = round_below(across / 4), _SCALE_BAR_PX / canvas.height
    ends = {"x0": 0.02, "x1": 0.02 + length / across, "y0": height, "y1": height, **_ON_PAPER}
    layout["shapes"] = [{"type": "line", "line": {"color": theme.text, "width": 3}, **ends}]
    # The scale changes with latitude, which shows only on a tall view.
    where = f" at {latitude:.0f}°" if top - bottom > 5 else ""
    words = format_eps(length, "m") + where
    layout["annotations"] = [note(words, 0.02, 0.85 * height, bgcolor=theme.background)]
