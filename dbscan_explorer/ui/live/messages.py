"""What the browser and a panel say to each other. static/messages.js has the same types."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

# The type of an event's value, by its kind.
EVENT_VALUES: dict[str, Any] = {
    "press": str,
    "choose": int,
    "type": str,
    "enter": tuple[str, str],  # the label of the box while the text was typed, and the text
    "slide": int,
    "click": tuple[float, float],
    "touch": tuple[float, float],
    "stroke": tuple[float, float],
    "brush": tuple[float, float],
    "lasso": tuple[tuple[float, float], ...],
}


@dataclass(frozen=True)
class Event:
    component: str
    kind: str
    value: Any
    id: int = 0
    epoch: int | None = None  # that of the state which the component was drawn from


@dataclass(frozen=True)
class Pointer:
    """Where the pointer has come to rest on a plot."""

    component: str
    at: tuple[float, float]
    id: int = 0


@dataclass(frozen=True)
class Request:
    """How the panel looks in the browser."""

    held: bool = False  # a slider or a brush is being dragged
    dark: bool = False
    pixel_ratio: float = 1.0
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)  # by plot
    # By zoom key. None shows everything.
    zooms: dict[str, tuple[float, float, float, float] | None] = field(default_factory=dict)
    pointer: Pointer | None = None
    on_screen: bool = True  # the browser has drawn the panel at least once


@dataclass(frozen=True)
class Earlier:
    """What the same browser tab showed before a reload or a lost connection."""

    session: str
    query: str | None = None  # a link to open as well
    reconnected: bool = False


@dataclass(frozen=True)
class Message:
    token: str
    client: str
    request: Request
    events: tuple[Event, ...] = ()  # all that have had no reply yet
    earlier: Earlier | None = None


class Reply(TypedDict):
    epoch: int
    event: int  # the last that has been applied
    refresh: bool  # the page around the panel is out of date
    poll: int | None  # ask again after this many milliseconds
    root: str
    components: dict[str, dict[str, Any] | None]  # by name, only what has changed
    address: str | None
