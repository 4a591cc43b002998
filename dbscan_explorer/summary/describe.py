"""A result's settings and counts as plain text, for the command line and the report."""

import numpy as np

from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import title_of
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.reach import limits_in_words
from dbscan_explorer.features.rows import as_filtered
from dbscan_explorer.features.units import QUOTED_DIGITS, format_number, format_span, format_value
from dbscan_explorer.recipe import RowFilter, Space
from dbscan_explorer.result import Result
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import counted, list_of


def counts_sentence(result: Result, point_types: bool = True) -> str:
    found, features = result.clustering, result.features
    by_type = [
        f"{found.n_noise:,} noise ({found.n_noise / len(features.rows):.1%})",
        f"{found.n_core:,} core",
        f"{found.n_border:,} border",
        *([f"{len(found.assigned):,} assigned"] if found.before else []),
    ]
    every = all_rows(features)
    unused = {"skipped": every.n_skipped, "left out": every.filtered}
    unused["others"] = len(every.rows) - len(features.rows)
    if not (point_types and result.method.by_density):
        by_type = by_type[:1] if result.method.has_noise else []
    parts = [counted(found.n_clusters, result.noun), *by_type]
    return " · ".join([*parts, *(f"{count:,} {why}" for why, count in unused.items() if count)])


def row_noun(features: Features) -> str:
    """Where some rows were skipped or left out, a figure must not pass for that of the whole table."""
    return "row" if len(features.rows) == len(features.table.frame) else "clustered row"


def unreachable_sentence(features: Features) -> str:
    """Says so if a limit, such as one on time, keeps other rows from every row of the normal period."""
    if not (features.space.normal and features.space.within and features.constraints):
        return ""
    own, limits, every = features.constraints.values, features.constraints.limits, all_rows(features)
    others = (every.constraints or features.constraints).values[len(own) :]
    is_beyond = (others < own.min(axis=0) - limits) | (others > own.max(axis=0) + limits)
    if not (count := np.count_nonzero(is_beyond[:, bool(features.groups) :].any(axis=1))):
        return ""
    told = f"{count:,} of the {counted(len(others), 'other row')} can only be noise, since no row of"
    return f"{told} the normal period is within {limits_in_words(features)}. Remove the limit."


def settings_of(result: Result) -> dict[str, str]:
    """Every setting that is in use, as it was applied."""
    features, method = result.features, result.method
    table, space = features.table, features.space
    settings = {
        "rows": " and ".join(row_conditions(table, space)),
        "columns": list_of([title_of(table, column) for column in space.columns], most=40),
        "units": list_of([f"{column} in {unit}" for column, unit in space.units], most=40),
        "common unit": space.common_unit,
        "skipped position": "(0, 0)" if space.skip_origin else "",
        "scaling": space.scaling,
        "tolerances": list_of(
            [f"{c} {format_span(table, c, t)}" for c, t in zip(space.columns, space.tolerances, strict=False)]
        ),
        "left out of the scaling": list_of(
            [f"{format_number(value, QUOTED_DIGITS)} in {c}" for c, value in space.far_values]
        ),
        "logs": list_of([f"{column} from {start:g}" for column, start in space.logs], most=40),
        "projection": space.projection
        and counted(features.points.shape[1], "weighted sum") + " of the columns",
        "reduction": space.reduction != "none"
        and f"{'UMAP' if features.is_layout else 'PCA'} to {counted(features.points.shape[1], 'column')}",
        "distance": space.metric,
        "within": limits_in_words(features),
        "by": features.groups and f"{list_of([*space.by])} ({counted(len(features.groups.keys), 'group')})",
        "weights": space.weights,
        "method": result.remark and f"{method.title}. {result.remark}",
        **method.settings(features),
        "assign": method.assign if method.assign != "none" else "",
    }
    return {setting: value for setting, value in settings.items() if value}


def row_conditions(table: Table, space: Space) -> list[str]:
    """What a row must meet to be clustered, such as "island is Dream"."""
    conditions = [_condition(table, row_filter) for row_filter in space.filters]
    conditions += [f"the normal period, {_condition(table, space.normal)}"] if space.normal else []
    conditions += [f"a sample of one row in {space.every:,}"] if space.every > 1 else []
    if (outer := space.inside) is None:
        return conditions
    method = method_of(outer)
    inside = f"inside {method.noun} {outer.cluster} at {method.describe(table, outer.space)}"
    return [*row_conditions(table, outer.space), inside, *conditions]


def _condition(table: Table, row_filter: RowFilter) -> str:
    column = row_filter.column
    if row_filter.values is not None:
        listed = list_of([value or "blank" for value in row_filter.values], most=20)
        return f"{column} is {'one of ' if len(row_filter.values) > 1 else ''}{listed}"
    table = as_filtered(table, row_filter)
    ends = {"from": row_filter.low, "up to": row_filter.high}
    bounds = [f"{word} {format_value(table, column, end)}" for word, end in ends.items() if end is not None]
    return " ".join([column, *(bounds or ["is not blank"])])
