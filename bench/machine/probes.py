"""Loops that only evaluate a function, or only read, on data that stays in a cache."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np

from impls import Array
from impls.numba import simd
from impls.numba.compiler.cache import keep_on_disk, stamp_of
from impls.numba.compiler.decorators import named
from impls.numba.simd.elementary import cos, exp, sin, tanh
from impls.numba.simd.peaks import read_all
from impls.numba.simd.vector import lanes, load_four, store

type Probe = Callable[[Array, int], None]

_STAMP = Path(__file__).read_bytes() + stamp_of(Path(simd.__file__).parent)


def _compiled(function: Callable[..., None]) -> Probe:
    dispatcher = numba.njit(nogil=True)(function)
    keep_on_disk(dispatcher, _STAMP)
    return dispatcher


@_compiled
def read_often(array: Array, repeats: int) -> None:
    for _ in range(repeats):
        array[0] = read_all(array)  # the store keeps the compiler from reading only once


def _ours(name: str, function: Any) -> Probe:
    """Like `_numpys`, it puts the function of one half of an array into the other."""

    def evaluate(array: Array, repeats: int) -> None:
        half = len(array) // 2
        for _ in range(repeats):
            for i in range(0, half, 4 * lanes(array)):
                store(array, half + i, function(load_four(array, i)))

    return _compiled(named(f"evaluate_{name}", evaluate))


def _numpys(*functions: np.ufunc) -> Probe:
    def evaluate(array: Array, repeats: int) -> None:
        values, results = np.split(array, 2)
        for function in functions * repeats:
            function(values, results)

    return evaluate


@numba.njit(inline="always")
def _sincos(x: Any) -> Any:
    return sin(x) + cos(x)


FUNCTIONS = frozendict(
    exp=(_ours("exp", exp), _numpys(np.exp)),
    tanh=(_ours("tanh", tanh), _numpys(np.tanh)),
    sincos=(_ours("sincos", _sincos), _numpys(np.sin, np.cos)),
)
