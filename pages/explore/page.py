"""Explore: choose the data and the space, then tune ε and min_points on the live chart."""

from functools import partial

import streamlit as st

from dbscan_explorer.ui.board import board
from dbscan_explorer.ui.explore.details import details
from dbscan_explorer.ui.explore.live_chart import live_chart
from dbscan_explorer.ui.source_panel import source_panel
from dbscan_explorer.ui.space_panel import space_panel, weights_panel
from dbscan_explorer.ui.upload_panel import tab_with_data

with st.sidebar:
    tab = tab_with_data()
    source_panel(tab)
    space_panel(tab.dataset)
    with st.expander("Weights and rows"):
        weights_panel(tab.dataset)

board("explore", partial(live_chart, tab))
details(tab)
