"""The sections of the sidebar, in order."""

from contextlib import suppress

import streamlit as st

from dbscan_explorer.defaults.space import pooling_note
from dbscan_explorer.errors import InputError
from dbscan_explorer.state.tab import Tab
from dbscan_explorer.ui.sidebar.earlier_work import earlier_work
from dbscan_explorer.ui.sidebar.limits_and_groups import limits_and_groups
from dbscan_explorer.ui.sidebar.rows import rows_section
from dbscan_explorer.ui.sidebar.source import source_section
from dbscan_explorer.ui.sidebar.space import (
    reasons,
    reduction_section,
    space_section,
    units_section,
    weights_section,
)
from dbscan_explorer.ui.widgets import small


def sidebar(tab: Tab) -> None:
    state, first = tab.state, None
    with suppress(InputError):  # the chart says what is wrong, and offers Undo
        state, analysis = tab.wait_for(lambda analysis: (tab.state, analysis) if analysis.first else None)
        first = analysis.first
    with st.sidebar:
        # Each part has a container. Otherwise a note that appears would move an expander, which closes it.
        with st.container():
            source_section(state)
        with st.container():
            earlier_work(state)
        if first is None or state.is_drawing:
            return
        dataset, space = state.dataset, first.space
        with st.container():
            if dataset.table.file_column and not space.by:
                small("pooled", pooling_note(dataset.table.file_column))
            reasons(first)
        with st.container():
            space_section(dataset, first, analysis.proposed is not None)
            reduction_section(dataset.table, space)
        limits_and_groups(dataset.table, space)
        with st.container():
            units_section(dataset.table, space)
        with st.expander("Weights and rows", type="compact"):
            weights_section(dataset, space)
            rows_section(dataset.table, space)
