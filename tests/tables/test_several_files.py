"""A second file is read as the first was, and files with the same columns are stacked."""

import io

import pandas as pd
import pytest

from dbscan_explorer.errors import InputError
from dbscan_explorer.tables import ReadOptions, read_like, read_table, stack_tables, to_csv

GERMAN = read_table(b"day;kg\n31/01/2024;1,5\n01/02/2024;-200\n", ReadOptions(missing=("-200",)), "first.csv")


def workbook(**sheets):
    with pd.ExcelWriter(sink := io.BytesIO(), engine="openpyxl") as book:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
    return sink.getvalue()


@pytest.mark.parametrize("cell", ["1,250", "1.250"])
def test_the_first_file_settles_what_is_ambiguous(cell):
    table = read_like(f"day;kg\n03/04/2024;{cell}\n05/04/2024;-200\n".encode(), GERMAN)
    assert table.frame["day"][0] == pd.Timestamp("2024-04-03")
    assert table.frame["kg"].dropna().tolist() == [1.25 if "," in cell else 1250]
    assert 'the missing-value codes, decimal mark and date order as in "first.csv"' in table.summary


@pytest.mark.parametrize("text", ["day;kg\n04/13/2024;1.25\n", "day,kg\n04/13/2024,1.250\n"])
def test_what_is_plainly_different_is_read_as_it_is(text):
    table = read_like(text.encode(), GERMAN)
    assert table.frame.iloc[0].tolist() == [pd.Timestamp("2024-04-13"), 1.25]
    assert "decimal mark" not in table.summary and "date order" not in table.summary


def test_a_first_file_without_a_decimal_mark_settles_none():
    with pytest.raises(InputError, match="Set the decimal mark"):
        read_like(b"t;kg\na;1,250\n", read_table(b"t;kg\na;1\nb;2\n"))


def test_the_sheet_carries_over_where_there_is_one_of_that_name():
    data = workbook(old={"x": range(30)}, new={"x": [7, 8]})
    first = read_table(data, ReadOptions(sheet="new"), "first.xlsx")
    table = read_like(data, first)
    assert table.frame["x"].tolist() == [7, 8]
    assert 'the sheet as in "first.xlsx"' in table.summary
    assert len(read_like(data, first, ReadOptions(sheet="old")).frame) == 30
    for other in (workbook(other={"x": [1, 2]}), b"x\n1\n2\n"):
        assert read_like(other, first).frame["x"].tolist() == [1, 2]


def test_the_header_row_carries_over_if_it_brings_back_the_columns():
    first = read_table(b"10,20\n1,2\n", ReadOptions(header_row=1))
    assert read_like(b"10,20\n3,4\n", first).frame.to_dict("list") == {"10": [3], "20": [4]}


def test_the_order_within_a_pair_carries_over():
    first = read_table(b'n,location\n1,"-122.4, 37.8"\n')
    assert read_like(b'n,location\n1,"-74.0, 40.7"\n', first).frame["latitude"].tolist() == [40.7]


def test_stacked_tables_keep_each_files_cells():
    table = stack_tables(
        [
            read_table(b"x;file;at\n1,50;a;POINT (1 2)\n", name="m.csv"),
            read_table(
                pd.DataFrame({"at": ["POINT (3 4)"], "file": [None], "x": [2]}).to_parquet(), name="m.csv"
            ),
        ]
    )
    assert to_csv(table, {}) == b"x,file,at,file_2\n1.50,a,POINT (1 2),m.csv\n2,,POINT (3 4),m.csv_2\n"
    assert table.frame[["x", "latitude"]].to_dict("list") == {"x": [1.5, 2], "latitude": [2, 4]}
    assert table.file_column == "file_2"
    assert table.summary.startswith("2 rows × 4 columns: 2 files")


def test_a_column_of_numbers_in_one_file_and_text_in_another_is_text():
    table = stack_tables([read_table(b"x,id\n1,10\n", name="a"), read_table(b"x,id\n2,B7\n", name="b")])
    assert table.frame["id"].tolist() == ["10", "B7"]
    assert 'numbers in "a" and text in "b"' in table.notes["id"]


@pytest.mark.parametrize(
    ("other", "message"),
    [(b"x,z\n1 kg,2\n", '"b" lacks "y" and also has "z"'), (b"x,y\n1 lb,2\n", 'in kg in "a", and in lb')],
)
def test_tables_that_differ_are_not_stacked(other, message):
    with pytest.raises(InputError, match=message):
        stack_tables([read_table(b"x,y\n1 kg,2\n", name="a"), read_table(other, name="b")])
