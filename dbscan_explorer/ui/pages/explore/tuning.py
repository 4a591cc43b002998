"""The right side of the live chart: the method, its sliders, the suggestions and a chart on ε's scale."""

from dataclasses import replace

from dbscan_explorer.charts.curves import count_curve, k_distance_curve, waiting_curve
from dbscan_explorer.charts.sweep import Sweep
from dbscan_explorer.charts.theme import Figure
from dbscan_explorer.features.methods.method import Control
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import SetView
from dbscan_explorer.state.analysis import PATIENCE
from dbscan_explorer.state.dataset import CHARTS
from dbscan_explorer.tuning.counts import Counts, counts_along
from dbscan_explorer.tuning.tracks import EpsTrack
from dbscan_explorer.ui.components.controls import Controls
from dbscan_explorer.ui.components.live_results import LiveResults
from dbscan_explorer.ui.components.stops_and_parts import own_chart, places_line
from dbscan_explorer.ui.components.suggestions import suggestions_component
from dbscan_explorer.ui.components.tree import TreeChart
from dbscan_explorer.ui.live import components as ui

# Counting at every ε takes hundreds of cuts. Up to this many points the picture waits for them.
_COUNTED_AT_ONCE = 5_000
_LETTERS_IN_TWO_LINES = 105  # on a laptop. A longer sentence on what ε means is left out.


class TuningSide:
    def __init__(self, live: LiveResults, sweep: Sweep | None) -> None:
        self.live, self.sweep, self.context = live, sweep, live.context
        self.method, self.view, shown = live.context.analysis.method, live.context.dataset.view, live.shown
        usual = "tree" if self.method.selects_branches else "counts"
        self.chosen, self.tree = self.view.chart or usual, None
        shows_tree = self.view.colour_by_scores or self.chosen in ("tree", "reachability")
        needs_tree = shows_tree or self.method.selects_branches
        tree = live.context.analysis.get(stages.TREE, sweep) if sweep and needs_tree else None
        if sweep and tree and live.track and shown and shown.result.recipe.min_points == sweep.min_points:
            self.tree = TreeChart(live.context, sweep, tree, shown, live.track)

    def parts(self) -> list[ui.Component | None]:
        view, controls = self.view, Controls.of(self.context.analysis)
        reach = self.method.eps_sentence(self.live.features, controls.on_screen.eps)
        by_density = self.method.by_density
        is_too_long = by_density and len(reach) > _LETTERS_IN_TWO_LINES
        hint = "Show the method's other settings"
        more = ui.button("More", SetView(more=not view.more), pressed=view.more, title=hint)
        tabs = [ui.button(CHARTS[name], SetView(chart=name), pressed=name == self.chosen) for name in CHARTS]
        hint = "Put this chart back" if view.enlarged else "Enlarge this chart"
        enlarge = ui.button("⤢", SetView(enlarged=not view.enlarged), pressed=view.enlarged, title=hint)
        # A slider that is in use stays in view. Moving it opens "More", or it would vanish at its end.
        opening = replace(controls, also=SetView(more=True))
        further = [
            self._control(opening, c) for c in self.method.controls[2:] if view.more or controls.is_in_use(c)
        ]
        return [
            ui.row("method-row", self.live.method_switch(), ui.buttons("more", more) if by_density else None),
            ui.column("sliders", *(self._control(controls, c) for c in self.method.controls[:2])),
            controls.assign_switch(),
            ui.column("more-settings", *further) if further else None,
            None if is_too_long else ui.text("reach", reach, "faint two-lines"),
            (places_line if self.method.on_tracks else suggestions_component)(self.live),
            ui.buttons("charts", *(tabs if by_density else []), enlarge),
            None if view.enlarged else self.chart(),
        ]

    def _control(self, controls: Controls, control: Control) -> ui.Component:
        largest = self.tree.tree.largest_split if self.tree and self.method.selects_branches else None
        return controls.component(control, self.live.track_of(control, largest))

    def chart(self) -> ui.Component:
        if not self.method.by_density:
            return own_chart(self.live)
        if self.tree and self.chosen == "tree":
            return self.tree.component(click=self.tree.select)
        if self.tree and self.chosen == "reachability":
            return self.tree.reachability()
        context, sweep, track = self.context, self.sweep, self.live.track
        if not (figure := self._curve(sweep, track) if sweep and track else None):
            was_refused = context.analysis.sweep_was_refused
            why = "There is too little memory for this chart" if was_refused else "Preparing…"
            figure = context.memo(waiting_curve, track, self.live.features.eps_unit, context.theme, why)
        follows = "epsilon" if self.method.has_one_eps else None
        return ui.plot(self.chosen, CHARTS[self.chosen], figure, follows=follows)

    def _curve(self, sweep: Sweep, track: EpsTrack) -> Figure | None:
        features, memo, theme = self.live.features, self.context.memo, self.context.theme
        if self.chosen == "k-distance":
            return memo(k_distance_curve, features, sweep.hierarchy, track, theme)
        counts = self._counts(sweep, track) if self.chosen == "counts" else None
        assigns = self.context.analysis.parameters.assign not in (None, "none")
        return memo(count_curve, counts, features.eps_unit, track, theme, assigns) if counts else None

    def _counts(self, sweep: Sweep, track: EpsTrack) -> Counts | None:
        """What DBSCAN would give at each ε, with its own smallest size."""
        context, size = self.context, self.context.analysis.size_under_dbscan
        key = sweep.features, sweep.hierarchy, track, size
        if size <= 1:
            return context.memo(counts_along, *key)
        is_quick = len(sweep.features.points) <= _COUNTED_AT_ONCE
        job = context.cache.job_if(is_quick or not context.request.held, stages.COUNTS, *key)
        return job.result(PATIENCE if is_quick else 0) if job else None
