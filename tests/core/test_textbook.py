import numpy as np
import pytest

from dbscan_core import METRICS, dbscan
from dbscan_core.textbook import TextbookDBSCAN


def test_the_steps_on_five_points_in_a_line():
    algorithm = TextbookDBSCAN([[0], [1], [2], [3], [9]], 1, 3)
    assert [(step.action.name, step.row, step.queued) for step in algorithm.steps()] == [
        ("VISIT", 0, ()),
        ("MARK_NOISE", 0, ()),
        ("VISIT", 1, ()),
        ("START", 1, (0, 2)),
        ("TAKE", 0, ()),
        ("RECLAIM", 0, ()),
        ("TAKE", 2, ()),
        ("GROW", 2, (3,)),
        ("TAKE", 3, ()),
        ("MARK_BORDER", 3, ()),
        ("FINISH", 1, ()),
        ("VISIT", 4, ()),
        ("MARK_NOISE", 4, ()),
    ]
    assert algorithm.fit().labels.tolist() == [0, 0, 0, 0, -1]
    assert algorithm.get_neighborhood(1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("metric", METRICS)
def test_its_labels_are_the_fast_cores_on_ties_duplicates_and_weights(metric):
    rng = np.random.default_rng(METRICS.index(metric))
    for _ in range(60):
        rows, columns = rng.integers(1, 120), 2 if metric == "haversine" else rng.integers(1, 6)
        points = rng.integers(1, 14, (rows, columns)) / 10
        eps = rng.integers(1, 5) / (200 if metric == "cosine" else 10)
        weights = rng.integers(0, 4, rows) if rng.random() < 0.5 else None
        setting = (points, eps, rng.integers(1, 8), metric, weights)
        slow, fast = TextbookDBSCAN(*setting).fit(), dbscan(*setting)
        assert (slow.labels.tolist(), slow.is_core.tolist()) == (fast.labels.tolist(), fast.is_core.tolist())


def test_a_chain_longer_than_the_stack_is_one_cluster():
    assert TextbookDBSCAN(np.arange(2000)[:, None], 1, 2).fit().labels.tolist() == [0] * 2000


@pytest.mark.parametrize("setting", [([[np.nan]], 1, 2), ([[0]], 0, 2), ([[0]], 1, 0), ([[0]], 1, 2, "taxi")])
def test_it_refuses_what_the_fast_core_refuses(setting):
    with pytest.raises(ValueError, match=r"must be"):
        TextbookDBSCAN(*setting)
