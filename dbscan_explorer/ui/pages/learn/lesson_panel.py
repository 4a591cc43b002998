"""The Learn page's panel: the way through the class, the words and sliders, and the scene's picture."""

import re
from collections.abc import Callable

from dbscan_explorer.errors import InputError
from dbscan_explorer.lessons.records import MOST_CENTRES, Lesson, Scene
from dbscan_explorer.lessons.replay import MOST_REPLAYED
from dbscan_explorer.lessons.syllabus import ALGORITHM, DRAWING, LESSONS, SCREENS
from dbscan_explorer.state.actions import Action, OpenInExplore, SetCourse, TurnTo
from dbscan_explorer.state.course import Course
from dbscan_explorer.tuning.tracks import MinPointsTrack, min_points_track
from dbscan_explorer.ui.components.controls import Controls, refusal_component, whole_number
from dbscan_explorer.ui.components.drawing_pad import (
    EPS_TRACK,
    MIN_POINTS_TRACK,
    pad_components,
    pad_controls,
)
from dbscan_explorer.ui.components.waiting import poll_ms, progress_component
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context, Frame, problem_component
from dbscan_explorer.ui.pages.learn.animation import animation_scene
from dbscan_explorer.ui.pages.learn.pictures import (
    SceneParts,
    counts_of,
    enlarged,
    enlargement,
    picture_scene,
)

_MOST_MIN_POINTS = 20  # on the slider of a scene with its own data


_SAMPLED = (
    f"The same steps, on a random sample of {MOST_REPLAYED:,} of your rows, numbered anew, with its own ε.",
    "Drag the step slider to the end. Explore still has all your rows, and may show other clusters.",
)


def lesson_view(context: Context) -> Frame:
    course = context.state.course
    try:
        scene = _scene(context)
    except Exception as error:  # the way to the other screens stays
        scene = SceneParts([problem_component(error)])
    scenes = [
        ui.button(one.label, _turn(course, (course.lesson, one)), pressed=one is course.scene)
        for one in course.lesson.scenes
    ]
    top = ui.row("top", scene.tools or ui.buttons("scenes", *scenes), scene.status)
    left = ui.column("stage", top, *scene.parts, progress_component(context.cache))
    middle = ui.row("middle", left, _words(context, scene))
    soon = poll_ms(context.cache, finished=bool(scene.parts)) if scene.poll_ms is None else scene.poll_ms
    return Frame(ui.column("lesson", _heading(course), middle), soon, preparing=not scene.parts)


def _turn(course: Course, screen: tuple[Lesson, Scene]) -> Callable[[], Action]:
    return lambda: TurnTo(course.turn_to(SCREENS.index(screen)))


def _scene(context: Context) -> SceneParts:
    if context.state.course.lesson is DRAWING:
        status, tools, pad = pad_components(context, counts_of, enlargement(context, "pad"))
        return SceneParts([enlarged(context, pad)], status, tools=tools, track=EPS_TRACK)
    if (features := context.analysis.features()) is None:
        return SceneParts([])
    return (animation_scene if context.state.course.lesson is ALGORITHM else picture_scene)(context, features)


def _heading(course: Course) -> ui.Component:
    lessons = [
        ui.button(
            str(number), _turn(course, (one, one.scenes[0])), title=one.title, pressed=one is course.lesson
        )
        for number, one in enumerate(LESSONS, 1)
    ]
    turns = [
        ui.button(
            label, _turn(course, SCREENS[screen % len(SCREENS)]), disabled=screen not in range(len(SCREENS))
        )
        for label, screen in [("Back", course.screen - 1), ("Next", course.screen + 1)]
    ]
    title = f"{LESSONS.index(course.lesson) + 1}. {course.lesson.title}"
    return ui.row(
        "heading",
        ui.text("title", title, role="heading"),
        ui.buttons("lessons", *lessons),
        ui.buttons(
            "open", ui.button("Open in Explore", OpenInExplore(), title="Your own work there is kept")
        ),
        ui.buttons("turn", *turns),
    )


def _unbroken(text: str) -> str:
    """Keeps "ε = 1" and "5 cm" each on one line."""
    return re.sub(r" (?==|cm\b|kg\b)|(?<==) ", "\N{NO-BREAK SPACE}", text)


def _set_k(k: int) -> Action:
    if not 1 <= k <= MOST_CENTRES:
        raise InputError(f"Here k runs from 1 to {MOST_CENTRES}.")
    return SetCourse(k=k)


def _words(context: Context, parts: SceneParts) -> ui.Component:
    course, dataset, scene, k = context.state.course, context.dataset, context.state.course.scene, None
    text, task = _SAMPLED if course.sampled else (scene.text, parts.remark or scene.task)
    if course.k:
        k = ui.slider(
            "k",
            "k",
            (1, MOST_CENTRES),
            course.k,
            str(course.k),
            _set_k,
            lambda typed: _set_k(whole_number(typed, "k")),
            "for K-means",
        )
    controls: Controls | None = pad_controls(dataset)
    track = MIN_POINTS_TRACK
    if course.lesson is not DRAWING:
        controls = Controls.of(context.analysis) if parts.track else None
        # The user's own data may need any min_points, and a scene's data only a few.
        track = min_points_track(parts.features) if parts.features else MinPointsTrack(_MOST_MIN_POINTS)
    shuffle = ui.button("Shuffle the rows", lambda: TurnTo(course.shuffled()))
    return ui.column(
        "side",
        ui.column(
            "words",
            *(
                ui.text(f"text-{index}", line, "told")
                for index, line in enumerate(_unbroken(text).split("\n"))
            ),
            parts.aside,
            ui.text("task", _unbroken(task), "told"),
            ui.buttons("shuffle", shuffle) if scene.shuffles else None,
        ),
        ui.column(
            "sliders",
            refusal_component(context.state),
            k,
            controls.first(parts.track) if controls and not scene.curve else None,
            controls.min_points(track) if controls else None,
        ),
    )
