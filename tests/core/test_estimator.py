import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.cluster
from sklearn.base import clone, is_clusterer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from dbscan_core import DBSCAN, HDBSCAN

POINTS = np.random.default_rng(0).uniform(0, 1, (300, 2))
LINE = [[0], [1], [2], [9]]


@pytest.mark.parametrize("weights", [None, 2, np.arange(300) % 3, np.arange(300) % 9 / 4 - 0.25])
@pytest.mark.parametrize(
    "params",
    [
        {"eps": 0.06},
        {"eps": 0.07, "metric": "cityblock", "algorithm": "ball_tree", "n_jobs": -1},
        {"eps": 0.07, "metric": "minkowski", "p": 1},
        {"eps": 0.05, "metric": "chebyshev", "min_samples": 4},
        {"eps": 1e-4, "metric": "cosine"},
        {"eps": 0.05, "metric": "haversine"},
        {"eps": 0.06, "metric": "minkowski", "p": 3},
        {"eps": 0.06, "metric": "seuclidean", "metric_params": {"V": np.array([1.0, 2.0])}},
        {"eps": 0.05, "metric": "canberra"},
        {"eps": 1e-9},
    ],
)
def test_fitted_attributes_equal_scikit_learns(params, weights):
    ours = DBSCAN(**params).fit(POINTS, sample_weight=weights)
    theirs = sklearn.cluster.DBSCAN(**params).fit(POINTS, sample_weight=weights)
    for name in ("labels_", "core_sample_indices_", "components_", "n_features_in_"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True)


def test_parameters_are_scikit_learns():
    assert DBSCAN().get_params() == sklearn.cluster.DBSCAN().get_params()
    assert repr(DBSCAN().set_params(eps=2)) == "DBSCAN(eps=2)"
    with pytest.raises(ValueError, match="epsilon"):
        DBSCAN().set_params(epsilon=2)


def test_predict_uses_core_samples_and_the_fitted_eps():
    model = DBSCAN(1, min_samples=3).fit(LINE).set_params(eps=99)
    assert model.predict([[2], [2.5], [9]]).tolist() == [0, -1, -1]
    assert DBSCAN(1, min_samples=9).fit(LINE).predict([[1]]).tolist() == [-1]


def test_clone_forgets_the_fit_and_pickle_keeps_it():
    model = DBSCAN(1, min_samples=3).fit(LINE)
    assert pickle.loads(pickle.dumps(model)).predict(LINE).tolist() == [0, 0, 0, -1]
    assert clone(model).get_params() == model.get_params() and is_clusterer(model)
    with pytest.raises(ValueError, match="not fitted"):
        clone(model).predict(LINE)


def test_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), DBSCAN(min_samples=9)).set_params(dbscan__eps=0.3)
    weights = np.arange(300) % 3
    labels = pipeline.fit_predict(POINTS, dbscan__sample_weight=weights)
    theirs = sklearn.cluster.DBSCAN(0.3, min_samples=9)
    assert (
        labels.tolist() == theirs.fit_predict(StandardScaler().fit_transform(POINTS), None, weights).tolist()
    )
    core = pipeline[-1].core_sample_indices_
    assert pipeline.predict(POINTS[core]).tolist() == labels[core].tolist()


def test_data_frames_keep_their_column_names():
    frame = pd.DataFrame({"a": [0, 1, 9], "b": pd.array([0, 0, 0], "Int64")})
    model = DBSCAN(1, min_samples=2).fit(frame)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert model.predict(frame).tolist() == [0, 0, -1]
    with pytest.raises(ValueError, match="columns"):
        model.predict(frame[["b", "a"]])
    with pytest.raises(ValueError, match="2 features"):
        model.predict(LINE)
    assert not hasattr(model.fit(LINE), "feature_names_in_")


@pytest.mark.parametrize(
    ("params", "points", "weights", "name"),
    [
        ({"metric": "precomputed"}, LINE, None, "precomputed"),
        ({"metric": "magic"}, LINE, None, "metric"),
        ({"metric": 3}, LINE, None, "metric"),
        ({"metric_params": {"w": [1]}}, LINE, None, "metric_params"),
        ({"algorithm": "magic"}, LINE, None, "magic"),
        ({"min_samples": 0}, LINE, None, "min_samples"),
        ({"metric": "precomputed"}, [[0, -1], [1, 0]], None, "Negative"),
        ({"metric": "precomputed"}, [[0, np.nan], [1, 0]], None, "NaN"),
        ({"metric": "jaccard"}, scipy.sparse.csr_array(LINE), None, "sparse"),
        ({}, LINE, [0.5, 1], "sample_weight"),
        ({}, LINE, [np.nan, 1, 1, 1], "sample_weight"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(params, points, weights, name):
    with pytest.raises(ValueError, match=name):
        DBSCAN(**params).fit(points, sample_weight=weights)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [DBSCAN(), HDBSCAN()], ids=repr)
def test_scikit_learns_own_checks(model):
    reason = "it shuffles the rows and expects the same numbers, but clusters are numbered by their first row"
    names = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    cannot_apply = dict.fromkeys(names, reason) if type(model) is HDBSCAN else {}
    results = estimator_checks.check_estimator(model, on_fail=None, expected_failed_checks=cannot_apply)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    estimator_checks.check_clustering(repr(model), model)  # scikit-learn skips this for other classes


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"cluster_selection_method": "leaf"},
        {"max_cluster_size": 20, "metric": "cityblock"},
        {"allow_single_cluster": True, "min_cluster_size": 120},
    ],
)
def test_hdbscan_equals_scikit_learns_where_no_edges_tie(params):
    params = {"min_cluster_size": 8, "min_samples": 1, "store_centers": "both", "copy": True} | params
    ours, theirs = HDBSCAN(**params).fit(POINTS), sklearn.cluster.HDBSCAN(**params).fit(POINTS)
    assert ours.get_params() == theirs.get_params()
    numbers = pd.unique(theirs.labels_[theirs.labels_ >= 0])
    assert np.append(numbers, -1)[ours.labels_].tolist() == theirs.labels_.tolist()
    np.testing.assert_allclose(ours.probabilities_, theirs.probabilities_)
    np.testing.assert_allclose(ours.centroids_, theirs.centroids_[numbers])
    np.testing.assert_allclose(ours.medoids_, theirs.medoids_[numbers])
    assert ours.predict(POINTS).tolist() == ours.labels_.tolist()


@pytest.mark.parametrize(
    ("params", "name"),
    [
        ({"min_cluster_size": 1}, "min_cluster_size"),
        ({"min_samples": 301}, "min_samples"),
        ({"max_cluster_size": 0}, "max_cluster_size"),
        ({"cluster_selection_epsilon": -1}, "epsilon"),
        ({"cluster_selection_method": "best"}, "best"),
        ({"alpha": 2}, "alpha"),
        ({"store_centers": "mean"}, "store_centers"),
    ],
)
def test_hdbscan_refuses_by_name(params, name):
    with pytest.raises(ValueError, match=name):
        HDBSCAN(**params).fit(POINTS)
