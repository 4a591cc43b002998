"""The core's speed and memory. Each function prints a table; `full` takes the large sizes.

`fit` and `hierarchy` need the peers: pip install ".[peers]".
"""

import multiprocessing
import resource
import sys
import time
from functools import partial

import numpy as np

from dbscan_core import HDBSCAN, METRICS, ClusterTree, Constraints, Hierarchy, dbscan
from dbscan_core.neighbours import core_distances

MIN_POINTS = 10
QUICK_SHAPES = [(10_000, 2), (100_000, 2), (100_000, 3), (20_000, 8), (3_000, 64)]
FULL_SHAPES = [(10_000, 2), (1_000_000, 2), (1_000_000, 3), (200_000, 5), (100_000, 8), (20_000, 64)]


def scattered(rows, columns):
    """Twenty round clusters of unequal width, with one row in twenty drawn anywhere."""
    rng = np.random.default_rng(0)
    cluster = rng.integers(20, size=rows)
    points = rng.normal(size=(rows, columns))
    points *= np.linspace(0.5, 2.5, 20)[cluster, None]
    points += 100 * rng.random((20, columns))[cluster]
    points[::20] = 100 * rng.random(points[::20].shape)
    return points


def eps_for(points, core_share=0.9, metric="euclidean", min_points=MIN_POINTS):
    probes = np.random.default_rng(0).integers(len(points), size=500)
    return 1.0001 * np.quantile(core_distances(points, min_points, metric, rows=probes), core_share)


