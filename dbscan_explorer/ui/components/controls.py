"""The sliders and the line of counts, for any panel that tunes a dataset."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.methods.method import MIN_POINTS, Control, Method
from dbscan_explorer.features.methods.stops import STAY
from dbscan_explorer.features.units import eps_unit, format_eps, parse_eps, parse_span, typed_span
from dbscan_explorer.recipe import Parameters, Space
from dbscan_explorer.result import Result
from dbscan_explorer.state.actions import Action, Several, Tune
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.state import State
from dbscan_explorer.summary.describe import counts_sentence
from dbscan_explorer.tables import Table
from dbscan_explorer.tuning.tracks import EpsTrack, MinPointsTrack, Track
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.wording import quoted

_NAMES = {"min_cluster_size": "size", "selection": "selection-method", "stops": "stay"}  # of components
_ASSIGN = Control(
    "assign",
    "assign noise",
    options=(
        ("none", "Noise stays noise"),
        ("fringe", "Noise near a cluster joins it, and real outliers stay noise"),
        ("all", "Every noise row joins the nearest cluster"),
    ),
)


def counts_line(result: Result, point_types: bool = True) -> str:
    return f"{result.method.headline(result.features.eps_unit)} · {counts_sentence(result, point_types)}"


def refusal_component(state: State) -> ui.Component:
    return ui.text("refusal", state.screen.refusal, "bad", role="alert")


def whole_number(text: str, what: str) -> int:
    if not re.fullmatch(r"\s*(\d{1,18}|\d{1,3}([ ,.]\d{3}){1,5})\s*", text):
        raise InputError(f"{what} must be a whole number, not {quoted(text[:40])}.")
    return int(re.sub(r"\D", "", text))


@dataclass(frozen=True)
class Controls:
    """Draws the controls that a method declares."""

    space: Space
    method: type[Method]
    on_screen: Parameters
    eps_unit: str = ""
    also: Action | None = None  # what else a change of any of them does
    table: Table | None = None

    @classmethod
    def of(cls, analysis: Analysis) -> Controls:
        space, table = analysis.space, analysis.dataset.table
        return cls(space, analysis.method, analysis.parameters, eps_unit(table, space), table=table)

    def component(self, control: Control, track: Track | None) -> ui.Component:
        """A slider without a `track` is disabled."""
        name = _NAMES.get(control.parameter, control.parameter)
        value = getattr(self.on_screen, control.parameter)
        if control.options:
            values, words = zip(*control.options, strict=True)
            chosen = values.index(value) if value in values else 0
            return ui.choice(name, control.label, words, chosen, lambda at: self.set(control, values[at]))
        if control.parameter == "eps":
            return self._eps_slider(control, track)
        assert track
        parse: Callable[[str], float] = partial(whole_number, what=f"The value of {quoted(control.label)}")
        shown, position = str(value or ""), track.position(value or track.value(0))
        if control is STAY:
            assert self.table
            about = self.table, self.space, str(self.space.time)
            shown = typed_span(*about, value) if value else ""
            parse = lambda text: parse_span(*about, text, "The shortest stay")  # noqa: E731

        def slid(to: int) -> Action:
            return self.set(control, track.value(to) if control is STAY else int(track.value(to)))

        def typed(text: str) -> Action:
            return self.set(control, parse(text))

        is_weighed = self.space.weights and self.method.by_density
        hint = f"total of {self.space.weights}" if is_weighed else control.hint
        return ui.slider(name, control.label, track.ends, position, shown, slid, typed, hint)

    def assign_switch(self) -> ui.Component | None:
        if not self.method.takes(_ASSIGN.parameter):
            return None
        chosen = self.on_screen.assign or Method.assign
        buttons = (
            ui.button(value.title(), self.set(_ASSIGN, value), title=words, pressed=value == chosen)
            for value, words in _ASSIGN.options
        )
        return ui.row("assigning", ui.text("assign-label", _ASSIGN.label), ui.buttons("assign", *buttons))

    def is_in_use(self, control: Control) -> bool:
        """Whether its slider has left the start of its track."""
        return control.least is not None and (getattr(self.on_screen, control.parameter) or 0) > control.least

    def first(self, track: EpsTrack | None) -> ui.Component:
        return self.component(self.method.controls[0], track)

    def min_points(self, track: MinPointsTrack) -> ui.Component:
        return self.component(MIN_POINTS, track)

    def set(self, control: Control, value: float | str) -> Action:
        new = Parameters(**{control.parameter: value})  # type: ignore[arg-type]
        return Several(Tune(self.space, self.method.name, new, self.on_screen), self.also or Several())

    def _eps_slider(self, control: Control, track: Track | None) -> ui.Component:
        eps, may_be_off = self.on_screen.eps, control.least == 0

        def slid(position: int) -> Action:
            is_off = may_be_off and position == 0
            return self.set(control, track.value(position) if track and not is_off else 0.0)

        def typed(text: str) -> Action:
            is_off = may_be_off and text.strip() in ("", "0")
            return self.set(control, 0.0 if is_off else parse_eps(text, self.eps_unit))

        unset = 0 if may_be_off else EpsTrack.ends[1] // 2
        position = None if track is None else track.position(eps) if eps else unset
        text, hint = (format_eps(eps, self.eps_unit), control.hint) if eps else ("", control.hint or "off")
        return ui.slider(
            "epsilon", control.label, EpsTrack.ends, position, text, slid if track else None, typed, hint
        )
