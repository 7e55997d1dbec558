"""Forward substitution with a Cholesky factor, on one sample in each lane."""

from typing import Any

from impls import Array, Function
from impls.numba.compiler.decorators import inlined
from impls.numba.linalg.product import SET, multiply
from impls.numba.simd.vector import fill, store, width

STRIP = 32  # features solved one by one; the earlier ones' part is a matrix product


@inlined
def whiten(
    load: Function,
    whitened: Array,
    features: Array,
    mean: Array,
    upper: Array,
    scales: Array,
    cursor: Array,
) -> Any:
    """whitened = L⁻¹ (mean − features), on as many columns as `load` takes.

    Lᵀ lies above the diagonal of `upper`, and `scales` is 1 / its diagonal. Returns each column's
    squared length.
    """
    squares = fill(load(features, 0, 0), 0)
    for first in range(0, len(mean), STRIP):
        stop = min(first + STRIP, len(mean))
        if first:
            earlier = upper[:first, first:stop].T
            multiply(whitened[first:stop, : width(squares)], earlier, whitened, SET, cursor)
        for d in range(first, stop):
            rest = mean[d] - load(features, d, 0)
            if first:
                rest -= load(whitened, d, 0)
            for j in range(first, d):
                rest -= load(whitened, j, 0) * upper[j, d]
            solved = rest * scales[d]
            store(whitened, d, 0, solved)
            squares += solved * solved
    return squares
