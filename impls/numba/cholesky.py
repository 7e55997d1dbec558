"""The Cholesky factorization, a few rows of Lᵀ at a time."""

import math

import numpy as np

from impls import Array
from impls.numba.compiler import apart, block, routine
from impls.numba.layout import scratch
from impls.numba.product import NOTHING, SET, multiply
from impls.numba.transpose import copy
from impls.numba.vector import lanes, load, store

PANEL = 8  # rows finished one by one; the earlier rows' part is a matrix product


@apart
@routine
def factorize(covariances: Array) -> tuple[Array, Array, bool]:
    """Fill in each L below the diagonal, and the squares of its diagonal in `pivots`.

    Returns the least determinant of the correlation matrices. That is not positive unless all
    are finite, exactly symmetric and positive definite.
    """
    (C, D, _), L, info = covariances.shape, lanes(covariances), np.finfo(covariances.dtype)
    factors, pivots = np.empty_like(covariances), np.empty((C, D), covariances.dtype)
    upper, known, least = scratch(D, D + L, factors), scratch(PANEL, D + L, factors), 1.0
    for c in range(C):
        copy(upper, covariances[c].T)
        determinant = 1.0 if _equal(upper, covariances[c]) else 0.0
        for first in range(0, D, PANEL):
            stop, left = min(first + PANEL, D), first - first % L
            if first:
                earlier = upper[:first, first:stop].T
                multiply(known[: stop - first, left:D], earlier, upper[:first, left:], SET, NOTHING)
            for d in range(first, stop):
                pivot = upper[d, d] - (known[d - first, d] if first else 0)
                for j in range(first, d):
                    pivot -= upper[j, d] * upper[j, d]
                # Variances close to underflow have few digits, so they count for less.
                determinant *= pivot / (abs(upper[d, d]) + info.tiny / info.eps)
                scale = 1 / math.sqrt(pivot)
                for column in range(left, D, L):
                    rest = load(upper, d, column)
                    if first:
                        rest -= load(known, d - first, column)
                    for j in range(first, d):
                        rest -= load(upper, j, column) * upper[j, d]
                    store(upper, d, column, rest * scale)
                pivots[c, d] = pivot
        copy(factors[c], upper[:, :D].T)
        least = min(least, determinant) if determinant > 0 else 0.0
    return factors, pivots, least >= 16 * (D + 2) ** 2 * info.eps


@block
def _equal(padded_matrix: Array, matrix: Array) -> bool:
    same = True
    for i in range(len(matrix)):
        for j in range(matrix.shape[1]):
            same &= padded_matrix[i, j] == matrix[i, j]
    return same
