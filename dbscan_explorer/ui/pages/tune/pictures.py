"""The right side of Tune: the current clustering, the pinned one beside it, and what changed between them."""

import numpy as np

from dbscan_core.quality import Quality
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.hover import HoverTexts
from dbscan_explorer.charts.paint import by_labels
from dbscan_explorer.charts.scatter import cluster_tags
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.charts.theme import Theme
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import SetView, Several, Tune
from dbscan_explorer.tuning.comparison import Comparison, matching_colours
from dbscan_explorer.ui.components.live_results import LiveResults
from dbscan_explorer.ui.components.scatter import Layers, Scatter, grey_layers
from dbscan_explorer.ui.components.suggestions import suggestions_component
from dbscan_explorer.ui.components.view_controls import axes_controls, zoom_key
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.wording import counted, quoted, shortened

# With more points than this, comparing would slow a drag down, and so waits for its end.
_COMPARED_IN_A_DRAG = 200_000
_FADE = 0.16
_DBCV_HELP = "DBCV runs from −1 to 1. It is high when clusters are dense and well apart. Noise counts as 0."
_AGREEMENT_HELP = "This is the adjusted Rand index: 1 is perfect, and 0 is chance."


def _layers(
    canvas: Canvas,
    coloured: Coloured,
    comparison: Comparison | None,
    partner: Coloured | None,
    lit: bool,
    tagged: bool,
    theme: Theme,
) -> Layers:
    """The pinned picture borrows the colours of its `partner`, the current one."""
    found, colours = coloured.result.clustering, coloured.colours
    if comparison and partner:
        colours = matching_colours(comparison, colours, partner.colours)
    paint = by_labels(found, colours, theme)
    if comparison and lit:
        paint = paint.lighting(np.flatnonzero(comparison.changed), _FADE)
    return Layers(paint, [cluster_tags(canvas, coloured.result, theme)] if tagged else [])


