"""The cluster tree and HDBSCAN, through the pages."""

import base64
import math
import threading
from urllib.parse import parse_qsl

import numpy as np
import pytest

from dbscan_explorer.data.sources import Generated, Upload
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.recipe import Parameters
from dbscan_explorer.state import analysis, stages
from dbscan_explorer.state.actions import Open, SetView
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.jobs import Stage
from dbscan_explorer.state.tab import Tab
from dbscan_explorer.ui.live.messages import Event, Pointer, Request
from tests.app.steps import act, components, result, settled, tab
from tests.choosing import Set, recipe_of

# Two tight groups close together, a loose one, and a stray.
LINE = Upload("line.csv", b"x\n0\n0.1\n0.2\n1\n1.1\n1.2\n20\n23\n26\n99\n")


@pytest.fixture
def line(app):
    act(app, Open(Dataset.open(LINE)), Set(min_points=2, eps=0.3))
    components(app.run())
    return app


def labels(app):
    return result(app).clustering.labels.tolist()


def switch(app):
    return components(app, ("method", "press", "HDBSCAN"), ("size", "type", "3"))


def test_each_method_keeps_its_own_settings_and_they_travel_in_links(line):
    assert switch(line)["status"]["text"].startswith("HDBSCAN, size from 3 · 3 clusters · 1 noise")
    assert labels(line) == [0, 0, 0, 1, 1, 1, 2, 2, 2, -1]
    components(line, ("more", "press", "More"), ("epsilon", "type", "2"))
    assert labels(line) == [0, 0, 0, 0, 0, 0, 1, 1, 1, -1]
    components(line, ("method", "press", "DBSCAN"))
    assert labels(line) == [0, 0, 0, 1, 1, 1, -1, -1, -1, -1]
    components(line, ("epsilon", "type", "3"), ("size", "type", "4"))
    assert labels(line) == [0] * 6 + [-1] * 4
    act(line, Open(Dataset.open(Generated())), Set(method="hdbscan", selection="leaf"))
    other, recipe = Tab(), result(line).recipe
    other.follow(dict(parse_qsl(tab(line).address())))
    assert (recipe_of(other.state.dataset), other.state.screen.notice) == (recipe, "")


def test_colours_carry_over_when_the_method_changes(app):
    def colours():
        shown = tab(app).wait_for(Analysis.final)
        return np.append(shown.colours, -1)[shown.result.clustering.labels]

    act(app, Open(Dataset.open(Generated("blobs"))), Set(eps=0.4, min_points=5))
    before = colours()
    components(
        app.run(), ("method", "press", "HDBSCAN"), ("min_points", "type", "31"), ("size", "type", "50")
    )
    both = (before >= 0) & ((after := colours()) >= 0)
    assert both.sum() > 900 and (before[both] == after[both]).all()


@pytest.mark.parametrize("press", [("suggestions", "HDBSCAN: 3 clusters"), ("action", "Switch to HDBSCAN")])
def test_unequal_densities_are_right_in_one_click(app, press):
    act(app, Open(Dataset.open(Generated("densities"))))
    components(app.run())
    panel = tab(app).panels["explore"]
    settled(panel, on_screen=True)
    shown = settled(panel, (press[0], "press", press[1]), on_screen=True)
    assert (result(app).method.title, result(app).clustering.n_clusters) == ("HDBSCAN", 3)
    assert shown["reason"]["text"].endswith("HDBSCAN gives each its own.")


def test_a_tree_that_never_splits_gives_one_group_and_says_so(app):
    act(app, Open(Dataset.open(Upload("one.csv", b"x\n0\n1\n2.1\n3.3\n4.6\n6\n7.5\n100\n"))))
    act(app, Set(method="hdbscan", min_points=3, min_cluster_size=3))
    assert "one group and its outliers" in components(app.run())["remark"]["text"]
    assert labels(app) == [0] * 7 + [-1]


def test_a_branch_lights_its_points_and_a_click_selects_it(line):
    shown = switch(line)
    x, y = (
        np.frombuffer(base64.b64decode(shown["tree"]["figure"]["data"][0][axis]["bdata"])) for axis in "xy"
    )
    on_the_loose_group = (float(x[2]) - 0.01, float(y[2]))
    hovered = settled(tab(line).panels["explore"], pointer=Pointer("tree", on_the_loose_group))
    assert hovered["tree"]["tip"]["text"] == "A branch of 3 rows"
    assert sum(len(t["text"]) for t in hovered["scatter"]["figure"]["data"] if t.get("opacity") == 1) == 3
    assert (
        components(line, ("tree", "click", list(on_the_loose_group)))["target"]["text"]
        == "cluster 2 (3 rows)"
    )


def test_points_are_explained_and_scored_under_both_methods(line):
    def legend(shown):
        return [trace["name"] for trace in shown["scatter"]["figure"]["data"] if "name" in trace]

    assert legend(components(line, ("colour-by", "choose", 2)))[0] == "≥ 0"
    assert components(line, ("charts", "press", "Reachability"))["reachability"]["image"]
    assert legend(switch(line))[0] == "≥ 0"
    act(line, SetView(picked=7))
    assert components(line)["note"]["text"].startswith("Row 8 is in cluster 2, whose own ε is 3,")
    scores = result(line).scores()
    assert np.argmax(scores["outlier_score"]) == 9
    assert (scores["nearest_cluster"][9].as_py(), scores["distance_to_cluster"][9].as_py()) == (2, 73)


def test_tune_maps_the_size_and_compares_the_two_methods(line):
    line.switch_page("pages/tune/page.py").run()
    panel = tab(line).panels["tune"]
    settled(panel, ("pinning", "press", "Pin to compare"), ("method", "press", "HDBSCAN"))
    shown = settled(panel, ("map", "click", [math.log10(3), 1]), pointer=Pointer("map", (math.log10(3), 1)))
    assert shown["map"]["tip"]["text"].startswith("HDBSCAN, size from 3 · min_points 2\n3 clusters")
    assert (
        shown["pinned-heading"]["text"].startswith("Pinned: ε 0.3") and "New: 2." in shown["changes"]["text"]
    )


@pytest.mark.parametrize("is_tuned", [False, True])
def test_a_provisional_setting_gives_way_unless_the_user_has_begun_to_tune(app, monkeypatch, is_tuned):
    may_finish = threading.Event()
    monkeypatch.setattr(analysis, "_PROVISIONAL_FROM", 0)
    monkeypatch.setattr(stages, "SURVEY", Stage(lambda features: may_finish.wait()))

    def suggested(features, given, quick):
        return Parameters(1.0, 4) if quick else Parameters(2.0, 9), ""

    monkeypatch.setattr(Dbscan, "suggested", suggested)
    act(app, Open(Dataset.open(LINE)))
    app.run()
    panel = tab(app).panels["explore"]
    settled(panel, until=lambda: panel.components.get("status", {}).get("text", "").startswith("ε 1 ·"))
    if is_tuned:
        panel.answer(Request(), [Event("epsilon", "type", "3")])
    may_finish.set()
    assert (result(app).recipe.eps, result(app).recipe.min_points) == ((3, 4) if is_tuned else (2, 9))
