"""Whole runs of `dbscan-explorer cluster`: each feature, each stated limit, and Ctrl-C."""

import gzip
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from pyarrow import csv

from benchmarks.browser import write_points
from dbscan_explorer import limits as stated

COMMAND = [sys.executable, "-c", "from dbscan_explorer.cli import main; exit(main())", "cluster"]
CAP_BYTES, CAP_SECONDS = 6 * 2**30, 120


def _start(*arguments):
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return psutil.Popen([*COMMAND, *map(str, arguments)], text=True, **streams)


def run(*arguments):
    """Seconds, peak memory in MB and the last line printed. A run that passes a cap is killed."""
    began, process, peak = time.perf_counter(), _start(*arguments), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        if peak > CAP_BYTES or time.perf_counter() - began > CAP_SECONDS:
            process.kill()
            return time.perf_counter() - began, peak / 2**20, "KILLED at the cap"
        time.sleep(0.005)
    return time.perf_counter() - began, peak / 2**20, process.stderr.read().splitlines()[-1]


def features():
    """The best of two runs of each, on 1,000 and on a million rows."""
    with tempfile.TemporaryDirectory() as folder:
        files = {size: write_points(folder, size) for size in (1_000, 1_000_000)}
        print("| `cluster` | 1,000 × 2 | 1M × 2 |\n|---|---|---|")
        for title, options in {
            "no options": lambda size: [],
            "ε and min_points given": lambda size: ["--eps", 8 / size**0.5, "--min-points", 10],
            "to Parquet": lambda size: ["-o", Path(folder, "out.parquet")],
            "to an HTML report": lambda size: ["-o", Path(folder, "out.html")],
            "with HDBSCAN": lambda size: ["--method", "hdbscan"],
            "with `--scores` and `--clusters`": lambda size: [
                "--scores",
                "--clusters",
                Path(folder, "c.csv"),
            ],
            "with `--check`": lambda size: ["--check"],
            "as many new rows": lambda size: ["--new-rows", files[size]],
        }.items():
            times = (min(run(file, *options(size))[0] for _ in range(2)) for size, file in files.items())
            print(f"| {title} |", *(f"{seconds:.2f} s |" for seconds in times), flush=True)


def first_run():
    """A small file, with nothing compiled yet and then again."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        file = write_points(folder, 1_000)
        print(f"just installed: {run(file)[0]:.1f} s (target 2.5); again: {run(file)[0]:.1f} s")


def large_file(rows=5_000_000, columns=10):
    """The peak memory to read a CSV of about 1 GB, cluster two of its columns and write it with labels."""
    with tempfile.TemporaryDirectory() as folder:
        values, file = np.random.default_rng(0).normal(size=(columns, rows)), Path(folder, "large.csv")
        csv.write_csv(pa.table({f"x{index}": column for index, column in enumerate(values)}), file)
        size = file.stat().st_size / 2**20
        settings = ["--columns", "x0,x1", "--eps", 0.01, "--min-points", 10]
        seconds, peak, last = run(file, *settings, "-o", Path(folder, "out.csv"))
        print(f"{size:,.0f} MB: {seconds:.0f} s, {peak / size:.1f}× the file at the peak (target 3). {last}")


def _table(path, rows, columns):
    values = np.random.default_rng(0).integers(10**5, size=(rows, columns)) / 100
    pd.DataFrame(values).add_prefix("x").to_csv(path, index=False)
    return path


def _files_at_the_limits(folder):
    with (large := folder / "large.csv").open("wb") as file:
        file.truncate(stated.MAX_FILE_BYTES + 1)
    yield "a file over 1 GB", [large]
    with gzip.open(packed := folder / "packed.csv.gz", "wb", compresslevel=1) as file:
        for _ in range(stated.MAX_UNPACKED_BYTES // 2**24 + 1):
            file.write((b"1" * 1023 + b"\n") * 2**14)
    yield "over 2 GB unpacked", [packed]
    yield "20M rows", [long := _table(folder / "long.csv", stated.MAX_ROWS, 2)]
    with long.open("a") as file:
        file.write("1.5,2.5\n")
    yield "one row more", [long]
    yield "2,000 columns", [_table(folder / "wide.csv", 2_000, stated.MAX_COLUMNS)]
    yield "one column more", [_table(folder / "wide.csv", 2_000, stated.MAX_COLUMNS + 1)]
    points = write_points(folder, 1_000_000)
    yield "min_points 1,000 on 1M rows", [points, "--min-points", stated.MAX_MIN_POINTS]
    yield "min_points 1,001", [points, "--min-points", stated.MAX_MIN_POINTS + 1]


def limits():
    """At and just past each stated limit, under caps of 6 GB and two minutes."""
    with tempfile.TemporaryDirectory() as folder:
        print("| Input | Time | Peak memory | Last line |\n|---|---|---|---|")
        for title, arguments in _files_at_the_limits(Path(folder)):
            print("| {} | {:.1f} s | {:,.0f} MB | {:.80} |".format(title, *run(*arguments)), flush=True)


def interrupt():
    """Ctrl-C in the middle of a long job."""
    with tempfile.TemporaryDirectory() as folder:
        process = _start(_table(Path(folder, "slow.csv"), 200_000, 30), "--eps", 1_200, "--min-points", 10)
        time.sleep(4)
        assert process.poll() is None, "the job ended too soon to be interrupted"
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.wait()
        print(f"Ctrl-C stops it in {time.perf_counter() - began:.2f} s (target 1)")
