import json
import time

import numpy as np
import pytest
import streamlit as st

from dbscan_core.parallel import checkpoint
from dbscan_explorer.exports import files
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.state import analysis, stages
from dbscan_explorer.state.actions import Choose, Name
from dbscan_explorer.tables import xlsx
from tests.app.steps import (
    act,
    components,
    dataset,
    press,
    read,
    result,
    sees,
    tab,
    texts,
    tune,
    until,
    upload,
    widget,
)
from tests.choosing import Set

PAGE = "pages/export/page.py"
LINE = b"x;cluster\n1,50;a\n2,00;b\n9,00;c\n-7;d\n"


@pytest.fixture
def buttons(monkeypatch):
    """By label: the function that makes the file, its name, and whether the button is disabled."""
    found, draw = {}, st.download_button

    def note(label, make, name, mime, **look):
        found[label] = make, name, look.get("disabled", False)
        return draw(label, make, name, mime, **look)

    monkeypatch.setattr(st, "download_button", note)
    return found


@pytest.fixture
def export(app, buttons):
    upload(app, LINE, "my line.csv")
    act(app, Choose(scaling="none"))
    tune(app, 0.5, 2)
    sees(app.switch_page(PAGE), "my line.csv: ε 0.5 · 1 cluster")
    return app


def send(app, picker, data, name="file.json"):
    read(app.file_uploader[picker].upload(name, data.encode() if isinstance(data, str) else data).run())


def test_a_download_is_made_from_the_settings_and_names_at_the_click(export, buttons):
    make, name, _ = buttons["Download CSV"]
    assert name == "my-line-clusters.csv" and 'the result is in "cluster_2"' in texts(export)
    assert "with the columns cluster_2 and point_type added" in texts(export)
    act(export, Set(eps=7), Name(np.array([2]), "=far"))
    buttons["HTML report"][0]()
    assert tab(export).state.has_unexported_names(dataset(export))
    assert make().decode().splitlines() == [
        "x,cluster,cluster_2,point_type,label",
        "1.50,a,0,core,",
        "2.00,b,0,core,",
        "9.00,c,0,core,'=far",
        "-7,d,-1,noise,",
    ]
    assert not tab(export).state.has_unexported_names(dataset(export))


def test_the_report_promises_profiles_of_the_largest_clusters_only(export):
    sees(export, "profiles of the largest clusters, the oddest rows")


def test_the_switch_adds_outlier_scores_to_the_preview_and_the_file(export, buttons):
    export.toggle(key="scores").set_value(True)
    sees(export, "outlier_score")
    assert export.dataframe[0].value["nearest_cluster"].tolist() == ["0"] * 4
    assert buttons["CSV for Excel"][0]().startswith(
        b"\xef\xbb\xbfx;cluster;cluster_2;point_type;outlier_score;"
    )
    assert buttons["Table of clusters"][0]().startswith(b"cluster,size,core,")


def test_a_long_export_is_a_job_that_can_be_cancelled(export, buttons, monkeypatch):
    def endless(*_, **__):
        while True:
            checkpoint()
            time.sleep(0.01)

    monkeypatch.setattr(files, "_LONG_CELLS_OTHERWISE", 0)
    with monkeypatch.context() as patch:
        patch.setattr(files, "export", endless)
        press(export.run(), "Download CSV")
        job = tab(export).cache.jobs[stages.FILE]
        press(export, "Cancel")
        assert job.done.wait(10) and "Save the file" not in buttons
    press(export, "Download CSV")
    sees(export, "my-line-clusters.csv is ready")
    assert buttons["Save the file"][0]().count(b"noise") == 2
    tune(export, 7, 2)
    until(export, lambda _: "ε 7" in texts(export) and "is ready" not in texts(export))


def test_refusals_are_said_before_the_click(export, buttons, monkeypatch):
    assert not any(disabled for _, _, disabled in buttons.values()) and "GeoJSON" not in buttons
    monkeypatch.setattr(xlsx, "MAX_SHEET_ROWS", 3)
    tune(export, 1, 2)
    sees(export, "A sheet holds 3 rows, and the table has 4.")
    assert buttons["Excel"][2] and not buttons["Download CSV"][2]


