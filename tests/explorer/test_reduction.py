"""Vectors, reductions and topics. UMAP really runs here, on a few hundred rows."""

import subprocess
import sys
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from small_tables import blobs, labels_of, result_of, table_of

from dbscan_core.parallel import Watcher, watching
from dbscan_explorer import cluster
from dbscan_explorer.charts.first_view import first_view
from dbscan_explorer.charts.projection import project
from dbscan_explorer.charts.still import still_figure
from dbscan_explorer.data.sources import Sample, Upload
from dbscan_explorer.defaults import first_space
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.defaults.resolving import resolve_parameters
from dbscan_explorer.diagnostics.advice import near_copies
from dbscan_explorer.diagnostics.crosscheck import cross_check
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports.report import to_html
from dbscan_explorer.features import prepare
from dbscan_explorer.features.reach import reach_sentence
from dbscan_explorer.features.reduction import principal_components, reduce_points
from dbscan_explorer.new_rows import label_new_rows
from dbscan_explorer.recipe import Inside, Space
from dbscan_explorer.result import Result
from dbscan_explorer.state import analysis, stages
from dbscan_explorer.state.actions import Choose, Open, SetView
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.links import Link, read_dataset
from dbscan_explorer.state.tab import Tab
from dbscan_explorer.summary import cluster_table, noise_rows
from tests.choosing import recipe_of

MESSAGES = Sample("messages").table()
VECTORS = MESSAGES.vectors["embedding"].astype(float)


def table_of_vectors(vectors, **more):
    return table_of(embedding=[None if row is None else list(row) for row in vectors], **more)


def opened(table):
    features = prepare(table, first_space(table).space)
    return Result.of(features, resolve_parameters(features, Choices()).recipe)


@pytest.fixture(scope="module")
def topics():
    return opened(MESSAGES)


def test_an_embedding_opens_on_its_topics(topics):
    assert topics.recipe.space == Space(("embedding",), metric="cosine", reduction="umap")
    assert topics.recipe.method == "hdbscan"
    assert adjusted_rand_score(MESSAGES.frame["topic"], topics.clustering.labels) > 0.9
    assert reach_sentence(topics.features, 0.5) == "up to 0.5 apart in the reduced space"
    assert near_copies(topics.features) is None


def test_coarser_and_finer_topics_stand_beside_the_first(topics):
    first, coarser, finer = (found.clusters for found in topics.features.topics)
    assert coarser < first == topics.clustering.n_clusters < finer


def test_python_gives_the_same_topics_and_a_given_eps_no_reduction(topics):
    path = Sample("messages").path
    assert cluster(path).labels.tolist() == labels_of(topics)
    assert cluster(path, eps=0.3).recipe.space == Space(("embedding",), metric="cosine")
    assert cluster(path, eps=0.3, reduce="umap").recipe.method == "dbscan"


def test_the_layout_ignores_the_order_of_the_rows_and_their_copies(topics):
    rows = np.random.default_rng(0).permutation(np.r_[:400, :50])
    points = reduce_points(VECTORS[rows], "umap", metric="cosine").points
    assert np.array_equal(points, topics.features.points[rows])


def test_umap_reports_its_progress():
    with watching(Watcher()) as watcher:
        reduce_points(VECTORS[:40], "umap", metric="cosine")
    assert watcher.stage == "UMAP"


@pytest.mark.parametrize("decay", [0, 0.5, 1])
def test_nothing_is_invented_in_noise(decay):
    noise = np.random.default_rng(1).normal(size=(400, 64)) / np.arange(1, 65) ** decay
    result = opened(table_of_vectors(noise))
    assert labels_of(result) == [0] * 400
    assert "No topics" in resolve_parameters(result.features, Choices(method="dbscan")).reason


@pytest.mark.parametrize("rows", [[0], [0, 1], [0] * 30, range(7), range(19), range(21)], ids=len)
def test_a_handful_of_rows(rows):
    result = opened(table_of_vectors(VECTORS[list(rows)]))
    assert len(labels_of(result)) == len(rows)
    assert still_figure(result)["data"]


def test_near_copies_are_offered():
    copies = VECTORS[:40].repeat(3, axis=0) + np.random.default_rng(0).normal(0, 0.001, (120, 384))
    result = opened(table_of_vectors(copies))
    advice = near_copies(result.features)
    assert advice.space == Space(("embedding",), metric="cosine")
    found = result_of(
        result.features.table,
        ["embedding"],
        advice.parameters.eps,
        advice.parameters.min_points,
        metric="cosine",
    )
    assert adjusted_rand_score(np.arange(40).repeat(3), found.clustering.labels) > 0.9


def test_new_rows_go_through_the_same_layout(topics):
    random = np.random.default_rng(0)
    new = [*(VECTORS[:20] + random.normal(0, 0.005, (20, 384))), random.normal(size=384), None]
    labels = label_new_rows(topics, table_of_vectors(new))["cluster"].to_pylist()
    assert labels == [*labels_of(topics)[:20], -1, None]
    with pytest.raises(InputError, match="held 384 values a row, and the new rows 40"):
        label_new_rows(topics, table_of_vectors(VECTORS[:3, :40]))


