"""JSON, GeoJSON, GPX, NumPy arrays, point clouds, instruments' text, and the finer points of the specs."""

import io
import json
import random
import struct
from datetime import datetime

import lzf
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dbscan_explorer import limits, read_table
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables import Place, to_csv, to_parquet, to_xlsx

XY = {"x": [1.5, 3.5, 5.5], "y": [2, 4, 6]}
CLOUD = {"x": [0.1, 1.5], "y": [2.0, -3.25], "z": [4.0, 5.5]}
POINTS = np.array(list(CLOUD.values()), "f4").T
LINES = b"0.1 2 4\n1.5 -3.25 5.5\n"
LIST = b"property list uchar int views\n"
GPX = """<?xml version="1.0" encoding="ISO-8859-1"?>
<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1" xmlns:g="garmin">
<metadata><name>Not a track</name><time>2020-01-01T00:00:00Z</time></metadata>
<wpt lat="48.1" lon="11.5"><name>Café &amp; bar</name></wpt>
<trk><name>Run</name>
<trkseg><trkpt lat="48.2" lon="-11.6"><ele>512.125</ele><time>2024-05-01T10:00:00+02:00</time>
<extensions><g:TrackPointExtension><g:hr>140</g:hr></g:TrackPointExtension></extensions></trkpt></trkseg>
<trkseg><trkpt lat="48.3" lon="11.7"/></trkseg></trk></gpx>""".encode("latin-1")


def saved(save):
    sink = io.BytesIO()
    save(sink)
    return sink.getvalue()


def npy(array):
    return saved(lambda sink: np.save(sink, array))


def columns(data, **more):
    frame = read_table(data, **more).frame
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def ply(storage, body, count=2, before=""):
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    faces = "element face 1\nproperty list uchar int vertex_indices\n"
    header = f"ply\nformat {storage} 1.0\ncomment a\n{before}element vertex {count}\n{properties}{faces}"
    return header.encode() + b"end_header\n" + body


def pcd(storage, body, count=2, fields="x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1"):
    header = f"# .PCD v0.7\nVERSION 0.7\nFIELDS {fields}\nWIDTH {count}\nHEIGHT 1\nPOINTS {count}\n"
    return f"{header}DATA {storage}\n".encode() + body


def compressed(plain):
    packed = lzf.compress(plain, 2 * len(plain))
    return struct.pack("<II", len(packed), len(plain)) + packed


def geojson(*geometries, **more):
    features = [
        {
            "type": "Feature",
            "properties": {"n": n},
            "geometry": each and {"type": each[0], "coordinates": each[1]},
        }
        for n, each in enumerate(geometries)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features, **more}).encode()


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table", "lines"])
def test_json_as_pandas_saves_it(orient):
    options = {"orient": "records", "lines": True} if orient == "lines" else {"orient": orient}
    table = read_table(pd.DataFrame(XY).to_json(**options).encode())
    assert table.frame[["x", "y"]].to_dict("list") == XY
    assert set(table.frame) - {"x", "y", "index"} == table.not_features


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_nested_keys_are_flattened(encoding):
    rows = [
        {"a": {"b": 1, "c": {"d": "é"}}, "n": "1.5", "mixed": 1, "id": 10**30},
        {"a": None, "n": "2.5", "mixed": "two", "tags": ["p", "q"]},
    ]
    text = json.dumps({"count": 2, "links": [{"to": "x"}], "result": {"rows": rows}}, ensure_ascii=False)
    assert columns(text.encode(encoding)) == {
        "a.b": [1, None],
        "a.c.d": ["é", None],
        "n": [1.5, 2.5],
        "mixed": ["1", "two"],
        "id": [str(10**30), None],
        "tags": [None, '["p", "q"]'],
    }


def test_other_shapes_of_json():
    assert columns(b'{"columns": ["a", "a"], "data": [[1, 2]]}') == {"a": [1], "a_2": [2]}
    assert columns(b'{"columns": ["a", "a"], "data": [[1]]}')["data"] == ["[[1]]"]
    assert columns(json.dumps(XY).encode()) == XY
    assert columns(b"[[1, 2], [3, NaN]]") == {"column_1": [1, 3], "column_2": [2, None]}
    assert columns(rb'{"t": "half \ud83d"}') == {"t": ["half ?"]}


