"""What a panel shows while it has no result: progress, the offer before a job of minutes, or a problem."""

from collections.abc import Hashable
from typing import Any, TypeVar

from numba.core import event

from dbscan_core import estimate_seconds
from dbscan_explorer.features import Features
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Choose, SetView
from dbscan_explorer.state.dataset import View
from dbscan_explorer.state.jobs import Cache, Stage
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context, Frame, undo_component

POLL_MS = 120
CANCEL_AFTER_SECONDS = 3
# Up to this many points, what goes with a picture takes some milliseconds, and the picture waits that long.
# The outlines of 34,000 places take 100 ms, which thirty visitors cannot each spend on every move.
_FEW_POINTS, _PATIENCE = 5_000, 0.05

T = TypeVar("T")
_PROGRESS_AFTER_SECONDS = 0.35


class _Compilations(event.Listener):
    """Counts what Numba is compiling, so that the progress bar can say why a first use is slow."""

    depth = 0

    def on_start(self, event: Any) -> None:
        self.depth += 1

    def on_end(self, event: Any) -> None:
        self.depth -= 1


_compilations = _Compilations()
event.register("numba:compile", _compilations)


def progress_component(cache: Cache) -> ui.Component | None:
    """The oldest job that the user is waiting for, once it has taken a moment."""
    for job in sorted(cache.running(), key=lambda job: job.started):
        if not job.stage.background and job.seconds > _PROGRESS_AFTER_SECONDS:
            stage = f": {job.watcher.stage}" if job.watcher.stage else ""
            first_use = " (compiling for this machine; this happens once)" if _compilations.depth > 0 else ""
            words = job.stage.title + (first_use or stage)
            return ui.progress("progress", words, round(job.watcher.fraction, 2))
    return None


def once_at_rest(context: Context, features: Features, stage: Stage[..., T], *key: Hashable) -> T | None:
    """Something that goes with the picture, but must never slow a drag. None until it is ready."""
    cache, is_quick = context.cache, len(features.points) <= _FEW_POINTS
    job = cache.job_if(not context.request.held and (is_quick or cache.until_rest <= 0), stage, *key)
    return job.result(_PATIENCE if is_quick else 0) if job else None


def preparing_frame(context: Context) -> Frame:
    cache = context.cache
    is_reducing = any(job.stage is stages.REDUCED for job in cache.running())
    parts = progress_and_cancel(cache) if is_reducing else [progress_component(cache)]
    undo = undo_component(context.state) if any(parts) else None
    return Frame(ui.column("chart", *parts, undo), POLL_MS, preparing=True)


def poll_ms(cache: Cache, finished: bool) -> int | None:
    """When to ask again: soon while a job runs, or else when the background jobs are due."""
    if running := cache.running():
        return POLL_MS if min(job.seconds for job in running) < 3 else 4 * POLL_MS
    return None if finished else round(1000 * max(cache.until_rest, 0)) + 20


def progress_and_cancel(cache: Cache) -> list[ui.Component | None]:
    progress = progress_component(cache)
    slow = any(job.seconds > CANCEL_AFTER_SECONDS for job in cache.running())
    cancel = ui.buttons("action", ui.button("Cancel", SetView(go_ahead=False))) if slow else None
    return [progress, cancel] if progress else []


def long_job_offer(features: Features, view: View, seconds: float) -> list[ui.Component | None]:
    rows, columns = features.points.shape
    words = f"Clustering {rows:,} rows × {columns:,} columns may take {seconds / 60:,.0f} min."
    if view.go_ahead is False:
        words = "The clustering was stopped."
    words += " It is quicker with fewer columns, which you choose in the sidebar."
    # The steps are primes, so that a sample does not keep step with a cycle in the rows.
    steps = (11, 23, 53, 101, 211, 503, 1009)
    step = next((step for step in steps if estimate_seconds(rows // step, columns) < 10), steps[-1])
    sample, every = rows // step, Choose(every=features.space.every * step)
    use_sample = ui.button(f"Use a sample of {sample:,} rows", every) if sample >= 100 else None
    use_all = ui.button("Cluster every row", SetView(go_ahead=True))
    return [ui.text("long-job", words, "advice"), ui.buttons("action", use_sample, use_all)]
