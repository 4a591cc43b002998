"""Stops against the rule, written out fix by fix."""

import numpy as np
import pytest
from sklearn.metrics import pairwise_distances

from dbscan_core._kernels import runs
from dbscan_core.metrics import InvalidArgument
from dbscan_core.stops import Tracks


def naive_stops(points, times, groups, eps, duration, metric):
    is_near, stops = pairwise_distances(points, metric=metric) <= eps, []
    for group in set(groups):
        rows = sorted(np.flatnonzero(groups == group), key=times.__getitem__)
        for at, row in enumerate(rows):
            first = last = at
            while first > 0 and is_near[row, rows[first - 1]]:
                first -= 1
            while last + 1 < len(rows) and is_near[row, rows[last + 1]]:
                last += 1
            if times[rows[last]] - times[rows[first]] >= duration:
                run = set(rows[first : last + 1])
                stops = [stop for stop in stops if not stop & run] + [
                    run.union(*(s for s in stops if s & run))
                ]
    labels = np.full(len(points), -1)
    for number, stop in enumerate(sorted(stops, key=min)):
        labels[list(stop)] = number
    return labels.tolist()


def test_runs_that_only_touch_are_two_stops_and_those_that_share_a_fix_are_one():
    times = [0, 10, 11, 21]
    assert Tracks([[0], [0], [5], [5]], times).stops(1, 10).tolist() == [0, 0, 1, 1]
    assert Tracks([[0], [1], [2], [3]], times).stops(1, 10).tolist() == [0, 0, 0, 0]
    assert Tracks([[0], [0], [0], [0]], times, groups=[1, 2, 2, 1]).stops(1, 10).tolist() == [0, -1, -1, 0]
    assert Tracks([[0]], [0]).stops(1, 10).tolist() == [-1]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "haversine", "cosine"])
@pytest.mark.parametrize("seed", range(4))
def test_shuffled_tracks_with_ties_give_the_stops_of_the_rule(metric, seed):
    random, rows = np.random.default_rng(seed), 420
    moves = random.normal(size=(rows, 2)) * random.choice([0, 0.02, 1], 6).repeat(70)[:, None]
    points = 0.3 + 0.01 * (moves.cumsum(axis=0) + random.normal(0, 0.1, (rows, 2)))
    times = random.choice([0, 1, 1, 2, 40], rows, p=[0.2, 0.3, 0.3, 0.19, 0.01]).cumsum()
    order, groups = random.permutation(rows), np.arange(rows) // (150 if seed % 2 else rows)
    data = points[order], times[order], groups[order]
    tracks, before = Tracks(*data[:2], metric, data[2]), np.zeros(rows, bool)
    for eps in np.array([0.002, 0.005, 0.03]) ** (2 if metric == "cosine" else 1):
        labels = tracks.stops(eps, 25)
        assert labels.tolist() == naive_stops(*data, eps, 25, metric)
        assert (before <= (before := labels >= 0)).all()


@pytest.mark.parametrize("drift", [0, 0.05])
def test_a_parked_tracker_takes_far_fewer_distances_than_it_has_pairs(drift, monkeypatch):
    measured, rdist = [], runs._rdist.py_func
    points = np.random.default_rng(0).normal(0, 1, (1500, 2)) + drift * np.arange(1500)[:, None]
    tracks = Tracks(points, np.arange(1500))
    for name in ("_length", "_extent"):
        monkeypatch.setattr(runs, name, getattr(runs, name).py_func)
    monkeypatch.setattr(runs, "_rdist", lambda *pair: measured.append(1) or rdist(*pair))
    monkeypatch.setattr("dbscan_core.stops.find_stops", runs.find_stops.py_func)
    assert not tracks.stops(50, 600).any() and len(measured) < 150 * len(points)


def test_times_must_be_finite():
    with pytest.raises(InvalidArgument, match="finite number for each"):
        Tracks([[0], [1]], [0, np.nan])
