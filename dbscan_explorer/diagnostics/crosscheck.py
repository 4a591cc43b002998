"""A second opinion from scikit-learn, in about a second and a few hundred megabytes.

It checks every row if that fits the budget, or else a box of rows, or else single rows. HDBSCAN is
checked on every row, or else on a sample.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import singledispatch
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.metrics import DistanceMetric, pairwise_distances
from sklearn.neighbors import BallTree, KDTree

from dbscan_core import Clustering, Hierarchy
from dbscan_core.cluster_tree import ClusterTree, Selection
from dbscan_core.constraints import Constraints
from dbscan_core.metrics import LARGEST, SQUARES, SUM, Ruler, embed
from dbscan_core.parallel import checkpoint
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.kmeans import Kmeans, first_points
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.result import Result
from dbscan_explorer.wording import counted

MOST_ROWS = 60_000
MOST_PAIRS = 15_000_000  # scikit-learn stores each, in 8 bytes
MOST_STEPS = 750_000_000  # a step is one column of one distance, about a nanosecond
_MOST_PAIRS_WITH_CENTRES = 1_000_000
MOST_HDBSCAN_ROWS = 2_500  # scikit-learn gets a matrix of all their distances, which takes 50 MB
_ROUNDING = 1e-9  # distances this close, relative to their size, count as a tie
_STEPS_A_DISTANCE = 6  # beyond those for its columns
_STEPS_A_HAVERSINE = 80
_STEPS_A_LIMIT = 40  # to test a pair against the constraints, in NumPy
_STEPS_A_PRODUCT = 0.05  # a column of a distance, when done by matrix products
_FEWEST_IN_A_BOX = 200
_NORMS = {SQUARES: "euclidean", SUM: "manhattan", LARGEST: "chebyshev"}
_POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": math.inf}


@dataclass(frozen=True, eq=False)
class CrossCheck:
    differing: np.ndarray  # rows of the table
    sentence: str
    was_made: bool = True


class _Problem(NamedTuple):
    """A clustering task in scikit-learn's terms."""

    points: np.ndarray
    weights: np.ndarray | None
    metric: str
    radius: float
    min_points: int
    constraints: Constraints | None

    def part(self, rows: np.ndarray) -> _Problem:
        weights = None if self.weights is None else self.weights[rows]
        constraints = self.constraints and self.constraints.take(rows)
        return self._replace(points=self.points[rows], weights=weights, constraints=constraints)

    def search(self) -> _Problem:
        """A task without constraints whose neighbourhoods hold this one's, and not many more rows."""
        if self.constraints is None:
            return self
        points, values, limits = self.points, self.constraints.values, self.constraints.limits
        # No unit is so small that rounding could lose a neighbour, or so that a limit of 0 divides.
        point_unit = max(self.radius, _ROUNDING * float(np.ptp(points)))
        limit_units = 2 * np.maximum(limits, _ROUNDING * np.ptp(values, axis=0) + 1e-300)
        columns = [(points - points.min(axis=0)) / point_unit, (values - values.min(axis=0)) / limit_units]
        reach = 1.001 * np.linalg.norm([1] + [0.5] * len(limits), _POWERS[self.metric])
        return self._replace(points=np.hstack(columns), radius=float(reach), constraints=None)

    @property
    def on_globe(self) -> bool:
        return self.metric not in _POWERS

    @property
    def steps_a_distance(self) -> int:
        return _STEPS_A_HAVERSINE if self.on_globe else self.points.shape[1] + _STEPS_A_DISTANCE


def cross_check(result: Result) -> CrossCheck:
    """The clusters are checked as they were found, before any noise was assigned to them."""
    found = result.clustering
    check = _check(result.method, replace(result, clustering=found.unassigned))
    return replace(check, sentence=f"{check.sentence}, before assigning noise") if found.before else check


@singledispatch
def _check(method: Method, result: Result) -> CrossCheck:
    """A method that scikit-learn can check registers its own."""
    return CrossCheck(np.empty(0, np.int64), f"scikit-learn cannot check {method.noun}s", was_made=False)


