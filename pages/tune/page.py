"""Tune: every setting on one map, and two of them side by side."""

from dbscan_explorer.ui.live.panel import panel
from dbscan_explorer.ui.pages.tune.tune_panel import tune_view
from dbscan_explorer.ui.server.assets import add_styles
from dbscan_explorer.ui.session import current_tab
from dbscan_explorer.ui.sidebar.sections import sidebar

add_styles("tune.css")
sidebar(current_tab())
panel("tune", tune_view)
