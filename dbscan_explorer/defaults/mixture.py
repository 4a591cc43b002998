"""The likely groups of a table, and the directions in which they differ.

Gaussian mixtures with one shared covariance propose groups. Those with no dip in density between them are
merged (Hennig, 2010). docs/search.md says on which tables the numbers were chosen.
"""

import math
from itertools import combinations, product
from statistics import NormalDist

import numpy as np

from dbscan_core.parallel import checkpoint
from dbscan_core.suggestion.agreement import Reference
from dbscan_explorer.features.methods.centres import k_means, nearest_centres

_COUNTS = (2, 3, 4, 5, 6, 8, 10)  # of a mixture's components
_ROWS_A_PARAMETER = 8  # for each component or dimension; with fewer, a mixture fits chance
_MOST_DIMENSIONS = 20
_STARTING_DIMENSIONS = 3
_FARTHEST = 3.25  # standard deviations; rows beyond are moved in, or each outlier would take a component
_RIDGE = 0.005  # added to each variance, so that columns which nearly repeat each other open no gap
_MOST_STEPS, _SETTLED = 25, 2e-4  # of EM, and the gain in log-likelihood a row at which it ends
_LEAST_SHARE, _LEAST_ROWS = 0.04, 5  # a smaller component is a few outliers, and no group
# How many standard errors deep a dip must be. Chance digs deeper into a flat column than into a bell, so a
# shallow dip counts only if the groups show in the ranks too, where no column has a shape of its own.
_DIP, _SHALLOW_DIP = 3.25, 1.25
_FEW_ROWS = 200  # with more, a real dip is more standard errors deep, so a shallow one must be too
_GAIN_IN_RANKS = 1.15  # in log-likelihood, for each parameter; chance gains up to about 1
_FEW_MIXTURES = 1 / 3  # if no more of those that pass the BIC keep a dip, it is the luck of many tries
_WINDOWS = (0.125, 0.25)  # half-widths in which rows are counted, as shares of the way between two groups


def likely_groups(points: np.ndarray) -> np.ndarray | None:
    """A label for each row, or None where no two groups stand out from chance."""
    rows, ranks = len(points), np.argsort(np.argsort(points, axis=0), axis=0)
    normal_scores = np.array([NormalDist().inv_cdf((rank + 0.5) / rows) for rank in range(rows)])
    components, in_ranks = _principal_components(points), _principal_components(normal_scores[ranks])
    starts = _starts(_standardised(points), components)
    as_one, as_one_in_ranks = (_mixture(each, np.zeros(rows, int))[0] for each in (components, in_ranks))
    found, shallow = [], _SHALLOW_DIP * max(rows / _FEW_ROWS, 1) ** 0.25
    for count, start in product((count for count in _COUNTS if count * _ROWS_A_PARAMETER <= rows), starts):
        checkpoint("Looking for groups")
        likelihood, labels = _mixture(components, k_means(start, count, starts=1)[1])
        parameters = (count - 1) * (components.shape[1] + 1)
        if likelihood - as_one > parameters * math.log(rows) / 2:  # the BIC
            shows_in_ranks = _mixture(in_ranks, labels)[0] - as_one_in_ranks > _GAIN_IN_RANKS * parameters
            found.append(_merged(components, labels, shallow if shows_in_ranks else _DIP))
    parted = [labels for labels in found if labels.any()]
    if len(parted) <= _FEW_MIXTURES * len(found):
        return None
    # Any one mixture may have settled badly, so the grouping that agrees best with the others is taken.
    return max(parted, key=lambda labels: sum(map(Reference(labels).agreement, parted)))


