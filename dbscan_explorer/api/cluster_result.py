"""A result as Python users want it: on their own index, with its tables and its picture."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa

from dbscan_explorer.api.inputs import Data, frame_in, table_of
from dbscan_explorer.api.options import Options
from dbscan_explorer.names import RowNames
from dbscan_explorer.new_rows import label_new_rows
from dbscan_explorer.recipe import Recipe
from dbscan_explorer.result import Result
from dbscan_explorer.summary import cluster_table
from dbscan_explorer.summary.conditions import comparison_table
from dbscan_explorer.summary.describe import counts_sentence, settings_of
from dbscan_explorer.summary.groups import group_table
from dbscan_explorer.summary.oddest import episode_table, oddest_rows
from dbscan_explorer.summary.places import place_table
from dbscan_explorer.summary.verdict import Verdict, verdict
from dbscan_explorer.tables import Table, with_columns
from dbscan_explorer.tables.writing import has_plain_values

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class ClusterResult:
    """What `cluster` returns. In a notebook it shows its picture, its clusters and what was chosen.

    Attributes
    ----------
    labels : pandas.Series
        Each row's cluster, as Int64 on the caller's index: -1 for noise, and <NA> for a skipped row.
    frame : pandas.DataFrame
        The caller's columns, then cluster and point_type, and label where rows have names.
    clusters : pandas.DataFrame
        One row a cluster.
    groups : pandas.DataFrame
        With `by`, one row a group.
    comparison : pandas.DataFrame
        With `compare`, each measure of the groups by condition, with the difference and its interval.
    places : pandas.DataFrame
        With `stops`, one row a place.
    scores : pandas.DataFrame
        Each row's outlier_score, nearest_cluster and distance_to_cluster.
    oddest : pandas.DataFrame
        The hundred rows with the highest outlier scores, and what is odd about each.
    episodes : pandas.DataFrame
        Where the table has a time, up to a hundred runs of odd rows, the highest peak first.
    recipe : Recipe
        Every setting. `cluster(data, recipe=...)` repeats the result.
    settings : dict
        The settings in words.
    verdict : Verdict
        Whether there are clear groups, groups that touch, convenient parts or none: its `title` and `reason`.
    notes : tuple of str
        What was chosen or left out, and why.
    result : Result
        For the functions of `summary`, `exports` and `snippets`.

    Examples
    --------
    >>> from dbscan_explorer import cluster
    >>> found = cluster([[0, 0], [0, 1], [8, 8], [8, 9], [30, 0]], eps=1, min_points=2)
    >>> found.frame["point_type"].tolist()
    ['core', 'core', 'core', 'core', 'noise']
    >>> found.clusters["size"].tolist()
    [2, 2]
    """

    result: Result
    source: pd.DataFrame | None = None  # the caller's own frame, if they gave one
    names: RowNames | None = None
    notes: tuple[str, ...] = ()
    with_scores: bool = False

    @cached_property
    def labels(self) -> pd.Series:
        return _on_index(self.result.columns(), self.source)["cluster"]

    @cached_property
    def frame(self) -> pd.DataFrame:
        table, added = self.result.features.table, self.result.columns(self.names, self.with_scores)
        own = _own_columns(table) if self.source is None else self.source.copy()
        renamed = with_columns(table, added)[1]
        padding = ("",) * (own.columns.nlevels - 1)
        for name, column in _on_index(added, None).items():
            free = renamed.get(name, name)
            own[(free, *padding) if padding else free] = column.array  # with no index, so nothing is aligned
        return own

    @cached_property
    def clusters(self) -> pd.DataFrame:
        return cluster_table(self.result, self.names)

    @property
    def groups(self) -> pd.DataFrame:
        return group_table(self.result)

    @property
    def comparison(self) -> pd.DataFrame:
        return comparison_table(self.result)

    @cached_property
    def places(self) -> pd.DataFrame:
        return place_table(self.result, self.names)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return _on_index(self.result.scores(), self.source)

    @cached_property
    def oddest(self) -> pd.DataFrame:
        return self._by_own_index(oddest_rows(self.result))

    @cached_property
    def episodes(self) -> pd.DataFrame:
        return self._by_own_index(episode_table(self.result))

    def _by_own_index(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows if self.source is None else rows.set_axis(self.source.index[rows.index])

    @property
    def recipe(self) -> Recipe:
        return self.result.recipe

    @property
    def verdict(self) -> Verdict:
        return verdict(self.result)

    @property
    def settings(self) -> dict[str, str]:
        return settings_of(self.result)

    def figure(self) -> Figure:
        """Draw the clusters.

        Returns
        -------
        plotly.graph_objects.Figure

        Examples
        --------
        >>> ClusterResult(result).figure().layout.xaxis.title.text
        'x'
        """
        from plotly.graph_objects import Figure  # slow to import, like the charts

        from dbscan_explorer.charts.still import still_figure

        return Figure(still_figure(self.result, self.names))

    def predict(self, data: Data) -> pd.Series:
        """Label new rows by these clusters, as `--new-rows` does.

        Parameters
        ----------
        data : DataFrame, array or path
            As for `cluster`, with the columns that were clustered by.

        Returns
        -------
        pandas.Series
            As `labels`, on the index of `data`.

        Examples
        --------
        >>> ClusterResult(result).predict(pd.DataFrame({"x": [10.2, 6]})).tolist()
        [1, -1]
        """
        table = table_of(data, Options({}), self.result.features.table)
        return _on_index(label_new_rows(self.result, table), frame_in(data))["cluster"]

    def score(self, data: Data) -> pd.DataFrame:
        """Label new rows as `predict` does, and score them on the scale of `scores`.

        Parameters
        ----------
        data : DataFrame, array or path

        Returns
        -------
        pandas.DataFrame
            With cluster, point_type and the columns of `scores`, on the index of `data`.

        Examples
        --------
        >>> (ClusterResult(result).score(pd.DataFrame({"x": [10.2, 500]}))["outlier_score"] > 0.5).tolist()
        [False, True]
        """
        table = table_of(data, Options({}), self.result.features.table)
        return _on_index(label_new_rows(self.result, table, scores=True), frame_in(data))

    def __repr__(self) -> str:
        settings = (f"{name}: {value}" for name, value in self.settings.items())
        return "\n".join([counts_sentence(self.result), *settings, *self.notes])

    def _repr_html_(self) -> str:
        from dbscan_explorer.api.notebook import result_html

        return result_html(self.result, self.clusters, self.notes)


def _on_index(columns: dict[str, pa.Array], source: pd.DataFrame | None) -> pd.DataFrame:
    frame = pa.table(columns).to_pandas(
        types_mapper=lambda t: pd.Int64Dtype() if pa.types.is_integer(t) else None
    )
    return frame.copy() if source is None else frame.set_axis(source.index.copy()).copy()


def _own_columns(table: Table) -> pd.DataFrame:
    """The columns as they came, except that a file's text has become numbers and dates."""
    cells = zip(table.cells.column_names, table.cells.columns, strict=True)
    frame = table.local_rows()
    columns = {}
    for name, column in cells:
        is_plain = has_plain_values(table, name, column) and name not in table.vectors
        columns[name] = frame[name] if is_plain else column.to_pandas()
    return pd.DataFrame(columns)
