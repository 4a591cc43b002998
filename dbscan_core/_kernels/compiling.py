"""The one way to compile a function, with a cache that is never stale and never required."""

import hashlib
import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

# Casts for kernels. An unsigned index skips Numba's test for a negative one; `signed` keeps a
# constant or an int32 from compiling a helper a second time.
unsigned: Any = np.uint32
signed: Any = np.int64

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@cache
def _ingredients(function: Any) -> frozenset[str]:
    """What goes into a kernel: its source, the constants and tuples it names, and those of its helpers."""
    found = {_digest(function.__code__.co_filename)}
    found |= {str(kind._fields) for kind in function.__annotations__.values() if hasattr(kind, "_fields")}
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, int | float | str | tuple):
            found.add(f"{name}={value!r}")
        elif (called := getattr(value, "py_func", getattr(value, "_defn", function))) is not function:
            found |= _ingredients(called)
    return frozenset(found)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


class _Cache(FunctionCache):
    """A file for each compiled kernel, named by all that went into it.

    Numba's own cache watches only the kernel's source file, has an index that two processes can
    garble, raises when the disk is full, and imports the whole compiler just to load.
    """

    def path(self, arguments: Any, context: Any) -> Path:
        machine = numba.__version__, os.environ.get("NUMBA_BOUNDSCHECK"), context.codegen().magic_tuple()
        recipe = machine, str(arguments), _digest(__file__), sorted(_ingredients(self._py_func))
        name = hashlib.sha256(repr(recipe).encode()).hexdigest()[:20]
        return Path(self.cache_path, f"{self._impl.filename_base}.{name}.nbc")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            saved = self.path(sig, target_context).read_bytes()
        except OSError:
            return None
        checksum, saved = saved[:4], saved[4:]
        if not saved or checksum != _checksum(saved):  # damaged machine code would crash the process
            return None
        rtsys.initialize(target_context)
        return self._impl.rebuild(target_context, pickle.loads(saved))

    def save_overload(self, sig: Any, data: Any) -> None:
        if self._impl.check_cachable(data):
            path = self.path(sig, data.target_context)
            draft = path.with_suffix(f".{os.getpid()}")
            saved = dumps(self._impl.reduce(data))
            with suppress(OSError):
                draft.write_bytes(_checksum(saved) + saved)
                draft.replace(path)


class _Library(JITCodeLibrary):
    """Runs LLVM's optimiser once. Numba's two extra runs remove reference counts, which kernels avoid."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _Compiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile `function` on first use, to run without the GIL. `options` go to Numba's `njit`."""
    if function is None:
        return partial(kernel, **options)
    compiled: Any = numba.njit(pipeline_class=_Compiler, **_OPTIONS | options)(function)
    with suppress(RuntimeError, OSError):  # no folder is writable: compile in every process
        _digest(function.__code__.co_filename)  # as imported, even if the file is edited later
        compiled._cache = _Cache(function)
    return compiled


def awaits_compiling(compiled: Any, arguments: Any) -> bool:
    """Whether a kernel has a cache, and is not yet in it for these types of arguments."""
    return (
        isinstance(compiled._cache, _Cache)
        and not compiled._cache.path(arguments, compiled.targetctx).exists()
    )


# A lean kernel allocates nothing. Without reference counts it compiles sooner, and threads that
# share an array do not fight over its counter.
lean_kernel = partial(kernel, _nrt=False)


def inlined(function: Callable[..., Any]) -> Any:
    """A helper of lean kernels, not callable from Python."""
    return lean_kernel(function, no_cpython_wrapper=True, forceinline=True)
