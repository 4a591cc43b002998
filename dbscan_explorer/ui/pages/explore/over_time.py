"""The picture over time: what it plots, and the choice of a normal period by a drag."""

from collections.abc import Sequence

import numpy as np

from dbscan_explorer.charts.over_time import SCORE, first_plotted, over_time, with_all_rows
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import usable_columns
from dbscan_explorer.recipe import RowFilter
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, Choose, SetView, Several
from dbscan_explorer.ui.components.view_controls import column_labels
from dbscan_explorer.ui.components.waiting import once_at_rest
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context

_RELABELLED_IN_A_DRAG = 20_000  # so few rows take some milliseconds


class OverTime:
    def __init__(self, context: Context, features: Features, every: Features, time: str) -> None:
        """`every` also has the rows outside the normal period."""
        self.context, self.features, self.every, self.time = context, features, every, time
        self.view = context.dataset.view
        self.offered = [SCORE, *(column for column in usable_columns(features.table) if column != time)]
        self.plotted = self.view.plotted if self.view.plotted in self.offered else first_plotted(features)
        self.episodes = once_at_rest(context, every, stages.EPISODES, features)
        # The episodes come with the scores. Until then a column stands in for those.
        plotted = [*self.offered, time][1] if self.plotted == SCORE and not self.episodes else self.plotted
        self.projection = context.memo(over_time, features, plotted)

    def coloured(self, shown: Coloured | None) -> Coloured | None:
        """None while the rows outside the normal period wait for their labels."""
        if shown is None or self.every is self.features:
            return shown
        if len(self.every.rows) <= _RELABELLED_IN_A_DRAG:
            return self.context.memo(with_all_rows, shown)
        return once_at_rest(self.context, self.every, stages.ALL_ROWS_COLOURED, shown)

    def controls(self) -> list[ui.Component]:
        labels, is_on = column_labels(self.offered), self.view.marks_normal
        chosen = self.offered.index(self.plotted) if self.plotted in self.offered else 0
        plotted = ui.choice("plotted", "y", labels, chosen, lambda at: SetView(plotted=self.offered[at]))
        hint = "Drag over a time when all was well. The other rows are then scored against it."
        switch = SetView(marks_normal=not is_on, lasso=False)
        mark = ui.button("Normal period", switch, pressed=is_on, title=hint)
        return [plotted, ui.buttons("normal", mark)]

    def mark(self, corners: Sequence[tuple[float, float]]) -> Action:
        times, ends = self.projection.coordinates[0], [x for x, _ in corners]
        inside = times[(times >= min(ends, default=np.inf)) & (times <= max(ends, default=-np.inf))]
        if len(inside) < 2:
            raise InputError("Drag sideways over the rows of the normal period.")
        normal = RowFilter(self.time, None, float(inside.min()), float(inside.max()))
        return Several(Choose(normal=normal), SetView(kind="time", marks_normal=False))
