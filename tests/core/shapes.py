"""Small seeded data sets, each hard in its own way."""

import numpy as np


def blobs(rng, rows, columns):
    centres = rng.uniform(0, 12, (4, columns))
    points = centres[rng.integers(0, 4, rows)] + rng.normal(size=(rows, columns))
    return np.where(rng.random((rows, 1)) < 0.1, rng.uniform(0, 12, points.shape), points)


def lattice(rng, rows, columns):
    """Nearly every distance is tied."""
    return rng.integers(1, 3 + int(rows ** (1 / columns)), (rows, columns)).astype(float)


def tenths(rng, rows, columns):
    """Ties on paper, which rounding breaks either way."""
    return lattice(rng, rows, columns) / 10


def duplicates(rng, rows, columns):
    return blobs(rng, 12, columns)[rng.geometric(0.3, rows) % 12]


def timestamps(rng, rows, columns):
    return 1.7e12 + lattice(rng, rows, columns)


def outliers(rng, rows, columns):
    points = blobs(rng, rows, columns)
    points[::50] *= 10.0 ** rng.integers(3, 30, (len(points[::50]), 1))
    return points


def line(rng, rows, columns):
    return np.outer(1 + rng.exponential(size=rows).cumsum(), np.ones(columns))


def many_scales(rng, rows, columns):
    return rng.normal(size=(rows, columns)) * 2.0 ** rng.integers(-40, 40, (rows, 1))


def sparse(rng, rows, columns):
    """Mostly one repeated row, as with rare categories."""
    return 1.0 + (rng.random((rows, columns)) < 0.03)


SHAPES = [blobs, lattice, tenths, duplicates, timestamps, outliers, line, many_scales, sparse]
