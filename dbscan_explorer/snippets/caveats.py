"""Where a script for another library may not give the app's result, in words for whoever would copy it."""

import numpy as np

from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.assigning import nearest_among
from dbscan_explorer.features.methods.method import Labels
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.scoring import scorer_of
from dbscan_explorer.result import Result
from dbscan_explorer.snippets.plan import Plan
from dbscan_explorer.wording import counted

_INSTEAD = 'The script "Python, this package" (--code python) gives exactly the app\'s result.'


def caveat_of(result: Result, plan: Plan) -> str:
    """Empty if the script gives the same labels and scores."""
    tied = sum(_assigned_ties(step.features, step.features, step.found) for step in plan.steps[:-1])
    tied += _assigned_ties(result.features, all_rows(result.features), result.clustering, result.all_labels)
    tied += _later_ties(result)
    on_labels = (
        "This script may not give the app's labels, since rounding decides "
        f"the cluster of {counted(tied, 'row')} midway between clusters or at the edge of one."
    )
    sentences = [*filter(None, [on_labels if tied else "", _on_scores(result.features)])]
    return " ".join([*sentences, _INSTEAD]) if sentences else ""


def _on_scores(features: Features) -> str:
    if not features.space.normal:
        return ""
    scorer, start = scorer_of(features), "This script will not give the app's outlier scores, since"
    if features.reduction and not features.space.scored:
        return f"{start} it measures the reduced points, and the app the columns that they came from."
    if len(scorer.near if features.space.within else scorer.far) < features.total_weight:
        return f"{start} it measures against all the normal rows, and the app against a sample."
    return ""


def _assigned_ties(features: Features, every: Features, found: Labels, of_all: Labels | None = None) -> int:
    if found.before is None or found.limits is None:
        return 0
    noise = np.flatnonzero((of_all or found).unassigned.labels < 0)
    labels = found.before.labels
    return int(_is_tied(features, labels, labels >= 0, every, noise, found.limits.max()).sum())


def _later_ties(result: Result) -> int:
    """Among the rows outside the normal period, which join the nearest core point or the nearest row."""
    features, every, found = result.features, all_rows(result.features), result.clustering.unassigned
    later = np.arange(len(features.rows), len(every.rows))
    if not (len(later) and found.method.by_density and found.n_clusters):
        return 0
    is_known, reaches = found.is_core | (not found.method.has_one_eps), features.radius(found.eps)
    nearest, distances = nearest_among(features, np.flatnonzero(is_known), every, later)
    labels = found.labels[nearest]
    # A script's reach is a hair wider than a branch's own ε.
    differs = np.where(distances <= reaches[labels], labels, -1) != result.all_labels.unassigned.labels[later]
    return int(np.sum(differs | _is_tied(features, found.labels, is_known, every, later, reaches.max())))


def _is_tied(
    features: Features,
    labels: np.ndarray,
    is_known: np.ndarray,
    other: Features,
    points: np.ndarray,
    reach: float,
) -> np.ndarray:
    """Whether each of the other's points is within reach of, and equally near, known points of two labels."""
    is_tied, codes = np.zeros(len(points), bool), labels - labels[is_known].min()
    for bit in range(int(codes.max()).bit_length()):  # any two labels differ in some bit
        halves = (np.flatnonzero(is_known & (codes >> bit & 1 == side)) for side in (0, 1))
        near, far = np.sort([nearest_among(features, half, other, points)[1] for half in halves], axis=0)
        is_tied |= (near <= reach) & (far <= features.radius(features.eps_of(near))) & (far < np.inf)
    return is_tied