def test_geojson_points():
    table = read_table(
        geojson(("Point", [10, 50]), ("LineString", [[0, 0], [1, 1]]), None, ("MultiPoint", [[1, 2], [3, 4]]))
    )
    assert to_csv(table, {}).decode().splitlines() == [
        "n,latitude,longitude,geometry",
        "0,50,10,POINT (10 50)",
        '1,,,"LINESTRING (0 0, 1 1)"',
        "2,,,",
        "3,2,1,POINT (1 2)",
        "3,4,3,POINT (3 4)",
    ]
    assert table.places[0] == Place("centroid latitude", "centroid longitude")
    np.testing.assert_array_equal(table.frame["centroid latitude"], [50, 0.5, np.nan, 2, 4])


def test_projected_geojson_has_x_and_y():
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::27700"}}
    known, unknown = (read_table(geojson(("Point", [530_000, 180_000]), **own)) for own in ({"crs": crs}, {}))
    assert (known.coordinates, unknown.coordinates, unknown.places) == (("x", "y"), ("x", "y"), ())
    assert known.frame.loc[0, ["latitude", "longitude"]].tolist() == pytest.approx([51.504, -0.128], abs=1e-3)


def test_gpx():
    assert columns(GPX) == {
        "latitude": [48.1, 48.2, 48.3],
        "longitude": [11.5, -11.6, 11.7],
        "name": ["Café & bar", None, None],
        "kind": ["waypoint", "track", "track"],
        "ele": [None, 512.125, None],
        "time": [None, pd.Timestamp("2024-05-01 08:00"), None],
        "hr": [None, 140, None],
        "track": [None, "Run", "Run"],
        "segment": [None, 1, 2],
    }
    assert read_table(GPX).units == {"ele": "m"}


@pytest.mark.parametrize(
    ("declared", "encoding"), [("UTF-16", "utf-16"), ("utf-16", "utf-8"), ("GB18030", "gb18030")]
)
def test_gpx_in_other_encodings_and_padded(declared, encoding):
    data = GPX.decode("latin-1").replace("ISO-8859-1", declared).encode(encoding)
    assert columns(data + bytes(100)) == columns(GPX)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["x,y\n1.5,2\n3.5,4\n5.5,6", json.dumps(XY)])
def test_text_that_is_padded_with_nuls(text, encoding):
    assert columns(text.encode(encoding) + bytes(500)) == columns(text.encode(encoding)) == XY


@pytest.mark.parametrize("wrap", ["// saved today\n{}", "/* saved\ntoday */ {}", "```json\n{}\n```\n"])
def test_json_below_a_comment_or_in_a_code_block(wrap):
    assert columns(wrap.format(json.dumps(XY, indent=1)).encode()) == XY


def test_geojson_in_a_newer_system_of_degrees_or_with_an_infinity():
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::7844"}}
    for data in (geojson(("Point", [150, -33]), crs=crs), geojson(("Point", [1, 2]), ("Point", [np.inf, 2]))):
        assert read_table(data).places == (Place("latitude", "longitude"),)


@pytest.mark.parametrize(
    "point", [struct.pack("<BIdd", 1, 1, 10, 20), struct.pack(">BIdd", 0, 1, 10, 20), {"x": 10.0, "y": 20.0}]
)
@pytest.mark.parametrize(
    ("kind", "axes"), [("GeographicCRS", ["longitude", "latitude"]), ("ProjectedCRS", ["x", "y"])]
)
def test_geoparquet(point, kind, axes):
    about = {"geo": json.dumps({"columns": {"geometry": {"crs": {"type": kind}}}})}
    data = saved(lambda sink: pq.write_table(pa.table({"geometry": [point]}, metadata=about), sink))
    assert read_table(data).frame[axes].to_numpy().tolist() == [[10, 20]]


