"""The picture of large data during a drag of ε, at a cost that follows the pixels and not the rows.

A pixel shows its first row to turn core or, until then, its first row to stop being noise. So it is core,
border or noise just as at rest. Only its colour can differ, where it touches more than one cluster.
"""

from dataclasses import dataclass, replace

import numpy as np

from dbscan_core.parallel import kernel
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.colours import Lineages
from dbscan_explorer.charts.paint import Paint, cluster_codes
from dbscan_explorer.charts.theme import PALETTE_SIZE


@dataclass(frozen=True, eq=False)
class Thresholds:
    """By row: the radii from which it is core and from which it is not noise, with its lineage at each."""

    core: np.ndarray
    core_lineages: np.ndarray
    join: np.ndarray
    join_lineages: np.ndarray
    lineages: Lineages


@dataclass(frozen=True, eq=False)
class PreviewPaint(Paint):
    """The clusters at one radius. Its `codes` are made only if a preview will not do."""

    thresholds: Thresholds | None = None
    radius: float = 0.0


class Preview:
    def __init__(self, canvas: Canvas, rows: Thresholds) -> None:
        self.canvas, self.lineages = canvas, rows.lineages
        first_core, first_joined = (_first_rows(canvas, radii) for radii in (rows.core, rows.join))
        self.pixels = np.flatnonzero(first_core >= 0)
        core, joined = first_core[self.pixels], first_joined[self.pixels]
        self.core, self.core_lineages = rows.core[core], rows.core_lineages[core]
        self.join, self.join_lineages = rows.join[joined], rows.join_lineages[joined]

    def paint(self, paint: PreviewPaint) -> Paint:
        """A code for each of `pixels`."""
        is_core, joined = self.core <= paint.radius, self.join <= paint.radius
        colours = np.full(len(joined), -1, np.int8)
        lineages = np.where(is_core, self.core_lineages, self.join_lineages)[joined]
        colours[joined] = self.lineages.colours_at(lineages, paint.radius)
        return replace(paint, codes=cluster_codes(colours, is_core, np.arange(PALETTE_SIZE)))

    def image(self, paint: PreviewPaint) -> dict[str, object]:
        return self.canvas.image(self.paint(paint), self.pixels)


def _first_rows(canvas: Canvas, radii: np.ndarray) -> np.ndarray:
    """For each pixel its row with the least radius, or -1."""
    size = canvas.shape[0] * canvas.shape[1]
    rows = np.full(size, -1)
    _keep_least(canvas.pixels, canvas.points, radii, np.empty(size), rows)
    return rows


@kernel
def _keep_least(
    pixels: np.ndarray, points: np.ndarray, radii: np.ndarray, least: np.ndarray, rows: np.ndarray
) -> None:
    least[:] = np.inf
    for index in range(len(points)):
        pixel, radius = pixels[index], radii[points[index]]
        if radius <= least[pixel]:
            least[pixel], rows[pixel] = radius, points[index]
