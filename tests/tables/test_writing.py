"""Exports keep every cell, and let none become a formula."""

import csv
import io
from datetime import datetime, timedelta

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dbscan_explorer import read_table
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables import to_csv, to_parquet, to_xlsx, with_columns, writing, xlsx

TEXT = (
    "id,zip,x,n,price,when,clock,dirty,=note\n"
    '12345678901234567,01234,1.50,1,$5,2024-01-31 10:00,9:30,1,"a, ""b""\nc"\n'
    "12345678901234568,90210,0.30000000000000004,NA,$6,2024-02-01 11:00,9:45,oops,=1+1\n"
    "3,10115,-2,3,-$7,,10:00,3,<r>é</r>\n"
)
ADDED = {"cluster": pa.array([0, None, -1]), "label": pa.array(["@x", None, "b"]).dictionary_encode()}


@pytest.fixture
def table():
    return read_table(TEXT.encode())


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_csv_keeps_cells_as_they_came(table, monkeypatch):
    monkeypatch.setattr(writing, "_ROWS_A_BATCH", 2)
    rows = rows_of(to_csv(table, ADDED).decode())
    assert [row[:-2] for row in rows] == rows_of(TEXT.replace("=", "'="))
    assert [row[-2:] for row in rows] == [["cluster", "label"], ["0", "'@x"], ["", ""], ["-1", "b"]]


@pytest.mark.parametrize(
    "cell", ["=A1", "+A1", "-1+2", "@SUM(A1)", " =A1", "\t=A1", "-2+3+cmd|' /C calc'!A0"]
)
def test_csv_guards_what_looks_like_a_formula(cell):
    table = read_table(f'k;v\n1;"{cell}"\n'.encode())
    assert rows_of(to_csv(table, {}).decode())[1] == ["1", f"'{cell}"]


@pytest.mark.parametrize("cell", ["-1", "-1.5", "-1,234.5", "+2.5e-3", "-5 %", "-inf", "-", " -1.5", "a=b"])
def test_csv_leaves_numbers_alone(cell):
    table = read_table(f"k;v\n1;{cell}\n".encode())
    assert rows_of(to_csv(table, {}).decode())[1] == ["1", cell]


def test_our_columns_give_way_on_a_clash():
    cells, renamed = with_columns(read_table(b"cluster,cluster_2\n1,2\n3,4\n5,6\n"), ADDED)
    assert cells.column_names == ["cluster", "cluster_2", "cluster_3", "label"]
    assert renamed == {"cluster": "cluster_3"}


def test_xlsx_has_numbers_where_nothing_is_lost_and_no_formulas(table):
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(table, ADDED))).active
    assert {name: cells for name, *cells in sheet.iter_cols(values_only=True)} == {
        "id": ["12345678901234567", "12345678901234568", 3],
        "zip": ["01234", "90210", "10115"],
        "x": [1.5, 0.30000000000000004, -2],
        "n": [1, "NA", 3],
        "price": [5, 6, -7],
        "when": [datetime(2024, 1, 31, 10), datetime(2024, 2, 1, 11), None],
        "clock": [timedelta(hours=hours) for hours in (9.5, 9.75, 10)],
        "dirty": [1, "oops", 3],
        "=note": ['a, "b"\nc', "=1+1", "<r>é</r>"],
        "cluster": [0, None, -1],
        "label": ["@x", None, "b"],
    }
    assert not [cell for row in sheet for cell in row if cell.data_type == "f"]
    assert (sheet["C2"].number_format, sheet["E2"].number_format) == ("0.00", '"$"General')


def test_xlsx_refuses_what_a_sheet_cannot_hold(table, monkeypatch):
    with pytest.raises(InputError, match='32,767 characters, and column "t"'):
        to_xlsx(read_table(b"x,t\n1," + b"a" * 32_768), {})
    monkeypatch.setattr(xlsx, "MAX_SHEET_ROWS", 2)
    with pytest.raises(InputError, match="holds 2 rows, and the table has 3"):
        to_xlsx(table, {})


def test_parquet_has_types_where_nothing_is_lost(table):
    written = pq.read_table(io.BytesIO(to_parquet(table, ADDED)))
    assert " ".join(map(str, written.schema.types)) == (
        "int64 string double int64 int64 timestamp[us] duration[us] string string int64 string"
    )
    assert written["id"][1].as_py() == 12345678901234568
    assert written["n"].to_pylist() == [1, None, 3]
    assert written["dirty"].to_pylist() == ["1", "oops", "3"]
    assert written.field("price").metadata == {b"unit": b"$"}


def test_parquet_keeps_zones():
    table = read_table(b"a,b\n2024-01-31T10:00:00Z,2024-01-31T10:00:00+02:00\n")
    types = pq.read_table(io.BytesIO(to_parquet(table, {}))).schema.types
    assert types == [pa.timestamp("us", "UTC"), pa.string()]


def test_csv_for_excel_starts_with_a_byte_order_mark(table):
    assert to_csv(table, ADDED, byte_order_mark=True) == b"\xef\xbb\xbf" + to_csv(table, ADDED)


@pytest.mark.parametrize(
    "data", [b'[{"n": 1, "b": true}, {"n": 2}, {"b": false}]', b"n,b\n1,True\n2,\n,FALSE\n"]
)
def test_booleans_stay_booleans_in_xlsx(data):
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(read_table(data), {}))).active
    assert [(cell.value, cell.data_type) for cell in sheet["B"][1:]] == [
        (True, "b"),
        (None, "n"),
        (False, "b"),
    ]
