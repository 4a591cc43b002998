"""Explore: choose the data and the space, then tune ε and min_points on the live chart."""

from functools import partial

from dbscan_explorer.ui.live.panel import panel
from dbscan_explorer.ui.pages.explore.details import details, tables_for_the_page
from dbscan_explorer.ui.pages.explore.live_chart import live_chart
from dbscan_explorer.ui.server.assets import add_styles
from dbscan_explorer.ui.session import current_tab
from dbscan_explorer.ui.sidebar.sections import sidebar

add_styles("explore.css")
tab = current_tab()
sidebar(tab)
tables = tables_for_the_page(tab)
panel("explore", partial(live_chart, on_page=tables), "auto")
if tables:
    details(tab, tables)
