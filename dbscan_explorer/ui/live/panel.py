"""The live part of a page: it turns the browser's events into actions, and answers with what to draw.

Streamlit's own slider reports only on release and its chart forgets the zoom, so neither can follow a drag.
A panel talks over a socket of its own, since every run of a Streamlit fragment makes the browser lay out
the whole page again.
"""

import time
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace

import streamlit as st

from dbscan_explorer.errors import InputError
from dbscan_explorer.settings import checked_value
from dbscan_explorer.state.actions import EndGesture, SetScreen, Several, Undo
from dbscan_explorer.state.state import State
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live import socket
from dbscan_explorer.ui.live.messages import EVENT_VALUES, Event, Message, Reply, Request
from dbscan_explorer.ui.live.view import Context, Frame, Memo, problem_component, undo_component
from dbscan_explorer.ui.server.assets import script
from dbscan_explorer.ui.session import Session, current_tab

FULL_HEIGHT = "var(--screen-height)"  # see page.css
_LARGEST_PLOT = 3840, 2160  # a 4K screen, in CSS pixels
# The events of one drag all mean the same against the frame from before it, so none is drawn between them.
_DRAGS = ("slide", "stroke")
_ENTRIES_KEPT = 2


def shown_by_the_page(state: State) -> object:
    """What Streamlit's part of the page shows of the state. When a panel changes it, the page runs again."""
    shown, *others = state.explore.present
    data = None if state.is_drawing else (shown.table, shown.kept.for_space, shown.names, shown.view.selected)
    screen = state.screen
    return data, others, state.epoch, screen.next_page, screen.reading, screen.refused, screen.report_request


class Panel:
    """The server's end of one panel in one tab."""

    def __init__(self, tab: Session, view: Callable[[Context], Frame]) -> None:
        self.tab, self.view, self.memo, self.token = tab, view, Memo(), socket.register(self)
        self.page, self.on_page = tab.state.screen.page, shown_by_the_page(tab.state)
        self.client, self.last_event = "", 0
        self.drawn: State | None = None
        self.frame = Frame(ui.column("chart"))
        self.components: dict[str, ui.Component] = {}
        # By label, the handlers of the latest boxes for text. A click elsewhere can overtake what was typed.
        self.entries: dict[str, ui.Handler] = {}
        self.table = weakref.ref(tab.state.dataset.table)  # that of those boxes

    def draw(self, request: Request) -> None:
        tab, began = self.tab, time.monotonic()
        try:
            tab.catch_up()
            frame = self.view(Context(tab.state, tab.analysis(), request, self.memo))
        except Exception as error:
            frame = Frame(ui.column("chart", problem_component(error), undo_component(tab.state)))
        self.memo.end_frame()
        # A job that ended while the frame was being made may be missing from it.
        if frame.poll_ms is None and tab.cache.ended_since(began):
            frame = replace(frame, poll_ms=0)
        is_same_table = self.table() is tab.state.dataset.table
        self.table = weakref.ref(tab.state.dataset.table)
        self.frame, self.drawn, self.components = frame, tab.state, dict(ui.flatten(frame.root))
        entries = {c["label"]: c["on"]["enter"] for c in self.components.values() if c["kind"] == "entry"}
        earlier = [pair for pair in self.entries.items() if pair[0] not in entries and is_same_table]
        self.entries = dict(earlier[-_ENTRIES_KEPT:]) | entries

    def answer(self, request: Request, events: Sequence[Event] = ()) -> int:
        """Apply the events and draw. Returns how many are dealt with; the others should come again."""
        tab, done = self.tab, 0
        with tab.lock:
            if tab.state.screen.page != self.page:  # a late request must not start the page's work again
                return len(events)
            for before, event in zip([None, *events], events, strict=False):
                goes_on = before and before.component == event.component and event.kind in _DRAGS
                if (self.drawn is not tab.state and not goes_on) or self.frame.preparing:
                    self.draw(request)
                handler = self.components.get(event.component, {}).get("on", {}).get(event.kind)
                if event.kind == "enter" and isinstance(event.value, list) and event.value:
                    handler = self.entries.get(str(event.value[0]))
                if handler is None and self.frame.preparing:
                    break
                if handler:
                    self._apply(handler, event)
                done += 1
            if not request.held and (tab.state.history.gesture or tab.state.screen.last_dab):
                tab.dispatch(EndGesture())
            self.draw(request)
        return done

    def _apply(self, handler: ui.Handler, event: Event) -> None:
        try:
            action = handler(checked_value(event.value, EVENT_VALUES[event.kind], "value"))
            # Undo means the same in any state, so quick presses of it all count.
            if action and (event.epoch in (None, self.tab.state.epoch) or isinstance(action, Undo)):
                self.tab.dispatch(Several(SetScreen(refusal=""), action))
        except InputError as error:
            self.tab.dispatch(SetScreen(refusal=str(error)))
        except Exception as error:  # or the browser would send the event again, for ever
            self.tab.dispatch(SetScreen(refusal=problem_component(error)["text"]))

    def reply(self, message: Message, sent: dict[str, ui.Component]) -> Reply:
        """`sent` holds the components that this socket has carried, so that only changes follow them."""
        tab, request = self.tab, _within_a_screen(message.request)
        with tab.lock:
            tab.resume(message.earlier)
            if message.client != self.client:
                self.client, self.last_event = message.client, 0
            tab.request = request if request.sizes else replace(tab.request, dark=request.dark)
            # A message that is sent again after a lost reply repeats its events.
            events = [event for event in message.events if event.id > self.last_event]
            if done := self.answer(request, events if tab.link is None else ()):
                self.last_event = events[done - 1].id
            frame, shown = self.frame, {name: part | {"on": None} for name, part in self.components.items()}
            is_outdated = tab.link is not None or shown_by_the_page(tab.state) != self.on_page
            is_settled = not request.held and tab.state.screen.page == self.page and tab.link is None
            address, epoch = tab.address() if is_settled else None, tab.state.epoch
        changes = {name: _changes(sent.get(name), component) for name, component in shown.items()}
        sent.clear()
        sent.update(shown)
        return Reply(
            epoch=epoch,
            event=self.last_event,
            refresh=frame.refresh_page or is_outdated,
            poll=frame.poll_ms,
            root=frame.root["name"],
            components=changes,
            address=address,
        )


def _within_a_screen(request: Request) -> Request:
    """A picture's memory grows with the size that the browser states for it."""
    across, down = _LARGEST_PLOT
    sizes = {name: (min(width, across), min(height, down)) for name, (width, height) in request.sizes.items()}
    return replace(request, sizes=sizes)


def _changes(old: ui.Component | None, new: ui.Component) -> ui.Component | None:
    if old is None:
        return new
    changed = {part: value for part, value in new.items() if value is not old[part] and value != old[part]}
    return changed or None


def panel(key: str, view: Callable[[Context], Frame], height: str = FULL_HEIGHT) -> None:
    """Show a panel. Its `view` is called many times a second."""
    # Runs of one tab can overlap.
    with (tab := current_tab()).lock:
        end = tab.panels.get(key)
        if not isinstance(end, Panel) or end.page != tab.state.screen.page:
            end = tab.panels[key] = Panel(tab, view)
        end.view, end.on_page, end.drawn = view, tab.on_page, None
        tab.panels_on_page.add(key)
    data = {"key": key, "token": end.token, "session": tab.token, "run": time.time(), "height": height}
    component = st.components.v2.component("panel", js=script("panel.js"), isolate_styles=False)
    component(key=key, data=data, on_refresh_change=lambda: None)
