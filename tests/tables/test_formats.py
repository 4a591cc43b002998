"""Workbooks, ARFF, Parquet and frames, and the limits on each."""

import gzip
import io
import random
import subprocess
import sys
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from dbscan_explorer import limits, read_table
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables import source, table_from_frame, to_csv, to_parquet, to_xlsx

ROWS = [
    ["Survey", "", ""],
    ["", "", ""],
    ["name", "x", "zip"],
    ["NA", 1.234, "01234"],
    ["b", 2, "90210"],
    ["c", 4, "10115"],
]
ROWS.append(["Total", 7.234, ""])
COLUMNS = {"name": ["NA", "b", "c"], "x": [1.234, 2, 4], "zip": ["01234", "90210", "10115"]}
ARFF = rb"""% about
@RELATION test
@attribute 'body mass' numeric
@attribute kind {a, 'b, c'}
@data
1.5, 'b, c'
% between
?,'it\'s'
{0 3}
{1 ?}
"""


def saved(save):
    sink = io.BytesIO()
    save(sink)
    return sink.getvalue()


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def xls(data):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for line, row in enumerate(data):
        for place, cell in enumerate(row):
            sheet.write(line, place, cell)
    return saved(book.save)


def ods(data):
    return saved(lambda sink: pd.DataFrame(data).to_excel(sink, engine="odf", header=False, index=False))


def parquet(**columns):
    return saved(lambda sink: pq.write_table(pa.table(columns), sink))


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_sheets_go_through_the_same_logic_as_text(write):
    table = read_table(write(data=ROWS))
    assert table.frame.to_dict("list") == COLUMNS
    assert table.options.header_row == 3
    assert table.cells["x"].to_pylist() == ["1.234", "2", "4"]


def test_the_sheet_with_the_table_is_chosen_unless_another_is_asked_for():
    data = xlsx(notes=[["what", "version"], ["survey", 2]], empty=[], data=ROWS)
    table = read_table(data)
    assert (table.sheets, table.options.sheet) == (("notes", "empty", "data"), "data")
    assert list(read_table(data, ReadOptions(sheet="notes")).frame) == ["what", "version"]
    with pytest.raises(InputError, match='no sheet "other"'):
        read_table(data, ReadOptions(sheet="other"))


def test_stored_numbers_are_not_subject_to_the_decimal_mark():
    data = xlsx(data=[[], [None, "x", "y"], [None, 1.234, 1.234], [None, "2,5", 2.345]])
    assert read_table(data).frame.to_dict("list") == {"x": [1.234, 2.5], "y": [1.234, 2.345]}


def test_dates_and_times_in_a_sheet():
    frame = read_table(
        xlsx(data=[["d", "t"], [date(2024, 1, 2), time(9, 30)], [datetime(2024, 1, 2, 3), None]])
    ).frame
    assert frame["d"].tolist() == [pd.Timestamp("2024-01-02"), pd.Timestamp("2024-01-02 03:00")]
    assert frame["t"][0] == pd.Timedelta("09:30:00")


def test_arff():
    table = read_table(ARFF)
    assert table.frame.fillna({"body mass": -1, "kind": "-"}).to_dict("list") == {
        "body mass": [1.5, -1, 3, 0],
        "kind": ["b, c", "it's", "a", "-"],
    }
    assert read_table(ARFF, table.options).frame.equals(table.frame)
    with pytest.raises(InputError, match="Line 11 has 3 cells"):
        read_table(ARFF + b"1,a,2\n")


def test_parquet_types():
    table = read_table(
        parquet(
            small=pa.array([0.1, None], pa.float32()),
            money=[Decimal("1.50"), Decimal("2.00")],
            id=[2**60 + 1, None],
            when=pa.array([0, 3600], pa.timestamp("s", "Asia/Tokyo")),
            clock=[time(1), time(2)],
            day=["2024-01-31", None],
            kind=pa.array(["a", "b"]).dictionary_encode(),
            flag=[True, False],
            list=[[1], [2, 3]],
        )
    )
    assert table.frame.iloc[0].tolist() == [
        *(0.1, 1.5, str(2**60 + 1), pd.Timestamp(0), pd.Timedelta(hours=1), pd.Timestamp("2024-01-31")),
        *("a", "true", "[1]", pd.Timestamp("2024-01-31 01:00")),
    ]
    assert to_csv(table, {}).splitlines()[1] == (
        b"0.1,1.50,1152921504606846977,1970-01-01 09:00:00+0900,01:00:00,2024-01-31,a,true,[1]"
    )
    assert pq.read_table(io.BytesIO(to_parquet(table, {})))["list"].to_pylist() == [[1], [2, 3]]
    assert read_table(to_xlsx(table, {})).frame["money"].tolist() == [1.5, 2]


