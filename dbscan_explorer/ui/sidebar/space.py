"""The sidebar's choice of columns, scaling, distance, reduction and weights."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dbscan_explorer.defaults.coordinates import sky_position
from dbscan_explorer.defaults.embeddings import AS_EMBEDDING, numbered_columns
from dbscan_explorer.defaults.space import FirstSpace, latitude_of
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import (
    is_moment,
    kind_of,
    numeral_columns,
    title_of,
    usable_columns,
    width_of,
)
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.preparing import unreduced
from dbscan_explorer.features.reach import diagonal_eps
from dbscan_explorer.features.units import format_span, parse_tolerance, unit_of
from dbscan_explorer.metrics import METRICS
from dbscan_explorer.recipe import Parameters, Space
from dbscan_explorer.state.actions import Action, Choose, MoveToSpace, Tune
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.tables import Table
from dbscan_explorer.ui.widgets import bound, literal, select, small, text_button
from dbscan_explorer.wording import counted, list_of, shortened

SCALING_NAMES = {
    "none": "None",
    "minmax": "Min-max",
    "standard": "Standard",
    "robust": "Robust",
    "log": "Log",
    "tolerance": "Tolerances",
}
_TOLERANCE_SHAPES = {"chebyshev": "Within every tolerance", "euclidean": "Within their ellipse"}
_MOST_TOLERANCES = 20
_REDUCTIONS = {"none": "None", "pca": "PCA", "umap": "UMAP"}
_FEWEST_TO_REDUCE = 4


def space_section(dataset: Dataset, first: FirstSpace, is_searched: bool) -> None:
    table, space = dataset.table, first.space
    # These were chosen too, and come back when their limit or group is lifted.
    waiting = [column for column in dataset.kept.choices.columns or () if column in space.constrained_columns]
    columns = dict.fromkeys([*table.vectors, *usable_columns(table), *numeral_columns(table), *space.columns])

    def choose_scaling(scaling: str) -> Action:
        if scaling == "tolerance" and len(space.columns) > _MOST_TOLERANCES:
            raise InputError(f"Tolerances are typed one a column. Choose at most {_MOST_TOLERANCES} columns.")
        return Choose(scaling=scaling, columns=space.columns) if is_searched else Choose(scaling=scaling)

    def choose_metric(metric: str) -> Action:
        if not METRICS[metric].on_globe:
            return Choose(metric=metric)
        latitude = dataset.kept.choices.latitude or latitude_of(table, space.columns, by_range=True)
        return Choose(metric=metric, columns=(*space.columns, *waiting), latitude=latitude)

    bound(
        st.multiselect,
        f"Columns ({len(space.columns):,})",
        "columns",
        list(space.columns),
        lambda new: Choose(columns=(*new, *waiting) if new else ()),
        options=[column for column in columns if column not in space.constrained_columns],
        format_func=partial(title_of, table),
    )
    taken = {*space.columns, *space.constrained_columns, space.weights}
    if others := [column for column in first.others if column not in taken]:
        label, add = f"Add {counted(len(others), 'other column')}", Choose(columns=(*space.columns, *others))
        text_button(label, add, "add", key="add-others", help=literal(list_of(others)))
    select("Scaling", "scaling", space.scaling, choose_scaling, SCALING_NAMES, disabled=not space.columns)
    if space.logs or space.projection:
        logged = f"Logs of {list_of([shortened(column, 24) for column, _ in space.logs], most=3)}."
        axes = len(space.projection[0][1]) if space.projection else 0
        combined = f"Combined into {counted(axes, 'new column')}." if axes else ""
        small("searched", " ".join(filter(None, [logged if space.logs else "", combined])))
        plain = Choose(columns=space.columns, scaling=space.scaling)
        undone = filter(None, ["the logs" if space.logs else "", "the combining" if axes else ""])
        text_button(f"Undo {' and '.join(undone)}", plain, "undo", key="plain")
    is_sky = space.distance.on_sky or sky_position(table, space.columns)
    names = {
        name: metric.title
        for name, metric in METRICS.items()
        if len(space.columns) == 2 or not (metric.on_globe or (metric.on_sky and not is_sky))
    }
    if space.scaling == "tolerance":
        _tolerances(table, space)
        names = {space.metric: space.distance.title} | _TOLERANCE_SHAPES
    key = "tolerance-shape" if space.scaling == "tolerance" else "metric"
    select("Distance", key, space.metric, choose_metric, names, disabled=not space.columns)
    if space.distance.on_globe and len(space.columns) == 2:
        latitude, longitude = space.columns
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            small("axes", f"Latitude: {shortened(latitude, 30)}\nLongitude: {shortened(longitude, 30)}")
            text_button("Swap", Choose(latitude=longitude), "swap_vert", key="swap")


def reasons(first: FirstSpace) -> None:
    """What the app chose, and why."""
    if told := list(filter(None, [*first.notes, first.scaling_reason])):
        with st.popover("Why these settings?", type="tertiary", icon=":material/help:", key="reasons"):
            small("reasons", "\n\n".join(told))


def units_section(table: Table, space: Space) -> None:
    """Asks for the units that the file leaves out."""
    stated = dict(space.units)
    columns = [*space.columns[len(space.position) :], *space.limited_columns]
    columns += [row_filter.column for row_filter in space.filters if row_filter.values is None]
    # A limit or a filter that is about to be typed may need its column's unit first.
    picked = (st.session_state.get(key, "") for key in ("within-column", "filter-column"))
    columns += [c for c in picked if c in table.frame.columns and kind_of(table, c) == "number"]
    columns = [
        c
        for c in dict.fromkeys(columns)
        if not is_moment(table, c) and c not in table.vectors and (c in stated or not unit_of(table, c))
    ]
    if not 0 < len(columns) <= _MOST_TOLERANCES:
        return
    with st.expander("Units", type="compact"):
        for column in columns:

            def state(text: str, column: str = column) -> Action:
                units = stated | {column: text.strip()}
                return Choose(units=tuple(pair for pair in units.items() if pair[1]))

            label, key = f"Unit of {literal(column)}", f"unit-{list(table.frame.columns).index(column)}"
            bound(st.text_input, label, key, stated.get(column, ""), state, placeholder="Such as nm, m or kg")


def weights_section(dataset: Dataset, space: Space) -> None:
    table, choices = dataset.table, dataset.kept.choices

    def weigh(column: str | None) -> Action:
        if column is not None:  # a column that cannot be a weight is refused before it costs the settings
            unreduced(table, replace(space, weights=column))
        return Choose(weights=column or "")

    def treat_codes(is_on: bool) -> Action:
        return Choose(missing_codes=None if is_on else ())

    def treat_origin(is_on: bool) -> Action:
        return Choose(skip_origin=None if is_on and finds_codes else is_on)

    numbers = {c: c for c in table.frame.columns if kind_of(table, c) == "number" or c == space.weights}
    hint = "A row counts as many times as this column says, and min_points becomes a total of it."
    look = {"index": None, "placeholder": "None: every row counts once", "help": hint}
    select("Weight column", "weights", space.weights, weigh, numbers, **look)
    finds_codes = choices.missing_codes != ()
    if space.missing_codes or not finds_codes:
        bound(st.checkbox, "Treat codes such as -999 as missing", "find-codes", finds_codes, treat_codes)
    if space.skip_origin or choices.skip_origin is False:
        bound(st.checkbox, "Treat (0, 0) as a missing fix", "skip-origin", space.skip_origin, treat_origin)


def _tolerances(table: Table, space: Space) -> None:
    small("tolerances", "What counts as close in each column? ε then scales them all together.")
    sides = st.columns(2, gap="xsmall")
    for index, (column, tolerance) in enumerate(zip(space.columns, space.tolerances, strict=True)):

        def tolerate(text: str, column: str = column) -> Action:
            return Choose(tolerances=((column, parse_tolerance(table, column, text, space)),))

        exact = not is_moment(table, column)
        shown = f"{tolerance:.12g}" if exact else format_span(table, column, tolerance).replace(",", "")
        with sides[index % 2]:
            bound(st.text_input, literal(column), f"tolerance-{index}", shown, tolerate)
    hint = "Min-max scaling, with the diagonal of the scaled tolerances as ε. See what it reaches."
    use = partial(_use_diagonal, table, space)
    text_button("Try the min-max diagonal recipe", use, "square_foot", help=hint)


def _use_diagonal(table: Table, space: Space) -> Action:
    scaled = replace(space, scaling="minmax", metric="euclidean", tolerances=())
    eps = diagonal_eps(unreduced(table, scaled), space.tolerances)
    return MoveToSpace(space, scaled, Tune(scaled, Dbscan.name, Parameters(eps)))


def reduction_section(table: Table, space: Space) -> None:
    if space.reduction == "none" and (family := numbered_columns(table, space.columns)):
        changes: dict[str, Any] = {"columns": tuple(family), "method": None, **AS_EMBEDDING}
        hint = f"Take the {len(family):,} numbered columns with the cosine distance, no scaling and UMAP."
        text_button("Treat as an embedding", Choose(**changes), "bubble_chart", key="as-embedding", help=hint)
    width = width_of(table, space.columns)
    if width < _FEWEST_TO_REDUCE and space.reduction == "none":
        return
    with st.container(horizontal=True, gap="xsmall"):
        hint = "UMAP finds the topics in embeddings. On ordinary tables it can invent gaps."
        kind, count = space.reduction, space.reduced_columns
        select("Reduction", "reduction", kind, lambda new: Choose(reduction=new), _REDUCTIONS, help=hint)
        if kind != "none":
            number = partial(bound, st.number_input, min_value=1, width=90)
            number("To columns", "reduced-columns", count, lambda new: Choose(reduced_columns=new))