@_check.register
def _check_dbscan(method: Dbscan, result: Result) -> CrossCheck:
    problem, shown, total = _problem(result), result.clustering, len(result.features.rows)
    # scikit-learn has no smallest size, so the clusters are checked first, and then their sizes.
    ours = shown
    if method.min_cluster_size > 1:
        ours = replace(method, min_cluster_size=1, assign="none").label(
            result.features, result.known_hierarchy
        )
    if theirs := _fit_within_budget(problem):
        labels, is_core = theirs
        checked, how = np.arange(total), ""
        wrong = (labels != ours.labels) | (is_core != ours.is_core)
    elif in_box := _check_a_box(problem, ours):
        checked, wrong = in_box
        how = f" on {len(checked):,} of {total:,} rows"
    else:
        checked, wrong = _check_single_rows(problem, ours)
        how = f" on the neighbours of {len(checked):,} of {total:,} rows"
    if ours is not shown:
        large = np.flatnonzero(np.bincount(ours.labels + 1, problem.weights)[1:] >= method.min_cluster_size)
        expected = np.where(np.isin(ours.labels, large), np.searchsorted(large, ours.labels), -1)
        wrong |= ((shown.labels != expected) | (shown.is_core != ours.is_core & (expected >= 0)))[checked]
    return _verdict(result.features.rows[checked[wrong]], how)


