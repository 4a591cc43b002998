"""The one way to compile a function, with a cache that is never stale and never required."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache

# Casts for kernels. An unsigned index skips Numba's test for a negative one; `signed` keeps a
# constant or an int32 from compiling a helper a second time.
unsigned: Any = np.uint32
signed: Any = np.int64

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _ingredients(function: Any) -> set[str]:
    """What Numba builds into a kernel: its source, the constants it names, and so for those it calls."""
    found = {_digest(function.__code__.co_filename)}
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, int | float | str | tuple):
            found.add(f"{name}={value!r}")
        elif (called := getattr(value, "py_func", getattr(value, "_defn", function))) is not function:
            found |= _ingredients(called)
    return found


class _Cache(FunctionCache):
    """Numba's own cache watches only the kernel's file, and raises when the disk is full."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return *super()._index_key(sig, codegen), *sorted(_ingredients(self._py_func))

    def _guard_against_spurious_io_errors(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return suppress(OSError)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile `function` on first use, to run without the GIL. `options` go to Numba's `njit`."""
    if function is None:
        return partial(kernel, **options)
    compiled: Any = njit(**_OPTIONS | options)(function)
    with suppress(RuntimeError, OSError):  # no folder is writable: compile in every process
        _digest(function.__code__.co_filename)  # as imported, even if the file is edited later
        compiled._cache = _Cache(function)
    return compiled


# For code that allocates nothing. Without reference counts it compiles sooner, and threads that
# share an array do not fight over its counter.
lean_kernel = partial(kernel, _nrt=False)


def inlined(function: Callable[..., Any]) -> Any:
    """A helper of lean kernels, not callable from Python."""
    return lean_kernel(function, no_cpython_wrapper=True, forceinline=True)
