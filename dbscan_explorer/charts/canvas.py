"""The plotting area in pixels: which points are in view, where, and their picture as an image."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from dbscan_explorer.charts.paint import ASSIGNED, BORDER, CORE, NOISE, Paint
from dbscan_explorer.charts.projection import Projection, Window

MARGIN = {"l": 62, "r": 8, "t": 26, "b": 46}
_MAP_MARGIN = MARGIN | {"l": 54, "b": 20}  # its axes need no titles
_UNTITLED_MARGIN = MARGIN | {"l": 28, "b": 22}
_REACH_PX = 12
_LARGEST_PX = 4000
# Markers shrink as the view fills: each pair is (most points in view, diameter in pixels).
_DIAMETERS = ((60, 11), (400, 8), (2_000, 6), (5_000, 5), (20_000, 4), (250_000, 2))
# Below this diameter shapes cannot be made out, and border and noise are paler instead.
_SHAPES_FROM = 4
# A narrower window would have more pixels a unit than a float can hold.
_NARROWEST = 1e-300


@dataclass(frozen=True, eq=False)
class Subset:
    """The only points to draw, such as one group's."""

    mask: np.ndarray


class Canvas:
    def __init__(
        self,
        projection: Projection,
        window: Window | None,
        size: tuple[int, int],
        pixel_ratio: float = 1,
        enlargement: float = 1,
        subset: Subset | None = None,
    ) -> None:
        self.projection, self.size, self.subset = projection, size, subset
        self.is_map = projection.axes[1].kind == "latitude"
        margin = MARGIN if projection.titled else _UNTITLED_MARGIN
        self.margin = margin = _MAP_MARGIN if self.is_map else margin
        self.width = int(np.clip(size[0] - margin["l"] - margin["r"], 10, _LARGEST_PX))
        self.height = int(np.clip(size[1] - margin["t"] - margin["b"], 10, _LARGEST_PX))
        self.window = left, right, bottom, top = self._fitted(window)
        x, y = projection.coordinates[:2]
        inside = (x >= left) & (x <= right) & (y >= bottom) & (y <= top) & self.includes(slice(None))
        self.count = int(np.count_nonzero(inside))
        self.visible: slice | np.ndarray = slice(None) if self.count == len(x) else np.flatnonzero(inside)
        self.diameter = round(enlargement * next((px for most, px in _DIAMETERS if self.count <= most), 1))
        # The image is drawn this many times too large, so that the browser smooths it while shrinking it.
        self.fineness = 2 if self.diameter >= _SHAPES_FROM or (pixel_ratio > 1.4 and self.diameter > 1) else 1
        # The image has a rim, so that a mark at the edge does not wrap round to the other side.
        self.rim = self.diameter * self.fineness
        self.shape = (self.height * self.fineness + 2 * self.rim, self.width * self.fineness + 2 * self.rim)
        columns, rows = self._pixels(x[self.visible], y[self.visible])
        self.pixels = rows.astype(np.int32) * self.shape[1] + columns.astype(np.int32)

    @cached_property
    def points(self) -> np.ndarray:
        """The indices of the points in view."""
        return np.arange(len(self.projection.coordinates[0]))[self.visible]

    def includes(self, points: np.ndarray | slice) -> np.ndarray | bool:
        return self.subset is None or self.subset.mask[points]

    def positions(self, points: np.ndarray | slice | list[int] | int) -> tuple[np.ndarray, np.ndarray]:
        x, y = self.projection.coordinates[:2]
        return x[points], y[points]

    def _fitted(self, window: Window | None) -> Window:
        if not (window and np.isfinite(window).all() and window[0] < window[1] and window[2] < window[3]):
            window = self.projection.window_around(self.subset.mask) if self.subset else self.projection.home
        (left, right), (bottom, top) = _wide_enough(*window[:2]), _wide_enough(*window[2:])
        if not self.projection.equal:
            return left, right, bottom, top
        unit = max((right - left) / self.width, (top - bottom) / self.height) / 2
        x, y = (left + right) / 2, (bottom + top) / 2
        return x - unit * self.width, x + unit * self.width, y - unit * self.height, y + unit * self.height

    def _pixels(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left, right, bottom, top = self.window
        across = self.width * self.fineness / (right - left)
        down = self.height * self.fineness / (top - bottom)
        return (x - left) * across + self.rim, (top - y) * down + self.rim

    def point_at(self, x: float, y: float) -> int | None:
        """The point nearest to a click, if one is within reach."""
        column, row = self._pixels(np.float64(x), np.float64(y))  # type: ignore[arg-type]
        reach = _REACH_PX * self.fineness
        band = (self.pixels >= (row - reach) * self.shape[1]) & (self.pixels < (row + reach) * self.shape[1])
        near = self.points[band]
        columns, rows = self._pixels(*self.positions(near))
        gaps = np.hypot(columns - column, rows - row)
        return int(near[gaps.argmin()]) if len(near) and gaps.min() <= reach else None

    def points_within(self, path: Sequence[tuple[float, float]]) -> np.ndarray:
        """The points in view that a lasso encloses."""
        mask = Image.new("1", self.shape[::-1])
        if len(path) > 2:
            ImageDraw.Draw(mask).polygon(np.column_stack(self._pixels(*np.array(path).T)).ravel().tolist(), 1)
        return self.points[np.asarray(mask).ravel()[self.pixels]]

    def image(self, paint: Paint, pixels: np.ndarray | None = None) -> dict[str, object]:
        """The points in view as an image for Plotly. Given `pixels`, `paint` has a code for each pixel."""
        picture = Image.fromarray(self.grid(paint, pixels))
        if paint.line:
            path = (np.column_stack(self._pixels(*paint.line)) - self.rim).clip(-1e5, 1e5)
            pen, ends = ImageDraw.Draw(picture), np.hstack([path[:-1], path[1:]])
            for piece in ends[~np.isnan(ends).any(axis=1)].tolist():
                pen.line(piece, len(paint.styles), 2 * self.fineness)
        colours = []
        for style in paint.styles:
            pale = self.diameter < _SHAPES_FROM and style.symbol != CORE
            colours.append((style.colour, round(style.opacity * (140 if pale else 255))))
        return layout_image(with_palette(picture, colours), self.window)

    def grid(self, paint: Paint, pixels: np.ndarray | None = None) -> np.ndarray:
        """For each pixel, 1 + the code of the topmost style on it, or 0."""
        pixels, shown = (self.pixels, self.visible) if pixels is None else (pixels, slice(None))
        codes = paint.codes[shown] + np.uint8(1)
        grid = np.zeros(self.shape[0] * self.shape[1], np.uint8)
        if self.diameter >= _SHAPES_FROM:
            for symbol in (NOISE, BORDER, CORE, ASSIGNED):
                own = np.array([False, *(style.symbol == symbol for style in paint.styles)])[codes]
                rows, columns = _stamp(symbol, self.diameter, self.fineness)
                spots = pixels[own, None] + (rows * self.shape[1] + columns).astype(np.int32)
                np.maximum.at(grid, spots.ravel(), codes[own].repeat(len(rows)))
        else:
            # With many points, it is quicker to set one pixel each and then thicken the whole grid.
            np.maximum.at(grid, pixels, codes)
            dots = grid.copy()
            rows, columns = _stamp(CORE, self.diameter, self.fineness)
            for shift in rows * self.shape[1] + columns:
                np.maximum(grid, np.roll(dots, shift), out=grid)
        return grid.reshape(self.shape)[self.rim : -self.rim, self.rim : -self.rim]


def _wide_enough(low: float, high: float) -> tuple[float, float]:
    return (low, high) if high - low >= _NARROWEST else (low - _NARROWEST, high + _NARROWEST)


def with_palette(picture: Image.Image, colours: Sequence[tuple[str, int]]) -> Image.Image:
    """Makes the code 0 clear, and gives the next codes these colours, each with its opacity out of 255."""
    parts = [part for colour, opacity in colours for part in (*ImageColor.getrgb(colour), opacity)]
    picture.putpalette([0, 0, 0, 0, *parts], "RGBA")
    return picture


def data_url(picture: Image.Image) -> str:
    file = io.BytesIO()
    # Run-length coding suits these pictures, and is several times quicker than zlib's search.
    picture.save(file, "PNG", bits=8, compress_level=1, compress_type=3)
    return "data:image/png;base64," + base64.b64encode(file.getbuffer()).decode()


def layout_image(picture: Image.Image, window: Window) -> dict[str, object]:
    """The picture as Plotly's layout takes it, stretched over `window` under the axes."""
    return image_over(data_url(picture), window)


def image_over(source: str, window: Window) -> dict[str, object]:
    left, right, bottom, top = window
    position = {"x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
    return {"source": source, **position, "xref": "x", "yref": "y", "sizing": "stretch", "layer": "below"}


def stroke_px(diameter: float) -> float:
    """The width of an open marker's outline."""
    return 1.2 if diameter <= 11 else diameter / 6


@cache
def _stamp(symbol: str, diameter: int, fineness: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixels of a marker, as offsets from its point."""
    side = diameter * fineness
    rows, columns = np.mgrid[-side : side + 1, -side : side + 1]
    # An even side has no middle pixel.
    y, x = (np.array([rows, columns]) - (0.5 if diameter < _SHAPES_FROM and side % 2 == 0 else 0)) / fineness
    radius, half_stroke = np.hypot(x, y), stroke_px(diameter) / 2
    if symbol == CORE:
        inked = radius < diameter / 2
    elif symbol == BORDER:
        inked = np.abs(radius - (diameter - stroke_px(diameter)) / 2) < half_stroke
    elif symbol == ASSIGNED:
        inked = (np.minimum(np.abs(x), np.abs(y)) < half_stroke) & (radius < diameter * 0.62)
    else:
        inked = (np.abs(np.abs(x) - np.abs(y)) < half_stroke * np.sqrt(2)) & (radius < diameter * 0.62)
    return rows[inked], columns[inked]
