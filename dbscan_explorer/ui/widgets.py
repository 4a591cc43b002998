"""Widgets that show a value which lives elsewhere, and text that is never read as Markdown."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st

from dbscan_explorer.errors import InputError
from dbscan_explorer.state.actions import Action, SetScreen
from dbscan_explorer.tables.typed import is_text
from dbscan_explorer.ui.messages import without_options
from dbscan_explorer.ui.session import current_tab, session_values

Act = Callable[[Any], Action]

_ROW_PX = 30
_LETTER_PX, _MARGIN_PX, _WIDEST_PX = 7, 28, 700  # a digit of the tables' font is 7 px wide, most letters less
_ROWS_MEASURED = 1_000
_CELLS_SENT_AT_ONCE = 50_000


def literal(text: str) -> str:
    """Text for a label or an alert, which render Markdown.

    Backslashes would not do: Streamlit finds links, emoji codes and arrows after it has removed them.
    """
    marked = r"[^\w\s.,;'\"()?%=+−·…ε/-]|_|--|www\."
    flat = " ".join(text.split())
    if not re.search(rf"{marked}|^[-+\d]", flat):
        return flat
    fence = "`" * (max(map(len, re.findall("`+", flat)), default=0) + 1)
    return f"{fence} {flat} {fence}"


def small(key: str, text: str) -> None:
    if text:
        st.container(key=f"small-{key}").text(without_options(text))


def problem(key: str, text: str) -> None:
    """An error message that may quote the user's text."""
    st.container(key=f"problem-{key}").text(without_options(text))


def float_columns(rows: pa.Table) -> list[str]:
    return [field.name for field in rows.schema if pa.types.is_floating(field.type)]


def _text_widths(rows: pa.Table) -> dict[str, Any]:
    """Streamlit measures only the first few rows, and only once, so it would cut off the others' text."""
    widths = {}
    for name in (field.name for field in rows.schema if is_text(field.type)):
        letters = max(pc.max(pc.utf8_length(rows[name][:_ROWS_MEASURED])).as_py() or 0, len(name))
        widths[name] = st.column_config.Column(width=min(_LETTER_PX * letters + _MARGIN_PX, _WIDEST_PX))
    return widths


def grid(rows: pa.Table, most_px: int, **settings: Any) -> None:
    """A table. The browser fetches the rows of a large one as they scroll into view."""
    height: Any = "content" if (rows.num_rows + 1) * _ROW_PX < most_px else most_px
    settings = {"lazy": rows.num_rows * rows.num_columns > _CELLS_SENT_AT_ONCE} | settings
    # By default 0.00002 would be shown as 0.
    in_full = dict.fromkeys(float_columns(rows), st.column_config.NumberColumn(format="%.15g"))
    settings["column_config"] = in_full | _text_widths(rows) | settings.get("column_config", {})
    st.dataframe(rows, height=height, row_height=_ROW_PX, hide_index=True, placeholder="", **settings)


def button(label: str, action: Action | Callable[[], Action], **settings: Any) -> None:
    """An action that takes work to make can be given as a function."""
    tab, epoch = current_tab(), current_tab().state.epoch

    def pressed() -> None:
        try:
            if epoch == tab.state.epoch:
                tab.attempt(action() if callable(action) else action)
        except InputError as error:
            tab.dispatch(SetScreen(notice=str(error)))

    st.button(label, on_click=pressed, **settings)


def text_button(label: str, action: Action | Callable[[], Action], icon: str, **settings: Any) -> None:
    button(label, action, type="tertiary", icon=f":material/{icon}:", **settings)


@dataclass
class Mirror:
    """What the browser's copy of a widget holds.

    A browser that lags behind sends a widget's old value, which would look like the user's choice. So no
    widget is told a new value. Where the state has changed without it, one with a new key takes its place.
    """

    name: str
    value: Any = None
    options: Any = None
    version: int = 0

    @classmethod
    def showing(cls, name: str, value: Any, options: Any = None) -> "Mirror":
        mirror = st.session_state.setdefault(f"mirror of {name}", cls(name))
        if (mirror.value, mirror.options) != (value, options):
            mirror.value, mirror.options, mirror.version = value, options, mirror.version + 1
        return mirror

    @property
    def key(self) -> str:
        return f"{self.name}--{self.version}"

    def callback(self, act: Callable[[Any], Action | None], read: Callable[[Any], Any]) -> Callable[[], None]:
        """`read` gets the value out of the widget's state. `act` may refuse it with an InputError."""
        tab, key, epoch = current_tab(), self.key, current_tab().state.epoch

        def changed() -> None:
            if key != self.key or (chosen := read(session_values()[key])) == self.value:
                return
            if isinstance(chosen, str) and chosen not in (self.options or [chosen]):
                return  # the label of an option that is gone
            self.value = chosen
            try:
                if epoch == tab.state.epoch and (action := act(chosen)):
                    tab.attempt(action)
            except InputError as error:
                session_values()[f"refusal of {self.name}"] = str(error)

        return changed


def bound(widget: Callable[..., Any], label: str, name: str, value: Any, act: Act, **settings: Any) -> None:
    """Show `value` in a widget. `act` makes an action of the user's change, or refuses it with InputError."""
    mirror, options = Mirror.showing(name, value, settings.get("options")), settings.get("options", [])
    # Each kind of widget has its own keyword for its first value.
    first: dict[str, Any] = {"value": value}
    if widget.__name__ == "selectbox":
        first = {"index": options.index(value) if value in options else None}
    elif widget.__name__ in ("multiselect", "segmented_control"):
        chosen = value if isinstance(value, list) else [value]
        first = {"default": [each for each in chosen if each in options]}
    widget(label, key=mirror.key, on_change=mirror.callback(act, lambda chosen: chosen), **first | settings)
    if refusal := st.session_state.pop(f"refusal of {name}", None):
        problem(name, refusal)


def select(label: str, name: str, value: Any, act: Act, titles: Mapping[Any, str], **settings: Any) -> None:
    """A list of the keys of `titles`."""
    settings |= {"options": list(titles), "format_func": titles.__getitem__}
    bound(st.selectbox, label, name, value, act, **settings)
