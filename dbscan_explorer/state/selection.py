"""The points that the user has singled out: a cluster, or those in a lasso."""

from dataclasses import dataclass

import numpy as np

from dbscan_core import Clustering


@dataclass(frozen=True, eq=False)
class SelectedPoints:
    points: np.ndarray  # as they were when selected
    # Cluster numbers change with every setting, so a cluster is held by one of its points.
    anchor: int | None = None

    @classmethod
    def of_cluster(
        cls, clustering: Clustering, cluster: int, core_distances: np.ndarray | None = None
    ) -> "SelectedPoints":
        """Held by its densest point where that is known, as the last to leave it when ε shrinks."""
        points = np.flatnonzero(clustering.labels == cluster)
        sparseness = ~clustering.is_core[points] if core_distances is None else core_distances[points]
        return cls(points, int(points[sparseness.argmin()]))

    def cluster_in(self, clustering: Clustering) -> int | None:
        """None for a lasso, and while the cluster has dissolved into noise."""
        cluster = -1 if self.anchor is None else int(clustering.labels[self.anchor])
        return cluster if cluster >= 0 else None

    def points_in(self, clustering: Clustering) -> np.ndarray:
        if self.anchor is None:
            return self.points
        cluster = self.cluster_in(clustering)
        return self.points[:0] if cluster is None else np.flatnonzero(clustering.labels == cluster)
