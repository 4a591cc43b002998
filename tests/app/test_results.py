"""Understanding and naming clusters, and keeping only some rows."""

import numpy as np
import pytest

from dbscan_explorer.data.sources import Upload
from dbscan_explorer.recipe import Inside, Parameters, RowFilter
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Choose, ComeBack, Exported, Name, Open, SetView, Several
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.ui import session
from dbscan_explorer.ui.session import Session
from tests.app.steps import (
    act,
    components,
    dataset,
    press,
    read,
    result,
    sees,
    settled,
    tab,
    texts,
    tune,
    until,
    upload,
    widget,
)
from tests.choosing import parameters_of, recipe_of

# Two clusters at ε 1.5 and min_points 2, and two rows of noise.
VISITS = b"""x,y,kind,when
0,0,a,2024-03-01 08:00
1,0,a,2024-03-01 23:59
10,0,b,2024-03-02 00:00
11,0,b,2024-03-02 09:00
12,0,,2024-03-03 09:00
5,0,a,2024-03-04 09:00
11,20,b,2024-03-05 09:00
"""


@pytest.fixture
def visits(app):
    upload(app, VISITS, "visits.csv")
    act(
        app,
        Choose(
            columns=(
                "x",
                "y",
            ),
            scaling="none",
        ),
    )
    tune(app, 1.5, 2)
    sees(app, "At ε 1.5 and min_points 2: 2 clusters")
    return app


def name(app, place, text):
    components(app, ("scatter", "click", place), ("name", "type", text))


def names(app):
    return dataset(app).names.texts().tolist()


def kept(app):
    return result(app).features.rows.tolist()


def test_each_table_holds_the_result(visits):
    clusters = visits.dataframe[0].value
    assert clusters[["cluster", "size", "x centre"]].to_numpy().tolist() == [[1, 3, 11], [0, 2, 0.5]]
    on_chart = {
        t["marker"]["color"] for t in components(visits)["scatter"]["figure"]["data"] if "opacity" in t
    }
    assert all("#" + swatch.split("%23")[1][:6] in on_chart for swatch in clusters["colour"])

    widget(visits, "listing").set_value("Noise")
    sees(visits, "2 rows of noise")
    assert visits.dataframe[0].value[["row", "distance", "odd by"]].to_numpy().tolist() == [
        [7, 20, "high y"],
        [6, 4, "rare x"],
    ]
    widget(visits, "listing").set_value("Known classes")
    sees(visits, 'by "kind"')
    assert visits.dataframe[0].value.to_numpy().tolist() == [
        ["0", 2, 0, 0],
        ["1", 0, 2, 1],
        ["noise", 1, 1, 0],
    ]
    widget(visits, "listing").set_value("All rows")
    sees(visits, "All 7 rows")
    assert visits.dataframe[0].value["cluster"].tolist() == [0, 0, 1, 1, 1, -1, -1]


def test_during_a_drag_the_table_is_marked_as_outdated_and_none_is_worked_out(visits):
    assert "tables-outdated" not in components(visits)
    listing, panel = tab(visits).cache.jobs[stages.LISTING], tab(visits).panels["explore"]
    shown = settled(panel, ("epsilon", "type", "30"), held=True)
    assert "tables-outdated" in shown and not panel.frame.refresh_page
    assert tab(visits).cache.jobs[stages.LISTING] is listing
    sees(visits, "At ε 30 and min_points 2: 1 cluster")
    tune(visits, 0.1, 2)
    sees(visits, "At ε 0.1 and min_points 2: There are no clusters")


def test_a_selected_cluster_is_lit_zoomed_to_and_listed(visits):
    plot = components(visits, ("scatter", "click", [10, 0]), ("naming-actions", "press", "Zoom to it"))[
        "scatter"
    ]
    assert plot["focus"][:2] == pytest.approx((9.6, 12.4))
    sees(visits, "3 rows of cluster 1, the most typical first")
    assert visits.dataframe[1].value["x"].tolist() == [11, 10, 12]
    assert components(visits, ("naming-actions", "press", "✕"))["scatter"]["focus"] is None
    until(visits, lambda _: len(visits.dataframe) == 1)


def test_names_stay_with_their_rows_through_other_settings(visits):
    name(visits, [10, 0], "east")
    act(visits, SetView(lasso=True))
    lasso = [[11.5, -1], [13, -1], [13, 1], [11.5, 1]]
    assert components(visits, ("scatter", "lasso", lasso))["target"]["text"] == "the 1 row selected"
    components(visits, ("name", "type", "far"))
    act(visits, SetView(lasso=False))
    name(visits, [5, 0], "stray")
    expected = ["", "", "east", "east", "far", "stray", ""]
    assert names(visits) == expected
    assert "1 east + far" in components(visits)["scatter"]["figure"]["data"][-1]["text"]

    act(visits, Choose(columns=("when",), filters=(RowFilter("kind", ("b",)),)))
    assert kept(visits) == [2, 3, 6]
    assert names(visits) == expected
    tune(visits, 1e9, 2)
    act(visits, SetView(lasso=True))
    components(
        visits,
        ("scatter", "lasso", [[1.7e9, -1], [1.71e9, -1], [1.71e9, 2], [1.7e9, 2]]),
        ("name", "type", "b"),
    )
    assert names(visits) == ["", "", "b", "b", "far", "stray", "b"]
    components(visits, ("naming-tools", "press", "Undo"))
    assert names(visits) == expected


