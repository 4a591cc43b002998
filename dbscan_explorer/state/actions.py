"""Everything that can happen to a `State`. `apply` is the only way in which one changes.

Actions run under the tab's lock, so none of them may read, resolve or cluster a table.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from dbscan_explorer.data.drawing import Point, stroke
from dbscan_explorer.data.sources import Drawn, Upload
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.names import RowNames
from dbscan_explorer.recipe import Parameters, Space
from dbscan_explorer.settings import given_in
from dbscan_explorer.state.change import Change, by_keyword
from dbscan_explorer.state.choosing import MEASURING
from dbscan_explorer.state.course import Course
from dbscan_explorer.state.dataset import Dataset, View
from dbscan_explorer.state.history import History
from dbscan_explorer.state.state import Screen, State
from dbscan_explorer.tables.conditions import CONDITION, with_conditions

_MOST_EXPORTS = 20  # remembered, so that undo can go back to names that a file holds


class Action(ABC):
    @abstractmethod
    def update(self, state: State) -> State: ...


def apply(state: State, action: Action) -> State:
    """The next state. An InputError means that the action is refused, and that nothing has changed."""
    return action.update(state)


class Several(Action):
    def __init__(self, *actions: Action) -> None:
        self.actions = actions

    def update(self, state: State) -> State:
        for action in self.actions:
            state = apply(state, action)
        return state


class Edit(Action):
    """A change to the dataset on show, and one step for undo."""

    @abstractmethod
    def edit(self, dataset: Dataset) -> Dataset: ...

    def gesture(self) -> Hashable:
        return None

    def update(self, state: State) -> State:
        history, new = state.history, self.edit(state.dataset)
        new = state.dataset if new == state.dataset else replace(new, edited=True)
        history = history.record((new, *history.present[1:]), self.gesture())
        return state.with_history(history).without_messages()


class Adjustment(Edit):
    """A change to the dataset on show that is no step for undo."""

    def update(self, state: State) -> State:
        history = state.history
        return state.with_history(replace(history, present=(self.edit(state.dataset), *history.present[1:])))


@dataclass(frozen=True)
class ChangeChoices(Edit):
    """Of the space, or of the method. `Tune` sets the method's parameters."""

    change: Change[Choices]

    def edit(self, dataset: Dataset) -> Dataset:
        return dataset.choose(self.change)


Choose = by_keyword(Choices, ChangeChoices)


@dataclass(frozen=True)
class SetConditions(Edit):
    """Sort joined files into conditions by these NAME=GLOB rules, and compare those."""

    rules: tuple[str, ...]

    def edit(self, dataset: Dataset) -> Dataset:
        source = dataset.source
        assert isinstance(source, Upload)
        source = replace(source, options=replace(source.options, condition=self.rules))
        dataset = replace(dataset, source=source, table=with_conditions(dataset.table, self.rules))
        return Choose(compare=CONDITION if self.rules else None).edit(dataset)


@dataclass(frozen=True)
class Tune(Edit):
    """Use this method with the `new` parameters. The others that are `on_screen` then hold still."""

    space: Space
    method: str
    new: Parameters
    on_screen: Parameters | None = None

    def edit(self, dataset: Dataset) -> Dataset:
        return dataset.tune(self.space, self.method, self.new, self.on_screen)

    def gesture(self) -> Hashable:
        return tuple(given_in(self.new))


@dataclass(frozen=True)
class Untune(Edit):
    """Take the app's own setting for a space: the one in force, the search's or the first."""

    space: Space
    is_proposal: bool | None = None

    def edit(self, dataset: Dataset) -> Dataset:
        kept = dataset.kept.untuned(self.space)
        takes_proposal = kept.takes_proposal if self.is_proposal is None else self.is_proposal
        return dataset.keeping(replace(kept, takes_proposal=takes_proposal))


@dataclass(frozen=True)
class MoveToSpace(Edit):
    """Go from the `old` space to the `new`, whose way of measuring is no longer left to the app."""

    old: Space
    new: Space
    then: Tune | None = None

    def edit(self, dataset: Dataset) -> Dataset:
        change = Change.between(Choices.of_space(self.old), Choices.of_space(self.new))
        moved = dataset.choose(replace(change, names=(*change.names, *MEASURING, "scored")))
        return self.then.edit(moved) if self.then else moved


class ComeBack(Edit):
    def edit(self, dataset: Dataset) -> Dataset:
        return dataset.come_back()


@dataclass(frozen=True, eq=False)
class Name(Edit):
    rows: np.ndarray
    name: str
    one_by_one: bool = False

    def edit(self, dataset: Dataset) -> Dataset:
        return replace(dataset, names=dataset.names.assign(self.rows, self.name, self.one_by_one))


@dataclass(frozen=True)
class ChangeView(Adjustment):
    change: Change[View]

    def edit(self, dataset: Dataset) -> Dataset:
        return replace(dataset, view=self.change.applied_to(dataset.view))


SetView = by_keyword(View, ChangeView)
SELECT_NOTHING = SetView(picked=None, selected=None, zoomed_to=None)


