"""What a view gets and gives. A view describes a panel from the state, and changes nothing."""

import logging
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from dbscan_explorer.charts.theme import Theme, theme_for
from dbscan_explorer.errors import InputError
from dbscan_explorer.state.actions import Undo
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.history import History
from dbscan_explorer.state.jobs import Cache
from dbscan_explorer.state.state import State
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.messages import Request

Arguments = ParamSpec("Arguments")
T = TypeVar("T")

_FAULT = (
    "This picture could not be drawn, and the server's log says why. Your data is safe. Try another setting."
)


class Memo:
    """Calls a function only if the last frame has not made the same call."""

    def __init__(self) -> None:
        self.used: dict[Hashable, Any] = {}
        self.last_frame: dict[Hashable, Any] = {}

    def __call__(
        self, function: Callable[Arguments, T], *given: Arguments.args, **named: Arguments.kwargs
    ) -> T:
        key = (function, given, *named.items())
        if key not in self.used:
            self.used[key] = self.last_frame[key] if key in self.last_frame else function(*given, **named)
        return self.used[key]

    def end_frame(self) -> None:
        self.used, self.last_frame = {}, self.used


@dataclass(frozen=True)
class Context:
    state: State
    analysis: Analysis
    request: Request
    memo: Memo

    @property
    def dataset(self) -> Dataset:
        return self.state.dataset

    @property
    def cache(self) -> Cache:
        return self.analysis.cache

    @property
    def theme(self) -> Theme:
        return theme_for(self.request.dark)

    def size(self, plot: str, until_known: tuple[int, int] = (660, 520)) -> tuple[int, int]:
        return self.request.sizes.get(plot, until_known)

    def pointer(self, plot: str) -> tuple[float, float] | None:
        """Where on this plot the pointer rests."""
        pointer = self.request.pointer
        return pointer.at if pointer and pointer.component == plot else None

    def tip(self, plot: str, words: Callable[[tuple[float, float]], str | None]) -> dict[str, Any] | None:
        """The label beside the pointer, if it rests on this plot and there are `words` for that spot."""
        pointer, at = self.request.pointer, self.pointer(plot)
        return {"text": text, "id": pointer.id} if pointer and at and (text := words(at)) else None


@dataclass(frozen=True)
class Frame:
    root: ui.Component
    poll_ms: int | None = None  # ask again after this long, even if nothing happens
    refresh_page: bool = False  # the page around the panel is out of date
    preparing: bool = False  # controls are still to come, so their events should wait


def undo_buttons(history: History) -> list[ui.Button]:
    return [
        ui.button("Undo", Undo(), disabled=not history.past, title="Take back the last change"),
        ui.button("Redo", Undo(redo=True), disabled=not history.future, title="Make that change again"),
    ]


def undo_component(state: State, *before: ui.Button) -> ui.Component:
    """It has one name in every frame, so that a quick second press finds it whatever the first has done."""
    return ui.buttons("naming-tools", *before, *undo_buttons(state.history))


def problem_component(error: Exception) -> ui.Component:
    """What stands in place of a picture that could not be made."""
    if isinstance(error, InputError):
        return ui.text("problem", str(error), "bad large", role="alert")
    logging.getLogger(__name__).error("A panel could not be drawn", exc_info=error)
    return ui.text("fault", _FAULT, "bad large", role="alert")
