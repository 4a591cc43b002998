"""One call from data to labels."""

from collections.abc import Hashable, Iterable, Mapping
from datetime import timedelta
from os import PathLike
from typing import Any, Literal

from dbscan_explorer.api.choices import result_for
from dbscan_explorer.api.cluster_result import ClusterResult
from dbscan_explorer.api.inputs import Data, frame_in, table_of
from dbscan_explorer.api.options import Options
from dbscan_explorer.exports import clash_sentence
from dbscan_explorer.recipe import Recipe

Quantity = float | str | timedelta
Texts = str | Iterable[str]  # as on the command line: "COLUMN=VALUE", or several of them


def cluster(
    data: Data,
    *,
    eps: Quantity | None = None,
    min_points: int | None = None,
    method: Literal["dbscan", "hdbscan", "kmeans", "stops"] | None = None,
    min_cluster_size: int | None = None,
    selection: Literal["eom", "leaf"] | None = None,
    assign: Literal["none", "fringe", "all"] | None = None,
    count: int | None = None,
    stops: Quantity | None = None,
    time: Hashable | None = None,
    columns: Hashable | Iterable[Hashable] | None = None,
    scale: Literal["none", "minmax", "standard", "robust", "log", "tolerance"] | None = None,
    metric: Literal["euclidean", "manhattan", "chebyshev", "cosine", "haversine", "angular"] | None = None,
    tolerance: Mapping[Any, Quantity] | Texts | None = None,
    unit: Mapping[Any, str] | Texts | None = None,
    weights: Hashable | None = None,
    within: Mapping[Any, Quantity] | Texts | None = None,
    by: Hashable | Iterable[Hashable] | None = None,
    reduce: Literal["none", "pca", "umap"] | None = None,
    reduced_columns: int | None = None,
    log: Mapping[Any, float] | Texts | None = None,
    project: Mapping[Any, Iterable[float]] | Texts | None = None,
    far: Mapping[Any, float | Iterable[float]] | Texts | None = None,
    keep: Mapping[Any, Any] | Texts | None = None,
    range: Mapping[Any, tuple[Any, Any] | str] | Texts | None = None,
    normal: Mapping[Any, tuple[Any, Any] | str] | str | None = None,
    every: int | None = None,
    keep_codes: bool = False,
    stat: Mapping[Any, str | Iterable[str]] | Texts | None = None,
    compare: Hashable | None = None,
    condition: Mapping[str, str] | Texts | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    missing: Texts | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    time_zone: str | None = None,
    utc: bool = False,
    skip_lines: int | None = None,
    older_rules: bool = False,
    recipe: Recipe | Mapping[str, Any] | str | PathLike[str] | None = None,
    scores: bool = False,
) -> ClusterResult:
    """Cluster the rows of a table. Whatever is left out is chosen as in the app.

    The keywords are the options of `dbscan-explorer cluster`, and each also takes that option's text.

    Parameters
    ----------
    data : DataFrame, any frame with the Arrow interface, array, path or list of paths
        It is never changed. Several files are joined, with a column "file".
    eps : float or str, optional
        In the data's own units unless `scale` is given. It may have a unit, as in "100m".
    min_points : int, optional
        How many rows within `eps` make a row a core point, the row itself included.
    method : {"dbscan", "hdbscan", "kmeans", "stops"}, optional
        HDBSCAN gives each cluster its own ε, and nothing splits below `eps`. K-means cuts parts.
    min_cluster_size : int, optional
        Smaller clusters become noise.
    selection : {"eom", "leaf"}, optional
        HDBSCAN's most stable clusters, or its finest.
    assign : {"none", "fringe", "all"}, optional
        Which noise rows take the cluster of the nearest clustered row. "fringe" leaves out real outliers.
    count : int, optional
        Split the rows into this many parts, by K-means.
    stops : float or str, optional
        Find the stays within `eps` that last this long, such as "10min". The result then has `places`.
    time : str, optional
        The time of each fix. With `stops`, this and `by` are chosen if left out; `by=""` makes one track.
    columns : list, optional
        The columns to cluster by. Those of an array go by their index.
    scale : {"none", "minmax", "standard", "robust", "log"}, optional
    metric : {"euclidean", "manhattan", "chebyshev", "cosine", "haversine", "angular"}, optional
    tolerance : dict, optional
        What counts as close in each column, such as {"height": "10cm"}. It sets the columns, and DBSCAN's ε.
    unit : dict, optional
        The unit of each column that names none, such as {"height": "m"}.
    weights : str, optional
        The column that says how many times each row counts.
    within : dict, optional
        How close neighbours must also be in further columns, such as {"time": "30min"}.
    by : str or list, optional
        Only rows that are equal in these columns can be neighbours. "" pools several files.
    reduce : {"none", "pca", "umap"}, optional
        Reduce the columns first. Long vectors are reduced by default, unless `eps` is given.
    reduced_columns : int, optional
        How many columns the reduction leaves.
    log : dict, optional
        The columns to take logs of, each with the value from which ratios count, such as {"income": 1000}.
    project : dict, optional
        Each scaled column's weight on each axis of a projection, such as {"length": [1], "width": [-0.8]}.
    far : dict, optional
        Values that take no part in fitting the scaling, such as {"weight": 90000}.
    keep : dict, optional
        Cluster only the rows with these values, such as {"island": ["Biscoe", "Dream"]}. None is a blank.
    range : dict, optional
        Cluster only the rows from low to high, ends included, such as {"year": (2008, None)}.
    normal : dict, optional
        One range, as for `range`. Its rows are clustered, and the others labelled and scored as new rows.
    every : int, optional
        Cluster only the first row and every Nth after it.
    keep_codes : bool, default False
        Take numbers such as -999 as they are, not as missing.
    stat : dict, optional
        Statistics for the table of clusters, such as {"mag": ["mean", "max"], "churn": "share:Yes"}.
    compare : str, optional
        The column of conditions by which the groups of `by` are compared. The result then has `comparison`.
    condition : dict, optional
        For several files, a pattern for the names of each condition's, such as {"treated": "*drug*"}.
    sheet, header_row, separator, decimal, encoding, missing, date_order, time_zone : optional
        How to read a file, as in `ReadOptions`.
    utc, skip_lines, older_rules : optional
        Likewise.
    recipe : Recipe, dict or path, optional
        Saved settings. Only the method, its parameters and the reading options can go with it.
    scores : bool, default False
        Add the result's `scores` to its `frame`.

    Returns
    -------
    ClusterResult

    Raises
    ------
    InputError
        If the data or an option cannot be used. The message names the cause.

    Examples
    --------
    >>> import pandas as pd
    >>> people = pd.DataFrame({"height": [150, 151, None, 180, 181, 210]}, index=list("fedcba"))
    >>> cluster(people, eps=2, min_points=2).labels.to_dict()
    {'f': 0, 'e': 0, 'd': None, 'c': 1, 'b': 1, 'a': -1}
    """
    options = Options({name: value for name, value in locals().items() if name not in ("data", "scores")})
    result, notes = result_for(table_of(data, options), options)
    clash = clash_sentence(result.features.table, result.columns(options.names))
    return ClusterResult(result, frame_in(data), options.names, tuple(filter(None, [*notes, clash])), scores)
