"""How long the Tune page's map takes to fill."""

import statistics
import tempfile
import time

from benchmarks.browser import write_points
from dbscan_explorer.data.sources import Generated
from dbscan_explorer.features import prepare
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.recipe import Space
from dbscan_explorer.tuning.parameter_map import ParameterMap
from dbscan_explorer.tuning.tracks import eps_track
from tests.browser.driver import Visitor, chromium, running_app


def _fill_seconds(size):
    features = prepare(Generated("moons", size, seed=7).table(), Space(("x", "y")))
    start = time.perf_counter()
    parameter_map = ParameterMap(features, eps_track(features), Dbscan(1, 1))
    parameter_map.fill(parameter_map.usual_min_points)
    return time.perf_counter() - start


def _browser_seconds(size):
    """From the click on Tune to the first row of the map, and to the last."""
    with (
        chromium() as browser,
        tempfile.TemporaryDirectory() as folder,
        running_app(write_points(folder, size)) as server,
    ):
        visitor = Visitor(browser, server.url)
        visitor.rests()
        start, times = time.perf_counter(), []
        visitor.go("Tune")
        for sign in (
            "document.querySelector('[data-component=map] .legend')?.textContent.includes('knee')",
            "document.querySelector('[data-component=map-state]')?.textContent.includes('exact')",
        ):
            visitor.page.wait_for_function(sign, polling=50)
            times.append(time.perf_counter() - start)
        return times


def parameter_map(size=100_000):
    """Seconds for the exact map of `size` × 2 points, in Python and in Chromium."""
    _fill_seconds(1_000)  # loads the kernels
    python = statistics.median(_fill_seconds(size) for _ in range(3))
    first, whole = _browser_seconds(size)
    print(f"{size:>9,} points: {python:.2f} s in Python")
    print(f"{size:>9,} points: first row {first:.2f} s, whole map {whole:.2f} s in Chromium (target 5)")
