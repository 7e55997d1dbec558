"""The loops under a bare `@njit`: what the decorator alone buys. Derived, never written again."""

import functools
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from hotkernels.kernel import Arguments
from hotkernels.runner import Call
from impls import loops
from impls.numba.compiler.cache import keep_on_disk, stamp_of

_STAMP = stamp_of(Path(loops.__file__).parent)


@functools.cache
def compiled(function: types.FunctionType) -> Callable[..., Any]:
    """`function` compiled as it stands, and likewise the Python functions that it calls."""
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(names.get(name), types.FunctionType):
            names[name] = compiled(names[name])
    dispatcher = numba.njit(types.FunctionType(function.__code__, names))
    keep_on_disk(dispatcher, _STAMP)
    return dispatcher


def prepare(function: Any, arguments: Arguments) -> Call:
    return bind_typed(compiled(function), arguments)


def bind_typed(function: Any, arguments: Arguments) -> Call:
    """Numba takes a network's layers as a typed list, which a user would make once."""
    given = [numba.typed.List(a) if isinstance(a, list) else a for a in arguments]
    return functools.partial(function, *given)
