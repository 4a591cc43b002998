"""Families of labelled point sets, for judging suggestions. The label -1 is noise."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from dbscan_core import Constraints

Constrained = tuple[np.ndarray, np.ndarray, Constraints]
Labelled = tuple[np.ndarray, np.ndarray]


def stack(parts: list[np.ndarray]) -> Labelled:
    return np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def with_noise(rng: Generator, data: Labelled, share: float) -> Labelled:
    points, labels = data
    noise = rng.uniform(points.min(0), points.max(0), (int(share * len(points)), points.shape[1]))
    return np.vstack([points, noise]), np.append(labels, np.full(len(noise), -1))


def centres(rng: Generator, radii: np.ndarray, columns: int = 2, slack: float = 1.4) -> np.ndarray:
    """Each ball is placed next to an earlier one and overlaps none."""
    placed = [np.zeros(columns)]
    while len(placed) < len(radii):
        new, old = len(placed), rng.integers(len(placed))
        step = rng.normal(size=columns)
        at = placed[old] + step / np.linalg.norm(step) * (radii[old] + radii[new]) * rng.uniform(1, slack)
        if (np.linalg.norm(np.array(placed) - at, axis=1) >= radii[:new] + radii[new]).all():
            placed.append(at)
    return np.array(placed)


def gaussians(
    rng: Generator, sizes: np.ndarray, spreads: np.ndarray, apart: float, columns: int = 2
) -> Labelled:
    """Slightly oval blobs, whose centres are at least `apart` standard deviations from each other."""
    parts = []
    for at, size, spread in zip(centres(rng, spreads * apart / 2, columns), sizes, spreads, strict=True):
        turn = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
        parts.append(at + rng.normal(size=(size, columns)) * spread * rng.uniform(0.7, 1.1, columns) @ turn)
    return stack(parts)


def alike(rng: Generator, count: int, size: int, apart: float, columns: int = 2) -> Labelled:
    sizes = (size * rng.uniform(0.8, 1.2, count)).astype(int)
    return gaussians(rng, sizes, rng.uniform(0.9, 1.1, count), apart, columns)


def disc(unit_square: np.ndarray) -> np.ndarray:
    square = 2 * unit_square - 1
    return square[np.hypot(*square.T) < 1]


def arc(rng: Generator, size: int, radius: float, width: float, turns: float = 1) -> np.ndarray:
    angle = 2 * np.pi * (rng.random() + rng.uniform(0, turns, size))
    return (radius + rng.uniform(-width, width, (size, 1))) * np.c_[np.cos(angle), np.sin(angle)]


def separate(rng: Generator) -> Labelled:
    return alike(rng, rng.integers(2, 9), rng.integers(50, 500), rng.uniform(6, 12), rng.integers(2, 4))


def touching(rng: Generator) -> Labelled:
    return alike(rng, rng.integers(2, 7), rng.integers(100, 1200), rng.uniform(2.8, 4.5), rng.integers(2, 4))


def many(rng: Generator) -> Labelled:
    return alike(rng, rng.integers(15, 51), rng.integers(50, 180), rng.uniform(3.8, 6))


def many_overlapping(rng: Generator) -> Labelled:
    return alike(rng, rng.integers(15, 25), rng.integers(200, 380), rng.uniform(2.7, 3.8))


def unequal_sizes(rng: Generator) -> Labelled:
    sizes = np.r_[rng.integers(800, 2200, rng.integers(1, 4)), rng.integers(30, 150, rng.integers(2, 6))]
    return gaussians(rng, sizes, sizes ** rng.uniform(-0.2, 0.4), rng.uniform(5, 9))


def unequal_density(rng: Generator) -> Labelled:
    count = rng.integers(3, 7)
    return gaussians(rng, rng.integers(60, 400, count), 5 ** rng.random(count), rng.uniform(4.5, 7))


def few_rows(rng: Generator) -> Labelled:
    return alike(rng, rng.integers(2, 6), rng.integers(20, 60), rng.uniform(3.5, 7), rng.integers(2, 5))


def many_columns(rng: Generator) -> Labelled:
    columns = rng.choice([8, 16, 32, 64])
    return alike(rng, rng.integers(3, 11), rng.integers(60, 250), rng.uniform(5, 8) + columns / 16, columns)


def shapes_in_noise(rng: Generator) -> Labelled:
    radii = rng.uniform(0.7, 1.5, rng.integers(4, 9))
    density, parts = rng.uniform(100, 350), []
    for at, radius in zip(centres(rng, radii * 1.08, slack=1.1), radii, strict=True):
        size, turns = int(density * radius**2 * np.pi), rng.uniform(0.5, 1)
        filled = radius * disc(rng.random((size, 2))) * [1, rng.uniform(0.7, 1)]
        bent = arc(rng, int(size * 0.6 * turns), 0.82 * radius, 0.18 * radius, turns)
        parts.append(at + (filled if rng.random() < 0.4 else bent))
    return with_noise(rng, stack(parts), rng.uniform(0.05, 0.25))


def rings(rng: Generator) -> Labelled:
    size, width = rng.integers(250, 900), rng.uniform(0.02, 0.25)
    return stack([arc(rng, size, radius + 1, width) for radius in range(rng.integers(2, 5))])


def spirals(rng: Generator) -> Labelled:
    arms, size, turns = rng.integers(2, 4), rng.integers(300, 900), rng.uniform(0.8, 1.6)
    parts = []
    for arm in range(arms):
        along = rng.uniform(0.15, 1, size)
        angle = 2 * np.pi * (along * turns + arm / arms)
        line = along[:, None] * np.c_[np.cos(angle), np.sin(angle)]
        parts.append(line + rng.normal(0, rng.uniform(0.03, 0.12) / (arms * turns), (size, 2)))
    return stack(parts)


def even_discs(rng: Generator) -> Labelled:
    """Evenly filled, as if drawn by hand, and all but touching."""
    radii, density = rng.uniform(0.6, 1.5, rng.integers(2, 7)), rng.uniform(100, 250)
    parts = []
    for at, radius in zip(centres(rng, radii * 1.03, slack=1.15), radii, strict=True):
        side = int(radius * density**0.5)
        cells = np.indices((side, side)).reshape(2, -1).T
        parts.append(at + radius * disc((cells + 0.5 + rng.uniform(-0.3, 0.3, cells.shape)) / side))
    return stack(parts)


def slabs(rng: Generator) -> Labelled:
    """Uniform rectangles, side by side across narrow gaps."""
    size, length = rng.integers(200, 900), rng.uniform(1, 5)
    gap = rng.uniform(2, 4) * (length / size) ** 0.5
    return stack(
        [rng.random((size, 2)) * [length, 1] + [0, i * (1 + gap)] for i in range(rng.integers(2, 5))]
    )


def walks(rng: Generator) -> Labelled:
    """Random walks, which are lumpy at every scale."""
    paths = [rng.normal(size=(rng.integers(300, 900), 2)).cumsum(0) for _ in range(rng.integers(2, 6))]
    paths = [path - path.mean(0) for path in paths]
    radii = np.array([np.hypot(*path.T).max() for path in paths])
    return stack([path + at for path, at in zip(paths, centres(rng, radii), strict=True)])


def small_shapes(rng: Generator) -> Labelled:
    """A few hundred points: a blob or two inside a broad, sparser arc."""
    blobs, labels = alike(rng, rng.integers(1, 3), rng.integers(60, 150), rng.uniform(4, 6))
    blobs -= blobs.mean(0)
    radius = np.hypot(*blobs.T).max() * rng.uniform(1.1, 1.5)
    around = arc(rng, rng.integers(100, 250), radius, 0.15 * radius, rng.uniform(0.4, 1))
    return np.vstack([blobs, around]), np.append(labels, np.full(len(around), 2))


def no_clusters(rng: Generator) -> Labelled:
    draw = [rng.normal, rng.uniform, rng.exponential, rng.laplace][rng.integers(4)]
    return stack([draw(size=(int(50 * 100 ** rng.random()), rng.choice([1, 2, 2, 3, 6, 12])))])


def moons(rng: Generator) -> Labelled:
    size, blur = rng.integers(100, 1000), rng.uniform(0.04, 0.14)
    angles = rng.uniform(0, np.pi, (2, size))
    upper, lower = (np.c_[np.cos(angle), np.sin(angle)] for angle in angles)
    return stack([half + rng.normal(0, blur, (size, 2)) for half in (upper, [1, 0.5] - lower)])


def heavy_tails(rng: Generator) -> Labelled:
    at = centres(rng, np.full(rng.integers(3, 20), rng.uniform(2.5, 5)))
    sizes = rng.integers(100, 400, len(at))
    blobs = [rng.normal(size=(size, 2)) / np.sqrt(rng.chisquare(3, (size, 1)) / 3) for size in sizes]
    return stack([blob + centre for blob, centre in zip(blobs, at, strict=True)])


def stripes(rng: Generator) -> Labelled:
    """Long, parallel, blurred ovals."""
    size, length, apart = rng.integers(200, 1500), rng.uniform(4, 20), rng.uniform(4, 7)
    return stack([rng.normal([0, i * apart], [length, 1], (size, 2)) for i in range(rng.integers(2, 6))])


def blob_grid(rng: Generator) -> Labelled:
    side, size, apart = rng.integers(4, 8), rng.integers(40, 200), rng.uniform(3.5, 5.5)
    return stack([rng.normal(apart * np.array(at), 1, (size, 2)) for at in np.ndindex(side, side)])


def long_tail_of_sizes(rng: Generator) -> Labelled:
    sizes = rng.integers(1000, 3000) // np.arange(1, rng.integers(8, 40))
    return with_noise(rng, gaussians(rng, sizes, sizes**0.4, rng.uniform(4.5, 7)), 0.02)


def shells(rng: Generator) -> Labelled:
    """A dense ball inside one or two sparse spheres."""
    size = rng.integers(300, 1200)
    parts = [rng.normal(0, 0.12, (size, 3))]
    for radius in range(1, rng.integers(2, 4)):
        way = rng.normal(size=(size, 3))
        parts.append(way / np.linalg.norm(way, axis=1, keepdims=True) * rng.normal(radius, 0.05, (size, 1)))
    return stack(parts)


def bridged(rng: Generator) -> Labelled:
    """A row of discs, joined by thin lines of noise."""
    count, size, step = rng.integers(2, 6), rng.integers(200, 1000), rng.uniform(2.3, 3.5)
    points, labels = stack([disc(rng.random((size, 2))) + np.array([i * step, 0]) for i in range(count)])
    along = rng.uniform(1, step - 1, size // 40 * (count - 1))
    bridges = np.c_[along + step * rng.integers(count - 1, size=len(along)), rng.normal(0, 0.03, len(along))]
    return np.vstack([points, bridges]), np.append(labels, np.full(len(bridges), -1))


def whole_numbers(rng: Generator) -> Labelled:
    points, labels = alike(rng, rng.integers(2, 12), rng.integers(100, 800), rng.uniform(3.5, 7))
    return np.round(points * rng.uniform(1.5, 5)), labels


def dotted(rng: Generator, reach: float, step: float) -> np.ndarray:
    """A square dotted about evenly, as by hand."""
    cells = np.mgrid[-reach:reach:step, -reach:reach:step].reshape(2, -1).T
    return cells + step * rng.uniform(-0.4, 0.4, cells.shape)


def necks(rng: Generator) -> Labelled:
    """Evenly filled discs, some of them joined by a neck."""
    radii = rng.uniform(0.6, 1.5, rng.integers(2, 7))
    at = centres(rng, radii * 1.12, slack=1.2)
    points = dotted(rng, np.abs(at).max() + 2, rng.uniform(0.11, 0.2))
    beyond = np.linalg.norm(points[:, None] - at, axis=2) - radii
    two_nearest = np.sort(beyond, axis=1)[:, :2]
    kept = (two_nearest[:, 0] < 0) | (two_nearest.sum(axis=1) < rng.uniform(0.25, 0.4))
    return points[kept], beyond.argmin(axis=1)[kept]


def cupped(rng: Generator) -> Labelled:
    """A few hundred points dotted by hand: a disc, and a thick arc around part of it."""
    points = dotted(rng, 3, rng.uniform(0.14, 0.22))
    radius, gap = np.hypot(*points.T), rng.uniform(0.15, 0.5)
    cup = (abs(radius - 1.45 - gap) < 0.45) & (points[:, 1] < rng.uniform(-0.7, 1) * radius)
    return stack([points[radius < 1], points[cup]])


def core_in_halo(rng: Generator) -> Labelled:
    """A dense blob inside a broad, sparse one, and perhaps another beside them."""
    size, columns = rng.integers(100, 500), rng.integers(2, 4)
    core, halo, other = rng.normal(size=(3, size, columns))
    return stack([core * rng.uniform(0.05, 0.2), halo, other * 0.4 + 3][: rng.integers(2, 4)])


def outliers(rng: Generator) -> Labelled:
    """Small blobs, with a few rows and knots of rows far away."""
    points, labels = alike(rng, rng.integers(2, 5), rng.integers(40, 200), rng.uniform(4, 8))
    far = rng.normal(points.mean(0), 5 * points.std(0).max(), (rng.integers(2, 7), 2))
    far = np.repeat(far, rng.integers(1, 5, len(far)), axis=0)
    return np.vstack([points, rng.normal(far, 0.5)]), np.append(labels, np.full(len(far), -1))


def waves(rng: Generator) -> Labelled:
    """Thin wavy lines, one above another, of unequal density."""
    parts, blur = [], rng.uniform(0.01, 0.12)
    for line in range(rng.integers(2, 6)):
        along = rng.uniform(0, 6, rng.integers(80, 300))
        parts.append(rng.normal(np.c_[along, 0.6 * np.sin(1.5 * along) + 1.2 * line], blur))
    return stack(parts)


def mixed(rng: Generator) -> Labelled:
    """A few hundred points in bars, discs and blobs, each with a density of its own."""
    radii = rng.uniform(0.6, 1.5, rng.integers(3, 7))
    parts = []
    for at, radius in zip(centres(rng, radii, slack=1.2), radii, strict=True):
        size = rng.integers(40, 160)
        bar, blob = rng.uniform(-1, 1, (size, 2)) * [1, 0.2], rng.normal(0, 0.35, (size, 2))
        shape = [bar, blob, 0.8 * disc(rng.random((size, 2)))][rng.integers(3)]
        parts.append(at + radius * shape @ np.linalg.qr(rng.normal(size=(2, 2)))[0])
    return stack(parts)


def balls(rng: Generator) -> Labelled:
    """Evenly filled balls in three columns, all but touching."""
    radii, size = rng.uniform(0.9, 1.1, rng.integers(3, 9)), rng.integers(100, 500)
    cubes = rng.uniform(-1, 1, (len(radii), size, 3))
    placed = zip(centres(rng, radii, 3, slack=1.15), radii, cubes, strict=True)
    return stack([at + radius * cube[np.linalg.norm(cube, axis=1) < 1] for at, radius, cube in placed])


def scattered_ovals(rng: Generator) -> Labelled:
    """Many ovals of all proportions, some of which overlap."""
    radii = np.full(rng.integers(15, 36), rng.uniform(1.8, 2.8))
    parts = []
    for at in centres(rng, radii, slack=1.8):
        oval = rng.normal(size=(rng.integers(80, 300), 2)) * rng.uniform(0.5, 1.4, 2)
        parts.append(at + oval @ np.linalg.qr(rng.normal(size=(2, 2)))[0])
    return stack(parts)


def target(rng: Generator) -> Labelled:
    """Blurred rings around a blob, in a little noise."""
    size, blur = rng.integers(100, 500), rng.uniform(0.04, 0.13)
    parts = [rng.normal(arc(rng, size, radius, 0), blur) for radius in range(1, rng.integers(2, 4))]
    return with_noise(rng, stack([rng.normal(0, 0.15, (size // 2, 2)), *parts]), rng.uniform(0, 0.08))


def tiny(rng: Generator) -> Labelled:
    """About a hundred points, in blobs of unequal size and spread."""
    count = rng.integers(2, 6)
    return gaussians(rng, rng.integers(15, 60, count), 2.5 ** rng.random(count), rng.uniform(4, 7))


def in_field(
    rng: Generator, field: np.ndarray, at: np.ndarray, sizes: np.ndarray, spreads: np.ndarray | float
) -> Labelled:
    """Round clumps around the rows of `at`, with `field` as noise."""
    labels = np.repeat(np.arange(len(at)), sizes)
    points = rng.normal(at[labels], np.broadcast_to(spreads, len(at))[labels, None])
    return np.vstack([points, field]), np.append(labels, np.full(len(field), -1))


def crowd(rng: Generator) -> Labelled:
    """Hundreds of small clumps, among up to twice as many strays."""
    count, columns = rng.integers(200, 700), rng.integers(2, 4)
    sizes, side = rng.integers(12, 90, count), rng.uniform(18, 40) * count ** (1 / columns)
    field = rng.uniform(0, side, (int(sizes.sum() * rng.uniform(0.1, 2)), columns))
    return in_field(rng, field, rng.uniform(0, side, (count, columns)), sizes, rng.uniform(0.7, 1.3, count))


def rare_clumps(rng: Generator) -> Labelled:
    """A few tight clumps inside one broad cloud."""
    field, count = rng.normal(size=(30_000, rng.integers(2, 6))), rng.integers(1, 7)
    return in_field(rng, field, field[:count], rng.integers(80, 400, count), 0.004 * field.shape[1] ** 1.5)


def near_copies(rng: Generator) -> Labelled:
    """Rows entered two to five times with small errors, among rows entered once."""
    rows = rng.normal(size=(5_000, rng.choice([6, 12, 24])))
    return in_field(rng, rows[400:], rows[:400], rng.integers(2, 6, 400), rng.uniform(0.005, 0.03))


def blobs_in_many_columns(rng: Generator) -> Labelled:
    """Twenty plain blobs in 5% noise."""
    rows = rng.uniform(0, 100, (1_220, rng.choice([4, 8, 16, 32])))
    return in_field(rng, rows[20:], rows[:20], np.full(20, 1_140), rng.uniform(1, 3))


def blinking(rng: Generator) -> Labelled:
    """Microscopy: clumps of molecules, and lone ones as noise, each of which is seen several times."""
    at = rng.uniform(0, 15_000, (300, 2))
    molecules, labels = in_field(rng, rng.uniform(0, 15_000, (1_500, 2)), at, rng.integers(8, 30, 300), 25)
    seen = rng.geometric(1 / rng.uniform(2, 6), len(labels))
    return rng.normal(np.repeat(molecules, seen, axis=0), 12), np.repeat(labels, seen)


def towns(rng: Generator) -> Labelled:
    """Sizes that follow Zipf's law, with the larger places the wider."""
    sizes = 3_000 // np.arange(1, rng.integers(100, 300))
    rows = rng.uniform(0, rng.uniform(600, 1_500), (len(sizes) + 3_000, 2))
    return in_field(rng, rows[len(sizes) :], rows[: len(sizes)], sizes, 0.3 * sizes**0.35)


