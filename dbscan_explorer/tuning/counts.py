"""What DBSCAN gives at each of many values of ε, once clusters under a smallest size have become noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dbscan_core import Clustering, Hierarchy
from dbscan_core.parallel import checkpoint
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.dbscan import without_small_clusters
from dbscan_explorer.features.methods.stops import Stops, tracks_of
from dbscan_explorer.tuning.tracks import EpsTrack

_FIXES_A_STEP = 10_000


@dataclass(frozen=True, eq=False)
class Counts:
    clusters: np.ndarray
    noise_share: np.ndarray


def cuts(hierarchy: Hierarchy, radii: np.ndarray, size: float) -> Iterator[Clustering]:
    """The clustering at each radius. Where it has not changed, it is the same object again."""
    clusters, noise, _ = hierarchy.profile(radii)
    for here, radius in enumerate(radii.tolist()):
        checkpoint()
        # No cluster, or one, can change only by taking in noise.
        if not (here and clusters[here] == clusters[here - 1] <= 1 and noise[here] == noise[here - 1]):
            found = without_small_clusters(hierarchy.cut(radius), size, hierarchy.weights)
        yield found


def counts_along(features: Features, hierarchy: Hierarchy, track: EpsTrack, size: int) -> Counts:
    """A cluster's size includes its border points, so with a smallest size each ε takes a cut."""
    radii = features.radius(track.values)
    if size <= 1:
        return Counts(*hierarchy.profile(radii)[:2])
    clusters, noise = np.transpose([(cut.n_clusters, cut.n_noise) for cut in cuts(hierarchy, radii, size)])
    return Counts(clusters, noise / len(features.points))


def stops_along(features: Features, stay: float, track: EpsTrack) -> Counts:
    """Each ε takes a pass over the fixes, so on long tracks one count stands for several steps."""
    every, counts = int(np.clip(len(features.points) // _FIXES_A_STEP, 1, 16)), []
    for eps in track.values[::every].tolist():
        checkpoint()
        firsts, lasts = tracks_of(features).spans(*Stops(eps, stay).rule(features))
        counts.append((len(firsts), 1 - (lasts + 1 - firsts).sum() / len(features.points)))
    return Counts(*np.repeat(counts, every, axis=0)[: len(track.values)].T)
