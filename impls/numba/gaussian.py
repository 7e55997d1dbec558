import math
from collections.abc import Callable

import numpy as np

from impls import Array
from impls.numba.compiler import entry, inlined
from impls.numba.elementary import inverse_sqrt, log
from impls.numba.product import multiply
from impls.numba.threads import in_shares
from impls.numba.transpose import transpose
from impls.numba.vector import WIDE, fill, lanes, load, load_wide, scratch, store, total

LOG_2PI = math.log(2 * math.pi)
STRIP = 32  # features solved one by one; the earlier ones' part is a matrix product


def nb_log_likelihood(X: Array, means: Array, variances: Array) -> Array:
    return _by_rows(_naive_bayes, X, means, variances, work=3 * means.nbytes)


def qda_log_likelihood(X: Array, means: Array, covariances: Array) -> Array:
    factors = covariances.copy()
    _factorize(factors)
    return _by_rows(_quadratic, X, means, factors, work=covariances.nbytes // 2 + 4 * means.nbytes)


def _by_rows(fill: Callable, X: Array, means: Array, spreads: Array, work: int) -> Array:
    result = np.empty((len(X), len(means)), X.dtype)
    work += 16 * (X.shape[1] + len(means)) * X.itemsize  # reading and writing
    in_shares(lambda rows: fill(X[rows], means, spreads, result[rows]), len(X), len(X) * work)
    return result


@entry
def _naive_bayes(X: Array, means: Array, variances: Array, result: Array) -> None:
    (C, D), size = means.shape, WIDE * lanes(X)
    scales, constant = _scales_and_constants(variances)
    features, densities = scratch(D, size, X), scratch(C, size, X)  # one sample in each lane
    for start in range(0, len(X), size):
        count = min(size, len(X) - start)
        transpose(features, X[start:], count, D)
        for c in range(C):
            distance = fill(load_wide(features, 0, 0), 0)
            for d in range(D):
                whitened = (load_wide(features, d, 0) - means[c, d]) * scales[c, d]
                distance += whitened * whitened
            store(densities, c, 0, (distance + constant[c]) * -0.5)
        transpose(result[start:], densities, C, count)


@entry
def _quadratic(X: Array, means: Array, factors: Array, result: Array) -> None:
    (C, D), size = means.shape, WIDE * lanes(X)
    pivots = np.empty((C, D), X.dtype)
    for c in range(C):
        for d in range(D):
            pivots[c, d] = factors[c, d, d]
    scales, constant = _scales_and_constants(pivots)
    features, densities = scratch(D, size, X), scratch(C, size, X)  # one sample in each lane
    whitened = scratch(D, size, X)
    for start in range(0, len(X), size):
        count = min(size, len(X) - start)
        transpose(features, X[start:], count, D)
        for c in range(C):
            distance = fill(load_wide(features, 0, 0), 0)
            for first in range(0, D, STRIP):
                stop = min(first + STRIP, D)
                if first:
                    earlier = factors[c, :first, first:stop].T
                    multiply(whitened[first:stop, :size], earlier, whitened, False, False)
                for d in range(first, stop):
                    rest = load_wide(features, d, 0) - means[c, d]
                    if first:
                        rest -= load_wide(whitened, d, 0)
                    for j in range(first, d):
                        rest -= load_wide(whitened, j, 0) * factors[c, j, d]
                    solved = rest * scales[c, d]
                    store(whitened, d, 0, solved)
                    distance += solved * solved
            store(densities, c, 0, (distance + constant[c]) * -0.5)
        transpose(result[start:], densities, C, count)


@entry
def _factorize(matrices: Array) -> None:
    """Cholesky in place: Lᵀ above the diagonal, and the squares of its diagonal on it."""
    D = matrices.shape[1]
    known = np.empty((1, D), matrices.dtype)
    for U in matrices:
        for d in range(D):
            known[0, : D - d] = 0
            multiply(known[:, : D - d], U[:d, d : d + 1].T, U[:d, d:], False, False)
            U[d, d] -= known[0, 0]
            scale = U.dtype.type(1) / math.sqrt(U[d, d])
            row = U[d, d:]
            for j in range(1, D - d):
                row[j] = (row[j] - known[0, j]) * scale


@inlined
def _scales_and_constants(variances: Array) -> tuple[Array, Array]:
    """1 / √variances, and each class's Σ ln(2π variance)."""
    C, D = variances.shape
    scales, constant = scratch(C, D, variances), np.empty(C, variances.dtype)
    for c in range(C):
        for d in range(scales.shape[1]):
            scales[c, d] = variances[c, d] if d < D else 1
        logs = fill(load(scales, c, 0), 0)
        for d in range(0, D, lanes(scales)):
            scale = inverse_sqrt(load(scales, c, d))
            store(scales, c, d, scale)
            logs += log(scale)
        constant[c] = D * LOG_2PI - 2 * total(logs)
    return scales, constant
