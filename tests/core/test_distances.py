"""Matrices, sparse rows and other metrics, against scikit-learn and against our own k-d tree."""

import pickle
import tracemalloc

import numpy as np
import pytest
import sklearn.cluster
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from dbscan_core import DBSCAN, HDBSCAN, Constraints, Hierarchy, dbscan
from dbscan_core._kernels import block_fit, distances

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.uniform(0, 1, (200, 2))
GRID = RANDOM.integers(0, 25, (200, 2))  # with ties and copies
STEPS = cdist(GRID, GRID, "cityblock")
WORDS = sparse.csr_array(RANDOM.random((200, 40)) * (RANDOM.random((200, 40)) < 0.08))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(distances, "BLOCK_ROWS", 64)
    monkeypatch.setattr(distances, "_CACHED_ENTRIES", 1000)
    monkeypatch.setattr(block_fit, "_KEPT_PAIRS", 5)


def graph_of(matrix, reach):
    rows, others = np.nonzero((matrix <= reach) & ~np.eye(len(matrix), dtype=bool))
    return sparse.csr_array((matrix[rows, others], (rows, others)), matrix.shape)


@pytest.mark.parametrize("weights", [None, np.arange(200) % 3, RANDOM.uniform(-0.5, 2, 200)])
@pytest.mark.parametrize(
    ("data", "metric", "eps"),
    [
        (STEPS, "precomputed", 2),
        (STEPS.astype(np.uint8), "precomputed", 2),
        ((STEPS / 10).astype(np.float32), "precomputed", 0.2),
        (graph_of(STEPS, 3), "precomputed", 2),
        (RANDOM.uniform(0, 1, (200, 200)), "precomputed", 0.015),
        (kneighbors_graph(GRID, 3, mode="distance"), "precomputed", 3),
        (WORDS, "cosine", 0.4),
        (WORDS, "euclidean", 0.5),
        (WORDS.toarray() > 0, "jaccard", 0.6),
        (sparse.csr_array(GRID), "manhattan", 2),
    ],
)
def test_dbscan_equals_scikit_learns(data, metric, eps, weights):
    ours = DBSCAN(eps, min_samples=4, metric=metric).fit(data, sample_weight=weights)
    theirs = sklearn.cluster.DBSCAN(eps, min_samples=4, metric=metric).fit(data, sample_weight=weights)
    assert ours.labels_.max() >= 0 and ours.labels_.tolist() == theirs.labels_.tolist()
    assert ours.core_sample_indices_.tolist() == theirs.core_sample_indices_.tolist()
    assert type(ours.components_) is type(theirs.components_)


def test_a_one_way_link_leads_only_from_an_earlier_cluster():
    one_way = np.array([[0, 1], [9, 0]])
    assert dbscan(one_way, 1, 1, "precomputed").labels.tolist() == [0, 0]
    assert dbscan(one_way.T, 1, 1, "precomputed").labels.tolist() == [0, 1]


@pytest.mark.parametrize("weights", [None, np.arange(200) % 3])
@pytest.mark.parametrize("min_points", [1, 4, 12, 999])
@pytest.mark.parametrize("matrix", [STEPS, graph_of(STEPS, 3), np.where(STEPS > 3, np.inf, STEPS)])
def test_a_hierarchy_of_a_matrix_gives_every_cut(matrix, min_points, weights):
    hierarchy = Hierarchy(matrix, min_points, "precomputed", weights)
    for eps in (0.5, 1, 2, 3):
        ours, expected = hierarchy.cut(eps), dbscan(GRID, eps, min_points, "manhattan", weights)
        assert ours.labels.tolist() == expected.labels.tolist()
        assert ours.is_core.tolist() == expected.is_core.tolist()


@pytest.mark.parametrize("kind", [DBSCAN, HDBSCAN])
def test_every_form_of_the_same_distances_gives_the_same_fit(kind):
    params, known, new = {"eps": 3} if kind is DBSCAN else {}, GRID[:80], GRID[80:100]
    expected, padding = kind(metric="manhattan", **params).fit(known), ((0, 0), (0, 40))
    for metric, data, later in [
        ("precomputed", STEPS[:80, :80], STEPS[80:100, :80]),
        ("precomputed", graph_of(STEPS, 99)[:80, :80], graph_of(STEPS, 99)[80:100, :80]),
        ("manhattan", *(sparse.csr_matrix(np.pad(rows, padding)) for rows in (known, new))),
        (lambda a, b: abs(a - b).sum(), known, new),
    ]:
        model = kind(metric=metric, **params).fit(data)
        assert model.labels_.max() > 0 and model.labels_.tolist() == expected.labels_.tolist()
        assert model.predict(later).tolist() == expected.predict(new).tolist()


def test_centres_of_sparse_rows():
    rows = np.pad(POINTS, ((0, 0), (0, 40)))
    ours, expected = (HDBSCAN(9, 1, store_centers="both").fit(x) for x in (sparse.csr_array(rows), rows))
    np.testing.assert_allclose(ours.centroids_, expected.centroids_)
    np.testing.assert_allclose(ours.medoids_, expected.medoids_)


@pytest.mark.parametrize(("cut", "size"), [(2, 1), (2.5, 5), (3, 5), (3, 20), (99, 5)])
def test_dbscan_clustering_parts_the_rows_as_scikit_learns_does(cut, size):
    ours = pickle.loads(pickle.dumps(HDBSCAN(4, metric="precomputed").fit(STEPS)))
    theirs = sklearn.cluster.HDBSCAN(4, metric="precomputed", copy=True).fit(STEPS)
    one, other = ours.dbscan_clustering(cut, size), theirs.dbscan_clustering(cut, size)
    assert np.array_equal(one[:, None] == one, other[:, None] == other)
    assert np.array_equal(one < 0, other < 0)


def test_what_a_hierarchy_cannot_take_is_refused():
    for one_way in (np.triu(STEPS), sparse.triu(graph_of(STEPS, 3)), graph_of(STEPS + np.tri(200), 99)):
        with pytest.raises(ValueError, match="symmetric"):
            Hierarchy(one_way, 3, "precomputed")
    with pytest.raises(ValueError, match="constraints"):
        Hierarchy(STEPS, 3, "precomputed", constraints=Constraints(groups=np.zeros(200)))
    with pytest.raises(ValueError, match="whole"):
        HDBSCAN(metric="precomputed").fit(STEPS, sample_weight=0.5)
    with pytest.raises(ValueError, match="store_centers"):
        HDBSCAN(metric="precomputed", store_centers="medoid").fit(STEPS)


@pytest.mark.parametrize("kind", [DBSCAN, HDBSCAN])
def test_other_metrics_never_hold_the_whole_matrix(kind, monkeypatch):
    monkeypatch.setattr(distances, "BLOCK_ROWS", 8)
    monkeypatch.setattr("dbscan_core.parallel.THREADS", 2)
    model, points = kind(metric="canberra").fit(POINTS), np.random.default_rng(1).uniform(1, 2, (1500, 2))
    tracemalloc.start()
    model.fit(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(points) ** 2 / 4
