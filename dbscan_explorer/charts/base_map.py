"""What lies under the points of a map: land, coasts and borders as one image, and the names of towns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageColor

from dbscan_explorer.charts.axes import Axis
from dbscan_explorer.charts.canvas import Canvas, layout_image
from dbscan_explorer.charts.scatter import Trace, note, trace
from dbscan_explorer.charts.streets import Provider, tiles
from dbscan_explorer.charts.theme import Theme, plain, unpacked
from dbscan_explorer.summary.geometry import towns

_FINENESS = 2  # the image is drawn large, and the browser smooths it
_LATITUDE = Axis("", "latitude")
# Chosen by eye, in pixels: a letter's width, the room kept round a name, and the map's area for each name.
_LETTER_PX, _ROOM_PX, _AREA_A_TOWN = 6.5, (14, 24), 11_000
_TAG_LETTER_PX, _LINE_PX = 9, 15
_FOOT_PX = 40  # at the bottom, kept free of towns for the scale bar and the credit
_TOWNS_TRIED = 1_500


@dataclass(frozen=True, eq=False)
class BaseMap:
    """The map depends only on the window and the theme, so dragging ε neither redraws nor resends it."""

    canvas: Canvas
    theme: Theme
    # Parts of a Plotly layout: the image "land", the annotation "credit", and the images "tiles" of streets.
    ground: dict[str, Any]
    names: np.ndarray  # of the towns to show
    x: np.ndarray
    y: np.ndarray

    def town_names(self, overlay: Sequence[Trace]) -> Trace:
        """The towns' names, except those that a text in `overlay`, such as a cluster's number, covers."""
        scale = self.canvas.width / (self.canvas.window[1] - self.canvas.window[0])
        halves = np.array([len(name) for name in self.names]) * _LETTER_PX / 2
        free = np.ones(len(self.names), bool)
        for tags in (part for part in overlay if "textposition" in part):
            places = unpacked(tags["x"]), unpacked(tags["y"])
            for x, y, text, corner in zip(*places, tags["text"], tags["textposition"], strict=True):
                half = len(text) * _TAG_LETTER_PX / 2
                across = (x - self.x) * scale + (half if "right" in corner else -half)
                up = (y - self.y) * scale - (0 if "top" in corner else _LINE_PX)
                free &= (np.abs(across) > halves + half) | (np.abs(up) > _LINE_PX)
        halo = ", ".join([f"0 0 2px {self.theme.land}"] * 2)
        font = {"color": self.theme.town, "size": 11, "shadow": halo}
        names = {"text": [*map(plain, self.names[free])], "textposition": "top center", "textfont": font}
        marker = {"color": self.theme.town, "size": 3, "symbol": "square"}
        return trace(self.x[free], self.y[free], name="towns", mode="markers+text", marker=marker, **names)


class _Edges(NamedTuple):
    """Every straight piece of a coast or a border, from west to east, in the map's coordinates."""

    west: np.ndarray
    east: np.ndarray  # past 180 for a piece that crosses that meridian
    west_y: np.ndarray
    east_y: np.ndarray
    sides: np.ndarray  # the exclusive or of the numbers of the countries on its two sides; the sea is 0


def base_map(canvas: Canvas, theme: Theme, streets: Provider | None = None) -> BaseMap | None:
    """None unless the canvas shows the globe."""
    if not canvas.is_map:
        return None
    credit = f"{streets.credit if streets else 'Natural Earth'} · GeoNames (CC BY 4.0)"
    look = {"bgcolor": theme.background, "font": {"size": 10}, "opacity": 0.85}
    left, right, bottom, top = canvas.window
    ground = {
        # Plotly draws only one of two images in exactly the same position, and the points are another.
        "land": layout_image(_land(canvas, theme), (left, right + (right - left) * 1e-5, bottom, top)),
        "credit": note(credit, 1, 0, "right", "bottom", **look),
        "tiles": tiles(canvas, streets) if streets else [],
    }
    return BaseMap(canvas, theme, ground, *_towns_in_view(canvas))


