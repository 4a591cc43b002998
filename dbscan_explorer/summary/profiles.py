"""The clusters' values column by column: side by side, against the other rows, and added up."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dbscan_core.parallel import checkpoint
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import is_moment, kind_of
from dbscan_explorer.features.units import format_value
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import categories_in, numbers_in, rough_values, telling_columns
from dbscan_explorer.summary.comparing import StratifiedSample
from dbscan_explorer.summary.describe import row_noun
from dbscan_explorer.summary.members import largest_clusters, members_of
from dbscan_explorer.summary.phrases import group_columns, traits
from dbscan_explorer.summary.statistics import shares_of
from dbscan_explorer.wording import quoted

_VALUES_COMPARED, _VALUES_SHOWN = 12, 3  # for each column of categories in the heat map
_FAINT = 0.15  # a smaller contrast shows no colour in the heat map
_BINS, _BARS = 20, 5
_OFF_STEP = 0.01  # of a step, for values that were stored in single precision
_LONG_TAIL = 20  # values beyond this many medians get log bins, or nearly all rows would be in the first bin


class Line(NamedTuple):
    """A column's mean, or the share of one `value` of a category, in some clusters and then in all rows."""

    column: str
    value: str | None
    title: str
    numbers: np.ndarray
    texts: list[str]


@dataclass(frozen=True, eq=False)
class ClusterProfile:
    clusters: list[int]  # the largest first
    sizes: list[int]
    lines: list[Line]
    contrasts: np.ndarray  # [line, cluster]: from -1, below all other rows, to 1, above them all
    noun: str = "cluster"
    whole: str = "all rows"  # what the last figure of each line is of


def profile(result: Result, most_clusters: int = 10, most_lines: int = 16) -> ClusterProfile:
    """The largest clusters against the columns that tell them apart best, clustered or not.

    Parameters
    ----------
    result : Result
    most_clusters, most_lines : int

    Returns
    -------
    ClusterProfile
        For `charts.profiles.heat_map`. Means and shares leave out blanks, and each row counts once.

    Examples
    --------
    >>> [(line.title, line.texts) for line in profile(result).lines]
    [('x', ['1', '10.5', '9']), ('kind: b', ['0%', '100%', '50%'])]
    """
    features, space, columns = result.features, result.features.space, telling_columns(result.features)
    clusters = largest_clusters(result, most_clusters)
    parts = _parts(result, clusters)
    sample = StratifiedSample(features, parts, len(clusters) + 1)
    found: dict[tuple[str, str | None], np.ndarray] = {}
    # A mean of longitudes can be on the wrong side of the Earth.
    for column in (c for c in columns.numbers if clusters and c not in space.position):
        checkpoint()
        ranks = sample.ranks(numbers_in(features, column, sample.rows))
        found[column, None] = sample.contrast(ranks).size[:-1]
    of_vehicles = group_columns(features) if result.method.on_tracks else set()  # they say nothing of a stop
    for column in (c for c in columns.categories if clusters and c not in of_vehicles):
        checkpoint()
        for value, sizes in _value_contrasts(features, column, sample).items():
            found[column, value] = sizes
    # A large cluster's differences count for more than a small one's, which may be chance.
    weights = np.sqrt(sample.sizes[:-1])
    found = {key: own for key, own in found.items() if key[0] in space.columns or abs(own).max() >= _FAINT}
    # Values that the same rows have, such as "No internet service" in six columns, get one line.
    first = {sizes.tobytes(): key for key, sizes in reversed(found.items()) if key[1] is not None}
    found = {key: sizes for key, sizes in found.items() if key[1] is None or first[sizes.tobytes()] == key}
    best = set(sorted(found, key=lambda key: -(found[key] ** 2) @ weights)[:most_lines])
    shown = [key for key in found if key in best]
    lines = [_line(features, parts, len(clusters), *key) for key in shown]
    contrasts = np.reshape([found[key] for key in shown], (len(shown), len(clusters)))
    # In a skewed column, ranks and means can disagree. A colour must not contradict the figure on it.
    excess = np.reshape([line.numbers[:-1] - line.numbers[-1] for line in lines], contrasts.shape)
    contrasts = np.where(contrasts * excess > 0, contrasts, 0)
    whole = "all rows" if (noun := row_noun(features)) == "row" else f"{noun}s"
    return ClusterProfile(clusters, sample.sizes[:-1].tolist(), lines, contrasts, result.noun, whole)


