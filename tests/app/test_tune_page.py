"""The Tune page through its entry point, without a browser."""

import threading
import time

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from dbscan_core.parallel import checkpoint
from dbscan_explorer.data.sources import Sample, Upload
from dbscan_explorer.home import HOME
from dbscan_explorer.state import analysis, jobs, stages
from dbscan_explorer.state.actions import Open
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.tuning import parameter_map
from dbscan_explorer.ui.live.messages import Pointer, Request
from dbscan_explorer.ui.pages.tune import parameter_map as map_section
from tests.app.steps import WAIT, settled, widget
from tests.choosing import parameters_of

LINE = Upload("line.csv", b"x\n0\n1\n2\n10\n11\n12\n30\n")


@pytest.fixture
def app():
    app = AppTest.from_file(HOME / "app.py", default_timeout=WAIT).run()
    yield app.switch_page("pages/tune/page.py").run()
    assert not app.exception
    app.session_state["tab"].cache.clear()


@pytest.fixture
def tab(app):
    return app.session_state["tab"]


def settle(tab, *events, **how):
    return settled(tab.panels["tune"], *events, **how)


def typed(eps, min_points):
    return ("min_points", "type", str(min_points)), ("epsilon", "type", str(eps))


def row_names(components):
    return components["map"]["figure"]["layout"]["yaxis"]["ticktext"]


def test_a_first_visit_settles_on_an_exact_map_and_a_score(tab):
    components = settle(tab)
    assert components["map-state"]["text"] == "The map is exact, on all 1,000 rows."
    assert components["current-quality"]["text"].startswith("DBCV 0.")
    named = {trace.get("name") for trace in components["map"]["figure"]["data"]}
    assert {"current", "suggested", "knee"} <= named


def test_clicks_adopt_metres_on_the_globe(tab):
    tab.dispatch(Open(Dataset.open(Sample("world_cities"))))
    settle(tab)
    settle(tab, ("map", "click", [5, 0.4]))
    tip = settle(tab, pointer=Pointer("map", (5, 0.4)))["map"]["tip"]["text"]
    found, eps = tab.wait_for_result().clustering, parameters_of(tab.state.dataset).eps
    assert eps == pytest.approx(100_000, rel=0.08) and parameters_of(tab.state.dataset).min_points == 2
    assert tip.startswith(f"ε {eps / 1000:g} km · min_points 2\n{found.n_clusters:,} clusters")


def test_a_min_points_that_is_not_usual_gets_a_row_of_its_own(tab):
    assert "37" not in row_names(settle(tab))
    assert "37" in row_names(settle(tab, *typed(1, 37)))


def test_agreement_needs_classes_and_follows_the_chosen_column(tab):
    assert settle(tab)["measure"]["buttons"][-1]["disabled"]
    tab.dispatch(Open(Dataset.open(Sample("penguins"))))
    components = settle(tab, ("measure", "press", "Agreement"))
    columns = components["classes"]["options"]
    assert columns[components["classes"]["chosen"]] == "species"
    by_sex = settle(tab, ("classes", "choose", columns.index("sex")))
    assert '"sex"' in by_sex["map-caption"]["text"] and by_sex["map"]["image"] != components["map"]["image"]
    tab.dispatch(Open(Dataset.open(LINE)))
    assert "classes" not in settle(tab)


def test_both_settings_are_scored_against_known_classes(tab):
    tab.dispatch(Open(Dataset.open(Upload("kinds.csv", b"x,kind\n0,a\n1,a\n2,a\n10,b\n11,b\n12,b\n"))))
    settle(tab, *typed(1, 2), ("pinning", "press", "Pin to compare"))
    components = settle(tab, *typed(20, 2))
    assert components["pinned-agreement"]["text"] == 'Agreement with "kind": 1.00'
    assert components["current-agreement"]["text"] == 'Agreement with "kind": 0.00'


