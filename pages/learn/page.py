"""Learn: a class on DBSCAN, one screen at a time."""

from functools import partial

import streamlit as st

from dbscan_explorer.ui.assets import add_styles
from dbscan_explorer.ui.board import board
from dbscan_explorer.ui.learn.lesson_board import lesson_board
from dbscan_explorer.ui.upload_panel import tab_with_data

tab = tab_with_data()
if tab.course.wants_explore:
    tab.course.wants_explore = False
    st.switch_page("pages/explore/page.py")

add_styles("learn.css")
board("learn", partial(lesson_board, tab))
