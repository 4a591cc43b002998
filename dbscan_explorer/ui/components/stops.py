"""The offer to find stops, and the chart that stands where other methods have the cluster tree."""

from dbscan_explorer.charts.curves import count_curve, waiting_curve
from dbscan_explorer.features.methods.stops import Stops
from dbscan_explorer.recipe import Space
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Choose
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
    drawn = (
        shown and cache.has(stages.OUTLINES, shown.result) and cache.job(stages.OUTLINES, shown.result).value
    )
    places = counted(len(drawn.places), "place") if drawn else "Places"
    return ui.text("places", f"{places}: rings on the map, sized by their hours.")


def stops_chart(live: LiveResults) -> ui.Component:
    context, track, unit = live.context, live.track, live.features.eps_unit
    features, stay, counts = live.features, context.analysis.parameters.stops, None
    if track and stay and (live.at_rest or context.cache.has(stages.STOP_COUNTS, features, stay, track)):
        counts = context.cache.job(stages.STOP_COUNTS, features, stay, track).value
    if counts and track:
        figure = context.memo(count_curve, counts, unit, track, context.theme, False, Stops.noun)
    else:
        figure = context.memo(waiting_curve, track, unit, context.theme, "Preparing…")
    return ui.plot("counts", "The stops at every ε", figure, follows="epsilon")