def discriminants(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Fisher's axes as weights [column, axis], the best first. Along each, a group's spread is about 1."""
    between, within = _scatter(_standardised(points), labels)
    whitening = np.linalg.inv(np.linalg.cholesky(within))
    axes = whitening.T @ np.linalg.eigh(whitening @ between @ whitening.T)[1][:, ::-1][:, : labels.max()]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return axes / _spreads(points)[:, None]


def telling_columns(points: np.ndarray, labels: np.ndarray, count: int) -> list[int]:
    """The columns that tell the groups apart, added one by one for the least Wilks' lambda."""
    between, within = _scatter(_standardised(points), labels)

    def wilks(columns: list[int]) -> float:
        own = np.ix_(columns, columns)
        return float(np.linalg.det(within[own]) / np.linalg.det((within + between)[own]))

    chosen: list[int] = []
    for _ in range(min(count, points.shape[1])):
        chosen = min(([*chosen, new] for new in range(points.shape[1]) if new not in chosen), key=wilks)
    return chosen


def centres_of(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    members = labels == np.unique(labels[labels >= 0])[:, None]
    return members @ points / members.sum(axis=1)[:, None]


def _spreads(points: np.ndarray) -> np.ndarray:
    """Each column's standard deviation without its very ends, so that one wild value does not set it."""
    spreads = points.clip(*np.quantile(points, [0.005, 0.995], axis=0, method="nearest")).std(axis=0)
    return np.where(spreads > 0, spreads, 1)


def _standardised(points: np.ndarray) -> np.ndarray:
    return _moved_in((points - np.median(points, axis=0)) / _spreads(points))


def _moved_in(scores: np.ndarray) -> np.ndarray:
    farthest = _FARTHEST * _spreads(scores)
    scores = scores.clip(-farthest, farthest)
    return scores - scores.mean(axis=0)


def _principal_components(points: np.ndarray) -> np.ndarray:
    scores = _standardised(points)
    count = min(max(len(points) // _ROWS_A_PARAMETER, 2), _MOST_DIMENSIONS)
    return _moved_in(scores @ np.linalg.eigh(scores.T @ scores)[1][:, ::-1][:, :count])


def _scatter(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The covariance between the groups, and within them."""
    centres = centres_of(points, labels)[labels]
    between, within = (part.T @ part / len(points) for part in (centres, points - centres))
    return between, within + _RIDGE * np.eye(len(within))


def _starts(scores: np.ndarray, components: np.ndarray) -> list[np.ndarray]:
    """Spaces in which K-means gives a mixture its start."""
    # The strongest component is often only overall size, so one start weighs the first few alike.
    alike = (components / np.sqrt(components.var(axis=0) + _RIDGE))[:, :_STARTING_DIMENSIONS]
    # Groups in a few columns are lost among many others. Kurtosis less squared skewness is low in those few.
    second, third, fourth = ((scores**power).mean(axis=0) + 1e-12 for power in (2, 3, 4))
    most_bimodal = np.argsort(fourth / second**2 - third**2 / second**3)[:2]
    return [components, alike, *([scores[:, most_bimodal]] if scores.shape[1] > _STARTING_DIMENSIONS else [])]


def _mixture(points: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The log-likelihood and labels that EM reaches from these labels. The points' mean must be 0."""
    rows, total, before = len(points), points.T @ points / len(points), -np.inf
    shares = (labels == np.unique(labels)[:, None]).astype(float)
    for _ in range(_MOST_STEPS):
        sizes = shares.sum(axis=1) + 1e-9
        centres = shares @ points / sizes[:, None]
        within = total - (centres.T * sizes / rows) @ centres + _RIDGE * np.eye(len(total))
        precision = np.linalg.inv(within)
        slopes = centres @ precision
        logs = slopes @ points.T + (np.log(sizes / rows) - (slopes * centres).sum(axis=1) / 2)[:, None]
        shares = np.exp(logs - (most := logs.max(axis=0)))
        shares /= (sums := shares.sum(axis=0))
        shared_part = rows / 2 * (np.linalg.slogdet(within)[1] + (precision * total).sum())
        likelihood = float((most + np.log(sums)).sum() - shared_part)
        if likelihood - before < _SETTLED * rows:
            break
        before = likelihood
    return likelihood, shares.argmax(axis=0)


def _merged(points: np.ndarray, labels: np.ndarray, least_dip: float) -> np.ndarray:
    """Merges the two groups with the least dip between them, until every dip is deep enough."""
    large = np.flatnonzero(np.bincount(labels) >= max(_LEAST_SHARE * len(labels), _LEAST_ROWS))
    is_kept, dips = np.isin(labels, large), {}
    nearest = nearest_centres(points, centres_of(points[is_kept], labels[is_kept]))[0]
    labels = np.where(is_kept, labels, large[nearest])
    while len(groups := np.unique(labels)) > 1:
        for one, other in combinations(groups, 2):
            if (one, other) not in dips:
                dips[one, other] = _dip(points[labels == one], points[labels == other])
        one, other = min(dips, key=dips.__getitem__)
        if dips[one, other] >= least_dip:
            break
        labels[labels == other] = one
        dips = {pair: dip for pair, dip in dips.items() if one not in pair and other not in pair}
    return groups.searchsorted(labels)


def _dip(one: np.ndarray, other: np.ndarray) -> float:
    """How far the density falls on the way between two groups, in standard errors of a count of rows."""
    points, sides = np.vstack([one, other]), np.repeat([0.0, 1.0], [len(one), len(other)])
    points, sides = points - points.mean(axis=0), sides - sides.mean()
    # Each row is placed along the discriminant of the other rows. Its own pull would widen any gap.
    pulls = points @ np.linalg.inv(points.T @ points + len(points) * _RIDGE * np.eye(points.shape[1]))
    leverage = (pulls * points).sum(axis=1)
    along = (pulls @ (points.T @ sides) - leverage * sides) / (1 - leverage)
    low, high = np.median(along[: len(one)]), np.median(along[len(one) :])
    places, half_widths = low + (high - low) * np.linspace(-0.2, 1.2, 15), (high - low) * np.c_[[*_WINDOWS]]
    starts, stops = np.sort(along).searchsorted([places - half_widths, places + half_widths])
    counts = (stops - starts).clip(0)
    peaks = np.minimum(*(np.maximum.accumulate(counts[:, ::way], axis=1)[:, ::way] for way in (1, -1)))
    return float(((peaks - counts) / np.sqrt(peaks + counts + 1))[:, 3:-3].max())
