"""A result as a file, for the Export page and for `-o` alike."""

from dbscan_explorer.exports.formats import (
    FORMATS,
    ROW_WRITERS,
    as_table,
    clash_sentence,
    export,
    export_rows,
    export_table,
    file_name,
    format_of,
    write_rows,
)

__all__ = [
    "FORMATS",
    "ROW_WRITERS",
    "as_table",
    "clash_sentence",
    "export",
    "export_rows",
    "export_table",
    "file_name",
    "format_of",
    "write_rows",
]