def hot_spots_on_a_slope(rng: Generator) -> Labelled:
    """Small clumps in a field that is several times as dense at one side."""
    field, count = rng.triangular(0, 0, 1, (40_000, 2)), rng.integers(5, 40)
    return in_field(rng, field, rng.uniform(0, 0.8, (count, 2)), rng.integers(50, 200, count), 0.0008)


def fibres(rng: Generator) -> Labelled:
    """Many short rods in three columns, among strays."""
    count = rng.integers(80, 250)
    labels = np.repeat(np.arange(count), rng.integers(60, 250, count))
    at, along = rng.uniform(0, 300, (count, 3)), rng.normal(0, 6, (count, 3))
    points = rng.normal(at[labels] + along[labels] * rng.uniform(-1, 1, (len(labels), 1)), 0.4)
    return with_noise(rng, (points, labels), rng.uniform(0.1, 1))


def clump_in_a_peak(rng: Generator) -> Labelled:
    """A star cluster: a clump with a long fringe, on the slope of a field with heavy tails."""
    columns, size = rng.integers(2, 4), rng.integers(200, 600)
    field, at = rng.standard_t(rng.uniform(2, 5), (5 * size, columns)), rng.uniform(0.5, 1, columns)
    clump = rng.normal(at, rng.lognormal(-2.5, rng.uniform(0.3, 0.8), (size, 1)), (size, columns))
    return np.vstack([clump, field]), np.repeat([0, -1], [size, len(field)])


