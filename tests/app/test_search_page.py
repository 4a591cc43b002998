"""The space that the search finds stays while the user tunes, and each way out of it has a way back."""

from urllib.parse import parse_qsl

import pytest

from dbscan_explorer import cluster
from dbscan_explorer.state.actions import Choose, Open
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.project import open_project, save_project
from dbscan_explorer.state.tab import Tab
from tests.app.steps import act, components, dataset, press, result, tab, texts, upload, widget
from tests.explorer.test_search import WINE, two_telling_columns

WINES = WINE.data.to_csv(index=False).encode()


@pytest.fixture
def wines(app):
    upload(app, WINES)
    return app


def click(app, group, label):
    button = next(
        button
        for button in components(app)[group]["buttons"]
        if button["label"] == label or (group != "method" and label in button["label"])
    )
    components(app, (group, "press", button["value"]))


def test_the_app_opens_on_the_searched_answer_and_explains_it(wines):
    assert result(wines).recipe == cluster(WINES).recipe
    shown = components(wines.run())
    assert shown["scatter"]["figure"]["layout"]["xaxis"]["title"]["text"].startswith("Combined 1")
    assert shown["suggestions"]["buttons"][0]["pressed"] and "as marks are into a grade" in texts(wines)
    assert "show best once the columns are combined" in texts(wines)
    assert "have a long tail of high ones" in texts(wines)


def test_sliders_and_methods_work_in_the_searched_space(wines):
    first = result(wines).recipe
    click(wines.run(), "method", "HDBSCAN")
    assert (result(wines).recipe.method, result(wines).recipe.space) == ("hdbscan", first.space)
    click(wines, "method", "DBSCAN")
    assert result(wines).recipe == first
    components(wines, ("epsilon", "type", "0.4"))
    tuned = result(wines).recipe
    assert (tuned.space, tuned.eps, tuned.min_points) == (first.space, 0.4, first.min_points)
    again = Tab()
    again.dispatch(Open(open_project(save_project(dataset(wines), tuned)).dataset))
    assert again.wait_for(Analysis.final_recipe) == tuned


def test_one_click_leads_to_the_columns_as_they_are_and_one_back(wines):
    first = result(wines).recipe
    click(wines.run(), "suggestions", "as they are")
    assert result(wines).recipe.space == cluster(WINES, method="dbscan").recipe.space
    click(wines, "suggestions", "combined")
    assert result(wines).recipe == first
    press(wines.run(), "Undo the logs and the combining")
    assert (result(wines).recipe.space.logs, result(wines).recipe.space.projection) == ((), ())


def test_another_scaling_keeps_the_columns_that_are_on_screen(app):
    upload(app, two_telling_columns()[0].to_csv(index=False).encode())
    widget(app.run(), "scaling").set_value("minmax").run()
    assert sorted(result(app).recipe.space.columns) == ["m5", "m6"]


def test_a_link_holds_the_searched_setting(app):
    tab(app).follow({"sample": "penguins"})
    first, other = result(app).recipe, Tab()
    other.follow(dict(parse_qsl(tab(app).address())))
    assert first.assign == "fringe" and other.wait_for(Analysis.final_recipe) == first
    act(app, Choose(columns=("bill_length_mm",)))
    assert result(app).recipe.assign == "none"
