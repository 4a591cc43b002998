"""The drag of ε on a map, and the figures for the table of clusters."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.browser import pictures_a_second
from dbscan_explorer.data.generators import generate
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.result import run
from dbscan_explorer.summary.geometry import geometry_columns
from dbscan_explorer.summary.members import Members
from dbscan_explorer.tables import table_from_frame
from tests.browser.driver import Visitor, chromium, running_app


def map_drag(size=1_000_000):
    """Pictures a second on a map of Europe, with a timeline under it."""
    east, north = generate("moons", size, 0.05, 7).T
    times = pd.date_range("2025-01-01", periods=size, freq="s")
    frame = pd.DataFrame({"latitude": 48 + 2 * north, "longitude": 10 + 3 * east, "time": times})
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        frame.to_parquet(path := Path(folder, "places.parquet"))
        with running_app(path) as server:
            visitor = Visitor(browser, server.url)
            visitor.sees("at every ε", "counts")
            visitor.sees("points", "timeline")
            visitor.rests()
            print(f"{size:>9,} points: {pictures_a_second(visitor):.1f} pictures a second (target 25)")


def geometry(clusters=50_000, size=20):
    """Seconds for the places, radii, areas and volumes of many small clusters."""
    rng = np.random.default_rng(0)
    points = rng.uniform(-60, 60, (clusters, 3)).repeat(size, axis=0) + rng.normal(
        0, 0.002, (clusters * size, 3)
    )
    table = table_from_frame(pd.DataFrame(points, columns=list("xyz")), "points")
    for name, space, eps in [
        ("on the globe", Space(("y", "x"), metric="haversine"), 1_000),
        ("in a plane", Space(("x", "y")), 0.01),
        ("in 3-D", Space(("x", "y", "z")), 0.01),
    ]:
        members = Members(run(table, Recipe(space, 5, eps)))
        geometry_columns(members)  # it may have to compile
        began = time.perf_counter()
        geometry_columns(members)
        print(f"{len(members.sizes):,} clusters {name}: {time.perf_counter() - began:.2f} s")