def counts_and_amounts(rng: Generator) -> Labelled:
    """Groups of customers, with a count beside two amounts, in standard units."""
    points, labels = alike(rng, rng.integers(2, 6), rng.integers(100, 600), rng.uniform(5, 8), 3)
    points[:, 0] = np.round(points[:, 0] * rng.uniform(0.8, 2))
    return points / points.std(axis=0), labels


def skewed_groups(rng: Generator) -> Labelled:
    """Groups whose spread grows with their values, as that of prices does."""
    points, labels = alike(
        rng, rng.integers(2, 6), rng.integers(80, 400), rng.uniform(5, 8), rng.integers(2, 6)
    )
    return np.exp(points * rng.uniform(0.05, 0.15)), labels


def letters(rng: Generator) -> Labelled:
    """Bent strokes side by side, in a little noise."""
    parts = []
    for at in range(rng.integers(3, 8)):
        corners, along = (
            rng.random((4, 2)) * [1, 2] + [1.2 * at, 0],
            rng.uniform(0, 3, rng.integers(200, 600)),
        )
        parts.append(rng.normal(np.transpose([np.interp(along, range(4), one) for one in corners.T]), 0.03))
    return with_noise(rng, stack(parts), rng.uniform(0, 0.15))


def flat_groups(rng: Generator) -> Labelled:
    """Groups that lie in a few directions among many columns, as related measurements do."""
    points, labels = alike(rng, rng.integers(2, 7), rng.integers(40, 200), rng.uniform(5, 8), 3)
    return rng.normal(points @ rng.normal(size=(3, rng.integers(6, 20))), 0.5), labels


