"""Labels for the rows of a second table, from a finished clustering."""

from dataclasses import replace

import pyarrow as pa

from dbscan_explorer.errors import InputError
from dbscan_explorer.features import prepare
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.scoring import scorer_of
from dbscan_explorer.features.second_table import matching_column
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import counted, quoted


def label_new_rows(
    result: Result, table: Table, names: RowNames | None = None, scores: bool = False
) -> dict[str, pa.Array]:
    """The columns to add to `table`, as `Result.columns` gives them.

    Under the first table's scaling, a row within ε of a core point is a border point of the nearest one's
    cluster, and takes its name. Under HDBSCAN it joins the cluster of its nearest row, if that lies within
    the cluster's own ε. The other rows are noise, or are assigned as the first table's noise was. Under
    K-means a row joins the nearest centre. The first table's limits and groups apply, and its filters do not.

    Parameters
    ----------
    result : Result
    table : Table
        With the columns that `result` was clustered by. `tables.read_like` reads a file as the first was.
    names : RowNames, optional
    scores : bool, default False
        Add the columns of `Result.scores`, on the first table's scale.

    Returns
    -------
    dict of str to pyarrow.Array

    Examples
    --------
    >>> from dbscan_explorer import read_table
    >>> label_new_rows(result, read_table(b"x\\n10.2\\n6\\n"))["cluster"].to_pylist()
    [1, -1]
    """
    return assign_new_rows(result, table, names, scores)[0]


def assign_new_rows(
    result: Result, table: Table, names: RowNames | None = None, scores: bool = False
) -> tuple[dict[str, pa.Array], str]:
    """As `label_new_rows`, with sentences on what was done to bring them into the first table's units."""
    first = result.features
    measured = [*first.space.columns, *first.space.limited_columns]
    for column in [*measured, *first.space.by]:
        source = matching_column(table, column) if column in measured else column
        if source is None or source not in table.frame.columns:
            raise InputError(f"The new rows lack the column {quoted(column)}.")
        kinds = kind_of(first.table, column), kind_of(table, source)
        if column in measured and kinds[0] != kinds[1] and kinds[1] != "text":
            raise InputError(f"Column {quoted(column)} held {kinds[0]}s, but the new rows have {kinds[1]}s.")
    unfiltered = replace(first.space, weights=None, filters=(), inside=None, every=1, normal=None)
    new = prepare(table, unfiltered, first)
    joined = result.join(new)
    added = result.label_columns(new, joined, names)
    if scores:
        added |= result.score_columns(new, joined[1], scorer_of(first).scores(new))
    return added, new.conversion_sentence


def new_rows_sentence(added: dict[str, pa.Array], noun: str = "cluster") -> str:
    labels = added["cluster"].drop_null().to_numpy()
    joined, noise, skipped = (labels >= 0).sum(), (labels < 0).sum(), added["cluster"].null_count
    return f"New rows: {counted(joined, 'row')} in {noun}s · {noise:,} noise · {skipped:,} skipped"
