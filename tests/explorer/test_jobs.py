import gc
import gzip
import threading
from dataclasses import replace

import numpy as np
import pytest

from dbscan_core.parallel import checkpoint
from dbscan_explorer.data.sources import Generated, Sample, Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.limits import check_memory
from dbscan_explorer.state import jobs, memory, stages
from dbscan_explorer.state.actions import Choose, Name, Open, SetScreen, Several, Undo
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.jobs import Cache, Stage, TooBig
from dbscan_explorer.state.reading import Reading
from dbscan_explorer.state.tab import Tab
from dbscan_explorer.ui import session
from tests.choosing import Set

MB = 2**20
WAIT = 120


@pytest.fixture
def budget(monkeypatch):
    """A budget of so many MB, which no other test's tabs draw on."""
    monkeypatch.setattr(jobs, "_caches", type(jobs._caches)())
    return lambda megabytes: monkeypatch.setenv("DBSCAN_EXPLORER_MEMORY_GB", str(megabytes / 1024))


def _zeros(key, megabytes):
    return np.zeros(megabytes * MB, np.uint8)


HOLD = Stage(_zeros, "Test", lambda key, megabytes: megabytes * MB, keep=True)
OTHER, CALL = replace(HOLD), Stage(lambda work: work(), "Test")


def hold(cache, stage, key, megabytes):
    return cache.job(stage, key, megabytes).result(WAIT)


def tab_on(source, **chosen):
    tab = Tab()
    tab.dispatch(Several(Open(Dataset.open(source)), Set(**chosen)))
    return tab


def test_a_tab_that_waits_for_its_search_holds_up_no_other(monkeypatch):
    slow, other = Tab(), Tab()
    begun, released, search = threading.Event(), threading.Event(), stages.SEARCH

    def held_back(table, choices):
        if table is slow.state.dataset.table:
            begun.set()
            released.wait(WAIT)
        return search.compute(table, choices)

    monkeypatch.setattr(stages, "SEARCH", replace(search, compute=held_back))
    waiting = threading.Thread(target=lambda: slow.analysis(WAIT).first)
    waiting.start()
    assert begun.wait(WAIT) and other.analysis(WAIT).first and waiting.is_alive()
    released.set()


def test_work_for_a_setting_that_was_left_stops():
    cache, begun = Cache(), threading.Event()

    def endless():
        begun.set()
        while True:
            checkpoint()

    old = cache.job(CALL, endless)
    assert begun.wait(WAIT)
    assert cache.job(CALL, lambda: "new").result(WAIT) == "new"
    assert old.done.wait(WAIT) and old.value is None


def test_a_refusal_reaches_the_caller():
    def refuse():
        raise InputError("no such column")

    with pytest.raises(InputError, match="no such column"):
        Cache().job(CALL, refuse).result(WAIT)


def test_one_budget_covers_all_tabs_and_a_closed_tab_frees_its_share(budget):
    budget(10)
    first, second = Cache(), Cache()
    hold(first, HOLD, 1, 6)
    with pytest.raises(TooBig, match="needs about 6 MB"):
        hold(second, HOLD, 1, 6)
    del first
    gc.collect()
    assert len(hold(second, HOLD, 1, 6)) == 6 * MB


def test_earlier_results_are_kept_until_their_room_is_needed(budget):
    budget(10)
    cache = Cache()
    kept = hold(cache, HOLD, 1, 4)
    hold(cache, HOLD, 2, 4)
    assert hold(cache, HOLD, 1, 4) is kept
    hold(cache, OTHER, 1, 4)
    assert not cache.has(HOLD, 2, 4)


def test_a_job_that_is_refused_drops_no_earlier_result(budget):
    budget(10)
    cache = Cache()
    hold(cache, HOLD, 1, 4), hold(cache, HOLD, 2, 4)
    with pytest.raises(TooBig):
        hold(cache, OTHER, 1, 7)
    assert cache.has(HOLD, 1, 4)


def test_a_large_tab_cannot_take_the_room_for_small_data(budget):
    budget(512)
    large = Cache()
    with pytest.raises(TooBig, match="384 MB of the app's budget is free"):
        hold(large, HOLD, 1, 385)
    hold(large, HOLD, 1, 384)
    with pytest.raises(TooBig):
        hold(Cache(large.tab), HOLD, 1, 1)
    large.data_bytes = 200 * MB  # more than was reckoned
    assert tab_on(Sample("world_cities")).wait_for_result().clustering.n_clusters > 1


