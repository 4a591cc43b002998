"""The algorithm, step by step: its picture, its queue and pseudocode, and the player's controls."""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from dbscan_core import textbook
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.paint import by_cluster
from dbscan_explorer.charts.projection import kinds_of_view, neighbourhood, project
from dbscan_explorer.charts.teaching import by_number, reach_marks, row_numbers, spokes, under_way
from dbscan_explorer.charts.theme import Theme
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.registry import method_for
from dbscan_explorer.lessons.replay import MOST_REPLAYED, PSEUDOCODE, SPEEDS, Moment, Player, Replay
from dbscan_explorer.names import RowNames
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, SetCourse
from dbscan_explorer.state.choosing import KeptChoices
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.history import History
from dbscan_explorer.ui.components.controls import whole_number
from dbscan_explorer.ui.components.scatter import Layers, Scatter
from dbscan_explorer.ui.components.view_controls import zoom_key
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context
from dbscan_explorer.ui.pages.learn import pictures
from dbscan_explorer.ui.pages.learn.pictures import SceneParts, enlarged, enlargement

_MOST_NUMBERED = 60
_QUEUE_SHOWN = 16
_WHOLE_LEGEND_PX = 500  # about the width of a plot that holds it in one line
_HURRIED_FROM = 10  # steps a second
# The next picture is asked for this much early, which is about what the request and the answer take.
_LEAD_SECONDS = 0.02


def animation_scene(context: Context, features: Features) -> SceneParts:
    player = context.state.course.player
    if len(features.points) > MOST_REPLAYED:
        count = len(features.points)
        words = f"Your data has {count:,} points, and the algorithm is shown on at most {MOST_REPLAYED:,}."
        label = f"Use {MOST_REPLAYED:,} of them, picked at random"
        offer = ui.button(label, partial(_use_a_sample, context, features))
        return SceneParts([ui.text("too-many", words, "told"), ui.buttons("sample", offer)])
    track, replay = pictures.lesson_track(context, features), context.analysis.replay(features)
    is_own = context.state.course.scene.source is None
    colours = _colours_on_explore(context, features) if is_own else b""
    if replay is None or colours is None:
        return SceneParts([])
    position = min(player.position, replay.end)
    moment = context.memo(Replay.at, replay, position)
    lit = moment.step and moment.step.action
    lines = [
        ui.text(f"line-{step.name}", line, "code lit" if step is lit else "code")
        for step, line in PSEUDOCODE.items()
    ]
    return SceneParts(
        [
            _picture(context, replay, moment, colours),
            ui.text("queue", _queue_line(features.rows[moment.queue] + 1)),
            ui.text("caption", moment.sentence, "told"),
            _controls(replace(player, position=position), replay.end),
        ],
        ui.status(pictures.brief_counts(moment.labels.max() + 1, moment.is_noise.sum())),
        ui.column("pseudocode", *lines),
        None if player.due is None else round(1000 * max(player.due - time.monotonic() - _LEAD_SECONDS, 0)),
        track=track,
        remark=_difference_from_explore(context) if is_own else "",
        features=features if is_own else None,
    )


def _colours_on_explore(context: Context, features: Features) -> bytes | None:
    """Each cluster's index in the palette, before any is dropped for its size."""
    if (recipe := context.analysis.recipe) is None:
        return None
    sweep = context.analysis.get(stages.SWEEP, features, recipe.min_points)
    coloured = sweep and context.cache.quick(stages.CUT, sweep, replace(recipe, min_cluster_size=1))
    return coloured.colours.tobytes() if coloured else None


def _difference_from_explore(context: Context) -> str:
    analysis, on_explore = context.analysis, context.state.explore.present[0].kept
    space, size = analysis.space, analysis.size_under_dbscan
    method = method_for(space, on_explore.in_force(space, proposed=analysis.proposed).method)
    if method is not analysis.method:
        return f"Explore uses {method.title}. These are {Dbscan.title}'s steps, so the clusters may differ."
    if on_explore.in_force(space, Dbscan.name, analysis.proposed) != analysis.choices:
        return "You have changed the settings here, so the clusters may differ from those on Explore."
    if size > 1:
        return f"Explore then turns clusters smaller than {size:,} to noise. That last step is left out here."
    if analysis.parameters.assign not in (None, "none"):
        return "Explore then assigns noise to the nearest cluster. That last step is left out here."
    return ""


