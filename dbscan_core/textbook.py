"""DBSCAN as the textbooks give it, written to be read. It reports each step that it takes.

It compares every point with every other, so it suits a few thousand rows. Its labels equal `dbscan`'s.
"""

from collections import deque
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core.clustering import NOISE, Clustering
from dbscan_core.constraints import Constraints, check_constraints
from dbscan_core.metrics import Ints, check_min_points, check_weights, embed
from dbscan_core.neighbours import rdists_from
from dbscan_core.parallel import checkpoint


class StepKind(Enum):
    VISIT = auto()  # look at the next point that nothing has reached
    MARK_NOISE = auto()  # it has too few neighbours
    START = auto()  # it has enough, and starts a cluster
    TAKE = auto()  # look at the first point in the queue
    RECLAIM = auto()  # it was marked noise, and becomes a border point
    MARK_BORDER = auto()  # it has too few neighbours
    GROW = auto()  # it has enough, and brings them into the queue
    FINISH = auto()  # the queue is empty


class Step(NamedTuple):
    action: StepKind
    row: int
    cluster: int = NOISE
    weight: int = 0  # of the row's neighbourhood; without weights, the number of points in it
    queued: tuple[int, ...] = ()  # the rows that this step adds to the queue


class TextbookDBSCAN:
    """DBSCAN one step at a time: `steps` yields each `Step`, and `fit` runs them all.

    Parameters
    ----------
    points, eps, min_points, metric, weights, constraints
        As for `dbscan`.

    Attributes
    ----------
    labels, is_core, visited : ndarray of shape (rows,)
        The state after the latest step.

    Examples
    --------
    >>> textbook = TextbookDBSCAN([[0], [1], [30]], eps=1, min_points=2)
    >>> [step.action.name for step in textbook.steps()]
    ['VISIT', 'START', 'TAKE', 'GROW', 'FINISH', 'VISIT', 'MARK_NOISE']
    >>> textbook.fit().labels.tolist()
    [0, 0, -1]
    """

    def __init__(
        self,
        points: ArrayLike,
        eps: float,
        min_points: int,
        metric: str = "euclidean",
        weights: ArrayLike | None = None,
        constraints: Constraints | None = None,
    ) -> None:
        self.points, self.ruler = embed(points, metric)
        self.limit = self.ruler.limit(eps)
        self.min_points = check_min_points(min_points)
        given = check_weights(weights, len(self.points))
        self.weights = np.ones(len(self.points), np.int64) if given is None else given
        check_constraints(constraints, len(self.points))
        self.constraints = constraints

    def fit(self) -> Clustering:
        for _ in self.steps():
            pass
        return Clustering(self.labels, self.is_core)

    def steps(self) -> Iterator[Step]:
        count = len(self.points)
        self.labels = np.full(count, NOISE, np.int64)
        self.is_core = np.zeros(count, bool)
        self.visited = np.zeros(count, bool)
        cluster = 0
        for row in range(count):
            if self.visited[row]:
                continue
            neighbours, weight = self.visit(row)
            yield Step(StepKind.VISIT, row, weight=weight)
            if weight < self.min_points:
                yield Step(StepKind.MARK_NOISE, row, weight=weight)
            else:
                yield from self.expand_cluster(row, neighbours, weight, cluster)
                cluster += 1

    def expand_cluster(self, first: int, neighbours: Ints, weight: int, cluster: int) -> Iterator[Step]:
        """Grow a cluster from its first core point. A queue, since recursion would run out of stack."""
        self.labels[first], self.is_core[first] = cluster, True
        queue = deque(self.claim(neighbours, cluster))
        yield Step(StepKind.START, first, cluster, weight, tuple(queue))
        while queue:
            row = queue.popleft()
            was_noise = self.visited[row]
            neighbours, weight = self.visit(row)
            yield Step(StepKind.TAKE, row, cluster, weight)
            if weight < self.min_points:
                yield Step(StepKind.RECLAIM if was_noise else StepKind.MARK_BORDER, row, cluster, weight)
            else:
                self.is_core[row] = True
                reached = self.claim(neighbours, cluster)
                queue.extend(reached)
                yield Step(StepKind.GROW, row, cluster, weight, reached)
        yield Step(StepKind.FINISH, first, cluster)

    def get_neighborhood(self, row: int) -> Ints:
        """The rows within eps of this one, itself included."""
        return np.flatnonzero(rdists_from(self.points, row, self.ruler, self.constraints) <= self.limit)

    def visit(self, row: int) -> tuple[Ints, int]:
        """The row's neighbourhood, and its weight."""
        checkpoint()
        self.visited[row] = True
        neighbours = self.get_neighborhood(row)
        return neighbours, int(self.weights[neighbours].sum())

    def claim(self, neighbours: Ints, cluster: int) -> tuple[int, ...]:
        """Add the unlabelled neighbours to the cluster. A border point stays with the first to reach it."""
        free = neighbours[self.labels[neighbours] == NOISE]
        self.labels[free] = cluster
        return tuple(free.tolist())
