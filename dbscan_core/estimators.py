"""Stand-ins for scikit-learn's DBSCAN and HDBSCAN estimators."""

import inspect
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core._kernels.block_fit import PointPairs, fit_in_blocks
from dbscan_core._kernels.distances import PRECOMPUTED, Distances, is_sparse
from dbscan_core.cluster_tree import ClusterTree
from dbscan_core.clustering import NOISE
from dbscan_core.fit import dbscan
from dbscan_core.hierarchy import Hierarchy
from dbscan_core.metrics import METRICS, Floats, Ints, InvalidArgument, as_numbers, check_count
from dbscan_core.neighbours import distances_from, nearest

_OTHER_NAMES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "infinity": "chebyshev"}
_MINKOWSKI = {None: "euclidean", 2: "euclidean", 1: "manhattan", math.inf: "chebyshev"}
_ALGORITHMS = ("auto", "ball_tree", "kd_tree", "brute")
_CENTRES = (None, "centroid", "medoid", "both")
_FEW_COLUMNS = 32  # sparse rows this short take little room when dense, and the k-d tree can then search them


class NotFittedError(ValueError, AttributeError):
    """`predict` came before `fit`."""


class _Estimator:
    """scikit-learn's conventions. Its checks look for some of these messages word for word."""

    metric: str | Callable[..., float]
    algorithm: str
    labels_: Ints

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X. Weights count as repeated rows, and `y` is ignored."""
        if self.algorithm not in _ALGORITHMS:
            raise InvalidArgument(
                f"algorithm must be one of {', '.join(_ALGORITHMS)}, not {self.algorithm!r}"
            )
        self._fitted_metric, self._options = self._metric_and_options()
        points = _as_points(X, self._fitted_metric)
        weights = None if sample_weight is None else as_numbers(sample_weight, "sample_weight")
        if weights is not None and weights.ndim == 0:
            weights = np.full(points.shape[0], weights)
        if weights is not None and not weights.any():
            raise InvalidArgument("sample_weight must have at least one value above zero")
        with _in_scikit_learns_words():
            self._fit(points, weights)
        self.n_features_in_ = points.shape[1]
        vars(self).pop("feature_names_in_", None)
        if names := _column_names(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def fit_predict(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Ints:
        """`fit`, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: ArrayLike) -> Ints:
        """For each new row, the cluster that it would join, or else -1. The fit does not change.

        Under "precomputed", X holds the distances from the new rows to all the fitted ones.
        """
        self._check_fitted()
        points, kind = _as_points(X, self._fitted_metric), type(self).__name__
        names, fitted_names = _column_names(X), list(getattr(self, "feature_names_in_", []))
        if names and fitted_names and names != fitted_names:
            raise InvalidArgument(f"X has the columns {names}, but {kind} was fitted on {fitted_names}")
        if points.shape[1] != self.n_features_in_:
            raise InvalidArgument(
                f"X has {points.shape[1]} features, but {kind} is expecting {self.n_features_in_} features"
                " as input"
            )
        with _in_scikit_learns_words():
            return self._predict(points)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            known = ", ".join(self.get_params())
            raise InvalidArgument(f"{type(self).__name__} has no parameter {min(unknown)!r}, only {known}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        usual = inspect.signature(type(self)).parameters
        given = [f"{name}={v!r}" for name, v in self.get_params().items() if v != usual[name].default]
        return f"{type(self).__name__}({', '.join(given)})"

    def __sklearn_tags__(self) -> Any:
        utils = sys.modules["sklearn.utils"]  # only scikit-learn calls this, so it is loaded
        tags = utils.Tags(estimator_type="clusterer", target_tags=utils.TargetTags(required=False))
        tags.input_tags.sparse, tags.input_tags.pairwise = True, self.metric == PRECOMPUTED
        return tags

    def _fit(self, points: Any, weights: Floats | None) -> None:
        raise NotImplementedError

    def _predict(self, points: Floats) -> Ints:
        raise NotImplementedError

    def _check_fitted(self) -> None:
        if not hasattr(self, "labels_"):
            kinds: Any = NotFittedError
            if theirs := sys.modules.get("sklearn.exceptions"):  # then the caller may be catching that one
                kinds = type("NotFittedError", (NotFittedError, theirs.NotFittedError), {})
            raise kinds(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _metric_and_options(self) -> tuple[Any, dict[str, Any]]:
        options = dict(vars(self)["metric_params"] or {})
        if not (isinstance(self.metric, str) or callable(self.metric)):
            raise InvalidArgument(f"metric must be a name or a function, not {self.metric!r}")
        if self.metric not in ("minkowski", "p"):
            metric = (
                _OTHER_NAMES.get(self.metric, self.metric) if isinstance(self.metric, str) else self.metric
            )
            if options and metric in (*METRICS, PRECOMPUTED):
                raise InvalidArgument(f"metric {metric!r} takes no metric_params")
            return metric, options
        power = options.pop("p", vars(self).get("p"))
        if power in _MINKOWSKI and not options:
            return _MINKOWSKI[power], {}
        return "minkowski", options | {"p": 2 if power is None else power}

    def _suits_the_tree(self, *arrays: Any) -> bool:
        # Sparse rows are often all zeros, which only scikit-learn's cosine distance accepts.
        may_be_dense = arrays[0].shape[1] <= _FEW_COLUMNS and self._fitted_metric != "cosine"
        return self._fitted_metric in METRICS and (may_be_dense or not any(map(is_sparse, arrays)))

    def _distances(self, rows: Any, others: Any = None) -> Distances:
        return Distances(rows, self._fitted_metric, others, **self._options)

    def _for_the_core(self, points: Any) -> tuple[Any, str]:
        """The points and the metric that `dbscan` and `Hierarchy` take."""
        if self._suits_the_tree(points):
            return _dense(points), self._fitted_metric
        return self._distances(points), PRECOMPUTED

    def _nearest(self, known: Any, points: Any, eps: float = math.inf) -> tuple[Ints, Floats]:
        if self._suits_the_tree(known, points):
            return nearest(_dense(known), _dense(points), self._fitted_metric, eps)
        distances = self._distances(points, known)
        found, lengths = distances.nearest()
        return np.where(lengths <= distances.ruler.limits(eps), found, -1), lengths


class DBSCAN(_Estimator):
    """DBSCAN with scikit-learn's names, conventions and labels.

    It adds `predict`: the cluster of the nearest core sample within `eps`. Weights may be fractional or
    negative, and a precomputed matrix may be asymmetric.

    Parameters
    ----------
    eps : float, default 0.5
        Rows at most this far apart are neighbours.
    min_samples : int, default 5
        A row is core when its neighbours, itself included, weigh at least this much.
    metric : str or callable, default "euclidean"
        "precomputed", or any metric of scikit-learn's `pairwise_distances`. Those beyond `METRICS`
        and "minkowski" compare all pairs of rows, a block at a time.
    metric_params : dict, optional
        Further arguments of the metric.
    p : float, optional
        The power of the Minkowski metric.
    algorithm, leaf_size, n_jobs
        Accepted, and without effect, as they never change a result.

    Attributes
    ----------
    labels_ : ndarray of shape (rows,)
        Each row's cluster, or -1 for noise.
    core_sample_indices_, components_ : ndarray
        The core rows' numbers, and their values.
    n_features_in_, feature_names_in_
        The number of columns, and their names if X had any.

    Examples
    --------
    >>> model = DBSCAN(eps=1, min_samples=3).fit([[0], [1], [2], [30]])
    >>> model.labels_.tolist()
    [0, 0, 0, -1]
    >>> model.predict([[1.5], [9]]).tolist()
    [0, -1]
    """

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.n_jobs = n_jobs

    def _fit(self, points: Any, weights: Floats | None) -> None:
        (data, metric), least = self._for_the_core(points), check_count(self.min_samples, "min_samples")
        if not (weights is None or (weights.shape == points.shape[:1] and np.isfinite(weights).all())):
            raise InvalidArgument(f"weights must hold a finite number for each of the {points.shape[0]} rows")
        power = self._options.get("p") if self._fitted_metric == "minkowski" else None
        if isinstance(power, int | float) and power > 1 and len(self._options) == 1 and not is_sparse(points):
            found = fit_in_blocks(PointPairs(points, metric, power), self.eps, least, weights)
        elif weights is None or np.array_equal(weights, np.abs(weights).round()):
            found = dbscan(data, self.eps, least, metric, weights)
        else:
            source = data if metric == PRECOMPUTED else PointPairs(data, metric)
            found = fit_in_blocks(source, self.eps, least, weights)
        self.labels_ = found.labels.astype(np.intp)
        self.core_sample_indices_ = np.flatnonzero(found.is_core)
        self.components_ = points[found.is_core] if found.n_core else np.empty((0, points.shape[1]))
        self._fitted_eps = self.eps

    def _predict(self, points: Floats) -> Ints:
        if not len(self.core_sample_indices_):
            return np.full(points.shape[0], NOISE)
        if self._fitted_metric == PRECOMPUTED:
            points = points[:, self.core_sample_indices_]
        found, _ = self._nearest(self.components_, points, self._fitted_eps)
        return np.append(self.labels_[self.core_sample_indices_], NOISE)[found]


class HDBSCAN(_Estimator):
    """HDBSCAN with scikit-learn's names and conventions.

    Edges of equal length are cut together, so the clusters never depend on the order of the rows.
    It adds whole weights, `outlier_scores_`, and `predict`: the cluster of the nearest fitted row, if that
    is within the cluster's own eps.

    Parameters
    ----------
    min_cluster_size : int, default 5
        The least weight of a cluster, from 2.
    min_samples : int, optional
        As in DBSCAN, so a row counts itself. By default, `min_cluster_size`.
    cluster_selection_epsilon, max_cluster_size, cluster_selection_method, allow_single_cluster
        The `eps`, `max_cluster_size`, `method` and `allow_single_cluster` of `CondensedTree.select`.
    metric, metric_params
        As for `DBSCAN`, except that a precomputed matrix must be symmetric.
    alpha : float, default 1
        Any other value is refused.
    store_centers : {"centroid", "medoid", "both"}, optional
        Which centres to compute. Medoids take time in the square of a cluster's rows.
    algorithm, leaf_size, n_jobs, copy
        Accepted, and without effect. X is never changed.

    Attributes
    ----------
    labels_ : ndarray of shape (rows,)
        Each row's cluster, or -1 for noise. Clusters are numbered by their first row.
    probabilities_, outlier_scores_ : ndarray of shape (rows,)
        From 0 to 1: how firmly each row belongs to its cluster, and its GLOSH score.
    centroids_, medoids_ : ndarray of shape (clusters, columns)
        Weighted by the probabilities, if `store_centers` asks for them.
    n_features_in_, feature_names_in_
        The number of columns, and their names if X had any.

    Examples
    --------
    >>> model = HDBSCAN(3, min_samples=2).fit([[0], [1], [2], [6], [10], [11], [12]])
    >>> model.labels_.tolist()
    [0, 0, 0, -1, 1, 1, 1]
    >>> model.predict([[12.5], [30]]).tolist()
    [1, -1]
    """

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool = True,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.alpha = alpha
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.n_jobs = n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.store_centers = store_centers
        self.copy = copy

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Ints:
        """DBSCAN's clusters without their border points, from the fitted tree. Smaller ones are noise.

        As in scikit-learn, and unlike `eps` elsewhere, rows exactly `cut_distance` apart are not linked.
        """
        self._check_fitted()
        return self._selection.condensed.tree.labels_below(cut_distance, min_cluster_size)

    def _fit(self, points: Any, weights: Floats | None) -> None:
        size = check_count(self.min_cluster_size, "min_cluster_size", 2)
        if self.alpha != 1:
            raise InvalidArgument(f"alpha is supported only at 1, not {self.alpha!r}")
        if self.store_centers not in _CENTRES:
            raise InvalidArgument(f"store_centers must be one of {_CENTRES}, not {self.store_centers!r}")
        is_matrix = self._fitted_metric == PRECOMPUTED
        if self.store_centers and is_matrix:
            raise InvalidArgument("store_centers needs the rows themselves, not precomputed distances")
        data, metric = self._for_the_core(points)
        hierarchy = Hierarchy(data, size if self.min_samples is None else self.min_samples, metric, weights)
        total = points.shape[0] if hierarchy.weights is None else hierarchy.weights.sum()
        if total < hierarchy.min_points:
            raise InvalidArgument(f"min_samples is {hierarchy.min_points}, more than n_samples={total}")
        condensed = ClusterTree(hierarchy).condense(size)
        self._selection = condensed.select(
            self.cluster_selection_method,
            self.cluster_selection_epsilon,
            self.max_cluster_size,
            self.allow_single_cluster,
        )
        self._points = np.empty((0, 0)) if is_matrix else points.copy()
        self.labels_ = self._selection.clustering.labels.astype(np.intp)
        self.probabilities_, self.outlier_scores_ = self._selection.probabilities, condensed.outlier_scores
        if self.store_centers:
            loads = 1 if hierarchy.weights is None else hierarchy.weights
            self._store_centres(self.probabilities_ * loads)

    def _predict(self, points: Floats) -> Ints:
        return self._selection.label_new_rows(*self._nearest(self._points, points))

    def _store_centres(self, strengths: Floats) -> None:
        order = np.argsort(self.labels_, kind="stable")
        starts = np.searchsorted(self.labels_[order], np.arange(len(self._selection.branches)))
        clusters = [(self._points[rows], strengths[rows]) for rows in np.split(order, starts)[1:]]
        shape = len(clusters), self._points.shape[1]
        if self.store_centers != "medoid":
            self.centroids_ = np.reshape([shares @ rows / shares.sum() for rows, shares in clusters], shape)
        if self.store_centers != "centroid":
            self.medoids_ = np.empty(shape)
            for label, (rows, shares) in enumerate(clusters):
                self.medoids_[label] = _dense(rows[[np.argmin(self._summed_distances(rows, shares))]])[0]

    def _summed_distances(self, rows: Any, shares: Floats) -> ArrayLike:
        data, metric = self._for_the_core(rows)
        if metric == PRECOMPUTED:
            return np.concatenate(data.map_blocks(lambda _, block: block @ shares))
        return [distances_from(data, row, metric) @ shares for row in range(len(data))]


@contextmanager
def _in_scikit_learns_words() -> Iterator[None]:
    try:
        yield
    except InvalidArgument as error:
        message = str(error).replace("min_points", "min_samples").replace("weights", "sample_weight")
        raise InvalidArgument(message) from None


class _NotNumbers(InvalidArgument, TypeError):
    """scikit-learn expects a TypeError, and the core promises a ValueError."""


def _as_points(X: Any, metric: object) -> Any:
    try:
        array: Any = X if is_sparse(X) else np.asarray(X)
        if array.dtype.kind not in "biufO":
            raise TypeError("Complex data not supported" if array.dtype.kind == "c" else array.dtype.name)
        # A matrix may be too large to convert, and metrics such as Jaccard's want flags.
        if array.dtype.kind not in ("iuf" if metric == PRECOMPUTED else "" if metric in METRICS else "b"):
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise _NotNumbers(f"X must be an array of real numbers ({error})") from error
    if array.ndim != 2:
        raise InvalidArgument(
            f"X must be 2-D, not of shape {array.shape}. Reshape your data to rows by columns"
        )
    if not array.shape[1]:
        raise InvalidArgument(f"X has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    if not array.shape[0] and (is_sparse(array) or metric not in METRICS):
        raise InvalidArgument(f"X is empty: its shape is {array.shape}")
    return array.tocsr() if is_sparse(array) else array


def _dense(array: Any) -> Floats:
    return array.toarray() if is_sparse(array) else array


def _column_names(X: object) -> list[str]:
    names = list(getattr(X, "columns", []))
    return names if all(isinstance(name, str) for name in names) else []
