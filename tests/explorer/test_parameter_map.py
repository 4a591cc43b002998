"""The map of ε × min_points: its values, its estimates, and the setting under the pointer."""

import base64
import io

import numpy as np
import pytest
from PIL import Image, ImageColor

from dbscan_core.parallel import Cancelled, Watcher, watching
from dbscan_explorer.charts.parameter_map import SCALES, map_figure, map_image, scale_of
from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.data.sources import Generated
from dbscan_explorer.features import prepare
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.recipe import Space
from dbscan_explorer.summary.overlap import adjusted_rand
from dbscan_explorer.tuning.classes import class_columns, classes_of
from dbscan_explorer.tuning.map_row import map_row, nudge_of
from dbscan_explorer.tuning.map_view import MapView, Spot
from dbscan_explorer.tuning.parameter_map import ParameterMap
from dbscan_explorer.tuning.tracks import EpsTrack, eps_track
from tests.explorer.small_tables import blobs, table_of
from tests.oracle import naive_dbscan

LINE = {"x": [0, 1, 2, 10, 11, 12, 30], "kind": [*"aaabbb", "noise"]}
SIZE = (400, 300)
ANY = Dbscan(1, 1)


def map_of(table, columns, classes=None, **space):
    features = prepare(table, Space(tuple(columns), **space))
    return ParameterMap(features, eps_track(features), ANY, classes)


@pytest.fixture
def line():
    parameter_map = ParameterMap(prepare(table_of(LINE), Space(("x",))), EpsTrack(0.1, 100), ANY, "kind")
    parameter_map.fill([2, 3])
    return parameter_map


def test_seven_points_on_a_line(line):
    classes = classes_of(line.features, "kind")
    row = map_row(line.features, np.array([0.5, 1, 2, 4, 8, 16, 32]), Dbscan(1, 3), classes, None)
    assert row.clusters.tolist() == [0, 2, 2, 2, 1, 1, 1]
    assert (7 * row.noise_share).round().tolist() == [7, 1, 1, 1, 1, 1, 0]
    np.testing.assert_allclose(row.agreement, [0, 1, 1, 1, 8 / 29, 8 / 29, 0])
    np.testing.assert_allclose(row.stability, [np.nan, 0, 1, 8 / 29, np.nan, np.nan, np.nan])
    assert row.knee == (2, 2, pytest.approx(1 / 7)) and not row.sampled


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "haversine"])
def test_every_cell_is_what_the_definition_gives(metric, weights):
    random = np.random.default_rng(1)
    x, y = blobs(60).round(1).T
    table = table_of(x=x, y=y, w=random.integers(0, 9, 60), kind=random.integers(3, size=60) + 3 * (x > 0))
    parameter_map = map_of(table, "xy", "kind", metric=metric, weights=weights)
    parameter_map.fill(parameter_map.usual_min_points[::4])
    features, nudge = parameter_map.features, nudge_of(parameter_map.columns)[0]
    assert len(parameter_map.rows) == 3
    for min_points, row in parameter_map.rows.items():
        radii = features.radius(parameter_map.columns).tolist()
        cuts = [naive_dbscan(features.points, r, min_points, metric, features.weights)[0] for r in radii]
        assert row.clusters.tolist() == [labels.max() + 1 for labels in cuts]
        assert row.noise_share.tolist() == [np.mean(labels < 0) for labels in cuts]
        known = table.frame["kind"].to_numpy()
        np.testing.assert_allclose(row.agreement, [adjusted_rand(cut, known) for cut in cuts], atol=1e-12)
        for at, labels in enumerate(cuts):
            sides = [cuts[side] for side in (at - nudge, at + nudge) if 0 <= side < len(cuts)]
            expected = min(adjusted_rand(labels, side) for side in sides) if labels.max() > 0 else np.nan
            assert row.stability[at] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("columns", "usual_min_points"),
    [
        ({"x": [5]}, [1]),
        ({"x": [5, 5, 5]}, [1, 2, 3]),
        ({"x": [1, 2], "w": [0, 0]}, [1]),
        ({"x": [1, 2, 3], "w": [1000, 1000, 1000]}, [1000, 2000, 3000]),
    ],
)
def test_tiny_tables_fill_and_draw(columns, usual_min_points):
    parameter_map = map_of(table_of(columns), "x", weights="w" if "w" in columns else None)
    assert parameter_map.usual_min_points == usual_min_points and parameter_map.sample_size is None
    parameter_map.fill(usual_min_points)
    for measure in SCALES:
        view = MapView.of(parameter_map, usual_min_points, measure)
        assert len(map_figure(view, [], LIGHT)["layout"]["yaxis"]["ticktext"]) == len(usual_min_points)
        assert map_image(view)["sizey"] == len(usual_min_points)
        assert view.spot_at(0, -9, [], SIZE).min_points == usual_min_points[0]


