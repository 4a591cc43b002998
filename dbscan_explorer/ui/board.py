"""The live part of a page: a component that sends events as they happen and draws our answer.

Streamlit's own slider reports only on release and its chart forgets the zoom, so neither can follow a drag.
"""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import streamlit as st

from dbscan_explorer.ui.address_bar import address_of
from dbscan_explorer.ui.assets import script
from dbscan_explorer.ui.cells import Cell
from dbscan_explorer.ui.tab import enter

FULL_HEIGHT = "max(540px, calc(100vh - 84px))"


class Event(NamedTuple):
    cell: str
    kind: str
    value: Any


@dataclass(frozen=True)
class Request:
    """What the browser says: the events not yet answered, and how the board looks there."""

    events: tuple[Event, ...] = ()
    held: bool = False  # a slider or a brush is being dragged
    dark: bool = False
    pixel_ratio: float = 1.0
    sizes: dict[str, list[int]] = field(default_factory=dict)  # by plot
    zooms: dict[str, list[float] | None] = field(default_factory=dict)  # by view; None is "everything"
    whole_page: bool = True  # the page around the board is being drawn too


@dataclass(frozen=True)
class Frame:
    root: Cell
    poll_ms: int | None = None  # ask again after this long, even if nothing happens
    refresh_page: bool = False  # the page around the board is out of date
    postponed: bool = False  # the events could not be applied yet, and should come again


@dataclass
class _Wire:
    """What one browser has been told, so that it is sent only what changed."""

    client: str | None = None
    request: int = 0
    event: int = 0
    frame: int | None = None
    cells: dict[str, Cell] = field(default_factory=dict)

    def read(self, message: dict[str, Any] | None, whole_page: bool) -> Request:
        if not message:
            self.frame = None
            return Request(dark=st.context.theme.type == "dark")
        if message["client"] != self.client:
            self.client, self.request, self.event = message["client"], 0, 0
        if message["number"] != self.request and message["frame"] != self.frame:
            self.frame = None
        # A request that was sent again after a lost reply repeats its events.
        fresh = [event for event in message["events"] if event["id"] > self.event]
        self.request = message["number"]
        events = tuple(Event(event["cell"], event["kind"], event["value"]) for event in fresh)
        looks = (message[part] for part in ("held", "dark", "pixelRatio", "sizes", "zooms"))
        return Request(events, *looks, whole_page=whole_page)  # type: ignore[misc]

    def write(self, frame: Frame, height: str) -> dict[str, Any]:
        base, known = self.frame, self.cells if self.frame else {}
        self.cells = dict(_flatten(frame.root))
        # Random, so that a frame from before a restart of the server is never taken for a base.
        self.frame = secrets.randbits(48) + 1
        return {
            "number": self.frame,
            "base": base,
            "client": self.client,
            "request": self.request,
            "event": self.event,
            "poll": frame.poll_ms,
            "height": height,
            "root": frame.root["name"],
            "cells": {name: _changes(known.get(name), cell) for name, cell in self.cells.items()},
        }


def _flatten(cell: Cell) -> Iterator[tuple[str, Cell]]:
    children = cell.get("children", ())
    yield cell["name"], {**cell, "children": [child["name"] for child in children]}
    for child in children:
        yield from _flatten(child)


def _changes(old: Cell | None, new: Cell) -> Cell | None:
    if old is None:
        return new
    return {
        part: value for part, value in new.items() if value is not old[part] and value != old[part]
    } or None


def board(key: str, answer: Callable[[Request], Frame], height: str = FULL_HEIGHT) -> None:
    """Show a board. `answer` applies the request's events and describes the cells, many times a second."""
    component = st.components.v2.component("board", js=script("board.js"), isolate_styles=False)
    first_run = [True]

    @st.fragment
    def exchange() -> None:
        whole_page = bool(first_run and first_run.pop())
        # Runs of one tab can overlap.
        with (tab := enter()).lock:
            wire = st.session_state.setdefault(f"{key}-wire", _Wire())
            message = st.session_state.get(key, {}).get("request")
            request = wire.read(message, whole_page)
            frame = answer(request)
            if request.events and not frame.postponed:
                wire.event = message["events"][-1]["id"]
            if frame.refresh_page:
                st.rerun()
            data = wire.write(frame, height)
            data["address"] = None if request.held else address_of(tab)
        component(key=key, data=data, on_request_change=lambda: None)

    exchange()