def test_a_recipe_brings_back_its_settings_and_its_way_of_reading(export, buttons):
    saved = json.loads(buttons["Save the recipe"][0]())
    saved["reading"]["missing"] = ["-7"]
    act(export, Name(np.array([0]), "mine"))
    act(export, Choose(scaling="minmax"))
    send(export, 0, json.dumps(saved))
    assert "Loaded file.json" in texts(export)
    sees(export, "my line.csv: ε 0.5")
    assert result(export).features.rows.tolist() == [0, 1, 2]
    assert json.loads(buttons["Save the recipe"][0]()) == saved
    assert dataset(export).names.texts().tolist() == ["mine", "", "", ""]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"space": {"columns": ["height"]}}, 'no column "height"'),
        ({"space": {"columns": ["x"], "filters": [{"column": "town"}]}}, 'no column "town"'),
        ({"min_points": 5000}, "the limit is 1,000"),
        ({"reading": {"encoding": "no such"}}, "no such"),
        ({"version": 9}, "version 9"),
    ],
)
def test_a_recipe_that_does_not_fit_changes_nothing(export, change, message):
    before = dataset(export)
    recipe = {
        "version": 1,
        "space": {"columns": ["x"]},
        "min_points": 3,
        "eps": 2,
        "reading": {"missing": ["-7"]},
    }
    send(export, 0, json.dumps(recipe | change))
    assert message in texts(export) and "nothing has changed" in texts(export)
    assert dataset(export) is before
    assert before.source.options == ReadOptions()


@pytest.mark.parametrize(
    ("language", "call"), [("python", "cluster("), ("scikit-learn", "sklearn"), ("r", "dbscan(")]
)
def test_each_snippet_is_shown(export, buttons, language, call):
    widget(export, "language").set_value(language)
    until(export, lambda _: export.code)
    assert call in export.code[0].value and "my line.csv" in export.code[0].value
    assert buttons["The script"][0]().strip() == export.code[0].value
    assert (buttons["Its data"][0](), buttons["Its data"][1]) == (LINE, "my line.csv")


def test_a_script_that_may_differ_says_so_above_its_code(app):
    upload(app, b"x\n0.0\n0.1\n0.2\n1.0\n1.1\n1.2\n0.6\n")
    act(app, Set(eps=0.25, min_points=2, assign="all"))
    until(app.switch_page(PAGE), lambda _: app.code)
    assert not app.warning
    widget(app, "language").set_value("r")
    until(app, lambda _: app.code and "library(dbscan)" in app.code[0].value)
    assert "may not give the app's labels" in app.warning[0].value


def test_new_rows_say_what_was_carried_over_and_converted(app, buttons):
    upload(app, b"mass (kg);item\n1,5;a\n1,25;b\n9;c\n", "first.csv")
    app.switch_page(PAGE).run()
    tune(app, 0.3, 2)
    sees(app, "nearest core point")
    send(app, 1, b"mass (lb);item\n3,300;d\n", "second.csv")
    sees(app, 'the decimal mark as in "first.csv"')
    assert 'Converted "mass (lb)" from lb to kg' in texts(app)


def test_new_rows_follow_the_settings_and_take_the_names(export, buttons):
    act(export, Name(np.array([0, 1]), "low"))
    send(export, 1, b"y\n1\n2\n", "wrong.csv")
    sees(export, 'The new rows lack the column "x".')
    send(export, 1, b"x\n2.4\n5\n", "more.csv")
    sees(export, "New rows: 1 row in clusters · 1 noise")
    make, name, _ = buttons["New rows as CSV"]
    assert name == "more-labelled.csv"
    assert [line.split(b",")[:4] for line in make().splitlines()] == [
        [b"x", b"cluster", b"point_type", b"label"],
        [b"2.4", b"0", b"border", b"low"],
        [b"5", b"-1", b"noise", b""],
    ]
    assert b",label,outlier_score," in make()
    tune(export, 3, 2)
    sees(export, "New rows: 2 rows in clusters")


def test_a_job_of_minutes_waits_for_the_user_here_too(app, monkeypatch):
    monkeypatch.setattr(analysis, "LONG_JOB_SECONDS", -1)
    app.switch_page(PAGE).run()
    assert "All 1,000 rows" not in texts(app)

    assert "may take" in components(app, panel="wait-for-result")["long-job"]["text"]
    components(app, ("action", "press", "Cluster every row"), panel="wait-for-result")
    sees(app, "All 1,000 rows")


def test_the_preview_holds_the_cells_of_the_download_and_the_command_is_whole(app):
    upload(app, b"x;time;note\n1,50;2023-09-23T08:26:03.1Z;=a\n2,00;2023-09-23T08:26:04Z;NA\n")
    read(widget(app, "zone").select("Europe/Paris").run())
    tune(app, 1e9, 1)
    until(app.switch_page(PAGE), lambda _: app.dataframe)
    assert app.dataframe[0].value.to_numpy().tolist() == [
        ["0", "core", "1.50", "2023-09-23T08:26:03.1Z", "'=a"],
        ["0", "core", "2.00", "2023-09-23T08:26:04Z", "NA"],
    ]
    assert "dbscan-explorer cluster FILE --recipe RECIPE" in texts(app)


def test_a_column_of_text_is_as_wide_as_its_longest_cell(app):
    upload(app, b"x,note\n1,a\n2,Health care\n")
    until(app.switch_page(PAGE), lambda _: app.dataframe)
    assert json.loads(app.dataframe[0].proto.columns)["note"]["width"] == 105