def test_an_estimate_is_close_marked_and_then_replaced():
    features = prepare(Generated("blobs", 60_000).table(), Space(("x", "y")))
    parameter_map = ParameterMap(features, eps_track(features), ANY)
    parameter_map.fill([10], exact=False)
    estimate, view = parameter_map.rows[10], MapView.of(parameter_map, [10], "clusters")
    assert map_figure(view, [], LIGHT)["layout"]["yaxis"]["ticktext"] == ["~10"]
    assert view.cell(0, 80).facts == "~1 cluster · ~0.0% noise\nFrom a sample, which misses small clusters"
    assert (parameter_map.missing([10], exact=False), parameter_map.missing([10], exact=True)) == ([], [10])
    parameter_map.fill([10])
    assert not parameter_map.rows[10].sampled
    assert np.abs(estimate.noise_share - parameter_map.rows[10].noise_share).max() < 0.08


@pytest.mark.parametrize(
    ("shape", "sampled"), [((100_000, 2), False), ((1_000_000, 2), True), ((40_000, 200), True)]
)
def test_only_a_slow_map_starts_from_a_sample(shape, sampled):
    table = table_of({f"c{at}": np.random.default_rng(at).random(shape[0]) for at in range(shape[1])})
    features = prepare(table, Space(tuple(table.frame.columns)))
    assert bool(ParameterMap(features, EpsTrack(1, 10), ANY).sample_size) == sampled


def test_a_suggested_min_points_joins_the_usual_min_points_or_replaces_a_near_usual():
    parameter_map = map_of(table_of(x=range(40)), "x")
    assert sorted(parameter_map.min_points_with([7, 19])) == [2, 3, 4, 5, 6, 7, 8, 10, 15, 19, 30]


@pytest.mark.parametrize(("low", "high", "nudge"), [(1, 1.05**80, (2, 1.1025)), (1e-200, 1e200, (1, 1e5))])
def test_stability_looks_about_a_tenth_to_each_side_and_at_least_one_column(low, high, nudge):
    assert nudge_of(np.geomspace(low, high, 81)) == pytest.approx(nudge)


def test_a_cancel_keeps_the_finished_rows(line):
    with watching(Watcher()) as watcher, pytest.raises(Cancelled):
        watcher.cancel()
        line.fill([2, 3, 4])
    assert list(line.rows) == [2, 3]


def test_the_pointer_finds_a_mark_within_reach_and_otherwise_the_cell(line):
    view, mark = MapView.of(line, [4, 2, 3], "clusters"), Spot(4.321, 3, "", "suggestion")
    assert view.spot_at(np.log10(4.321) + 0.03, 1.02, [mark], SIZE) == mark
    facts = "2 clusters · 14.3% noise\nstability 1.00 · agreement 1.00"
    assert view.spot_at(0.5, 1.3, [mark], SIZE) == Spot(3.16, 3, facts)
    assert view.spot_at(np.log10(2), 1, [mark], SIZE)[:2] == (2, 3)  # the knee
    assert view.spot_at(2, 2, [], SIZE) == Spot(100, 4, "Not mapped yet")


def test_a_cell_has_the_colour_that_the_bar_gives_its_value(line):
    source = map_image(MapView.of(line, [2, 3, 4], "clusters"))["source"]
    picture = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))
    scale, (width, height) = SCALES["clusters"], picture.size
    for across, label in [(0.05, "0"), (0.5, "2"), (0.95, "1")]:
        colour = ImageColor.getcolor(scale.colours[scale.labels.index(label)], "RGBA")
        assert picture.getpixel((int(across * width), height - 1)) == colour
    assert picture.getpixel((width // 2, 0))[3] == 0  # the top row is still to come


def test_the_colours_of_agreement_spread_over_a_low_best(line):
    assert scale_of(MapView.of(line, [2, 3], "agreement")).labels[-1] == "1"
    poor = ParameterMap(line.features, EpsTrack(8, 100), ANY, "kind")
    poor.fill([3])
    assert scale_of(MapView.of(poor, [3], "agreement")).labels[::4] == ("0", "0.2", "0.4")


def test_class_columns_hold_repeated_words_or_whole_numbers():
    columns = {"x": [1, 1, 2, 2], "year": [1, 1, 2, 2], "town": list("aabb"), "label": [0, 0, 1, 1]}
    table = table_of(columns, id=list("abcd"), size=[0.5, 0.5, 1.5, 1.5], same=list("aaaa"))
    assert class_columns(prepare(table, Space(("x",)))) == ["label", "town", "year"]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [(["a", None, "Noise", "b"], [0, -1, 2]), ([3, -1, 4, 3], [0, -1, 2, 0]), ([1, -1, -1, 1], [0, 1, 1, 0])],
)
def test_blank_classes_are_left_out_and_known_noise_is_no_class(cells, labels):
    features = prepare(table_of(x=range(4), kind=cells), Space(("x",)))
    classes = classes_of(features, "kind")
    assert classes.labels.tolist() == labels and len(features.points[classes.points]) == len(labels)
