"""Gives noise rows the cluster of the nearest clustered row, once a method has found its clusters."""

import numpy as np

from dbscan_core.neighbours import nearest
from dbscan_explorer.features.points import Features

# A fringe ends at three times the cluster's ε, or three times the distance from a cluster within which three
# rows in four lie, if that is more. So wide fringes count whole, and a few strays cannot widen the limit.
_FRINGE_FACTOR, _USUAL_SHARE = 3, 0.75


def nearest_among(
    features: Features, known: np.ndarray, other: Features, points: np.ndarray, radius: float = np.inf
) -> tuple[np.ndarray, np.ndarray]:
    """For these of the other's points, the nearest `known` point and its distance; or -1 and infinity.

    Limits and groups apply, and the distance is in the core's units.
    """
    if not len(known) or not len(points):
        return np.full(len(points), -1), np.full(len(points), np.inf)
    ours = features.constraints and features.constraints.take(known)
    theirs = other.constraints and other.constraints.take(points)
    with features.refusing(None):
        found, distances = nearest(
            features.points[known], other.points[points], features.metric, radius, ours, theirs
        )
    return np.where(found >= 0, known[found], -1), distances


def assignment_in_words(assign: str) -> str:
    nearest = "Each noise row was then given the cluster of the nearest clustered row"
    limit = (
        f", if that lay within {_FRINGE_FACTOR} times the larger of that cluster's ε and the "
        f"{100 * _USUAL_SHARE:.0f}th percentile of this distance over all rows"
    )
    return f"{nearest}{limit if assign == 'fringe' else ''}."


def assign_noise(
    features: Features, labels: np.ndarray, eps: np.ndarray, assign: str
) -> tuple[np.ndarray, np.ndarray]:
    """The new labels, and each cluster's radius for taking rows in. `eps` is each cluster's own."""
    noise, members = np.flatnonzero(labels < 0), np.flatnonzero(labels >= 0)
    found, distances = nearest_among(features, members, features, noise)
    limits = np.full(len(eps), np.inf)
    if assign == "fringe":
        of_all_rows = np.append(np.zeros(len(members)), distances[found >= 0])
        usual = np.quantile(of_all_rows, _USUAL_SHARE, method="lower")
        limits = features.radius(_FRINGE_FACTOR * np.maximum(eps, features.eps_of(usual)))
    joins = (found >= 0) & (distances <= limits[labels[found]])
    assigned = labels.copy()
    assigned[noise[joins]] = labels[found[joins]]
    return assigned, limits
