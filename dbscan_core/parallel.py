"""Long work: the shared threads, progress and cancelling."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache

import joblib
import numpy as np
from numpy.typing import DTypeLike

from dbscan_core._kernels.compiling import kernel as kernel  # for the app's own kernels

THREADS = joblib.cpu_count()  # unlike os.cpu_count, it follows a container's CPU quota


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """The shared threads. Each process has its own pool, since threads do not survive a fork."""
    return ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="dbscan")


class Cancelled(Exception):
    """Raised inside work whose watcher was cancelled."""


class Watcher:
    """How far a job is through its current stage. Any thread may read it, or cancel the job."""

    def __init__(self) -> None:
        self.stage = ""
        self.fraction = 0.0
        self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[Watcher]:
    """All work in the block reports to `watcher`, and raises Cancelled soon after its `cancel()`."""
    token = _watcher.set(watcher)
    try:
        yield watcher
    finally:
        _watcher.reset(token)


def checkpoint(stage: str | None = None, fraction: float | None = None) -> None:
    """Report progress, and stop here if cancelled. A new stage starts at zero."""
    watcher = _watcher.get()
    if watcher is None:
        return
    if watcher.cancelled:
        raise Cancelled
    if stage is not None and stage != watcher.stage:
        watcher.stage, watcher.fraction = stage, 0.0
    if fraction is not None:
        watcher.fraction = fraction


def run_chunks(
    job: Callable[[int, int], object], total: int, chunk: int = 16_384, stage: str | None = None
) -> None:
    """Call `job(start, stop)` over range(total), `chunk` at a time, on all cores.

    With a `stage`, progress is reported under that name. The caller's own thread takes chunks too
    and never waits for a free helper, so a big job cannot starve a small one, and jobs may nest.
    """
    starts = iter(range(0, total, chunk))

    def take_chunks() -> None:
        try:
            for start in starts:
                checkpoint(stage, start / total if stage else None)
                job(start, min(start + chunk, total))
        finally:
            for _ in starts:  # after an error, leave nothing for the other threads
                pass

    wanted = min(THREADS - 1, (total - 1) // chunk)
    helpers = [_pool(os.getpid()).submit(copy_context().run, take_chunks) for _ in range(wanted)]
    try:
        take_chunks()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        for helper in started:
            helper.exception()  # waits for it
    for helper in started:
        helper.result()


def map_chunks(function: Callable[..., np.ndarray], dtype: DTypeLike, *arrays: np.ndarray) -> np.ndarray:
    """`function(*arrays)`, entry by entry: on all cores, with temporaries that fit the processor's cache."""
    result = np.empty(len(arrays[0]), dtype)

    def job(start: int, stop: int) -> None:
        result[start:stop] = function(*(array[start:stop] for array in arrays))

    run_chunks(job, len(result), 32_768)
    return result


def take(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    return map_chunks(values.take, values.dtype, indices)
