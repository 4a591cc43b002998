import re
from dataclasses import replace

import numpy as np
import pytest
from small_tables import blobs, table_of

from dbscan_core import Clustering
from dbscan_explorer.diagnostics import crosscheck
from dbscan_explorer.diagnostics.crosscheck import cross_check
from dbscan_explorer.features import prepare
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.method import Labels
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.result import Result, run

EPS = {"euclidean": 0.5, "manhattan": 0.5, "chebyshev": 0.3, "cosine": 1e-6, "haversine": 30_000}
BUDGETS = {
    "whole": {},
    "box": {"MOST_ROWS": 1_500},
    "single rows": {"MOST_PAIRS": 0, "MOST_STEPS": 20_000_000},
}


@pytest.fixture(params=BUDGETS)
def budget(request, monkeypatch):
    for name, value in BUDGETS[request.param].items():
        monkeypatch.setattr(crosscheck, name, value)
    return request.param


def check_of(features, eps, min_points, clustering):
    labels = Labels(clustering.labels, clustering.is_core, Dbscan(eps, min_points), np.zeros(0))
    return cross_check(Result(features, Recipe(features.space, min_points, eps), labels))


def features_with_ties(metric, weighted=False, **space):
    points = np.random.default_rng(0).uniform(1, 19, (3_000, 2)).round(1)
    points[0] = np.nan
    table = table_of(
        a=points[:, 0],
        b=points[:, 1],
        w=np.arange(3_000) % 3,
        g=np.arange(3_000) % 2,
        t=points[:, 0] + np.arange(3_000) % 5 / 10,
    )
    return prepare(table, Space(("a", "b"), metric=metric, weights="w" if weighted else None, **space))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("metric", EPS)
def test_no_false_alarm_on_ties(budget, metric, weighted):
    features = features_with_ties(metric, weighted)
    check = check_of(features, EPS[metric], 6, Dbscan(EPS[metric], 6).label(features))
    assert not len(check.differing)
    assert ("rows" in check.sentence) == (budget != "whole")
    assert check.sentence.startswith("same as scikit-learn")
    assert ("neighbours" in check.sentence) == (budget == "single rows")


def test_wrong_point_types_are_caught(budget):
    features = features_with_ties("euclidean")
    check = check_of(features, 0.5, 6, Dbscan(0.5, 7).label(features))
    assert len(check.differing) and "not as in scikit-learn" in check.sentence


def test_a_split_cluster_is_caught(budget):
    features = features_with_ties("euclidean")
    right = Dbscan(0.5, 6).label(features)
    split = np.where(right.is_core & (np.arange(2_999) % 2 == 0), right.labels + 1, right.labels)
    assert len(check_of(features, 0.5, 6, Clustering(split, right.is_core)).differing)


def test_differing_rows_are_rows_of_the_table():
    features = prepare(table_of(x=[np.nan, 0, 1, 9]), Space(("x",)))
    wrong = Clustering(np.array([0, 0, 0]), np.array([True, True, False]))
    assert check_of(features, 1, 2, wrong).differing.tolist() == [3]


def test_an_eps_that_spans_many_rows_is_never_handed_to_a_full_fit(monkeypatch):
    features = prepare(table_of(zip("xy", blobs(40_000).T, strict=True)), Space(("x", "y")))
    monkeypatch.delattr(crosscheck, "DBSCAN")
    monkeypatch.setattr(crosscheck, "MOST_STEPS", 30_000_000)
    check = check_of(features, 100, 5, Dbscan(100, 5).label(features))
    assert re.fullmatch(r"same as scikit-learn on the neighbours of \d+ of 40,000 rows", check.sentence)


def test_many_columns_are_checked_whole_by_matrix_products(monkeypatch):
    monkeypatch.setattr(crosscheck, "MOST_STEPS", 20_000_000)
    table = table_of((f"v{place}", column) for place, column in enumerate(blobs(2_000, 40).round().T + 1e9))
    features = prepare(table, Space(tuple(table.frame.columns)))
    assert check_of(features, 7, 5, Dbscan(7, 5).label(features)).sentence == "same as scikit-learn"