def vehicle_stops(rng: Generator) -> Constrained:
    """Vans that drive between the same few addresses, in metres, with a fix every minute or so."""
    addresses, step = rng.uniform(0, 20_000, (12, 2)), rng.choice([0.5, 1, 2])
    parts, labels, times, vans = [], [], [], []
    for van, day in np.ndindex(rng.integers(2, 12), rng.integers(1, 4)):
        route, first = addresses[rng.permutation(12)[: rng.integers(2, 9)]], len(labels)
        for here, there in pairwise(route):
            drive = np.linspace(
                here, there, int(np.linalg.norm(there - here) / rng.uniform(300, 800) / step) + 3
            )
            stay = np.tile(there, (int(rng.uniform(12, 60) / step), 1))
            labels += [-1] * (len(drive) - 2) + [len(parts)] * len(stay)
            parts.append(np.vstack([drive[1:-1], stay]))
        times += list(1440 * day + step * np.arange(len(labels) - first))
        vans += [van] * (len(labels) - first)
    return rng.normal(np.vstack(parts), rng.uniform(4, 15)), np.array(labels), Constraints(times, 30, vans)


def swarms(rng: Generator) -> Constrained:
    """Bursts of a few days at a few places, among events that are scattered in place and time."""
    count, strays = rng.integers(15, 60), rng.integers(500, 4_000)
    sites, sizes = rng.uniform(0, 1_000, (10, 2))[np.arange(count) % 10], rng.integers(15, 150, count)
    points, labels = in_field(rng, rng.uniform(0, 1_000, (strays, 2)), sites, sizes, 3)
    days = np.where(labels < 0, rng.uniform(0, 6 * count, len(labels)), rng.normal(6 * labels, 1))
    return points, labels, Constraints(days, 2)


