"""The sidebar's limits on further columns, and its groups."""

from typing import Any

import streamlit as st

from dbscan_explorer.defaults.offers import likely_groups, likely_times
from dbscan_explorer.defaults.tracks import times_of_fixes
from dbscan_explorer.features.columns import usable_columns
from dbscan_explorer.features.units import measured_as, parse_span, typed_span
from dbscan_explorer.recipe import Space
from dbscan_explorer.state.actions import Action, Choose
from dbscan_explorer.tables import Table
from dbscan_explorer.ui.widgets import bound, literal, select, text_button
from dbscan_explorer.wording import shortened


def limits_and_groups(table: Table, space: Space) -> None:
    """The section starts open if it is in use, or for places that have a likely time or group."""
    times, groups = likely_times(table), likely_groups(table)
    is_likely = bool(times or groups) and len(space.columns) <= 3
    with st.expander("Limits and groups", is_likely or bool(space.constrained_columns), type="compact"):
        columns = list(dict.fromkeys([*times, *usable_columns(table)]))
        if space.time is not None:
            wholes = [*times_of_fixes(table), *(other for other in columns if other not in table.dated)]
            titles = {name: name for name in [*wholes, space.time]} | {None: "(none)"}
            select("Time of each fix", "time", space.time, _set_time, titles)
        hint = "Neighbours must also be this close in another column, such as 30 minutes in time."
        look: dict[str, Any] = {"placeholder": _placeholder(times), "help": hint}
        column = st.selectbox("Also within…", columns, index=None, key="within-column", **look)
        if column and table.dated.get(column) in dict(space.within):
            column = None  # its limit has gone to the whole date
        for name in dict.fromkeys([*dict(space.within), *filter(None, [column])]):
            _limit(table, space, name)
        options = [c for c in dict.fromkeys([*groups, *table.frame.columns]) if c not in table.vectors]
        hint = "Rows that differ in this column are never neighbours. One setting serves all groups."
        look = {"options": options, "placeholder": _placeholder(groups), "help": hint}
        bound(st.multiselect, "Separately for each…", "by", [*space.by], lambda by: Choose(by=(*by,)), **look)
        if table.file_column in space.by:
            pooled = Choose(by=tuple(column for column in space.by if column != table.file_column))
            text_button("Pool the files", pooled, "layers", key="pool")


def _set_time(column: str | None) -> Action:
    return Choose(time=column) if column else Choose(time=None, method=None)


def _placeholder(likely: list[str]) -> str:
    return f"Such as {shortened(likely[0], 24)}" if likely else "Choose a column"


def _limit(table: Table, space: Space, column: str) -> None:
    limits = dict(space.within)

    def set_limit(text: str) -> Action:
        if not text.strip():
            return Choose(within=tuple(pair for pair in space.within if pair[0] != column))
        name, units = measured_as(table, space.units, column, text)
        others = {other: limit for other, limit in limits.items() if other != column or name == column}
        others[name] = parse_span(table, units, name, text)
        return Choose(within=tuple(others.items()), units=units)

    label = f"Largest difference in {literal(column)}"
    key = f"within-{list(table.frame.columns).index(column)}"
    shown = typed_span(table, space, column, limits[column]) if column in limits else ""
    hint = "A number, or one with a unit, such as 30 min or 5 km. Clear it to lift the limit."
    bound(st.text_input, label, key, shown, set_limit, placeholder="No limit", help=hint)
