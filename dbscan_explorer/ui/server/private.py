"""The server behind `explore()`. These functions run in its process, at the caller's request.

The caller imports this module to name them, so Streamlit is imported only inside them.
"""

import threading
import time
from dataclasses import replace

from dbscan_explorer.data.sources import Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.ui.server.launch import launch

_POLL_SECONDS = 0.02
_given: list[Upload] = []


def start(data: Upload, secret: str, in_colab: bool) -> int:
    """Serve the app on this data, under the secret path. Returns the port."""
    import streamlit as st

    from dbscan_explorer.state.actions import SetScreen
    from dbscan_explorer.state.reading import Reading
    from dbscan_explorer.ui.server import lifecycle
    from dbscan_explorer.ui.session import Session

    _given.append(data)
    launch.in_colab = in_colab
    launch.is_private, Session.latest = True, Session()
    Session.latest.dispatch(SetScreen(reading=Reading(data, at_start=True)))
    options = {
        "server.port": 0,
        "server.address": "127.0.0.1",
        "server.baseUrlPath": secret,
        "server.sslCertFile": "",
        "server.sslKeyFile": "",
        # The secret path replaces these two checks: a hub's name is unknown, and a frame may get no cookie.
        "server.allowedHosts": "*",
        "server.enableXsrfProtection": "false",
    }
    server = threading.Thread(target=lifecycle.run, args=(options,), daemon=True)
    server.start()
    while not launch.listening.wait(_POLL_SECONDS):
        if not server.is_alive():
            raise InputError("The app could not start. The reason is printed above.")
    return st.get_option("server.port")


def on_screen() -> tuple[Result, RowNames, bool]:
    """The result in the tab that was last worked in, its names, and whether it is of the data given."""
    from dbscan_explorer.state.state import State
    from dbscan_explorer.state.tab import Tab
    from dbscan_explorer.ui.session import Session

    while True:
        tab: Tab | None = Session.latest
        assert tab
        if (state := tab.state).screen.reading:
            tab.finish_reading()
            time.sleep(_POLL_SECONDS)
            continue
        if not state.explore.present[0].edited and not state.latest(Upload):
            refused = state.screen.refused
            raise InputError(f"The data was not opened. {refused[1] if refused else state.screen.notice}")
        if state.in_lesson:  # a lesson has data of its own
            tab = Tab()
            tab.state = State(state.explore)
        result, dataset = tab.wait_for_result(), tab.state.explore.present[0]
        if dataset.table is state.explore.present[0].table:  # no other data was opened during the wait
            return replace(result, known_hierarchy=None), dataset.names, dataset.source == _given[0]
