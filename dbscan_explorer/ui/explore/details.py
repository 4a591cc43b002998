"""What stands below the live chart. It is drawn by a run of the whole page, once the sliders are at rest."""

import streamlit as st

from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables import to_csv
from dbscan_explorer.ui.tab import Tab


def details_are_due(tab: Tab, coloured: Coloured) -> bool:
    return tab.page_shows != coloured.result.recipe


def details(tab: Tab) -> None:
    with tab.lock:
        try:
            result = tab.analysis.result()
        except InputError:  # the chart says what is wrong
            result = None
        tab.page_shows = result and result.recipe
    if result:
        table = result.features.table
        st.download_button(
            "Download the rows with their labels", lambda: to_csv(table, result.columns()), "clusters.csv"
        )
