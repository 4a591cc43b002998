import io
import json
import random
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dbscan_explorer import cluster, limits
from dbscan_explorer.api.inputs import table_of
from dbscan_explorer.api.options import Options
from dbscan_explorer.cli import main
from dbscan_explorer.data import sources
from dbscan_explorer.data.sources import Drawn, Generated, Sample, Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.state.actions import Name, Open, SetScreen, SetView, Several
from dbscan_explorer.state.dataset import Dataset, View
from dbscan_explorer.state.project import open_project, save_project
from dbscan_explorer.state.reading import Reading
from dbscan_explorer.state.selection import SelectedPoints
from dbscan_explorer.state.tab import Tab
from tests.choosing import Set, chosen, recipe_of, viewed

FIXTURE = Path(__file__).with_name("fixtures") / "project_version_1.dbscan"
MAY = "x;y;z;Größe\n0,5;0;1;a\n1,5;0;1;a\n9,5;0;2;b\n10,5;0;2;b\n30;-1;3;c\n".encode("cp1252")
JUNE = b"y,x,z,Gr\xc3\xb6\xc3\x9fe\n0,0.75,1,a\n"
SOURCES = [
    Upload("may.csv", MAY, ReadOptions(missing=("-1",), encoding="cp1252")),
    Upload.of([("june.csv", JUNE), ("july.csv", JUNE.replace(b",", b"\t") + b"1\t5\t2\tb\n")]),
    Upload.of_frame(table_of(pd.DataFrame({"x": [0.5, 1.5, 9], "code": ["01", "02", "03"]}), Options({}))),
    Sample("three_groups"),
    Generated("moons", 50, seed=3),
    Drawn.of([(1, 1), (1.25, 1), (7, 7)]),
]


def saved(dataset):
    return save_project(dataset, recipe_of(dataset))


def worked_on(source, **more):
    tab = Tab()
    tab.dispatch(Several(Open(Dataset.open(source)), Set(eps=1.0, min_points=2, **more)))
    tab.dispatch(Several(Name(np.array([0, 1]), "=née"), Name(np.array([1]), "odd", one_by_one=True)))
    tab.dispatch(SetView(pinned=replace(recipe_of(tab.state.dataset), eps=20.0), picked=1))
    return tab


def opened(data, tab=None):
    tab = tab or Tab()
    tab.dispatch(SetScreen(reading=Reading(Upload("work.dbscan", data))))
    tab.finish_reading(120)
    return tab


def exported(tab):
    return export(tab.wait_for_result(), "csv", tab.state.dataset.names)


def changed(members=(), compression=zipfile.ZIP_DEFLATED, **contents):
    with zipfile.ZipFile(FIXTURE) as old, zipfile.ZipFile(packed := io.BytesIO(), "w", compression) as new:
        parts = {name: old.read(name) for name in old.namelist()}
        parts["dbscan-project.json"] = json.dumps(json.loads(parts["dbscan-project.json"]) | contents)
        for name, data in (parts | dict(members)).items():
            if data is not None:
                new.writestr(name, data)
    return packed.getvalue()


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.table().name)
def test_any_source_comes_back_with_its_work_and_the_same_export(source):
    before = worked_on(source)
    after = opened(saved(old := before.state.dataset))
    new = after.state.dataset
    assert (
        replace(new.source, options=source.options) == source
        if isinstance(source, Upload)
        else new.source == source
    )
    assert (recipe_of(new), new.view, new.view.pinned.eps) == (recipe_of(old), old.view, 20)
    assert new.names.corrected.nonzero()[0].tolist() == [1]
    assert exported(after) == exported(before) and not after.state.has_unexported_names(new)


def test_a_project_of_version_1_opens_in_the_app_in_python_and_on_the_command_line(capsys):
    tab = opened(FIXTURE.read_bytes())
    dataset, found = tab.state.dataset, cluster(FIXTURE)
    assert (dataset.source.data, dataset.view.pinned.eps, dataset.view.picked) == (MAY, 20, 1)
    assert found.labels.tolist() == [0, 0, 1, 1, pd.NA] and found.frame["label"][:2].tolist() == [
        "=née",
        "odd",
    ]
    assert main(["cluster", str(FIXTURE)]) == 0 and capsys.readouterr().out == exported(tab).decode()
    assert cluster(FIXTURE, eps=20).labels.tolist() == [0, 0, 0, 0, pd.NA]
    with pytest.raises(InputError, match="cannot go with a project"):
        cluster(FIXTURE, columns=["x"])
    with pytest.raises(InputError, match="cannot be joined"):
        cluster([FIXTURE, FIXTURE])


def test_the_view_is_kept_but_not_what_the_user_agreed_to():
    dataset = worked_on(SOURCES[0], columns=("x", "y", "z")).state.dataset
    switches = {part.name: not part.default for part in fields(View) if isinstance(part.default, bool)}
    view = replace(dataset.view, kind="pca", axes=(2, 0, 1), colour_by="Größe", listing="Noise", **switches)
    selected = SelectedPoints(np.array([2, 3]), 3)
    new = open_project(
        saved(viewed(replace(dataset, view=view), go_ahead=True, selected=selected))
    ).dataset.view
    assert replace(new, selected=None) == view
    assert (new.selected.points.tolist(), new.selected.anchor) == ([2, 3], 3)


