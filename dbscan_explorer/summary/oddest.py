"""The oddest rows, the odd groups among the clusters, and the table of episodes."""

import numpy as np
import pandas as pd

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import in_own_type
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.scoring import ODD, outlier_scores
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import numbers_in
from dbscan_explorer.summary.episodes import episodes_of, time_axis
from dbscan_explorer.summary.reasons import reasons

_LARGEST_ODD_GROUP = 0.1  # as a share of the rows; the score takes a larger group for usual


def odd_groups(result: Result) -> np.ndarray:
    """The small clusters in which most rows are odd."""
    labels = result.clustering.labels
    if result.features.space.distance.on_globe:  # a swarm is not odd for being far from the others
        return np.empty(0, int)
    is_odd = outlier_scores(result.features)[: len(labels)] > ODD
    sizes, odd = result.clustering.sizes, np.bincount(labels + 1, is_odd)[1:]
    return np.flatnonzero((2 * odd > sizes) & (sizes <= _LARGEST_ODD_GROUP * len(labels)))


def oddest_rows(result: Result, most: int = 100) -> pd.DataFrame:
    """The rows with the highest outlier scores, noise or not, indexed by their position in the table.

    Parameters
    ----------
    result : Result
    most : int
        How many rows to return.

    Returns
    -------
    pandas.DataFrame
        With the columns "outlier score", "cluster" and "what is odd".

    Examples
    --------
    >>> oddest_rows(result, 1)["what is odd"].tolist()
    ['high x: 30, where the usual rows reach 11']
    """
    return _described(result, np.argsort(-outlier_scores(result.features), kind="stable")[:most])


def episode_table(result: Result, most: int = 100) -> pd.DataFrame:
    """The episodes, the highest peak first, each indexed by its peak's position in the table.

    Parameters
    ----------
    result : Result
        Of a table that has a time and is no map.
    most : int
        How many episodes to return.

    Returns
    -------
    pandas.DataFrame
        With "start", "end", "odd rows" and "peak", and for the peak the columns of `oddest_rows`.

    Examples
    --------
    >>> from dbscan_explorer import cluster
    >>> heat = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=60), "heat": [1.5, 2.5] * 30})
    >>> heat.loc[40:42, "heat"] = 30
    >>> episode_table(cluster(heat).result)["odd rows"].tolist()
    [3]
    """
    features, every = result.features, all_rows(result.features)
    if (column := time_axis(features)) is None:
        raise InputError("Episodes need a table that has a time and is no map.")
    found = episodes_of(features)
    peaks, sizes = found.peaks[:most], found.sizes[:most]
    rows = every.rows[peaks]
    times = found.starts[:most], found.ends[:most], numbers_in(features, column, rows)
    start, end, peak = (in_own_type(features.table, column, values, rows).array for values in times)
    group = {"group": np.array(every.groups.names)[every.groups.codes[peaks]]} if every.groups else {}
    when = pd.DataFrame({**group, "start": start, "end": end, "odd rows": sizes, "peak": peak}, rows)
    return when.join(_described(result, peaks))


def _described(result: Result, points: np.ndarray) -> pd.DataFrame:
    words = {-1: "noise"} | {cluster: f"{cluster}, an odd group" for cluster in odd_groups(result)}
    columns = {
        "outlier score": outlier_scores(result.features)[points],
        result.noun: [words.get(label, str(label)) for label in result.all_labels.labels[points]],
        "what is odd": reasons(result, points),
    }
    return pd.DataFrame(columns, all_rows(result.features).rows[points])