@pytest.mark.parametrize("reduction", ["none", "pca", "umap"])
@pytest.mark.parametrize("columns", [["embedding"], ["embedding", "size"]], ids=len)
def test_vectors_work_throughout(columns, reduction):
    table = table_of_vectors([*VECTORS[:99], None], size=np.arange(100) / 1000)
    result = result_of(table, columns, 0.3, 3, metric="cosine", reduction=reduction)
    assert result.features.skipped == {"embedding": 1}
    assert result.clustering.n_clusters > 1
    assert not len(cross_check(result).differing)
    assert len(cluster_table(result)) == result.clustering.n_clusters
    assert len(noise_rows(result)) == result.clustering.n_noise
    assert label_new_rows(result, table)["cluster"].to_pylist()[:99].count(-1) == result.clustering.n_noise
    assert (b"were reduced by" in to_html(result)) == (reduction != "none")


@pytest.mark.parametrize("columns", [6, 1100])
def test_pca_is_that_of_scikit_learn(columns):
    points = blobs(80, columns)
    theirs, ours = PCA(3, svd_solver="full").fit(points), principal_components(points, 3)
    assert ours.shares == pytest.approx(theirs.explained_variance_ratio_)
    assert np.abs(ours.apply(points)) == pytest.approx(np.abs(theirs.transform(points)))


def test_numbered_columns_are_an_embedding_only_at_length_one():
    frame = pd.DataFrame(VECTORS[:50].round(4)).add_prefix("e").assign(score=np.linspace(0, 9, 50))
    space = first_space(table_of(frame)).space
    assert space == Space(tuple(frame.columns[:-1]), metric="cosine", reduction="umap")
    given_eps = first_space(table_of(frame), scaling="none", reduction="none").space
    for space in (given_eps, first_space(table_of(3 * frame)).space):
        assert (space.metric, space.reduction, space.columns[-1]) == ("euclidean", "none", "score")


def view_of(points):
    table = table_of(pd.DataFrame(points).add_prefix("c"))
    features = prepare(table, Space(tuple(table.frame.columns)))
    return first_view(features), features


def test_the_first_view_is_the_plainest_that_parts_the_clusters():
    random, group = np.random.default_rng(0), np.arange(300) % 4
    points = random.normal(size=(300, 6))
    points[:, [2, 5]] += 12 * np.column_stack([group % 2, group // 2])
    assert view_of(points)[0] == ("columns", (2, 5, 0))
    (kind, _), _ = view_of(random.normal(size=(300, 30)) + 2.5 * (group % 2)[:, None])
    assert kind == "pca"
    assert view_of(random.normal(size=(300, 12)) + 12 * np.eye(12)[np.arange(300) % 12])[0][0] == "umap"


def test_principal_components_name_their_loadings():
    table = table_of(a=[0, 4, 8], b=[6, 3, 0], c=[1, 1, 1])
    axis = project(prepare(table, Space(("a", "b", "c"))), "pca").axes[0]
    assert axis.title == "PC 1 (100% of variance): 0.80 a − 0.60 b"


def test_the_app_opens_on_the_same_topics_and_links_keep_dbscan(topics):
    tab = Tab()
    tab.dispatch(Open(Dataset.open(Sample("messages"))))
    assert labels_of(tab.wait_for_result()) == labels_of(topics)
    tab.dispatch(Choose(method="dbscan"))
    recipe = tab.wait_for_result().recipe
    fields = dict(parse_qsl(tab.address()))
    assert recipe_of(read_dataset(Link(fields | {"columns": "embedding"}))) == recipe
    tab.dispatch(Choose(method=None, reduction="none"))
    assert tab.wait_for_result().recipe.method == "dbscan"


def test_a_long_reduction_waits_for_the_go_ahead(monkeypatch):
    monkeypatch.setattr(analysis, "LONG_JOB_SECONDS", 0)
    tab = Tab()
    tab.dispatch(Open(Dataset.open(Upload("m.parquet", Sample("messages").path.read_bytes()))))
    with pytest.raises(InputError, match="not clustered yet"):
        tab.wait_for_result()
    assert stages.REDUCED not in tab.cache.jobs
    tab.dispatch(SetView(go_ahead=True))
    assert tab.wait_for_result().features.is_layout


def test_an_ordinary_run_does_not_import_umap():
    code = (
        "import sys; from dbscan_explorer import cluster; cluster([[0, 1]] * 9); exit('umap' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_groups_weights_and_going_inside_a_topic(topics):
    table = table_of_vectors(VECTORS, half=np.arange(400) % 2, count=1 + np.arange(400) % 3)
    result = cluster(table.cells.to_pandas(), by="half", weights="count")
    assert result.frame[result.labels >= 0].groupby("cluster")["half"].nunique().unique().tolist() == [1]
    inside = Inside.of(topics.recipe, 0)
    rows = prepare(MESSAGES, first_space(MESSAGES, inside=inside).space).rows
    assert rows.tolist() == np.flatnonzero(topics.clustering.labels == 0).tolist()


def test_topics_are_found_in_each_group():
    messages = pd.read_parquet(Sample("messages").path)
    messages["office"] = np.random.default_rng(0).integers(3, size=len(messages))
    labels = cluster(messages, by="office").labels
    assert adjusted_rand_score(messages["topic"] + messages["office"].astype(str), labels) > 0.85