def trait_lines(result: Result, cluster: int) -> list[Line]:
    """The means and shares of the columns that set a cluster apart."""
    own, parts = traits(result).query(f"cluster == {cluster:d}"), _parts(result, [cluster])
    pairs = zip(own.column, own.value, strict=True)
    return [_line(result.features, parts, 1, column, value or None) for column, value in pairs]


def _parts(result: Result, clusters: list[int]) -> np.ndarray:
    """For each point its cluster's index among `clusters`; all other points come after them."""
    indices = np.full(result.clustering.n_clusters + 1, len(clusters))
    indices[clusters] = np.arange(len(clusters))
    return indices[result.clustering.labels]


def _value_contrasts(features: Features, column: str, sample: StratifiedSample) -> dict[str, np.ndarray]:
    codes, values = categories_in(features, column, sample.rows)
    common = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:_VALUES_COMPARED]
    if len(values) == 2:  # one of two values is enough, and the greater is "yes", "true" or 1
        common = np.array([values.index(max(values))])
    sizes = {values[at]: sample.contrast(np.where(codes < 0, np.nan, codes == at)).size[:-1] for at in common}
    return {value: sizes[value] for value in sorted(sizes, key=lambda v: -sizes[v].max())[:_VALUES_SHOWN]}


def _line(features: Features, parts: np.ndarray, count: int, column: str, value: str | None) -> Line:
    checkpoint()
    title = telling_columns(features).titles[column]
    if value is None:
        values = numbers_in(features, column, features.rows)
    else:
        codes, known = categories_in(features, column, features.rows)
        values = np.where(codes < 0, np.nan, codes == known.index(value))
    rows = np.bincount(parts, ~np.isnan(values), count + 1)
    sums = np.bincount(parts, np.nan_to_num(values), count + 1)
    with np.errstate(invalid="ignore"):
        means = np.append(sums[:-1] / rows[:-1], sums.sum() / rows.sum())
    if value is None:
        return Line(column, None, title, means, rough_values(features, column, means))
    texts = [f"{share:.0%}" if share >= 0 else "" for share in means]
    return Line(column, value, f"{title}: {value}", means, texts)


class Distribution(NamedTuple):
    """A column's bins, or its commonest values, with the share of a cluster and of the other rows in each."""

    column: str
    title: str
    is_category: bool
    bins: list[str]  # a value, or the middle of a range; the first and last range take in the tails
    inside: np.ndarray
    outside: np.ndarray


def distributions(result: Result, cluster: int, most: int = 6) -> list[Distribution]:
    """A cluster against all other rows, in the columns where they differ most.

    Parameters
    ----------
    result : Result
    cluster : int
    most : int, default 6

    Returns
    -------
    list of Distribution
        For `charts.profiles.distribution_figure`. The columns of the cluster's phrase come first. Shares are
        of the rows that have a value, from a sample of about 30,000 on each side.

    Examples
    --------
    >>> kind = distributions(result, 0)[1]
    >>> kind.bins, kind.inside.tolist(), kind.outside.tolist()
    (['a', 'b'], [1.0, 0.0], [0.0, 1.0])
    """
    features, columns = result.features, telling_columns(result.features)
    sample = StratifiedSample(features, (~members_of(result, cluster)).astype(int), 2)
    found = []
    for column in (c for c in (*columns.numbers, *columns.categories) if c not in group_columns(features)):
        checkpoint()
        is_category = column in columns.categories
        codes, bins = (_bars if is_category else _bins)(features, column, sample)
        counts = [np.bincount(codes[(codes >= 0) & (sample.parts == p)], minlength=len(bins)) for p in (0, 1)]
        if counts[0].any():
            shares = (side / max(side.sum(), 1) for side in counts)
            found.append(Distribution(column, columns.titles[column], is_category, bins, *shares))
    told = traits(result).query(f"cluster == {cluster:d}").column.tolist()
    found.sort(key=lambda d: (told.index(d.column) if d.column in told else len(told), -_difference(d)))
    return found[:most]


