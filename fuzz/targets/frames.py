"""Frames of a panel's socket, which are handed to its parser with no server and no network."""

import json
import time
from functools import cache
from urllib.parse import parse_qsl

from dbscan_explorer.state.actions import SetView, Visit
from dbscan_explorer.state.state import State
from dbscan_explorer.ui.live import socket
from dbscan_explorer.ui.live.messages import Request
from dbscan_explorer.ui.live.panel import Panel
from dbscan_explorer.ui.pages.explore.live_chart import live_chart
from dbscan_explorer.ui.pages.learn.lesson_panel import lesson_view
from dbscan_explorer.ui.pages.tune.tune_panel import tune_view
from dbscan_explorer.ui.server.lifecycle import share_freed_memory
from dbscan_explorer.ui.session import Session
from fuzz import seeds as found

share_freed_memory()  # as the server does
WORDS = found.words("dbscan_explorer/ui/live/messages.py", "tests/explorer/test_units.py")
_MOONS = "shape=moons&size=60&eps=1&min_points=4"
# By the token that a frame names it with: a panel's page, view and link.
_PANELS = {
    "plane": ("Explore", live_chart, _MOONS),
    "lasso": ("Explore", live_chart, _MOONS + "&method=hdbscan&picked=1"),
    "map": ("Explore", live_chart, "sample=world_cities&every=5&eps=50000&min_points=5"),
    "tune": ("Tune", tune_view, _MOONS),
    "learn": ("Learn", lesson_view, ""),
    "pad": ("Learn", lesson_view, "lesson=draw"),
}
_VALUES = {"choose": 1, "type": "2", "enter": ["Name", "a"], "slide": 3, "lasso": [[0, 0], [9, 0], [9, 9]]}


@cache
def _opened(token: str) -> tuple[Panel, State]:
    page, view, query = _PANELS[token]
    tab = Session()
    tab.dispatch(Visit(page))
    tab.follow(dict(parse_qsl(query)))
    tab.dispatch(SetView(lasso=token == "lasso"))
    panel = socket._endpoints[token] = Panel(tab, view)
    while panel.answer(Request(on_screen=False)) or panel.frame.poll_ms is not None:
        time.sleep(0.05)
    return panel, tab.state


def seeds() -> list[bytes]:
    """For each thing that a panel listens to, a frame that does it."""
    frames = []
    for token in _PANELS:
        components = _opened(token)[0].components
        plots = {name: part for name, part in components.items() if part["kind"] == "plot"}
        request = {
            "on_screen": False,  # or each frame would start a cross-check
            "pixel_ratio": 1,
            "sizes": dict.fromkeys(plots, (300, 200)),
            "zooms": {part["zoom_key"]: (0, 9, 0, 9) for part in plots.values() if part["zoom_key"]},
        }
        message = {"token": token, "client": "a", "request": request}
        frames.append(message | {"earlier": {"session": "", "query": _MOONS, "reconnected": True}})
        frames += [
            message | {"request": request | {"pointer": {"component": name, "at": (1, 1)}}} for name in plots
        ]
        for name, part in components.items():
            for kind in part.get("on") or ():
                values = [button["value"] for button in part.get("buttons", ())] or [
                    _VALUES.get(kind, (1, 1))
                ]
                events = ({"component": name, "kind": kind, "value": value, "id": 1} for value in values)
                frames += [message | {"events": [event]} for event in events]
    return [json.dumps(frame).encode() for frame in frames]


def run(data: bytes) -> None:
    for panel, state in map(_opened, _PANELS):
        panel.tab.state, panel.tab._has_heard, panel.tab.link, panel.client = state, False, None, ""
    socket._reply(data.decode(errors="replace"), {})
