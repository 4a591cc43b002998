"""Made-up data in the plane, each shape about ten units across."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

FEWEST_POINTS, MOST_POINTS = 10, 2_000_000


def _polar(radius: np.ndarray | float, angle: np.ndarray) -> np.ndarray:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _ring(rng: Generator, size: int) -> np.ndarray:
    inner = size // 3
    ring = _polar(rng.normal(4, 0.2, size - inner), rng.uniform(0, 2 * np.pi, size - inner))
    return np.vstack([ring, rng.normal(0, 0.6, (inner, 2))])


def _blobs(rng: Generator, size: int) -> np.ndarray:
    centres = _polar(rng.uniform(2.8, 4, 4), np.arange(4) * np.pi / 2 + rng.uniform(0, 2 * np.pi))
    return centres[np.arange(size) % 4] + rng.normal(0, 0.5, (size, 2))


def _moons(rng: Generator, size: int) -> np.ndarray:
    side = np.where(np.arange(size) % 2, -1, 1)[:, None]
    moon = _polar(3.2, rng.uniform(0, np.pi, size)) - [1.6, 0.7]
    return side * moon + rng.normal(0, 0.17, (size, 2))


def _spirals(rng: Generator, size: int) -> np.ndarray:
    # The square root spreads the points evenly along each arm.
    turn = np.sqrt(rng.uniform(0.03, 1, size))
    return _polar(5 * turn, 3 * np.pi * turn + np.pi * (np.arange(size) % 2)) + rng.normal(0, 0.1, (size, 2))


def _densities(rng: Generator, size: int) -> np.ndarray:
    group = np.arange(size) % 3
    centres, spreads = np.array([[-3.4, 0.45], [-3.4, -0.45], [2, 0]]), np.array([[0.13], [0.13], [1.4]])
    return centres[group] + spreads[group] * rng.normal(size=(size, 2))


def _uniform(rng: Generator, size: int) -> np.ndarray:
    return rng.uniform(-5, 5, (size, 2))


SHAPES: dict[str, tuple[str, Callable[[Generator, int], np.ndarray]]] = {
    "ring": ("Ring around a blob", _ring),
    "blobs": ("Blobs", _blobs),
    "moons": ("Moons", _moons),
    "spirals": ("Spirals", _spirals),
    "densities": ("Unequal densities", _densities),
    "uniform": ("Uniform noise", _uniform),
}


def generate(shape: str, size: int, noise: float, seed: int) -> np.ndarray:
    """`size` points in random order, of which the share `noise` is scattered evenly over the picture."""
    rng = np.random.default_rng(seed)
    strays = round(size * noise)
    points = np.vstack([SHAPES[shape][1](rng, size - strays), _uniform(rng, strays)])
    return points[rng.permutation(size)].round(5)
