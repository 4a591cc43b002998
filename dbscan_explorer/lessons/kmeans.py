"""K-means, to stand beside DBSCAN."""

import numpy as np

MOST_CENTRES = 9
_STARTS = 5


def k_means(points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres and labels from the best of several starts, so that no bad luck is held against it."""
    from scipy.cluster.vq import kmeans2  # only here, since every page's start would wait for it

    runs = [kmeans2(points, k, iter=25, minit="++", seed=start) for start in range(_STARTS)]
    return min(runs, key=lambda run: ((points - run[0][run[1]]) ** 2).sum())
