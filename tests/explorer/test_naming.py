from dataclasses import replace

import numpy as np
import pytest

from dbscan_explorer.charts.paint import by_name
from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.exports import file_name
from dbscan_explorer.names import RowNames
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.result import run
from dbscan_explorer.state import history
from dbscan_explorer.state.actions import Exported, Name, Open, Several, Undo, apply
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.history import History
from dbscan_explorer.state.selection import SelectedPoints
from dbscan_explorer.state.state import State
from dbscan_explorer.summary import listings
from dbscan_explorer.tables import read_table

FILE = b"a;b\n1,5;-200\n2,5;6\n3,5;7\n"


def named(rows, *steps):
    state = apply(State(), Open(Dataset.open(Upload("f", b"x\n" + b"1\n" * rows))))
    state = replace(state, explore=History(state.explore.present))
    return apply(state, Several(*(Name(np.array(rows), name) for rows, name in steps)))


def test_undo_goes_back_step_by_step_and_skips_what_changed_nothing():
    state, seen = named(3, ([0, 1], "a"), ([1], " a "), ([1, 2], "b"), ([0], "")), []
    for _ in range(5):
        seen.append(state.dataset.names.texts().tolist())
        state = apply(state, Undo())
    assert seen == [["", "b", "b"], ["a", "b", "b"], ["a", "a", ""], ["", "", ""], ["", "", ""]]


@pytest.mark.parametrize(("rows", "steps"), [(50, 11), (5_000, 1)])
def test_undo_is_bounded_in_bytes_besides_one_step_of_any_size(monkeypatch, rows, steps):
    monkeypatch.setattr(history, "UNDO_BYTES", 1_000)
    state = named(rows, *(([row], "a") for row in range(30)))
    assert len(state.explore.past) == steps
    assert apply(state, Undo()).dataset.names.count == 29


def test_a_name_is_one_line_that_any_file_can_hold():
    names = RowNames.none(2).assign([0], " a\x00\n b\ud800 ").assign([1], "x" * 40_000)
    assert names.column().to_pylist() == ["a b?", "x" * 100]


def test_names_are_unexported_until_these_very_names_are_written():
    state = named(2)
    steps = [
        (Several(), False),
        (Name(np.array([0]), "a"), True),
        (None, False),
        (Name(np.array([1]), "b"), True),
    ]
    for action, unexported in [*steps, (Undo(), False)]:
        state = apply(state, action or Exported(state.dataset.names))
        assert state.has_unexported_names(state.dataset) == unexported


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (Upload("f", FILE, ReadOptions(missing=("-200",))), ["", "mine", ""]),
        (Upload("copy", FILE.replace(b";", b"\t")), ["", "mine", ""]),
        (Upload("longer", FILE + b"4,5;8\n"), ["", "mine", "", ""]),
        (Upload("f", FILE, ReadOptions(header_row=2)), None),
        (Upload("f", FILE.replace(b"2,5", b"9,5")), None),
    ],
)
def test_names_go_only_to_the_same_rows(source, expected):
    opened = [Open(Dataset.open(file)) for file in (Upload("f", FILE), source)]
    state = apply(State(), Several(opened[0], Name(np.array([1]), "mine"), opened[1]))
    assert (state.dataset.names.texts().tolist() if state.dataset.names else None) == expected
    assert state.has_unexported_names(state.dataset) == bool(expected)


def test_a_selected_cluster_is_followed_when_its_number_changes():
    table = read_table(b"x\n0\n3\n10\n11\n")

    def at(eps):
        return run(table, Recipe(Space(("x",)), 2, eps)).clustering

    selection = SelectedPoints.of_cluster(at(1), 0)
    assert [selection.cluster_in(at(eps)) for eps in (0.5, 1, 3, 7)] == [None, 0, 1, 0]
    assert [selection.points_in(at(eps)).tolist() for eps in (0.5, 3, 7)] == [[], [2, 3], [0, 1, 2, 3]]


def test_names_in_use_get_a_colour_in_the_order_they_were_given():
    names = RowNames.none(4).assign([0], "gone").assign([0, 3], "z").assign([1], "a")
    paint = by_name(names, np.arange(4), LIGHT)
    assert paint.codes.tolist() == [1, 2, 0, 1]
    assert [name for name, _ in paint.legend] == ["z", "a", "no name"]


def test_listings_keep_clashing_columns_and_show_times_of_day_as_such():
    table = read_table(b"row,name,at\n7,p,14:30\n8,q,14:31\n9,r,14:32\n90,s,\n")
    result = run(table, Recipe(Space(("row",)), 2, 1))
    names = RowNames.none(4).assign([1], "mine")
    first = listings.members(result, 0, names).rows.to_pylist()[0]
    assert {column: str(value) for column, value in first.items()} == {
        "row_2": "2",
        "name_2": "mine",
        "point_type": "core",
        "row": "8",
        "name": "q",
        "at": "14:31:00",
    }
    assert listings.noise(result, names).rows["at"].to_pylist() == [None]


def test_a_listing_says_when_it_is_cut_short(monkeypatch):
    monkeypatch.setattr(listings, "MOST_ROWS", 2)
    result = run(read_table(b"x\n0\n10\n11\n20\n21\n22\n"), Recipe(Space(("x",)), 1, 1))
    listing = listings.clusters(result, RowNames.none(6))
    assert listing.caption.startswith("3 clusters, the largest first (the first 2).")
    assert listing.rows["cluster"].to_pylist() == [2, 1]


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("penguins.csv", "penguins"),
        ("fixes 2.5.TSV.gz", "fixes-2-5"),
        ('../..\\a"b<c>\r\n\u202e.csv', "a-b-c"),
        ("größe.xlsx", "größe"),
        ("???", "data"),
        ("x" * 300, "x" * 50),
    ],
)
def test_file_names_are_safe(name, stem):
    assert file_name(read_table(b"x\n1\n2\n", name=name), "clusters", "csv") == f"{stem}-clusters.csv"
