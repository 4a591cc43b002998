"""Every route against the naive oracle, at values of eps that land exactly on ties."""

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.cluster import DBSCAN

from dbscan_core import METRICS, Hierarchy, dbscan, fit
from dbscan_core._kernels import grid, grid_fit, product_fit
from dbscan_core.neighbours import core_distances, distances_from, nearest, neighbours_of
from tests.core.shapes import SHAPES, blobs, lattice
from tests.oracle import naive_dbscan, rdist_matrix


def cases(shape, count):
    """Cases for the grid and the tree, for min_points up to 16 and above, with weights and without."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        metric = METRICS[seed // 2 % 5] if seed % 2 else "euclidean"
        columns = 2 if metric == "haversine" or seed % 4 == 0 else rng.choice([1, 2, 3, 5, 20])
        points = shape(rng, rng.choice([3, 17, 120, 300]), columns)
        if metric == "haversine":
            points = np.sin(points) * [1.5, 3]
        min_points, weights = rng.choice([1, 2, 3, 5, 10, 16, 17, 40]), None
        if seed % 3 == 2:
            heaviest = rng.choice([2, 4, 100_000])
            weights = rng.integers(0, heaviest, len(points)) * (rng.random(len(points)) < 0.7)
            min_points *= heaviest // 2
        yield rng, points, min_points, metric, weights


def telling_eps(rng, hierarchy):
    events = np.concatenate([hierarchy.core_distances, hierarchy.join_distances, hierarchy.edges().eps])
    picked = rng.choice(np.append(events[np.isfinite(events) & (events > 0)], 1.0), 3)
    return [*picked, np.nextafter(picked[0], 0), picked[1] * 5]


def assert_same(result, expected):
    np.testing.assert_array_equal(result.is_core, expected[1])
    np.testing.assert_array_equal(result.labels, expected[0])


@pytest.mark.parametrize("shape", SHAPES)
def test_fit_cut_and_curves_equal_the_oracle(shape):
    for rng, points, *settings in cases(shape, 60):
        hierarchy = Hierarchy(points, *settings)
        values = telling_eps(rng, hierarchy)
        for eps, *counts in zip(values, *hierarchy.profile(values), strict=True):
            labels, is_core = expected = naive_dbscan(points, eps, *settings)
            assert_same(dbscan(points, eps, *settings), expected)
            assert_same(hierarchy.cut(eps), expected)
            largest = np.bincount(labels[is_core]).max(initial=0) / max(is_core.sum(), 1)
            assert counts == [labels.max() + 1, (labels < 0).mean(), largest]
            if settings[1] != "haversine":  # whose distances may be an ulp or two above the least
                np.testing.assert_array_equal(hierarchy.core_distances <= eps, is_core)
                np.testing.assert_array_equal(hierarchy.join_distances <= eps, labels >= 0)


@pytest.mark.parametrize("shape", SHAPES)
def test_point_queries_equal_the_oracle(shape):
    for rng, points, min_points, metric, weights in cases(shape, 20):
        rdists, ruler = rdist_matrix(points, metric)
        hierarchy = Hierarchy(points, min_points, metric, weights)
        rows, eps = rng.integers(0, len(points), 20), telling_eps(rng, hierarchy)[0]
        near = rdists <= ruler.limit(eps)
        assert (core_distances(points, min_points, metric, weights) == hierarchy.core_distances).all()
        assert (
            core_distances(points, min_points, metric, weights, rows) == hierarchy.core_distances[rows]
        ).all()
        assert (hierarchy.k_distances == np.sort(hierarchy.core_distances)).all()
        assert (distances_from(points, rows[0], metric) == ruler.eps_of(rdists[rows[0]])).all()
        assert neighbours_of(points, rows[0], eps, metric).tolist() == np.flatnonzero(near[rows[0]]).tolist()
        index, distance = nearest(points[rows], points, metric, eps)
        found = near[:, rows].any(axis=1)
        assert (index == np.where(found, rdists[:, rows].argmin(axis=1), -1)).all()
        assert (distance == np.where(found, ruler.eps_of(rdists[:, rows].min(axis=1)), np.inf)).all()


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_nearest_among_many_copies_is_the_lowest_row(metric):
    """Comparing each query with each copy would take minutes."""
    rng = np.random.default_rng(0)
    values = rng.integers(3, size=300_000)
    points, firsts = np.outer(values, [2, 2]), np.unique(values, return_index=True)[1]
    assert np.array_equal(nearest(points, points + 0.5, metric)[0], firsts[values])
    assert nearest(points, [[1, 1], [3, 3]], metric)[0].tolist() == [firsts[:2].min(), firsts[1:].min()]


def test_nearest_takes_empty_sides_and_refuses_other_columns():
    assert nearest(np.empty((0, 2)), [[1, 2]])[0].tolist() == [-1]
    assert nearest([[1, 2]], np.empty((0, 2)))[0].tolist() == []
    with pytest.raises(ValueError, match="same columns"):
        nearest([[1, 2]], [[1, 2, 3]])


@pytest.mark.parametrize("shape", [blobs, lattice])
def test_edges_are_a_minimum_spanning_tree(shape):
    points = shape(np.random.default_rng(0), 400, 3)
    hierarchy = Hierarchy(points, 8)
    rdists, ruler = rdist_matrix(points)
    core = hierarchy.core_distances
    reachability = np.maximum(
        ruler.eps_of(rdists.ravel()).reshape(rdists.shape), np.maximum.outer(core, core)
    )
    a, b, eps = hierarchy.edges()
    assert (eps == reachability[a, b]).all()
    assert (eps == np.sort(minimum_spanning_tree(reachability).data)).all()


@pytest.mark.parametrize("shape", [blobs, lattice])
@pytest.mark.parametrize(("columns", "min_points"), [(2, 5), (2, 30), (3, 10)])
def test_work_split_among_threads_equals_scikit_learn_and_repeats(shape, columns, min_points):
    points = shape(np.random.default_rng(1), 70_000, columns)
    hierarchy = Hierarchy(points, min_points)
    eps = np.median(hierarchy.core_distances) * 1.001
    theirs = DBSCAN(eps, min_samples=min_points, algorithm="kd_tree").fit(points)
    expected = theirs.labels_, np.isin(np.arange(len(points)), theirs.core_sample_indices_)
    assert_same(dbscan(points, eps, min_points), expected)
    assert_same(hierarchy.cut(eps), expected)
    np.testing.assert_array_equal(hierarchy.edges(), Hierarchy(points, min_points).edges())


@pytest.mark.parametrize("share", [0, 1], ids=["tree", "products"])
@pytest.mark.parametrize("shape", SHAPES)
def test_both_ways_to_fit_many_columns(monkeypatch, shape, share):
    monkeypatch.setattr(fit, "share_compared", lambda *_: share)
    monkeypatch.setattr(product_fit, "_TILE", 70)
    rng = np.random.default_rng(0)
    for columns, metric, weights in (12, "euclidean", rng.integers(0, 3, 200)), (70, "cosine", None):
        points = shape(rng, 200, columns)
        for eps in telling_eps(rng, Hierarchy(points, 5, metric, weights)):
            assert_same(
                dbscan(points, eps, 5, metric, weights), naive_dbscan(points, eps, 5, metric, weights)
            )


@pytest.mark.parametrize("offset", [0, 1e6, 1e12])
def test_points_on_the_corners_of_grid_cells(offset):
    rng = np.random.default_rng(0)
    for side in np.sqrt(0.5), np.sqrt(0.5) * grid._SHRINK:
        points = offset + rng.integers(0, 30, (500, 2)) * side
        assert_same(dbscan(points, 1, 3), naive_dbscan(points, 1, 3))


@pytest.mark.parametrize("most_pairs", [grid_fit._MOST_PAIRS, 100])
@pytest.mark.parametrize("distance", [0.999, 1.001])
def test_crowded_cells_that_nearly_touch(monkeypatch, distance, most_pairs):
    monkeypatch.setattr(grid_fit, "_MOST_PAIRS", most_pairs)
    slope = np.outer(np.random.default_rng(0).random(400), [1, -1])
    points = np.concatenate([slope, slope + distance * np.sqrt(0.5)])
    assert dbscan(points, 1, 5).n_clusters == (1 if distance < 1 else 2)
    assert (grid_fit.fit_on_grid(points, 1.0, 5) is None) == (most_pairs == 100) or distance < 1


@pytest.mark.parametrize("beside", [0, 1], ids=["alone", "beside an ordinary value"])
@pytest.mark.parametrize("columns", [1, 2, 3])
def test_values_whose_squares_would_underflow(beside, columns):
    points = np.zeros((6, columns))
    points[:, 0] = 1e-200, 2e-200, 7e-200, 8e-200, 20e-200, beside - 9e-200
    assert dbscan(points, 1.5e-200, 2).labels.tolist() == [0, 0, 1, 1, -1, -1]
    assert Hierarchy(points, 2).cut(1.5e-200).labels.tolist() == [0, 0, 1, 1, -1, -1]
