"""Each cluster in a few words, such as "high income, few orders, channel mostly online"."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dbscan_core.parallel import checkpoint
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import kind_of, sample_of
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import categories_in, numbers_in, telling_columns
from dbscan_explorer.summary.comparing import StratifiedSample
from dbscan_explorer.summary.members import Members, members_of
from dbscan_explorer.summary.positions import locations, shapes
from dbscan_explorer.summary.reasons import are_positions
from dbscan_explorer.summary.texts import keywords
from dbscan_explorer.summary.times import with_time
from dbscan_explorer.tables.place_names import words_of
from dbscan_explorer.wording import shortened

_TELLING = 0.45  # Cliff's delta: a row of the cluster is the higher in about three of four pairs
_TELLING_SHARE = 0.3  # a value's share in the cluster must exceed its share in the other rows by this much
_BEYOND_CHANCE = 3  # in standard errors; only columns that were not clustered must differ by this much
_MID_RANGE = 0.7  # "mid-range" says less than "high" or "low", so its strength is multiplied by this
_MOST_ROWS = 0.7  # the share of a cluster's rows, blanks included, for which "high" or "low" must be true
_NEARLY_ALL = 0.95  # and for "zero"
_MIDDLE_RANKS = 0.6  # "mid-range" leaves out the lowest and the highest fifth
_NEAR_COPY = 0.9  # the correlation from which two columns say the same
_COUNT_SPREAD = 100  # whole numbers that spread further, such as assets, are amounts and not counts
_COUNT = r"(\w+ )*\w{3,}(?<![sui])(?<!ing)s( (per|since) .+)?"  # such as "site visits" or "orders per year"
_MOST_TRAITS, _MOST_LETTERS = 3, 40


def phrases(result: Result) -> list[str]:
    """For each cluster a phrase: its keywords if it has any, or else its place or shape and its traits.

    Parameters
    ----------
    result : Result

    Returns
    -------
    list of str
        By cluster number. A phrase is empty where nothing sets the cluster apart.

    Examples
    --------
    >>> phrases(result)
    ['low x', 'high x']
    """
    told = set_apart_by(result)
    if has_positions(features := result.features) or features.space.position:
        where = (locations if features.space.position else shapes)(Members(result))
        told = ["; ".join(filter(None, parts)) for parts in zip(where, told, strict=True)]
    return [", ".join(words) or other for words, other in zip(keywords(result), told, strict=True)]


def description(result: Result, cluster: int, phrase: str) -> str:
    """A cluster's phrase, after its group and its time."""
    groups, told = result.features.groups, with_time(result, cluster, phrase)
    if groups is None:
        return told
    features, by, point = result.features, result.recipe.space.by, members_of(result, cluster).argmax()
    pairs = [*zip(by, groups.keys[groups.codes[point]], strict=True)]
    # A ship is better known by its name than by its number.
    named = sorted(c for c in group_columns(features) - {*by} if words_of(c)[-1:] == ["name"])[:1]
    pairs += [(c, name) for c in named for name in categories_in(features, c, features.rows[[point]])[1]]
    group = ", ".join(value if re.search(r"[^\W\d]{2}", value) else f"{c} {value}" for c, value in pairs)
    return "; ".join(filter(None, [group, told]))


def has_positions(features: Features) -> bool:
    return len(features.columns) in (2, 3) and are_positions(features)


def set_apart_by(result: Result) -> list[str]:
    """For each cluster, its `traits` in a line."""
    found, lines = traits(result), [list[str]() for _ in range(result.clustering.n_clusters)]
    for cluster, words in zip(found.cluster.tolist(), found.words.tolist(), strict=True):
        lines[cluster].append(words)
    sizes, rows = result.clustering.sizes, len(result.clustering.labels)
    if len(sizes) > 1 and 2 * sizes.max() > rows and not has_positions(result.features):
        lines[sizes.argmax()] = lines[sizes.argmax()] or ["everyone else"]
    return [", ".join(words) for words in lines]


@remembered
def traits(result: Result) -> pd.DataFrame:
    """Each cluster's three strongest differences from the other rows, and its strongest in a category.

    A row has the cluster, the column, its value if it is a category, and the words. The strongest are first.
    """
    found = result.clustering
    none = pd.DataFrame({"cluster": [0], "column": "", "value": "", "words": "", "strength": 0.0})[:0]
    # A single cluster with little noise has no traits, since there is hardly anything to compare it with.
    if found.n_clusters + (2 * found.n_noise >= len(found.labels)) < 2:
        return none
    every = pd.concat([none, *_traits(result)], ignore_index=True)
    every = every[every.cluster < found.n_clusters]
    # Strengths are rounded, so that the order of the columns decides between nearly equal traits.
    every = every.take(np.argsort(-every.strength.round(2).to_numpy(), kind="stable"))
    is_category = every.column.isin(telling_columns(result.features).categories)
    # Values that pick out the very same rows, and numbers that nearly repeat a stronger one, count once.
    repeats = every.assign(kind=is_category).duplicated(["cluster", "strength", "kind"]) & is_category
    copies, said = _near_copies(result.features), set[tuple[int, str]]()
    for index, cluster, column in every.loc[every.column.isin(copies), ["cluster", "column"]].itertuples():
        repeats[index] = (cluster, column) in said
        said |= {(cluster, copy) for copy in copies[column]}
    every, is_category = every[~repeats], is_category[~repeats]
    first_category = is_category & (is_category.groupby(every.cluster).cumsum() == 1)
    return every[(every.groupby("cluster").cumcount() < _MOST_TRAITS) | first_category]


