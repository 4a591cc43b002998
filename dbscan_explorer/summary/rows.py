"""The rows of a cluster and the rows of noise, each in order of interest."""

import numpy as np
import pandas as pd

from dbscan_core.neighbours import core_distances
from dbscan_explorer.features.scoring import outlier_scores
from dbscan_explorer.result import POINT_TYPES, Result, point_types
from dbscan_explorer.summary.columns import telling_columns
from dbscan_explorer.summary.members import typical_points
from dbscan_explorer.summary.reasons import oddities


def typical_rows(result: Result, cluster: int, most: int | None = 1_000) -> pd.DataFrame:
    """A cluster's rows, indexed by their position in the table: core first, and from its middle outwards.

    Parameters
    ----------
    result : Result
    cluster : int
    most : int or None
        How many rows to return; None for all.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> typical_rows(result, 0)["x"].tolist()
    [1, 0, 2]
    """
    inside = typical_points(result, cluster)[:most]
    types = np.array(POINT_TYPES)[point_types(result.clustering)[inside]]
    return with_cells(result, pd.DataFrame({"point_type": types}, result.features.rows[inside]))


def noise_rows(result: Result, most: int | None = 1_000, by_score: bool = False) -> pd.DataFrame:
    """The noise, indexed by position in the table, the furthest from any core point first.

    "distance" is in the units of ε. With no core point at all, it is the distance to the nearest row. Only
    rows that the limits and groups allow as neighbours count; with none, the distance is infinite. "odd by"
    names the odd value or pair of values, except on a map and for embeddings.

    Parameters
    ----------
    result : Result
    most : int or None
        How many rows to return; None for all.
    by_score : bool, default False
        Add the column "outlier score", and put the highest first.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> noise_rows(result)[["distance", "odd by"]].to_numpy().tolist()
    [[19.0, 'high x']]
    """
    features, noise = result.features, np.flatnonzero(result.clustering.labels < 0)
    distances = result.nearest_core_points(features, noise)[1]
    if not result.clustering.n_core:
        radii = core_distances(features.points, 2, features.metric, constraints=features.constraints)
        distances = features.eps_of(radii)
    keys = {"outlier score": outlier_scores(features)[noise]} if by_score else {}
    keys["distance"] = distances
    order = np.lexsort([-key for key in reversed(keys.values())])[:most]
    rows = pd.DataFrame(keys, features.rows[noise]).take(order)
    if not features.space.distance.on_globe and not telling_columns(features).is_embedding:
        odd = oddities(features, noise[order])
        rows["odd by"] = pd.array([one.phrase if one else "" for one in odd], "str")
    return with_cells(result, rows)


def with_cells(result: Result, added: pd.DataFrame) -> pd.DataFrame:
    """The `added` columns, and then the table's own in the rows of their index."""
    rows = result.features.table.local_rows(added.index.to_numpy())
    for position, (name, values) in enumerate(added.items()):
        while name in rows.columns:
            name += "_"
        rows.insert(position, name, values.array)
    return rows
