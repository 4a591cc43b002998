"""Distances that the k-d tree cannot measure, a block of rows at a time: a matrix, or any other metric.

A block is a dense array, or a sparse one in which a pair that is not stored is infinitely far apart.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from dbscan_core._kernels.boruvka import Links
from dbscan_core.metrics import SUM, Floats, Indices, Ints, InvalidArgument, MetricRecord, Ruler, as_numbers
from dbscan_core.parallel import run_chunks

PRECOMPUTED = "precomputed"
_FOR_SPARSE_ROWS = ("euclidean", "manhattan", "cosine")
BLOCK_ROWS = 256  # enough to outweigh what scikit-learn does with all the rows on each call
_CACHED_ENTRIES = 2**19  # a block of a matrix is read several times, so it should fit the processor's cache


class Distances:
    """From each row of `rows` to each of `others`, which are by default the same rows.

    `metric` and `options` are those of scikit-learn's `pairwise_distances`. Under "precomputed", `rows` are
    the distances themselves, and are neither copied nor changed.
    """

    def __init__(self, rows: Any, metric: Any = PRECOMPUTED, others: Any = None, **options: Any) -> None:
        self.is_matrix, self._is_square = metric == PRECOMPUTED, others is None
        self._rows = rows = _as_matrix(rows, self._is_square) if self.is_matrix else rows
        self._others, self._options = rows if others is None else others, options | {"metric": metric}
        self._lock = threading.Lock() if callable(metric) else nullcontext()  # it may not be safe in threads
        is_sparse_rows = not self.is_matrix and (is_sparse(rows) or is_sparse(others))
        if is_sparse_rows and isinstance(metric, str) and metric not in _FOR_SPARSE_ROWS:
            raise InvalidArgument(
                f"sparse rows take {', '.join(_FOR_SPARSE_ROWS)} or a function, not {metric!r}"
            )
        self.size, self.batch = rows.shape[0], BLOCK_ROWS
        self.order = np.arange(self.size, dtype=np.int32)
        if self.is_matrix:
            entries = rows.nnz / self.size if is_sparse(rows) else rows.shape[1]
            self.batch = 1 + int(_CACHED_ENTRIES / max(entries, 1))
        # NumPy, and so scikit-learn, rounds eps to float32 before it compares it with float32 distances.
        self.ruler = Ruler(MetricRecord(SUM, _rounded if rows.dtype == np.float32 else np.positive))

    def block(self, rows: slice | Indices) -> Any:
        if self.is_matrix:
            block = self._rows[rows]
            if not (block.data if is_sparse(block) else block).min(initial=0) >= 0:
                raise InvalidArgument("Negative values in data, or NaN: distances must be zero or more")
            return block
        from sklearn.metrics import pairwise_distances  # it takes a second to import

        with self._lock:
            block = pairwise_distances(self._rows[rows], self._others, **self._options)
        block = np.fmin(block, np.inf).clip(0)  # NaN, as from a constant row's correlation, is never near
        if self._is_square:
            block[np.arange(len(block)), np.arange(self.size)[rows]] = 0
        return block

    def map_blocks(self, job: Callable[[int, Any], Any]) -> list[Any]:
        """`job(start, block)` for each block, on all cores. The results are in the order of the rows."""
        results = {}

        def run(start: int, stop: int) -> None:
            results[start] = job(start, self.block(slice(start, stop)))

        run_chunks(run, self.size, self.batch)
        return [results[start] for start in sorted(results)]

    def within(self, start: int, stop: int, eps: float) -> Any:
        """Flags for the neighbours of some rows, dense or sparse."""
        block, limit = self.block(slice(start, stop)), np.float64(self.ruler.limit(eps))
        if not is_sparse(block):
            return block <= limit
        return type(block)((block.data <= limit, block.indices, block.indptr), block.shape)

    def are_mutual(self, a: Ints, b: Ints, eps: float) -> Any:
        """Whether each `a` is a neighbour of its neighbour `b`. Only a matrix is asked."""
        if not (self.is_matrix and len(a)):
            return True
        back = self._rows[b, a]
        if is_sparse(self._rows):  # it gives 0 also for a pair that is not stored
            zeros, stored = np.flatnonzero(back == 0), self._pattern
            back[zeros] = np.where(stored[b[zeros], a[zeros]], 0, np.inf) if len(zeros) else []
        return back <= np.float64(self.ruler.limit(eps))

    @cached_property
    def _pattern(self) -> Any:
        graph = self._rows
        return type(graph)((np.ones(graph.nnz, np.bool_), graph.indices, graph.indptr), graph.shape)

    def check_symmetry(self) -> None:
        # The tolerances allow for the rounding of scikit-learn's own `pairwise_distances`.
        if self.is_matrix and not all(np.allclose(*pair, 1e-6, 1e-9) for pair in self._mirrored()):
            raise InvalidArgument(
                "the precomputed distances must be symmetric, since only DBSCAN can follow them one way"
            )

    def _mirrored(self) -> Iterator[tuple[Any, Any]]:
        """Entries of the matrix, beside those across the diagonal, wherever they may differ."""
        matrix = self._rows
        if is_sparse(matrix):
            yield (self._pattern != self._pattern.T).nnz, 0
            yield matrix.data, matrix.T.tocsr().data
            return
        tiles = [slice(start, start + BLOCK_ROWS) for start in range(0, self.size, BLOCK_ROWS)]
        for one, other in combinations_with_replacement(tiles, 2):
            ours, theirs = matrix[one, other], matrix[other, one].T.copy()
            unequal = ours != theirs
            yield ours[unequal], theirs[unequal]

    def nearest(self) -> tuple[Ints, Floats]:
        """For each row, the nearest of the others and its distance; -1 and infinity if there is none."""
        found, lengths = zip(*self.map_blocks(lambda _, block: _least(block)), strict=True)
        return np.concatenate(found), np.concatenate(lengths)

    def near_links(self, most: int) -> Links:
        """Links from each row to its `most` nearest or more, by row and then by length."""

        def job(start: int, block: Any) -> tuple[Ints, Ints, Floats]:
            if is_sparse(block):
                a, b, lengths = _rows_of(block), block.indices, block.data
            else:
                a, b = np.arange(len(block)).repeat(most), block.argpartition(most - 1)[:, :most].ravel()
                lengths = block[a, b]
            order = np.lexsort((lengths, a))
            return a[order] + start, b[order], lengths[order]

        a, b, lengths = map(np.concatenate, zip(*self.map_blocks(job), strict=True))
        return Links(a.astype(np.int32), b.astype(np.int32), lengths.astype(np.float64))

    def shortest_links(self, queries: Indices, core: Floats, group: Floats) -> tuple[Ints, Floats]:
        """For Borůvka's algorithm: each query's shortest link to another group, as a column."""
        block = self.block(queries)
        if is_sparse(block):
            is_own = group[block.indices] == group[queries][_rows_of(block)]
            block.data = np.where(is_own, np.inf, np.maximum(block.data, core[block.indices]))
        else:
            block = np.maximum(block, core)
            np.putmask(block, group == group[queries, None], np.inf)
        partners, lengths = _least(block)
        return partners[:, None], np.maximum(lengths, core[queries])[:, None]


def is_sparse(array: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # whoever has such an array has imported it
    return bool(sparse and sparse.issparse(array))


def as_distances(points: Any, metric: str, constraints: object) -> Distances | None:
    """None for points that the k-d tree measures."""
    if metric != PRECOMPUTED:
        return None
    if constraints is not None:
        raise InvalidArgument("constraints do not apply to precomputed distances; make such pairs infinite")
    return points if isinstance(points, Distances) else Distances(points)


def _as_matrix(given: Any, is_square: bool) -> Any:
    matrix: Any = given if is_sparse(given) else np.asarray(given)
    if matrix.ndim != 2 or not matrix.shape[0] or (is_square and matrix.shape[0] != matrix.shape[1]):
        raise InvalidArgument(f"precomputed distances must be a square matrix, not of shape {matrix.shape}")
    if not is_sparse(matrix):
        return matrix if matrix.dtype.kind in "iuf" else as_numbers(matrix, "precomputed distances")
    from scipy.sparse import csr_array

    # Zeros are added along the diagonal, so that each row is its own neighbour.
    entries, own = matrix.tocoo(), np.arange(matrix.shape[0] if is_square else 0)
    values = entries.data if matrix.dtype == np.float32 else as_numbers(entries.data, "precomputed distances")
    places = np.append(entries.row, own), np.append(entries.col, own)
    graph = csr_array((np.pad(values, (0, len(own))), places), matrix.shape)
    graph.sum_duplicates()  # SciPy 1.13 does not do this by itself
    return graph


def _rounded(eps: Floats) -> Floats:
    return eps.astype(np.float32).astype(np.float64)


def _rows_of(block: Any) -> Ints:
    return np.arange(block.shape[0]).repeat(np.diff(block.indptr))


def _least(block: Any) -> tuple[Ints, Floats]:
    if is_sparse(block):
        rows, lengths = _rows_of(block), np.full(block.shape[0], np.inf)
        np.minimum.at(lengths, rows, block.data)
        found, is_least = np.full(len(lengths), block.shape[1]), block.data == lengths[rows]
        np.minimum.at(found, rows[is_least], block.indices[is_least])
    else:
        found = block.argmin(axis=1)
        lengths = block[np.arange(len(block)), found]
    return np.where(lengths < np.inf, found, -1), lengths
