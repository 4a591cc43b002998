"""Tune: every setting on one map, and two of them side by side."""

from functools import partial

from dbscan_explorer.ui.board import board
from dbscan_explorer.ui.sidebar import tab_with_sidebar
from dbscan_explorer.ui.tune.tune_board import tune_board

board("tune", partial(tune_board, tab_with_sidebar()))
