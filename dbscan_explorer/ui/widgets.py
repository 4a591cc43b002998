"""Widgets that show a value which lives elsewhere, and text that is never read as Markdown."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from dbscan_explorer.errors import InputError
from dbscan_explorer.ui.tab import current_tab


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
        st.container(key=f"small-{key}").text(text)


def problem(key: str, text: str) -> None:
    """An error message that may quote the user's text."""
    st.container(key=f"problem-{key}").text(text)


def bound(
    widget: Callable[..., Any], label: str, key: str, value: Any, apply: Callable[[Any], Any], **settings: Any
) -> None:
    """Show `value` in a widget and hand the user's changes to `apply`, which may refuse with InputError."""

    def changed() -> None:
        try:
            with current_tab().lock:
                apply(st.session_state[key])
        except InputError as error:
            st.session_state[f"{key}-refusal"] = str(error)

    # Only when it differs, or a rerun would wipe what the user is typing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=changed, **settings)
    if refusal := st.session_state.pop(f"{key}-refusal", None):
        problem(key, refusal)
