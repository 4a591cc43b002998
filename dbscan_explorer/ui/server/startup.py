"""The way to the first picture. The browser loads Streamlit while Python loads pandas and Numba.

So nothing heavy is imported at the top of this module, nor of app.py, serve.py and the modules beside it.
"""

import gc
import importlib
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from dbscan_explorer.errors import InputError
from dbscan_explorer.state.memory import budget
from dbscan_explorer.ui.server.assets import add_styles

_SIDEBAR_PX = 272
_FIRST_PICTURE_SECONDS = 3  # the browser still needs the cores for that long
_UMAP_SHAPE = 3_000, 8  # with this many rows, UMAP uses nearly all of its kernels
_UMAP_BUDGET = 2 * 2**30  # compiling takes 0.8 GB, which a small server cannot spare unasked
# Two threads that import one package at once can see it half made.
_importing = threading.Lock()


@cache
def _import_the_app() -> None:
    for module in ("sidebar.sections", "pages.explore.live_chart", "pages.explore.details"):
        importlib.import_module(f"dbscan_explorer.ui.{module}")
    gc.freeze()  # later collections then pass over all that was imported


def warm_up() -> None:
    """Compute the opening picture once, so that its kernels are ready for the first visitor."""
    gc.disable()  # importing and compiling make many objects and little garbage
    try:
        with _importing:
            from dbscan_core.warm_up import start_compiling

            start_compiling()
            _import_the_app()
            from dbscan_explorer.child_process import has_visitors
            from dbscan_explorer.state.tab import Tab

            has_visitors.set()
        Tab().wait_for_result()
    finally:
        gc.enable()
    time.sleep(_FIRST_PICTURE_SECONDS)
    compile_umap()


def compile_umap() -> None:
    """Lay out random rows at low priority, once after an install. Numba keeps the code that this compiles."""
    import numba
    import numpy as np
    from numba.core.caching import FunctionCache

    from dbscan_explorer.child_process import run_in_child
    from dbscan_explorer.features.reduction import reduce_points

    # If this fails, as where no folder is writable, the first use of UMAP compiles it.
    with suppress(RuntimeError, OSError, InputError):
        folder = Path(FunctionCache(reduce_points).cache_path)
        done = folder / f"umap-{version('umap-learn')}-numba-{numba.__version__}"
        if not done.exists() and budget() >= _UMAP_BUDGET:
            points = np.random.default_rng(0).normal(size=_UMAP_SHAPE)
            run_in_child(reduce_points, points, "umap", seconds=60)
            done.touch()


def run_page(pages: Sequence[StreamlitPage]) -> None:
    st.set_page_config("DBSCAN Explorer", layout="wide", initial_sidebar_state=_SIDEBAR_PX)
    page = st.navigation(list(pages), position="top")
    add_styles("page.css", "panel.css")
    with st.spinner("Starting DBSCAN Explorer") if _importing.locked() else st.empty(), _importing:
        _import_the_app()
    from dbscan_explorer.ui.page import draw_page

    draw_page(page, pages)