@dataclass(frozen=True)
class LabelNewRows(Adjustment):
    file: Upload

    def edit(self, dataset: Dataset) -> Dataset:
        return replace(dataset, second_file=self.file)


@dataclass(frozen=True)
class Undo(Action):
    redo: bool = False

    def update(self, state: State) -> State:
        history = state.history.redo() if self.redo else state.history.undo()
        return state.with_history(history).in_new_epoch().without_messages()


class ForgetSteps(Action):
    """Let go of the steps for undo, and so of the data that only they hold."""

    def update(self, state: State) -> State:
        return replace(state, explore=History(state.explore.present))


class EndGesture(Action):
    """The pointer is up, so the next change is a new step for undo."""

    def update(self, state: State) -> State:
        return apply(state.with_history(replace(state.history, gesture=None)), SetScreen(last_dab=None))


@dataclass(frozen=True)
class Draw(Action):
    """Move the tool to a point of the pad. With no point, only go to the pad, and perhaps clear it."""

    to: Point | None = None
    clear: bool = False

    def update(self, state: State) -> State:
        old, screen, history = state.dataset, state.screen, state.history
        if not isinstance(old.source, Drawn):
            return state
        drawn, dab = old.source, None
        if self.to:
            drawn, dab = stroke(drawn, screen.tool, screen.last_dab, self.to)
        new = replace(old.on_the_pad(Drawn() if self.clear else drawn), edited=True)
        if (new.source, new.kept) != (old.source, old.kept):
            history = history.record(state.opened(history.present, new), "stroke" if self.to else None)
        return apply(state.with_history(history), SetScreen(last_dab=dab, pad_is_open=not state.in_lesson))


@dataclass(frozen=True)
class Open(Action):
    """Show new data on Explore, or go back to data that the tab still holds."""

    dataset: Dataset
    set_aside: bool = False  # keep the work that it displaces

    def update(self, state: State) -> State:
        others = tuple(old for old in state.explore.present if old != self.dataset)
        explore = state.explore.record(state.opened(others, self.dataset, self.set_aside))
        state = replace(state, explore=explore).without_messages()
        return apply(state, SetScreen(awaits_upload=False, refused=None)).with_own_data_in_course()


@dataclass(frozen=True)
class Discard(Action):
    """Let go of the names and the work of a dataset that is not on show."""

    dataset: Dataset

    def update(self, state: State) -> State:
        bare = replace(self.dataset, names=RowNames.none(len(self.dataset.table.frame)), set_aside=False)
        shown, *others = state.explore.present
        kept = tuple(bare if old == self.dataset else old for old in others)
        return replace(state, explore=state.explore.record((shown, *state.opened(kept, shown)[1:])))


@dataclass(frozen=True)
class Exported(Action):
    names: RowNames

    def update(self, state: State) -> State:
        return replace(state, exported=(self.names, *state.exported)[:_MOST_EXPORTS])


@dataclass(frozen=True)
class ChangeScreen(Action):
    change: Change[Screen]

    def update(self, state: State) -> State:
        return replace(state, screen=self.change.applied_to(state.screen))


SetScreen = by_keyword(Screen, ChangeScreen)


@dataclass(frozen=True)
class ScrollTo(Action):
    container: str

    def update(self, state: State) -> State:
        return apply(state, SetScreen(scroll=(self.container, state.screen.scroll[1] + 1)))


@dataclass(frozen=True)
class Visit(Action):
    page: str

    def update(self, state: State) -> State:
        if self.page == state.screen.page:
            return state
        paused = replace(state.course, player=state.course.player.paused_at(state.course.player.position))
        pad_is_open = state.screen.pad_is_open and self.page == "Explore"
        screen = replace(state.screen, page=self.page, next_page=None, pad_is_open=pad_is_open)
        return replace(state, course=paused, screen=screen).without_messages().with_own_data_in_course()


@dataclass(frozen=True)
class Restore(Action):
    """Go on from the state that the same browser tab had before a reload."""

    earlier: State

    def update(self, state: State) -> State:
        earlier = replace(self.earlier, epoch=max(self.earlier.epoch, state.epoch)).in_new_epoch()
        earlier = apply(earlier, SetScreen(report_request=""))  # or a new tab would download the report again
        return apply(earlier, Visit(state.screen.page or "Explore"))


@dataclass(frozen=True)
class TurnTo(Action):
    course: Course
    by_link: bool = False

    def update(self, state: State) -> State:
        state = state.in_new_epoch() if self.by_link else state
        return replace(state, course=self.course).without_messages().with_own_data_in_course()


@dataclass(frozen=True)
class ChangeCourse(Action):
    """Within the same screen of the class."""

    change: Change[Course]

    def update(self, state: State) -> State:
        return replace(state, course=self.change.applied_to(state.course))


SetCourse = by_keyword(Course, ChangeCourse)


class OpenInExplore(Action):
    """Take the lesson's data and settings along. A sample of the user's data stays in the lesson."""

    def update(self, state: State) -> State:
        if not state.course.sampled:
            state = apply(state, Open(state.dataset, set_aside=True))
        return apply(state, SetScreen(next_page="Explore", pad_is_open=False))
