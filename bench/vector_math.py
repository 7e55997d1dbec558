"""`python -m hotkernels.bench.vector_math`: our exp, log and tanh in a loop, and their rivals.

Every run includes this too.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding
lazy from hotkernels.reports import terminal
lazy from hotkernels.reports.analysis import vector_math as analysis

from hotkernels.results import Elementwise, Timing
from hotkernels.runner import CallFailed, Runner
from hotkernels.timing import conditions
from hotkernels.timing.blocks import Rival, interleave
from impls import Array, Function
from impls.numba import vectormath
from impls.numba.compiler.decorators import named
from impls.numba.simd.lanes import VECTOR_BYTES, Lanes, call_llvm
from impls.numba.simd.vector import elementwise, lanes, load, store

ELEMENTS = 2048  # in and out fit the first-level cache, so that arithmetic is what is timed
BLOCKS = 10
MOST_ULP = 4
ONE = np.float32(1)  # widens neither dtype

type Fill = Callable[[Array, Array], Any]


def measure() -> list[Elementwise]:
    return [_race(name, dtype) for dtype in ("float64", "float32") for name in vectormath.__all__]


def _race(name: str, dtype: str) -> Elementwise:
    x, out = _aligned(dtype), _aligned(dtype)
    normal = np.random.default_rng(0).normal(0, 3, ELEMENTS)
    x[:] = np.exp(normal) if name.startswith("log") else normal
    rivals, errors = {}, {}
    for rival, fill in _rivals(name).items():
        out[:] = np.nan
        fill(x, out)
        errors[rival] = _worst_ulp(name, x, out)
        rivals[rival] = Rival(Runner(fill))
        rivals[rival].runner.hold((x, out))
    # Where long double is only a double, the yardstick has an error of its own.
    slack = 2 if np.finfo(np.longdouble).eps == np.finfo(dtype).eps else 0
    if not errors["vectormath"] <= MOST_ULP + slack:
        raise CallFailed(f"vectormath.{name} is {errors['vectormath']:.3g} ulp off in {dtype}")
    timings: dict[str, Timing] = {}
    for rival, outcome in interleave(rivals, BLOCKS, settle=False).items():
        if isinstance(outcome, CallFailed):
            raise outcome
        timings[rival] = outcome
    return Elementwise(function=name, dtype=dtype, n=ELEMENTS, timings=timings, ulp=errors)


@functools.cache
def _rivals(name: str) -> dict[str, Fill]:
    rivals = {
        "vectormath": _plain_loop(getattr(vectormath, name)),
        "math": _plain_loop(_math_sigmoid if name == "sigmoid" else getattr(math, name)),
        "NumPy": _ufunc(name),
    }
    if _libmvec_has("exp" if name == "sigmoid" else name):
        rivals["libmvec"] = _libmvec_loop(name)
    return rivals


def _plain_loop(function: Function) -> Fill:
    @numba.njit
    def fill(x: Array, out: Array) -> None:
        for i in range(len(x)):
            out[i] = function(x[i])

    return fill


@numba.njit(error_model="numpy")
def _math_sigmoid(x: Any) -> Any:
    return ONE / (ONE + math.exp(-x))


def _ufunc(name: str) -> Fill:
    return _numpy_sigmoid if name == "sigmoid" else getattr(np, name)


def _numpy_sigmoid(x: Array, out: Array) -> None:
    """Four ufuncs in place, which is several times faster than SciPy's `expit`."""
    np.exp(np.negative(x, out), out)
    np.reciprocal(np.add(out, ONE, out), out)


def _libmvec_symbol(name: str, bits: int) -> str:
    """x86-64's name for glibc's widest version that this CPU runs."""
    instructions = {64: "e", 32: "d", 16: "b"}[VECTOR_BYTES]
    return f"_ZGV{instructions}N{VECTOR_BYTES * 8 // bits}v_{name}{'f' * (bits == 32)}"


def _libmvec_has(name: str) -> bool:
    try:
        binding.load_library_permanently("libmvec.so.1")
    except RuntimeError:
        return False
    return all(binding.address_of_symbol(_libmvec_symbol(name, bits)) for bits in (32, 64))


def _libmvec_loop(name: str) -> Fill:
    """The loop that a C compiler would make, on whole vectors."""

    def call(callee: str, x: Lanes) -> Lanes:
        symbol = _libmvec_symbol(callee, x.info.bits)
        return Lanes(x.builder, call_llvm(x.builder, symbol, x.value.type, [x.value]))

    def formula(x: Lanes) -> Lanes:
        return x.like(1) / (1 + call("exp", -x)) if name == "sigmoid" else call(name, x)

    function = elementwise(named(f"libmvec_{name}", formula))

    @numba.njit
    def fill(x: Array, out: Array) -> None:
        for i in range(0, len(x), lanes(x)):
            store(out, i, function(load(x, i)))

    return fill


def _aligned(dtype: str) -> Array:
    """On a vector boundary, so that where the allocator puts it decides nothing."""
    raw = np.empty(ELEMENTS + VECTOR_BYTES, dtype)
    return raw[-raw.ctypes.data % VECTOR_BYTES // raw.itemsize :][:ELEMENTS]


def _worst_ulp(name: str, x: Array, out: Array) -> float:
    exact = x.astype(np.longdouble)
    _ufunc(name)(exact, exact)
    return float(np.max(np.abs(out - exact) / np.spacing(np.abs(exact).astype(x.dtype))))


def main() -> None:
    with conditions.limited_to(1):
        races = measure()
    print(terminal.table(analysis.table(races)), analysis.finding(races), sep="\n\n")


if __name__ == "__main__":
    main()
