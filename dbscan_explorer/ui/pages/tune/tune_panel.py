"""The panel of the Tune page: the map and the sliders, beside one picture or two."""

from dbscan_explorer.tuning.map_view import result_mark, suggestion_marks
from dbscan_explorer.tuning.tracks import min_points_track, size_track
from dbscan_explorer.ui.components.controls import Controls
from dbscan_explorer.ui.components.live_results import LiveResults, rows_notice
from dbscan_explorer.ui.components.stops_and_parts import own_chart
from dbscan_explorer.ui.components.waiting import preparing_frame, progress_and_cancel
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context, Frame, undo_component
from dbscan_explorer.ui.pages.tune.parameter_map import MapSection, known_classes
from dbscan_explorer.ui.pages.tune.pictures import Pictures

_INTRO = (
    "Would other settings give other clusters?",
    "Each spot on the map is one setting. Trust the clusters that hold over a wide patch of it.",
)


def tune_view(context: Context) -> Frame:
    if (features := context.analysis.features()) is None:
        return preparing_frame(context)
    live = LiveResults(context, features, on_map=True)
    pictures, method = Pictures(live), context.analysis.method
    if method.by_density:
        intro, (settings, map_state) = _INTRO, _map(live, pictures)
    else:  # a chart along one parameter stands in for the map
        controls = Controls.of(context.analysis)
        sliders = ui.column("sliders", *(controls.component(c, live.track_of(c)) for c in method.controls))
        settings, map_state = ui.column("settings", own_chart(live), sliders), []
        intro = f"Would other settings give better {method.noun}s?", method.caveat
    awaited = live.coloured is None or (live.pinned and not pictures.pinned)
    footer = live.urgent() or (progress_and_cancel(context.cache) if awaited else map_state)
    root = ui.column(
        "chart",
        ui.intro(*intro),
        ui.row("headline", live.status(), live.method_switch(), pictures.pin_buttons()),
        rows_notice(live.features),
        ui.row("middle", settings, pictures.component(known_classes(live))),
        ui.row("footer", undo_component(context.state), *footer),
    )
    return live.frame(root, live.at_rest)


def _map(live: LiveResults, pictures: Pictures) -> tuple[ui.Component, list[ui.Component | None]]:
    """The map with its sliders, and the line on how far it is."""
    controls, features = Controls.of(live.context.analysis), live.features
    method, track = controls.method, live.track
    if method.selects_branches:
        track = size_track(features).including(controls.on_screen.min_cluster_size or 2)
    marks = suggestion_marks(live.suggestions) if method.has_one_eps else []
    for kind, coloured in [("pinned", pictures.pinned), ("current", live.shown)]:
        if coloured and coloured.result.recipe.method == method.name:  # another has no place on this map
            marks.append(result_mark(coloured.result, kind))
    section = MapSection(live, tuple(marks), track)
    sliders = ui.column("sliders", controls.first(track), controls.min_points(min_points_track(features)))
    return ui.column("settings", *section.parts(), sliders), section.state()
