"""The outlines of the clusters on a map."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ImageColor

from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.scatter import Trace, trace
from dbscan_explorer.charts.theme import Theme
from dbscan_explorer.result import Result
from dbscan_explorer.summary.geometry import outlines
from dbscan_explorer.summary.members import Members
from dbscan_explorer.summary.places import place_table

_MOST_OUTLINES = 300  # only the widest are drawn, since more would slow the browser and hide the points
_NARROWEST_PX = 10  # a narrower outline would be hidden by the markers
_NARROWEST_RING_PX, _WIDEST_RING_PX = 6, 56


@dataclass(frozen=True, eq=False)
class ClusterOutlines:
    shapes: np.ndarray  # shapely's, in degrees
    points: np.ndarray  # one point of each cluster
    # A row for each place of stops: its latitude, its longitude and its share of the most hours.
    places: np.ndarray

    @classmethod
    def of(cls, result: Result) -> "ClusterOutlines":
        members = Members(result)
        places = np.empty((0, 3))
        if result.method.on_tracks and len(members.sizes):
            table = place_table(result)
            places = np.column_stack([table.iloc[:, -2:], table["total stay"] / table["total stay"].max()])
        return cls(outlines(members), members.order[members.starts], places)

    def traces(self, canvas: Canvas, colours: np.ndarray, theme: Theme) -> list[Trace]:
        """One trace for each colour. `colours` has each cluster's index in the palette."""
        import shapely

        (across, up), (left, right, bottom, top) = canvas.projection.axes, canvas.window
        west, south, east, north = shapely.bounds(self.shapes).T
        south, north = up.position(south), up.position(north)
        turns = across.position(west) - west
        # A cluster that the map's edge cuts in two gets no outline.
        is_shown = (east + turns > left) & (west + turns < right) & (east + turns <= across.seam + 360)
        is_shown &= (north > bottom) & (south < top) & canvas.includes(self.points)
        pixels = np.maximum(east - west, north - south) / (right - left) * canvas.width * is_shown
        shown = np.argsort(-pixels, kind="stable")[:_MOST_OUTLINES]
        paths: dict[str, list[np.ndarray]] = {}
        for cluster in shown[pixels[shown] >= _NARROWEST_PX]:
            # Mercator bends a long edge, so it is drawn in pieces.
            shape = shapely.segmentize(self.shapes[cluster], max((north[cluster] - south[cluster]) / 8, 1))
            x, y = _path(shape).T
            path = paths.setdefault(theme.clusters[colours[cluster]], [])
            path += [np.array([x + turns[cluster], up.position(y)]), np.full((2, 1), np.nan)]
        rings = [self._rings(canvas, theme)] if len(self.places) else []
        return [*(_filled(np.hstack(path), colour) for colour, path in paths.items()), *rings]

    def _rings(self, canvas: Canvas, theme: Theme) -> Trace:
        """The places, whose areas are in proportion to their hours."""
        (across, up), (left, right, bottom, top) = canvas.projection.axes, canvas.window
        x, y = across.position(self.places[:, 1]), up.position(self.places[:, 0])
        shown = np.flatnonzero((left < x) & (x < right) & (bottom < y) & (y < top))[:_MOST_OUTLINES]
        sizes = np.maximum(_WIDEST_RING_PX * np.sqrt(self.places[shown, 2]), _NARROWEST_RING_PX)
        ring = {"symbol": "circle-open", "color": theme.text, "line": {"width": 1}, "opacity": 0.55}
        marker = ring | {"size": sizes.round(1).tolist()}
        return trace(x[shown], y[shown], mode="markers", marker=marker, name="places")


def _path(shape: Any) -> np.ndarray:
    """A shape's corners, with a gap before each hole. Holes run the other way round, and so stay empty."""
    import shapely

    rings = shapely.get_rings(shapely.orient_polygons(shape)).tolist() or [shape]
    return np.vstack([part for ring in rings for part in (shapely.get_coordinates(ring), [np.nan] * 2)][:-1])


def _filled(path: np.ndarray, colour: str) -> Trace:
    tint = "rgba({}, {}, {}, 0.1)".format(*ImageColor.getrgb(colour))
    line = {"color": colour, "width": 1.2, "simplify": False}
    return trace(path[0], path[1], mode="lines", line=line, fill="toself", fillcolor=tint)
