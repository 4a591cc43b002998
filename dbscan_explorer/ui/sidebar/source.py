"""The sidebar's choice of data."""

import base64
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import streamlit as st

from dbscan_explorer.data.generators import FEWEST_POINTS, MOST_POINTS, SHAPES
from dbscan_explorer.data.sources import SAMPLES, Drawn, Generated, Sample, Upload
from dbscan_explorer.state.actions import Action, Draw, Open, ScrollTo, SetScreen, Several
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.examples import EXAMPLES
from dbscan_explorer.state.reading import Reading, inherited
from dbscan_explorer.state.state import State
from dbscan_explorer.ui.server.assets import STATIC
from dbscan_explorer.ui.session import current_tab
from dbscan_explorer.ui.sidebar.upload import table_picker, upload_section
from dbscan_explorer.ui.widgets import bound, button, select, small

PICTURES = STATIC / "gallery"  # docs/make_pictures.py draws them


@cache
def _label(name: str) -> str:
    picture = base64.b64encode((PICTURES / f"{name}.png").read_bytes()).decode()
    return f"![](data:image/png;base64,{picture}){EXAMPLES[name].title}"


def _show(dataset: Dataset) -> Action:
    return Several(Open(dataset), ScrollTo("explore"))


def _open(name: str) -> Action:
    return _show(EXAMPLES[name].open())


def gallery(state: State) -> None:
    small("gallery-title", "Try an example")
    with st.container(key="gallery"):
        for name, example in EXAMPLES.items():
            kind = "primary" if example.source == state.dataset.source else "secondary"
            button(_label(name), partial(_open, name), key=f"example-{name}", type=kind)


def _generator_section(state: State) -> None:
    source = state.dataset.source
    assert isinstance(source, Generated)

    def redraw(**changes: Any) -> Action:
        new = Dataset.open(replace(source, **changes))
        return _show(new) if "shape" in changes else Open(inherited(new, current_tab().state.dataset))

    shapes = {shape: title for shape, (title, _) in SHAPES.items()}
    select("Shape", "shape", source.shape, lambda shape: redraw(shape=shape), shapes)
    size, noise, seed = st.expander("Size, noise and seed", type="compact").columns([4, 3, 3], gap="xsmall")
    with size:
        limits = {"min_value": FEWEST_POINTS, "max_value": MOST_POINTS, "step": 100}
        bound(st.number_input, "Size", "size", source.size, lambda n: redraw(size=n), **limits)
    with noise:
        percent, limits = round(100 * source.noise), {"min_value": 0, "max_value": 100}
        bound(st.number_input, "Noise %", "noise", percent, lambda n: redraw(noise=n / 100), **limits)
    with seed:
        bound(st.number_input, "Seed", "seed", source.seed, lambda n: redraw(seed=n), min_value=0)


def _sample_section(state: State) -> None:
    source = state.dataset.source
    assert isinstance(source, Sample)
    samples = {name: title for name, (title, _) in SAMPLES.items()}
    select("Sample", "sample", source.name, lambda name: _show(Dataset.open(Sample(name))), samples)
    small("credit", f"{len(state.dataset.table.frame):,} rows. {SAMPLES[source.name][1]}")


def _drawing_section(state: State) -> None:
    if state.screen.page != "Explore":
        st.page_link("pages/explore/page.py", label="Draw on the Explore page")
    elif not state.is_drawing:
        hint = "Go back to the pad, which clusters every point on x and y as they are."
        button("Draw more", Draw(), help=hint)


_SECTIONS: dict[str, tuple[type, Callable[[State], None]]] = {
    "Generate": (Generated, _generator_section),
    "Sample": (Sample, _sample_section),
    "Upload": (Upload, upload_section),
    "Draw": (Drawn, _drawing_section),
}


def source_section(state: State) -> None:
    def switch(title: str) -> Action:
        kind = _SECTIONS[title][0]
        if earlier := current_tab().state.latest(kind):
            return Open(earlier)
        if kind is Upload:  # until a file arrives, the data on show stays
            file = current_tab().file()
            return SetScreen(awaits_upload=True, reading=Reading(file) if file else None)
        return Open(Dataset.open(kind()))

    showing = Upload if state.screen.awaits_upload else type(state.dataset.source)
    title = next(title for title, (kind, _) in _SECTIONS.items() if kind is showing)
    look = {"required": True, "width": "stretch", "label_visibility": "collapsed"}
    bound(st.segmented_control, "Data", "source", title, switch, options=list(_SECTIONS), **look)
    with st.container(key="table-picker"):  # always there, for a file that is dropped on the page
        table_picker()
    if showing in (Generated, Sample):
        gallery(state)
    with st.container(key=f"source-{title.lower()}"):
        _SECTIONS[title][1](state)