def test_parts_of_a_view_that_cannot_be_used_are_left_at_their_defaults():
    bad = {"kind": "cube", "axes": [], "picked": 99, "colour_by": "absent", "listing": "?", "lasso": 3}
    bad |= {"selected": {"points": [99]}, "pinned": {"eps": 1}, "go_ahead": True, "of_a_later_release": 1}
    assert open_project(changed(view=bad)).dataset.view == View()


def test_the_saved_rows_stand_in_for_a_generator_that_has_changed(monkeypatch):
    before = worked_on(Generated(size=50))
    data = saved(before.state.dataset)
    monkeypatch.setattr(sources, "generate", lambda *_: np.zeros((50, 2)))
    assert exported(opened(data)) == exported(before)


def test_a_project_takes_no_names_from_the_work_on_show_and_keeps_that_work():
    tab = worked_on(SOURCES[0])
    state = opened(save_project(Dataset.open(SOURCES[0]), None), tab).state
    assert [dataset.names.count for dataset in state.explore.present[:2]] == [0, 2]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FIXTURE.read_bytes()[:-40], "damaged or cut off"),
        (lambda: changed({"data/0": None}), "damaged"),
        (lambda: changed({"dbscan-project.json": "[" * 9999}), "damaged"),
        (lambda: changed(compression=zipfile.ZIP_BZIP2), "damaged"),
        (lambda: changed(version=2, more=1), "has version 2"),
        (lambda: changed(names=["one"]), "damaged"),
        (lambda: changed(names=["a\0", "b"]), "damaged"),
        (lambda: changed({"data/0": MAY + b"1;1;1;a\n"}), "names for 5 rows, and its data has 6"),
        (
            lambda: changed(recipe={"version": 1, "space": {"columns": ["q"]}, "eps": 1, "min_points": 2}),
            '"q"',
        ),
        (lambda: changed({"data/0": bytes(2**21)}), "unpacks to more than"),
    ],
)
def test_a_bad_project_is_refused_and_changes_nothing(monkeypatch, make, message):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    tab = worked_on(SOURCES[3])
    before, after = tab.state.explore, opened(make(), tab).state
    assert after.explore is before
    assert "work.dbscan was not loaded" in after.screen.notice and message in after.screen.notice


def test_a_changed_byte_is_noticed_or_does_no_harm():
    data, rng, outcomes = FIXTURE.read_bytes(), random.Random(0), set()
    for index in rng.sample(range(len(data)), 150):
        try:
            dataset, recipe = open_project(
                data[:index] + bytes([data[index] ^ rng.randrange(1, 256)]) + data[index + 1 :]
            )
            outcomes.add((dataset.source.data, recipe, *dataset.names.texts()))
        except InputError:
            outcomes.add("refused")
    assert len(outcomes) == 2 and "refused" in outcomes


def test_files_that_are_uploaded_together_become_one_table():
    table = Upload.of([("may.csv", MAY.decode("cp1252").encode("utf-16")), ("june.csv", JUNE)]).table()
    assert table.frame["x"].tolist() == [0.5, 1.5, 9.5, 10.5, 30, 0.75]
    assert table.frame["file"].tolist() == ["may.csv"] * 5 + ["june.csv"]
    with pytest.raises(InputError, match=r'In "b\.csv": The file is empty'):
        Upload.of([("a.csv", MAY), ("b.csv", b"")]).table()
    with pytest.raises(InputError, match="Open it by itself"):
        Reading(Upload.of([("a.csv", MAY), ("b", FIXTURE.read_bytes())])).read()


def test_a_frame_reaches_the_app_as_cluster_sees_it():
    columns = {
        "x": np.float32([0.1, 0.2, np.nan]),
        "code": ["01", "02", None],
        "grade": pd.Categorical([1, 2, 1]),
        "month": pd.period_range("2024-01", periods=3, freq="M"),
        "time": pd.date_range("2024-01-01", periods=3, tz="Europe/Paris", unit="s"),
        "span": pd.to_timedelta([1, 2, 3], "min"),
        "yes": [True, False, True],
        "vector": [np.arange(40.0), None, np.ones(40)],
        "pair": [[1, 2], [3, 4], [5, 6]],
        "mixed": [1, "a", {}],
    }
    for data in (pd.DataFrame(columns, pd.Index([7, 3, 7], name="id")), np.eye(3), np.eye(40)):
        table = table_of(data, Options({}))
        there = Upload.of_frame(table).table()
        pd.testing.assert_frame_equal(there.frame, table.frame)
        assert there.not_features == table.not_features
        np.testing.assert_equal(there.vectors, table.vectors)


def test_the_command_line_lists_the_groups_of_a_project(tmp_path, capsys):
    dataset = Dataset.open(Upload("teams.csv", b"x,team\n0,a\n1,a\n1,b\n"))
    file = tmp_path / "teams.dbscan"
    file.write_bytes(saved(chosen(dataset, by=("team",), eps=1.0, min_points=2)))
    assert main(["cluster", str(file), "-o", str(tmp_path / "rows.csv"), "--groups", "-"]) == 0
    assert [line[:5] for line in capsys.readouterr().out.splitlines()] == ["group", "a,2,1", "b,1,0"]
