"""Where one visitor is in the class, and what they have changed there."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from dbscan_explorer.data.sources import Drawn, Source
from dbscan_explorer.defaults.space import resolve_space
from dbscan_explorer.lessons.records import MOST_CENTRES, Lesson, Scene
from dbscan_explorer.lessons.replay import SPEEDS, Player
from dbscan_explorer.lessons.syllabus import ALGORITHM, DRAWING, LESSONS, SCREENS
from dbscan_explorer.recipe import Parameters
from dbscan_explorer.state.dataset import Dataset, View
from dbscan_explorer.state.history import History
from dbscan_explorer.state.links import Fields, Link, read_dataset, read_settings

# Half of all shuffles leave a border point where it was. With this seed, the first four move it.
_SEED = 4


def _opened(scene: Scene) -> History:
    """Empty for the scene on the user's own data, which the state fills in."""
    if scene.source is None:
        return History(())
    dataset = Dataset.open(scene.source).adopt(scene.settings)
    return History((replace(dataset, view=View(picked=scene.picked)),))


@dataclass(frozen=True)
class Course:
    screen: int = 0
    history: History = History(())  # noqa: RUF009 (it is frozen)
    k: int | None = None
    player: Player = field(default_factory=Player)
    shuffles: int = 0
    sampled: bool = False  # the dataset is a sample of the user's own
    drawing: History | None = None  # kept while other lessons are on show

    @property
    def lesson(self) -> Lesson:
        return SCREENS[self.screen][0]

    @property
    def scene(self) -> Scene:
        return SCREENS[self.screen][1]

    def turn_to(self, screen: int) -> Course:
        """A scene always opens as its text describes it."""
        drawing = self.history if self.lesson is DRAWING else self.drawing
        lesson, scene = SCREENS[screen]
        history = (lesson is DRAWING and drawing) or _opened(scene)
        return Course(screen, history, scene.k, Player(scene.speed), drawing=drawing)

    def shuffled(self) -> Course:
        old, shuffles = self.history.present[0], self.shuffles + 1
        assert isinstance(old.source, Drawn)
        order = np.random.default_rng(_SEED + shuffles).permutation(len(old.source.points))
        picked = None if old.view.picked is None else order.tolist().index(old.view.picked)
        dataset = replace(old.on_the_pad(Drawn.of(old.source.array[order])), view=View(picked=picked))
        return replace(self, history=History((dataset,)), shuffles=shuffles)

    def fields(self) -> Fields:
        """The course's part of a link, without its dataset."""
        content: Fields = {"lesson": self.lesson.name, "scene": self.scene.name, "k": self.k}
        if self.lesson is ALGORITHM:
            # Not while it plays, or the address would change with every picture.
            content |= {"step": None if self.player.playing else self.player.position}
            content |= {"speed": self.player.speed}
        return content

    def follow(self, link: Link, has_upload: bool) -> tuple[Course, Dataset | None]:
        """The course where the link says, and the link's data if that is for the Explore page."""
        lessons = {lesson.name: lesson for lesson in LESSONS}
        lesson = lessons.get(link.take("lesson", str, lessons.__contains__))
        if lesson is None:
            return self, read_dataset(link, has_upload)
        scenes = {scene.name: scene for scene in lesson.scenes}
        scene = scenes.get(link.take("scene", str, scenes.__contains__), lesson.scenes[0])
        course = self.turn_to(SCREENS.index((lesson, scene)))
        if scene.k:
            course = replace(course, k=link.take("k", int, lambda k: 1 <= k <= MOST_CENTRES) or scene.k)
        if lesson is ALGORITHM:
            step = link.take("step", int, lambda step: step >= 0) or 0
            speed = link.take("speed", int, SPEEDS.__contains__) or scene.speed
            course = replace(course, player=Player(speed, step))
        if scene.source is None:
            return course, read_dataset(link, has_upload)
        before, (dataset,) = set(link.used), course.history.present[:1]
        found = read_dataset(link, has_upload, course._is_for_the_scene)
        found = found or read_settings(link, dataset, scene.space, len(dataset.table.frame))
        space = resolve_space(found.table, found.kept.for_space).space
        if (space, found.kept.in_force(space).method) == (scene.space, scene.method.name):
            dataset = found.tune(space, scene.method.name, Parameters(), scene.method.parameters)
        else:
            reason = "This lesson has its own columns, scaling, distance and method."
            link.give_up(reason, *link.used - before)
        # Undo brings back a drawing that the link has displaced.
        return replace(course, history=course.history.record((dataset,))), None

    def _is_for_the_scene(self, source: Source) -> bool:
        own = self.scene.source
        if isinstance(own, Drawn) and isinstance(source, Drawn):
            shuffled = self.scene.shuffles and sorted(source.points) == sorted(own.points)
            return self.lesson is DRAWING or shuffled or source == own
        return source == own
