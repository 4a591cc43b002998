"""Why one point is core, border, assigned or noise."""

from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context

import numpy as np

from dbscan_core.neighbours import core_distances, neighbours_of
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.assigning import nearest_among
from dbscan_explorer.features.units import format_eps, rough_eps
from dbscan_explorer.result import Result
from dbscan_explorer.wording import counted


@dataclass(frozen=True, eq=False)
class Explanation:
    point: int
    sentence: str
    neighbours: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # without the point itself
    eps: float = 0.0  # within which they are its neighbours


def core_from(features: Features, min_points: int, point: int) -> float:
    """The least radius at which the point is core."""
    return core_distances(min_points=min_points, rows=np.array([point]), **features.for_core)[0]


def explain(result: Result, point: int, core_radius: float) -> Explanation:
    features, method, found = result.features, result.method, result.clustering
    row, cluster = f"Row {features.rows[point] + 1:,}", found.labels[point]
    if method.on_tracks:
        rule = method.settings(features)
        where = f"stop {cluster}: it lies in a stay" if cluster >= 0 else "no stop: it lies in no stay"
        sentence = f"{row} is in {where} {rule['stops']} within {rule['eps']} of one fix."
        return Explanation(point, sentence, np.flatnonzero((found.labels == cluster) & (cluster >= 0)))
    if not method.by_density:
        return Explanation(point, f"{row} is in {method.noun} {cluster}, whose centre is the nearest.")
    if found.before and found.before.labels[point] < 0:
        return _explain_assignment(result, point, row)
    if method.selects_branches:
        return _explain_by_tree(result, point, row)
    inside = neighbours_of(features.points, point, result.radius, features.metric, features.constraints)
    weights = features.weights
    amount = counted(len(inside), "row") if weights is None else f"a weight of {weights[inside].sum():,}"
    has, needed = f"it has {amount} within ε, itself included", f"{method.min_points:,}"
    too_few = f"{has}, which is under {needed}"
    if found.is_core[point]:
        verdict = f"a core point of cluster {cluster}: {has}, and needs {needed}"
    elif cluster >= 0:
        cores = np.count_nonzero(found.is_core[inside])
        near = "one is a core point" if cores == 1 else f"{cores:,} are core points"
        verdict = f"a border point of cluster {cluster}: {too_few}, but {near}"
    elif method.min_cluster_size > 1:
        verdict = f"noise: {has}, and no cluster of {method.min_cluster_size:,} or more takes it in"
    else:
        verdict = f"noise: {too_few}, and none is a core point"
    sentence = f"{row} is {verdict}. {_when_core(result, core_radius)}"
    return Explanation(point, sentence, inside[inside != point], method.eps)


def _explain_assignment(result: Result, point: int, row: str) -> Explanation:
    """For a point that the method left as noise."""
    features, found = result.features, result.clustering
    clustered = np.flatnonzero(found.unassigned.labels >= 0)
    near, distances = nearest_among(features, clustered, features, np.array([point]))
    if near[0] < 0:
        return Explanation(point, f"{row} stays noise: its limits or group allow no clustered row.")
    assert found.limits is not None
    cluster, unit = found.labels[near[0]], features.eps_unit
    away, limit = (rough_eps(features.eps_of(r), unit) for r in (distances[0], found.limits[cluster]))
    why = f"the nearest clustered row, {features.rows[near[0]] + 1:,}, is {away} away"
    if found.labels[point] < 0:
        sentence = f"{row} stays noise: {why}, and the fringe of its cluster ends at {limit}."
    else:
        sentence = f"{row} was noise, and is assigned to cluster {cluster}: {why} and in that cluster."
    return Explanation(point, sentence, near)


def _explain_by_tree(result: Result, point: int, row: str) -> Explanation:
    features, found, tree = result.features, result.clustering, result.condensed
    cluster, leaves = found.labels[point], float(features.eps_of(tree.leave_distances[point]))
    eps = float(found.eps[cluster]) if cluster >= 0 else leaves
    own, lowest = (rough_eps(value, features.eps_unit) for value in (eps, leaves))
    if cluster >= 0:
        verdict = f"in cluster {cluster}, whose own ε is {own}, and stays in its branch down to ε = {lowest}"
    elif np.isinf(leaves):
        verdict = "noise: no ε puts it in a large enough cluster"
    else:
        verdict = f"noise: it leaves the tree at ε = {lowest}, before the clusters near it have parted"
    if not 0 < eps < np.inf:
        return Explanation(point, f"{row} is {verdict}.")
    near = neighbours_of(features.points, point, features.radius(eps), features.metric, features.constraints)
    return Explanation(point, f"{row} is {verdict}.", near[near != point], eps)


def _when_core(result: Result, radius: float) -> str:
    if radius == 0:
        return "It is core at any ε."
    if np.isinf(radius):
        return "No ε makes it core."
    # ε is rounded up, so that typing it makes the point core. Ten digits first drop the error of floats.
    eps = Context(prec=3, rounding=ROUND_CEILING).create_decimal(f"{result.features.eps_of(radius):.10g}")
    return f"It becomes core at ε = {format_eps(float(eps), result.features.eps_unit)}."
