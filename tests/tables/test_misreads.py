"""Files that could be read wrongly without a word: each is read rightly, or refused."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from dbscan_explorer import cluster, read_table
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export
from dbscan_explorer.recipe_file import from_json, to_json
from dbscan_explorer.snippets import snippet
from dbscan_explorer.tables import ReadOptions, stack_tables, to_csv, to_xlsx
from dbscan_explorer.tables.writing import apostrophe_sentence

PREAMBLE = "Track of a walk\nWGS 84\nAltitude is in Feet\nReserved 3\n0,2,255,A walk,0,0,2,8421376\n0\n"
FIX = "48.10{0},11.50{0},0,150,45000.1{0},2023-03-15,02:2{0}:00"
TRACK = '<trk><name>Walk</name><trkseg><trkpt lat="1" lon="2"/></trkseg></trk>'


def text(head, row, rows=8):
    return (head + "".join(row.format(number) + "\n" for number in range(1, rows + 1))).encode()


def as_released(recipe):
    content = json.loads(to_json(recipe))
    del content["space"]["exact_groups"], content["reading"]["older_rules"], content["reading"]["skip_lines"]
    return from_json(json.dumps(content))


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ('"","X","geometry"\n', '"{0}",1{0}.5,c(1{0}.5, 70.5)'),
        ('"a","X","geometry"\n', '"{0}",1{0}.5,c(1{0}.5, 70.5)'),
        ("city,x,y\n", "c{0},1.5,2.5,3"),
        ("id\tx\ty\n", "{0}\t1.5\t2.5\tok"),
    ],
)
def test_names_never_shift(head, row):
    with pytest.raises(InputError, match="which column lacks one"):
        read_table(text(head, row))


def test_row_names_as_r_writes_them():
    assert read_table(text('"id","x"\n', '"{0}",7{0},1.5')).frame["id"][0] == 71


@pytest.mark.parametrize("rows", [3, 9])
@pytest.mark.parametrize("head", [PREAMBLE, "Logger 7\n100\n", "Lake\nSite, north\nDepth in m\n"])
def test_a_preamble_without_names(head, rows):
    frame = read_table(text(head, FIX, rows)).frame
    assert (len(frame), frame["column_1"][0]) == (rows, 48.101)


def test_lines_to_skip_overrule():
    data = text('Say "when\n1,2\n3,4\n', "{0},5")
    assert read_table(data, ReadOptions(skip_lines=2)).frame["column_1"].tolist()[:2] == [3, 1]
    assert list(read_table(text("1,2\n3,4\nx,y\n", "{0},5"), ReadOptions(skip_lines=2)).frame) == ["x", "y"]
    sheet = to_xlsx(read_table(text("x,y\n", "{0},5")), {})
    assert read_table(sheet, ReadOptions(skip_lines=7)).frame["column_1"].tolist() == [7, 8]
    for lines, message in ((5, "Line 6 has 1 cell"), (99, "no rows"), (-1, "lines to skip")):
        with pytest.raises(InputError, match=message):
            read_table(text(PREAMBLE, FIX), ReadOptions(skip_lines=lines))


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("geom", "SRID=3857;POINT({0}000 2000)"),
        ("id,geom", "{0},SRID=3857;POINT(1 2)"),
        ("a,b", "x{0},red;{0}"),
    ],
)
def test_a_semicolon_within_a_cell(head, row):
    cells = read_table(text(f"{head}\n", row, 40)).cells
    assert cells.to_pylist()[0] == dict(zip(head.split(","), row.format(1).split(","), strict=True))


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1254", "İstanbul Şişli Muğla Ağrı"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("cp1257", "Rīga Liepāja Šiauliai Klaipėda"),
        ("big5", "臺北市 高雄市 臺中市 花蓮縣"),
    ],
)
def test_other_alphabets_are_read_and_shown(encoding, towns):
    table = read_table(
        ("town,x\n" + "".join(f"{town},1.5\n" for town in towns.split() * 10)).encode(encoding)
    )
    assert table.frame["town"].tolist() == towns.split() * 10
    assert f'(as in "{towns.split()[0]}")' in table.summary


def test_the_first_accent_far_down_a_file():
    data = "town,x\n" + "Basel,1.5\n" * 30_000 + "Zürich,2.5\n"
    assert read_table(data.encode()).frame["town"].iat[-1] == "Zürich"


def test_views_within_nested_columns():
    words = pa.string_view()
    cells = {
        "x": [0.0, 0.1],
        "tags": pa.array([["a"], []], pa.large_list(words)),
        "record": pa.array([{"a": "b"}] * 2, pa.struct({"a": words})),
        "raw": pa.array([b"1"] * 2, pa.binary_view()),
    }
    found = cluster(pa.table(cells), eps=1, min_points=2)
    assert found.frame["record"][0] == {"a": "b"} and found.figure().data


def test_a_big_endian_frame():
    frame = pd.DataFrame({"x": np.array([0, 0.1, 5], ">f8"), "y": np.array([1, 1, 9], ">i4")})
    assert cluster(frame, eps=1, min_points=2).labels.tolist() == [0, 0, -1]


def test_sparse_dates():
    data = (
        b"@relation r\n@attribute d date yyyy-MM-dd\n@attribute x real\n@data\n{0 2024-01-02}\n{1 4}\n{1 5}\n"
    )
    assert read_table(data).frame["d"].tolist() == [pd.Timestamp("2024-01-02"), pd.NaT, pd.NaT]


def test_tracks_of_one_name_are_apart_except_in_a_released_recipe(tmp_path):
    (path := tmp_path / "a.gpx").write_text(f"<gpx>{TRACK * 2}</gpx>")
    found = cluster(path, by="track", eps="1m", min_points=1)
    assert found.frame["track"].tolist() == ["Walk", "Walk_2"]
    released = cluster(path, recipe=as_released(found.recipe))
    assert released.labels.tolist() == [0, 0]
    assert '"--older-rules"' in snippet(released.result, "r") and "older" not in snippet(found.result, "r")
    assert cluster(path, by="track", eps="1m", min_points=1, older_rules=True).labels.tolist() == [0, 0]


def test_spaces_make_no_groups_except_in_a_released_recipe():
    frame = pd.DataFrame({"x": 0.0, "van": ["van 1", "van 1 ", "van\u00a01", "Van 1", "\u00a0"]})
    found = cluster(frame, by="van", eps=1, min_points=2)
    assert found.frame["point_type"].tolist() == ["core"] * 3 + ["noise", "skipped"]
    assert '"van 1" and "Van 1" in "van" differ only in case, and are separate groups.' in found.notes
    assert cluster(frame, recipe=as_released(found.recipe)).labels.tolist() == [-1] * 5


@pytest.mark.parametrize("joint", ":_")
def test_numbered_axes_are_coordinates(joint):
    axes = tuple(f"Points{joint}{axis}" for axis in range(3))
    frame = pd.DataFrame(np.random.default_rng(0).random((30, 4)), columns=["pressure", *axes])
    assert cluster(frame, eps=1).recipe.space.columns == axes


def test_apostrophes_are_counted_or_left_out():
    result = cluster(pd.DataFrame({"x": [0, -1], "who": ["@ann", "+44 20"]}), eps=1, min_points=2).result
    assert "before 2 cells" in apostrophe_sentence(result.features.table, {})
    assert export(result, "csv", verbatim=True).split(b"\n")[1:3] == [b"0,@ann,0,core", b"-1,+44 20,0,core"]


def test_decimal_commas_are_written_as_a_spreadsheet_reads_them():
    table, added = read_table(b"a;b;c\n1.234,50;1.000;x,y\n-0,125;2;1.5\n"), {"s": pa.array([0.5, 1])}
    assert to_csv(table, added) == b'a,b,c,s\n1234.50,1000,"x,y",0.5\n-0.125,2,1.5,1\n'
    assert (
        to_csv(table, added, byte_order_mark=True)[3:] == b"a;b;c;s\n1234,50;1000;x,y;0,5\n-0,125;2;1.5;1\n"
    )
    assert to_csv(table, {}, verbatim=True) == b'a,b,c\n"1.234,50",1.000,"x,y"\n"-0,125",2,1.5\n'
    assert to_csv(read_table(b"a;b\n1,5;2\n", ReadOptions(older_rules=True)), {}) == b'a,b\n"1,5",2\n'
    tables = [read_table(b"a;b\n1,5;1\n", name="m"), read_table(b"a,b\n2.000,1\n", name="n")]
    assert to_csv(stack_tables(tables), {}) == b"a,b,file\n1.5,1,m\n2.000,1,n\n"
