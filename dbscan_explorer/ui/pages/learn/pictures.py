"""The still pictures of the lessons: one scatter, or a scatter with a second one or a curve beside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dbscan_explorer.charts import teaching
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.curves import count_curve, k_distance_curve
from dbscan_explorer.charts.paint import by_cluster
from dbscan_explorer.charts.projection import Projection, neighbourhood, project
from dbscan_explorer.charts.sweep import Coloured, Sweep
from dbscan_explorer.charts.theme import PALETTE_SIZE, Theme
from dbscan_explorer.diagnostics.explain import Explanation, explain
from dbscan_explorer.features import Features, prepare
from dbscan_explorer.features.methods.centres import k_means
from dbscan_explorer.features.reach import reach_sentence
from dbscan_explorer.lessons.records import Scene
from dbscan_explorer.lessons.syllabus import UNITS
from dbscan_explorer.recipe import PLANE, Recipe
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.tuning.counts import counts_along
from dbscan_explorer.tuning.tracks import EpsTrack, size_track
from dbscan_explorer.ui.components.controls import Controls
from dbscan_explorer.ui.components.scatter import Layers, Scatter
from dbscan_explorer.ui.components.tree import TreeChart
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context
from dbscan_explorer.wording import counted

_PHONE_PX = 410  # on a phone, neither side of a plot is this long
_INVITATION = "Click a point to see why it is in a cluster, or is noise."
_SMALL_MARKS = 0.65  # where two pictures of 500 points share a phone, larger marks would run together
_PADDING = 0.17  # room for a neighbourhood at the edge


@dataclass(frozen=True)
class SceneParts:
    """What a scene adds to the panel. No parts means that it is not ready yet."""

    parts: Sequence[ui.Component | None]
    status: ui.Component | None = None
    aside: ui.Component | None = None  # stands among the words
    poll_ms: int | None = None
    tools: ui.Component | None = None
    track: EpsTrack | None = None
    remark: str = ""  # stands in place of the scene's task
    features: Features | None = None  # where they are the user's own


def is_on_a_phone(context: Context, plot: str) -> bool:
    return max(context.request.sizes.get(plot, (_PHONE_PX,))) < _PHONE_PX


def enlargement(context: Context, plot: str) -> float:
    """Marks and letters are made large for a projector, but not on a phone."""
    return 1 if is_on_a_phone(context, plot) else teaching.ENLARGEMENT


def fitted(context: Context, plot: str, projection: Projection) -> Projection:
    """On a phone, the points get the room of titles that say only "x" and "y"."""
    is_plain = tuple(axis.title for axis in projection.axes) == PLANE.columns
    titled = not (is_plain and is_on_a_phone(context, plot))
    return context.memo(replace, projection, titled=titled)


def enlarged(context: Context, plot: ui.Component) -> ui.Component:
    is_large = not is_on_a_phone(context, plot["name"])
    return plot | {"figure": teaching.for_a_projector(plot["figure"])} if is_large else plot


def lesson_track(context: Context, features: Features) -> EpsTrack | None:
    """A scene's slider starts in its middle, unless it lies under a curve or runs on the user's data."""
    scene, analysis = context.state.course.scene, context.analysis
    measured = scene.curve or scene.source is None
    track = analysis.get(stages.TRACK, features) if measured else EpsTrack(scene.eps / 5, scene.eps * 5)
    return analysis.on_slider(track, context.request.held)


def picture_scene(context: Context, features: Features) -> SceneParts:
    recipe, track = context.analysis.recipe, lesson_track(context, features)
    assert recipe
    sweep = context.analysis.get(stages.SWEEP, features, recipe.min_points)
    return _Pictures(context, sweep, recipe, track).parts() if sweep and track else SceneParts([])


def brief_counts(clusters: int, noise: int) -> str:
    return f"{counted(clusters, 'cluster')} · {noise:,} noise"


def counts_of(result: Result) -> str:
    return brief_counts(result.clustering.n_clusters, result.clustering.n_noise)


def _plane(features: Features, equal: bool) -> Projection:
    return replace(project(features), equal=equal)


def _layers(
    canvas: Canvas, coloured: Coloured, explanation: Explanation | None, scene: Scene, theme: Theme
) -> Layers:
    result, features = coloured.result, coloured.result.features
    colours = _left_to_right(result) if scene.shuffles else coloured.colours
    overlay = [teaching.row_numbers(canvas, features.rows)] if scene.shuffles else []
    if explanation:
        point = explanation.point
        edge = neighbourhood(features, canvas.projection, point, explanation.eps)
        overlay += teaching.reach_marks(canvas, point, explanation.neighbours, edge, theme)
        if scene.tolerances:
            overlay.append(teaching.tolerance_box(canvas, point, scene.tolerances, theme))
    return Layers(by_cluster(result.clustering.labels, result.clustering.is_core, colours, theme), overlay)


def _k_means_layers(features: Features, k: int, theme: Theme) -> Layers:
    return Layers(*teaching.k_means_layers(*k_means(features.points, k), theme))


class _Pictures:
    def __init__(self, context: Context, sweep: Sweep, recipe: Recipe, track: EpsTrack) -> None:
        self.context, self.memo = context, context.memo
        self.sweep, self.recipe, self.track = sweep, recipe, track
        self.course, self.scene = context.state.course, context.state.course.scene

    def parts(self) -> SceneParts:
        scene, features, memo = self.scene, self.sweep.features, self.memo
        panels = [self._k_means(features, self.course.k)] if self.course.k else []
        if scene.beside:
            beside = memo(Sweep.build, memo(prepare, features.table, scene.beside), self.sweep.min_points)
            panels.append(self._panel("beside", beside))
        panels += [self._panel("scatter", self.sweep), *([self._curve()] if scene.curve else [])]
        coloured, explanation = self._found(self.sweep)
        words = explanation.sentence if explanation else _INVITATION
        caption = None if self.course.lesson is UNITS else ui.text("caption", words, "told")
        status = None if scene.beside or scene.k else ui.status(counts_of(coloured.result))
        return SceneParts([ui.row("panels", *panels), caption], status, track=self.track)

    def _scatter(self, name: str, features: Features) -> Scatter:
        # People are drawn at the same positions whatever the unit, so that only their clusters differ.
        equal = self.course.lesson is not UNITS
        projection = fitted(self.context, name, self.memo(_plane, features, equal))
        padding = _PADDING if equal and self.scene.picked is not None else 0.05
        focus = projection.window_around(slice(None), padding)
        key = f"{self.course.screen} {features.space.columns}"
        is_small = self.scene.k and is_on_a_phone(self.context, name)
        marks = _SMALL_MARKS if is_small else enlargement(self.context, name)
        return Scatter(self.context, name, projection, key, focus, marks)

    def _found(self, sweep: Sweep) -> tuple[Coloured, Explanation | None]:
        point = self.context.dataset.view.picked
        coloured = self.memo(Sweep.at, sweep, replace(self.recipe, space=sweep.features.space))
        if point is None:
            return coloured, None
        return coloured, self.memo(explain, coloured.result, point, sweep.hierarchy.core_distances[point])

    def _panel(self, name: str, sweep: Sweep) -> ui.Component:
        scene, features, scatter = self.scene, sweep.features, self._scatter(name, sweep.features)
        coloured, explanation = self._found(sweep)
        layers = self.memo(_layers, scatter.canvas, coloured, explanation, scene, self.context.theme)
        title = "DBSCAN" if scene.k else features.space.columns[0].capitalize()
        reach = f"Neighbours: {reach_sentence(features, self.recipe.eps or 1)}."
        return ui.column(
            f"{name} panel",
            _title(name, f"{title}: {counts_of(coloured.result)}") if scene.beside or scene.k else None,
            enlarged(self.context, scatter.component("Scatter of the clusters", layers, click=scatter.pick)),
            ui.text(f"{name} reach", reach, "told reach") if self.course.lesson is UNITS else None,
        )

    def _k_means(self, features: Features, k: int) -> ui.Component:
        layers = self.memo(_k_means_layers, features, k, self.context.theme)
        plot = self._scatter("k-means", features).component("Scatter of the K-means parts", layers)
        title = _title("k-means", f"K-means: {counted(k, 'part')}")
        return ui.column("k-means panel", title, enlarged(self.context, plot))

    def _curve(self) -> ui.Component:
        context, scene, sweep = self.context, self.scene, self.sweep
        if scene.curve == "tree":
            shown = self._found(sweep)[0]
            plot = TreeChart(context, sweep, sweep.tree(), shown, self.track, is_whole=True).component()
            if scene.grows:
                edge = np.log10(self.recipe.eps)
                plot["figure"] = teaching.hidden_beyond(plot["figure"], edge, context.theme)
        else:
            data = sweep.features, sweep.hierarchy, self.track
            if scene.curve == "counts":
                counts = self.memo(counts_along, *data, self.recipe.min_cluster_size)
                figure = self.memo(count_curve, counts, sweep.features.eps_unit, self.track, context.theme)
            else:
                figure = self.memo(k_distance_curve, *data, context.theme)
            plot = ui.plot("curve", scene.label, figure, follows="epsilon")
        sizes = size_track(sweep.features, sweep.tree().largest_split) if scene.min_cluster_size else None
        slider = Controls.of(context.analysis).first(sizes or self.track)
        return ui.column("curve panel", enlarged(self.context, plot), slider)


def _title(name: str, words: str) -> ui.Component:
    words = re.sub(r"(?<=\d) | (?=·)", "\N{NO-BREAK SPACE}", words)  # a count stays with its noun
    return ui.text(f"{name} title", words, "status panel-title", role="status")


def _left_to_right(result: Result) -> np.ndarray:
    """Colours by position, so that the clusters keep theirs when a shuffle swaps their numbers."""
    found = result.clustering
    cores = np.where(found.is_core, found.labels, -1)
    corners = [result.features.points[cores == cluster].min(axis=0) for cluster in range(found.n_clusters)]
    return np.argsort(np.lexsort(np.reshape(corners, (-1, 2)).T[::-1])) % PALETTE_SIZE
