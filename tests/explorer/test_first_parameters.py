"""HDBSCAN's settings, where the user leaves them out."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from small_tables import table_of

from benchmarks import families
from dbscan_core import Constraints, Survey
from dbscan_core.suggestion import suggestions
from dbscan_core.suggestion.agreement import Reference
from dbscan_core.suggestion.rows import Rows
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.defaults.resolving import resolve_parameters
from dbscan_explorer.features import prepare
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.recipe import Parameters, Space
from dbscan_explorer.result import run


def unequal(rows):
    centres, spreads = [[0, 0], [0.5, 0], [0, 0.5], [12, 0], [0, 22]], [0.05, 0.05, 0.05, 1, 2]
    return make_blobs(rows, centers=centres, cluster_std=spreads, random_state=0)


def features_of(points, extra=0, **space):
    table = table_of({"x": points[:, 0], "y": points[:, 1], "extra": extra + np.zeros(len(points))})
    return prepare(table, Space(("x", "y"), **space))


def chosen(features, quick=False, **given):
    first = resolve_parameters(features, Choices(method="hdbscan", parameters=Parameters(**given)), quick)
    assert vars(first.recipe).items() >= given.items()
    assert first.reason.startswith("Chose HDBSCAN's settings")
    return run(features.table, first.recipe)


@pytest.mark.parametrize(
    "given", [{}, {"min_points": 11}, {"min_cluster_size": 30}, {"selection": "leaf"}, {"eps": 0.01}]
)
def test_what_is_left_out_is_chosen(given):
    points, truth = unequal(1000)
    assert Reference(truth).agreement(chosen(features_of(points), **given).clustering.labels) > 0.97


def test_nothing_splits_below_a_given_eps():
    assert chosen(features_of(unequal(1000)[0]), eps=1.0).clustering.n_clusters == 3


def test_with_size_and_min_points_nothing_is_chosen():
    given = Choices(method="hdbscan", parameters=Parameters(min_points=3, min_cluster_size=9))
    first = resolve_parameters(features_of(unequal(50)[0]), given)
    assert (method_of(first.recipe), first.reason) == (Hdbscan(9, 3), "")


def test_weights_and_groups():
    points, extra = unequal(1500)[0], np.arange(1500) % 3
    assert chosen(features_of(points, 100 + extra, weights="extra")).clustering.n_clusters == 5
    assert chosen(features_of(points, extra, by=("extra",))).clustering.n_clusters == 15


@pytest.mark.parametrize("quick", [True, False])
def test_a_setting_from_a_sample_serves_all_the_rows(monkeypatch, quick):
    monkeypatch.setattr(suggestions, "most_rows", lambda columns: 2000)
    assert chosen(features_of(unequal(10_000)[0]), quick).clustering.n_clusters == 5


@pytest.mark.parametrize("most", [10_000, 500])
@pytest.mark.parametrize("given", [{}, {"min_points": 4}])
def test_no_clusters_give_one_group_and_its_outliers(monkeypatch, most, given):
    monkeypatch.setattr(suggestions, "most_rows", lambda columns: most)
    result = chosen(features_of(np.random.default_rng(0).normal(size=(2000, 2))), **given)
    assert result.method.title == "DBSCAN"
    assert np.bincount(result.clustering.labels + 1)[1:].max() > 1800
    assert result.clustering.n_noise


def test_both_methods_share_the_hierarchies(monkeypatch):
    features = features_of(unequal(1000)[0])
    held, offered = features.survey(), features.suggestions()[0].hdbscan
    assert features.survey() is held
    monkeypatch.delattr(Rows, "tree")
    result = chosen(features)
    assert (result.method.min_cluster_size, result.clustering.n_clusters) == (offered.min_cluster_size, 5)


def test_the_finest_branches_are_the_groups_that_touch():
    centres = [[0, 0], [3.7, 0], [40, 0], [43.7, 0], [0, 40], [3.7, 40]]
    survey = Survey(make_blobs(6000, centers=centres, random_state=0)[0])
    assert survey.hdbscan(selection="leaf").clusters == 6


def test_hdbscan_is_not_offered_where_one_eps_serves():
    assert not Survey(families.separate(np.random.default_rng(0))[0]).dbscan()[0].uneven


def test_hdbscan_is_offered_for_towns_of_every_density():
    rng = np.random.default_rng(0)
    spreads = np.repeat([0.01, 0.3], 40)
    centres = np.vstack(
        [0.12 * np.indices((8, 5)).reshape(2, -1).T, 5 + 4 * np.indices((8, 5)).reshape(2, -1).T]
    )
    points = families.in_field(rng, np.empty((0, 2)), centres, np.full(80, 40), spreads)[0]
    assert Survey(points).dbscan()[0].hdbscan.clusters == 80


@pytest.mark.parametrize("seed", range(30))
def test_tiny_and_tied_inputs_get_a_usable_setting(seed):
    rng, rows = np.random.default_rng(seed), seed + 1
    points = rng.integers(0, rng.choice([1, 3, 50]), (rows, 2))
    weights = rng.integers(0, 20, rows) if seed % 3 == 0 else None
    constraints = Constraints(groups=rng.integers(0, 1 + seed % 7, rows)) if seed % 2 else None
    survey = Survey(points, weights=weights, constraints=constraints)
    for found in survey.hdbscan(), survey.hdbscan(min_points=50), survey.hdbscan(min_cluster_size=3):
        assert found.min_cluster_size >= 2 and found.min_points >= 1
