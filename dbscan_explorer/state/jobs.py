"""Background jobs and the cache of their results, for all tabs under one memory budget."""

import logging
import math
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

import pyarrow as pa

from dbscan_core.parallel import Cancelled, Watcher, checkpoint, watching
from dbscan_explorer.errors import InputError
from dbscan_explorer.limits import memory_allowance
from dbscan_explorer.state.memory import budget, share

Key = ParamSpec("Key")
T = TypeVar("T")

# Finished results that are no longer on show, kept in case the user goes back to them.
EARLIER_BYTES = 256 * 2**20
MOST_EARLIER = 12  # in one tab
_PAUSE_A_TAB, _LONGEST_PAUSE = 0.15, 3.0  # seconds

_lock = threading.RLock()
_caches: "weakref.WeakSet[Cache]" = weakref.WeakSet()
# Background jobs take turns, so that a class full of them cannot slow anyone's picture.
_background_turn = threading.Lock()


class TooBig(InputError):
    """The job does not fit in what is left of the memory budget."""


@dataclass(frozen=True)
class Waiting:
    """A closed tab's data, which is kept for a reload unless its room is needed."""

    let_go: Callable[[], None]
    has_unsaved_work: bool


def bytes_in_use() -> int:
    with _lock:
        return sum(cache.nbytes for cache in _caches)


def _room_for(tab: object) -> int:
    """The bytes that a tab may add, if all that can give way does."""
    held = Counter[object]()
    for cache in _caches:
        if not cache.waiting:
            held[cache.tab] += cache.data_bytes + sum(job.nbytes for job in cache.jobs.values())
    return share(budget(), held.pop(tab, 0), held.values())


def _too_big(what: str, needed: int, free: int) -> TooBig:
    return TooBig(
        f"{what} needs about {math.ceil(needed / 2**20):,} MB of memory, and {free // 2**20:,} MB of "
        "the app's budget is free for this tab. Use fewer rows or columns, or close other tabs."
    )


def make_room(needed: int, what: str, tab: object = None) -> int:
    """Make `needed` more bytes fit the budget, and return the most that could. A refusal drops nothing.

    Earlier results go first, since they can be computed again, and then the data of closed tabs.
    """
    with _lock:
        if needed > (room := _room_for(tab)):
            raise _too_big(what, needed, room)
        excess = bytes_in_use() + needed - budget()
        earlier = [(job, cache) for cache in _caches for job in cache.earlier.values()]
        held = sum(job.nbytes for job, _ in earlier)
        for job, cache in sorted(earlier, key=lambda pair: pair[0].used):
            if excess > 0 or held > EARLIER_BYTES:
                del cache.earlier[job.stage, job.key]
                held, excess = held - job.nbytes, excess - job.nbytes
        closed = [(cache.waiting, cache) for cache in _caches if cache.waiting and excess > 0]
        # The largest first, so that few tabs lose anything.
        for waiting, cache in sorted(closed, key=lambda pair: (pair[0].has_unsaved_work, -pair[1].nbytes)):
            if excess > 0:
                excess -= cache.data_bytes
                waiting.let_go()
                cache.data_bytes = 0
        return room


