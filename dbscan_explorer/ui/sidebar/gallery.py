"""The examples, as pictures of their results. docs/make_pictures.py draws them."""

import base64
from functools import cache, partial

import streamlit as st

from dbscan_explorer.state.actions import Action, Open
from dbscan_explorer.state.examples import EXAMPLES
from dbscan_explorer.state.state import State
from dbscan_explorer.ui.server.assets import STATIC
from dbscan_explorer.ui.widgets import button, small

PICTURES = STATIC / "gallery"


@cache
def _label(name: str) -> str:
    picture = base64.b64encode((PICTURES / f"{name}.png").read_bytes()).decode()
    return f"![](data:image/png;base64,{picture}){EXAMPLES[name].title}"


def _open(name: str) -> Action:
    return Open(EXAMPLES[name].open())


def gallery(state: State) -> None:
    small("gallery-title", "Try an example")
    with st.container(key="gallery"):
        for name, example in EXAMPLES.items():
            kind = "primary" if example.source == state.dataset.source else "secondary"
            button(_label(name), partial(_open, name), key=f"example-{name}", type=kind)
