"""The command line."""

from dbscan_explorer.cli.commands import main

__all__ = ["main"]
