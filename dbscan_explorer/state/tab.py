"""One browser tab: its state, the one dispatcher that changes it, and the caches of what follows from it."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from dbscan_explorer.data.sources import Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.lessons.syllabus import ALGORITHM
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import (
    Action,
    Exported,
    Open,
    ScrollTo,
    SetCourse,
    SetScreen,
    Several,
    TurnTo,
    apply,
)
from dbscan_explorer.state.analysis import PATIENCE, Analysis
from dbscan_explorer.state.jobs import Cache, make_room
from dbscan_explorer.state.links import Link, dataset_fields, is_private, read_dataset, read_shared, to_query
from dbscan_explorer.state.reading import Reading
from dbscan_explorer.state.state import State

T = TypeVar("T")

_POLL_SECONDS = 0.01


class Tab:
    def __init__(self) -> None:
        self.state, self.lock = State(), threading.RLock()
        # A lesson has its own cache, so that the user's results are still there after it.
        self.explore_cache = Cache()
        self.lesson_cache, self.reading_cache = Cache(self.explore_cache.tab), Cache(self.explore_cache.tab)

    @property
    def cache(self) -> Cache:
        return self.lesson_cache if self.state.in_lesson else self.explore_cache

    def analysis(self, patience: float = PATIENCE) -> Analysis:
        return Analysis(self.state.dataset, self.cache, patience)

    def dispatch(self, action: Action) -> None:
        """Apply an action, and stop the work that it has made useless."""
        with self.lock:
            old, self.state = self.state, apply(self.state, action)
            new, cache = self.state, self.cache
            shown, before = new.explore.present[0], old.explore.present[0]
            if shown.table is not before.table:
                self.explore_cache.clear()
            if new.screen.reading is not old.screen.reading:
                self.reading_cache.clear()
            if (new.screen.page, new.course.screen) != (old.screen.page, old.course.screen):
                self.lesson_cache.clear()
                elsewhere = [s for s in self.explore_cache.jobs if s.page not in (None, new.screen.page)]
                self.explore_cache.stop(*elsewhere)
            elif new.dataset.kept != old.dataset.kept:
                cache.touched = time.monotonic()
                cache.stop(*(job.stage for job in cache.running() if job.stage.background))
            if new.dataset.view.go_ahead is False:
                needed_anyway = {stages.SPACE, stages.SEARCH, stages.FEATURES}
                cache.stop(*{job.stage for job in cache.running()} - needed_anyway)
            if new.explore.past is not old.explore.past or shown.sizes != before.sizes:
                held, self.explore_cache.data_bytes = self.explore_cache.data_bytes, new.explore.nbytes
                if self.explore_cache.data_bytes > held:
                    make_room(0, "The data", cache.tab)

    def attempt(self, action: Action) -> None:
        """Dispatch the action, unless its choices give no space. That is found out without the lock."""
        old, new = self.state.dataset, apply(self.state, action).dataset
        if new.table is old.table and new.kept.for_space != old.kept.for_space:
            self.cache.try_out(stages.SPACE, new.table, new.kept.for_space)
        self.dispatch(action)

    def catch_up(self) -> None:
        """Go on with what the user has set going: open a file that has been read, or play the next step."""
        with self.lock, suppress(InputError):  # the page asks for the same results, and says what is wrong
            self.finish_reading()
            course, analysis = self.state.course, self.analysis()
            features = analysis.features() if self.state.in_lesson and course.lesson is ALGORITHM else None
            if features and (replay := analysis.replay(features)):
                self.dispatch(SetCourse(player=course.player.tick(replay.end, time.monotonic())))

    def address(self) -> str | None:
        """The query of the link to what is on screen. None until its data and space are known."""
        state, space, recipe = self.state, None, None
        if state.screen.reading and state.screen.reading.at_start:
            return None
        analysis = self.analysis()
        if state.in_lesson and state.course.sampled:
            analysis = Analysis(state.explore.present[0], self.explore_cache)
        if not is_private(analysis.dataset.source):
            with suppress(InputError):
                if analysis.first is None:
                    return None
                space, analysis.patience = analysis.space, 0
                recipe = analysis.recipe
        lesson = state.course.fields() if state.in_lesson else {}
        return to_query(lesson | dataset_fields(analysis.dataset, space, recipe))

    def finish_reading(self, patience: float = 0.0) -> None:
        """Open the file that is being read, if that is done. The wait does not hold the lock."""
        try:
            with self.lock:
                if (reading := self.state.screen.reading) is None:
                    return
                name = reading.name_for_notice
                job = self.reading_cache.job(stages.READ, reading)
            if (found := job.result(patience)) is None:
                return
            dataset, ignored = found
            # What was said of the link that opened the tab has yet to be read.
            earlier = self.state.screen.notice if reading.at_start else ""
            told = SetScreen(notice=" ".join(filter(None, [earlier, name and f"Loaded {name}.", ignored])))
            # A project's names are in a file already, and none may be added to them from the work on show.
            saved = [Exported(dataset.names)] if reading.is_project else []
            opened = Open(replace(dataset, edited=True), set_aside=reading.is_project or bool(reading.link))
            shown = [] if reading.before else [ScrollTo("explore")]
            action = Several(opened, *saved, told, *shown)
        except Exception as error:  # the job has logged it, if it is a bug
            assert reading
            why = str(error) if isinstance(error, InputError) else "The server's log has the reason."
            unloaded = SetScreen(notice=f"{name} was not loaded, and nothing has changed. {why}")
            action = Several(unloaded if name else SetScreen(refused=(reading, why), awaits_upload=True))
        with self.lock:
            if self.state.screen.reading is reading:
                self.dispatch(Several(action, SetScreen(reading=None)))

    def follow(self, query: Mapping[str, str], file: Upload | None = None) -> bool:
        """Open what a link names, and say what it had to ignore. True if it has data for Explore.

        `file` is what the app was started with, if this tab may see it.
        """
        link, state = Link(query), self.state
        shared, upload = read_shared(link, file), state.latest(Upload)
        has_upload = any(source and is_private(source) for source in (file, upload and upload.source))
        if state.in_lesson:
            course, dataset = state.course.follow(link, has_upload)
        else:
            course, dataset = state.course, read_dataset(link, has_upload)
        opened = [Open(dataset, set_aside=True)] if dataset else []
        then = SetScreen(notice=link.notice())
        if shared and not dataset:
            then = SetScreen(reading=Reading(shared, at_start=True, unchecked=True, link=link))
        self.dispatch(Several(TurnTo(course, by_link=True), *opened, then))
        return bool(dataset or shared)

    def wait_for(self, ask: Callable[[Analysis], T | None]) -> T:
        """The answer, once there is one. The wait does not hold up the chart."""
        while True:
            with self.lock:
                self.finish_reading()
                analysis = self.analysis(patience=0)
                if (answer := ask(analysis)) is not None:
                    return answer
                if (features := analysis.features()) and analysis.waits_for_go_ahead(features):
                    raise InputError("These rows are not clustered yet.")
            time.sleep(_POLL_SECONDS)

    def wait_for_result(self) -> Result:
        return self.wait_for(Analysis.result)
