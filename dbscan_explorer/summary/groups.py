"""A result group by group, where rows were clustered separately `by` some columns."""

import numpy as np
import pandas as pd

from dbscan_explorer.errors import InputError
from dbscan_explorer.result import Result
from dbscan_explorer.summary.members import Members


def group_table(result: Result) -> pd.DataFrame:
    """A row a group: its rows, its clusters, its noise and the median size of its clusters.

    Parameters
    ----------
    result : Result
        Its recipe's space must have `by`.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from dbscan_explorer.recipe import Recipe, Space
    >>> from dbscan_explorer.result import run
    >>> by_kind = run(result.features.table, Recipe(Space(("x",), by=("kind",)), 2, 1.0))
    >>> group_table(by_kind)[["group", "rows", "clusters", "noise", "median size"]].to_numpy().tolist()
    [['a', 3, 1, 0, 3.0], ['b', 3, 1, 1, 2.0]]
    """
    groups, members = result.features.groups, Members(result)
    if groups is None:
        raise InputError("The rows were not clustered in groups. Choose a column to cluster separately by.")
    rows = np.bincount(groups.codes)
    noise = np.bincount(groups.codes[result.clustering.labels < 0], minlength=len(rows))
    owners = groups.codes[members.order[members.starts]]
    medians = pd.Series(members.sizes).groupby(owners).median().reindex(range(len(rows)))
    table = pd.DataFrame(
        {
            "group": groups.names,
            "rows": rows,
            f"{result.noun}s": np.bincount(owners, minlength=len(rows)),
            "noise": noise,
            "noise share": noise / rows,
            "median size": medians.to_numpy(),
        }
    )
    return table if result.method.has_noise else table.drop(columns=["noise", "noise share"])
