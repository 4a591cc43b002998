"""The picture over time, with its normal period and episodes."""

import numpy as np
import pandas as pd
import pytest

from dbscan_explorer.data.sources import Upload
from dbscan_explorer.recipe import RowFilter
from dbscan_explorer.state.actions import Choose, Open, SetView, Several
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.project import open_project, save_project
from dbscan_explorer.ui.live.panel import Panel
from dbscan_explorer.ui.pages.explore.live_chart import live_chart
from dbscan_explorer.ui.session import Session
from tests.app.steps import settled

FRAME = pd.DataFrame(
    {
        "when": pd.date_range("1970-01-01", periods=300, freq="min"),
        "heat": np.random.default_rng(0).normal(size=300).round(2) + np.repeat([0, 20, 0], [150, 100, 50]),
        "site": np.resize(["a", "b"], 300),
    }
)
FRAME.loc[280, "when"] = pd.NaT


def opened(*actions):
    tab = Session()
    tab.dispatch(
        Several(Open(Dataset.open(Upload("heat.csv", FRAME.to_csv(index=False).encode()))), *actions)
    )
    return tab, Panel(tab, live_chart)


def test_one_measurement_opens_over_time_and_a_drag_sets_the_normal_period():
    tab, panel = opened()
    assert "with when across and heat up" in settled(panel)["scatter"]["description"]
    settled(panel, ("normal", "press", "Normal period"))
    shown = settled(panel, ("scatter", "lasso", [[5_970, 0], [-30, 0]]))
    assert tab.wait_for_result().recipe.space.normal == RowFilter("when", None, 0, 5_940)
    assert shown["scatter"]["description"].startswith("299 points in view")
    assert len([trace for trace in shown["scatter"]["figure"]["data"] if "fill" in trace]) == 2
    settled(panel, ("no-normal", "press", "Cluster all rows"))
    assert tab.wait_for_result().recipe.space.normal is None


@pytest.mark.parametrize(
    "action",
    [
        Choose(by=("site",)),
        Choose(within=(("when", 600.0),)),
        Choose(method="hdbscan"),
        Choose(method="kmeans"),
        Choose(scaling="log"),
        SetView(colour_by_scores=True, beside=True, picked=3),
        SetView(colour_by="site"),
    ],
)
def test_the_score_over_time_is_drawn_and_saved_beside_other_settings(action):
    tab, panel = opened(
        Choose(normal=RowFilter("when", high=6_000.0)), action, SetView(plotted="outlier score")
    )
    shown = settled(panel, ("scatter", "click", [12_000, 0.9]), on_screen=True)
    assert shown["scatter"]["description"].startswith(
        "299 points in view, with when across and outlier score up"
    )
    recipe = tab.wait_for_result().recipe
    project = open_project(save_project(tab.state.dataset, recipe))
    assert (project.recipe, project.dataset.view.plotted) == (recipe, "outlier score")
