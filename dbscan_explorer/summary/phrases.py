"""Each cluster in a few words, such as "high income, few orders, channel mostly online"."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dbscan_core.parallel import checkpoint
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import categories_in, numbers_in, telling_columns
from dbscan_explorer.summary.comparing import StratifiedSample
from dbscan_explorer.summary.geometry import place_names
from dbscan_explorer.summary.members import Members
from dbscan_explorer.summary.texts import keywords
from dbscan_explorer.tables.place_names import words_of
from dbscan_explorer.wording import shortened

_TELLING = 0.45  # Cliff's delta: a row of the cluster is the higher in about three of four pairs
_TELLING_SHARE = 0.3  # a value's share in the cluster must exceed its share in the other rows by this much
_BEYOND_CHANCE = 3  # in standard errors; only columns that were not clustered must differ by this much
_MID_RANGE = 0.7  # "mid-range" says less than "high" or "low", so its strength is multiplied by this
_COUNT = r"(\w+ )*\w{3,}(?<![sui])(?<!ing)s( (per|since) .+)?"  # such as "site visits" or "orders per year"
_MOST_TRAITS, _MOST_LETTERS = 3, 40


def phrases(result: Result) -> list[str]:
    """For each cluster a phrase: its keywords if it has any, or else its place and what sets it apart.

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
    if result.features.space.distance.on_globe:
        places = place_names(*Members(result).centres_on_sphere())
        told = ["; ".join(filter(None, parts)) for parts in zip(places, told, strict=True)]
    return [", ".join(words) or other for words, other in zip(keywords(result), told, strict=True)]


def set_apart_by(result: Result) -> list[str]:
    """For each cluster, its `traits` in a line."""
    found, lines = traits(result), [list[str]() for _ in range(result.clustering.n_clusters)]
    for cluster, words in zip(found.cluster.tolist(), found.words.tolist(), strict=True):
        lines[cluster].append(words)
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
    first_category = is_category & (is_category.groupby(every.cluster).cumsum() == 1)
    return every[(every.groupby("cluster").cumcount() < _MOST_TRAITS) | first_category]


def _traits(result: Result) -> Iterator[pd.DataFrame]:
    features, space, sample = result.features, result.features.space, StratifiedSample.by_cluster(result)
    columns = telling_columns(features)
    # These columns are left out, since a cluster's group, times and place already describe them.
    passed_over = {*space.constrained_columns, *(space.columns if space.distance.on_globe else ())}
    passed_over |= {features.table.dated.get(column, column) for column in passed_over}
    compared = [column for column in (*columns.numbers, *columns.categories) if column not in passed_over]
    for done, column in enumerate(compared):
        checkpoint("Comparing the clusters", done / len(compared))
        compare = _category_traits if column in columns.categories else _number_traits
        yield pd.DataFrame(compare(features, column, sample)).assign(column=column)


def _number_traits(features: Features, column: str, sample: StratifiedSample) -> dict[str, object]:
    ranks = sample.ranks(numbers_in(features, column, sample.rows))
    side, middle = sample.contrast(ranks), sample.contrast(-sample.ranks(np.abs(ranks)))
    sizes = np.array([-side.size, side.size, middle.size * _MID_RANGE])
    z = np.array([-side.z, side.z, middle.z])
    sizes *= (z >= _BEYOND_CHANCE) | (column in features.space.columns)
    clusters = np.flatnonzero(sizes.max(axis=0) >= _TELLING)
    title = telling_columns(features).titles[column]
    words = [f"low {title}", f"high {title}", f"mid-range {title}"]
    if kind_of(features.table, column) != "number":
        words[:2] = f"early {title}", f"late {title}"
    elif words_of(column) in (["age"], ["age", "years"]):
        words[:2] = "younger", "older"
    elif re.fullmatch(_COUNT, title.lower()):
        words[:2] = f"few {title}", f"many {title}"
    chosen = np.array(words, object)[sizes.argmax(axis=0)[clusters]]
    return {"cluster": clusters, "value": "", "words": chosen, "strength": sizes.max(axis=0)[clusters]}


def _category_traits(features: Features, column: str, sample: StratifiedSample) -> dict[str, object]:
    codes, values = categories_in(features, column, sample.rows)
    found = sample.shares(np.flatnonzero(codes >= 0), codes[codes >= 0])
    strengths = found.inside - found.outside
    kept = (found.inside > 0.5) & (strengths >= _TELLING_SHARE) & (found.z >= _BEYOND_CHANCE)
    title, winners = telling_columns(features).titles[column], [values[code] for code in found.codes[kept]]
    words = [
        f"{title} {'mostly ' if share < 1 else ''}{shortened(value, _MOST_LETTERS)}"
        for value, share in zip(winners, found.inside[kept].tolist(), strict=True)
    ]
    return {"cluster": found.parts[kept], "value": winners, "words": words, "strength": strengths[kept]}
