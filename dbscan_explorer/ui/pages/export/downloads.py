"""Download buttons. A quick file is made at the click, from the tab as it is then. A long one is a job."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from dbscan_explorer.charts.projection import Projection
from dbscan_explorer.exports import FORMATS
from dbscan_explorer.exports.files import File
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Exported
from dbscan_explorer.state.analysis import PATIENCE, Analysis
from dbscan_explorer.ui.pages.export.waiting import when_ready
from dbscan_explorer.ui.session import Session
from dbscan_explorer.ui.widgets import small


def download(label: str, name: str, mime: str, make: Callable[[], bytes | str], **look: Any) -> None:
    st.download_button(label, make, name, mime, on_click="ignore", icon=":material/download:", **look)


def file_button(tab: Session, result: Result, file: File, label: str, **look: Any) -> None:
    """If the file takes long, the button starts its job, which `file_in_the_making` then shows."""
    if not file.takes_long(result):
        download_file(tab, file, label, **look)
        return

    def start() -> None:
        tab.cache.job(stages.FILE, file, *_contents(tab, file))

    st.button(label, key=_key(file), on_click=start, icon=":material/download:", **look)


def file_in_the_making(tab: Session, result: Result, offered: list[File]) -> None:
    """If a job is making one of these files: its progress and a button to cancel it, and then the file."""
    key, names = tab.cache.key_of(stages.FILE), tab.state.dataset.names
    if key and key[1:3] != (result, names):
        tab.cache.stop(stages.FILE)
    elif key and (file := key[0]) in offered:

        def written(analysis: Analysis) -> memoryview | None:
            job = analysis.cache.jobs.get(stages.FILE)  # asking by key would start a cancelled job again
            return job.result(PATIENCE) if job else None

        with st.container(border=True):
            data = when_ready(tab, "file", written, stops_all=False)
            if data is None:
                st.button("Cancel", on_click=tab.cache.stop, args=(stages.FILE,))
                return
            name, mime = file.name(result.features.table), FORMATS[file.format_name].mime
            small("file-ready", f"{name} is ready ({data.nbytes / 1e6:,.1f} MB).")
            hand_over = partial(_handed_over, tab, file, names, data)
            download("Save the file", name, mime, hand_over, type="primary")


def download_file(tab: Session, file: File, label: str, **look: Any) -> None:
    def make() -> bytes:
        result, names, colours, view = _contents(tab, file)
        return _handed_over(tab, file, names, file.write(result, names, colours, view))

    name = file.name(tab.state.dataset.table)
    download(label, name, FORMATS[file.format_name].mime, make, key=_key(file), **look)


def _contents(tab: Session, file: File) -> tuple[Result, RowNames, bytes, Projection | None]:
    """The result and its names, and for the report the colours and the view of the live chart."""
    coloured, view = tab.wait_for(Analysis.final), None
    if file.format_name == "html":
        view = tab.wait_for(lambda analysis: analysis.projection(coloured.result.features))
    return coloured.result, tab.state.dataset.names, coloured.colours.tobytes(), view


def _handed_over(tab: Session, file: File, names: RowNames, data: memoryview) -> bytes:
    if file.holds_names and names:
        tab.dispatch(Exported(names))
    return bytes(data.obj)


def _key(file: File) -> str:
    return f"download-{file.content}-{file.format_name}"
