"""A drag of ε: counts without labels, and the picture from a summary of each pixel."""

import pickle

import numpy as np
import pytest

from dbscan_core import Hierarchy
from dbscan_explorer.charts import sweep as sweeps
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.preview import Preview
from dbscan_explorer.charts.projection import project
from dbscan_explorer.charts.scatter import cluster_middles, cluster_tags, largest_in_words
from dbscan_explorer.charts.sweep import Sweep
from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.recipe import Recipe
from dbscan_explorer.summary.describe import counts_sentence
from tests.explorer.test_charts import SIZE, cut, features_of


@pytest.fixture(autouse=True)
def previews_at_any_size(monkeypatch):
    monkeypatch.setattr(sweeps, "PREVIEW_FROM", 0)


def counts(found):
    return found.n_clusters, found.n_core, found.n_border, found.n_noise


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("min_points", [1, 4, 500])
def test_the_counts_are_those_of_a_fit_also_on_ties(metric, min_points):
    features = features_of(np.random.default_rng(0).integers(1, 25, (300, 2)) / 10, metric=metric)
    sweep = Sweep.build(features, min_points)
    for eps in (1e-5, 1e-3, 0.05, 0.1, 0.02**0.5, 0.2, 0.3, 9):
        assert counts(cut(sweep, eps).result.clustering) == counts(Dbscan(eps, min_points).label(features))


@pytest.mark.parametrize("window", [None, (5, 20, 5, 20)])
def test_where_each_row_has_a_pixel_only_shared_border_points_can_differ(window):
    features = features_of(np.random.default_rng(1).integers(0, 40, (900, 2)))
    sweep, canvas = Sweep.build(features, 5), Canvas(project(features), window, SIZE)
    preview = Preview(canvas, sweep.thresholds)
    for eps in (0.5, 1, 1.5, 2, 3):
        shown = cut(sweep, eps)
        found, paint = shown.result.clustering, shown.paint(LIGHT)
        codes = preview.paint(paint).codes[np.searchsorted(preview.pixels, canvas.pixels)]
        for point, code in zip(canvas.points, codes, strict=True):
            near = found.is_core & (np.hypot(*(features.points - features.points[point]).T) <= eps)
            if found.is_core[point] or not near.any():
                assert code == paint.codes[point]
            else:
                assert code - 1 in shown.colours[found.labels[near]]


def test_crowded_pixels_are_core_border_or_noise_as_at_rest():
    features = features_of(np.random.default_rng(2).normal(size=(30_000, 2)))
    sweep, canvas = Sweep.build(features, 6), Canvas(project(features), None, (170, 172))
    preview = Preview(canvas, sweep.thresholds)
    for eps in (0.005, 0.02, 0.1):
        paint = cut(sweep, eps).paint(LIGHT)
        kinds = np.array(["", *(style.symbol for style in paint.styles)])
        assert (kinds[canvas.grid(preview.paint(paint), preview.pixels)] == kinds[canvas.grid(paint)]).all()


def test_a_step_of_a_drag_labels_no_row(monkeypatch):
    features = features_of([[0, 0], [1, 0], [2, 0], [9, 9]])
    sweep, canvas = Sweep.build(features, 3), Canvas(project(features), None, SIZE)
    at_rest = canvas.image(cut(sweep, 1).paint(LIGHT))
    monkeypatch.delattr(Hierarchy, "cut")
    shown = cut(sweep, 1)
    assert counts_sentence(shown.result) == "1 cluster · 1 noise (25.0%) · 1 core · 2 border"
    assert Preview(canvas, sweep.thresholds).image(shown.paint(LIGHT)) == at_rest


def test_a_result_can_go_to_another_process_and_a_bad_eps_is_refused_at_once():
    found = cut(Sweep.build(features_of([0, 1, 9]), 2), 1).result.clustering
    assert pickle.loads(pickle.dumps(found)).labels.tolist() == [0, 0, -1]
    with pytest.raises(InputError, match="too small"):
        cut(Sweep.build(features_of([0, 1e-200, 1e90]), 2), 1e-250)


def test_a_tag_does_not_write_its_eps_over_another_cluster():
    grid = np.indices((41, 41)).reshape(2, -1).T / 2 - 10
    out = np.abs(grid).max(axis=1)
    features = features_of(grid[(out <= 0.5) | (out >= 3)])  # an island in a lake
    recipe = Recipe(features.space, 2, 0.0, method="hdbscan", min_cluster_size=5)
    canvas = Canvas(project(features), (-30, 30, -20, 20), (700, 500))
    tags = cluster_tags(canvas, Sweep.build(features, 2).at(recipe).result, LIGHT)
    assert tags["text"] == ["0 · ε 0.5", "1"]


def test_tags_show_own_eps_and_the_keyboard_stops_at_each_middle():
    features = features_of([[x, 0] for x in (0, 1, 2, 40, 43, 46, 49, 52)])
    sweep, canvas = Sweep.build(features, 2), Canvas(project(features), None, SIZE)
    found = sweep.at(Recipe(features.space, 2, 0.0, method="hdbscan", min_cluster_size=3)).result
    assert cluster_tags(canvas, found, LIGHT)["text"] == ["1 · ε 3", "0 · ε 1"]
    assert cluster_tags(canvas, cut(sweep, 3).result, LIGHT)["text"] == ["1", "0"]
    assert cluster_middles(canvas, found.clustering) == [[1, 0], [46, 0]]
    assert largest_in_words(found.clustering) == " Cluster 1 has 5 rows. Cluster 0 has 3 rows."