def test_a_frame_becomes_a_table():
    table = table_from_frame(pd.DataFrame({0: [1.5, None], "kind": ["1", "2"]}, index=[7, 8]), "drawn")
    assert table.frame.index.tolist() == [0, 1]
    assert to_csv(table, {}) == b"0,kind\n1.5,1\n,2\n"
    assert table_from_frame(pd.DataFrame({"x": []}), "nothing yet").frame.shape == (0, 1)


def test_paths(tmp_path):
    (tmp_path / "points.xlsx").write_text("x,y\n1,2\n")
    assert read_table(tmp_path / "points.xlsx").name == "points.xlsx"
    for path in (tmp_path, tmp_path / "absent.csv", "a\0.csv"):
        with pytest.raises(InputError, match="cannot be read"):
            read_table(path)


def test_importing_the_package_leaves_pandas_alone():
    code = "import sys, dbscan_explorer; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("limit", "data"),
    [
        ("MAX_FILE_BYTES", b"x\n" + b"1\n" * 200),
        ("MAX_ROWS", b"x\n" + b"1\n" * 200),
        ("MAX_ROWS", parquet(x=range(200))),
        ("MAX_ROWS", xlsx(data=[[1]] * 200)),
        ("MAX_COLUMNS", b"1," * 200 + b"1\n"),
        ("MAX_COLUMNS", xlsx(data=[[1] * 200])),
        ("MAX_UNPACKED_BYTES", gzip.compress(b"1\n" * 200)),
        ("MAX_UNPACKED_BYTES", gzip.compress(b"1\n" * 200) + gzip.compress(b"1\n")),
        ("MAX_UNPACKED_BYTES", xlsx(data=ROWS)),
        ("MAX_UNPACKED_BYTES", parquet(x=["long text"] * 20)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(monkeypatch, limit, data):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match="limit"):
        read_table(data)


def test_a_large_gzip_file_is_read_after_it_is_measured(monkeypatch):
    monkeypatch.setattr(source, "_KEPT_BYTES", 10)
    assert read_table(gzip.compress(b"x\n" + b"1\n" * 50)).frame["x"].tolist() == [1] * 50


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with pytest.raises(InputError, match="column XFD and row 1,048,576"):
        read_table(saved(book.save))


def test_other_files_are_refused():
    def archive(sink):
        with zipfile.ZipFile(sink, "w") as file:
            file.writestr("points.csv", "x\n1\n")

    for data, message in [
        (saved(archive), "zip archive"),
        (gzip.compress(b"x\n1\n" * 50)[:-9], "cut off"),
        (parquet(x=[1])[:-9], "cut off"),
        (b"\x89PNG\r\n\x1a\n" + bytes(100), "not a table"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(data)


PIECES = [
    *",;\t| \"\n\r#%.-:0é\0{}'",
    "\r\n",
    "1,234",
    "1e999",
    "9" * 30,
    "NA",
    "Total",
    "01/02/2024",
    "=1",
    "$",
    "sep=;\n",
]
SEEDS = [
    b'Title\nname,x,when\n,cm,\n"a, b",1.5,2024-01-31 10:00\nc,-2,2024-02-01 11:30\nd,3,\nTotal,2.5,\n',
    b"x;y\r\n1,5;1.234,5\r\n2;7 %\r\n",
    b"# a b\n1  2\n3\t4\n",
    b"x\n1\n",
    ARFF,
    gzip.compress(b"x,y\n1,2\n", mtime=0),
    xlsx(data=ROWS),
    parquet(x=[1.5, 2], t=["a", "b"]),
]


def mutated(generator):
    data = bytearray(generator.choice(SEEDS))
    for _ in range(generator.randint(1, 6)):
        start = generator.randint(0, len(data))
        piece = generator.choice([*PIECES, "", "", "", ""]).encode()
        data[start : start + generator.choice([0, len(piece), 5])] = piece
    return bytes(data)


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_give_a_table_or_a_message(seed):
    generator = random.Random(seed)
    tables = 0
    for _ in range(150):
        data = mutated(generator)
        try:
            table = read_table(data)
        except InputError:
            continue
        tables += 1
        assert table.cells.shape == table.frame.shape and table.frame.columns.is_unique
        assert read_table(data, table.options).frame.equals(table.frame)
        assert to_csv(table, {}) and to_parquet(table, {})
    assert tables > 10
