import base64
import io
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from dbscan_core.neighbours import distances_from
from dbscan_explorer.charts.axes import Axis, longitude_axis
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.colours import lone_colours
from dbscan_explorer.charts.paint import by_cluster, by_column
from dbscan_explorer.charts.projection import neighbourhood, plane, project
from dbscan_explorer.charts.scatter import scatter
from dbscan_explorer.charts.solid import solid
from dbscan_explorer.charts.sweep import Sweep
from dbscan_explorer.charts.theme import LIGHT, PALETTE_SIZE, plain
from dbscan_explorer.data.generators import SHAPES, generate
from dbscan_explorer.diagnostics.explain import core_from, explain
from dbscan_explorer.features import prepare
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.tables import table_from_frame
from dbscan_explorer.tuning.tracks import MinPointsTrack, eps_track

SIZE = (470, 472)  # a plotting area of 400 × 400


def cut(sweep, eps):
    return sweep.at(Recipe(sweep.features.space, sweep.min_points, eps))


def features_of(points, **space):
    frame = pd.DataFrame(np.asarray(points, float).reshape(len(points), -1)).add_prefix("c")
    return prepare(table_from_frame(frame, "test"), Space(tuple(frame.columns), **space))


def row_colours(sweep, eps):
    coloured = cut(sweep, eps)
    return np.append(coloured.colours.astype(int), -1)[coloured.result.clustering.labels]


def test_the_larger_cluster_keeps_its_colour_in_a_merge():
    # The small cluster comes first, so it is number 0.
    sweep = Sweep.build(features_of([0, 1, 2, 10, 11, 12, 13, 14]), 2)
    apart, merged = row_colours(sweep, 1), row_colours(sweep, 8)
    assert apart[0] != apart[3]
    assert set(merged) == {apart[3]}


def test_merges_at_one_eps_compare_the_sizes_from_before_them_all():
    sweep = Sweep.build(features_of([0, 1, 2, 7, 8, 9, 14, 15, 16, 17]), 2)
    assert set(row_colours(sweep, 5)) == {row_colours(sweep, 1)[-1]}


@pytest.mark.parametrize("seed", range(4))
def test_a_cluster_changes_colour_only_by_joining_one_at_least_as_large(seed):
    sweep = Sweep.build(features_of(generate("blobs", 150, 0.2, seed)), 4)
    for small, large in pairwise(np.unique(sweep.hierarchy.edges().eps)):
        before, after = cut(sweep, small), cut(sweep, large)
        core = before.result.clustering.is_core
        old, new = before.result.clustering.labels[core], after.result.clustering.labels[core]
        for cluster in np.unique(new):
            parts = np.bincount(old[new == cluster])
            assert after.colours[cluster] in before.colours[np.flatnonzero(parts == parts.max())]


def test_neighbouring_clusters_differ_when_there_are_more_than_colours():
    grid = np.array([(x, y) for x in range(8) for y in range(8)], float)
    points = grid.repeat(5, axis=0) + np.random.default_rng(0).normal(0, 0.02, (320, 2))
    labels = np.arange(64).repeat(5)
    for colours in (row_colours(Sweep.build(features_of(points), 5), 0.3)[::5], lone_colours(points, labels)):
        board = colours.reshape(8, 8)
        assert (board[1:] != board[:-1]).all() and (board[:, 1:] != board[:, :-1]).all()
        assert len(set(colours)) == PALETTE_SIZE


