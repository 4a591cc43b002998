"""The first answer on an ordinary table, and the steps after it, through each interface."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.browser import wait_for_status
from benchmarks.command_line import run
from benchmarks.core import seconds
from dbscan_explorer import cluster
from tests.browser.driver import Visitor, chromium, running_app

SIZES = 1_000, 200_000
OPTIONS = {
    "The first answer": {},
    "With outlier scores": {"scores": True},
    "With a statistic": {"stat": "left=share:yes"},
    "Split into four parts": {"count": 4},
    "With a normal period": {"normal": "day=..2025-03-01"},
    "Compared by condition": {"by": "shop", "compare": "region", "columns": "m0,m1"},
}


def customers(rows):
    """Three groups that show in the logs of two of eight columns."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 8))
    values[:, :2] += np.array([[0, 0], [6, 0], [3, 6]])[rng.integers(3, size=rows)]
    frame = pd.DataFrame(np.exp(values / 2 + 4).round(2)).add_prefix("m")
    shops, days = rng.integers(8, size=rows), np.sort(rng.uniform(0, 365, rows))
    return frame.assign(
        left=rng.choice(["yes", "no"], rows, p=[0.2, 0.8]),
        shop=np.char.add("shop ", shops.astype(str)),
        region=np.where(shops < 4, "north", "south"),
        day=(pd.Timestamp("2025-01-01") + pd.to_timedelta(days, "D")).floor("s"),
    )


def _in_the_app(browser, url, file):
    visitor = Visitor(browser, url)
    visitor.rests()
    visitor.source("Upload")
    began = time.perf_counter()
    visitor.upload(file)
    visitor.page.get_by_text(f"{file.name}:").wait_for()
    wait_for_status(visitor, "noise")
    answered = time.perf_counter() - began
    visitor.page.get_by_role("button", name="Cluster 0").wait_for()
    described = time.perf_counter() - began
    print(f"{file.name} in the app: clusters after {answered:.1f} s, cards after {described:.1f} s")
    visitor.close()


def first_answer():
    with tempfile.TemporaryDirectory() as folder:
        frames = {Path(folder, f"{rows}.csv"): customers(rows) for rows in SIZES}
        for file, frame in frames.items():
            frame.to_csv(file, index=False)
        print("| | Python:", " | ".join(map(str, SIZES)), "| Command:", " | ".join(map(str, SIZES)), "|")
        for title, options in OPTIONS.items():
            flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]
            times = [seconds(lambda f=frame, o=options: cluster(f, **o).frame) for frame in frames.values()]
            times += [run(file, *flags)[0] for file in frames]
            print(f"| {title} |", *(f"{each:.2f} s |" for each in times), flush=True)
        with chromium() as browser, running_app() as server:
            for file in frames:
                _in_the_app(browser, server.url, file)
