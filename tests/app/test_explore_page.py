"""The Explore page through its entry point, without a browser."""

import io
import time

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from dbscan_core.parallel import checkpoint
from dbscan_explorer.data.sources import Generated, Upload
from dbscan_explorer.diagnostics import crosscheck
from dbscan_explorer.home import HOME
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.recipe_file import to_json
from dbscan_explorer.state import analysis, stages
from dbscan_explorer.state.actions import SetView
from tests.app.steps import (
    WAIT,
    act,
    components,
    dataset,
    press,
    read,
    result,
    settled,
    tab,
    texts,
    tune,
    upload,
    widget,
)
from tests.choosing import recipe_of, space_of


def test_every_generator_and_sample_opens(app):
    for source, key in [("Generate", "shape"), ("Sample", "sample")]:
        widget(app, "source").set_value(source).run()
        for option in range(len(widget(app, key).options)):
            widget(app, key).select_index(option).run()
            assert result(app).clustering.n_clusters >= 1
            assert not app.exception


def test_an_ambiguous_file_is_refused_until_the_user_settles_it(app):
    upload(app, b"a;b\n1,234;5\n2,345;6\n3,456;7\n")
    assert "table.csv was not opened" in texts(app) and "1,234" in texts(app)
    assert len(result(app).features.points) == 1000
    read(widget(app, "refused-decimal").select("Comma: 1.234,5").run())
    assert result(app).features.table.frame["a"].tolist() == [1.234, 2.345, 3.456]


def test_pasted_cells_are_read(app):
    widget(app, "source").set_value("Upload").run()
    widget(app, "pasted").input("x\ty\n1,5\t2,5\n3,5\t9,1\n")
    press(app, "Use these cells")
    assert result(app).features.values.tolist() == [[1.5, 2.5], [3.5, 9.1]]
    for source in ("Sample", "Upload"):
        widget(app, "source").set_value(source).run()
    assert widget(app, "pasted").value == "x\ty\n1,5\t2,5\n3,5\t9,1\n"


def test_an_upload_and_its_settings_outlast_a_look_at_a_sample(app):
    upload(app, (HOME / "sample_data" / "three_groups.csv").read_bytes())
    components(app, ("epsilon", "type", "1"), ("min_points", "type", "2"))
    for source in ("Sample", "Upload"):
        widget(app, "source").set_value(source).run()
    clustering = result(app).clustering
    assert (clustering.n_clusters, clustering.n_noise, result(app).recipe.eps) == (3, 2, 1)


def test_a_new_scaling_moves_eps_into_the_new_space(app):
    before = result(app)
    widget(app, "scaling").select("minmax").run()
    assert result(app).recipe.eps < before.recipe.eps / 4
    assert result(app).clustering.n_clusters == 2


def test_no_columns_is_a_message_and_not_a_dead_end(app):
    widget(app, "columns").set_value([]).run()
    assert components(app)["problem"]["text"] == "Choose at least one column."
    widget(app, "columns").set_value(["y"]).run()
    assert result(app).features.points.shape == (1000, 1)


def test_with_weights_min_points_is_a_total_of_any_size(app):
    widget(app, "source").set_value("Sample").run()
    widget(app, "sample").select("world_cities").run()
    result(app)
    assert "the limit is 1,000" in components(app, ("min_points", "type", "1,000,000"))["refusal"]["text"]
    widget(app, "weights").select("population").run()
    result(app)
    components(app, ("min_points", "type", "1,000,000"), ("epsilon", "type", "10 km"))
    assert (result(app).recipe.min_points, result(app).recipe.eps) == (1_000_000, 10_000)
    assert 400 < result(app).clustering.n_clusters < 800


def test_a_job_of_minutes_asks_first_and_offers_a_sample(app, monkeypatch):
    monkeypatch.setattr(analysis.Analysis, "seconds_needed", lambda _, features: len(features.rows) / 10)
    widget(app, "size").set_value(2200).run()
    asking = components(app)
    assert asking["status"]["text"] == "2,200 rows, not clustered yet"
    assert [button["value"] for button in asking["action"]["buttons"]] == [
        "Use a sample of 200 rows",
        "Cluster every row",
    ]
    components(app, ("action", "press", "Use a sample of 200 rows"))
    assert len(result(app).features.points) == 200
    act(app, SetView(go_ahead=False))
    assert tab(app).analysis().result() is None
    components(app, ("action", "press", "Cluster every row"))
    assert result(app) is not None


def test_tolerances_of_times_start_round_and_are_sent_to_each_page(app):
    upload(app, b"when,x\n2024-01-01,1.5\n2024-01-11,9.5\n")
    widget(app, "columns").set_value(["when", "x"]).run()
    widget(app, "scaling").set_value("tolerance").run()
    assert space_of(dataset(app)).tolerances == (86_400, 1)
    box = widget(app.run().switch_page("pages/tune/page.py").run(), "tolerance-0").proto
    assert box.default == "1 day"


