"""The untouched answer on ordinary tables: what the search finds, what it leaves alone, and far values."""

import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine, make_moons
from sklearn.metrics import adjusted_rand_score

from dbscan_explorer import cluster
from dbscan_explorer.cli import main
from dbscan_explorer.defaults import first_space, mixture
from dbscan_explorer.defaults.far_values import far_values_in
from dbscan_explorer.errors import InputError
from dbscan_explorer.home import HOME
from dbscan_explorer.new_rows import label_new_rows
from dbscan_explorer.snippets import snippet

WINE = load_wine(as_frame=True)


def table(values):
    return pd.DataFrame(values).add_prefix("m")


def agreement(truth, result):
    labels = result.labels.fillna(-1).to_numpy(int)
    return adjusted_rand_score(truth, np.where(labels < 0, -1 - np.arange(len(labels)), labels))


def two_telling_columns(rows=400, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(0, 4, rows)
    telling = np.array([[20, 20], [20, 80], [80, 20], [80, 80]])[truth] + random.normal(0, 7, (rows, 2))
    return table(np.c_[random.normal(100, 20, (rows, 5)), telling].round(1)), truth


def test_wines_open_on_their_cultivars_in_a_projection():
    found = cluster(WINE.data)
    assert found.recipe.space.projection and agreement(WINE.target, found) > 0.85
    assert first_space(found.result.features.table).space.projection == ()


def test_the_penguins_open_as_three_species_in_the_columns_as_they_are():
    frame = pd.read_csv(HOME / "sample_data" / "penguins.csv").dropna(subset="body_mass_g")
    found = cluster(frame)
    assert agreement(frame.species, found) > 0.85
    assert (len(found.recipe.space.columns), found.recipe.space.projection) == (4, ())


@pytest.mark.parametrize("rows", [400, 12_000])
def test_groups_in_two_columns_open_on_those_alone(rows):
    frame, truth = two_telling_columns(rows)
    found = cluster(frame)
    assert sorted(found.recipe.space.columns) == ["m5", "m6"] and agreement(truth, found) > 0.9
    assert len(found.recipe.space.scored) == 7


def test_a_column_with_many_gaps_costs_no_rows():
    frame, truth = two_telling_columns()
    frame.loc[::3, "m0"] = np.nan
    assert agreement(truth, cluster(frame)) > 0.9


@pytest.mark.parametrize("extra", [0, 1])
def test_shapes_that_dbscan_finds_stay_as_they_are(extra):
    points, truth = make_moons(600, noise=0.05, random_state=0)
    found = cluster(
        table(np.c_[points, np.random.default_rng(0).normal(0, 0.05, (600, extra)) + points[:, :extra]])
    )
    assert agreement(truth, found) > 0.95 and not found.recipe.space.projection


@pytest.mark.parametrize(
    "given",
    [
        {"min_points": 5},
        {"method": "dbscan"},
        {"min_cluster_size": 3},
        {"eps": 2, "scale": "standard"},
        {"columns": [*WINE.data], "scale": "standard"},
    ],
)
def test_nothing_is_searched_once_the_user_has_chosen(given):
    recipe = cluster(WINE.data, **given).recipe
    assert (len(recipe.space.columns), recipe.space.projection, recipe.space.logs, recipe.assign) == (
        13,
        (),
        (),
        "none",
    )


def test_what_the_user_has_chosen_holds_in_a_search():
    frame, _ = two_telling_columns()
    assert cluster(frame, columns=[*frame]).recipe.space.columns == tuple(frame)
    assert cluster(frame, scale="minmax").recipe.space.scaling == "minmax"
    assert cluster(HOME / "sample_data" / "penguins.csv", assign="none").recipe.assign == "none"


def test_groups_are_seldom_found_where_there_are_none():
    invented = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        related = random.normal(size=(300, 5)) @ (np.eye(5) + random.normal(0, 0.3, (5, 5)))
        tables = related, np.exp(related), random.random((300, 5)), (3 * related).round()
        invented += sum(cluster(table(values)).labels.max() > 0 for values in tables)
    assert invented <= 2  # one table in twenty


def test_the_discriminant_is_the_direction_that_parts_the_groups():
    random, labels = np.random.default_rng(0), np.arange(2_000) % 2
    size = random.normal(0, 1, 2_000)
    points = np.c_[size, size + labels + random.normal(0, 0.2, 2_000), random.normal(size=2_000)]
    weights = mixture.discriminants(points, labels)[:, 0]
    assert weights / weights[1] == pytest.approx([-1, 1, 0], abs=0.05)
    assert sorted(mixture.telling_columns(points, labels, 2)) == [0, 1]


def test_a_searched_answer_is_repeated_by_its_recipe_script_options_and_new_rows(tmp_path, capsys):
    WINE.data.to_csv(file := tmp_path / "wine.csv", index=False)
    found = cluster(file)
    labels = found.labels.tolist()
    assert found.recipe.space.logs and cluster(file, recipe=found.recipe).labels.tolist() == labels
    exec(snippet(found.result, "scikit-learn", file), names := {})
    assert names["table"]["cluster"].tolist() == labels
    as_new = np.array(label_new_rows(found.result, found.result.features.table)["cluster"].to_pylist())
    assert np.mean(as_new == labels) > 0.98
    main(["suggest", str(file)])
    options = shlex.split(capsys.readouterr().err.splitlines()[-1].partition(": ")[2])
    main(["cluster", str(file), *options, "-o", str(tmp_path / "out.csv")])
    assert pd.read_csv(tmp_path / "out.csv")["cluster"].tolist() == labels


def test_logs_and_a_projection_have_literal_answers():
    frame = pd.DataFrame({"a": [0, 2 * (np.e - 1)], "b": [1.0, 3.0]})
    given = {"log": {"a": 2}, "project": {"a": [10], "b": [-1]}, "eps": 1, "min_points": 1}
    assert cluster(frame, **given).result.features.points[:, 0].tolist() == pytest.approx([-1, 7])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"log": "a=0"}, "must start above 0"),
        ({"log": "a=many"}, "takes numbers"),
        ({"log": "a=1", "columns": "b"}, "among the columns"),
        ({"project": ["a=1,2", "b=1"]}, "as many weights"),
        ({"project": ["a=1", "b=1"], "metric": "cosine"}, "Euclidean"),
    ],
)
def test_logs_and_projections_that_cannot_be_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        cluster(pd.DataFrame({"a": [0.5, 2, 3], "b": [1.0, 3.5, 9]}), **given)