class Pictures:
    def __init__(self, live: LiveResults) -> None:
        self.live, self.context, self.features, self.shown = live, live.context, live.features, live.shown
        self.dataset, self.cache = live.context.dataset, live.context.cache
        self.projection = live.context.analysis.projection(live.features)
        self.pinned = self.comparison = None
        if self.live.pinned is None:
            self.cache.stop(stages.PINNED, stages.PINNED_SCORE, stages.COMPARISON)
        elif not live.paused:
            self.pinned = self.context.analysis.get(stages.PINNED, self.features, self.live.pinned)
        too_slow = self.context.request.held and len(self.features.points) > _COMPARED_IN_A_DRAG
        if self.pinned and self.shown and not too_slow:
            pair = self.pinned.result.clustering, self.shown.result.clustering
            self.comparison = self.context.analysis.get(stages.COMPARISON, *pair)

    def component(self, classes: str | None) -> ui.Component:
        """`classes` is the column of known classes, if there is one."""
        live, comparing = self.live, self.live.pinned is not None
        pinned = self._side("pinned", self.pinned, classes) if comparing else None
        axes = axes_controls(self.dataset.view, self.features, self.projection, flat=True)
        return ui.column(
            "pictures",
            ui.row("toolbar", *axes) if axes else None,
            ui.row("sides", pinned, self._side("current", self.shown, classes)),
            ui.text("dbcv-help", _DBCV_HELP, "faint") if self.context.analysis.method.by_density else None,
            self._changes() if comparing else suggestions_component(live, lettered=True),
        )

    def pin_buttons(self) -> ui.Component:
        pin = SetView(pinned=self.context.analysis.recipe)
        if (pinned := self.live.pinned) is None:
            hint = "Keep this clustering on screen, beside the next settings that you try"
            first = ui.button("Pin to compare", pin, title=hint, disabled=not self.shown)
            return ui.buttons("pinning", first)
        lit = self.dataset.view.changes_lit
        swap = Several(Tune(pinned.space, pinned.method, method_of(pinned).parameters), pin)
        return ui.buttons(
            "pinning",
            ui.button("Light up changes", SetView(changes_lit=not lit), pressed=lit),
            ui.button("Pin current", pin),
            ui.button("Swap", swap, title="Go back to the pinned setting, and pin the current one"),
            ui.button("Unpin", SetView(pinned=None)),
        )

    def _side(self, side: str, coloured: Coloured | None, classes: str | None) -> ui.Component:
        context, features = self.context, self.features
        name, partner = ("scatter", None) if side == "current" else ("pinned-scatter", self.shown)
        scatter = Scatter(context, name, self.projection, zoom_key(context, features, self.projection))
        if coloured:
            looks = partner, self._lights, not context.request.held, context.theme
            layers = context.memo(_layers, scatter.canvas, coloured, self.comparison, *looks)
        else:
            layers = context.memo(grey_layers, len(features.points), context.theme)
        describe = HoverTexts(features, coloured.result.clustering if coloured else None)
        return ui.column(
            side,
            self._heading(side, coloured) if self.live.pinned else None,
            ui.text(f"{side}-quality", self._quality(side, coloured.result) if coloured else " "),
            self._agreement(side, coloured, classes) if classes else None,
            scatter.component(f"Scatter of the {side} {context.analysis.method.noun}s", layers, describe),
        )

    def _agreement(self, side: str, coloured: Coloured | None, classes: str) -> ui.Component:
        stage = stages.PINNED_AGREEMENT if side == "pinned" else stages.AGREEMENT
        job = self.cache.job_if(self.live.at_rest, stage, coloured.result, classes) if coloured else None
        score = job.value if job else None
        words = f"Agreement with {quoted(shortened(classes, 24))}: {'…' if score is None else _score(score)}"
        return ui.text(f"{side}-agreement", words, title=_AGREEMENT_HELP)

    def _heading(self, side: str, coloured: Coloured | None) -> ui.Component:
        lines = f"{side.title()}\n "
        if coloured:
            found = coloured.result.clustering
            setting = coloured.result.method.describe(self.features.table, self.features.space, " · ")
            counts = counted(found.n_clusters, found.method.noun)
            counts += f" · {found.n_noise:,} noise" if found.method.has_noise else ""
            lines = f"{side.title()}: {setting}\n{counts}"
        return ui.text(f"{side}-heading", lines, "strong")

    def _quality(self, side: str, result: Result) -> str:
        stage, found = stages.PINNED_SCORE if side == "pinned" else stages.SCORE, result.clustering
        if not result.method.by_density:  # DBCV judges density, which parts make no claim to
            return " "
        verdict = "…" if found.n_clusters > 1 else "needs two clusters"
        if found.n_clusters > 1 and (job := self.cache.job_if(self.live.at_rest, stage, result)):
            verdict = _dbcv_text(job.value) if job.value else "could not be computed" if job.error else "…"
        # Only a result without noise reads as 100%.
        covered = min(1 - found.n_noise / len(found.labels), 0.999) if found.n_noise else 1
        return f"DBCV {verdict} · covers {covered:.1%} of rows"

    def _changes(self) -> ui.Component:
        comparison, lines, noun = self.comparison, [], self.context.analysis.method.noun
        if self.live.pinned == self.context.analysis.recipe:
            lines = ["Now click another setting on the chart, or move a slider, to see what changes."]
        elif comparison:
            unchanged = [f"No {noun} split, merged, fell to noise or is new."]
            lines = [*(comparison.cluster_sentences() or unchanged), comparison.row_sentence(noun)]
        title = f"These are the changes from pinned to current, by {noun} number."
        title += " Unchanged rows are faded." if self._lights else ""
        changes = ui.text("changes", "\n".join(lines), role="status")
        return ui.column("comparison", ui.text("changes-title", title, "faint"), changes)

    @property
    def _lights(self) -> bool:
        return bool(self.dataset.view.changes_lit and self.comparison and self.comparison.changed.any())


def _score(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def _dbcv_text(score: Quality) -> str:
    if score.dbcv is None:
        return "needs larger clusters"
    return _score(score.dbcv) + (" (sampled)" if score.sampled else "")