def test_a_column_that_cannot_be_a_weight_costs_no_setting(app):
    upload(app, b"x,y\n1.5,2.5\n1.7,2.1\n9.5,4.5\n")
    before = tune(app, 0.77, 2).recipe
    widget(app, "weights").set_value("y").run()
    assert 'The weight column "y" has 2.5' in texts(app)
    assert recipe_of(dataset(app)) == before and widget(app, "weights").value is None


def test_the_sheets_stay_on_offer_after_one_is_refused(app):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as book:
        pd.DataFrame({"x": [1.5, 2.5], "y": [3.5, 4.5]}).to_excel(book, sheet_name="Data", index=False)
        pd.DataFrame().to_excel(book, sheet_name="Empty")
    upload(app, file.getvalue(), "book.xlsx")
    read(widget(app, "read-sheet").set_value("Empty").run())
    assert "was not opened" in texts(app)
    read(widget(app, "refused-sheet").set_value("Data").run())
    assert "was not opened" not in texts(app)


def test_the_3d_view_does_not_ask_for_a_click_on_a_point(app):
    upload(app, b"x,y,z\n1.5,2.5,3.5\n1.7,2.1,3.1\n9.5,4.5,0.5\n")
    result(app)
    assert "Click a point" in components(app)["note"]["text"]
    assert components(app, ("view-kind", "press", "3-D"))["note"]["text"] == "Drag to rotate."


def test_the_label_of_an_option_that_is_gone_changes_nothing():
    def page():
        import streamlit as st

        from dbscan_explorer.state.actions import Several
        from dbscan_explorer.ui.widgets import bound

        applied = st.session_state.setdefault("applied", [])
        # A text box stands in for a browser that sends what the list no longer offers.
        box = lambda label, options, **settings: st.text_input(label, **settings)  # noqa: E731
        bound(
            box,
            "Distance",
            "metric",
            "euclidean",
            lambda new: applied.append(new) or Several(),
            options=["euclidean", "cosine"],
        )

    app = AppTest.from_function(page, default_timeout=120).run()
    for text in ("Within every tolerance", "cosine"):
        widget(app, "metric").input(text).run()
    assert app.session_state["applied"] == ["cosine"]


GOOD = b"x,y\n1.5,2.5\n1.7,2.1\n9.5,4.5\n"


@pytest.mark.parametrize("bad", [b"lat,lon\n139.7,35.6\n139.8,35.7\n", b"a,b\n1,2\n3,4,5,6\n7,8\n9,10\n"])
def test_a_bad_file_changes_nothing_hides_nothing_and_can_be_dismissed(app, bad):
    upload(app, GOOD, "good.csv")
    before = tune(app, 0.77, 2)
    upload(app, bad, "bad.csv")
    assert "bad.csv was not opened" in texts(app) and "good.csv: " in texts(app)
    assert result(app) == before and widget(app, "read-decimal")
    press(app, "Dismiss")
    assert "bad.csv" not in texts(app) and result(app) == before


def test_a_file_whose_first_columns_are_refused_can_be_opened_all_the_same(app):
    upload(app, b"lat,lon,x\n139.7,35.6,1.5\n139.8,35.7,2.5\n")
    press(app, "Open it as it is")
    widget(app, "columns").set_value(["x"]).run()
    assert result(app).features.values.tolist() == [[1.5], [2.5]]


def test_a_recipe_opens_the_file_whose_reading_it_settles(app):
    upload(app, b"a;b\n1,234;5\n2,345;6\n3,456;7\n")
    recipe = to_json(Recipe(Space(("a",)), 2, 1.2, ReadOptions(decimal=",")))
    read(app.sidebar.file_uploader[1].upload("r.json", recipe.encode()).run())
    assert result(app).features.values.tolist() == [[1.234], [2.345], [3.456]]
    assert result(app).recipe.eps == 1.2


def test_a_slow_file_leaves_the_chart_live_and_can_be_cancelled(app, monkeypatch):
    def endless(*_):
        while True:
            checkpoint()
            time.sleep(0.01)

    monkeypatch.setattr(Upload, "table", endless)
    widget(app, "source").set_value("Upload").run()
    app.sidebar.file_uploader[0].upload("slow.csv", GOOD).run()
    job = tab(app).reading_cache.jobs[stages.READ]
    assert components(app, ("epsilon", "type", "50"))["status"]["text"].startswith("ε 50 · 1 cluster")
    components(app, ("cancel-reading", "press", "Cancel"), panel="window")
    assert job.done.wait(WAIT) and job.watcher.cancelled and dataset(app).source == Generated()


def test_a_bug_in_the_cross_check_leaves_the_chart_up(app, monkeypatch, caplog):
    monkeypatch.setattr(crosscheck, "cross_check", lambda _: 1 / 0)
    shown = settled(tab(app).panels["explore"])
    assert "could not be made" in shown["cross-check"]["text"] and "2 clusters" in shown["status"]["text"]
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()
