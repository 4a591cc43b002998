"""Export: the result as files, as a recipe and as code, and labels for new rows."""

import streamlit as st

from dbscan_explorer.ui.pages.export.files import (
    clusters_section,
    current_offer,
    headline,
    report_section,
    rows_section,
)
from dbscan_explorer.ui.pages.export.project import code_section, project_section, recipe_section
from dbscan_explorer.ui.pages.export.second_file import second_file_section
from dbscan_explorer.ui.pages.export.waiting import when_ready
from dbscan_explorer.ui.session import current_tab
from dbscan_explorer.ui.sidebar.earlier_work import earlier_work

tab = current_tab()
with st.container():
    if offered := when_ready(tab, "result", current_offer):
        headline(offered.result)
    earlier_work(tab.state)
with st.container():
    if offered:
        rows_section(tab, offered)
        report, clusters = st.columns(2, gap="large")
        with report:
            report_section(tab, offered.result)
        with clusters:
            clusters_section(tab, offered.result)
left, right = st.columns(2, gap="large")
with left:
    project_section(tab)
    recipe_section(tab, offered is not None)
if offered:
    with right:
        second_file_section(tab, offered.result)
    code_section(tab, offered.result)
