"""K-means, and how its parts are spoken of."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from dbscan_explorer import cluster
from dbscan_explorer.diagnostics.crosscheck import cross_check
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export
from dbscan_explorer.features.methods.centres import k_means, silhouette, squared_distances

CROWD = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=[*"abc"])


def test_parts_are_numbered_by_their_first_row_and_new_rows_take_the_nearest_centre():
    found = cluster(pd.DataFrame({"x": [20, 0, 1, 22, 10]}), count=3, scale="none")
    assert found.labels.tolist() == [0, 1, 1, 0, 2] and set(found.frame["point_type"]) == {"member"}
    assert found.predict(pd.DataFrame({"x": [5.2, 5.3, 15.6, 1e6]})).tolist() == [1, 2, 0, 0]


def test_a_heavy_row_pulls_its_centre_and_copies_are_never_parted():
    points = np.array([[0.0], [4], [7], [10]])
    assert k_means(points, 2, np.array([1, 50, 50, 0]))[1].tolist() == [0, 0, 1, 1]
    assert k_means(points, 2, np.array([50, 50, 1, 0]))[1].tolist() == [0, 1, 1, 1]
    assert k_means(points[[0, 1, 0, 1]], 9)[1].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("rows", [300, 9_000])
def test_the_fit_is_as_good_as_scikit_learns(rows):
    points = np.random.default_rng(1).lognormal(0, 0.5, size=(rows, 4))
    centres, labels = k_means(points, 5)
    assert ((points - centres[labels]) ** 2).sum() < 1.02 * KMeans(5, n_init=3, random_state=0).fit(
        points
    ).inertia_
    points, labels = points[:300], labels[:300]
    own = silhouette(np.sqrt(squared_distances(points, points)), labels)
    assert own == pytest.approx(silhouette_score(points, labels))


def test_each_group_is_split_alone_and_limits_take_no_part():
    frame = pd.DataFrame({"x": [0, 100, 1, 101, 9, 109], "site": [*"ababab"], "t": [0, 0, 50, 50, 0, 0]})
    found = cluster(frame, columns="x", count=2, by="site", within="t=1")
    assert found.labels.tolist() == [0, 1, 0, 1, 2, 3] and "The limits take no part." in repr(found)
    assert found.predict(pd.DataFrame({"x": 99, "site": [*"bac"], "t": 999})).tolist() == [1, 2, -1]
    result = found.result
    assert not len(cross_check(result).differing)
    wrong = replace(result.clustering, labels=np.array([0, 1, 2, 1, 2, 3]))
    assert cross_check(replace(result, clustering=wrong)).differing.tolist() == [2]


def test_the_suggested_count_is_that_of_clear_groups():
    assert cluster(CROWD + 20 * np.eye(4, 3).repeat(75, axis=0), method="kmeans").recipe.count == 4


@pytest.mark.parametrize("options", [{"method": "kmeans"}, {"count": 2}, {"count": 3}])
def test_far_rows_get_no_part_of_their_own(options):
    frame = pd.DataFrame({"x": [*range(60), *range(100, 160), 5_000, 5_001, 90_000]})
    found = cluster(frame, scale="none", **options)
    assert found.labels.value_counts().min() >= 29 and found.labels[-4:].nunique() == 1
    assert not len(cross_check(found.result).differing)


def test_a_recipe_without_trims_keeps_its_tiny_part_and_trimming_loses_no_part():
    recipe = {"space": {"columns": ["x"]}, "method": "kmeans", "count": 2, "eps": 0, "min_points": 1}
    assert cluster(pd.DataFrame({"x": [*range(60), 5_000]}), recipe=recipe).labels.sum() == 1
    assert cluster(pd.DataFrame({"x": [0] * 60 + [1]}), count=2, columns="x").labels.sum() == 1


def test_one_crowd_is_offered_parts_and_they_are_never_called_clusters():
    untouched = cluster(CROWD)
    assert untouched.recipe.method != "kmeans" and 'use method="kmeans"' in repr(untouched)
    found = cluster(CROWD, count=3)
    page = export(found.result, "html").decode().partition("<body>")[2].partition("<details>")[0]
    for words in (repr(found), re.sub("<[^>]*>", " ", page)):
        assert "3 parts" in words and "convenient cuts" in words
        assert not re.findall(r"(?i).{0,30}(?:cluster|noise|ε|\bcore|stable).{0,30}", words)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 3, "eps": 1}, '`eps` needs method="dbscan"'),
        ({"count": 3, "method": "hdbscan"}, '`count` needs method="kmeans"'),
        ({"count": 501}, "at most 500"),
        ({"recipe": {"space": {"columns": ["a"]}, "method": "kmeans", "eps": 0, "min_points": 1}}, "lacks"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        cluster(CROWD, **options)
