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
from dbscan_explorer.ui.components.drawing_pad import pad_components, pad_sliders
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
        return SceneParts([enlarged(context, pad)], status, tools=tools)
    if (features := context.analysis.features()) is None:
        return SceneParts([])
    return (animation_scene if context.state.course.lesson is ALGORITHM else picture_scene)(context, features)


def _heading(course: Course) -> ui.Component:
    def first_of(number: int, lesson: Lesson) -> ui.Button:
        turn = _turn(course, (lesson, lesson.scenes[0]))
        return ui.button(str(number), turn, title=lesson.title, pressed=lesson is course.lesson)

    def step(label: str, screen: int) -> ui.Button:
        turn = _turn(course, SCREENS[screen % len(SCREENS)])
        return ui.button(label, turn, disabled=screen not in range(len(SCREENS)))

    leave = ui.button("Open in Explore", OpenInExplore(), title="Your own work there is kept")
    return ui.row(
        "heading",
        ui.text("title", f"{LESSONS.index(course.lesson) + 1}. {course.lesson.title}", role="heading"),
        ui.buttons("lessons", *(first_of(number, lesson) for number, lesson in enumerate(LESSONS, 1))),
        ui.buttons("open", leave),
        ui.buttons("turn", step("Back", course.screen - 1), step("Next", course.screen + 1)),
    )


def _unbroken(text: str) -> str:
    """Keeps "ε = 1" and "5 cm" each on one line."""
    return re.sub(r" (?==|cm\b|kg\b)|(?<==) ", "\N{NO-BREAK SPACE}", text)


def _k_slider(k: int) -> ui.Component:
    def set_k(new: int) -> Action:
        if not 1 <= new <= MOST_CENTRES:
            raise InputError(f"Here k runs from 1 to {MOST_CENTRES}.")
        return SetCourse(k=new)

    def typed(text: str) -> Action:
        return set_k(whole_number(text, "k"))

    return ui.slider("k", "k", (1, MOST_CENTRES), k, str(k), set_k, typed, "for K-means")


def _sliders(context: Context, parts: SceneParts) -> list[ui.Component]:
    if context.state.course.lesson is DRAWING:
        return pad_sliders(context.dataset)
    if parts.track is None:
        return []
    controls = Controls.of(context.analysis)
    # The user's own data may need any min_points, and a scene's data only a few.
    track = min_points_track(parts.features) if parts.features else MinPointsTrack(_MOST_MIN_POINTS)
    first = [] if context.state.course.scene.curve else [controls.first(parts.track)]
    return [*first, controls.min_points(track)]


def _words(context: Context, parts: SceneParts) -> ui.Component:
    course, scene = context.state.course, context.state.course.scene
    text, task = _SAMPLED if course.sampled else (scene.text, parts.remark or scene.task)
    lines = [ui.text(f"text-{at}", line, "told") for at, line in enumerate(_unbroken(text).split("\n"))]
    shuffle = ui.buttons("shuffle", ui.button("Shuffle the rows", lambda: TurnTo(course.shuffled())))
    after = ui.text("task", _unbroken(task), "told"), shuffle if scene.shuffles else None
    k = _k_slider(course.k) if course.k else None
    sliders = ui.column("sliders", refusal_component(context.state), k, *_sliders(context, parts))
    return ui.column("side", ui.column("words", *lines, parts.aside, *after), sliders)
