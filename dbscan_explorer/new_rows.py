"""Labels for the rows of a second table, from a finished clustering."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dbscan_core.neighbours import nearest
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features, prepare
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.second_table import matching_column
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import BORDER, CORE, NOISE, Result, label_columns
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import counted, quoted


class NewRows(NamedTuple):
    added: dict[str, pa.Array]
    conversion_sentence: str  # what was done to bring them into the first table's units, if anything


def label_new_rows(result: Result, table: Table, names: RowNames | None = None) -> dict[str, pa.Array]:
    """The columns to add to `table`, as `Result.columns` gives them.

    Under the first table's scaling, a row within ε of a core point is a border point of the nearest one's
    cluster, and takes its name. Under HDBSCAN it joins the cluster of its nearest row, if that lies within
    the cluster's own ε. The other rows are noise. The first table's limits and groups apply, and its
    filters do not.

    Parameters
    ----------
    result : Result
    table : Table
        With the columns that `result` was clustered by. `tables.read_like` reads a file as the first was.
    names : RowNames, optional

    Returns
    -------
    dict of str to pyarrow.Array

    Examples
    --------
    >>> from dbscan_explorer import read_table
    >>> label_new_rows(result, read_table(b"x\\n10.2\\n6\\n"))["cluster"].to_pylist()
    [1, -1]
    """
    return assign_new_rows(result, table, names).added


def assign_new_rows(result: Result, table: Table, names: RowNames | None = None) -> NewRows:
    first = result.features
    measured = [*first.space.columns, *dict(first.space.within)]
    for column in [*measured, *first.space.by]:
        source = matching_column(table, column) if column in measured else column
        if source is None or source not in table.frame.columns:
            raise InputError(f"The new rows lack the column {quoted(column)}.")
        kinds = kind_of(first.table, column), kind_of(table, source)
        if column in measured and kinds[0] != kinds[1] and kinds[1] != "text":
            raise InputError(f"Column {quoted(column)} held {kinds[0]}s, but the new rows have {kinds[1]}s.")
    new = prepare(table, replace(first.space, weights=None, filters=(), inside=None, every=1), first)
    sources = _sources(result, new)
    reached = sources >= 0
    labels = np.where(reached, result.clustering.labels[sources], -1)
    member = CORE if result.clustering.selection else BORDER  # a branch of the tree has no border points
    added = label_columns(table, new.rows, labels, np.where(reached, member, NOISE))
    if names:
        codes = np.zeros(len(table.frame), dtype=names.codes.dtype)
        codes[new.rows[reached]] = names.codes[first.rows[sources[reached]]]
        added["label"] = replace(names, codes=codes).column()
    return NewRows(added, new.conversion_sentence)


def _sources(result: Result, new: Features) -> np.ndarray:
    """For each new point, the first table's point whose cluster it joins, or -1."""
    first, selection = result.features, result.clustering.selection
    known = np.arange(len(first.rows)) if selection else np.flatnonzero(result.clustering.is_core)
    if not len(known):
        return np.full(len(new.rows), -1)
    with first.refusing(None):
        found, distances = nearest(
            first.points[known],
            new.points,
            first.metric,
            np.inf if selection else result.radius,
            first.constraints and first.constraints.take(known),
            new.constraints,
        )
    joins = (selection.label_new_rows(found, distances) if selection else found) >= 0
    return np.where(joins, known[found], -1)


def new_rows_sentence(added: dict[str, pa.Array]) -> str:
    labels = added["cluster"].drop_null().to_numpy()
    joined, noise, skipped = (labels >= 0).sum(), (labels < 0).sum(), added["cluster"].null_count
    return f"New rows: {counted(joined, 'row')} in clusters · {noise:,} noise · {skipped:,} skipped"
