"""Each clause of the definition, on cases small enough to check by eye, by both routes."""

import numpy as np
import pytest

from dbscan_core import Hierarchy, dbscan


def cut(points, eps, min_points, metric="euclidean", weights=None):
    return Hierarchy(points, min_points, metric, weights).cut(eps)


@pytest.fixture(params=[dbscan, cut])
def run(request):
    return request.param


@pytest.fixture(params=[1, 2, 3])
def on_line(request):
    return lambda values: np.pad(np.array(values, float)[:, None], [(0, 0), (0, request.param - 1)])


def test_a_point_counts_itself_and_exactly_eps_is_inside(run, on_line):
    result = run(on_line([0, 1, 2, 4]), 1, 3)
    assert result.labels.tolist() == [0, 0, 0, -1]
    assert result.is_core.tolist() == [False, True, False, False]
    assert (result.n_clusters, result.n_core, result.n_border, result.n_noise) == (1, 1, 2, 1)
    assert run(on_line([0, 1, 2, 4]), np.nextafter(1, 0), 3).n_noise == 4


def test_clusters_are_numbered_by_their_first_core_row(run, on_line):
    assert run(on_line([0, 11, 10, 12, 1, 2]), 1, 3).labels.tolist() == [1, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("side", [1, -1])
def test_a_shared_border_point_takes_the_lower_number_and_links_nothing(run, on_line, side):
    #  ●●●●---------b-------●●●●   b is nearer to the second cluster
    values = side * np.array([-13, -12, -11, -10, 0, 8, 11, 12, 13])
    assert run(on_line(values), 10, 4).labels.tolist() == [0, 0, 0, 0, 0, 1, 1, 1, 1]


def test_a_weight_counts_as_that_many_points(run, on_line):
    result = run(on_line([0, 5, 10, 11]), 1, 1_000_000, weights=[1_000_000, 999_999, 999_999, 1])
    assert result.labels.tolist() == [0, -1, 1, 1]


def test_a_weightless_row_can_be_core_and_link_clusters(run, on_line):
    result = run(on_line([0, 1, 2, 9]), 1, 2, weights=[2, 0, 2, 0])
    assert result.labels.tolist() == [0, 0, 0, -1]
    assert result.is_core.tolist() == [True, True, True, False]


@pytest.mark.parametrize("min_points", [4, 2000, 10**30])
def test_too_few_points_are_all_noise(run, on_line, min_points):
    assert run(on_line([0, 0, 0]), 1e300, min_points).labels.tolist() == [-1, -1, -1]


def test_one_point_is_a_cluster_at_min_points_one(run, on_line):
    assert run(on_line([7]), 1, 1).labels.tolist() == [0]


def test_a_long_chain_is_one_cluster(run, on_line):
    assert not run(on_line(np.arange(70_000)), 1, 2).labels.any()


@pytest.mark.parametrize(
    ("metric", "pair", "distance"),
    [
        ("euclidean", [[0, 0], [3, 4]], 5),
        ("manhattan", [[0, 0], [3, 4]], 7),
        ("chebyshev", [[0, 0], [3, 4]], 4),
        ("cosine", [[1e-200, 0], [3e200, 4e200]], 0.4),
        ("haversine", [[0, np.pi - 0.1], [0, 0.1 - np.pi]], 0.2),
    ],
)
def test_each_metric_measures_its_own_distance(run, metric, pair, distance):
    assert run(pair, distance * 1.000001, 2, metric).n_clusters == 1
    assert run(pair, distance * 0.999999, 2, metric).n_clusters == 0


@pytest.mark.parametrize(("metric", "eps"), [("cosine", 2), ("haversine", np.pi), ("haversine", 6.2)])
def test_half_a_turn_reaches_everything(run, metric, eps):
    for latitude in np.linspace(0.1, 1.5, 20):
        opposite = [-latitude, -1] if metric == "cosine" else [-latitude, 1 - np.pi]
        assert run([[latitude, 1], opposite], eps, 2, metric).n_core == 2


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("exponent", [-1060, -600, -101, 499, 600, 1020])
def test_magnitude_changes_nothing(run, on_line, metric, exponent):
    unit = 2.0**exponent
    assert run(on_line([-7, -6, 0, 6, 7]) * unit, unit, 2, metric).labels.tolist() == [0, 0, -1, 1, 1]


@pytest.mark.parametrize("far", [1e9, 1e18, 1e300])
def test_a_far_outlier_changes_nothing(run, on_line, far):
    assert run(on_line([0, 1, 2.5, -far]), 1, 2).labels.tolist() == [0, 0, -1, -1]


def test_a_tiny_eps_joins_only_equal_rows(run, on_line):
    assert run(on_line([1, 2, 1]), 1e-300, 2).labels.tolist() == [0, -1, 0]


GOOD = {"points": [[0.0, 1.0], [1.0, 1.0]], "eps": 1.0, "min_points": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points": [[0, 1], [np.nan, 1]]}, "row 1, column 0 is NaN"),
        ({"points": [[0, -np.inf]]}, "row 0, column 1 is infinity"),
        ({"points": np.empty((0, 2))}, "empty"),
        ({"points": np.empty((2, 0))}, "empty"),
        ({"points": [1, 2]}, "2-D"),
        ({"points": [["a"]]}, "real numbers"),
        ({"points": [[1j]]}, "real numbers"),
        ({"points": [[1], [1, 2]]}, "real numbers"),
        ({"points": [[0], [1.7e308]]}, "too small"),
        *(({"eps": eps}, "eps must") for eps in (0, -1, np.nan, np.inf, "1", None, True)),
        *(({"min_points": count}, "min_points must") for count in (0, -1, 2.5, "2", None, True)),
        ({"metric": "taxi"}, "one of euclidean"),
        ({"metric": "cosine", "points": [[1, 1], [0, 0]]}, "row 1 is all zeros"),
        ({"metric": "haversine", "points": [[1, 1, 1]]}, "two columns"),
        ({"metric": "haversine", "points": [[60, 25]]}, "radians"),
        ({"weights": [1]}, "each of the 2 rows"),
        *(({"weights": [1, weight]}, "whole numbers") for weight in (-1, 0.5, np.nan, np.inf)),
        ({"weights": [2**52, 2**52]}, "add up"),
    ],
)
def test_senseless_input_is_refused_by_name(run, change, message):
    with pytest.raises(ValueError, match=message):
        run(**GOOD | change)


def test_any_array_layout_is_taken_and_left_unchanged(run):
    points = np.random.default_rng(0).integers(0, 20, (300, 2)).astype(float)
    before, expected = points.copy(), run(points, 1, 4).labels
    read_only = points.copy()
    read_only.flags.writeable = False
    strided = np.repeat(points, 2, axis=1)[:, ::2]
    for variant in read_only, strided, np.asfortranarray(points), points.astype(">f4"), points.astype("u1"):
        assert (run(variant, np.float32(1), np.int8(4)).labels == expected).all()
    assert (points == before).all()
