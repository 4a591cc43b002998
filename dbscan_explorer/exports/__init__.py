"""A result as a file, for the Export page and for `-o` alike."""

from dbscan_explorer.exports.formats import (
    FORMATS,
    ROW_WRITERS,
    clash_sentence,
    export,
    export_table,
    file_name,
)

__all__ = ["FORMATS", "ROW_WRITERS", "clash_sentence", "export", "export_table", "file_name"]
