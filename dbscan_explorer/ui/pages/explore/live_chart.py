"""The live chart of the Explore page: the picture and the sliders, with the cross-check and advice."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from dbscan_explorer.data.sources import Drawn, Upload
from dbscan_explorer.diagnostics.advice import Advice
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, MoveToSpace, SetScreen, Tune
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.jobs import Job
from dbscan_explorer.summary.listings import Tables
from dbscan_explorer.ui.components import waiting
from dbscan_explorer.ui.components.controls import counts_line, refusal_component
from dbscan_explorer.ui.components.drawing_pad import pad_components, pad_sliders
from dbscan_explorer.ui.components.live_results import LiveResults, rows_notice
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context, Frame
from dbscan_explorer.ui.pages.explore.clusters import Clusters
from dbscan_explorer.ui.pages.explore.picture import Picture
from dbscan_explorer.ui.pages.explore.tables import current_tables, subject_of
from dbscan_explorer.ui.pages.explore.tuning import TuningSide

if TYPE_CHECKING:
    from dbscan_explorer.diagnostics.crosscheck import CrossCheck

_MOST_ROWS_NAMED = 20
_INTRO = (
    "DBSCAN finds the groups in a table, and the rows that fit none.",
    "Drag a slider to regroup them, or drop your own file anywhere on this page.",
)
_ONLY_ARITHMETIC = "This tests the arithmetic alone. It does not say that the groups are real or useful."
_PAD_HINT = "Click or drag on the pad to add points. They are clustered as you draw."
_PAD_DONE = "When you are done, you get suggestions, a choice of scaling and distance, and the tables."


def live_chart(context: Context, on_page: Tables | None = None) -> Frame:
    """`on_page` is what the page has drawn below the chart."""
    analysis, dataset, request, cache = context.analysis, context.dataset, context.request, context.cache
    if context.state.is_drawing:
        return _drawing_view(context)
    if (features := analysis.features()) is None:
        return waiting.preparing_frame(context)
    live, sweep = LiveResults(context, features), None
    if analysis.recipe and not live.paused:
        sweep = analysis.sweep(features, analysis.recipe.min_points, held=True)
    clusters = Clusters(live)
    tables = current_tables(analysis, live.coloured, request.dark) if live.coloured and live.at_rest else None
    side = TuningSide(live, sweep)
    controls = side.parts()  # its thumbnails take their turn before the slower cross-check
    check = advice = None
    # The checks wait for the first picture, since loading scikit-learn would take a core from the browser.
    if live.coloured and live.at_rest and request.on_screen:
        is_proposed = live.coloured.result.method == analysis.proposed
        advice = cache.job(stages.ADVICE, live.coloured.result, sweep, live.suggestions, is_proposed).value
        check = cache.job(stages.CROSS_CHECK, live.coloured.result)
    misleads = not (on_page and live.shown and on_page.subject == subject_of(dataset, live.shown))
    worded, matches = clusters.with_keywords, clusters.matches
    picture = Picture(context, features, live.shown, sweep, side.tree, worded, matches)
    mark = _check_mark(check) if live.shown else None
    plots = picture.component(live.status(), mark, side.chart() if dataset.view.enlarged else None)
    message = live.urgent() or _message(live, check.value if check else None, advice)
    tuning = ui.column("tuning", *controls, ui.row("message", *message) if message else None)
    first_screen = ui.column(
        "chart",
        None if context.state.latest(Upload) else ui.intro(*_INTRO),
        rows_notice(features),
        ui.row("middle", plots, tuning),
        clusters.largest(),
        # While this empty text is on the page, explore.css pales the tables below.
        ui.text("tables-outdated", "") if misleads else None,
    )
    root = ui.column("explore", first_screen, clusters.profile())
    return live.frame(root, check is not None or not request.on_screen, tables not in (None, on_page))


def _message(live: LiveResults, check: CrossCheck | None, advice: Advice | None) -> list[ui.Component | None]:
    """Whatever matters most."""
    if check and len(check.differing):
        rows = ", ".join(f"{row + 1}" for row in check.differing[:_MOST_ROWS_NAMED])
        return [ui.text("differing", f"scikit-learn gives these rows other labels: {rows}.", "bad")]
    if (progress := waiting.progress_and_cancel(live.context.cache)) or advice is None:
        return progress
    remedies = (
        ui.button(each.remedy, partial(live.keeping_colours, _remedy(each, live.context.analysis)))
        for each in filter(None, [advice, advice.other])
    )
    return [ui.text("advice", advice.text, "advice"), ui.buttons("action", *remedies)]


def _remedy(advice: Advice, analysis: Analysis) -> Action:
    space, stays = analysis.space, advice.space is None and advice.method == analysis.method.name
    on_screen = analysis.parameters if stays else None
    tune = Tune(advice.space or space, advice.method, advice.parameters, on_screen)
    return MoveToSpace(space, advice.space, tune) if advice.space else tune


def _check_mark(job: Job[CrossCheck] | None) -> ui.Component:
    if job and job.error:
        return ui.details("cross-check", "Not checked", "The cross-check could not be made.")
    if job is None or (check := job.value) is None:
        return ui.details("cross-check", "Checking…", "The arithmetic is checked once the sliders rest.")
    words = f"Cross-check: {check.sentence}."
    if not check.was_made:
        return ui.details("cross-check", "Not checked", words)
    label, look = ("✗ Arithmetic", "bad") if len(check.differing) else ("✓ Arithmetic", "")
    return ui.details("cross-check", label, f"{words} {_ONLY_ARITHMETIC}", look)


def _drawing_view(context: Context) -> Frame:
    """What stands in place of the chart while the drawing pad is open."""
    status, tools, pad = pad_components(context, counts_line)
    done = ui.button("Done drawing", SetScreen(pad_is_open=False), disabled=context.dataset.source == Drawn())
    side = ui.column(
        "settings",
        *pad_sliders(context.dataset),
        refusal_component(context.state),
        ui.text("hint", _PAD_HINT),
        ui.buttons("done", done),
        ui.text("after", _PAD_DONE, "faint"),
        waiting.progress_component(context.cache),
    )
    middle = ui.row("middle", ui.column("picture", tools, pad), side)
    root = ui.column("drawing", ui.row("headline", status), middle)
    return Frame(root, waiting.poll_ms(context.cache, finished=True))