def test_names_survive_a_rereading_and_are_set_aside_for_other_data(visits):
    name(visits, [0, 0], "west")
    read(widget(visits, "read-missing").input("20").run())
    assert np.isnan(dataset(visits).table.frame["y"][6]) and names(visits)[:3] == ["west", "west", ""]

    upload(visits, b"x,y\n1,2\n3,4\n", "other.csv")
    assert names(visits) == ["", ""] and "You named 2 rows of visits.csv" in texts(visits)
    press(visits, "Go back")
    assert names(visits)[0] == "west" and "You named" not in texts(visits)

    widget(visits, "source").set_value("Sample").run()
    press(visits, "Discard")
    assert not any(held.names for held in tab(visits).state.explore.present)


def test_names_return_with_their_seed(app):
    act(app, Name(np.array([3]), "mine"))
    widget(app, "seed").set_value(1).run()
    assert not dataset(app).names and "(seed 0)" in texts(app)
    widget(app, "seed").set_value(0).run()
    assert names(app)[3] == "mine" and len(tab(app).state.explore.present) == 1


def test_a_closed_tab_keeps_large_data_for_long_only_for_names_that_are_not_exported(monkeypatch):
    monkeypatch.setattr(session, "_LARGE_BYTES", 0)
    closed = Session()
    closed.dispatch(Several(Open(Dataset.open(Upload("visits.csv", VISITS))), Name(np.array([0]), "mine")))
    assert closed.seconds_kept == 3600
    closed.dispatch(Exported(closed.state.dataset.names))
    assert closed.seconds_kept == 60


def test_corrections_outlast_a_new_name_for_their_cluster_and_the_mix_is_shown(visits):
    name(visits, [10, 0], "east")
    components(visits, ("naming-tools", "press", "Lasso"))
    components(
        visits, ("scatter", "lasso", [[10.5, -1], [13, -1], [13, 1], [10.5, 1]]), ("name", "type", "far")
    )
    components(visits, ("naming-tools", "press", "Lasso"))
    name(visits, [10, 0], "near")
    assert names(visits)[2:5] == ["near", "far", "far"]
    assert components(visits)["target"]["text"] == "cluster 1 (3 rows), named far (67%) and near (33%)"
    until(visits, lambda _: visits.dataframe[0].value.get("name", [""])[0] == "far (67%) and near (33%)")


def test_rows_are_kept_by_values_and_by_a_range_of_dates(visits):
    widget(visits, "filter-column").select("kind").run()
    widget(visits, "filter-2-values").set_value(["a", ""]).run()
    assert kept(visits) == [0, 1, 4, 5] and result(visits).recipe.eps == 1.5
    widget(visits, "filter-column").select("when").run()
    widget(visits, "filter-3-high").input("2024-03-01").run()
    assert kept(visits) == [0, 1]
    assert components(visits)["rows-kept"]["text"] == (
        "2 of 7 rows: kind is one of a and blank › when up to 2024-03-01 23:59:59"
    )
    for wrong, refusal in [("soon", "needs a date"), ("2025-01-01", "No row is left")]:
        widget(visits, "filter-3-low").input(wrong).run()
        assert refusal in texts(visits) and kept(visits) == [0, 1]
    visits.button(key="lift-filter-1").click().run()
    assert kept(visits) == [0, 1, 4, 5] and result(visits).recipe.eps == 1.5


def test_a_sample_of_the_rows_is_shown_and_can_be_lifted(visits):
    act(visits, Choose(every=3))
    sees(visits, "a sample of one row in 3")
    visits.button(key="lift-sample").click().run()
    assert len(kept(visits)) == 7


def test_coming_back_out_of_clusters_restores_every_setting(visits):
    act(visits, Choose(filters=(RowFilter("y", high=5),)))
    outer = tune(visits, 4.5, 2).recipe
    components(visits, ("scatter", "click", [0, 0]), ("naming-actions", "press", "Go inside"))
    assert kept(visits) == [0, 1, 5]
    middle = tune(visits, 1, 1).recipe
    assert components(visits)["rows-kept"]["text"] == (
        "3 of 7 rows: y up to 5 › inside cluster 0 at ε 4.5, min_points 2"
    )
    components(visits, ("scatter", "click", [5, 0]), ("naming-actions", "press", "Go inside"))
    act(visits, Choose(columns=("y",), scaling="minmax"))
    assert kept(visits) == [5]
    components(visits, ("come-back", "press", "← Back out"))
    assert result(visits).recipe == middle
    press(visits.run(), "Back out")
    assert result(visits).recipe == outer and dataset(visits).outside is None


def test_suggested_settings_are_still_only_suggested_after_a_visit_inside(app):
    before = result(app).recipe
    act(app, Choose(inside=Inside(before.space, before.min_points, before.eps, 0)))
    tune(app, 0.5, 3)
    act(app, ComeBack())
    assert recipe_of(dataset(app)) == before and parameters_of(dataset(app)) == Parameters()


def test_another_seed_leaves_the_cluster_that_the_user_was_inside(app):
    before = result(app).recipe
    act(app, Choose(inside=Inside(before.space, before.min_points, before.eps, 1)))
    widget(app, "seed").set_value(1).run()
    assert len(kept(app)) == 1000
