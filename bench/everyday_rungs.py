"""Two rungs from one source: `everyday` as written, and with the vector math swapped in."""

import functools
import types
from pathlib import Path
from typing import Any

import numba
from numba.extending import is_jitted

from impls.numba import vectormath
from impls.numba.compiler.cache import keep_on_disk, stamp_of
from impls.numba.compiler.decorators import named

from . import everyday

_OWN = Path(everyday.__file__).read_bytes() + stamp_of()
_WITH_MATH = _OWN + Path(__file__).read_bytes() + stamp_of(Path(vectormath.__file__).parent)

for _function in filter(is_jitted, vars(everyday).values()):
    keep_on_disk(_function, _OWN)


@functools.cache
def with_vector_math(function: Any) -> Any:
    """A function that has nothing to swap, in itself or its callees, is not compiled again."""
    plain = getattr(function, "py_func", function)
    swaps = {}
    for name in plain.__code__.co_names:
        callee = plain.__globals__.get(name)
        if callee and name in vectormath.__all__:
            swaps[name] = getattr(vectormath, name)
        elif is_jitted(callee) and with_vector_math(callee) is not callee:
            swaps[name] = with_vector_math(callee)
    if not swaps:
        return function
    copy = types.FunctionType(plain.__code__, plain.__globals__ | swaps)
    named(f"{plain.__name__}_with_vector_math", copy)
    if not is_jitted(function):
        return copy
    dispatcher = numba.jit(**function.targetoptions)(copy)
    keep_on_disk(dispatcher, _WITH_MATH)
    return dispatcher
