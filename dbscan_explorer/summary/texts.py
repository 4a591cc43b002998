"""What a column of free text says about each cluster, and a search in the rows' texts."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import checkpoint
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import telling_columns, words_in
from dbscan_explorer.summary.comparing import StratifiedSample
from dbscan_explorer.summary.members import typical_points
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import quoted

_MOST_TEXTS, _MOST_KEYWORDS, _CENTRAL_TEXTS, _MOST_TERMS = 20_000, 5, 200, 20
# A keyword is in this share of a cluster's texts or more, and this many times as common as elsewhere.
_LEAST_SHARE, _LEAST_RATIO = 0.05, 2
# A keyword must stand out by this many standard errors, unless the clusters were made from the texts.
# Among thousands of words, some would pass the usual 3 by chance.
_BEYOND_CHANCE = 4.5
_STOP_WORDS = """about after all also am an and any are as at be because been before being but by can could
did didn do does doesn don for from get got had has have he her here him his how if in into is isn it its just
ll me more most my no not now of on one only or other our out over re she should so some than that the their
them then there these they this those to too up us ve very was wasn we were what when where which while who
why will with would you your"""


@remembered
def keywords(result: Result) -> list[tuple[str, ...]]:
    """For each cluster up to five words that are common in its texts and rare in the others.

    The texts are those of `telling_columns(result.features).text`. Without that column no cluster has any.
    A topic that is mostly one text has that text in their place.

    Parameters
    ----------
    result : Result

    Returns
    -------
    list of tuple of str
        The most distinctive word first.

    Examples
    --------
    >>> keywords(result)
    [(), ()]
    """
    columns, count = telling_columns(result.features), result.clustering.n_clusters
    if columns.text is None or not count:
        return [()] * count
    checkpoint("Reading the texts")
    parts = result.clustering.unassigned.labels % (count + 1)  # assigned rows would rename their topic
    sample = StratifiedSample(result.features, parts, count + 1, _MOST_TEXTS)
    cells = result.features.table.frame[columns.text].take(sample.rows)
    texts, codes, vocabulary = words_in(cells)
    meaningful = ~pc.is_in(vocabulary, pa.array(_STOP_WORDS.split())).to_numpy(zero_copy_only=False)
    span = max(len(vocabulary), 1)
    found = sample.shares(*np.divmod(pd.unique((texts * span + codes)[meaningful[codes]]), span))
    ratios = found.inside / (found.outside + 1 / (len(sample.rows) + 1))
    kept = (found.parts < count) & (found.counts > 1) & (found.inside >= _LEAST_SHARE)
    kept &= found.inside >= _LEAST_RATIO * found.outside
    kept &= columns.is_embedding | (found.z >= _BEYOND_CHANCE)
    scores = (found.inside * np.log(ratios))[kept]
    ranked = pd.DataFrame({"cluster": found.parts[kept], "code": found.codes[kept]})
    best = ranked.take(np.argsort(-scores, kind="stable")).groupby("cluster").head(2 * _MOST_KEYWORDS)
    by_stem: list[dict[str, str]] = [{} for _ in range(count)]
    for cluster, word in zip(best.cluster, vocabulary.take(best.code.to_numpy()).to_pylist(), strict=True):
        by_stem[cluster].setdefault(re.sub(r"(?<=...)(ing|ed|ies|es|e|s|y)$", "", word), word)
    repeated = _repeated_texts(cells, sample) if columns.is_embedding else {}
    return [repeated.get(c) or tuple(words.values())[:_MOST_KEYWORDS] for c, words in enumerate(by_stem)]


def _repeated_texts(cells: pd.Series, sample: StratifiedSample) -> dict[int, tuple[str]]:
    """The text that over half of a part's rows share, apart from case and punctuation, in quotes.

    Its single words could say the opposite, as "injury" does of "no injury".
    """
    lower = pc.utf8_lower(pa.array(cells).cast(pa.large_string()))
    bare = pc.replace_substring_regex(lower, r"[^\pL\pN]+", "")
    rows = pd.DataFrame({"part": sample.parts, "bare": bare.to_pandas(), "text": cells.to_numpy()})
    alike = rows[rows.bare != ""].groupby(["part", "bare"], as_index=False).text.agg(["first", "size"])
    alike = alike[alike["size"] > np.maximum(sample.taken[alike.part] / 2, 1)]
    return {part: (quoted(text),) for part, text in zip(alike.part, alike["first"], strict=True)}


def typical_texts(result: Result, cluster: int, most: int = 3) -> list[str]:
    """Distinct texts from the middle of a cluster. Without an embedding, those with a keyword are first.

    Parameters
    ----------
    result : Result
    cluster : int
    most : int, default 3

    Returns
    -------
    list of str
        Empty if the table has no column of free text.

    Examples
    --------
    >>> typical_texts(result, 0)
    []
    """
    features, column = result.features, telling_columns(result.features).text
    if column is None or not len(points := typical_points(result, cluster)):
        return []
    texts = features.table.frame[column].take(features.rows[points]).dropna().unique()[:_CENTRAL_TEXTS]
    words = () if telling_columns(features).is_embedding else keywords(result)[cluster]
    return sorted(texts, key=lambda text: not any(word in text.lower() for word in words))[:most]


def searched_columns(table: Table) -> list[str]:
    return [c for c in table.frame.columns if kind_of(table, c) == "text" and c not in table.vectors]


def matching_points(features: Features, search: str) -> np.ndarray:
    """The points whose rows hold every word of `search`, in any column of text and in any case.

    Parameters
    ----------
    features : Features
        `result.features`, since the answer does not change with ε.
    search : str
        Words in double quotes must stand together. No other sign has a meaning. A blank finds nothing.

    Returns
    -------
    numpy.ndarray
        Indices among the clustered rows. `features.rows` turns them into positions in the table.

    Examples
    --------
    >>> matching_points(result.features, "B").tolist()
    [3, 4, 5]
    """
    table, search = features.table, search.encode(errors="replace").decode()
    terms = [phrase or word for phrase, word in re.findall(r'"([^"]+)"|([^\s"]+)', search[:1_000])]
    columns = searched_columns(table)
    texts = [table.values(column) for column in columns]
    matches = np.full(len(table.frame), bool(terms))
    for term in terms[:_MOST_TERMS]:
        found = np.zeros_like(matches)
        for cells in texts:
            checkpoint()
            hits = pc.match_substring(cells, term, ignore_case=True)
            found |= hits.fill_null(False).to_numpy(zero_copy_only=False)
        matches &= found
    return np.flatnonzero(matches[features.rows])
