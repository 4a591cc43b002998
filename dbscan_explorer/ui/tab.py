"""The state of one browser tab, which outlives a switch of page."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field

import streamlit as st

from dbscan_explorer.dataset import Dataset
from dbscan_explorer.jobs import Workshop, give_back_memory, make_room
from dbscan_explorer.sources import Generated, Source, Upload
from dbscan_explorer.ui.analysis import Analysis
from dbscan_explorer.ui.server import launch

# Reading takes the file, its cells and its numbers.
_READING_FACTOR = 4
# Without a connection, a tab keeps more data than this for only so long, unless it holds names.
_KEPT_BYTES, _KEPT_SECONDS = 8 * 2**20, 60


@dataclass(eq=False)
class Tab:
    # The latest dataset from each kind of source, so that a look at a sample does not cost the upload.
    datasets: dict[type, Dataset] = field(default_factory=dict)
    kind: type | None = None
    workshop: Workshop = field(default_factory=Workshop)
    lock: threading.RLock = field(default_factory=threading.RLock)
    pending: Upload | None = None  # waiting to be read
    # A file that could not be read, with the reason; the user may still overrule how it is read.
    refused: tuple[Upload, str] | None = None
    awaits_upload: bool = False
    # What the page under the board was last drawn for.
    page_shows: Hashable = None
    expiry: threading.Timer | None = None
    page: str | None = None  # the title of the page on show; None until the first visit's link is read
    link_notice: str = ""

    @property
    def dataset(self) -> Dataset:
        with self.lock:
            if self.kind is None:
                self.open(Generated())
            assert self.kind
            return self.datasets[self.kind]

    @property
    def analysis(self) -> Analysis:
        return Analysis(self.dataset, self.workshop)

    def open(self, source: Source, inherit: bool = False) -> None:
        """Make `source` the data. If it cannot be read, InputError is raised and nothing changes."""
        if isinstance(source, Upload):
            make_room(_READING_FACTOR * len(source.data), "Reading this file")
        dataset = Dataset.open(source)
        with self.lock:
            if inherit and type(source) in self.datasets:
                dataset.inherit(self.datasets[type(source)])
            self.show(dataset)

    def show(self, dataset: Dataset) -> None:
        with self.lock:
            self.kind, self.awaits_upload = type(dataset.source), False
            self.datasets[self.kind] = dataset
            self.workshop.clear()
            self.workshop.data_bytes = sum(dataset.nbytes for dataset in self.datasets.values())

    def disconnect(self) -> None:
        self.workshop.clear()
        self.expiry = threading.Timer(_KEPT_SECONDS, self._expire)
        self.expiry.daemon = True
        self.expiry.start()

    def _expire(self) -> None:
        with self.lock:
            self.workshop.clear()
            self.refused = None
            if self.workshop.data_bytes > _KEPT_BYTES and not any(d.names for d in self.datasets.values()):
                self.datasets, self.kind, self.workshop.data_bytes = {}, None, 0
        give_back_memory()


@st.cache_resource(scope="session", on_release=Tab.disconnect, show_spinner=False)
def _connect() -> Tab:
    """Streamlit empties a session's caches when its connection ends, which is the one way to hear of it."""
    tab: Tab = st.session_state["tab"]
    if tab.expiry:
        tab.expiry.cancel()
    return tab


def current_tab() -> Tab:
    if "tab" not in st.session_state:
        st.session_state["tab"] = Tab(pending=launch.file)
    return st.session_state["tab"]


def enter() -> Tab:
    tab = current_tab()
    _connect()
    return tab
