"""The loops under a bare `@njit`: what the decorator alone buys. Derived, never written again."""

import functools
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from bench import nested
from bench.kernel import Arguments
from bench.subject import Call
from impls import loops
from impls.numba.cache import StampedCache, stamp_of

_STAMP = stamp_of(Path(loops.__file__).parent)


@functools.cache
def compiled(function: types.FunctionType, dtype: str) -> Callable[..., Any]:
    """`function` compiled as it stands, and likewise the Python functions that it calls."""
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(names.get(name), types.FunctionType):
            names[name] = compiled(names[name], dtype)
    copy = types.FunctionType(function.__code__, names)
    dispatcher = numba.njit(copy)
    dispatcher._cache = StampedCache(copy, dtype, _STAMP)
    return dispatcher


def prepare(function: Any, arguments: Arguments) -> Call:
    given = [numba.typed.List(a) if isinstance(a, list) else a for a in arguments]
    return functools.partial(compiled(function, nested.arrays(arguments)[0].dtype.name), *given)
