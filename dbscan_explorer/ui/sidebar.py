"""The sidebar of the pages that work on the tab's dataset."""

import streamlit as st

from dbscan_explorer.ui.names_panel import names_elsewhere
from dbscan_explorer.ui.rows_panel import rows_panel
from dbscan_explorer.ui.source_panel import source_panel
from dbscan_explorer.ui.space_panel import space_panel, weights_panel
from dbscan_explorer.ui.tab import Tab
from dbscan_explorer.ui.upload_panel import tab_with_data


def tab_with_sidebar() -> Tab:
    with st.sidebar:
        tab = tab_with_data()
        # In containers, so that a note which comes or goes does not move the expander, and so close it.
        with st.container():
            source_panel(tab)
        with st.container():
            names_elsewhere(tab)
        if tab.is_drawing:
            return tab
        with st.container():
            space_panel(tab.dataset)
        with st.expander("Weights and rows"):
            weights_panel(tab.dataset)
            rows_panel(tab)
    return tab