def test_a_record_array_of_many_columns():
    assert len(columns(npy(np.zeros(1, [(f"a long name {index}", "f8") for index in range(400)])))) == 400


def test_arff_with_tabs_escapes_and_commas_in_quotes():
    head = b"@relation r\n@attribute t {'a, b',c}\n@attribute n numeric\n@data\n"
    assert columns(head + b"'a, b'\t1\nc\t2\n") == {"t": ["a, b", "c"], "n": [1, 2]}
    assert columns(head + b"{1 1}\n{0 c}\n") == {"t": ["a, b", "c"], "n": [1, 0]}
    assert columns(head + rb"'a\nb\tc\\n',1")["t"] == ["a\nb\tc\\n"]


def test_npy():
    table = read_table(npy(np.asfortranarray(POINTS.astype(">f4"))))
    assert list(table.frame.to_dict("list").values()) == list(CLOUD.values())
    assert table.coordinates == ("column_1", "column_2", "column_3")
    assert not read_table(npy(np.random.default_rng(0).random((9, 4)))).coordinates
    assert columns(npy(np.arange(2))) == {"column_1": [0, 1]}
    record = np.array([(1, "a", "2024-01")], [("n", "u2"), ("t", "U3"), ("when", "M8[M]")])
    assert columns(npy(record)) == {"n": [1], "t": ["a"], "when": [pd.Timestamp("2024-01-01")]}


CLOUDS = [
    ply("ascii", LINES + b"3 0 1 0\n"),
    ply("ascii", b"7\n" + LINES + b"3 0 1 0\n", before="element camera 1\nproperty int f\n").replace(
        b"\n", b"\r\n"
    ),
    ply("binary_little_endian", b"\n" + POINTS.tobytes(), before="element camera 1\nproperty uint8 f\n"),
    ply("binary_big_endian", POINTS.astype(">f4").tobytes() + b"\0"),
    pcd("ascii", LINES + b"\n"),
    pcd("binary", POINTS.tobytes()),
    pcd(
        "binary",
        np.c_[POINTS, POINTS[:, 0]].tobytes(),
        fields="x y z _\nSIZE 4 4 4 1\nTYPE F F F U\nCOUNT 1 1 1 4",
    ),
    pcd("binary_compressed", compressed(POINTS.T.tobytes())),
    b"//x y z\n2\n" + LINES,
    b"2\r" + LINES.replace(b"\n", b"\r"),
    ply("ascii", LINES.replace(b"\n", b"\n\n") + b"3 0 1 0\n").replace(b"ply\n", b"ply\nobj_info a\n"),
    ply("ascii", b"0.1 2 7 8 2 4\n1.5 0 -3.25 5.5\n").replace(b"float x\n", b"float x\n" + LIST),
    ply("binary_big_endian", struct.pack(">fB2i3fB2f", 0.1, 2, 7, 8, 2, 4, 1.5, 0, -3.25, 5.5)).replace(
        b"float x\n", b"float x\n" + LIST
    ),
    ply("binary_little_endian", b"\1four" + POINTS.tobytes(), before="element edge 1\n" + LIST.decode()),
    ply("binary_little_endian", b"", before="element camera 1\nproperty uint8 f\n").replace(b"\n", b"\r")
    + (b"\n" + POINTS.tobytes()),
    pcd("ascii", LINES + bytes(9), fields="x y z # a remark\n# another\nSIZE 4 4 4\nTYPE F F F"),
    b"COLUMNS x y z\nPOINTS 2\nDATA ascii\n" + LINES,
]


@pytest.mark.parametrize("data", CLOUDS, ids=range(len(CLOUDS)))
def test_point_clouds(data):
    table = read_table(data)
    assert list(table.frame.to_dict("list").values()) == list(CLOUD.values())
    assert table.coordinates == tuple(table.frame)


def test_pts_with_two_scans():
    table = read_table((b"2\n" + LINES) * 2)
    assert table.frame["column_1"].tolist() == [0.1, 1.5] * 2
    assert table.coordinates == ("column_1", "column_2", "column_3")


