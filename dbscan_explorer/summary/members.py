"""A result's rows, sorted by cluster, so that a statistic is computed for all clusters at once."""

from functools import cached_property

import numpy as np
import pandas as pd

from dbscan_core.neighbours import distances_from
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.geography import mean_places, unwrapped, wrapped
from dbscan_explorer.features.methods.stops import times_of
from dbscan_explorer.features.reduction import plain_points
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import telling_columns
from dbscan_explorer.summary.overlap import overlaps


def members_of(result: Result, cluster: int) -> np.ndarray:
    """A mask of the cluster's points."""
    if not 0 <= cluster < result.clustering.n_clusters:
        raise InputError(f"There is no cluster {cluster} at these settings.")
    return result.clustering.labels == cluster


@remembered
def ranking_sizes(result: Result) -> np.ndarray:
    """Each cluster's rows, but a stop's duration, since a tracker that sleeps gives few fixes."""
    if not result.method.on_tracks:
        return result.clustering.sizes
    labels = result.clustering.labels
    times = pd.Series(times_of(result.features)[labels >= 0]).groupby(labels[labels >= 0])
    return (times.max() - times.min()).to_numpy()


def largest_clusters(result: Result, most: int) -> list[int]:
    return np.argsort(-ranking_sizes(result), kind="stable")[:most].tolist()


def typical_points(result: Result, cluster: int) -> np.ndarray:
    """A cluster's points: core first, and from its middle outwards."""
    features, inside = result.features, np.flatnonzero(result.clustering.labels == cluster)
    if not len(inside):
        return inside
    if features.is_layout or telling_columns(features).is_embedding:
        # The middle of a cluster in UMAP's layout is not the middle of its vectors.
        vectors = plain_points(features.scaled[inside], features.space.core_metric)
        distances = np.linalg.norm(vectors - vectors.mean(axis=0), axis=1)
    else:
        # The middle is the one of some hundreds of points with the least total distance to the others.
        points, some = features.points[inside], sample_of(len(inside), 300)
        totals = [distances_from(points[some], at, features.metric).sum() for at in range(len(some))]
        distances = distances_from(points, some[np.argmin(totals)], features.metric)
    return inside[np.lexsort((distances, ~result.clustering.is_core[inside]))]


class Members:
    """The rows of a result that are not noise, cluster by cluster."""

    def __init__(self, result: Result, labels: np.ndarray | None = None) -> None:
        """Other `labels`, such as the groups' codes, may take the clusters' place."""
        labels = result.clustering.labels if labels is None else labels
        self.features = result.features
        self.sizes = np.bincount(labels[labels >= 0])
        self.starts = np.cumsum(self.sizes) - self.sizes
        narrow = labels.astype(np.min_scalar_type(-len(self.sizes) - 1))  # small integers sort faster
        self.order = np.argsort(narrow, kind="stable")[len(labels) - self.sizes.sum() :]  # among the points
        self.labels = labels[self.order]

    @cached_property
    def rows(self) -> np.ndarray:
        """The members' positions in the table."""
        return self.features.rows[self.order]

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, self.starts)[1:]

    def ends(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.minimum.reduceat(values, self.starts), np.maximum.reduceat(values, self.starts)

    def means(self, values: np.ndarray) -> np.ndarray:
        return self.sums(values * self._shares)

    def values(self, position: int) -> np.ndarray:
        return self.features.values[:, position][self.order]

    def degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """Latitudes and longitudes, or declinations and right ascensions."""
        first, second = self.values(0), self.values(1)
        return (second, first) if self.features.space.distance.on_sky else (first, second)

    def centres_on_sphere(self) -> tuple[np.ndarray, np.ndarray]:
        return mean_places(*self.degrees(), self.means)

    def whole_longitudes(self) -> np.ndarray:
        """Longitudes that go on past 180 where a cluster does."""
        longitudes = wrapped(self.degrees()[1])
        west, east = self.ends(longitudes)
        for start, size in np.column_stack([self.starts, self.sizes])[east - west > 180]:
            longitudes[start : start + size] = unwrapped(longitudes[start : start + size])
        return longitudes

    def commonest(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cluster's commonest code, and its share. `codes` has one for each member, -1 for a blank."""
        clusters, codes, counts = overlaps(self.labels, codes)
        best = np.lexsort((-counts, clusters))[np.searchsorted(clusters, np.arange(len(self.sizes)))]
        return codes[best], counts[best] / self.sizes

    @cached_property
    def _shares(self) -> np.ndarray:
        """Each member's weight in its cluster's mean. A cluster's weights add up to 1."""
        if self.features.weights is None:
            return 1 / self.sizes[self.labels]
        weights = self.features.weights[self.order]
        weights = np.where(self.sums(weights)[self.labels] > 0, weights, 1)
        return weights / self.sums(weights)[self.labels]