@cache
def _edges() -> _Edges:
    with np.load(Path(__file__).parent / "world" / "countries.npz") as file:
        lengths, sides, scale, origin = (file[name] for name in ("lengths", "sides", "scale", "translate"))
        columns, rows = file["steps"].cumsum(axis=1)
    turn = round(360 / scale[0])
    x, y = columns % turn * scale[0] + origin[0], _LATITUDE.position(rows * scale[1] + origin[1])
    firsts = np.delete(np.arange(len(x)), lengths.cumsum() - 1)
    runs_east = (columns[firsts + 1] - columns[firsts]) % turn < turn / 2
    west, east = firsts + ~runs_east, firsts + runs_east
    return _Edges(x[west], x[east] + 360 * (x[east] < x[west]), y[west], y[east], sides.repeat(lengths - 1))


def countries(longitudes: np.ndarray, top: float, bottom: float, height: int) -> np.ndarray:
    """For each pixel a number that stands for its country, or 0 at sea. `longitudes` are the columns'.

    A ray runs down each column from the North Pole, and changes country at every edge that it crosses.
    That needs no polygons, and so no clipping at any zoom and no seam at the 180th meridian.
    """
    edges, order = _edges(), np.argsort((longitudes + 180) % 360)
    rays = (longitudes[order] + 180) % 360 - 180
    rays = np.concatenate([rays, rays + 360])
    first = np.searchsorted(rays, edges.west)
    counts = np.searchsorted(rays, edges.east) - first
    edge = np.repeat(np.arange(len(counts)), counts)
    ray = np.arange(len(edge)) + np.repeat(first - (counts.cumsum() - counts), counts)
    share = (rays[ray] - edges.west[edge]) / (edges.east[edge] - edges.west[edge])
    y = edges.west_y[edge] + share * (edges.east_y[edge] - edges.west_y[edge])
    rows = np.rint((top - y) / (top - bottom) * height).clip(0, height).astype(np.int64)
    changes = np.zeros((height + 1, len(order)), np.uint8)
    np.bitwise_xor.at(changes, (rows, order[ray % len(order)]), edges.sides[edge])
    return np.bitwise_xor.accumulate(changes[:-1])


def _middle(canvas: Canvas) -> float:
    """The data's middle longitude. The world is drawn once around it, since a copy would show no points."""
    return sum(canvas.projection.home[:2]) / 2


def _land(canvas: Canvas, theme: Theme) -> Image.Image:
    left, right, bottom, top = canvas.window
    width, height = canvas.width * _FINENESS, canvas.height * _FINENESS
    longitudes = left + (np.arange(width) + 0.5) * ((right - left) / width)
    numbers = countries(longitudes, top, bottom, height)
    is_land = numbers > 0
    picture = is_land.astype(np.uint8)
    for colour, areas in [(2, numbers), (3, is_land)]:
        picture[1:][areas[1:] != areas[:-1]] = colour
        picture[:, 1:][areas[:, 1:] != areas[:, :-1]] = colour
    picture[:, np.abs(longitudes - _middle(canvas)) > 180] = 4
    image = Image.fromarray(picture)
    colours = (theme.sea, theme.land, theme.border, theme.coast, theme.background)
    image.putpalette([part for colour in colours for part in ImageColor.getrgb(colour)])
    return image


def _towns_in_view(canvas: Canvas) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The largest towns' names and coordinates, leaving out names that would crowd a larger town's."""
    known, (left, right, bottom, top) = towns(), canvas.window
    x = Axis("", "longitude", _middle(canvas) - 180).position(known["longitude"].to_numpy())
    y = _LATITUDE.position(known["latitude"].to_numpy())
    across, up = (x - left) / (right - left) * canvas.width, (y - bottom) / (top - bottom) * canvas.height
    in_view = (across > 0) & (across < canvas.width) & (up > _FOOT_PX) & (up < canvas.height - _ROOM_PX[1])
    tried = np.flatnonzero(in_view)[:_TOWNS_TRIED]
    halves = known["name"].take(tried).str.len().to_numpy() * _LETTER_PX / 2
    across, up = across[tried], up[tried]
    is_free = (across > halves) & (across < canvas.width - halves)
    chosen: list[int] = []
    while is_free.any() and len(chosen) < canvas.width * canvas.height / _AREA_A_TOWN:
        town = is_free.argmax()
        chosen.append(tried[town])
        is_beside = np.abs(across - across[town]) > halves + halves[town] + _ROOM_PX[0]
        is_free &= is_beside | (np.abs(up - up[town]) > _ROOM_PX[1])
    return known["name"].take(chosen).to_numpy(), x[chosen], y[chosen]
