"""Bytes to Table, and Table to bytes."""

from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.frames import table_from_frame
from dbscan_explorer.tables.reading import read_like, read_table
from dbscan_explorer.tables.stacking import stack_tables
from dbscan_explorer.tables.table import Place, Table
from dbscan_explorer.tables.writing import to_csv, to_parquet, with_columns
from dbscan_explorer.tables.xlsx import to_xlsx

__all__ = [
    "Place",
    "ReadOptions",
    "Table",
    "read_like",
    "read_table",
    "stack_tables",
    "table_from_frame",
    "to_csv",
    "to_parquet",
    "to_xlsx",
    "with_columns",
]
