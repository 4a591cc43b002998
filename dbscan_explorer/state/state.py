"""All that a tab holds and cannot compute again, as one frozen value."""

from __future__ import annotations

import weakref
from dataclasses import dataclass, field, replace

from dbscan_explorer.data.drawing import Point
from dbscan_explorer.data.sources import Drawn, Generated
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.names import RowNames
from dbscan_explorer.state.change import Change
from dbscan_explorer.state.course import Course
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.history import Datasets, History
from dbscan_explorer.state.reading import Reading
from dbscan_explorer.tables import Table


@dataclass(frozen=True)
class Screen:
    """The state of the pages' own controls and messages. Undo leaves it alone."""

    page: str | None = None  # its title; None before the first is drawn
    next_page: str | None = None
    report_request: str = ""  # a new one each time that the user asks for the report
    notice: str = ""  # stays until it is closed, or the user goes on
    refusal: str = ""  # of the last event
    reading: Reading | None = None
    refused: tuple[Reading, str] | None = None  # with the reason; the user may still overrule how it is read
    awaits_upload: bool = False
    pasted: str = ""
    pad_is_open: bool = False
    asks_streets: bool = False
    # Streets tell their provider where the data lies, so the user agrees to them for one table at a time.
    streets_for: weakref.ref[Table] | None = None
    tool: str = "spray"
    last_dab: Point | None = None  # of the stroke in progress
    scroll: tuple[str, int] = ("", 0)  # the key of the container last asked into view, and a count


@dataclass(frozen=True)
class State:
    explore: History = field(default_factory=lambda: History((Dataset.open(Generated()),)))
    course: Course = field(default_factory=lambda: Course().turn_to(0))
    screen: Screen = field(default_factory=Screen)
    exported: tuple[RowNames, ...] = ()
    # Rises with each undo, reload and link. An event that was drawn in an earlier epoch is dropped.
    epoch: int = 0

    @property
    def in_lesson(self) -> bool:
        return self.screen.page == "Learn"

    @property
    def history(self) -> History:
        """Of the page on show. A lesson has data of its own, so nothing done there touches the user's."""
        return self.course.history if self.in_lesson else self.explore

    @property
    def dataset(self) -> Dataset:
        return self.history.present[0]

    @property
    def is_drawing(self) -> bool:
        source = self.explore.present[0].source
        return isinstance(source, Drawn) and (self.screen.pad_is_open or not source.points)

    def has_unexported_names(self, dataset: Dataset) -> bool:
        return bool(dataset.names) and dataset.names not in self.exported

    @property
    def has_unsaved_work(self) -> bool:
        return any(map(self.has_unexported_names, self.explore.present))

    def latest(self, kind: type) -> Dataset | None:
        """The user's last dataset from this kind of source."""
        return next((dataset for dataset in self.explore.present if isinstance(dataset.source, kind)), None)

    def in_new_epoch(self) -> State:
        return replace(self, epoch=self.epoch + 1)

    def without_messages(self) -> State:
        """What was said about other data, other settings or another page no longer holds."""
        return replace(self, screen=replace(self.screen, notice="", refusal=""))

    def with_history(self, history: History) -> State:
        if self.in_lesson:
            return replace(self, course=replace(self.course, history=history))
        return replace(self, explore=history)

    def with_own_data_in_course(self) -> State:
        """The scene on the user's own data gets a copy under DBSCAN, for as long as that scene is on show."""
        if self.course.scene.source is not None:
            return self
        copy = self.explore.present[0].choose(Change(Choices(method=Dbscan.name), ("method",)))
        history = History((copy,) if self.in_lesson else ())
        return replace(self, course=replace(self.course, history=history, sampled=False))

    def opened(self, datasets: Datasets, new: Dataset, set_aside: bool = False) -> Datasets:
        """With `new` on show. The last of each other kind stays, and so do names and work set aside."""
        new, kinds, kept = replace(new, set_aside=False), {type(new.source)}, []
        for old in datasets:
            same_kind = type(old.source) is type(new.source)
            if same_kind and old.names and not new.names and not set_aside and new.starts_with_rows_of(old):
                new = replace(new, names=old.names.padded(len(new.table.frame)))
                continue
            if set_aside and old.edited and old != new and (same_kind or old is datasets[0]):
                old = replace(old, set_aside=True)
            has_own_names = self.has_unexported_names(old) and old.names is not new.names
            if old.set_aside or has_own_names or type(old.source) not in kinds:
                kept.append(old)
                kinds.add(type(old.source))
        return (new, *kept)