def seconds(job, *arguments, fewest=2):
    """The best of up to twenty runs: at least two of ours, since the first may compile."""
    times = []
    while len(times) < fewest or (len(times) < 20 and sum(times[fewest - 1 :]) < 0.5):
        start = time.perf_counter()
        job(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def _line(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def _table(*headings):
    print()
    _line(*headings)
    _line(*["---"] * len(headings))


def _ms(duration):
    return f"{duration * 1000:,.1f} ms"


def _versus(case, ours, peer, theirs, target):
    _line(case, _ms(ours), f"{_ms(theirs)} ({peer})", f"{theirs / ours:.1f}×", f"{target}×")


def _scikit_learn(points, eps, metric="euclidean"):
    from sklearn.cluster import DBSCAN  # here, to keep it out of the figures for memory

    return seconds(DBSCAN(eps, min_samples=MIN_POINTS, metric=metric, n_jobs=-1).fit, points, fewest=1)


def _build_and_cut(points, eps, min_points=MIN_POINTS):
    return Hierarchy(points, min_points).cut(eps)


def fit(full=False):
    """One fit against the faster of the PyPI package dbscan and scikit-learn."""
    from dbscan import DBSCAN as parallel_dbscan
    from sklearn.datasets import load_digits

    _table("One fit", "Ours", "Peer", "Ratio", "Target")
    for points in [
        *(scattered(*shape) for shape in (FULL_SHAPES if full else QUICK_SHAPES)),
        load_digits().data,
    ]:
        (rows, columns), eps, peers = points.shape, eps_for(points), {}
        if columns <= 20:  # it refuses more
            peers["dbscan"] = seconds(parallel_dbscan, points, eps, MIN_POINTS)
        if rows <= 100_000:  # beyond, it takes gigabytes and is far behind
            peers["scikit-learn"] = _scikit_learn(points, eps)
        peer = min(peers, key=peers.get)
        target = {2: 4, 3: 3}.get(columns, 2) if rows >= 100_000 else 2
        _versus(f"{rows:,} × {columns}", seconds(dbscan, points, eps, MIN_POINTS), peer, peers[peer], target)


def hierarchy(full=False):
    """A hierarchy and one cut, against quitefastmst's spanning tree alone."""
    from quitefastmst import mst_euclid

    _table("Hierarchy and a cut", "Ours", "Peer", "Ratio", "Target")
    for rows, columns in FULL_SHAPES if full else QUICK_SHAPES:
        points = scattered(rows, columns)
        theirs = seconds(partial(mst_euclid, M=MIN_POINTS - 1), points)
        ours = seconds(_build_and_cut, points, eps_for(points))
        _versus(f"{rows:,} × {columns}", ours, "quitefastmst", theirs, 2)


def metrics(full=False):
    """The other four metrics against scikit-learn, and cosine on rows like embeddings."""
    _table("One fit", "Ours", "Peer", "Ratio", "Target")
    plane = scattered(100_000 if full else 10_000, 2) / 100
    rng = np.random.default_rng(0)
    topics = rng.integers(50, size=20_000 if full else 3_000)
    embeddings = rng.normal(size=(50, 384))[topics] + rng.normal(size=(len(topics), 384))
    for points, metric, target in [
        # scikit-learn compares all pairs under cosine, which takes minutes at 100,000 rows.
        *((plane[:20_000] if metric == "cosine" else plane, metric, 5) for metric in METRICS[1:]),
        (embeddings, "cosine", 2),
    ]:
        eps = eps_for(points, metric=metric)
        ours, theirs = seconds(dbscan, points, eps, MIN_POINTS, metric), _scikit_learn(points, eps, metric)
        _versus(f"{metric}, {len(points):,} × {points.shape[1]}", ours, "scikit-learn", theirs, target)


def precomputed(full=False):
    """The estimators on a matrix of distances, against scikit-learn's."""
    from scipy.spatial.distance import cdist
    from sklearn import cluster

    import dbscan_core

    points = scattered(10_000 if full else 3_000, 2)
    matrix, given = cdist(points, points), {"min_samples": MIN_POINTS, "metric": "precomputed"}
    radii = eps_for(points, 0.1), eps_for(points), 30
    _table(f"A matrix of {len(points):,} rows", "Ours", "Peer", "Ratio", "Target")
    for case, kind, own in [
        *((f"DBSCAN, ε {eps:.2g}", "DBSCAN", {"eps": eps}) for eps in radii),
        ("HDBSCAN", "HDBSCAN", {"copy": True}),
    ]:
        theirs = seconds(getattr(cluster, kind)(**given, **own).fit, matrix, fewest=1)
        _versus(
            case, seconds(getattr(dbscan_core, kind)(**given, **own).fit, matrix), "scikit-learn", theirs, 2
        )


def cuts(full=False):
    """The slowest cut over the range of eps."""
    points = scattered(1_000_000 if full else 100_000, 2)
    _table(f"Cut of {len(points):,} rows", "Slowest", "Target at a million")
    for min_points, target in (10, 0.02), (200, 0.1):
        built = Hierarchy(points, min_points)
        values = np.quantile(built.k_distances, [0.1, 0.3, 0.5, 0.7, 0.9])
        _line(f"min_points {min_points}", _ms(max(seconds(built.cut, eps) for eps in values)), _ms(target))


def hdbscan(full=False):
    """A whole fit against quitefastmst's spanning tree alone, and a new smallest size on a built tree."""
    from quitefastmst import mst_euclid

    points = scattered(1_000_000 if full else 100_000, 2)
    _table("HDBSCAN", "Ours", "Peer", "Ratio", "Target")
    ours, theirs = seconds(HDBSCAN(50, MIN_POINTS).fit, points), seconds(partial(mst_euclid, M=9), points)
    _versus(f"{len(points):,} × 2", ours, "quitefastmst", theirs, 1.5)
    _table("Condense and select", "Size 2", "Size 10", "Size 1,000", "Target at a million")
    for min_points in 2, MIN_POINTS:
        tree = ClusterTree(Hierarchy(points, min_points))
        times = (seconds(lambda t, size: t.condense(size).select(), tree, size) for size in (2, 10, 1000))
        _line(f"min_points {min_points}", *map(_ms, times), _ms(0.04))


def _constrained_cases(rows):
    rng, points = np.random.default_rng(1), scattered(rows, 2)
    minutes = rng.uniform(0, 525_600, rows)
    return {
        "a year, within 30 minutes": (points, Constraints(minutes, 30)),
        "a year, within a week": (points, Constraints(minutes, 10_080)),
        "groups of 100": (points, Constraints(groups=rng.integers(rows // 100, size=rows))),
        "one depot, within 30 minutes": (rng.normal(size=(rows, 2)), Constraints(minutes, 30)),
    }


def _scikit_learn_constrained(points, eps, constraints):
    """A loop over the groups, or else a sparse graph from a search of place and time together."""
    from scipy.sparse import csr_array
    from scipy.spatial import KDTree
    from sklearn.cluster import DBSCAN

    values, limit = constraints.values[:, 0], constraints.limits[0]
    if not limit:
        order = np.argsort(values)
        groups = np.split(points[order], np.flatnonzero(np.diff(values[order])) + 1)
        return [DBSCAN(eps, min_samples=MIN_POINTS).fit(group) for group in groups]
    a, b = KDTree(np.c_[points / eps, values / limit]).query_pairs(1, p=np.inf, output_type="ndarray").T
    lengths = np.linalg.norm(points[a] - points[b], axis=1)
    graph = csr_array((np.r_[lengths, lengths], (np.r_[a, b], np.r_[b, a])), shape=[len(points)] * 2)
    return DBSCAN(eps, min_samples=MIN_POINTS, metric="precomputed").fit(graph)


def constraints(full=False):
    """Limits and groups: at most twice the time of a plain fit in three columns, and 20× scikit-learn."""
    rows = 1_000_000 if full else 100_000
    plain = scattered(rows, 3)
    usual = seconds(dbscan, plain, eps_for(plain), MIN_POINTS)
    _table(f"{rows:,} × 2", "One fit", "Of a plain fit", "Hierarchy", "scikit-learn")
    for name, (points, given) in _constrained_cases(rows).items():
        eps = np.median(core_distances(points, MIN_POINTS, rows=range(500), constraints=given))
        ours = seconds(partial(dbscan, constraints=given), points, eps, MIN_POINTS)
        built = seconds(partial(Hierarchy, constraints=given), points, MIN_POINTS)
        theirs = seconds(_scikit_learn_constrained, points, eps, given, fewest=1)
        _line(name, _ms(ours), f"{ours / usual:.1f}×", _ms(built), f"{theirs / ours:.0f}× as long")


def degenerate(full=False):
    """Awkward data, which should take at most twice the time of ordinary data."""
    rows = 1_000_000 if full else 100_000
    ordinary = scattered(rows, 2)
    eps = eps_for(ordinary)
    cases = {
        "ordinary": (ordinary, eps),
        "an ε that spans the data": (ordinary, 1000),
        "nine distinct rows": (ordinary[np.arange(rows) % 9], eps),
        "a sorted line": (np.outer(np.arange(rows), [1.0, 1.0]), 8),
        "one far outlier": (np.vstack([ordinary[1:], [1e15, 1e15]]), eps),
    }
    _table(f"{rows:,} × 2", "One fit", "Hierarchy and a cut")
    for name, case in cases.items():
        _line(name, _ms(seconds(dbscan, *case, MIN_POINTS)), _ms(seconds(_build_and_cut, *case)))


def _time_and_memory(job, rows, min_points):
    points = scattered(rows, 2)
    duration = seconds(job, points, 40 / np.sqrt(rows), min_points)
    return duration, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def scaling(full=False):
    """Time, and the peak memory of a process that does nothing else, as the rows grow."""
    sizes = [500_000, 1_000_000, 5_000_000, 10_000_000] if full else [50_000, 500_000]
    _table("Two columns", "One fit", "Peak memory", "Hierarchy and a cut", "Peak memory")
    # A spawned process would inherit this one's peak.
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        for rows, min_points in [*((rows, MIN_POINTS) for rows in sizes), (sizes[1 if full else 0], 200)]:
            results = (
                pool.apply(_time_and_memory, (job, rows, min_points)) for job in (dbscan, _build_and_cut)
            )
            cells = [cell for duration, peak in results for cell in (_ms(duration), f"{peak / 1e6:,.0f} MB")]
            _line(f"{rows:,} rows, min_points {min_points}", *cells)
