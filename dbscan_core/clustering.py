"""The result of DBSCAN at one setting."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from dbscan_core._kernels.compiling import lean_kernel, unsigned
from dbscan_core.metrics import Flags, Indices, Ints
from dbscan_core.parallel import run_chunks

NOISE = -1
UNLABELLED = 2**31 - 1  # noise inside the kernels, where the lowest label wins
# With fewer rows than this, threads that write all over one array would only fight over its cache lines.
_CACHED_ROWS = 2**19


@dataclass(frozen=True, eq=False)
class Clustering:
    """A label for each row, -1 for noise. Clusters are numbered by their first core row.

    Attributes
    ----------
    labels : ndarray of int64, shape (rows,)
        Each row's cluster, or -1.
    is_core : ndarray of bool, shape (rows,)
        Whether each row is a core point. The other rows of a cluster are its border points.
    n_clusters, n_core, n_border, n_noise : int
        The number of clusters, and of rows of each type.

    Examples
    --------
    >>> from dbscan_core import dbscan
    >>> result = dbscan([[0], [1], [2], [30]], eps=1, min_points=3)
    >>> result.n_clusters, result.n_core, result.n_border, result.n_noise
    (1, 1, 2, 1)
    """

    labels: Ints
    is_core: Flags

    @cached_property
    def n_clusters(self) -> int:
        return int(self.labels.max(initial=NOISE)) + 1

    @cached_property
    def n_core(self) -> int:
        return int(np.count_nonzero(self.is_core))

    @cached_property
    def n_noise(self) -> int:
        return int(np.count_nonzero(self.labels == NOISE))

    @property
    def n_border(self) -> int:
        return len(self.labels) - self.n_core - self.n_noise


def number_clusters(rows: Indices, root: Indices, is_core: Flags) -> Indices:
    """The cluster of each core point, from its union-find `root`, in the order of `rows`; else UNLABELLED."""
    labels = np.empty_like(rows)
    _number(rows, root, is_core, np.full_like(rows, UNLABELLED), labels)
    return labels


@lean_kernel
def _number(rows: Indices, root: Indices, is_core: Flags, first: Indices, labels: Indices) -> None:
    for index in range(len(rows)):
        group = unsigned(root[index])
        first[group] = min(first[group], rows[index] if is_core[index] else first[group])
        labels[index] = -1
    for group in range(len(rows)):  # for now `labels` goes by row, and marks each cluster's first
        if first[group] != UNLABELLED:
            labels[first[group]] = group
    count = 0
    for group in labels:
        if group >= 0:
            first[group] = count
            count += 1
    for index in range(len(rows)):
        labels[index] = first[unsigned(root[index])] if is_core[index] else UNLABELLED


def in_row_order(rows: Indices, labels: Indices, is_core: Flags) -> Clustering:
    result = Clustering(np.empty(len(rows), np.int64), np.empty(len(rows), np.bool_))
    run_chunks(
        partial(_scatter, rows, labels, is_core, result.labels, result.is_core), len(rows), _CACHED_ROWS
    )
    return result


@lean_kernel
def _scatter(
    rows: Indices,
    labels: Indices,
    is_core: Flags,
    row_labels: Ints,
    row_is_core: Flags,
    start: int,
    stop: int,
) -> None:
    for index in range(start, stop):
        row = unsigned(rows[index])
        row_labels[row] = NOISE if labels[index] == UNLABELLED else labels[index]
        row_is_core[row] = is_core[index]
