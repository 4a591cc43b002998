"""What a panel is made of. Each function describes one component; static/components.js and plot.js draw it.

Names are unique on a panel. Under "on", a component has a handler for each kind of event that it sends,
which turns the event's value into an action. The style sheets find a component by its name; `style` is
CSS that depends on the data.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dbscan_explorer.state.actions import Action
from dbscan_explorer.ui.messages import without_options

Component = dict[str, Any]
Handler = Callable[[Any], Action | None]
Button = tuple[dict[str, Any], Action | Callable[[], Action]]


def flatten(component: Component) -> Iterator[tuple[str, Component]]:
    children = component.get("children", ())
    yield component["name"], {**component, "children": [child["name"] for child in children]}
    for child in children:
        yield from flatten(child)


def _part(name: str, kind: str, **rest: Any) -> Component:
    return {"name": name, "kind": kind, "style": "", **rest}


def window(warn: bool, scroll: tuple[str, int]) -> Component:
    """The browser's window. It can warn before it closes, and shows a part when `scroll`'s count rises."""
    return dict(name="browser", kind="window", warn=warn, scroll=scroll, style="display: none")


def row(name: str, *children: Component | None, style: str = "") -> Component:
    return _part(name, "box", style=style, direction="row", children=[child for child in children if child])


def column(name: str, *children: Component | None, style: str = "") -> Component:
    return row(name, *children, style=style) | {"direction": "column"}


def text(
    name: str, words: str, look: str = "", *, role: str = "", title: str = "", style: str = ""
) -> Component:
    """Plain text. `look` names classes of `.panel-text` in panel.css."""
    words = without_options(words) if role == "alert" else words
    return _part(name, "text", text=words, look=look, role=role, title=title, style=style)


def status(words: str, name: str = "status") -> Component:
    return text(name, words, "status", role="status")


def intro(lead: str, rest: str) -> Component:
    """The line that says what a page is for, and what to do on it."""
    return row("intro", text("intro-lead", lead, "strong"), text("intro-rest", rest, "faint"))


def details(name: str, label: str, words: str, look: str = "") -> Component:
    """A small mark, which opens its `words` over the page."""
    return _part(name, "details", label=label, text=words, look=look)


def link(name: str, label: str, target: str) -> Component:
    """Scrolls to the component named `target`."""
    return _part(name, "link", label=label, target=target)


def progress(name: str, words: str, fraction: float) -> Component:
    return _part(name, "progress", text=words, fraction=fraction)


def button(
    label: str,
    action: Action | Callable[[], Action],
    *,
    title: str = "",
    pressed: bool | None = None,
    disabled: bool = False,
) -> Button:
    """An action that takes work to make can be given as a function."""
    return dict(label=label, title=title, pressed=pressed, disabled=disabled), action


def buttons(name: str, *members: Button | None) -> Component:
    """A press names its button by the label, so a late one cannot hit another in the same position."""
    actions: dict[str, Action | Callable[[], Action] | None] = {}
    shown: list[dict[str, Any]] = []
    for look, action in filter(None, members):
        key = f"{look['label']} #{len(shown)}" if look["label"] in actions else look["label"]
        actions[key] = None if look["disabled"] else action
        shown.append(look | {"value": key})

    def press(key: str) -> Action | None:
        action = actions.get(key)
        return action() if callable(action) else action

    return _part(name, "buttons", buttons=shown, on={"press": press})


def card(plain: Button, detail: str = "", words: str = "", colour: str = "") -> Button:
    return plain[0] | dict(detail=detail, text=words, colour=colour), plain[1]


def cards(name: str, *members: Button, pictures: Sequence[str] = (), stale: bool = False) -> Component:
    """Buttons with more to show. The `pictures` stand apart, so that a press does not send them again."""
    return buttons(name, *members) | dict(kind="cards", pictures=list(pictures), stale=stale)


def choice(
    name: str, label: str, options: Sequence[str], chosen: int, choose: Callable[[int], Action]
) -> Component:
    on = {"choose": lambda index: choose(index) if 0 <= index < len(options) else None}
    return _part(name, "choice", label=label, options=list(options), chosen=chosen, on=on)


def entry(
    name: str, label: str, value: str, known: Sequence[str], typed: Handler, action: str, eager: bool = False
) -> Component:
    """A box for text, which offers `known` ones. Its button says `action`. `eager` takes the focus."""
    look = dict(label=label, text=value, action=action, known=known, eager=eager)
    return _part(name, "entry", **look, on={"enter": lambda entered: typed(entered[1])})


def slider(
    name: str,
    label: str,
    ends: tuple[int, int],
    position: int | None,
    value: str,
    slid: Callable[[int], Action] | None,
    typed: Handler,
    hint: str = "",
) -> Component:
    """`slid` gets a position, and `typed` the text of the slider's box. It is disabled without a position."""
    first, last = ends
    on = {"type": typed, "slide": slid and (lambda to: slid(min(max(to, first), last)))}
    look = dict(label=label, hint=hint, first=first, last=last, disabled=position is None, text=value)
    return _part(name, "slider", position=first if position is None else position, **look, on=on)


def plot(
    name: str,
    label: str,
    figure: dict[str, Any],
    *,
    description: str = "",
    stops: Sequence[Sequence[float]] = (),
    image: dict[str, Any] | None = None,
    base_map: dict[str, Any] | None = None,
    zoom_key: str | None = None,
    focus: Sequence[float] | None = None,
    follows: str | None = None,
    tip: dict[str, Any] | None = None,
    style: str = "",
    **on: Handler,
) -> Component:
    """A Plotly figure, with an optional image under its axes, and an optional base map under that.

    The user's zoom lasts as long as `zoom_key` does, starting at `focus`. With `follows`, a drag moves that
    slider. The handlers get coordinates on the axes: `click` a point, `lasso` the path of a drag when it
    ends, `touch` the first point of a drag and `stroke` each one after it. `brush` gets the two ends on
    the x axis of a drag, for as long as it lasts.

    The keyboard's cursor sends the same events, and can jump between the `stops`, a point for each cluster.
    Screen readers get the `description`, or else the figure's title.
    """
    title = re.sub("<[^>]*>", "", figure["layout"].get("title", {}).get("text", ""))
    access = dict(description=description or title, stops=stops, clicks="click" in on)
    gesture = next((gesture for gesture in ("lasso", "stroke", "brush") if gesture in on), None)
    look = dict(label=label, figure=figure, image=image, zoom_key=zoom_key, focus=focus, tip=tip, style=style)
    return _part(name, "plot", gesture=gesture, base_map=base_map, follows=follows, **look, **access, on=on)
