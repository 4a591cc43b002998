"""Compiling before first use. Numba compiles on one core, so a second process takes a share."""

import atexit
import gc
import importlib
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numpy.typing import NDArray

from dbscan_core._kernels.compiling import awaits_compiling
from dbscan_core.metrics import Flags, Floats, Indices, Ints
from dbscan_core.parallel import THREADS

# The caller compiles the k-d tree first, so this list starts with the kernels that it will need later.
_MODULES = (
    *("_kernels.boruvka", "_kernels.pruning", "hierarchy", "clustering"),
    *("_kernels.grid_fit", "_kernels.disjoint_set", "_kernels.grid", "_kernels.condensing"),
    *("_kernels.tree_fit", "suggestion.prominence", "suggestion.groupings", "suggestion.agreement"),
    *("_kernels.anchors", "_kernels.core_distances", "_kernels.kd_tree", "_kernels.nearest"),
    *("_kernels.product_fit", "_kernels.product_search", "_kernels.runs"),
)
_DTYPES = {
    Floats: np.float64,
    Ints: np.int64,
    Indices: np.int32,
    Flags: np.bool_,
    NDArray[np.float32]: np.float32,
}


@cache
def start_compiling(only_at_first: bool = False) -> None:
    """Start one process that fills the cache of kernels, if any is missing. It ends with this one.

    A short program ends before the cache is full. With `only_at_first`, its later runs start no process.
    """
    wanted = islice(declared_kernels(), 1 if only_at_first else None)
    if THREADS > 1 and any(awaits_compiling(*pair) for pair in wanted):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
            stdout=subprocess.DEVNULL,  # or it would hold the caller's pipe open
            stderr=subprocess.DEVNULL,  # whatever fails there is reported here, on first use
        )
        atexit.register(process.terminate)


def declared_kernels() -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each kernel that Python calls, with the types of arguments that its annotations give.

    Those without constraints come first, and then all again with constraints.
    """
    for constrained, name in product((False, True), _MODULES):
        module = importlib.import_module(f"dbscan_core.{name}")
        for value in vars(module).values():
            options = getattr(value, "targetoptions", None)
            if options and value.__module__ == module.__name__ and "forceinline" not in options:
                hints = get_type_hints(value.py_func, include_extras=True)
                examples = (_example(hints[key], constrained) for key in hints if key != "return")
                yield value, tuple(map(numba.typeof, examples))


def _example(kind: Any, constrained: bool) -> Any:
    if kind == Floats | None:  # the limits of constraints
        return np.empty(1) if constrained else None
    if kind in (int, float):
        return kind()
    if get_origin(kind) is tuple:
        return tuple(_example(part, constrained) for part in get_args(kind))
    if hasattr(kind, "_fields"):
        return kind(
            *(_example(part, constrained) for part in get_type_hints(kind, include_extras=True).values())
        )
    array, dimensions = get_args(kind) if get_origin(kind) is Annotated else (kind, 1)
    return np.empty([1] * dimensions, _DTYPES[array])


if __name__ == "__main__":
    gc.disable()  # it would take a tenth of the time
    for compiled, arguments in declared_kernels():
        compiled.compile(arguments)
