"""Fills Numba's cache with the code of UMAP that the tests run. `make test` does this before them."""

import numpy as np

from dbscan_explorer.features.reduction import reduce_points

if __name__ == "__main__":
    reduce_points(np.random.default_rng(0).random((100, 10)), "umap")