@_check.register
def _check_kmeans(method: Kmeans, result: Result) -> CrossCheck:
    """Other starts give other centres, so this checks only that each row is with its nearest."""
    features, found = result.features, result.clustering
    rows = sample_of(len(found.labels), _MOST_PAIRS_WITH_CENTRES // found.n_clusters + 1)
    squares = pairwise_distances(
        embed(features.points, features.metric)[0][rows], found.centres, "sqeuclidean"
    )
    if groups := features.groups:
        squares[groups.codes[rows, None] != groups.codes[first_points(found)]] = np.inf
    some = f" of {len(rows):,} rows" if len(rows) < len(found.labels) else ""
    return _verdict(
        features.rows[rows[squares.argmin(axis=1) != found.labels[rows]]], f" on the nearest centres{some}"
    )


def _verdict(differing: np.ndarray, how: str, agreement: str = "same as") -> CrossCheck:
    verdict = f"{counted(len(differing), 'row')} not as in" if len(differing) else agreement
    return CrossCheck(differing, f"{verdict} scikit-learn{how}")


def _problem(result: Result) -> _Problem:
    features = result.features
    points, ruler = embed(features.points, features.metric)  # scaled so that no square underflows
    metric, radius = _NORMS[ruler.norm], features.distance.radius_for_peers(result.radius, ruler.shift)
    if features.distance.on_sphere and features.constraints is None:
        points, metric = features.points, features.metric
    elif ruler.metric.embedding:
        # scikit-learn's cosine blurs small distances, and its trees take neither cosine nor haversine beside
        # other columns. So these metrics are checked on the core's embedding, with the Euclidean norm.
        radius = math.sqrt(ruler.limit(radius))
    return _Problem(points, features.weights, metric, radius, result.method.min_points, features.constraints)


def _fit_within_budget(problem: _Problem) -> tuple[np.ndarray, np.ndarray] | None:
    """scikit-learn's labels and core mask, unless a trial on some rows shows that they cost too much."""
    checkpoint()
    points, rows = problem.points, len(problem.points)
    if rows > MOST_ROWS or points.size * 100 > MOST_STEPS:
        return None
    search, on_sphere = problem.search(), problem.on_globe
    tree = (BallTree if on_sphere else KDTree)(search.points, leaf_size=30, metric=problem.metric)
    probes = search.points[sample_of(rows, min(200, MOST_STEPS // (10 * points.size)))]
    pairs = tree.query_radius(probes, search.radius, count_only=True).mean() * rows
    # To test a pair against the constraints takes room for each column.
    if pairs * (1 if search is problem else search.points.shape[1] + 2) > MOST_PAIRS:
        return None
    algorithm, metric, radius = "ball_tree" if on_sphere else "kd_tree", problem.metric, problem.radius
    steps = _rows_searched(tree, probes[sample_of(len(probes), 25)], search) * rows * search.steps_a_distance
    steps_by_products = rows**2 * (1 + points.shape[1] * _STEPS_A_PRODUCT)
    if metric == "euclidean" and search is problem and steps_by_products < steps:
        centred = points - points.mean(axis=0)
        # Matrix products round coarsely far from the centre, and would then break ties.
        if np.linalg.norm(centred, axis=1).max() < 100 * radius:
            points, algorithm, steps = centred, "brute", steps_by_products
    if steps > MOST_STEPS:
        return None
    if problem.constraints:
        candidates = tree.query_radius(search.points, search.radius)
        points = _neighbour_graph(problem, problem.constraints, candidates)
        algorithm, metric, radius = "brute", "precomputed", 1
    model = DBSCAN(radius, min_samples=problem.min_points, metric=metric, algorithm=algorithm)
    model.fit(points, sample_weight=problem.weights)
    is_core = np.zeros(rows, dtype=bool)
    is_core[model.core_sample_indices_] = True
    return model.labels_, is_core


def _neighbour_graph(problem: _Problem, constraints: Constraints, candidates: np.ndarray) -> csr_array:
    """A 1 for each pair of neighbours, from the candidates for each row."""
    points, values = problem.points, constraints.values
    rows = np.repeat(np.arange(len(points)), list(map(len, candidates)))
    others = np.concatenate(candidates)
    near = np.linalg.norm(points[rows] - points[others], _POWERS[problem.metric], axis=1) <= problem.radius
    near &= (np.abs(values[rows] - values[others]) <= constraints.limits).all(axis=1)
    return csr_array((np.ones(near.sum()), (rows[near], others[near])))


def _rows_searched(tree: BallTree | KDTree, probes: np.ndarray, problem: _Problem) -> float:
    """For the average probe, the rows in those leaves of the tree that its neighbourhood reaches."""
    _, _, nodes, bounds = tree.get_arrays()
    leaves, bounds = nodes[nodes["is_leaf"] == 1], np.asarray(bounds)[:, nodes["is_leaf"] == 1]
    ruler, searched = DistanceMetric.get_metric(problem.metric), 0
    for probe in probes[:, None]:
        if problem.on_globe:
            distances = ruler.pairwise(probe, bounds[0])[0] - leaves["radius"]
        else:
            distances = ruler.pairwise(probe, probe.clip(*bounds))[0]
        searched += (leaves["idx_end"] - leaves["idx_start"])[distances <= problem.radius].sum()
    return searched / len(probes)


def _check_a_box(problem: _Problem, ours: Clustering) -> tuple[np.ndarray, np.ndarray] | None:
    """The rows of a box, and which are wrong. A margin of 2ε round it settles their point types."""
    search = problem.search()
    points = search.points
    # On the sphere, a cap serves as the box.
    ruler = DistanceMetric.get_metric(problem.metric if problem.on_globe else "chebyshev")
    # At a cluster's edge the rows are few enough to check, and of all three types.
    is_border = (ours.labels >= 0) & ~ours.is_core
    centres = np.flatnonzero(is_border) if is_border.any() else np.arange(len(points))
    offsets = ruler.pairwise(points[centres[sample_of(len(centres), 1)]], points)[0]
    size = min(MOST_ROWS, len(points) // 2)
    nearest = np.argpartition(offsets, size)[: size + 1]
    nearest = nearest[np.argsort(offsets[nearest])]
    while size >= _FEWEST_IN_A_BOX:
        with_margin = np.sort(nearest[:size])
        inner = offsets[with_margin] < offsets[nearest[size]] - 2.001 * search.radius
        if inner.sum() < _FEWEST_IN_A_BOX:
            break
        if theirs := _fit_within_budget(problem.part(with_margin)):
            rows, labels, is_core = with_margin[inner], theirs[0][inner], theirs[1][inner]
            wrong = (is_core != ours.is_core[rows]) | ((labels < 0) != (ours.labels[rows] < 0))
            # Their groups may be joined outside the box, but none may be split by ours.
            _, first, group = np.unique(labels[is_core], return_index=True, return_inverse=True)
            our_labels = ours.labels[rows[is_core]]
            wrong[is_core] |= our_labels != our_labels[first][group]
            return rows, wrong
        size //= 2
    return None


def _check_single_rows(problem: _Problem, ours: Clustering) -> tuple[np.ndarray, np.ndarray]:
    """Some rows, and which break the definition, given their neighbours by scikit-learn's distances."""
    points = problem.points
    ruler = DistanceMetric.get_metric(problem.metric)
    steps = problem.steps_a_distance + (_STEPS_A_LIMIT if problem.constraints else 0)
    rows = sample_of(len(points), max(3, MOST_STEPS // (2 * len(points) * steps)))
    wrong = np.zeros(len(rows), dtype=bool)
    for position, row in enumerate(rows):
        checkpoint()
        near = ruler.pairwise(points[[row]], points)[0] <= problem.radius
        if problem.constraints:
            near &= problem.constraints.allows(row)
        weight = near.sum() if problem.weights is None else problem.weights[near].sum()
        is_core = weight >= problem.min_points
        reached = ours.labels[near & ours.is_core]
        expected = reached.min() if len(reached) else -1
        splits_cores = is_core and (expected < 0 or reached.max() != expected)
        wrong[position] = is_core != ours.is_core[row] or ours.labels[row] != expected or splits_cores
    return rows, wrong


@_check.register
def _check_hdbscan(method: Hdbscan, result: Result) -> CrossCheck:
    """How far the labels agree, and which rows are wrong in a way that no tie explains."""
    features, chosen = result.features, result.clustering.selection
    assert chosen is not None
    points, ruler = embed(features.points, features.metric)
    total = len(points)
    copies = _hdbscan_sample(features)
    rows, first, counts = np.unique(copies, return_index=True, return_counts=True)
    size, min_points, labels, how = method.branch_size, method.min_points, result.clustering.labels, ""
    wrong = np.empty(0, np.int64)
    if len(rows) < total or (features.weights is not None and len(copies) < features.weights.sum()):
        wrong = _misfit_members(result, chosen, points, ruler)
        if features.constraints is None:  # the sample is thinner than the data
            share = len(copies) / (total if features.weights is None else features.weights.sum())
            size, min_points = (max(min(n, 5), round(n * share)) for n in (size, min_points))
        min_points, how = min(min_points, len(copies)), f" on a sample of {len(rows):,} of {total:,} rows"
        constraints = features.constraints and features.constraints.take(rows)
        hierarchy = Hierarchy(
            features.points[rows], min_points, features.metric, counts, constraints=constraints
        )
        chosen = ClusterTree(hierarchy).condense(size).select(method.selection)
        labels = chosen.clustering.labels
    if len(copies) < 2:  # scikit-learn refuses one row
        return _verdict(features.rows[wrong], how)

    distances = _distances(features, points, ruler, copies, copies)
    core = np.partition(distances, min_points - 1, axis=1)[:, min_points - 1]
    reach = np.maximum(distances[np.ix_(first, first)], np.maximum.outer(core[first], core[first]))
    wrong = np.union1d(wrong, rows[_not_branches(reach, labels, chosen, ruler.shift)])
    del reach
    checkpoint()
    theirs = _their_hdbscan(distances, size, min_points, method.selection)[first]
    # scikit-learn 1.9.1 fails on many a floor for ε, so the two are compared without it.
    ours = chosen.condensed.select(method.selection).clustering.labels if method.eps else labels
    share = _agreement(ours, theirs)
    # Rounded down, so that only full agreement reads as such.
    agreement = "same as" if share == 1 else f"{math.floor(1000 * share) / 10}% as in"
    check = _verdict(features.rows[wrong], how, agreement)
    floor = ', with "never split below ε" turned off in both' if method.eps else ""
    ties = "; it breaks ties in another way" if share < 1 else ""
    return check if len(wrong) else replace(check, sentence=check.sentence + floor + ties)


def _hdbscan_sample(features: Features) -> np.ndarray:
    """Ascending points, each as often as it weighs, or a part of that list where it is too long."""
    count, columns = features.points.shape
    most = min(MOST_HDBSCAN_ROWS, math.isqrt(MOST_STEPS // (2 * (columns + _STEPS_A_DISTANCE))))
    order = np.lexsort(features.constraints.values.T[::-1]) if features.constraints else np.arange(count)
    ends = np.cumsum(np.ones(count, np.int64) if features.weights is None else features.weights[order])
    # Under constraints a thin sample would have no neighbours left, so take whole groups or a span of time.
    picks = np.arange(min(ends[-1], most)) if features.constraints else sample_of(int(ends[-1]), most)
    return np.sort(order[np.searchsorted(ends, picks, "right")])


def _distances(
    features: Features, points: np.ndarray, ruler: Ruler, rows: np.ndarray, others: np.ndarray | slice
) -> np.ndarray:
    """By scikit-learn, times 2 ** ruler.shift; infinite where the constraints part two rows."""
    distances = DistanceMetric.get_metric(_NORMS[ruler.norm]).pairwise(points[rows], points[others])
    if ruler.metric.embedding:
        distances = ruler.metric.to_eps(distances**2)
    if constraints := features.constraints:
        for values, limit in zip(constraints.values.T, constraints.limits, strict=True):
            distances[np.abs(values[rows, None] - values[others]) > limit] = np.inf
    return distances


def _their_hdbscan(distances: np.ndarray, size: int, min_points: int, selection: str) -> np.ndarray:
    """scikit-learn's labels. This overwrites `distances`."""
    far = 1e6 * (distances.max(where=np.isfinite(distances), initial=0) or 1)  # it takes no infinity
    np.minimum(distances, far, out=distances)
    model = HDBSCAN(size, min_points, metric="precomputed", cluster_selection_method=selection, copy=False)
    labels = model.fit_predict(distances)
    # A row that the constraints keep alone is noise, though scikit-learn would add it to the first cluster.
    return np.where(model.dbscan_clustering(far / 2, size) < 0, -1, labels)


def _not_branches(reach: np.ndarray, labels: np.ndarray, chosen: Selection, shift: int) -> np.ndarray:
    """Which rows keep a cluster from being a branch of the tree of these mutual reachability distances.

    A branch holds together at its own ε, and reaches no other row below its birth, however ties are broken.
    """
    own = np.append(np.ldexp(chosen.eps, shift), -1)[labels, None]
    birth = np.ldexp(np.append(chosen.condensed.birth[chosen.branches], 0), shift)[labels, None]
    together = labels[:, None] == labels
    left_out = (~together & (reach < birth * (1 - _ROUNDING))).any(axis=0)
    _, parts = connected_components(csr_array(together & (reach <= own * (1 + _ROUNDING))), directed=False)
    in_main_part = 2 * np.bincount(parts)[parts] > np.bincount(labels + 1)[labels + 1]
    return left_out | ((labels >= 0) & ~in_main_part)


def _misfit_members(result: Result, chosen: Selection, points: np.ndarray, ruler: Ruler) -> np.ndarray:
    """Of some members, those that at their cluster's own ε are not core, or reach another cluster."""
    features, labels = result.features, result.clustering.labels
    members, wrong = np.flatnonzero(labels >= 0), []
    steps = len(points) * (points.shape[1] + _STEPS_A_LIMIT)
    for row in members[sample_of(len(members), max(3, min(200, MOST_STEPS // (4 * steps))))]:
        checkpoint()
        away = _distances(features, points, ruler, np.array([row]), slice(None))[0]
        eps = np.ldexp(chosen.eps[labels[row]], ruler.shift)
        near = away <= eps * (1 + _ROUNDING)
        weight = near.sum() if features.weights is None else features.weights[near].sum()
        reached = labels[away < eps * (1 - _ROUNDING)]
        if weight < result.method.min_points or not np.isin(reached, [-1, labels[row]]).all():
            wrong.append(row)
    return np.array(wrong, np.int64)


def _agreement(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The share of rows with the same label, under the best matching of the clusters."""
    shared = np.zeros((ours.max() + 2, theirs.max() + 2), np.int64)
    np.add.at(shared, (ours + 1, theirs + 1), 1)
    matched = shared[1:, 1:][linear_sum_assignment(shared[1:, 1:], maximize=True)]
    return float(shared[0, 0] + matched.sum()) / len(ours)
