"""A finished picture of a result, for use outside the live chart."""

import numpy as np

from dbscan_explorer.charts.base_map import base_map
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.colours import lone_colours
from dbscan_explorer.charts.first_view import first_view
from dbscan_explorer.charts.hover import HoverTexts
from dbscan_explorer.charts.outlines import ClusterOutlines
from dbscan_explorer.charts.paint import by_labels
from dbscan_explorer.charts.projection import project
from dbscan_explorer.charts.scatter import cluster_tags, scatter
from dbscan_explorer.charts.theme import LIGHT, Figure
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result

_SIZE = (900, 600)


def still_figure(result: Result, names: RowNames | None = None, colours: np.ndarray | None = None) -> Figure:
    features, clustering = result.features, result.clustering
    projection = project(features, *first_view(features, clustering.labels))
    canvas = Canvas(projection, None, _SIZE, pixel_ratio=2)
    colours = lone_colours(features.points, clustering.labels) if colours is None else colours
    base = base_map(canvas, LIGHT)
    overlay = ClusterOutlines.of(result).traces(canvas, colours, LIGHT) if base else []
    overlay.append(cluster_tags(canvas, clustering, LIGHT, names.of(features.rows) if names else None))
    paint = by_labels(clustering, colours, LIGHT)
    describe = HoverTexts(features, clustering, names)
    figure, image = scatter(canvas, paint, LIGHT, markers=True, describe=describe, overlay=overlay)
    figure["layout"] |= {"width": _SIZE[0], "height": _SIZE[1], "images": [image] if image else []}
    if base:
        figure["data"].insert(0, base.town_names(overlay))
        figure["layout"]["images"].insert(0, base.ground["land"])
        figure["layout"]["annotations"].append(base.ground["credit"])
    return figure
