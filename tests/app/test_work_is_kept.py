"""Nothing that the user has chosen, named or uploaded is lost by going elsewhere and coming back."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from dbscan_explorer import cluster, read_table, recipe_file
from dbscan_explorer.data.sources import Generated, Sample, Upload
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.methods.registry import METHODS
from dbscan_explorer.home import HOME
from dbscan_explorer.recipe import METHOD_NAMES, Parameters, Recipe, Settings, Space
from dbscan_explorer.result import run
from dbscan_explorer.state import history, stages
from dbscan_explorer.state.actions import Choose, Open, SetView, Undo
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.ui.live.messages import Event, Request
from tests.app.steps import act, components, dataset, read, result, tab, texts, tune, upload, widget
from tests.choosing import Set

LINE = b"x\n0\n1\n2\n10\n11\n12\n30\n"
PENGUINS = HOME / "sample_data" / "penguins.csv"


def test_the_lists_of_methods_parameters_and_choices_stay_in_step():
    assert tuple(METHODS) == METHOD_NAMES
    assert Parameters.__annotations__.keys() == Settings.__annotations__.keys() - {"space", "method", "_"}
    assert Space.__annotations__.keys() <= Choices.__annotations__.keys()


def test_undo_brings_back_a_replaced_upload_of_any_size(app, monkeypatch):
    monkeypatch.setattr(history, "UNDO_BYTES", 10)
    upload(app, LINE, "first.csv")
    before = tune(app, 1.5, 2).recipe
    upload(app, b"y\n5\n6\n7\n", "second.csv")
    assert dataset(app).source.name == "second.csv"
    act(app, Undo())
    assert (dataset(app).source.name, result(app).recipe) == ("first.csv", before)


def test_each_method_comes_back_with_the_setting_that_was_left(app):
    act(app, Open(Dataset.open(Generated("densities"))))
    before = result(app).recipe
    act(app, Choose(method="hdbscan"), Set(min_points=2))
    assert result(app).recipe.min_points == 2
    act(app, Choose(method="dbscan"))
    assert result(app).recipe == before


def test_a_sheet_keeps_its_columns_and_eps(app):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        pd.DataFrame({"a": [0, 1, 9.5], "b": [5, 3, 4.5]}).to_excel(writer, sheet_name="one", index=False)
        pd.DataFrame({"c": [1.5, 2, 7, 8]}).to_excel(writer, sheet_name="two", index=False)
    upload(app, book.getvalue(), "book.xlsx")
    act(app, Choose(columns=("a",)))
    before = tune(app, 1.25, 2).recipe
    for sheet, columns in ("two", ("c",)), ("one", ("a",)):
        read(widget(app.run(), "read-sheet").set_value(sheet).run())
        assert result(app).recipe.space.columns == columns
    assert (result(app).recipe.space, result(app).recipe.eps) == (before.space, 1.25)


def test_a_name_for_two_merged_clusters_goes_to_all_their_rows(app):
    upload(app, LINE)
    for eps, point, name in (1.5, 0, "low"), (1.5, 3, "high"), (9, 0, "both"):
        tune(app, eps, 2)
        act(app, SetView(picked=point))
        components(app.run(), ("name", "type", name))
    assert dataset(app).names.texts().tolist() == ["both"] * 6 + [""]


@pytest.mark.parametrize("named", [None, ("bill_length_mm", "body_mass_g")])
def test_a_column_returns_when_its_limit_is_cleared(app, named):
    act(app, Open(Dataset.open(Sample("penguins"))), Choose(columns=named))
    before = result(app).recipe.space.columns
    act(app, Choose(within=(("body_mass_g", 300.0),)))
    assert "body_mass_g" not in result(app).recipe.space.columns
    act(app, Choose(within=()))
    assert result(app).recipe.space.columns == before


def test_a_smallest_cluster_is_in_view_and_in_the_chart_of_every_eps(app):
    upload(app, LINE + b"40\n41\n")
    act(app, Set(eps=1.5, min_points=2, min_cluster_size=3))
    shown = components(app.run())
    assert shown["status"]["text"].startswith("ε 1.5, size from 3 · 2 clusters") and "size" in shown
    assert tab(app).cache.jobs[stages.COUNTS].value.clusters.max() == 2


def test_the_smallest_size_holds_where_dbscan_stands_in_but_not_in_a_recipe_of_0_2_0():
    crowd = np.random.default_rng(0).normal(size=(300, 2))
    text = pd.DataFrame([*crowd, *(crowd[:8] / 50 + 9)], columns=["x", "y"]).to_csv(index=False)
    table, recipe = (
        read_table(text.encode()),
        Recipe(Space(("x", "y")), 5, 0, method="hdbscan", min_cluster_size=160),
    )
    saved = json.loads(recipe_file.to_json(recipe))
    del saved["stand_in_keeps_size"]
    assert run(table, recipe).clustering.n_clusters == 1
    assert run(table, recipe_file.from_json(json.dumps(saved))).clustering.n_clusters == 2


def test_hdbscan_keeps_a_cluster_in_each_group_that_does_not_split():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["x", "y"])
    frame["site"] = np.repeat([*"abc"], [300, 200, 100])
    assert cluster(frame, by="site", method="hdbscan").labels.max() == 2


def test_tolerances_under_hdbscan_give_the_same_noise_in_python_and_in_the_app(app):
    tolerances = {"bill_length_mm": 2.0, "flipper_length_mm": 5.0}
    in_python = cluster(PENGUINS, tolerance=tolerances, method="hdbscan").labels.dropna().tolist()
    upload(app, PENGUINS.read_bytes())
    chosen = {"columns": tuple(tolerances), "tolerances": tuple(tolerances.items())}
    act(app, Choose(**chosen, scaling="tolerance", method="hdbscan"))
    assert result(app).clustering.labels.tolist() == in_python


def test_a_recipe_that_is_uploaded_as_data_is_applied_or_says_why_not(app):
    upload(app, LINE, "line.csv")
    upload(app, recipe_file.to_json(Recipe(Space(("x",)), 3, 8.5)).encode(), "fits.json")
    assert (dataset(app).source.name, result(app).recipe.eps) == ("line.csv", 8.5)
    upload(app, recipe_file.to_json(Recipe(Space(("depth",)), 3, 1)).encode(), "other.json")
    assert '"depth"' in texts(app) and result(app).recipe.eps == 8.5


def test_a_recipe_is_no_table():
    with pytest.raises(InputError, match="a recipe, not a table"):
        cluster(recipe_file.to_json(Recipe(Space(("x",)), 3, 8.5)).encode())


def test_undo_is_offered_when_no_column_is_left(app):
    upload(app, LINE)
    widget(app.run(), "columns").set_value([]).run()
    shown = components(app)
    assert "at least one column" in shown["problem"]["text"]
    undo = next(button for button in shown["naming-tools"]["buttons"] if "Undo" in button["label"])
    assert "status" in components(app, ("naming-tools", "press", undo["value"]))


def test_an_event_from_before_an_undo_is_dropped(app):
    act(app, Open(Dataset.open(Upload("line.csv", LINE))))
    tune(app, 1.5, 2)
    components(app.run())
    epoch = tab(app).state.epoch
    act(app, Set(eps=3), Undo())
    before = dataset(app).kept
    tab(app).panels["explore"].answer(Request(), [Event("epsilon", "type", "7", epoch=epoch)])
    assert dataset(app).kept == before
