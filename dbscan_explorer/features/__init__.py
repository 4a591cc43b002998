"""A table and a Space become points, and a method clusters them."""

from dbscan_explorer.features.points import Features
from dbscan_explorer.features.preparing import prepare

__all__ = ["Features", "prepare"]
