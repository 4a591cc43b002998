"""Noise rows that are given the nearest cluster."""

import numpy as np
import pandas as pd
import pytest

from dbscan_explorer import cluster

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
