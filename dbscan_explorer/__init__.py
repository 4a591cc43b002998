"""DBSCAN Explorer: tables, recipes, charts, the app and the command line."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dbscan_explorer.tables import read_table

__all__ = ["read_table"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `dbscan-explorer --help` does not wait for pandas.
    if name == "read_table":
        from dbscan_explorer.tables import read_table

        return read_table
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
