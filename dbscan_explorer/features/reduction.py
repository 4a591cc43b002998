"""Many columns become a few, by PCA or by UMAP: the same on each run, and the same for equal rows."""

from __future__ import annotations

import hashlib
import threading
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core.metrics import SQUARES, embed
from dbscan_core.neighbours import k_nearest, nearest
from dbscan_core.parallel import THREADS, Cancelled, checkpoint
from dbscan_explorer.child_process import run_in_child
from dbscan_explorer.features.columns import sample_of

# These were chosen on the labelled sets in docs/embeddings.md. UMAP's usual repulsion of 1 breaks topics up.
_NEIGHBOURS, _REPULSION, _EPOCHS = 20, 0.35, 200
# In a picture each point should show, and clusters with no link between them should not fly far apart.
_FOR_PICTURE = {"min_dist": 0.6, "init_rescale": "isotropic"}
_FEWEST_FOR_UMAP = 20  # fewer distinct rows have too few neighbours for UMAP, and get PCA instead
UMAP_SECONDS_A_ROW = 1e-4  # roughly, on two cores and without the search for neighbours
_MOST_COLUMNS_EXACT, _SKETCH_COLUMNS = 1_024, 256  # wider data is sketched, as exact PCA would take seconds
_ROWS_WORTH_THREADS = 10_000  # with fewer rows, threads mostly wait for each other
_LOADING, _LOADING_SECONDS = "Loading UMAP, which compiles for a minute on its first use", 1.5
_PRODUCTS_AT_ONCE = 2**23

_one_layout = threading.Lock()  # Numba's simplest thread pool aborts when two threads use it
# Reductions in use are cached, or going inside a cluster would repeat minutes of work on the outer rows.
_in_use: WeakValueDictionary[tuple[object, ...], Reduction] = WeakValueDictionary()


class Components(NamedTuple):
    """Principal components, the strongest first."""

    centre: np.ndarray
    loadings: np.ndarray  # [component, column]
    shares: np.ndarray  # of the variance

    def apply(self, points: np.ndarray) -> np.ndarray:
        # A matrix product could round two equal rows differently.
        return np.einsum("ij,kj->ik", points - self.centre, self.loadings)


class Graph(NamedTuple):
    """The distinct rows, and the nearest neighbours of each before the reduction."""

    rows: np.ndarray  # the first copy of each
    copies: np.ndarray  # how many there are
    neighbours: np.ndarray  # indices into `rows`, the nearest first and without the row itself
    distances: np.ndarray


@dataclass(frozen=True, eq=False)
class Reduction:
    """Reduced points, and what is needed to reduce new rows alike."""

    points: np.ndarray  # distances between them are Euclidean
    source: np.ndarray  # the points as they were given
    metric: str  # the distance between those
    components: Components  # their principal components, from which UMAP starts too
    graph: Graph | None = None  # the neighbours that UMAP went by; None under PCA

    @property
    def nbytes(self) -> int:
        return self.points.nbytes + sum(part.nbytes for part in self.graph or ())

    def apply(self, new: np.ndarray) -> np.ndarray:
        """Reduces new rows. Under UMAP each goes where its nearest row went, or far away if none is near."""
        if self.graph is None:
            return self.components.apply(plain_points(new, self.metric))
        rows, distances = self.graph.rows, self.graph.distances
        found, away = _nearest(self.source[rows], new, self.metric)
        # A row is near if within the found row's own neighbours, or the 99th percentile of nearest distances.
        is_like = away <= np.maximum(distances[found, -1], np.quantile(distances[:, 0], 0.99))
        beyond = self.points.max(axis=0) + 10 * np.ptp(self.points, axis=0).max()
        return np.where(is_like[:, None], self.points[rows[found]], beyond)


def reduce_points(
    points: ArrayLike, method: str, columns: int = 5, metric: str = "euclidean", for_picture: bool = False
) -> Reduction:
    """The points in at most this many `columns`, by the `method` "pca" or "umap".

    UMAP finds neighbours by the `metric`, and under "cosine" PCA takes the rows at length 1.
    `for_picture` has UMAP leave room between the points, so that each can be seen.

    >>> reduce_points([[0, 0], [3, 4], [6, 8]], "pca", 1).points.round(9).tolist()
    [[-5.0], [0.0], [5.0]]
    """
    source = np.ascontiguousarray(points, float)
    settings = method, columns, metric, for_picture
    key = hashlib.sha1(source.data, usedforsecurity=False).digest(), source.shape, *settings
    if (reduction := _in_use.get(key)) is None:
        reduction = _in_use[key] = _reduce(source, *settings)
    return reduction


def projected(points: np.ndarray, weights: ArrayLike) -> Reduction:
    """The points added up with these weights [column, axis]."""
    loadings = np.array(weights, float).T
    components = Components(np.zeros(points.shape[1]), loadings, np.full(len(loadings), np.nan))
    return Reduction(components.apply(points), points, "euclidean", components)


