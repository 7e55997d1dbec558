"""The Cholesky factorization of each class's covariance."""

import math

from impls import Array
from impls.numba.compiler.decorators import jit_noalloc
from impls.numba.compiler.entry import entry
from impls.numba.linalg.layout import scratch
from impls.numba.linalg.lookahead import idle_cursor
from impls.numba.linalg.product import ADD, SET, multiply
from impls.numba.linalg.screening import surely_usable
from impls.numba.linalg.transpose import copy
from impls.numba.simd.vector import FEW, fill, lanes, load, load_part, store, total

# Rows are finished one by one within a strip. What the earlier rows take from them is a matrix
# product: once for a whole panel, which reuses what it loads, then for each of its strips.
STRIP, PANEL = 8, 64
GROUP_BYTES = 32_768  # of matrices that go in step, to fill the waits for each square root


@entry
def factorize(covariances: Array, probes: Array, factors: Array) -> None:
    """Rows 0..D-1 of factors[c] get Lᵀ above the diagonal, then come L[j, j]² and 1 / L[j, j].

    Given `probes`, factors[c, -1, 0] is NaN where the contract might refuse or change a covariance.
    """
    C, D, _ = covariances.shape
    group, height = min(C, max(GROUP_BYTES // factors.strides[0], 1)), min(PANEL, D)
    known = scratch(group * height, D, factors).reshape(group, height, -1)
    work = scratch(3 * D, FEW, factors).reshape(3, D, -1)
    for start in range(0, C, group):
        stop = min(start + group, C)
        for c in range(start, stop):
            _copy_if_symmetric(factors[c], covariances[c])
        _eliminate(factors[start:stop], known)
        for c in range(start, stop):
            if len(probes) and not surely_usable(covariances[c], factors[c], probes, work):
                factors[c, -1, 0] = math.nan


@jit_noalloc
def _copy_if_symmetric(upper: Array, covariance: Array) -> None:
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
    if total(gaps) != 0:
        upper[0, 0] = math.nan


@jit_noalloc
def _eliminate(upper: Array, known: Array) -> None:
    D, L, cursor = upper.shape[1] - 2, lanes(upper), idle_cursor(upper)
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
                scale = 1 / math.sqrt(pivot)
                upper[c, D, d], upper[c, D + 1, d] = pivot, scale
                for column in range(left, D, L):
                    rest = load(upper, c, d, column)
                    if first:
                        rest -= load(known, c, d - top, column)
                    for j in range(first, d):
                        rest -= load(upper, c, j, column) * upper[c, j, d]
                    store(upper, c, d, column, rest * scale)
