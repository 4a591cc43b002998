"""The cluster tree and the reachability plot on a panel."""

from typing import Any

import numpy as np

from dbscan_core.cluster_tree import ClusterTree
from dbscan_explorer.charts import tree as charts
from dbscan_explorer.charts.sweep import Coloured, Sweep
from dbscan_explorer.charts.tree import TreeLayout
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.state.actions import SELECT_NOTHING, Action, SetView
from dbscan_explorer.state.selection import SelectedPoints
from dbscan_explorer.tuning.tracks import EpsTrack
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context
from dbscan_explorer.wording import counted

_SIZE_UNTIL_KNOWN = (400, 240)
_MOST_FINENESS = 3  # the most image pixels to one pixel of the page, in each direction


def _lineage_colours(layout: TreeLayout, sweep: Sweep) -> bytes:
    return sweep.lineages.branch_colours(layout.tree, layout.branches).tobytes()


def _selection(layout: TreeLayout, branch: int) -> SelectedPoints:
    return SelectedPoints(layout.rows_of(branch))


class TreeChart:
    def __init__(
        self,
        context: Context,
        sweep: Sweep,
        tree: ClusterTree,
        shown: Coloured,
        track: EpsTrack,
        is_whole: bool = False,
    ) -> None:
        """`shown` is a result of this sweep. A tree that `is_whole` has a branch for every cluster."""
        self.context, self.memo, self.sweep, self.tree, self.shown = context, context.memo, sweep, tree, shown
        self.track, self.is_whole = track, is_whole
        self.fineness = int(np.clip(np.ceil(context.request.pixel_ratio), 1, _MOST_FINENESS))

    @property
    def layout(self) -> TreeLayout:
        result, size = self.shown.result, self.context.size("tree", _SIZE_UNTIL_KNOWN)
        smallest = 1 if self.is_whole else method_of(result.recipe).branch_size
        selection = result.clustering.selection
        condensed = result.condensed if selection else self.memo(self.tree.condense, smallest)
        scale = self.track, size, self.fineness
        return self.memo(charts.lay_out, condensed, result.features, *scale, selection)

    def hovered(self) -> SelectedPoints | None:
        """The points of the branch under the pointer."""
        at = self.context.pointer("tree")
        branch = self.layout.branch_at(*at) if at else None
        return None if branch is None else self.memo(_selection, self.layout, branch)

    def select(self, point: tuple[float, float]) -> Action:
        """A branch that is one of the clusters on show is selected as that cluster."""
        layout, found = self.layout, self.shown.result.clustering
        if (branch := layout.branch_at(*point)) is None:
            return SELECT_NOTHING
        densest = int(layout.tree.densest_rows[branch])
        if found.selection:
            is_cluster = branch in found.selection.branches
        else:
            is_cluster = layout.lives_at(branch, self.shown.result.radius)
        selected = SelectedPoints(layout.rows_of(branch), densest if is_cluster else None)
        return SetView(selected=selected, picked=None)

    def component(self, **on: Any) -> ui.Component:
        layout, memo, theme, shown = self.layout, self.memo, self.context.theme, self.shown
        figure = memo(charts.tree_figure, shown.result.features, self.track, charts.tree_title(layout), theme)
        if shown.result.clustering.selection:
            colours = charts.selected_colours(layout, shown)
            figure = charts.with_own_cuts(figure, layout, shown, theme)
        else:
            colours = memo(_lineage_colours, layout, self.sweep)
        hovered = self.hovered()
        words = f"A branch of {counted(len(hovered.points), 'row')}" if hovered else None
        tip = self.context.tip("tree", lambda _: words)
        follows = "epsilon" if method_of(shown.result.recipe).has_one_eps else None
        image = memo(charts.tree_image, layout, colours, theme)
        description = memo(charts.tree_description, layout, shown.result.features)
        look: dict[str, Any] = dict(description=description, image=image, follows=follows, tip=tip)
        return ui.plot("tree", "The cluster tree", figure, **look, **on)

    def reachability(self) -> ui.Component:
        features, theme = self.shown.result.features, self.context.theme
        size = self.context.size("reachability", _SIZE_UNTIL_KNOWN)
        bars = self.memo(charts.reachability_bars, self.tree, features, self.track, size, self.fineness)
        figure = self.memo(charts.reachability_figure, features, self.track, theme)
        image = self.memo(charts.reachability_image, bars, self.shown, theme)
        return ui.plot("reachability", "The reachability plot", figure, image=image)
