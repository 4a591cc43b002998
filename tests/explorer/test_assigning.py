"""Noise rows that are given the nearest cluster."""

import numpy as np
import pandas as pd
import pytest

from dbscan_explorer import cluster, read_table
from dbscan_explorer.charts.paint import by_labels
from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.diagnostics.crosscheck import cross_check
from dbscan_explorer.diagnostics.explain import explain
from dbscan_explorer.new_rows import label_new_rows

LINE = pd.DataFrame({"x": [0, 1, 2, 4.5, 17, 20, 21, 22, 900]})


@pytest.mark.parametrize(("assign", "far"), [("fringe", -1), ("all", 1)])
def test_a_far_row_is_assigned_only_on_request(assign, far):
    found = cluster(LINE, eps=1, min_points=3, assign=assign)
    assert found.labels.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, far]
    assert found.frame["point_type"].tolist()[1:5] == ["core", "border", "assigned", "assigned"]
    assert f"2 core · 4 border · {2 + (far > 0)} assigned" in repr(found)


@pytest.mark.parametrize(
    "method", [{"eps": 0.3}, {"method": "hdbscan", "min_cluster_size": 15, "selection": "leaf"}]
)
def test_a_row_joins_the_nearest_clustered_row_that_its_limits_and_groups_allow(method):
    random = np.random.default_rng(0)
    points = random.normal(size=(400, 2)) + random.integers(2, size=(400, 1)) * 3
    frame = pd.DataFrame(points, columns=["x", "y"]).assign(t=random.random(400), site=[*"ab" * 199, *"cc"])
    options = dict(columns="x,y", scale="none", min_points=4, by="site", within="t=0.4", **method)
    before = cluster(frame, **options).labels.to_numpy(int)
    site, t = frame["site"].to_numpy(), frame["t"].to_numpy()
    allowed = (site[:, None] == site) & (abs(t[:, None] - t) <= 0.4) & (before >= 0)
    away = np.where(allowed, np.linalg.norm(points[:, None] - points, axis=2), np.inf)
    expected = np.where(allowed.any(axis=1), before[away.argmin(axis=1)], -1)
    assert cluster(frame, assign="all", **options).labels.tolist() == expected.tolist() != before.tolist()


def test_a_wide_fringe_is_taken_whole_and_a_few_strays_are_not():
    random = np.random.default_rng(0)
    touching = random.normal(size=(1000, 4)) + np.repeat([0, 2], 500)[:, None]
    options = dict(eps=0.9, min_points=20, assign="fringe")
    found = cluster(np.r_[touching, [[40] * 4]], **options).result.clustering
    assert found.before.n_noise > 300 and np.flatnonzero(found.labels < 0).tolist() == [1000]
    tight = np.r_[random.normal(0, 0.1, (950, 4)), random.uniform(-20, 20, (50, 4))]
    assert cluster(tight, **options).result.clustering.n_noise == 50


def test_strays_do_not_widen_the_fringe_even_where_they_are_a_fifth_of_the_rows():
    line = np.r_[np.arange(40), 50 + 6 * np.arange(10)]
    assert cluster(line[:, None], eps=1, min_points=3, assign="fringe").result.clustering.n_noise == 10


def test_new_rows_are_assigned_within_the_same_limit():
    result = cluster(LINE, eps=1, min_points=3, assign="fringe").result
    added = label_new_rows(result, read_table(b"x\n1.5\n9.4\n29.6\n"))
    assert added["cluster"].to_pylist() == [0, 0, -1]
    assert added["point_type"].to_pylist() == ["border", "assigned", "noise"]


def test_assigned_rows_are_explained_drawn_apart_and_left_out_of_the_cross_check():
    result = cluster(LINE, eps=1, min_points=3, assign="fringe").result
    assert (
        "assigned to cluster 0: the nearest clustered row, 3, is 2.5 away" in explain(result, 3, 0).sentence
    )
    assert explain(result, 8, 0).sentence.endswith("878 away, and the fringe of its cluster ends at 7.5.")
    paint = by_labels(result.clustering, np.array([0, 1]), LIGHT)
    core, border, assigned = (paint.styles[code] for code in paint.codes[1:4])
    assert len({core.symbol, border.symbol, assigned.symbol}) == 3 and assigned.colour == core.colour
    assert cross_check(result).sentence == "same as scikit-learn, before assigning noise"