def _use_a_sample(context: Context, features: Features) -> Action:
    """A table of its own, for this screen only. It is sparser, so its settings are suggested anew."""
    rows, table = features.rows[sample_of(len(features.rows), MOST_REPLAYED)], features.table
    table = replace(table, frame=table.frame.take(rows).reset_index(drop=True), cells=table.cells.take(rows))
    choices = replace(
        Choices.of_space(features.space), filters=(), inside=None, every=1, normal=None, method=Dbscan.name
    )
    source, view = context.dataset.source, context.dataset.view
    sample = Dataset(source, table, RowNames.none(len(rows)), KeptChoices(choices), view)
    return SetCourse(history=History((sample,)), sampled=True)


def _layers(
    canvas: Canvas, replay: Replay, moment: Moment, eps: float, colours: bytes, hurried: bool, theme: Theme
) -> Layers:
    features, step, queued, line = replay.features, moment.step, moment.queue, None
    overlay = [row_numbers(canvas, features.rows)] if len(features.rows) <= _MOST_NUMBERED else []
    if step and step.action is not textbook.StepKind.FINISH:
        edge = neighbourhood(features, canvas.projection, step.row, eps)
        neighbours = replay.algorithm.get_neighborhood(step.row)
        # Plotly swaps an image far sooner than it redraws a trace, so at speed the circle is in the image.
        if hurried:
            line = edge or spokes(canvas, step.row, neighbours)
        else:
            overlay += reach_marks(canvas, step.row, neighbours, edge, theme)
        queued = np.append(queued, step.row) if step.action is textbook.StepKind.TAKE else queued
    done, unseen = by_number(moment.labels, moment.is_core, theme), (moment.labels < 0) & ~moment.is_noise
    if colours:
        done = by_cluster(moment.labels, moment.is_core, np.frombuffer(colours, np.uint8), theme)
    paint = under_way(done, unseen, queued, moment.is_noise, theme)
    # On a phone the whole legend would cover points, so it names only the two marks that are new here.
    legend = paint.legend[:2] if canvas.size[0] < _WHOLE_LEGEND_PX else paint.legend
    return Layers(replace(paint, line=line, legend=legend), overlay)


def _picture(context: Context, replay: Replay, moment: Moment, colours: bytes) -> ui.Component:
    features, view, player = replay.features, context.dataset.view, context.state.course.player
    kind = "pca" if view.kind in ("pca", "umap") else kinds_of_view(features)[0]
    projection = context.memo(project, features, kind, view.axes_among(len(features.columns)))
    focus = projection.window_around(slice(None), 0.14 if len(features.rows) <= _MOST_NUMBERED else 0.04)
    key = zoom_key(context, features, projection)
    projection = pictures.fitted(context, "scatter", projection)
    scatter = Scatter(context, "scatter", projection, key, focus, enlargement(context, "scatter"))
    hurried = player.playing and player.speed >= _HURRIED_FROM
    eps = context.analysis.parameters.eps or 1
    layers = context.memo(_layers, scatter.canvas, replay, moment, eps, colours, hurried, context.theme)
    return enlarged(context, scatter.component("The algorithm at work", layers, moving=player.playing))


def _queue_line(rows: np.ndarray) -> str:
    if not len(rows):
        return "Queue: empty"
    more = f" and {len(rows) - _QUEUE_SHOWN:,} more" if len(rows) > _QUEUE_SHOWN else ""
    return f"Queue: {', '.join(map(str, rows[:_QUEUE_SHOWN]))}{more}"


def _controls(player: Player, end: int) -> ui.Component:
    def go_to(position: int) -> Action:
        return SetCourse(player=player.paused_at(position))

    def typed(text: str) -> Action:
        return go_to(whole_number(text, "The step"))

    def set_speed(index: int) -> Action:
        return SetCourse(player=Player(SPEEDS[index], player.position, 0.0 if player.playing else None))

    at = player.position
    start = SetCourse(player=player.started(end))
    play = ui.button("Pause", go_to(at)) if player.playing else ui.button("Play", start)
    speeds = [f"{speed} a second" for speed in SPEEDS]
    return ui.row(
        "player",
        ui.buttons("step-back", ui.button("‹ Step", go_to(at - 1), title="One step back", disabled=at == 0)),
        ui.buttons("play", play),
        ui.buttons("step-on", ui.button("Step ›", go_to(at + 1), title="One step on", disabled=at == end)),
        ui.choice("speed", "Speed", speeds, SPEEDS.index(player.speed), set_speed),
        ui.slider("step", "Step", (0, end), at, str(at), go_to, typed, f"of {end:,}"),
    )
