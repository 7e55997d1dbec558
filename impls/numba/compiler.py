"""How this form is compiled: once per dtype, without the GIL, and never from a stale cache."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import caching, registry

from impls.numba.layer_list import LayerList

Function = Callable[..., Any]

OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def stamp_of(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()


SOURCE_STAMP = stamp_of(Path(__file__).parent)


class StampedCache(caching.FunctionCache):
    """Numba's own stamp covers one file, and would miss an edit to a callee or to the options.

    Each dtype has its own index, so that processes which compile at once cannot mix their entries.
    """

    def __init__(self, function: Function, dtype: str, stamp: str) -> None:
        super().__init__(function)
        name = f"{self._impl.filename_base}.{dtype}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, stamp)


def entry(function: Function) -> Function:
    """Compile a function that Python calls, for the dtype of its first argument.

    The types of the first call serve all later ones, so arrays must be C-contiguous, except in
    lists. That skips Numba's dispatch, which is slow on lists and compiles again for read-only
    arrays.
    """
    compiled: dict[Any, Any] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        dtype = arguments[0].dtype
        if dtype not in compiled:
            dispatcher = numba.jit(nogil=True, **OPTIONS)(function)
            dispatcher._cache = StampedCache(function, dtype.name, SOURCE_STAMP)
            compiled[dtype] = dispatcher.compile(tuple(map(_numba_type, arguments))), dispatcher
        return compiled[dtype][0](*arguments)

    return call


def _numba_type(value: Any) -> types.Type:
    if isinstance(value, list):
        return LayerList(_numba_type(value[0]).copy(layout="A"))
    if getattr(value, "ndim", 0):
        return types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
    return numba.typeof(value)


class _AnyLayout(registry.CPUDispatcher):
    """Compiles once per dtype, where Numba would once per layout and per constant argument."""

    def get_call_template(self, args: tuple, kws: dict) -> Any:
        general = [
            arg.copy(layout="A") if isinstance(arg, types.Array) else types.unliteral(arg)
            for arg in args
        ]
        return super().get_call_template(tuple(general), kws)


def block(function: Function) -> Function:
    """Compile a building block. It cannot allocate, and in return it counts no references."""
    return _AnyLayout(
        function, targetoptions={**OPTIONS, "no_cpython_wrapper": True, "_nrt": False}
    )


def inlined(function: Function) -> Function:
    """A piece of its caller: it may allocate and return arrays."""
    return numba.jit(inline="always", **OPTIONS)(function)