def test_pin_compare_swap_and_unpin(tab):
    tab.dispatch(Open(Dataset.open(LINE)))
    settle(tab, *typed(1, 2), ("pinning", "press", "Pin to compare"))
    components = settle(tab, *typed(20, 2))
    assert (
        components["changes"]["text"]
        == "Merged: 0 and 1 → 0.\n1 row left the noise and 3 rows changed cluster."
    )
    assert components["pinned-heading"]["text"] == "Pinned: ε 1 · min_points 2\n2 clusters · 1 noise"
    assert components["pinned-quality"]["text"] == "DBCV 0.84 · covers 85.7% of rows"
    assert components["current-quality"]["text"] == "DBCV needs two clusters · covers 100.0% of rows"
    assert settle(tab, ("pinning", "press", "Swap"))["changes"]["text"].startswith("Split: 0 → 0 and 1.")
    assert (parameters_of(tab.state.dataset).eps, tab.state.dataset.view.pinned.eps) == (1, 20)
    assert "pinned-scatter" not in settle(tab, ("pinning", "press", "Unpin"))


def test_a_pin_holds_only_in_its_own_space(app, tab):
    settle(tab)
    settle(tab, ("pinning", "press", "Pin to compare"))
    widget(app, "metric").set_value("manhattan").run()
    assert "pinned-scatter" not in settle(tab)
    widget(app, "metric").set_value("euclidean").run()
    assert settle(tab)["pinned-heading"]["text"].count("2 clusters") == 1


@pytest.mark.parametrize("way", ["page", "space"])
def test_the_map_stops_when_the_user_leaves(app, tab, monkeypatch, way):
    begun = threading.Event()

    def endless_row(*_):
        begun.set()
        while True:
            checkpoint()
            time.sleep(0.01)

    monkeypatch.setattr(parameter_map, "map_row", endless_row)
    tab.dispatch(Open(Dataset.open(LINE)))
    app.run()
    settle(tab, until=begun.is_set)
    job, panel = tab.cache.jobs[stages.MAP_ROWS], tab.panels["tune"]
    if way == "page":
        app.switch_page("pages/explore/page.py").run()
        panel.answer(Request())  # a late request
        assert stages.MAP_ROWS not in tab.cache.jobs
    else:
        widget(app, "metric").set_value("manhattan").run()
        panel.answer(Request())
    assert job.done.wait(WAIT) and job.watcher.cancelled


def test_nothing_starts_before_the_go_ahead(tab, monkeypatch):
    monkeypatch.setattr(analysis, "LONG_JOB_SECONDS", 0)
    tab.dispatch(Open(Dataset.open(LINE)))
    assert "long-job" in settle(tab) and list(tab.cache.jobs) == [stages.SEARCH, stages.FEATURES]
    assert "exact" in settle(tab, ("action", "press", "Cluster every row"))["map-state"]["text"]


@pytest.fixture
def slow_map(tab, monkeypatch):
    monkeypatch.setattr(parameter_map, "_EXACT_AT_ONCE_SECONDS", 0)
    monkeypatch.setattr(parameter_map, "_SAMPLE_SIZES", (200,))
    monkeypatch.setattr(map_section, "LONG_JOB_SECONDS", 0)
    tab.dispatch(Open(Dataset.open(tab.state.dataset.source)))
    return settle(tab)


def test_a_map_of_minutes_stays_an_estimate_until_asked(tab, slow_map):
    assert "sample of 200 rows" in slow_map["map-state"]["text"]
    assert all(name.startswith("~") for name in row_names(slow_map))
    components = settle(tab, ("map-action", "press", slow_map["map-action"]["buttons"][0]["value"]))
    assert "exact" in components["map-state"]["text"] and np.char.isdigit(row_names(components)).all()


def test_a_map_beyond_the_memory_budget_is_refused_and_the_estimate_stays(tab, slow_map, monkeypatch):
    monkeypatch.setattr(jobs, "budget", lambda: 0)
    components = settle(tab, ("map-action", "press", slow_map["map-action"]["buttons"][0]["value"]))
    assert "MB of memory" in components["map-state"]["text"] and row_names(components) == row_names(slow_map)
