"""K-means on arrays. It is seeded and uses no matrix products, so the threads cannot change its result."""

import numpy as np
import pandas as pd

from dbscan_core.parallel import checkpoint, run_chunks

_STARTS, _STARTING_ROWS = 10, 2_000  # the best of these starts on a sample is then refined on all rows
_MOST_ROUNDS = 100
_SETTLED = 1e-4  # a round that lowers the sum of squares by a smaller share is the last
_ROWS_AT_ONCE = 8_192
# A part with less than this of an even share is a few far rows. Both numbers are judgements, not fitted.
_TINY, _MOST_TRIMS = 0.1, 5


def squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist  # only here, since every start would wait for it

    return np.asarray(cdist(points, others, "sqeuclidean"))


def nearest_centres(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest centre, the lowest on a tie, and the square of its distance."""
    labels, squares = np.empty(len(points), np.int64), np.empty(len(points))

    def measure(start: int, stop: int) -> None:
        every = squared_distances(points[start:stop], centres)
        labels[start:stop] = every.argmin(axis=1)
        squares[start:stop] = every[np.arange(stop - start), labels[start:stop]]

    run_chunks(measure, len(points), _ROWS_AT_ONCE)
    return labels, squares


def k_means(
    points: np.ndarray, count: int, weights: np.ndarray | None = None, starts: int = _STARTS
) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` centres, numbered by their first point, and each point's nearest."""
    shares = np.full(len(points), 1.0) if weights is None or not weights.any() else weights.astype(float)
    shares /= shares.sum()
    random, some = np.random.default_rng(0), np.flatnonzero(shares)
    if len(some) > _STARTING_ROWS:  # drawn by weight, so that no heavy row is missed
        some, draws = np.unique(random.choice(len(points), _STARTING_ROWS, p=shares), return_counts=True)
        sample = points[some], draws / _STARTING_ROWS
    else:
        sample = points[some], shares[some]
    tried = (_refined(*sample, _spread_out(*sample, count, random)) for _ in range(starts))
    centres = _refined(points, shares, min(tried, key=lambda start: start[1])[0])[0]
    while True:  # a new order can turn a tie, and so change a first point
        labels = nearest_centres(points, centres)[0]
        if np.array_equal(order := pd.unique(labels), np.arange(len(centres))):
            return centres, labels
        centres = centres[order]


def trimmed_k_means(
    points: np.ndarray, count: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `k_means`, with a mask of the rows that were fitted. A tiny part's are not, so it gets no centre."""
    weights = np.ones(len(points)) if weights is None or not weights.any() else weights
    centres, labels = k_means(points, count, weights)
    for _ in range(_MOST_TRIMS):
        sizes = np.bincount(labels, weights)
        if not (is_tiny := sizes < _TINY * sizes.mean()).any():
            break
        fewer = weights * ~is_tiny[labels]
        again = k_means(points, count, fewer)
        if len(again[0]) < len(centres):  # the other rows are copies of too few
            break
        (centres, labels), weights = again, fewer
    return centres, labels, weights > 0


def _spread_out(
    points: np.ndarray, shares: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """The first centres, by k-means++ (Arthur and Vassilvitskii, 2007)."""
    chosen: list[int] = []
    odds, least = shares, np.full(len(points), np.inf)
    while len(chosen) < count and odds.any():
        chosen.append(random.choice(len(points), p=odds / odds.sum()))
        least = np.minimum(least, squared_distances(points[chosen[-1:]], points)[0])
        odds = shares * least
    return points[chosen]


def _refined(points: np.ndarray, shares: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, float]:
    """The centres after Lloyd's algorithm, and the mean square of the distances to them."""
    weighted, before = np.multiply(points.T, shares, order="C"), np.inf
    for _ in range(_MOST_ROUNDS):
        checkpoint()
        labels, squares = nearest_centres(points, centres)
        totals, cost = np.bincount(labels, shares), float((shares * squares).sum())
        sums = np.column_stack([np.bincount(labels, column) for column in weighted])
        centres = sums[totals > 0] / totals[totals > 0, None]
        if cost >= before * (1 - _SETTLED):
            break
        before = cost
    return centres, cost


def silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    """Rousseeuw's (1987) mean silhouette, from all the distances. It is 0 for a single part."""
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    if len(sizes) < 2:
        return 0.0
    sums = np.column_stack([distances[labels == part].sum(axis=0) for part in range(len(sizes))])
    within, between = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1), sums / sizes
    between[rows, labels] = np.inf
    nearest = between.min(axis=1)
    return float(np.mean((nearest - within) / np.maximum(nearest, within) * (sizes[labels] > 1)))