def _difference(found: Distribution) -> float:
    """The Kolmogorov–Smirnov distance, which a small cluster's ragged bins do not inflate."""
    return float(np.abs(np.cumsum(found.inside - found.outside)).max())


def _bars(features: Features, column: str, sample: StratifiedSample) -> tuple[np.ndarray, list[str]]:
    codes, values = categories_in(features, column, sample.rows)
    known = codes >= 0
    # The cluster and the other rows have an equal say in which values are shown.
    shares = np.bincount(codes[known], 1 / sample.taken[sample.parts[known]])
    other = ["(other)"] if len(values) > _BARS else []
    shown = np.argsort(-shares, kind="stable")[: _BARS - len(other)]
    bars = np.append(np.full(len(values), len(shown)), -1)
    bars[shown] = np.arange(len(shown))
    return bars[codes], [values[code] for code in shown] + other


def _step_of(values: np.ndarray) -> float:
    """What the values were rounded to, such as 0.1 or 5, or else 0."""
    distinct = np.unique(values)
    least = float(np.diff(distinct).min()) if len(distinct) > 1 else 1.0
    if np.ptp(distinct) / 2**53 < least:  # or else every value would pass for a whole number of steps
        for step in (least, min(least, 1.0)):
            steps = (distinct - distinct[0]) / step
            if np.allclose(steps, steps.round(), 0, _OFF_STEP):
                return step
    return 0


def _bins(features: Features, column: str, sample: StratifiedSample) -> tuple[np.ndarray, list[str]]:
    values = numbers_in(features, column, sample.rows)
    known = ~np.isnan(values)
    sides = [side for part in (0, 1) if len(side := values[known & (sample.parts == part)])]
    if not sides:
        return np.full(len(values), -1), []
    ends = np.array([np.percentile(side, [1, 50, 99], method="nearest") for side in sides])
    low, median, high = ends[:, 0].min(), ends[:, 1].max(), ends[:, 2].max()
    is_number = kind_of(features.table, column) == "number"
    # Bins of rounded values are whole steps wide, or they would show gaps that the data does not have.
    step = _step_of(values[known]) if is_number else 0
    if is_number and low > 0 and high > _LONG_TAIL * median:
        edges = np.geomspace(low, high + step, _BINS + 1)
        edges = low + step * (np.unique(((edges - low) / step).round()) - 0.5) if step else edges
    elif step:
        steps = np.round((high - low) / step)
        width = steps // _BINS + 1
        edges = low + step * (width * np.arange(steps // width + 2) - 0.5)
    else:
        edges = np.linspace(low, high, _BINS + 1 if high > low else 2)
    middles = (edges[:-1] + edges[1:]) / 2
    if step and np.allclose(np.diff(edges) / step, 1):
        bins = [format_value(features.table, column, middle) for middle in middles]
    else:
        bins = rough_values(features, column, middles)
    return np.where(known, np.searchsorted(edges[1:-1], values, "right"), -1), bins


def totals(result: Result, column: str) -> pd.DataFrame:
    """The sum and the mean of a column of numbers, by cluster and for the noise.

    Blanks and missing-value codes such as -999 are left out. Each row counts once, whatever its weight.

    Parameters
    ----------
    result : Result
    column : str

    Returns
    -------
    pandas.DataFrame
        Indexed by cluster, with -1 last for the noise if there is any. "share of the sum" is NaN where some
        sums are negative.

    Examples
    --------
    >>> totals(result, "x")[["rows", "sum", "mean"]].to_dict("index")[1]
    {'rows': 2, 'sum': 21.0, 'mean': 10.5}
    """
    features, count = result.features, result.clustering.n_clusters + 1
    if is_moment(features.table, column):
        raise InputError(f"Column {quoted(column)} holds dates or times, which cannot be added up.")
    by_part = pd.Series(numbers_in(features, column, features.rows)).groupby(result.clustering.labels % count)
    frame = by_part.agg(**{"rows": "size", "rows with a value": "count", "sum": "sum", "mean": "mean"})
    frame.insert(3, "share of the sum", shares_of(frame["sum"].to_numpy()))
    return frame.rename(index={count - 1: -1}).rename_axis("cluster")
