"""Reading and writing when memory, room or the user's patience runs out."""

import gzip
import io
import struct
import tempfile
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
import xlwt

from dbscan_core.parallel import Cancelled, Watcher, watching
from dbscan_explorer import limits, read_table
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables import ReadOptions, splitting, to_csv, to_parquet, to_xlsx, xlsx

SMALL = b"x,y\n1,2\n3,4\n"


def one_text_in_each_row(rows):
    with xlsxwriter.Workbook(sink := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet().write_column(0, 0, ["name", *["a" * 30_000] * rows])
    return sink.getvalue()


def zipped(parts):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return sink.getvalue()


def xls_with_one_text(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    # The second text runs on through several records, and the third is found only past it.
    for row, text in enumerate(["name", "б" * 9000, *["a" * 30_000] * rows]):
        sheet.write(row, 0, text)
    book.save(sink := io.BytesIO())
    return sink.getvalue()


def xlsb_with_one_text(rows, step=1):
    def record(kind, body=b""):
        size = [len(body) & 127 | 128, len(body) >> 7 & 127 | 128, len(body) >> 14]
        return bytes(([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + size) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    forms = [record(7, bytes(12)), record(18, bytes(8))]  # with its column, and without
    cells = (record(0, struct.pack("<I21x", row * step)) + forms[row % 2] for row in range(rows + 1))
    sheet = [record(129), record(148, bytes(16)), record(145), *cells, record(146), record(130)]
    strings = record(159, struct.pack("<II", 1, 1)) + record(19, b"\0" + wide("a" * 15_000))
    listed = record(156, bytes(8) + wide("r1") + wide("data")) + record(144) + record(157) + record(132)
    link = '<Relationships><Relationship Id="r1" Type="{}" Target="{}"/></Relationships>'.format
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    return zipped(
        {
            "_rels/.rels": link(kind + "officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": listed,
            "xl/_rels/workbook.bin.rels": link(kind + "worksheet", "worksheets/sheet1.bin"),
            "xl/sharedStrings.bin": strings,
            "xl/worksheets/sheet1.bin": b"".join(sheet),
        }
    )


def ods_with_one_text(rows, text="a" * 30_000, columns=1):
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'.format
    cell = '<table:table-cell table:number-columns-repeated="{}" office:value-type="string">'.format
    end = "</text:p></table:table-cell>"
    body = row(1, f"{cell(1)}<text:p>name{end}") + row(rows, f"{cell(columns)}<text:p>{text}{end}")
    # LibreOffice fills a sheet up with empty cells, which cost nothing.
    body += row(1_000_000 - rows, '<table:table-cell table:number-columns-repeated="1024"/>')
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<document><table:table table:name="a">{body}</table:table></document>',
        }
    )


def cancelled():
    watcher = Watcher()
    watcher.cancel()
    return watching(watcher)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(b"x\n" + b"1.000000\n" * 200_000),
        lambda: b"1,1,1,1\n" * 30_000,
        lambda: one_text_in_each_row(100),
        lambda: pd.DataFrame({"t": ["a" * 30_000] * 100}).to_parquet(),
        lambda: pd.DataFrame({"v": [np.zeros(4000)] * 100}).to_parquet(),
        lambda: b"[" + b'{"a":1},' * 10_000 + b"{}]",
    ],
    ids=["gzip", "short cells", "shared strings", "Parquet text", "Parquet lists", "JSON"],
)
def test_the_unpacked_size_counts_against_the_allowance(make):
    data = make()
    with limits.memory_allowance(2**20):
        assert len(read_table(SMALL).frame) == 2
        with pytest.raises(InputError, match="more than the 1 MB of memory"):
            read_table(data)
    assert len(read_table(data).frame) >= 100


@pytest.mark.parametrize(
    "make", [one_text_in_each_row, xls_with_one_text, xlsb_with_one_text, ods_with_one_text]
)
def test_shared_strings_count_against_the_limit_where_they_are_used(monkeypatch, make):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more"):
        read_table(make(40))
    assert len(read_table(make(25), ReadOptions(header_row=0)).frame) >= 25


def test_a_small_workbook_cannot_span_more_than_fits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    for data, message in [
        (xlsb_with_one_text(1, step=50_000), "column A and row 50,001"),
        (ods_with_one_text(1, '<text:s text:c="2000000"/>'), "unpacks to more"),
        (ods_with_one_text(1000, "a", columns=1000), "unpacks to more"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(data)


def test_a_cut_gzip_is_damaged_whatever_its_last_bytes_say(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    data = gzip.compress(b"x\n" + b"1234\n" * 100, compresslevel=0)[:300] + (50_000).to_bytes(4, "little")
    with pytest.raises(InputError, match="damaged or cut off"):
        read_table(data)


@pytest.mark.parametrize(
    "cell", [b"a" * 2_200_000, b'"' + b"some, words\n" * 200_000 + b'"'], ids=["one", "lines"]
)
def test_a_huge_cell_in_the_first_row(cell):
    assert read_table(b"x,t,y\n1," + cell + b",2\n3,b,4\n").frame["y"].tolist() == [2, 4]


def test_lines_keep_their_numbers_across_blocks(monkeypatch):
    monkeypatch.setattr(splitting, "_BLOCK_BYTES", 64)
    with pytest.raises(InputError, match="Line 402 has 1 cell"):
        read_table(b"x,y\n" + b"1,2\n" * 400 + b"3\n" + b"1,2\n" * 400)


@pytest.mark.parametrize(
    "data", [SMALL, gzip.compress(SMALL), one_text_in_each_row(1)], ids=["csv", "gz", "xlsx"]
)
def test_reading_can_be_cancelled(data):
    with cancelled(), pytest.raises(Cancelled):
        read_table(data)


@pytest.mark.parametrize("write", [to_csv, to_parquet, to_xlsx])
def test_writing_can_be_cancelled(write):
    table = read_table(SMALL)
    with cancelled(), pytest.raises(Cancelled):
        write(table, {})


@pytest.mark.parametrize(
    ("fault", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(27, "File too large"), InputError)]
)
def test_a_failed_excel_export_leaves_no_temporary_file(monkeypatch, tmp_path, fault, seen):
    def fail(*_):
        assert list(tmp_path.iterdir())
        raise fault

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(xlsx, "_write_cell", fail)
    with pytest.raises(seen):
        to_xlsx(read_table(SMALL), {})
    assert not list(tmp_path.iterdir())


def test_a_year_past_9999_goes_to_excel_as_text():
    table = read_table(b"n,t\n1,9999-12-31 24:00\n2,2024-01-31 10:00\n")
    assert read_table(to_xlsx(table, {})).cells["t"][0].as_py() == "9999-12-31 24:00"