def test_two_files_read_at_once_cannot_each_take_all_the_room(budget):
    budget(512)
    first, claimed, finished = Cache(), threading.Event(), threading.Event()

    def read(wait):
        check_memory(300 * MB)
        claimed.set()
        return wait is None or wait.wait(WAIT)

    job = first.job(Stage(read), finished)
    assert claimed.wait(WAIT)
    with pytest.raises(InputError, match="of memory"):
        Cache().job(Stage(read), None).result(WAIT)
    finished.set()
    assert job.result(WAIT) and Cache().job(Stage(read), None).result(WAIT)


def closed_tab(monkeypatch, megabytes, *actions):
    tab = session.Session()
    tab.dispatch(Several(*actions))
    monkeypatch.setitem(session._sessions, tab.token, tab)
    tab.disconnect()
    tab.explore_cache.data_bytes = megabytes * MB
    return tab


def test_closed_tabs_give_way_and_those_with_unexported_names_last(budget, monkeypatch):
    budget(100)
    tabs = [
        closed_tab(monkeypatch, 40, Name(np.array([0]), "mine")),
        *(closed_tab(monkeypatch, n) for n in (1, 30)),
    ]
    cache = Cache()
    hold(cache, HOLD, 1, 25)
    assert [tab.token in session._sessions for tab in tabs] == [True, True, True]
    hold(cache, OTHER, 1, 25)
    assert [tab.token in session._sessions for tab in tabs] == [True, True, False]
    hold(cache, OTHER, 2, 50)
    assert tabs[0].token not in session._sessions


def test_a_file_that_unpacks_past_the_tabs_share_is_refused_and_costs_nobody_anything(budget, monkeypatch):
    budget(40)
    waiting, tab = closed_tab(monkeypatch, 30), Tab()
    tab.dispatch(SetScreen(reading=Reading(Upload("big.gz", gzip.compress(b"1234,5678\n" * 2 * MB, 1)))))
    tab.finish_reading(WAIT)
    assert "more than the 40 MB of memory" in tab.state.screen.refused[1]
    assert waiting.token in session._sessions


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": MB}),
        ("0::/hub/user", {"hub/memory.max": MB, "hub/user/memory.max": "max"}),
        ("5:cpu:/a\n4:memory:/docker/1", {"memory/memory.limit_in_bytes": MB}),
        ("4:memory:/a", {"memory/memory.limit_in_bytes": 2**63, "memory/a/memory.limit_in_bytes": MB}),
    ],
)
def test_the_memory_is_the_containers(tmp_path, groups, files):
    for name, text in {
        "proc/self/cgroup": groups,
        **{f"sys/fs/cgroup/{n}": t for n, t in files.items()},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory.total_memory(tmp_path) == MB < memory.total_memory(tmp_path / "no container")


@pytest.mark.parametrize("text", ["lots", "0", "nan"])
def test_a_budget_that_is_no_size_is_refused(monkeypatch, text):
    monkeypatch.setenv("DBSCAN_EXPLORER_MEMORY_GB", text)
    with pytest.raises(InputError, match="must be a number above 0"):
        memory.budget()


def test_without_room_for_a_hierarchy_the_slider_runs_on_single_fits(budget):
    budget(5)
    tab = tab_on(Sample("three_groups"), min_points=2, eps=1.0)
    result, analysis = tab.wait_for_result(), tab.analysis()
    assert (result.clustering.n_clusters, result.clustering.n_noise) == (3, 2)
    assert analysis.sweep(result.features, 2) is None and analysis.sweep_was_refused


def test_a_suggestion_never_moves_what_the_user_set():
    tab = tab_on(Generated(), eps=0.123)
    assert tab.wait_for_result().recipe.eps == 0.123
    tab.dispatch(Set(min_points=17, scaling="minmax"))
    recipe = tab.wait_for_result().recipe
    assert recipe.min_points == 17 and recipe.eps != 0.123


def test_going_back_to_an_earlier_space_stops_the_work_for_the_one_left():
    tab = tab_on(Generated())
    first = tab.wait_for_result().features
    tab.dispatch(Choose(scaling="minmax"))
    tab.wait_for_result()
    left = tab.cache.job(CALL, lambda: None)
    tab.dispatch(Undo())
    assert tab.analysis(WAIT).features() is first
    assert left.watcher.cancelled
