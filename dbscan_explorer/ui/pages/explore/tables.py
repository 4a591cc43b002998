"""The tables below the chart, which are worked out while the sliders rest."""

from collections.abc import Hashable

import numpy as np
import pyarrow as pa

from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.charts.theme import theme_for
from dbscan_explorer.errors import InputError
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.jobs import Stage
from dbscan_explorer.summary.listings import CLASSES, CLUSTERS, Listing, Tables
from dbscan_explorer.tuning.classes import class_columns

SWATCH = "colour"
_FAILED = "This table could not be made. The server's log has the reason."


def subject_of(dataset: Dataset, shown: Coloured) -> tuple[Result, str, str | None]:
    """What a table is about: the result, the kind of table and its column. A change outdates the table."""
    view, features, column = dataset.view, shown.result.features, None
    if view.listing == CLASSES:
        column = view.classes or [*class_columns(features), features.table.frame.columns[-1]][0]
    return shown.result, view.listing, column


def current_tables(analysis: Analysis, shown: Coloured, dark: bool, patience: float = 0.0) -> Tables | None:
    """The tables for this result and for the view as it now is, once they are ready."""

    def finished(stage: Stage[..., Listing], *key: Hashable) -> Listing | None:
        job = analysis.cache.job(stage, *key, analysis.dataset.names)
        job.done.wait(patience)
        if job.error:
            return Listing(str(job.error) if isinstance(job.error, InputError) else _FAILED)
        return job.value

    view, subject = analysis.dataset.view, subject_of(analysis.dataset, shown)
    selected = view.selected if view.listing == CLUSTERS else None
    cluster = selected.cluster_in(shown.result.clustering) if selected else None
    main = finished(stages.LISTING, *subject)
    members = None if cluster is None else finished(stages.MEMBERS, shown.result, cluster)
    if main is None or (cluster is not None and members is None):
        return None
    return Tables(subject, main, shown.colours.tobytes(), dark, cluster, members)


def with_swatches(tables: Tables) -> pa.Table:
    dot = (
        "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='40' height='40'>"
        "<circle cx='20' cy='20' r='12' fill='%23{}'/></svg>"
    )
    dots = pa.array([dot.format(colour.removeprefix("#")) for colour in theme_for(tables.dark).clusters])
    own = np.frombuffer(tables.colours, np.int8)[tables.main.rows["cluster"].to_numpy()]
    return tables.main.rows.add_column(0, SWATCH, pa.DictionaryArray.from_arrays(own, dots))
