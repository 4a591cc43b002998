"""A tab as Streamlit holds it, and what becomes of its work when the browser goes away."""

import gc
import secrets
import threading
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar
from urllib.parse import parse_qsl

import pyarrow as pa
import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from dbscan_explorer.data.sources import Upload
from dbscan_explorer.state.actions import Action, Restore, SetScreen
from dbscan_explorer.state.jobs import Waiting
from dbscan_explorer.state.reading import Reading
from dbscan_explorer.state.tab import Tab
from dbscan_explorer.ui.live.messages import Earlier, Request
from dbscan_explorer.ui.server.launch import KEY_HEADER, is_secret, launch
from dbscan_explorer.ui.server.lifecycle import after

# How long a tab's work waits for a reload or a laptop that slept. Data above this size waits only for the
# shorter time, unless it has names that are not exported.
_KEPT_SECONDS, _LARGE_SECONDS, _LARGE_BYTES = 3600, 60, 8 * 2**20
_MOST_WAITING = 500
_RESTARTED = "The server was restarted, or had let this tab go. What the page's address holds is open again."
_ELSEWHERE = "The file that this app was started with is at a secret address, printed in its terminal."

_sessions: dict[str, "Session"] = {}


class Session(Tab):
    """The browser keeps its token in the tab's own storage, never in the address."""

    # Under explore(), where all tabs are one person's: the one that was last worked in.
    latest: ClassVar["Session | None"] = None

    def __init__(self, key: str = "") -> None:
        super().__init__()
        self.files = launch.files if not launch.file_key or is_secret(key, launch.file_key) else ()
        self.token = secrets.token_urlsafe()
        self.connected = True
        self.link: dict[str, str] | None = None  # the query that the tab is still to open
        self._opening = threading.Lock()  # runs of the page can overlap
        self._has_heard = self._was_lost = False  # from the browser; and that its earlier session is gone
        self._earlier_token = ""
        self.request = Request(on_screen=False)  # the browser's latest
        self.panels: dict[str, object] = {}
        self.panels_on_page: set[str] = set()
        self.on_page: object = None  # what the last run of the page showed

    def file(self) -> Upload | None:
        """What the app was started with, if this tab may see it."""
        return replace(Upload.of(self.files), shared=launch.shared) if self.files else None

    def dispatch(self, action: Action) -> None:
        before = self.state.explore
        super().dispatch(action)
        if launch.is_private and self.state.explore is not before:
            Session.latest = self

    def open_link(self) -> bool:
        """Open what the tab shows first. False while only the browser can tell whether this is a reload."""
        with self._opening:
            if self.link and launch.loop and not self._has_heard:
                return False
            if (link := self.link) is None:
                return True
            file = self.file()
            if Session.latest and not self._earlier_token:
                self.dispatch(Restore(Session.latest.state))
            elif not self.follow(link, file) and file and not self._earlier_token:
                self.dispatch(SetScreen(reading=Reading(file, at_start=True)))
            if launch.files and not self.files and not self._earlier_token:
                self.dispatch(SetScreen(notice=f"{_ELSEWHERE} {self.state.screen.notice}"))
            if self._was_lost:
                self.dispatch(SetScreen(notice=f"{_RESTARTED} {self.state.screen.notice}"))
            self.link = None if self.link is link else self.link
            return True

    def resume(self, earlier: Earlier | None) -> None:
        """Go on from the work that the same browser tab had before. A duplicated tab gets a copy."""
        if earlier is None:
            # The browser has stored this session's token, so another reload no longer needs the last one's.
            if (old := _sessions.get(self._earlier_token)) and not old.connected:
                _drop(old.token)
        elif not self._has_heard:
            # A tab that comes from the bare address to the secret one is there for the file.
            if (old := _sessions.get(earlier.session)) and (old.files or not self.files):
                self.dispatch(Restore(old.state))
                self._earlier_token, self.link = old.token, None
            if earlier.query is not None and not (old and earlier.reconnected):
                self.link = dict(parse_qsl(earlier.query, keep_blank_values=True)) or self.link
            self._was_lost = earlier.reconnected and not old
        self._has_heard = True

    def disconnect(self) -> None:
        """Keep only the state. A browser that comes back gets a new session, and resumes from it."""
        self.connected, self.panels, self.on_page = False, {}, None
        for results in (self.explore_cache, self.lesson_cache, self.reading_cache):
            results.clear()
        screen, cache = self.state.screen, self.explore_cache
        unread = [each.source for each in (screen.reading, screen.refused and screen.refused[0]) if each]
        unread_bytes = sum(len(file.data) for file in unread if isinstance(file, Upload))
        cache.data_bytes = self.state.explore.nbytes + unread_bytes
        cache.waiting = Waiting(partial(_forget, self.token), self.state.has_unsaved_work)
        waiting = [token for token, session in list(_sessions.items()) if not session.connected]
        for token in waiting[:-_MOST_WAITING]:
            _drop(token)
        after(self.seconds_kept, partial(_forget, self.token))

    @property
    def seconds_kept(self) -> float:
        is_large = self.explore_cache.data_bytes > _LARGE_BYTES
        return _LARGE_SECONDS if is_large and not self.state.has_unsaved_work else _KEPT_SECONDS


def _drop(token: str) -> int:
    """Stop keeping a closed tab. Returns the bytes that it held."""
    if (session := _sessions.pop(token, None)) is None:
        return 0
    held, session.explore_cache.data_bytes = session.explore_cache.data_bytes, 0
    return held


def _forget(token: str) -> None:
    # A collection holds up every visitor, so it is not worth it for each tab of a class.
    if _drop(token) > _LARGE_BYTES:
        after(0, _give_back_memory)


def _give_back_memory() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()


@st.cache_resource(scope="session", on_release=Session.disconnect, show_spinner=False)
def _connect() -> Session:
    """Streamlit empties a session's caches when its connection ends, which is the one way to hear of it."""
    tab: Session = session_values()["tab"]
    if launch.loop:
        _sessions[tab.token] = tab
    return tab


def session_values() -> Any:
    """`st.session_state`, for callbacks.

    Any use of that one can end the run, if a panel has just asked for another. The next run then sees no
    change in the widget, and the user's choice would be lost.
    """
    context = get_script_run_ctx()
    assert context
    return context.session_state._state


def current_tab() -> Session:
    if "tab" not in (values := session_values()):
        values["tab"] = Session(st.context.headers.get(KEY_HEADER, ""))
    _connect()
    return values["tab"]
