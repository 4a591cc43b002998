"""Exact DBSCAN: arrays in, arrays out."""

from dbscan_core.clustering import Clustering
from dbscan_core.metrics import METRICS

__all__ = ["METRICS", "Clustering"]