def test_far_values_stand_beyond_a_wide_gap():
    usual = np.linspace(50, 90, 99)
    assert far_values_in(np.r_[usual, 9_000, -7_000], 70).tolist() == [-7_000, 9_000]
    assert far_values_in(np.r_[usual, 120], 70).tolist() == []
    assert far_values_in(np.r_[usual, [9_000] * 30], 70).tolist() == []


def test_one_cell_in_the_wrong_unit_changes_only_its_row():
    truth = np.arange(300) % 3
    people = np.array([[160, 55], [160, 90], [185, 90]])[truth] + np.random.default_rng(0).normal(
        0, 3, (300, 2)
    )
    frame = pd.DataFrame(people.round(1), columns=["height", "weight"])
    frame.loc[2, "weight"] = 90_500
    found = cluster(frame)
    assert found.labels[2] == -1 and agreement(truth, found) > 0.93
    assert any('Row 3 has 90,500 in "weight"' in note for note in found.notes)
    assert cluster(frame, scale="standard", eps=1).recipe.space.far_values == ()


def test_a_bare_z_is_scaled_only_where_it_is_clearly_in_another_unit():
    random, truth = np.random.default_rng(0), np.arange(20).repeat(40)
    points = np.c_[random.uniform(0, 40, (20, 2)), random.uniform(-3, 3, 20)][truth] + random.normal(
        0, 0.1, (800, 3)
    )
    assert cluster(pd.DataFrame(points, columns=[*"xyz"])).recipe.space.scaling == "none"
    found = cluster(pd.DataFrame(points * [1, 1, 130], columns=[*"xyz"]))
    assert found.recipe.space.tolerances == (1, 1, 100) and agreement(truth, found) > 0.9


@pytest.mark.parametrize(
    ("names", "shift", "given", "by"),
    [
        ("xy", 0, {}, ("file",)),
        ("xy", 0, {"eps": 0.1}, ("file",)),
        ("xy", 0, {"by": ""}, ()),
        ("xy", 1, {}, ()),
        (["lat", "lon"], 0, {}, ()),
    ],
)
def test_files_of_coordinates_are_kept_apart_where_they_overlap(tmp_path, names, shift, given, by):
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for at, file in enumerate(files):
        points = np.random.default_rng(at).random((60, 2)) + at * shift
        pd.DataFrame(points, columns=[*names]).to_csv(file, index=False)
    assert cluster(files, **given).recipe.space.by == by


def test_a_unit_may_have_a_factor():
    pixels = pd.DataFrame({"x": [0, 1, 0, 9.5], "y": [0, 0, 0, 9], "z": [0, 0, 300, 0.5]})
    found = cluster(pixels, unit={"x": "130nm", "y": "0.13 µm", "z": "nm"}, eps="131nm", min_points=2)
    assert (found.labels.tolist(), found.recipe.space.common_unit) == ([0, 0, -1, -1], "nm")
    assert (
        cluster(pixels, columns="x,y", unit=["x=130nm", "y=130nm"], eps=129, min_points=3).labels.max() == -1
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_total_does_not_slice_the_count_that_it_is_made_of(seed):
    random = np.random.default_rng(seed)
    months = np.minimum(random.geometric(0.25, 2_000), 60)
    fee = np.where(random.random(2_000) < 0.3, random.normal(20, 0.4, 2_000), random.uniform(40, 110, 2_000))
    frame = pd.DataFrame({"tenure": months, "fee": fee.round(2), "paid": (months * fee).round(2)})
    values = frame["tenure"].groupby(cluster(frame).labels).nunique().drop(-1, errors="ignore")
    assert (values == 1).sum() <= 1
