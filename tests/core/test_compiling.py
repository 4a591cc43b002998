"""The cache of kernels, seen from fresh processes, and the warm-up."""

import os
import subprocess
import sys
from collections import defaultdict
from itertools import count, product
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from dbscan_core import ClusterTree, Constraints, Hierarchy, dbscan, suggest, warm_up
from dbscan_core._kernels import compiling
from dbscan_core.neighbours import nearest
from dbscan_core.stops import Tracks

HELPER = """
from dbscan_core._kernels.compiling import kernel
@kernel
def helper(): return {}
"""
CALLER = """
from dbscan_core._kernels.compiling import kernel
from helper import helper
@kernel
def dependent(): return helper()
@kernel
def independent(): return 7
print(dependent(), len(dependent.stats.cache_hits), independent(), len(independent.stats.cache_hits))
"""


def test_an_edit_or_a_damaged_file_recompiles_just_the_kernels_concerned(tmp_path):
    def run(answer):
        (tmp_path / "helper.py").write_text(HELPER.format(answer))
        env = os.environ | {
            "PYTHONPATH": str(Path(warm_up.__file__).parents[1]),
            "NUMBA_CACHE_DIR": str(tmp_path),
        }
        return subprocess.check_output(
            [sys.executable, "-B", tmp_path / "caller.py"], env=env, text=True
        ).split()

    (tmp_path / "caller.py").write_text(CALLER)
    assert run(1) == ["1", "0", "7", "0"]
    assert run(2) == ["2", "0", "7", "1"]
    (cached,) = tmp_path.rglob("*independent*.nbc")
    with cached.open("r+b") as file:
        file.seek(200)  # within the machine code, so that the file still unpickles
        file.write(bytes(1024))
    assert run(2) == ["2", "1", "7", "0"]


@pytest.mark.parametrize("denied", ["tempfile.TemporaryFile", "pathlib.Path.write_bytes"])
def test_kernels_run_where_nothing_can_be_written(monkeypatch, denied):
    def deny(*_, **__):
        raise PermissionError

    monkeypatch.setattr(denied, deny)
    assert compiling.kernel(lambda: 3)() == 3


def test_each_kernel_compiles_once_and_as_its_annotations_declare():
    rng = np.random.default_rng(0)
    cases = (2, None), (3, np.ones(200)), (40, None)
    for (columns, weights), constraints in product(cases, (None, Constraints(rng.random(200), 0.9))):
        points = rng.random((200, columns))
        hierarchy = Hierarchy(points, 5, weights=weights, constraints=constraints)
        eps = np.median(hierarchy.core_distances)
        hierarchy.cut(eps), hierarchy.profile([eps])
        nearest(points, points, constraints=constraints, query_constraints=constraints)
        dbscan(points, eps, 5, weights=weights, constraints=constraints)
        assert ClusterTree(hierarchy).condense(5).select().probabilities.max() <= 1
    suggest(rng.normal(size=(200, 2)) + 9 * rng.integers(0, 2, (200, 1)))
    Tracks(rng.random((200, 2)), np.arange(200)).stops(0.1, 2)
    declared = defaultdict(set)
    for compiled, arguments in warm_up.declared_kernels():
        declared[compiled].add(arguments)
    for compiled, signatures in declared.items():
        assert set(compiled.signatures) == signatures, compiled


@pytest.mark.parametrize(
    ("cached", "only_at_first", "threads", "starts"),
    [
        (0, False, 2, 1),
        (0, True, 2, 1),
        (1, False, 2, 1),
        (1, True, 2, 0),
        (999, False, 2, 0),
        (0, False, 1, 0),
    ],
)
def test_a_process_starts_only_with_work_to_do_and_a_core_to_spare(
    monkeypatch, cached, only_at_first, threads, starts
):
    asked = count()
    monkeypatch.setattr(warm_up, "awaits_compiling", lambda *_: next(asked) >= cached)
    monkeypatch.setattr(warm_up, "THREADS", threads)
    with mock.patch.object(warm_up.subprocess, "Popen") as start:
        warm_up.start_compiling.__wrapped__(only_at_first)
    assert start.call_count == starts
