"""What a user does and sees, for tests without a browser."""

import time

from dbscan_explorer.state.actions import Several
from dbscan_explorer.ui.live.messages import Event, Request
from tests.choosing import Set

WAIT = 120


def tab(app):
    return app.session_state["tab"]


def dataset(app):
    return tab(app).state.dataset


def widget(app, name):
    """A widget that shows the state gets a new key whenever that changes without it."""
    found = [w for w in app if getattr(w, "key", None) and w.key.partition("--")[0] == name]
    return next(w for w in found if hasattr(w, "set_value"))


def act(app, *actions):
    tab(app).dispatch(Several(*actions))


def read(app):
    """Waits for the file that is being read."""
    if tab(app).state.screen.reading:
        until(app, lambda _: tab(app).state.screen.reading is None)


def upload(app, data, name="table.csv"):
    widget(app, "source").set_value("Upload").run()
    read(app.sidebar.file_uploader[0].upload(name, data).run())


def result(app):
    return tab(app).wait_for_result()


def settled(panel, *events, until=lambda: False, **request):
    """The components, once the panel has stopped asking for more frames."""
    events, deadline = [Event(*event) for event in events], time.monotonic() + WAIT
    panel.answer(Request(**request))
    while True:
        if events and events[0].kind == "type" and (box := panel.components.get(events[0].component, {})):
            entered = Event(box["name"], "enter", [box["label"], events[0].value])
            events[0] = entered if box["kind"] == "entry" else events[0]
        events = events[panel.answer(Request(**request), events[:1]) :]
        if (panel.frame.poll_ms is None and not events) or until():
            return panel.components
        assert time.monotonic() < deadline
        time.sleep(0.01)


def components(app, *events, panel="explore"):
    return settled(tab(app).panels[panel], *events, on_screen=False)


def texts(app):
    return " ".join([*(text.value for text in app.text), tab(app).state.screen.notice])


def tune(app, eps, min_points):
    act(app, Set(eps=eps, min_points=min_points))
    return result(app)


def until(app, condition):
    """Runs the page again, as a panel would ask, until work in the background has made `condition` true."""
    deadline = time.monotonic() + WAIT
    while not condition(app.run()):
        assert not app.exception and time.monotonic() < deadline
        if chart := tab(app).panels.get("explore"):
            chart.answer(Request(on_screen=False))
        time.sleep(0.02)


def sees(app, text):
    until(app, lambda _: text in texts(app))


def press(app, label):
    read(next(button for button in app.button if button.label == label).click().run())
