"""A table and a Space become points: which rows take part, and how they are scaled."""

from __future__ import annotations

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from dbscan_core import estimate_seconds
from dbscan_core.constraints import Constraints
from dbscan_core.metrics import InvalidArgument
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import width_of, with_numbers
from dbscan_explorer.features.geography import check_degrees, check_sky
from dbscan_explorer.features.groups import find_groups, is_blank, widened
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.features.points import NO_DIRECTION, NO_FIX, Features
from dbscan_explorer.features.reduction import UMAP_SECONDS_A_ROW, projected, reduce_points
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.rows import known_numbers, passes, whole_weights
from dbscan_explorer.features.scaling import fit_scaler, rounding_of
from dbscan_explorer.features.second_table import in_units_of
from dbscan_explorer.features.units import with_units
from dbscan_explorer.recipe import Inside, RowFilter, Space
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import counted, list_of, quoted

_WORTH_A_TRIAL = 30  # seconds; data with clusters is often far quicker than its shape suggests
# Each change of a setting inside a cluster asks for its rows again, and they may have taken UMAP to find.
_latest_inside: WeakKeyDictionary[Table, tuple[Inside, np.ndarray]] = WeakKeyDictionary()


def prepare(table: Table, space: Space, first: Features | None = None) -> Features:
    """The table's points. New rows keep the units, scaling, groups and reduction of the `first` table's."""
    return reduced(unreduced(table, space, first), space, first)


def reduced(features: Features, space: Space, first: Features | None = None) -> Features:
    """The second step of `prepare`, which can take minutes."""
    if not space.is_reduced:
        return features
    with features.refusing(None):
        if first and first.reduction:
            points = first.reduction.apply(features.points)
            reduction = replace(first.reduction, points=points, source=features.points, graph=None)
        elif space.projection:
            reduction = projected(features.points, [dict(space.projection)[name] for name in space.columns])
        else:
            reduction = reduce_points(
                features.points, space.reduction, space.reduced_columns, space.core_metric
            )
    return replace(features, space=space, points=reduction.points, reduction=reduction, rounding=0.0)


def unreduced(table: Table, space: Space, first: Features | None = None) -> Features:
    """The first step of `prepare`: the points as they would be with no reduction."""
    space.check()
    if (space.logs or space.projection) and table.vectors.keys() & space.columns:
        raise InputError("A column of vectors cannot go with logs or a projection.")
    space = space.without_reduction
    if table.frame.empty:
        raise InputError("There are no points yet.")
    names = [*space.columns, *space.limited_columns, *([] if space.weights is None else [space.weights])]
    kept = rows_inside(table, space.inside)  # by the units that were stated then, not now
    table, converted = (
        in_units_of(first.table, table, space) if first else (with_units(table, space.units), [])
    )
    table = with_numbers(table, names)
    vectors = _vectors(table, space, first)
    # A vector is whole or all NaN, so its first value tells whether the row is skipped.
    numbers = {
        name: vectors[name][:, 0] if name in vectors else known_numbers(table, name, space.missing_codes)
        for name in names
    }
    kept = passing(kept, table, space.conditions, space.missing_codes)
    if space.every > 1:
        kept &= np.arange(len(kept)) % space.every == 0
    filtered, wanted = len(kept) - np.count_nonzero(kept), np.flatnonzero(kept)
    skipped: dict[str, int] = {}

    def skip(blamed: str, unusable: np.ndarray) -> None:
        if (kept & unusable).any():
            skipped[blamed], kept[unusable] = int(np.count_nonzero(unusable[wanted])), False

    for name in [*numbers, *space.by]:
        skip(name, ~np.isfinite(numbers[name]) if name in numbers else is_blank(table, space, name))
    if space.skip_origin:
        skip(NO_FIX, np.logical_and.reduce([numbers[name] == 0 for name in space.columns]))
    rows = np.flatnonzero(kept)
    if not len(rows):
        if not skipped:
            raise InputError(f"No row is left in a sample of one row in {space.every:,}.")
        blamed = list_of([quoted(name) for name in skipped])
        why = "or lies at (0, 0), a missing fix" if NO_FIX in skipped else f"in one of {blamed}"
        raise InputError(f"No row is left to cluster: each lacks a value {why}.")
    if len(rows) < len(kept):
        numbers = {name: column[rows] for name, column in numbers.items()}

    plain = [name for name in space.columns if name not in vectors]
    columns = [numbers[name] for name in plain]
    matrices = [matrix if len(rows) == len(matrix) else matrix[rows] for matrix in vectors.values()]
    if space.distance.on_globe:
        check_degrees(space.columns, columns, rows)
    elif space.distance.on_sky:
        check_sky(space.columns, columns)
    largest = np.array([max(part.max(), -part.min()) for part in [*columns, *matrices]], float)
    if largest.max() > limits.MAX_VALUE:
        name = quoted([*plain, *vectors][largest.argmax()])
        raise InputError(f"Column {name} has a value of size {largest.max():g}, too large to measure with.")
    weights = None if space.weights is None else whole_weights(space.weights, numbers[space.weights], rows)
    largest = largest.repeat([1] * len(plain) + [matrix.shape[1] for matrix in matrices])
    values = np.concatenate([*(column[:, None] for column in columns), *matrices], axis=1, dtype=float)
    scaler = first.scaler if first else fit_scaler(table, space, [*columns, *values.T[len(plain) :]])
    points = scaler.apply(values)

    if space.distance.by_direction and not (directed := points.any(axis=1)).all():
        if not directed.any():
            raise InputError(f"No row is left for this distance: each has {NO_DIRECTION}.")
        skipped[NO_DIRECTION] = int(np.count_nonzero(~directed))
        rows, values, points = rows[directed], values[directed], points[directed]
        weights = None if weights is None else weights[directed]
        numbers = {name: numbers[name][directed] for name, _ in space.within}
    groups = find_groups(table, space, rows) if space.by else None
    codes = (groups.codes_among(first.groups) if first and first.groups else groups.codes) if groups else None
    limited = np.column_stack([numbers[name] for name, _ in space.within]) if space.within else None
    sizes = [widened(limit, numbers[name]) for name, limit in space.within]
    if first and first.constraints:
        sizes = first.constraints.limits[bool(groups) :].tolist()
    try:
        constraints = Constraints(limited, sizes, codes) if space.within or groups else None
    except InvalidArgument as error:
        raise InputError(f"The limits cannot be applied: {error}.") from error
    rounding = rounding_of(largest, scaler, space)
    return Features(
        table,
        space,
        rows,
        values,
        points,
        weights,
        skipped,
        int(filtered),
        scaler,
        rounding,
        groups,
        constraints,
        " ".join(converted),
        np.setdiff1d(wanted, rows, assume_unique=True) if skipped else None,
    )