@pytest.mark.parametrize("metric", EPS)
def test_the_largest_eps_is_checked_too(metric):
    features = prepare(table_of(a=[1, 5, -9], b=[2, -4, 8]), Space(("a", "b"), metric=metric))
    found = Dbscan(1.7e308, 2).label(features)
    assert found.labels.tolist() == [0, 0, 0]
    assert check_of(features, 1.7e308, 2, found).sentence == "same as scikit-learn"


LIMITED = {"by": ("g",), "within": (("t", 0.3),)}


def with_labels(result, labels):
    return replace(result, clustering=replace(result.clustering, labels=labels))


@pytest.mark.parametrize("metric", EPS)
def test_limits_groups_and_a_smallest_size(budget, metric):
    features = features_with_ties(metric, True, **LIMITED)
    recipe = Recipe(features.space, 3, EPS[metric] * (100 if metric == "cosine" else 1.5), min_cluster_size=6)
    result = Result.of(features, recipe)
    check = cross_check(result)
    assert result.clustering.n_clusters and check.sentence.startswith("same as scikit-learn")
    assert ("rows" in check.sentence) == (budget != "whole")
    unlimited = Result.of(features_with_ties(metric, True), replace(recipe, min_cluster_size=1))
    assert len(cross_check(replace(unlimited, features=features)).differing)


def test_a_small_cluster_that_was_kept_is_caught():
    result = run(table_of(x=[0, 1, 5, 6, 7]), Recipe(Space(("x",)), 2, 1.0, min_cluster_size=3))
    assert cross_check(with_labels(result, np.array([0, -1, 0, 0, 0]))).differing.tolist() == [0]


def hdbscan_of(eps=0.0, scale=1.0, decimals=1, **space):
    x, y = blobs(400).round(decimals).T * scale
    table = table_of(x=x, y=y, w=np.arange(400) % 3, v=1 + np.arange(400) % 2, g=np.arange(400) % 2, t=x)
    result = run(table, Recipe(Space(("x", "y"), **space), 4, eps, method="hdbscan", min_cluster_size=12))
    assert result.clustering.selection
    return result


@pytest.fixture(params=[False, True], ids=["whole", "sample"])
def is_sampled(request, monkeypatch):
    monkeypatch.setattr(crosscheck, "MOST_HDBSCAN_ROWS", 200 if request.param else 2_000)
    return request.param


@pytest.mark.parametrize(
    "settings",
    [
        *({"metric": metric} for metric in EPS),
        {"decimals": 0},
        {"weights": "v"},
        {"eps": 1.0},
        {"scale": 1e-200},
        {"metric": "haversine", "by": ("g",), "within": (("t", 0.5),), "weights": "v"},
    ],
    ids=str,
)
def test_ties_are_no_error_under_hdbscan(is_sampled, settings):
    check = cross_check(hdbscan_of(**settings))
    assert not len(check.differing) and ("on a sample" in check.sentence) == is_sampled
    assert ('"never split below ε" turned off in both' in check.sentence) == ("eps" in settings)
    share = re.match(r"(same as|([\d.]+)% as in) scikit-learn", check.sentence)[2]
    assert float(share or 100) > 80 or settings == {"decimals": 0}  # where nearly every edge is tied


def test_rows_that_weigh_nothing_are_left_out_of_the_sample():
    check = cross_check(hdbscan_of(weights="w"))
    assert not len(check.differing) and "on a sample of 266 of 400 rows" in check.sentence


def test_a_cluster_that_is_no_branch_is_caught(is_sampled):
    result = hdbscan_of()
    labels = result.clustering.labels.copy()
    labels[np.flatnonzero(labels == 0)[::3]] = 1
    assert "not as in scikit-learn" in cross_check(with_labels(result, labels)).sentence


def test_where_dbscan_stands_in_it_is_checked_exactly():
    table = table_of(x=np.arange(30) ** 2)
    result = run(table, Recipe(Space(("x",)), 3, 0.0, method="hdbscan", min_cluster_size=20))
    assert result.remark and cross_check(result).sentence == "same as scikit-learn"


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_tiny_values_raise_no_alarm(metric):
    table = table_of(x=np.array([0, 1, 2, 9, 10, 30]) * 1e-200)
    result = run(table, Recipe(Space(("x",), metric=metric), 2, 1e-200))
    assert result.clustering.n_clusters == 2 and cross_check(result).sentence == "same as scikit-learn"
