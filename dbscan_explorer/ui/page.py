"""What every page has around it: the link that opened the tab, notices, and the file being read."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from dbscan_explorer.state.actions import SetScreen, Visit
from dbscan_explorer.state.jobs import Cache
from dbscan_explorer.ui.components.waiting import POLL_MS, progress_component
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.panel import panel, shown_by_the_page
from dbscan_explorer.ui.live.view import Context, Frame
from dbscan_explorer.ui.server.assets import STATIC
from dbscan_explorer.ui.session import current_tab

_MARK = (STATIC / "mark.svg").read_text()
_READING_PATIENCE = 0.5
_NAMES_POLL_MS = 1000


def draw_page(page: StreamlitPage, pages: Sequence[StreamlitPage]) -> None:
    st.set_page_config(page_icon=_MARK)
    st.logo(_MARK)
    tab = current_tab()
    first_visit = tab.state.screen.page is None
    if other := next((p for p in pages if p.title == tab.state.screen.next_page != page.title), None):
        st.switch_page(other)
    switched = tab.state.screen.next_page is not None
    tab.dispatch(Visit(page.title))
    if first_visit:
        tab.link = st.query_params.to_dict()
    is_open = tab.open_link()
    tab.finish_reading(_READING_PATIENCE)
    # After a switch, Streamlit keeps an empty sidebar until the next run. None makes the panels ask for one.
    tab.panels_on_page, tab.on_page = set(), None if switched or not is_open else shown_by_the_page(tab.state)
    panel("window", partial(_window, tab.reading_cache), "auto")
    if is_open and not (tab.state.screen.reading and tab.state.screen.reading.at_start):
        page.run()
    tab.panels = {key: end for key, end in list(tab.panels.items()) if key in tab.panels_on_page}


def _window(reading: Cache, context: Context) -> Frame:
    state, screen = context.state, context.state.screen
    unexported = state.has_unsaved_work
    notices = []
    if screen.notice:
        close = ui.buttons("close-notice", ui.button("Close", SetScreen(notice="")))
        words = ui.text("notice-text", screen.notice, role="alert", style="flex: 1")
        notices.append(ui.row("notice", words, close))
    if screen.reading:
        cancel = ui.buttons("cancel-reading", ui.button("Cancel", SetScreen(reading=None)))
        notices.append(ui.row("reading", progress_component(reading), cancel))
    root = ui.column("window", ui.window(unexported, screen.scroll), *notices)
    # A download ends outside any run of the page, so the browser asks again until the names are in one.
    return Frame(root, POLL_MS if screen.reading else _NAMES_POLL_MS if unexported else None)