def test_when_text_without_names_is_a_point_cloud():
    labelled = b"0.5 1.5 1\n2.5 3.5 2\n"
    assert read_table(labelled, name="scan.xyz").coordinates == ("column_1", "column_2", "column_3")
    assert not read_table(labelled, name="shapes.txt").coordinates
    assert not read_table(b"0.5,1.5,7.5\n2.5,3.5,2.5\n").coordinates


@pytest.mark.parametrize("separator", ["\t", ",", " "])
@pytest.mark.parametrize("lines", [3, 40, 500])
@pytest.mark.parametrize("setting", ["Setting{} = 5", "Pixel size {} : 0.1 µm", "Gain{}\t3", "Gain{},3"])
def test_an_instruments_preamble_and_footer(setting, lines, separator):
    settings = "".join(setting.format(number) + "\n" for number in range(lines))
    rows = "x,y,z\n" + "".join(f"{row}.5,{row % 7},{row % 5}\n" for row in range(12))
    rows = rows.replace(",", separator)
    for text in (f"[Setup]\n{settings}\n{rows}", f"{rows}\n{settings}", f"{rows}\0\r\r\n{settings}"):
        table = read_table(text.encode())
        assert table.frame["x"].tolist() == [row + 0.5 for row in range(12)]
        assert "left out" in table.summary
        assert read_table(text.encode(), table.options).frame.equals(table.frame)


@pytest.mark.parametrize("label", ["A", "id=", "id: a"])
def test_rows_that_start_with_a_word_are_no_settings(label):
    worded, numbered = ("".join(f"{start}{row},1,2\n" for row in range(30)) for start in (label, ""))
    for rows in (worded + numbered, numbered + worded, f"{numbered}\n{worded}"):
        assert len(read_table(f"id,x,y\n{rows}".encode()).frame) == 60


def test_names_in_brackets_are_no_json():
    assert list(read_table(b"[1/s],[2] x\n1,2\n").frame) == ["[1/s]", "[2] x"]


def test_arff_by_its_declarations():
    table = read_table(
        b"@relation r\n@attribute n integer % a count\n@attribute class {1, 2}\n@attribute t string\n"
        b'@attribute d date "dd/MM/yyyy"\n@attribute date numeric\n@data\n'
        b"007,1,'5 %',01/02/2024,45000, {2.5} % first\n8,2,Total,02/02/2024,45001%second\n"
        b"{0 9, 2 NA, 3 ?}, {3}\n"
    )
    assert table.frame.drop(columns="d").to_dict("list") == {
        "n": [7, 8, 9],
        "class": ["1", "2", "1"],
        "t": ["5 %", "Total", "NA"],
        "date": [45000, 45001, 0],
        "weight": [2.5, 1, 3],
    }
    assert table.frame["d"][0] == pd.Timestamp("2024-02-01")
    assert (table.weights, table.not_features) == ("weight", {"weight"})


def test_parquet_int96_periods_and_extreme_dates():
    old = pa.table({"t": pa.array([datetime(1, 1, 1), datetime(9999, 12, 31)], pa.timestamp("us"))})
    data = saved(
        lambda sink: pq.write_table(old, sink, use_deprecated_int96_timestamps=True, store_schema=False)
    )
    assert read_table(data).frame["t"].dt.year.tolist() == [1, 9999]

    table = read_table(pd.DataFrame({"p": pd.PeriodIndex(["2024-02", None], freq="M"), "n": 1}).to_parquet())
    assert table.frame["p"][0] == pd.Timestamp("2024-02-01")
    assert to_csv(table, {}) == b"p,n\n2024-02,1\n,1\n"

    far = pa.table(
        {
            "t": pa.array([0, 2**62], pa.timestamp("ms", "Asia/Tokyo")),
            "d": pa.array([0, 2**31 - 1], pa.date32()),
        }
    )
    table = read_table(saved(lambda sink: pq.write_table(far, sink)))
    assert table.frame.isna().to_numpy().tolist() == [[False, False], [True, True]]
    assert "1 date outside the years 1 to 9999" in table.summary
    assert pq.read_table(io.BytesIO(to_parquet(table, {}))).equals(far)
    assert len(read_table(to_xlsx(table, {})).frame) == len(to_csv(table, {}).splitlines()) - 1 == 2


