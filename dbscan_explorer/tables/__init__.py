"""Bytes to Table, and Table to bytes."""

from dbscan_explorer.recipe import ReadOptions
from dbscan_explorer.tables.reading import read_table, table_from_frame
from dbscan_explorer.tables.table import Table
from dbscan_explorer.tables.writing import to_csv, to_parquet, to_xlsx, with_columns, write_whole

__all__ = [
    "ReadOptions",
    "Table",
    "read_table",
    "table_from_frame",
    "to_csv",
    "to_parquet",
    "to_xlsx",
    "with_columns",
    "write_whole",
]
