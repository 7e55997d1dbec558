"""The Cholesky factorization of each class's covariance, and what it shows about them."""

import math

import numpy as np

from impls import Array
from impls.contracts.gaussian import least_eigenvalue
from impls.numba.compiler import apart, block, routine
from impls.numba.layout import scratch, uncleared
from impls.numba.lookahead import idle_cursor
from impls.numba.product import ADD, SET, multiply
from impls.numba.threads import fill_in_shares
from impls.numba.transpose import copy
from impls.numba.vector import fill, lanes, load, load_part, store, total

# Rows are finished one by one within a strip. What the earlier rows take from them is a matrix
# product: once for a whole panel, which reuses what it loads, then for each of its strips.
STRIP, PANEL = 8, 64
GROUP_BYTES = 32_768  # of matrices that go in step, to fill the waits for each square root
ROOM = 4  # times the contract's least eigenvalue, so that rounding cannot make the two disagree


@routine
def factorize(covariances: Array, shrinkage: float) -> Array:
    """Rows 0..D-1 of factors[c] hold Lᵀ above the diagonal, and row D holds L[j, j]².

    L Lᵀ is covariances[c] with its diagonal shrunk by a share.
    """
    C, D, _ = covariances.shape
    factors = uncleared(C * (D + 1), D, covariances).reshape(C, D + 1, -1)
    work = D * (D * D // 6 + 32 * D + 2000) * covariances.itemsize
    fill_in_shares(_fill_factors, covariances, (shrinkage,), factors, work)
    return factors


@routine
def surely_usable(covariances: Array, factors: Array) -> bool:
    """True only if the contract would return these covariances as they are."""
    D, eps = covariances.shape[1], np.finfo(covariances.dtype).eps
    # A correlation matrix's eigenvalues sum to D, so the least exceeds its determinant / e.
    determinant = _least_determinant(covariances, factors)
    if determinant < 0 or determinant >= ROOM * (D + 2) * least_eigenvalue(D, eps):
        return determinant > 0
    shrunk = factorize(covariances, ROOM * least_eigenvalue(D, eps))
    return _least_determinant(covariances, shrunk) >= 0


@block
def _least_determinant(covariances: Array, factors: Array) -> float:
    """Of the correlation matrices; −1 if a factorization failed or a variance has few digits."""
    (C, D, _), info, least = covariances.shape, np.finfo(covariances.dtype), 1.0
    for c in range(C):
        determinant = 1.0
        for d in range(D):
            pivot, variance = factors[c, D, d], covariances[c, d, d]
            if not (pivot > 0 and info.tiny / info.eps < variance < math.inf):
                return -1.0
            determinant *= pivot / variance
        least = min(least, determinant)
    return least


@apart
@routine
def _fill_factors(covariances: Array, shrinkage: float, factors: Array) -> None:
    C, D, _ = covariances.shape
    group, height = min(C, max(GROUP_BYTES // factors.strides[0], 1)), min(PANEL, D)
    known = scratch(group * height, D, factors).reshape(group, height, -1)
    for start in range(0, C, group):
        for c in range(start, min(start + group, C)):
            _copy_if_symmetric(factors[c], covariances[c], shrinkage)
        _eliminate(factors[start : start + group], known)


@block
def _copy_if_symmetric(upper: Array, covariance: Array, shrinkage: float) -> None:
    """If it is not, a NaN spoils the factorization."""
    D, L = len(covariance), lanes(upper)
    gaps = zeros = fill(load(upper, 0, 0), 0)
    for d in range(D):
        store(upper, d, (D - 1) // L * L, zeros)  # the padding
    for top in range(0, D, PANEL):
        copy(upper[top:, top:], covariance[top:, top : top + PANEL].T)
        for d in range(top, min(top + PANEL, D)):
            for j in range(d - d % L, D, L):
                gaps += abs(load(upper, d, j) - load_part(covariance, d, j))
    for d in range(D):
        upper[d, d] *= 1 - shrinkage
    if total(gaps) != 0:
        upper[0, 0] = math.nan


@block
def _eliminate(upper: Array, known: Array) -> None:
    D, L, cursor = upper.shape[1] - 1, lanes(upper), idle_cursor(upper)
    end = (D + L - 1) // L * L
    for first in range(0, D, STRIP):
        top, stop, left = first - first % PANEL, min(first + STRIP, D), first - first % L
        since, until = (0, min(top + PANEL, D)) if first == top else (top, stop)
        for c in range(len(upper) if first else 0):
            earlier, how = upper[c, since:first], ADD if since else SET
            sums = known[c, first - top : until - top, left:end]
            multiply(sums, earlier[:, first:until].T, earlier[:, left:end], how, cursor)
        for d in range(first, stop):
            for c in range(len(upper)):
                pivot = upper[c, d, d] - (known[c, d - top, d] if first else 0)
                for j in range(first, d):
                    pivot -= upper[c, j, d] * upper[c, j, d]
                upper[c, D, d], scale = pivot, 1 / math.sqrt(pivot)
                for column in range(left, D, L):
                    rest = load(upper, c, d, column)
                    if first:
                        rest -= load(known, c, d - top, column)
                    for j in range(first, d):
                        rest -= load(upper, c, j, column) * upper[c, j, d]
                    store(upper, c, d, column, rest * scale)
