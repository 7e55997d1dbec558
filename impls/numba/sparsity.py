"""When a product may skip the zeros of the data, as in the background of an image."""

import math

from impls import Array
from impls.numba.compiler import block
from impls.numba.vector import fill, lanes, load_part, total

PROBES = 128


@block
def mostly_zero(X: Array) -> bool:
    """A guess from a few scattered elements. A wrong one costs time, never accuracy."""
    N, D = X.shape
    zeros = 0
    for probe in range(PROBES):
        zeros += X[probe % 4 * N // 4, probe * D // PROBES] == 0
    return zeros > 0.6 * PROBES


@block
def all_finite(matrix: Array) -> bool:
    """0 · NaN and 0 · ∞ are NaN, so zeros that meet them must not be skipped."""
    for i in range(len(matrix)):
        poison = fill(load_part(matrix, i, 0), 0)
        for j in range(0, matrix.shape[1], lanes(matrix)):
            poison += load_part(matrix, i, j)
        if not math.isfinite(total(poison)):
            return False
    return True
