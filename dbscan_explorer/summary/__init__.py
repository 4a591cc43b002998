"""Tables that explain a result, in the original units."""

from dbscan_explorer.summary.clusters import cluster_table, cross_table
from dbscan_explorer.summary.rows import noise_rows, typical_rows

__all__ = ["cluster_table", "cross_table", "noise_rows", "typical_rows"]
