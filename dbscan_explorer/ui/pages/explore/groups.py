"""Stepping through the groups: the chart shows all of them, or one. The labels stay as they are."""

from dbscan_explorer.charts.canvas import Subset
from dbscan_explorer.features.groups import Groups
from dbscan_explorer.state.actions import SELECT_NOTHING, Action, SetView, Several
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context


def _options(groups: Groups) -> list[str]:
    return [f"all {len(groups.keys):,}", *groups.names]


def _index(groups: Groups, key: tuple[str, ...]) -> int | None:
    return groups.keys.index(key) if key in groups.keys else None


def _subset(groups: Groups, index: int) -> Subset:
    return Subset(groups.codes == index)


class GroupStepper:
    def __init__(self, context: Context, groups: Groups | None) -> None:
        self.memo, self.groups, view = context.memo, groups, context.dataset.view
        self.index = self.memo(_index, groups, view.group) if groups and view.group else None
        self.subset = None
        if groups and self.index is not None:
            # A cluster that is chosen in the table brings its group with it.
            if view.zoomed_to and view.zoomed_to.anchor is not None:
                self.index = int(groups.codes[view.zoomed_to.anchor])
            self.subset = self.memo(_subset, groups, self.index)

    def controls(self) -> list[ui.Component]:
        if self.groups is None or len(keys := self.groups.keys) < 2:
            return []

        def show(option: int) -> Action:
            option %= len(keys) + 1
            return Several(SetView(group=keys[option - 1] if option else None), SELECT_NOTHING)

        chosen = 0 if self.index is None else self.index + 1
        back = ui.button("‹", show(chosen - 1), title="The previous group")
        on = ui.button("›", show(chosen + 1), title="The next group")
        choice = ui.choice("group", "group", self.memo(_options, self.groups), chosen, show)
        return [choice, ui.buttons("group-steps", back, on)]
