"""Tiny pictures of results, without axes: for the suggestions, and for the gallery of examples."""

from dataclasses import replace

import numpy as np
from PIL import Image

from dbscan_core import estimate_seconds
from dbscan_explorer.charts.canvas import with_palette
from dbscan_explorer.charts.colours import matching_palette
from dbscan_explorer.charts.projection import Projection
from dbscan_explorer.charts.sweep import Coloured, Sweep, single_fit
from dbscan_explorer.charts.theme import Theme
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.recipe import Recipe

_WIDTH, _HEIGHT, _RIM = 128, 88, 4  # twice the size on screen
_MOST_POINTS = 4_000
_NOISE_OPACITY = 130
# With a hierarchy, a thumbnail has the colours that a click will bring. One is built only if this quick.
_HIERARCHY_SECONDS = 0.5


def sample_codes(coloured: Coloured) -> bytes:
    """For each point of a fixed sample, 1 for noise, or 2 + its colour's index in the palette."""
    labels = coloured.result.clustering.labels
    codes = np.append(coloured.colours + 2, 1).astype(np.uint8)
    return codes[labels[sample_of(len(labels), _MOST_POINTS)]].tobytes()


def recoloured(coloured: Coloured, earlier: bytes) -> Coloured:
    """With its colours exchanged, so that it looks most like a picture with the `earlier` sample codes."""
    if not earlier:
        return coloured
    before, now = np.frombuffer(earlier, np.int8) - 2, np.frombuffer(sample_codes(coloured), np.int8) - 2
    both = (before >= 0) & (now >= 0)
    return replace(coloured, colours=matching_palette(before[both], now[both])[coloured.colours])


def codes_for(features: Features, recipe: Recipe) -> bytes:
    if estimate_seconds(*features.points.shape) > _HIERARCHY_SECONDS:
        return sample_codes(single_fit(features, recipe))
    return sample_codes(Sweep.build(features, recipe.min_points).at(recipe))


def thumbnail(projection: Projection, codes: bytes, theme: Theme) -> Image.Image:
    """`codes` are `sample_codes` of the same points. The background is clear."""
    sample = sample_of(len(projection.coordinates[0]), _MOST_POINTS)
    points = np.column_stack([positions[sample] for positions in projection.coordinates[:2]]).astype(float)
    low, high, size = points.min(axis=0), points.max(axis=0), np.array([_WIDTH, _HEIGHT])
    per_pixel = np.maximum((high - low) / (size - 2 * _RIM), np.finfo(float).tiny)
    pixels = (points - (low + high) / 2) / (per_pixel.max() if projection.equal else per_pixel) * [1, -1]
    columns, rows = (pixels + size / 2).astype(int).clip(_RIM, size - _RIM).T
    grid, own = np.zeros((_HEIGHT, _WIDTH), np.uint8), np.frombuffer(codes, np.uint8)
    for down, across in np.ndindex(3, 3):
        # Noise gets smaller dots, so that a small cluster shows among it.
        inked = own if max(down, across) < 2 else own * (own > 1)
        np.maximum.at(grid, (rows + down - 1, columns + across - 1), inked)
    colours = [(theme.noise, _NOISE_OPACITY), *((colour, 255) for colour in theme.clusters)]
    return with_palette(Image.fromarray(grid), colours)