def test_a_stored_index_is_no_feature():
    frame = pd.DataFrame(XY, index=[7, 3, 9])
    assert read_table(frame.to_parquet()).not_features == {"__index_level_0__"}
    assert read_table(frame.rename_axis("key").to_parquet()).not_features == {"key"}
    assert read_table(frame.to_csv().encode()).not_features == {"column_1"}
    assert read_table(b"Unnamed: 0,x\n0,1\n1,5\n").not_features == {"Unnamed: 0"}
    assert not read_table(frame.to_csv(header=False).encode()).not_features


def test_units_in_names():
    names = "x [nm],Easting (m),Centroid X µm,flow (m3/s),CO(GT),f(t),v[0],Name (s),h（cm）"
    assert read_table(f"{names}\n1,2,3,4,5,6,7,a,8\n".encode()).units == {
        "h（cm）": "cm",
        "x [nm]": "nm",
        "Easting (m)": "m",
        "Centroid X µm": "µm",
        "flow (m3/s)": "m3/s",
    }


REFUSED = [
    (b"[" * 100_000 + b"1" + b"]" * 100_000, "nested deeper"),
    (b'{"a":' * 40 + b"1" + b"}" * 40, "nested deeper"),
    (b'[{"a":' + b"[" * 40 + b"1" + b"]" * 40 + b"}]", "nested deeper"),
    (b"<gpx>" + b"<a>" * 40, "nested deeper"),
    (b'{"a": 1}\n{"a": ', "line 2"),
    (b"[]", "no rows"),
    (geojson(None), "no points"),
    (geojson(("Point", ["a", "b"])), "not well formed"),
    (b'<!DOCTYPE gpx [<!ENTITY a "b">]><gpx><wpt lat="1" lon="2"><name>&a;</name></wpt></gpx>', "entities"),
    (GPX[:-20], "cut off"),
    (npy(np.array([{}])), "pickled"),
    (npy(np.zeros((2, 2, 2))), "shape"),
    (npy(np.zeros(2, complex)), "real numbers"),
    (npy(POINTS)[:-1], "cut off"),
    (ply("ascii", LINES, count=3), "cut off"),
    (ply("ascii", b"\xff" + LINES), "declared as text"),
    (ply("binary_little_endian", b"", count=10**12), "limit"),
    (pcd("binary", POINTS.tobytes()[:-1]), "cut off"),
    (pcd("binary_compressed", compressed(POINTS.tobytes())[:-3]), "cut off"),
    (pcd("ascii", b"1 2 3\n4 5\n6 7 8\n"), "Line 12 has 2 cells"),
]


@pytest.mark.parametrize(("data", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data)


SAMPLES = [GPX, geojson(("Point", [1, 2]), ("Point", [3, 4])), b'{"a": {"b": 1}, "c": [1, 2]}\n' * 2]
SAMPLES += [npy(POINTS), *CLOUDS]


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS"])
@pytest.mark.parametrize("data", SAMPLES, ids=range(len(SAMPLES)))
def test_the_limits_hold_for_each_format(monkeypatch, limit, data):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="limit"):
        read_table(data)


def test_damaged_files_give_a_table_or_a_message():
    generator, tables = random.Random(0), 0
    for _ in range(400):
        data = bytearray(generator.choice(SAMPLES))
        start = generator.randrange(len(data))
        piece = generator.choice([b"", b"0", b"-1", b"9" * 20, b"\xff", b"\n", b" ", b"[]", b"null", b'"'])
        data[start : start + generator.choice([0, 1, 4])] = piece
        try:
            table = read_table(bytes(data))
        except InputError:
            continue
        tables += 1
        assert to_csv(table, {}) and to_parquet(table, {})
    assert tables > 20
