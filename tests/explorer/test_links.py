import json
import random
from dataclasses import replace
from functools import cache
from urllib.parse import parse_qsl

import numpy as np
import pytest

from dbscan_explorer.charts.parameter_map import SCALES
from dbscan_explorer.data.sources import SAMPLES, Drawn, Generated, Sample, Upload
from dbscan_explorer.recipe import Inside, RowFilter, Settings, Space
from dbscan_explorer.result import run
from dbscan_explorer.state.dataset import Dataset, View
from dbscan_explorer.state.links import Link, read_dataset
from tests.choosing import chosen, link_to, parameters_of, recipe_of, space_of, viewed

PLANE = "size=300&noise=0.1&seed=7&columns=x,y&scaling=none&metric=euclidean&eps=0.6&min_points=5"
BILL = ("bill_length_mm", "bill_depth_mm", "flipper_length_mm")
NARROWED = Space(
    BILL,
    "tolerance",
    "chebyshev",
    (2.0, 0.5, 4.0),
    "year",
    (("year", -999.0),),
    (RowFilter("island", ("Dream", "Biscoe", "a,b&c")), RowFilter("body_mass_g", low=3000.0)),
    Inside(Space(BILL, "standard"), 7, 0.8, 0),
    2,
)


def opened(query):
    link = Link(dict(parse_qsl(query, keep_blank_values=True)))
    return read_dataset(link), link.notice()


def query_of(dataset):
    return link_to(dataset)


def narrowed_penguins():
    dataset = Dataset.open(Sample("penguins"))
    dataset = dataset.adopt(Settings(NARROWED, 9000, 1.25))
    view = View("3d", (2, 0, 1), "species", beside=True, picked=3, classes="island", measure="stability")
    return viewed(replace(dataset, view=view), pinned=replace(recipe_of(dataset), eps=2.5))


def test_an_older_link_keeps_its_plain_k_means():
    older = opened("sample=penguins&method=kmeans&count=3")[0]
    newer = older.adopt(replace(recipe_of(older), trims=True))
    assert [recipe_of(opened(query_of(each))[0]).trims for each in (older, newer)] == [False, True]


def test_every_setting_comes_back():
    dataset = narrowed_penguins()
    restored, notice = opened(query_of(dataset))
    assert (restored.source, recipe_of(restored), restored.view) == (
        dataset.source,
        recipe_of(dataset),
        dataset.view,
    )
    assert notice == ""


@pytest.mark.parametrize("measure", SCALES)
def test_every_colouring_of_the_parameter_map_comes_back(measure):
    assert opened(f"sample=penguins&map={measure}")[0].view.measure == measure


@pytest.mark.parametrize("source", [*map(Sample, SAMPLES), Generated("moons", 321, 0.07, 2**53 - 1)])
def test_every_source_comes_back(source):
    dataset = Dataset.open(source)
    dataset = chosen(dataset, min_points=4, eps=np.float64(0.1) + 0.2)
    restored, notice = opened(query_of(dataset))
    assert (restored.source, recipe_of(restored), notice) == (source, recipe_of(dataset), "")


# Never edit these: they are links that people have saved.
@pytest.mark.parametrize(
    ("query", "counts"),
    [
        (f"v=1&shape=ring&{PLANE}", (6, 265, 20)),
        (f"v=1&shape=blobs&{PLANE}", (4, 265, 25)),
        (f"v=1&shape=moons&{PLANE}", (2, 279, 15)),
        (f"v=1&shape=spirals&{PLANE}", (12, 262, 20)),
        (f"v=1&shape=densities&{PLANE}", (2, 246, 39)),
        (f"v=1&shape=uniform&{PLANE}", (17, 111, 119)),
        ("v=1&sample=world_cities&eps=50000.0&min_points=20&every=3", (51, 2000, 8699)),
        (
            'v=1&sample=penguins&filters=[{"column":"sex","values":["male"]}]&eps=0.7&min_points=5&view=pca',
            (3, 128, 13),
        ),
    ],
)
def test_links_of_version_1_give_the_same_clusters_for_ever(query, counts):
    dataset, notice = opened(query)
    found = run(dataset.table, recipe_of(dataset)).clustering
    assert ((found.n_clusters, found.n_core, found.n_noise), notice) == (counts, "")


def test_uploaded_data_leaves_no_trace():
    dataset = Dataset.open(Upload("secret.csv", b"salary,age\n1,2\n3,4\n5,7\n"))
    dataset = chosen(dataset, min_points=2, eps=0.5)
    assert query_of(dataset) == "v=1&upload=1"
    restored, notice = opened("v=1&upload=1")
    assert restored is None and "ask the link's sender for it" in notice


