"""Any table under any setting goes through the whole pipeline, or gets a clear message."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from small_tables import table_of

from dbscan_core import METRICS
from dbscan_explorer import summary
from dbscan_explorer.charts.first_view import first_view
from dbscan_explorer.charts.projection import project
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.defaults import first_space
from dbscan_explorer.diagnostics.crosscheck import cross_check
from dbscan_explorer.diagnostics.explain import core_from, explain
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.reach import dominance_sentence
from dbscan_explorer.new_rows import label_new_rows
from dbscan_explorer.recipe import Inside, Recipe
from dbscan_explorer.result import run
from dbscan_explorer.snippets import LANGUAGES, script_with_data
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.project import open_project, save_project
from dbscan_explorer.summary.describe import settings_of
from dbscan_explorer.summary.method import method_paragraph
from dbscan_explorer.summary.phrases import phrases
from dbscan_explorer.summary.profiles import distributions, profile
from dbscan_explorer.summary.rules import rule
from dbscan_explorer.summary.stability import stability
from dbscan_explorer.tuning.parameter_map import ParameterMap
from dbscan_explorer.tuning.tracks import eps_track
from tests.choosing import chosen, recipe_of, space_of

NAMES = ["x", "y", "lat", "lon", "id", "year", "mass (kg)", "label", "v1", "v2", "%", "size"]
SPECIAL = [np.nan, np.inf, -np.inf, 0, -999, -200, 9999, 1e300, -1e300, 1e-300, 180, -180, 90]


def odd_column(random, rows):
    values = [
        random.normal(size=rows).round(1),
        random.lognormal(3, 3, rows),
        random.integers(0, 3, rows),
        np.arange(rows),
        random.integers(-(2**62), 2**62, rows),
        np.full(rows, random.choice(SPECIAL)),
        random.choice(SPECIAL, rows),
        np.where(random.random(rows) < 0.2, random.choice(SPECIAL), random.normal(50, 9, rows)),
        pd.to_datetime(random.integers(-(10**10), 10**10, rows), unit="s"),
        pd.to_timedelta(random.integers(0, 86_400, rows), unit="s").where(random.random(rows) < 0.9),
        random.choice(["a", "b", None], rows),
    ]
    return values[random.integers(len(values))]


def odd_result(random):
    rows = random.choice([1, 2, 5, 40])
    names = random.choice(NAMES, random.integers(1, 5), replace=False).tolist()
    table = table_of({name: odd_column(random, rows) for name in names})
    scaling = random.choice([None, None, "none", "minmax", "standard", "robust", "log"])
    metric = random.choice([None, None, *METRICS])
    space = first_space(table, names if random.random() < 0.3 else None, scaling, metric).space
    eps, min_points = float(random.choice([1e-9, 0.3, 2, 1e8])), int(random.integers(1, 5))
    return run(table, Recipe(space, min_points, eps))


def mixed_dataset(random):
    """Settings that meet, chosen one after another as in the app."""

    def one_of(*values):
        return values[random.integers(len(values))]

    rows = one_of(3, 12, 40, 40)
    clumps = random.integers(0, 3, (rows, 1)) * 4 + random.normal(size=(rows, 37)).round(one_of(0, 3))
    clumps[: one_of(0, 2)] = 0
    columns = dict(zip(["lat", "lon", "x_m", "y_cm", "z"], clumps.T, strict=False))
    columns |= {"vector": list(clumps[:, 5:]), "count": random.integers(0, 4, rows)}
    columns |= {name: odd_column(random, rows) for name in ("time", "group")}
    dataset = Dataset.open(Upload.of_frame(table_of(columns)))
    changes = [
        {"columns": one_of(("lat", "lon"), ("x_m", "y_cm"), ("vector",), ("z", "vector", "x_m"), ("z",))},
        {"scaling": one_of("none", "standard", "log", "tolerance")},
        {"metric": one_of(*METRICS)},
        {"reduction": "pca", "reduced_columns": one_of(1, 2, 50)},
        {"within": ((one_of("time", "z"), one_of(0.0, 3.0, 1e9)),)},
        {"by": one_of(("group",), ("count",), ("group", "time"))},
        {"units": ((one_of("z", "x_m", "time"), one_of("km", "kg")),)},
        {"weights": "count"},
        {"every": 2},
        {"skip_origin": one_of(True, False)},
    ]
    dataset = chosen(dataset, reduction="none", **changes.pop(0))  # UMAP takes too long for a sweep
    for index in random.permutation(len(changes))[: random.integers(5)]:
        dataset = chosen(dataset, **changes[index])
    for goes_inside in one_of([False], [False], [True, False]):
        method = one_of("dbscan", "hdbscan")
        dataset = chosen(
            dataset,
            method=method,
            eps=one_of(0.3, 3.0, 3e5) * (method == "dbscan" or one_of(0, 0, 1)),
            min_points=one_of(1, 2, 4),
            min_cluster_size=one_of(1, 3, 30),
            selection=one_of("eom", "leaf") if method == "hdbscan" else None,
        )
        if goes_inside:
            dataset = chosen(dataset, inside=Inside.of(recipe_of(dataset), 0))
    return dataset


def go_through(result, random):
    table, space = result.features.table, result.recipe.space
    found = result.clustering
    assert "nan" not in settings_of(result).get("eps", "") + str(dominance_sentence(result.features))
    assert summary.cluster_table(result)["size"].sum() + len(summary.noise_rows(result)) == len(found.labels)
    assert len(summary.typical_rows(result, 0)) == (found.labels == 0).sum()
    assert summary.cross_table(result, table.frame.columns[-1]).to_numpy().sum() == len(found.labels)
    assert len(phrases(result)) == found.n_clusters
    if found.n_clusters and random.random() < 0.5:
        assert len(stability(result, 0).low) == found.n_clusters
        assert profile(result).sizes[0] == np.bincount(found.labels + 1)[1:].max()
        assert all(one.inside.sum() == pytest.approx(1) for one in distributions(result, 0))
        assert (picked := rule(result, 0)) is None or picked.recall > 0
    assert not len(cross_check(result).differing)
    again = label_new_rows(result, table)["cluster"].take(result.features.rows)
    assert again.to_pylist().count(-1) == found.n_noise
    if space.metric == "haversine":
        assert len(json.loads(export(result, "geojson"))["features"]) == 2 * found.n_clusters


@pytest.mark.filterwarnings("error::RuntimeWarning:dbscan_explorer")
def test_odd_tables():
    finished = 0
    for seed in range(150):
        try:
            random = np.random.default_rng(seed)
            go_through(odd_result(random), random)
            finished += 1
        except InputError:
            pass
    assert finished > 60


@pytest.mark.filterwarnings("error::RuntimeWarning:dbscan_explorer")
@pytest.mark.parametrize("seed", range(80))
def test_settings_that_meet(seed):
    random = np.random.default_rng(seed)
    try:
        dataset = mixed_dataset(random)
        result = run(dataset.table, recipe_of(dataset))
    except InputError as error:
        assert str(error).endswith(".")
        return
    features = result.features
    go_through(result, random)
    assert open_project(save_project(dataset, result.recipe)).recipe == result.recipe
    assert space_of(chosen(Dataset.open(dataset.source).adopt(recipe_of(dataset)), every=1)) == replace(
        space_of(dataset), every=1
    )
    assert "nan" not in explain(result, 0, core_from(features, result.method.min_points, 0)).sentence
    assert result.method.title in method_paragraph(result)
    assert len(result.scores()["outlier_score"]) == len(dataset.table.frame)
    assert project(features, *first_view(features)).axes
    for language in LANGUAGES:
        assert script_with_data(result, language, dataset.source).code
    parameter_map = ParameterMap(features, eps_track(features), Dbscan(1, 1))
    parameter_map.fill([2], exact=seed % 2 == 0)
    assert parameter_map.rows[2].clusters.max() <= len(features.rows)
    if seed % 10 == 0:
        assert b"</html>" in export(result, "html")
