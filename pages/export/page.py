"""Export: the result as files, as a recipe and as code, and labels for new rows."""

from functools import partial

import streamlit as st

from dbscan_explorer.ui.export.code import code_panel
from dbscan_explorer.ui.export.files import files, headline, offer
from dbscan_explorer.ui.export.ready import when_ready
from dbscan_explorer.ui.export.recipes import load_recipe, recipe_panel
from dbscan_explorer.ui.export.second_file import second_file_panel
from dbscan_explorer.ui.names_panel import names_elsewhere
from dbscan_explorer.ui.upload_panel import tab_with_data

with st.container():
    tab = tab_with_data()
    loaded = load_recipe(tab)
    if offered := when_ready(tab, "result", partial(offer, tab)):
        headline(offered.result)
    names_elsewhere(tab)

left, right = st.columns(2, gap="large")
with right:
    recipe_panel(tab, offered is not None, loaded)
if offered:
    with left:
        files(tab, offered)
    with right:
        second_file_panel(tab, offered.result)
    code_panel(tab, offered.result)
