"""Tables and results for the tests of the pipeline."""

import numpy as np
import pandas as pd

from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.result import run
from dbscan_explorer.tables import table_from_frame

PEOPLE = {
    "height_cm": [160, 160, 161, 159, 180, 179, 179, 180, 170],
    "weight_kg": [60, 61, 59, 61, 80, 81, 82, 82, 42],
}


def table_of(columns=(), /, **more):
    return table_from_frame(pd.DataFrame(dict(columns, **more)), "test")


def result_of(table, columns, eps, min_points, **space):
    return run(table, Recipe(Space(tuple(columns), **space), min_points, eps, table.options))


def labels_of(result):
    return result.columns()["cluster"].to_pylist()


def blobs(rows, columns=2, seed=0):
    random = np.random.default_rng(seed)
    centres = random.uniform(-10, 10, (4, columns))
    return centres[random.integers(4, size=rows)] + random.normal(size=(rows, columns))
