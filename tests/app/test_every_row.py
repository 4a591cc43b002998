"""Assigning noise and splitting into parts, through the panels."""

from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest

from dbscan_explorer.data.sources import Generated, Upload
from dbscan_explorer.state import links
from dbscan_explorer.state.actions import Open, SetView
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.ui.live.panel import Panel
from dbscan_explorer.ui.pages.explore.live_chart import live_chart
from dbscan_explorer.ui.session import Session
from tests.app.steps import settled


def opened(source):
    tab = Session()
    tab.dispatch(Open(Dataset.open(source)))
    tab.wait_for_result()
    return tab


def shown(tab, *events):
    return settled(Panel(tab, live_chart), *events, on_screen=True)


def test_one_crowd_is_split_by_a_button_and_a_bar_sets_the_count():
    crowd = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=[*"abc"])
    tab = opened(Upload("crowd.csv", crowd.to_csv(index=False).encode()))
    assert "no clear groups" in shown(tab)["advice"]["text"]
    assert shown(tab, ("action", "press", "Split into parts"))["status"]["text"].startswith("K-means")
    tab.dispatch(SetView(picked=0))
    page = shown(tab, ("silhouettes", "click", [3.1, 0.1]))
    assert page["status"]["text"] == "K-means, k = 3 · 3 parts"
    assert page["note"]["text"] == "Row 1 is in part 0, whose centre is the nearest."
    assert sorted(card["label"] for card in page["cluster-cards"]["buttons"]) == [
        "Part 0",
        "Part 1",
        "Part 2",
    ]
    assert not {"assign", "epsilon", "advice"} & page.keys()


@pytest.mark.parametrize(
    ("event", "words"),
    [(("assign", "press", "All"), "0 noise (0.0%)"), (("method", "press", "K-means"), " parts")],
)
def test_they_travel_in_links(event, words):
    tab = opened(Generated())
    assert shown(tab, event)["status"]["text"].endswith(words)
    recipe = tab.wait_for_result().recipe
    link = links.Link(
        dict(parse_qsl(links.to_query(links.dataset_fields(tab.state.dataset, recipe.space, recipe))))
    )
    other = Session()
    other.dispatch(Open(links.read_dataset(link)))
    assert other.wait_for_result().recipe == recipe and not link.notice()
