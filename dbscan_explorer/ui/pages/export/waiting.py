"""What the Export page needs, worked out as jobs, and the panel that it shows while they run."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

import streamlit as st

from dbscan_explorer.errors import InputError
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.jobs import Stage
from dbscan_explorer.ui.components import waiting
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.panel import panel
from dbscan_explorer.ui.live.view import Context, Frame
from dbscan_explorer.ui.session import Session
from dbscan_explorer.ui.widgets import problem

T = TypeVar("T")


def when_ready(
    tab: Session, key: str, ask: Callable[[Analysis], T | None], stops_all: bool = True
) -> T | None:
    """The answer if it is there. If not, the page shows progress, and is drawn again when it comes.

    With `stops_all` a long wait offers to cancel all of the tab's work. Otherwise that is up to the caller.
    """
    try:
        with tab.lock:
            tab.catch_up()
            answer = ask(tab.analysis())
    except InputError as error:
        problem(key, str(error))
        return None
    if answer is None:
        with st.container():
            panel(f"wait-for-{key}", partial(_waiting, ask, stops_all), "2.4rem")
    return answer


def job_result(stage: Stage[..., T], *key: Hashable) -> Callable[[Analysis], T | None]:
    """Asks for one stage's result, for `when_ready`."""
    return lambda analysis: analysis.get(stage, *key)


def _waiting(ask: Callable[[Analysis], object], stops_all: bool, context: Context) -> Frame:
    analysis = context.analysis
    try:
        done, features = ask(analysis) is not None, analysis.features()
    except InputError:  # the page says what is wrong
        done, features = True, None
    if not done and features and analysis.waits_for_go_ahead(features):
        offer = waiting.long_job_offer(features, context.dataset.view, analysis.seconds_needed(features))
        return Frame(ui.row("waiting", *offer))
    cache = context.cache
    shown = waiting.progress_and_cancel(cache) if stops_all else [waiting.progress_component(cache)]
    shown = shown if any(shown) else [ui.text("progress-to-come", "Working…", "faint")]
    return Frame(ui.row("waiting", *shown), None if done else waiting.POLL_MS, done)
