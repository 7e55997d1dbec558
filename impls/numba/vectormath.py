"""exp, log, tanh and their kin for your own `@njit` loops, which LLVM can then vectorize.

`math.exp` is a call into the C library, one number at a time. These are plain arithmetic, written
into the caller. Each takes a float32 or float64 scalar, keeps its type, and is within 4 ulp, also
under `fastmath`. Integers count as float64. Outside compiled code they are NumPy's and SciPy's.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
lazy from scipy.special import expit

from impls import Function
from impls.numba.compiler.decorators import declare
from impls.numba.simd import whole_range
from impls.numba.simd.lanes import Lanes

__all__ = ["exp", "expm1", "log", "log1p", "sigmoid", "tanh"]


def _inline[F: Function](function: F) -> F:
    """In compiled code, the function of the same name in `whole_range` takes its place."""
    formula = getattr(whole_range, function.__name__)

    def result(*kinds: types.Type) -> types.Float | None:
        match kinds:
            case [types.Float() as kind]:
                return kind
            case [types.Integer() | types.Boolean()]:
                return types.float64
        return None

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        x = context.cast(builder, values[0], signature.args[0], signature.return_type)
        return formula(Lanes(builder, x)).value

    declare(function, result, emit)
    return function


@_inline
def exp(x: Any, /) -> Any:
    """eˣ."""
    return np.exp(x)


@_inline
def expm1(x: Any, /) -> Any:
    """eˣ − 1, which keeps its digits near 0."""
    return np.expm1(x)


@_inline
def log(x: Any, /) -> Any:
    """ln x: −∞ at 0, and NaN below."""
    return np.log(x)


@_inline
def log1p(x: Any, /) -> Any:
    """ln(1 + x), which keeps its digits near 0."""
    return np.log1p(x)


@_inline
def tanh(x: Any, /) -> Any:
    """The hyperbolic tangent."""
    return np.tanh(x)


@_inline
def sigmoid(x: Any, /) -> Any:
    """1 / (1 + e⁻ˣ), accurate in both tails."""
    return expit(x)
