"""The clusters against a column of known classes."""

import numpy as np
import pandas as pd

from dbscan_explorer.features.columns import column_of
from dbscan_explorer.result import Result

_MOST_CLASSES = 50


def cross_table(result: Result, column: str) -> pd.DataFrame:
    """Counts of rows, by cluster (and "noise") down and by the commonest values of `column` across.

    Parameters
    ----------
    result : Result
    column : str

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> cross_table(result, "kind").to_numpy().tolist()
    [[3, 0], [0, 2], [0, 1]]
    """
    features, labels = result.features, result.clustering.labels
    codes, classes = pd.factorize(column_of(features.table, column).take(features.rows))
    shown = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:_MOST_CLASSES]
    shown = shown[classes.take(shown).argsort()]
    headings = [*map(str, classes.take(shown)), "(other)", "(blank)"]
    across = np.full(len(classes) + 1, len(shown))
    across[shown], across[-1] = np.arange(len(shown)), len(shown) + 1
    down = [*map(str, range(result.clustering.n_clusters)), "noise"]
    cells = labels.astype(np.int64) % len(down) * len(headings) + across[codes]
    counts = np.bincount(cells, minlength=len(down) * len(headings)).reshape(len(down), -1)
    frame = pd.DataFrame(counts, index=pd.Index(down, name="cluster"), columns=headings)
    return frame.loc[counts.any(axis=1), counts.any(axis=0)]