def test_a_bad_field_costs_only_itself():
    dataset, notice = opened("shape=moons&size=9999999999&eps=0.4&min_points=0&picked=1000&fbclid=x")
    assert (dataset.source, parameters_of(dataset).eps, parameters_of(dataset).min_points) == (
        Generated("moons"),
        0.4,
        None,
    )
    assert "size=9999999999, min_points=0, picked=1000 and fbclid=x" in notice


@pytest.mark.parametrize("damage", ["columns=wings", "scaling=cubic", "every=0", "filters=[{", "weights=sex"])
def test_a_bad_space_takes_its_eps_with_it(damage):
    dataset, notice = opened(f"sample=penguins&{damage}&eps=7")
    assert (space_of(dataset), parameters_of(dataset).eps) == (
        space_of(Dataset.open(Sample("penguins"))),
        None,
    )
    assert f"{damage} and eps=7" in notice


@pytest.mark.parametrize(
    "query",
    [
        "sample=../README",
        "sample=/etc/hosts",
        "file=app.py",
        "v=2&sample=penguins",
        "shape=ring&x=" + "y" * 20_000,
    ],
    ids=lambda query: query[:20],
)
def test_paths_later_versions_and_huge_links_open_nothing(query):
    dataset, notice = opened(query)
    assert dataset is None and notice.startswith("Ignored") and len(notice) < 200


def test_a_link_cannot_ask_for_unbounded_work(monkeypatch):
    space = {"columns": ["x", "y"]}
    for _ in range(15):
        inside = {"space": space, "min_points": 5, "eps": 1, "cluster": 0}
        space = {"columns": ["x", "y"], "inside": inside}
    dataset, notice = opened(f"shape=ring&size=500000&inside={json.dumps(inside)}")
    assert space_of(dataset).inside is None and "too many" in notice
    monkeypatch.setenv("DBSCAN_EXPLORER_MEMORY_GB", "0.05")
    dataset, notice = opened("shape=ring&size=2000000")
    assert dataset is None and "memory" in notice


@cache  # many damaged links are mended into the same one
def read_again(query):
    dataset, notice = opened(query)
    return recipe_of(dataset), dataset.view, notice


def test_damaged_links_open_and_are_whole_when_written_again():
    rng = random.Random(0)
    generated = Dataset.open(Generated("blobs", 50))
    generated = chosen(generated, min_points=3, eps=0.5)
    queries = [query_of(narrowed_penguins()), query_of(generated)]
    junk = [
        "",
        "-1",
        "0",
        "1",
        "1e999",
        "NaN",
        "null",
        "true",
        "[]",
        "{}",
        "[" * 3000,
        "9" * 5000,
        "\0",
        "x,x",
    ]
    junk += ["1e-320", "2,2,2", "pca", "haversine", "cosine", "log", "species", '[{"column":"sex","low":1}]']
    for _ in range(600):
        query = rng.choice(queries)
        fields = dict(parse_qsl(query[: rng.randrange(len(query))] if rng.random() < 0.2 else query))
        for name in rng.sample(list(fields), min(len(fields), rng.randint(1, 2))):
            text, cut = fields.pop(name), rng.randrange(60)
            if rng.random() < 0.8:
                fields[name] = rng.choice([*junk, *[text[:cut] + text[cut + 1 :]] * 10])
        link = Link(fields)
        if dataset := read_dataset(link):
            assert read_again(query_of(dataset)) == (recipe_of(dataset), dataset.view, ""), fields
        assert len(link.notice()) < 1000


def test_a_drawing_that_is_cut_at_a_whole_point_is_reported_and_older_links_still_open():
    query = query_of(Dataset.open(Drawn.of([(0, 0), (1, 2), (15, 10)])))
    for letters in (0, 4, 8):
        dataset, notice = opened(query[: query.index("drawn=") + 6 + letters])
        assert dataset is None and "cut short" in notice
    dataset, notice = opened(
        "v=1&drawn=AAAAAYfMFu0k&columns=x,y&scaling=none&metric=euclidean&eps=3.0&min_points=2"
    )
    assert (run(dataset.table, recipe_of(dataset)).clustering.labels.tolist(), notice) == ([0, 0, -1], "")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ('within=[["y",1],["y",2]]', "chosen twice"),
        ("by=y,y", "chosen twice"),
        (
            'inside={"space":{"columns":["x"]},"min_points":900,"eps":0,"method":"hdbscan","cluster":0}',
            "too many",
        ),
    ],
)
def test_a_link_cannot_multiply_the_work_by_limits_groups_or_a_tree(fields, reason):
    assert reason in opened(f"shape=ring&size=300000&columns=x&{fields}")[1]


def test_the_smallest_size_of_hdbscan_comes_back():
    dataset = chosen(Dataset.open(Generated()), method="hdbscan", eps=0.0, min_points=5, min_cluster_size=1)
    assert recipe_of(opened(query_of(dataset))[0]) == recipe_of(dataset)
