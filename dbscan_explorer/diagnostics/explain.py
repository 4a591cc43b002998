"""Why one point is core, border, assigned or noise."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

import numpy as np

from dbscan_core.neighbours import core_distances, neighbours_of
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.assigning import nearest_among
from dbscan_explorer.features.units import format_eps
from dbscan_explorer.result import Result
from dbscan_explorer.wording import counted


@dataclass(frozen=True, eq=False)
class Explanation:
    point: int
    neighbours: np.ndarray  # without the point itself
    sentence: str
    eps: float  # within which they are its neighbours


def core_from(features: Features, min_points: int, point: int) -> float:
    """The least radius at which the point is core."""
    return core_distances(min_points=min_points, rows=np.array([point]), **features.for_core)[0]


def explain(result: Result, point: int, core_radius: float) -> Explanation:
    features, recipe, clustering = result.features, result.method, result.clustering
    if recipe.on_tracks:
        row, stop, rule = features.rows[point] + 1, clustering.labels[point], recipe.settings(features)
        where = f"stop {stop}: it lies in a stay" if stop >= 0 else "no stop: it lies in no stay"
        sentence = f"Row {row:,} is in {where} {rule['stops']} within {rule['eps']} of one fix."
        return Explanation(point, np.flatnonzero((clustering.labels == stop) & (stop >= 0)), sentence, 0.0)
    if not recipe.by_density:
        row, part = features.rows[point] + 1, clustering.labels[point]
        sentence = f"Row {row:,} is in {recipe.noun} {part}, whose centre is the nearest."
        return Explanation(point, np.empty(0, np.int64), sentence, 0.0)
    if clustering.before and clustering.before.labels[point] < 0:
        return _explain_assignment(result, point)
    if recipe.selects_branches:
        return _explain_by_tree(result, point)
    inside = neighbours_of(features.points, point, result.radius, features.metric, features.constraints)
    others = inside[inside != point]
    weights = features.weights
    amount = counted(len(inside), "row") if weights is None else f"a weight of {weights[inside].sum():,}"
    has, needed = f"it has {amount} within ε, itself included", f"{recipe.min_points:,}"
    cluster = clustering.labels[point]
    if clustering.is_core[point]:
        verdict = f"a core point of cluster {cluster}: {has}, and needs {needed}"
    elif cluster >= 0:
        verdict = (
            f"a border point of cluster {cluster}: {has}, which is under {needed}, but one is a core point"
        )
    elif recipe.min_cluster_size > 1:
        verdict = f"noise: {has}, and no cluster of {recipe.min_cluster_size:,} or more takes it in"
    else:
        verdict = f"noise: {has}, which is under {needed}, and none is a core point"
    sentence = f"Row {features.rows[point] + 1:,} is {verdict}. {_when_core(result, core_radius)}"
    return Explanation(point, others, sentence, recipe.eps)


def _explain_assignment(result: Result, point: int) -> Explanation:
    """For a point that the method left as noise."""
    features, found = result.features, result.clustering
    near, distances = nearest_among(
        features, np.flatnonzero(found.unassigned.labels >= 0), features, np.array([point])
    )
    row = f"Row {features.rows[point] + 1:,}"
    if near[0] < 0:
        return Explanation(
            point, near[:0], f"{row} stays noise: its limits or group allow no clustered row.", 0.0
        )
    assert found.limits is not None
    cluster = found.labels[near[0]]
    away, limit = (
        format_eps(float(f"{features.eps_of(r):.3g}"), features.eps_unit)
        for r in (distances[0], found.limits[cluster])
    )
    why = f"the nearest clustered row, {features.rows[near[0]] + 1:,}, is {away} away"
    if found.labels[point] < 0:
        sentence = f"{row} stays noise: {why}, and the fringe of its cluster ends at {limit}."
    else:
        sentence = f"{row} was noise, and is assigned to cluster {cluster}: {why} and in that cluster."
    return Explanation(point, near, sentence, 0.0)


def _explain_by_tree(result: Result, point: int) -> Explanation:
    features, found, tree = result.features, result.clustering, result.condensed
    cluster, leaves = found.labels[point], float(features.eps_of(tree.leave_distances[point]))
    eps, others = float(found.eps[cluster]) if cluster >= 0 else leaves, np.empty(0, np.int64)
    own, lowest = (format_eps(float(f"{value:.3g}"), features.eps_unit) for value in (eps, leaves))
    if 0 < eps < np.inf:
        radius = features.radius(eps)
        inside = neighbours_of(features.points, point, radius, features.metric, features.constraints)
        others = inside[inside != point]
    if cluster >= 0:
        verdict = (
            f"is in cluster {cluster}, whose own ε is {own}, and stays in its branch down to ε = {lowest}"
        )
    elif np.isinf(leaves):
        verdict = "is noise: no ε puts it in a large enough cluster"
    else:
        verdict = f"is noise: it leaves the tree at ε = {lowest}, before the clusters near it have parted"
    sentence = f"Row {features.rows[point] + 1:,} {verdict}."
    return Explanation(point, others, sentence, eps if eps < np.inf else 0.0)


def _when_core(result: Result, radius: float) -> str:
    if radius == 0:
        return "It is core at any ε."
    if np.isinf(radius):
        return "No ε makes it core."
    # ε is rounded up, so that typing it makes the point core. Ten digits first drop the error of floats.
    eps = Context(prec=3, rounding=ROUND_CEILING).create_decimal(f"{result.features.eps_of(radius):.10g}")
    return f"It becomes core at ε = {format_eps(float(eps), result.features.eps_unit)}."