@remembered
def _near_copies(features: Features) -> dict[str, set[str]]:
    """For each column of numbers that has any, the others that go up and down with it."""
    rows, columns = features.rows[sample_of(len(features.rows), 500)], telling_columns(features).numbers
    alike = pd.DataFrame({c: numbers_in(features, c, rows) for c in columns}).rank().corr() >= _NEAR_COPY
    return {column: {*alike.index[own]} - {column} for column, own in alike.items() if own.sum() > 1}


@remembered
def group_columns(features: Features) -> set[str]:
    """The categories with one value in each group, such as a file's condition, which only repeat it."""
    if features.groups is None:
        return set()
    some = sample_of(len(features.rows), 20_000)
    cells = features.table.frame[[*telling_columns(features).categories]].take(features.rows[some])
    return {*cells.columns[cells.groupby(features.groups.codes[some]).nunique().max() <= 1]}


def _traits(result: Result) -> Iterator[pd.DataFrame]:
    features, space, sample = result.features, result.features.space, StratifiedSample.by_cluster(result)
    columns = telling_columns(features)
    # These columns are left out, since a cluster's group, times and place already describe them.
    passed_over = {*space.constrained_columns, *group_columns(features)}
    for column in space.columns if has_positions(features) else space.position:
        passed_over |= {column, *_near_copies(features).get(column, ())}
    passed_over |= {features.table.dated.get(column, column) for column in passed_over}
    compared = [column for column in (*columns.numbers, *columns.categories) if column not in passed_over]
    for done, column in enumerate(compared):
        checkpoint("Comparing the clusters", done / len(compared))
        compare = _category_traits if column in columns.categories else _number_traits
        yield pd.DataFrame(compare(features, column, sample)).assign(column=column)


def _number_traits(features: Features, column: str, sample: StratifiedSample) -> dict[str, object]:
    values = numbers_in(features, column, sample.rows)
    ranks = sample.ranks(values)
    side, middle = sample.contrast(ranks), sample.contrast(-sample.ranks(np.abs(ranks)))
    zero = sample.contrast(np.where(np.isnan(values), np.nan, values == 0))
    sizes = np.array([zero.size * _TELLING / _TELLING_SHARE, -side.size, side.size, middle.size * _MID_RANGE])
    z = np.array([zero.z, -side.z, side.z, middle.z])
    # A value is low if it is in the lower half of the rows, or of their range.
    known = values[~np.isnan(values)]
    halfway = np.percentile(known, [5, 95]).mean() if len(known) else 0
    low, high = (ranks < 0) | (values < halfway), (ranks > 0) | (values > halfway)
    holds = [(values == 0) & (known >= 0).all(), low, high, np.abs(ranks) <= _MIDDLE_RANKS]
    shares = np.array([np.bincount(sample.parts, own, sample.count) for own in holds]) / sample.taken.clip(1)
    sizes *= shares >= np.c_[[_NEARLY_ALL, _MOST_ROWS, _MOST_ROWS, _MOST_ROWS]]
    sizes[-1] *= 2 * sample.sizes < sample.sizes.sum()  # the bulk of the rows is always in the middle
    sizes *= (z >= _BEYOND_CHANCE) | (column in features.space.columns)
    clusters = np.flatnonzero(sizes.max(axis=0) >= _TELLING)
    title = telling_columns(features).titles[column]
    words = [f"low {title}", f"high {title}", f"mid-range {title}"]
    if kind_of(features.table, column) != "number":
        words[:2] = f"early {title}", f"late {title}"
    elif words_of(column) in (["age"], ["age", "years"]):
        words[:2] = "younger", "older"
    elif re.fullmatch(_COUNT, title.lower()) and not (known % 1).any() and known.std() < _COUNT_SPREAD:
        words[:2] = f"few {title}", f"many {title}"
    chosen = np.array([f"zero {title}", *words], object)[sizes.argmax(axis=0)[clusters]]
    return {"cluster": clusters, "value": "", "words": chosen, "strength": sizes.max(axis=0)[clusters]}


def _category_traits(features: Features, column: str, sample: StratifiedSample) -> dict[str, object]:
    codes, values = categories_in(features, column, sample.rows)
    found = sample.shares(np.flatnonzero(codes >= 0), codes[codes >= 0])
    strengths = found.inside - found.outside
    kept = (found.inside > 0.5) & (strengths >= _TELLING_SHARE) & (found.z >= _BEYOND_CHANCE)
    title, winners = telling_columns(features).titles[column], [values[code] for code in found.codes[kept]]

    def in_words(value: str, share: float) -> str:
        told = ("mostly " if share < 1 else "") + shortened(value, _MOST_LETTERS)
        return told if words_of(value)[:1] == words_of(title) else f"{title} {told}"  # "cell 3" names itself

    words = [*map(in_words, winners, found.inside[kept].tolist())]
    return {"cluster": found.parts[kept], "value": winners, "words": words, "strength": strengths[kept]}
