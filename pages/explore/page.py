"""Explore: choose the data and the space, then tune ε and min_points on the live chart."""

from functools import partial

from dbscan_explorer.ui.board import board
from dbscan_explorer.ui.explore.details import details
from dbscan_explorer.ui.explore.drawing import drawing_board
from dbscan_explorer.ui.explore.live_chart import live_chart
from dbscan_explorer.ui.sidebar import tab_with_sidebar

tab = tab_with_sidebar()
if tab.is_drawing:
    board("drawing", partial(drawing_board, tab))
else:
    board("explore", partial(live_chart, tab))
    details(tab)
