"""What stands in for the suggestions and the charts of ε, where the method finds stops or parts."""

from dbscan_explorer.charts.curves import count_curve, silhouette_bars, waiting_curve
from dbscan_explorer.features.methods.stops import Stops
from dbscan_explorer.recipe import Space
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, Choose
from dbscan_explorer.ui.components.controls import Controls
from dbscan_explorer.ui.components.live_results import LiveResults
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context
from dbscan_explorer.wording import counted

_MOST_AXES = 3


def stops_offer(context: Context, space: Space) -> ui.Component | None:
    if context.analysis.method.on_tracks or len(space.columns) > _MOST_AXES:
        return None
    found = context.cache.quick(stages.TRACKS, context.dataset.table, space.time, space.columns)
    if not (found and found.is_likely):
        return None
    action = Choose(method=Stops.name, time=found.time, by=space.by or found.by)
    button = ui.button("Find stops", action, title=Stops.purpose)
    return ui.row("tracks", ui.text("tracks-label", "These look like tracks."), ui.buttons("stops", button))


def places_line(live: LiveResults) -> ui.Component | None:
    """It stands where other methods have suggestions."""
    cache, shown = live.context.cache, live.shown
    if not live.features.distance.on_globe:
        return None
    job = cache.job_if(False, stages.OUTLINES, shown.result) if shown else None
    places = counted(len(job.value.places), "place") if job and job.value else "Places"
    return ui.text("places", f"{places}: rings on the map, sized by their hours.")


def own_chart(live: LiveResults) -> ui.Component:
    return _stop_counts(live) if live.context.analysis.method.on_tracks else _silhouettes(live)


def _stop_counts(live: LiveResults) -> ui.Component:
    context, track, unit = live.context, live.track, live.features.eps_unit
    features, stay, counts = live.features, context.analysis.parameters.stops, None
    if track and stay and (live.at_rest or context.cache.has(stages.STOP_COUNTS, features, stay, track)):
        counts = context.cache.job(stages.STOP_COUNTS, features, stay, track).value
    if counts and track:
        figure = context.memo(count_curve, counts, unit, track, context.theme, False, Stops.noun)
    else:
        figure = context.memo(waiting_curve, track, unit, context.theme, "Preparing…")
    return ui.plot("counts", "The stops at every ε", figure, follows="epsilon")


def _silhouettes(live: LiveResults) -> ui.Component:
    context, controls = live.context, Controls.of(live.context.analysis)
    scores = None if live.paused else context.analysis.get(stages.SILHOUETTES, live.features)
    figure = silhouette_bars(scores or {}, controls.on_screen.count, context.theme)

    def click(at: tuple[float, float]) -> Action | None:
        is_bar = scores and round(at[0]) in scores
        return controls.set(controls.method.controls[0], round(at[0])) if is_bar else None

    return ui.plot("silhouettes", "The silhouette at each number of parts", figure, click=click)