def all_rows(features: Features) -> Features:
    """These points, followed by those outside the normal period, which are prepared as new rows are."""
    return _with_other_rows(features) if features.space.normal else features


@remembered
def _with_other_rows(first: Features) -> Features:
    space = replace(first.space, normal=None)
    every = unreduced(first.table, space, first)
    order = np.argsort(~np.isin(every.rows, first.rows), kind="stable")
    every = replace(
        every,
        rows=every.rows[order],
        values=every.values[order],
        points=every.points[order],
        weights=None,
        groups=every.groups and replace(every.groups, codes=every.groups.codes[order]),
        constraints=every.constraints and every.constraints.take(order),
    )
    return reduced(every, space, first)


def seconds_needed(features: Features, space: Space) -> float:
    """About the time from these points to the clusters of `space`, with its reduction if that is to come."""
    (rows, columns), to_come = features.points.shape, "none" if features.reduction else space.reduction
    if to_come == "pca" or space.projection:
        left = len(space.projection[0][1]) if space.projection else space.reduced_columns
        return estimate_seconds(rows, min(columns, left))
    seconds = estimate_seconds(rows, columns, features.metric)
    if seconds > _WORTH_A_TRIAL:
        seconds = estimate_seconds(rows, columns, features.metric, points=features.points)
    return seconds + (UMAP_SECONDS_A_ROW * rows if to_come == "umap" else 0)


def _vectors(table: Table, space: Space, first: Features | None) -> dict[str, np.ndarray]:
    vectors = {name: table.vectors[name] for name in space.columns if name in table.vectors}
    if vectors and (space.scaling == "tolerance" or space.position):
        what = "the globe or the sky" if space.position else "tolerances"
        raise InputError(f"Column {quoted(next(iter(vectors)))} holds vectors, which cannot go with {what}.")
    if limited := [name for name in space.constrained_columns if name in table.vectors]:
        raise InputError(f"Column {quoted(limited[0])} holds vectors, so it can set no limit or groups.")
    for name in space.columns:
        if first and (now := width_of(table, [name])) != (before := width_of(first.table, [name])):
            raise InputError(
                f"Column {quoted(name)} held {counted(before, 'value')} a row, and the new rows {now:,}. "
                "Embed both tables with the same model."
            )
    return vectors


def rows_inside(table: Table, inside: Inside | None) -> np.ndarray:
    """A mask of the rows that lie in the cluster `inside`."""
    if inside is None:
        return np.ones(len(table.frame), dtype=bool)
    known, kept = _latest_inside.get(table, (None, None))
    if kept is None or known != inside:
        outer, kept = prepare(table, inside.space), np.zeros(len(table.frame), dtype=bool)
        kept[outer.rows] = method_of(inside).label(outer).labels == inside.cluster
        if not kept.any():
            raise InputError(f"This table has no cluster {inside.cluster} to go inside.")
        _latest_inside[table] = inside, kept
    return kept.copy()


def passing(
    kept: np.ndarray,
    table: Table,
    filters: tuple[RowFilter, ...],
    missing_codes: tuple[tuple[str, float], ...] = (),
) -> np.ndarray:
    """The mask `kept`, narrowed in place to the rows that pass every filter."""
    for row_filter in filters:
        kept &= passes(table, row_filter, missing_codes)
        if not kept.any():
            raise InputError(f"No row is left after the filter on {quoted(row_filter.column)}.")
    return kept