@pytest.mark.parametrize("count", [3, 30_000, 300_000])
def test_an_image_shows_every_point_and_noise_never_hides_a_cluster(count):
    points = np.vstack([np.zeros((count - 1, 2)), [[1.0, 1.0]]])
    labels, is_core = np.full(count, -1), np.zeros(count, bool)
    labels[0], is_core[0] = 0, True
    canvas = Canvas(plane(points), (-2, 2, -2, 2), SIZE)
    source = canvas.image(by_cluster(labels, is_core, np.array([0]), LIGHT))["source"]
    picture = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))).convert("RGBA")
    side = picture.width
    assert picture.getpixel((side // 2, side // 2)) == (0x00, 0x72, 0xB2, 255)
    assert picture.getpixel((side * 3 // 4, side // 4))[:3] == (0x85, 0x8A, 0x93)
    assert picture.getpixel((side // 4, side // 4))[3] == 0


def test_markers_are_used_only_for_few_points_in_view():
    points = np.random.default_rng(0).random((20_000, 2))
    paint = by_cluster(np.zeros(20_000, int), np.ones(20_000, bool), np.array([0]), LIGHT)
    whole, zoomed = (Canvas(plane(points), window, SIZE) for window in (None, (0, 0.1, 0, 0.1)))
    assert scatter(whole, paint, LIGHT, markers=True)[1] is not None
    figure, image = scatter(zoomed, paint, LIGHT, markers=True)
    drawn = np.frombuffer(base64.b64decode(figure["data"][-1]["x"]["bdata"]))
    assert image is None
    assert drawn.tolist() == points[(points <= 0.1).all(axis=1), 0].tolist()


def test_clicks_and_lassos_find_their_points():
    canvas = Canvas(plane(np.array([[0.0, 0], [1, 1], [1.02, 1], [9, 9]])), (-2, 2, -2, 2), SIZE)
    assert [canvas.point_at(*at) for at in [(0.05, 0), (1.03, 1), (0.5, 0.5)]] == [0, 2, None]
    assert canvas.points_within([[0.5, 0.5], [1.5, 0.5], [1.5, 1.5], [0.5, 1.5]]).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("metric", "scaling"),
    [
        ("euclidean", "standard"),
        ("manhattan", "none"),
        ("chebyshev", "minmax"),
        ("euclidean", "log"),
        ("haversine", "none"),
    ],
)
def test_the_outline_lies_exactly_eps_away(metric, scaling):
    features = features_of(
        np.random.default_rng(0).random((20, 2)) * [60, 9] + 1, metric=metric, scaling=scaling
    )
    eps, projection = 200_000 if metric == "haversine" else 0.4, project(features)
    edge = neighbourhood(features, projection, 3, eps)
    values = np.empty((len(edge[0]), 2))
    for axis, column, positions in zip(projection.axes, projection.columns, edge, strict=True):
        values[:, column] = axis.read(positions)
    together = np.vstack([features.points[3], features.scaler.apply(values)])
    assert features.eps_of(distances_from(together, 0, metric)[1:]) == pytest.approx(eps)


def test_no_outline_where_the_view_hides_a_column():
    features = features_of(np.random.default_rng(0).random((20, 3)))
    assert [neighbourhood(features, project(features, kind), 0, 0.3) for kind in ("columns", "pca")] == [
        None,
        None,
    ]


def test_axes_are_equal_only_where_the_distance_treats_them_equally():
    points = [[0, 0], [1, 5], [3, 20]]
    assert [project(features_of(points, scaling=scaling)).equal for scaling in ("none", "standard")] == [
        True,
        False,
    ]


def test_a_group_across_the_180th_meridian_is_drawn_whole():
    longitudes = np.array([179.5, -179.5, 170.0])
    positions = longitude_axis("lon", longitudes).position(longitudes)
    assert (positions - positions[0]).tolist() == [0, 1, -9.5]


@pytest.mark.parametrize(
    ("kind", "ends", "texts"),
    [
        ("log", (0, np.log1p(20_000)), ["0", "1", "10", "100", "1,000", "10,000"]),
        ("date", (0, 3 * 86_400), ["1970-01-01", "1970-01-02", "1970-01-03", "1970-01-04"]),
        ("time", (3600, 4 * 3600), ["01:00", "02:00", "03:00", "04:00"]),
        ("longitude", (178.5, 181.5), ["179°", "180°", "-179°"]),
    ],
)
def test_ticks_are_in_the_original_units(kind, ends, texts):
    assert Axis("", kind).ticks(*ends)["ticktext"] == texts


def test_a_crowded_3d_view_keeps_a_lone_point():
    points = np.vstack([np.random.default_rng(0).random((60_000, 3)), [[50, 50, 50]]])
    labels = np.append(np.zeros(60_000, int), -1)
    paint = by_cluster(labels, labels == 0, np.array([0]), LIGHT)
    figure = solid(project(features_of(points), "3d"), paint, LIGHT, None)
    (noise,) = [trace for trace in figure["data"] if trace.get("showlegend")]
    assert np.frombuffer(base64.b64decode(noise["z"]["bdata"])).tolist() == [50]


def test_another_column_colours_by_its_values():
    paint = by_column(pd.Series(["b", "a", None, "b"]), LIGHT)
    assert paint.codes.tolist() == [2, 1, 0, 2]
    assert [name for name, _ in paint.legend] == ["a", "b", "other or blank"]
    assert by_column(pd.Series([*range(16), np.nan]), LIGHT).codes[[0, 15, 16]].tolist() == [1, 8, 0]


def test_users_text_is_not_plotly_markup():
    assert plain("<b>%{x} $y$ &amp;") == "&lt;b&gt;&#37;{x} &#36;y&#36; &amp;amp;"


@pytest.mark.parametrize(
    ("point", "kind", "count", "verdict", "core_eps"),
    [
        (1, "a core point of cluster 0", "3 rows", "and needs 3", 0.1),
        (0, "a border point of cluster 0", "2 rows", "which is under 3, but one is a core point", 0.2),
        (3, "noise", "1 row", "which is under 3, and none is a core point", 0.935),
    ],
)
def test_a_point_is_explained(point, kind, count, verdict, core_eps):
    result = cut(Sweep.build(features_of([0.2, 0.3, 0.4, 1.2341]), 3), 0.1).result
    sentence = explain(result, point, core_from(result.features, 3, point)).sentence
    assert sentence == (
        f"Row {point + 1} is {kind}: it has {count} within ε, itself included, {verdict}. "
        f"It becomes core at ε = {core_eps}."
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_the_slider_runs_from_nearly_all_noise_to_one_cluster(shape):
    features = features_of(generate(shape, 500, 0.05, 0))
    track = eps_track(features)
    assert (np.diff(track.values) > 0).all()
    assert Dbscan(track.value(0), 5).label(features).n_noise > 475
    assert Dbscan(track.value(track.ends[1]), 5).label(features).n_clusters == 1
    assert track.including(1e6).high >= 1e6


@pytest.mark.parametrize("points", [[5], [5, 5, 5], [0] * 2000 + [1]])
def test_degenerate_data_still_gets_a_slider_and_a_picture(points):
    features = features_of(points)
    assert 0 < eps_track(features).low < eps_track(features).high < np.inf
    assert Canvas(project(features), None, SIZE).count == len(points)


def test_min_points_runs_in_ones_and_then_in_round_steps():
    track = MinPointsTrack(250)
    assert [track.value(position) for position in (1, 7, 50, 51, 55, 56, 99)] == [1, 7, 50, 60, 200, 250, 250]
    assert [track.position(value) for value in (7, 60, 9999)] == [7, 51, 56]


def test_a_long_axis_title_keeps_both_its_ends():
    axes = Axis("Question " + "x" * 200 + " (0-100)"), Axis("y")
    canvas = Canvas(replace(plane(np.eye(2)), axes=axes), None, SIZE)
    figure, _ = scatter(canvas, by_column(pd.Series([1, 2]), LIGHT), LIGHT, markers=True)
    title = figure["layout"]["xaxis"]["title"]["text"]
    assert len(title) == 66 and title.startswith("Question") and title.endswith("(0-100)")


def test_a_border_point_counts_its_core_neighbours():
    result = cut(Sweep.build(features_of([0, 1, 2, 3, 4]), 4), 2).result
    assert "but 2 are core points" in explain(result, 0, core_from(result.features, 4, 0)).sentence
