"""The way to the first picture. The browser loads Streamlit while Python loads pandas and Numba.

So nothing heavy is imported at the top of this module, nor of app.py, serve.py and the modules beside it.
"""

import gc
import importlib
import threading
from collections.abc import Sequence
from functools import cache

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from dbscan_explorer.ui.server.assets import add_styles

_SIDEBAR_PX = 272
# Two threads that import one package at once can see it half made.
_importing = threading.Lock()


@cache
def _import_the_app() -> None:
    # The garbage collector is paused, since imports make many objects and no garbage.
    gc.disable()
    try:
        for module in ("sidebar.sections", "pages.explore.live_chart", "pages.explore.details"):
            importlib.import_module(f"dbscan_explorer.ui.{module}")
    finally:
        gc.freeze()
        gc.enable()


def warm_up() -> None:
    """Compute the opening picture once, so that its kernels are ready for the first visitor."""
    with _importing:
        from dbscan_core.warm_up import start_compiling

        start_compiling()
        _import_the_app()
        from dbscan_explorer.child_process import has_visitors
        from dbscan_explorer.state.tab import Tab

        has_visitors.set()

    Tab().wait_for_result()


def run_page(pages: Sequence[StreamlitPage]) -> None:
    st.set_page_config("DBSCAN Explorer", layout="wide", initial_sidebar_state=_SIDEBAR_PX)
    page = st.navigation(list(pages), position="top")
    add_styles("page.css", "panel.css")
    with st.spinner("Starting DBSCAN Explorer") if _importing.locked() else st.empty(), _importing:
        _import_the_app()
    from dbscan_explorer.ui.page import draw_page

    draw_page(page, pages)