def clumps_by_cell(rng: Generator) -> Constrained:
    """Cells of unequal size whose coordinates overlap, each with its own clumps and strays."""
    counts = rng.integers(3, 60, rng.integers(3, 40))
    cells = np.repeat(np.arange(len(counts)), counts)
    strays, side = np.repeat(cells, rng.integers(3, 25)), 30 * np.sqrt(counts)[:, None]
    at, field = (side[each] * rng.random((len(each), 2)) for each in (cells, strays))
    points, labels = in_field(rng, field, at, rng.integers(20, 60, len(cells)), 1)
    groups = cells[labels]
    groups[labels < 0] = strays
    return points, labels, Constraints(groups=groups)


# The method's constants were chosen on these families, with seeds under 100.
DEVELOPED_ON: list[Callable[[Generator], Labelled]] = [
    separate,
    touching,
    many,
    many_overlapping,
    unequal_sizes,
    unequal_density,
    few_rows,
    many_columns,
    shapes_in_noise,
    rings,
    spirals,
    even_discs,
    slabs,
    walks,
    small_shapes,
    moons,
    necks,
    cupped,
    core_in_halo,
    outliers,
    waves,
    mixed,
]
# These judge whether a rule is worth keeping. Only `clump_in_a_peak` helped to set a constant.
HELD_OUT: list[Callable[[Generator], Labelled]] = [
    heavy_tails,
    stripes,
    blob_grid,
    long_tail_of_sizes,
    shells,
    bridged,
    whole_numbers,
    balls,
    scattered_ovals,
    target,
    tiny,
    clump_in_a_peak,
    counts_and_amounts,
    skewed_groups,
    letters,
    flat_groups,
]
# Tens of thousands of rows, in the same two parts.
LARGE_DEVELOPED_ON = [crowd, rare_clumps, near_copies, blobs_in_many_columns]
CONSTRAINED = [vehicle_stops, swarms, clumps_by_cell]
LARGE_HELD_OUT = [blinking, towns, hot_spots_on_a_slope, fibres]