def _reduce(source: np.ndarray, method: str, columns: int, metric: str, for_picture: bool) -> Reduction:
    plain = plain_points(source, metric)
    rows, copy_of = _distinct(plain) if method == "umap" else (np.arange(0),) * 2
    if len(rows) < _FEWEST_FOR_UMAP:
        components = principal_components(plain, columns)
        return Reduction(components.apply(plain), source, metric, components)
    plain = plain[rows]
    components = principal_components(plain, columns)
    neighbours, distances = k_nearest(plain, min(_NEIGHBOURS, 5 + len(rows) // 10), metric)
    given = neighbours.astype(np.int32), distances, components.apply(plain), for_picture
    checkpoint(_LOADING)
    # UMAP runs in a child process, since its kernels hold the interpreter's lock and cannot be interrupted.
    layout = run_in_child(_layout, *given, seconds=_LOADING_SECONDS + UMAP_SECONDS_A_ROW * len(rows))
    graph = Graph(rows, np.bincount(copy_of), neighbours[:, 1:].astype(np.int32), distances[:, 1:])
    return Reduction(layout.astype(float)[copy_of], source, metric, components, graph)


def plain_points(points: np.ndarray, metric: str) -> np.ndarray:
    """The points as the core measures them: under the cosine distance, scaled to length 1."""
    embedded, ruler = embed(points, metric)
    return points if ruler.shift else embedded


def principal_components(points: np.ndarray, count: int) -> Components:
    """The first `count` principal components, from a sample of some thousands of the rows."""
    some = points[sample_of(len(points))]
    centre = some.mean(axis=0)
    some -= centre
    some /= max(some.max(), -some.min()) or 1  # so that no square overflows
    total, basis = np.einsum("ij,ij", some, some), None
    if some.shape[1] > max(_MOST_COLUMNS_EXACT, _SKETCH_COLUMNS + count):
        basis = np.random.default_rng(0).normal(size=(some.shape[1], _SKETCH_COLUMNS + count))
        for _ in range(3):
            checkpoint("Finding the principal components")
            basis = np.linalg.qr(some.T @ (some @ basis))[0]
        some = some @ basis
    variances, directions = np.linalg.eigh(some.T @ some)
    loadings = (directions if basis is None else basis @ directions).T[::-1][:count]
    signs = np.sign(loadings[np.arange(len(loadings)), np.abs(loadings).argmax(axis=1)])
    return Components(centre, loadings * signs[:, None], variances[::-1][:count].clip(0) / (total or 1))


def _distinct(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first copy of each distinct row, sorted by their bytes, and each row's index among those."""
    whole_rows = (points + 0.0).view(f"V{8 * points.shape[1]}").ravel()  # adding makes -0 into 0
    _, rows, copy_of = np.unique(whole_rows, return_index=True, return_inverse=True)
    return rows, copy_of


class _Progress:
    """The file that UMAP's progress bar is written to."""

    def write(self, epoch: str) -> None:
        with suppress(Cancelled, ValueError):  # an exception here would leave the bar's lock held for good
            checkpoint("UMAP", int(epoch) / _EPOCHS)


def _layout(
    neighbours: np.ndarray, distances: np.ndarray, start: np.ndarray, for_picture: bool
) -> np.ndarray:
    checkpoint(_LOADING)
    from numba import get_num_threads
    from umap import UMAP  # it takes over a second

    # The start is rounded, so that the last bits of a matrix product cannot change the layout.
    start = (20 * start / (np.abs(start).max() or 1)).round(2)
    start = (start + np.random.default_rng(0).normal(0, 0.01, start.shape)).astype(np.float32)
    distances = (distances / (np.median(distances) or 1)).clip(max=1e9).astype(np.float32)
    model = UMAP(
        n_neighbors=neighbours.shape[1],
        n_components=start.shape[1],
        n_epochs=_EPOCHS,
        repulsion_strength=_REPULSION,
        init=start,
        random_state=0,
        # Numba refuses more threads than NUMBA_NUM_THREADS allows.
        n_jobs=min(THREADS, get_num_threads()) if len(start) > _ROWS_WORTH_THREADS else 1,
        # Unlike the older optimiser, this one keeps its compiled code, and is repeatable on several threads.
        compatibility_layout=False,
        precomputed_knn=(neighbours, distances),
        tqdm_kwds={"disable": False, "file": _Progress(), "bar_format": "{n}", "leave": False},
        **_FOR_PICTURE if for_picture else {"min_dist": 0},
    )
    warnings.filterwarnings("ignore", r"precomputed_knn\[2\]")  # UMAP warns that it cannot place new rows
    with _one_layout:
        layout = model.fit_transform(start)  # given the neighbours, it does not look at the data
    checkpoint()
    return layout


def _nearest(points: np.ndarray, queries: np.ndarray, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """As the core's `nearest`, but by matrix products where they apply: its tree is slow in many columns."""
    both, ruler = embed(np.concatenate([points, queries]), metric)
    if ruler.norm != SQUARES:
        return nearest(points, queries, metric)
    points, queries = np.split(both - both.mean(axis=0), [len(points)])
    halves, step = np.einsum("ij,ij->i", points, points) / 2, 1 + _PRODUCTS_AT_ONCE // len(points)
    found = np.empty(len(queries), np.int64)
    for start in range(0, len(queries), step):
        checkpoint("Placing the new rows", start / len(queries))
        found[start : start + step] = (queries[start : start + step] @ points.T - halves).argmax(axis=1)
    return found, ruler.eps_of(np.square(queries - points[found]).sum(axis=1))
