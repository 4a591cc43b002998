"""The sidebar's choice of rows: filters, a sample, and the cluster that the user is inside."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from dbscan_explorer.features.columns import MOST_OFFERED, is_moment
from dbscan_explorer.features.rows import as_filtered, known_numbers, range_filter
from dbscan_explorer.features.units import format_value
from dbscan_explorer.recipe import RowFilter, Space
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, Choose, ComeBack, MoveToSpace
from dbscan_explorer.summary.describe import row_conditions
from dbscan_explorer.tables import Table
from dbscan_explorer.ui.session import current_tab
from dbscan_explorer.ui.widgets import bound, button, small


def rows_section(table: Table, space: Space) -> None:
    _conditions(table, space)
    columns = list(table.frame.columns)
    label = "Keep only some rows, by"
    column = st.selectbox(label, columns, index=None, key="filter-column", placeholder="Choose a column")
    if column is None:
        return
    if table.is_coded_date(column) and all(each.column != column for each in space.filters):
        column = table.dated[column]
    key = f"filter-{columns.index(column)}"
    present = next((f for f in space.filters if f.column == column), RowFilter(column))
    offered = current_tab().cache.quick(stages.COMMON_VALUES, table, column)
    if present.values is not None or (offered is not None and present == RowFilter(column)):
        _values(space, present, offered or [], key)
    else:
        _range(table, space, present, key)


def _conditions(table: Table, space: Space) -> None:
    """Each condition in force, with a button that lifts it."""
    bare = Space(())

    def condition(key: str, part: Space, lift: Action | Callable[[], Action], label: str = "Remove") -> None:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            small(key, " › ".join(row_conditions(table, part)))
            button(label, lift, key=f"lift-{key}", type="tertiary")

    if space.inside:
        condition("inside", replace(bare, inside=space.inside), ComeBack(), "Back out")
    for index, row_filter in enumerate(space.filters):
        lift = partial(_filtered, space, space.filters[:index] + space.filters[index + 1 :])
        condition(f"filter-{index}", replace(bare, filters=(row_filter,)), lift)
    if space.normal:
        condition("normal", replace(bare, normal=space.normal), Choose(normal=None))
    if space.every > 1:
        condition("sample", replace(bare, every=space.every), Choose(every=1))


def _change(space: Space, old: RowFilter, new: RowFilter) -> Action:
    others = tuple(row_filter for row_filter in space.filters if row_filter != old)
    return _filtered(space, others if new == RowFilter(old.column) else (*others, new))


def _filtered(space: Space, filters: tuple[RowFilter, ...]) -> Action:
    """Other rows may call for other columns or another scaling. Where the user has set ε, those stay."""
    tab, action = current_tab(), Choose(filters=filters)
    old = tab.state.dataset
    if old.kept.has_eps(space):
        new = tab.cache.try_out(stages.SPACE, old.table, action.edit(old).kept.for_space).first.space
        if not old.kept.has_eps(new):
            return MoveToSpace(space, replace(space, filters=filters))
    return action


def _values(space: Space, present: RowFilter, offered: list[str], key: str) -> None:
    chosen = list(present.values or ())
    bound(
        st.multiselect,
        "Values to keep",
        f"{key}-values",
        chosen,
        lambda values: _change(space, present, replace(present, values=tuple(values) or None)),
        options=list(dict.fromkeys([*offered, *chosen])),
        format_func=lambda value: value or "(blank)",
        accept_new_options=len(offered) >= MOST_OFFERED,
        placeholder="Any",
    )


def _range(table: Table, space: Space, present: RowFilter, key: str) -> None:
    column = present.column
    numbers = known_numbers(table, column, space.missing_codes)
    extremes = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    shown = [_typed(as_filtered(table, present), column, end) for end in (present.low, present.high)]
    for at, (end, label) in enumerate({"low": "From", "high": "Up to"}.items()):

        def set_end(text: str, at: int = at, end: str = end) -> Action:
            new = range_filter(table, column, [*shown[:at], text, *shown[at + 1 :]], space)
            # The other end stays exact, since its text is rounded.
            kept = replace(present, **{end: getattr(new, end)})
            return _change(space, present, kept if new.local == present.local else new)

        hint = _typed(table, column, extremes[at])
        bound(st.text_input, label, f"{key}-{end}", shown[at], set_end, placeholder=hint)


def _typed(table: Table, column: str, value: float | None) -> str:
    """A value as the user would type it."""
    if value is None or not np.isfinite(value):
        return ""
    return format_value(table, column, value) if is_moment(table, column) else f"{value:.15g}"
