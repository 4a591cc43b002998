"""A finished picture of a result, for use outside the live chart."""

import numpy as np

from dbscan_explorer.charts.base_map import base_map
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.colours import lone_colours
from dbscan_explorer.charts.first_view import first_view
from dbscan_explorer.charts.hover import HoverTexts
from dbscan_explorer.charts.outlines import ClusterOutlines
from dbscan_explorer.charts.over_time import bands, over_time, with_all_rows
from dbscan_explorer.charts.projection import Projection, project
from dbscan_explorer.charts.scatter import Trace, cluster_tags, scatter
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.charts.theme import LIGHT, Figure
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.episodes import episodes_of

_SIZE, _SIZE_OVER_TIME = (900, 600), (900, 320)


def still_figure(
    result: Result,
    names: RowNames | None = None,
    colours: np.ndarray | None = None,
    projection: Projection | None = None,
) -> Figure:
    features, clustering = result.features, result.clustering
    projection = projection or project(features, *first_view(features, clustering.labels))
    if len(projection.axes) > 2:  # a page is flat
        projection = project(features, "columns", projection.columns)
    canvas = Canvas(projection, None, _SIZE, pixel_ratio=2)
    colours = lone_colours(features.points, clustering.labels) if colours is None else colours
    base = base_map(canvas, LIGHT)
    overlay = ClusterOutlines.of(result).traces(canvas, colours, LIGHT) if base else []
    figure = _drawn(Coloured(result, colours), names, canvas, overlay)
    if base:
        figure["data"].insert(0, base.town_names(overlay))
        figure["layout"]["images"].insert(0, base.ground["land"])
        figure["layout"]["annotations"].append(base.ground["credit"])
    return figure


def time_figure(result: Result, names: RowNames | None, colours: np.ndarray, plotted: str) -> Figure:
    features = result.features
    canvas = Canvas(over_time(features, plotted), None, _SIZE_OVER_TIME, pixel_ratio=2)
    overlay = bands(canvas, features, episodes_of(features))
    return _drawn(with_all_rows(Coloured(result, colours)), names, canvas, overlay)


def _drawn(shown: Coloured, names: RowNames | None, canvas: Canvas, overlay: list[Trace]) -> Figure:
    """The clusters' tags are added to the `overlay`."""
    features, clustering = shown.result.features, shown.result.clustering
    overlay.append(cluster_tags(canvas, shown.result, LIGHT, names.of(features.rows) if names else None))
    paint, describe = shown.paint(LIGHT), HoverTexts(features, clustering, names)
    figure, image = scatter(canvas, paint, LIGHT, markers=True, describe=describe, overlay=overlay)
    width, height = canvas.size
    figure["layout"] |= {"width": width, "height": height, "images": [image] if image else []}
    return figure