class Job(Generic[T]):
    """One piece of work on a thread of its own. It counts as `needs` bytes until its result is known."""

    def __init__(self, stage: "Stage[..., T]", key: tuple[Any, ...], needs: int, tab: object) -> None:
        self.stage, self.key, self.nbytes, self.tab = stage, key, needs, tab
        self.allowance = make_room(needs, stage.title, tab)
        self.watcher = Watcher()
        self.started = self.used = time.monotonic()
        self.ended = 0.0
        self.done = threading.Event()
        self.value: T | None = None
        self.error: Exception | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def claim(self, needed: int) -> None:
        """Count what the work turns out to need, so that two jobs at once cannot each take all the room."""
        if needed > self.nbytes:
            with _lock:
                if needed > (most := self.nbytes + _room_for(self.tab)):
                    raise _too_big(self.stage.title, needed, most)
                self.nbytes = min(needed + needed // 4, most)  # with some to spare, to come here seldom

    def run(self) -> None:
        try:
            turn = _background_turn if self.stage.background else nullcontext()
            with turn, watching(self.watcher), memory_allowance(self.allowance, self.claim):
                checkpoint()
                self.value = self.stage.compute(*self.key)
        except Cancelled:
            pass
        except MemoryError:
            self.error = TooBig(f"{self.stage.title}: the machine ran out of memory. Use fewer rows.")
        except Exception as error:  # raised again by result(), where it can be shown
            self.error = error
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("%s failed", self.stage.title)
        finally:
            self.nbytes = getattr(self.value, "nbytes", 0)
            self.ended = time.monotonic()
            self.done.set()
        if self.stage.background:  # the last work before a tab rests
            pa.default_memory_pool().release_unused()

    def result(self, patience: float = 0.0) -> T | None:
        """The result, or None if it is not there `patience` seconds after the job began."""
        self.used = time.monotonic()
        if not self.done.wait(max(0.0, self.started + patience - self.used)):
            return None
        if self.error:
            raise self.error.with_traceback(None)
        return self.value


@dataclass(frozen=True, eq=False)
class Stage(Generic[Key, T]):
    """One kind of result. The arguments of `compute` are its key, so the key holds every input."""

    compute: Callable[Key, T]
    title: str = ""
    needs: Callable[Key, int] | None = None  # bytes
    keep: bool = False  # when another key displaces the result, in case the user goes back to it
    page: str | None = None  # the one page that needs it
    background: bool = False  # no picture waits for it


class Cache:
    """A tab's results, one for each stage. Asking a stage for another key stops what it was doing."""

    def __init__(self, tab: object = None) -> None:
        self.tab = tab or object()  # the same for all caches that count as one tab's
        self.waiting: Waiting | None = None
        self.jobs: dict[Stage[..., Any], Job[Any]] = {}
        self.earlier: dict[Hashable, Job[Any]] = {}
        self.quick_results: dict[Hashable, tuple[Hashable, Any]] = {}
        self.touched = 0.0  # when the user last changed a setting
        self.data_bytes = 0  # the tab's tables, which count against the budget too
        with _lock:
            _caches.add(self)

    @property
    def nbytes(self) -> int:
        return self.data_bytes + sum(job.nbytes for job in [*self.jobs.values(), *self.earlier.values()])

    @property
    def until_rest(self) -> float:
        """Seconds until background jobs may begin. The more tabs are busy, the longer the pause."""
        with _lock:
            busy = sum(time.monotonic() - cache.touched < _LONGEST_PAUSE for cache in _caches)
        return self.touched + min(_PAUSE_A_TAB * max(busy, 1), _LONGEST_PAUSE) - time.monotonic()

    def job(self, stage: Stage[Key, T], *key: Key.args, **unused: Key.kwargs) -> Job[T]:
        """The stage's job for this key, which is begun now if need be."""
        with _lock:
            job = self.jobs.get(stage)
            if job and job.key == key:
                return job
            self.stop(stage)
            job = self.earlier.pop((stage, key), None)
            if job is None:
                job = Job(stage, key, stage.needs(*key, **unused) if stage.needs else 0, self.tab)
                threading.Thread(target=job.run, name=stage.title, daemon=True).start()
            self.jobs[stage] = job
            return job

    def job_if(self, may_start: bool, stage: Stage[..., T], *key: Hashable) -> Job[T] | None:
        """The stage's job for this key. If there is none yet, it is begun only if it `may_start`."""
        return self.job(stage, *key) if may_start or self.has(stage, *key) else None

    def try_out(self, stage: Stage[Key, T], *key: Key.args, **unused: Key.kwargs) -> T:
        """Work a result out on this thread, and keep it for when it is asked for. The stage's job goes on."""
        job = Job(stage, key, 0, self.tab)
        job.run()
        value = job.result()
        assert value is not None
        with _lock:
            self.earlier[stage, key] = job
        return value

    def quick(self, stage: Stage[Key, T], *key: Key.args, **unused: Key.kwargs) -> T:
        """For work that needs no job: it is done at once, and remembered until the key changes."""
        known = self.quick_results.get(stage)
        if known is None or known[0] != key:
            known = self.quick_results[stage] = key, stage.compute(*key, **unused)
        return known[1]

    def latest(self, name: Hashable, key: Hashable, value: T | None) -> T | None:
        """The value or, if it is None, the last one for this key, to stay on screen until the next is ready.

        That depends on what was drawn before, so nothing that is saved or exported may read it.
        """
        known = self.quick_results.get(("latest", name))
        if value is not None or known is None or known[0] != key:
            known = self.quick_results["latest", name] = key, value
        return known[1]

    def key_of(self, stage: Stage[..., Any]) -> tuple[Any, ...]:
        job = self.jobs.get(stage)
        return job.key if job else ()

    def has(self, stage: Stage[Key, T], *key: Key.args, **unused: Key.kwargs) -> bool:
        return (stage, key) in self.earlier or self.key_of(stage) == key

    def stop(self, *stages: Stage[..., Any]) -> None:
        with _lock:
            for job in filter(None, [self.jobs.pop(stage, None) for stage in stages]):
                job.watcher.cancel()
                if job.stage.keep and job.value is not None:
                    self.earlier[job.stage, job.key] = job
                    if len(self.earlier) > MOST_EARLIER:
                        del self.earlier[next(iter(self.earlier))]

    def clear(self) -> None:
        with _lock:
            self.stop(*self.jobs)
            self.earlier.clear()
            self.quick_results.clear()

    def ended_since(self, moment: float) -> bool:
        with _lock:
            return any(job.ended >= moment for job in self.jobs.values())

    def running(self) -> list[Job[Any]]:
        with _lock:
            return [job for job in self.jobs.values() if not job.done.is_set()]
