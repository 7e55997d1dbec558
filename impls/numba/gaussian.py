import math
from collections.abc import Callable

import numpy as np

from impls import Array
from impls.numba.compiler import entry, inlined
from impls.numba.elementary import inverse_sqrt, log
from impls.numba.layout import copy, scratch
from impls.numba.product import NOTHING, SET, multiply
from impls.numba.threads import fill_in_shares
from impls.numba.vector import WIDE, fill, lanes, load, load_four, load_wide, store, total

LOG_2PI = math.log(2 * math.pi)
STRIP = 32  # features solved one by one; the earlier ones' part is a matrix product


def nb_log_likelihood(X: Array, means: Array, variances: Array) -> Array:
    return _by_rows(_naive_bayes, X, means, variances, work=3 * means.nbytes)


def qda_log_likelihood(X: Array, means: Array, covariances: Array) -> Array:
    factors = np.empty(covariances.shape, X.dtype)
    _cholesky(covariances, factors)
    return _by_rows(_quadratic, X, means, factors, work=covariances.nbytes // 2 + 4 * means.nbytes)


def _by_rows(density: Callable, X: Array, means: Array, spreads: Array, work: int) -> Array:
    result = np.empty((len(X), len(means)), X.dtype)
    work += 16 * (X.shape[1] + len(means)) * X.itemsize  # reading and writing
    fill_in_shares(density, X, (means, spreads), result, work)
    return result


@entry
def _naive_bayes(X: Array, means: Array, variances: Array, result: Array) -> None:
    (C, D), size = means.shape, WIDE * lanes(X)
    scales, constant = _scales_and_constants(variances)
    features, densities = scratch(D, size, X), scratch(C, size, X)  # one sample in each lane
    for start in range(0, len(X), size):
        count = min(size, len(X) - start)
        copy(features.T, X[start : start + count])
        for c in range(C):
            distance = fill(load_wide(features, 0, 0), 0)
            for d in range(D):
                whitened = (load_wide(features, d, 0) - means[c, d]) * scales[c, d]
                distance += whitened * whitened
            store(densities, c, 0, (distance + constant[c]) * -0.5)
        copy(result[start:], densities.T[:count])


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
        copy(features.T, X[start : start + count])
        for c in range(C):
            distance = fill(load_wide(features, 0, 0), 0)
            for first in range(0, D, STRIP):
                stop = min(first + STRIP, D)
                if first:
                    earlier = factors[c, first:stop, :first]
                    multiply(whitened[first:stop, :size], earlier, whitened, SET, NOTHING)
                for d in range(first, stop):
                    rest = load_wide(features, d, 0) - means[c, d]
                    if first:
                        rest -= load_wide(whitened, d, 0)
                    for j in range(first, d):
                        rest -= load_wide(whitened, j, 0) * factors[c, d, j]
                    solved = rest * scales[c, d]
                    store(whitened, d, 0, solved)
                    distance += solved * solved
            store(densities, c, 0, (distance + constant[c]) * -0.5)
        copy(result[start:], densities.T[:count])


@entry
def _cholesky(covariances: Array, factors: Array) -> None:
    """Each L below the diagonal, and the squares of its diagonal on it. Four rows of Lᵀ a turn."""
    C, D, _ = covariances.shape
    L = lanes(covariances)
    upper, known = scratch(D, D + L, factors), scratch(4, D + L, factors)
    for c in range(C):
        copy(upper, covariances[c])
        for first in range(0, D, 4):
            stop, left = min(first + 4, D), first - first % L
            if first:
                earlier = upper[:first, first:stop].T
                multiply(known[: stop - first, left:D], earlier, upper[:first, left:], SET, NOTHING)
            for d in range(first, stop):
                pivot = upper[d, d] - (known[d - first, d] if first else 0)
                for j in range(first, d):
                    pivot -= upper[j, d] * upper[j, d]
                scale = 1 / math.sqrt(pivot)
                for column in range(left, D, L):
                    rest = load(upper, d, column)
                    if first:
                        rest -= load(known, d - first, column)
                    for j in range(first, d):
                        rest -= load(upper, j, column) * upper[j, d]
                    store(upper, d, column, rest * scale)
                upper[d, d] = pivot
        copy(factors[c], upper[:, :D].T)


@inlined
def _scales_and_constants(variances: Array) -> tuple[Array, Array]:
    """1 / √variances, and each class's Σ ln(2π variance)."""
    (C, D), step = variances.shape, 4 * lanes(variances)
    scales = np.ones((C, (D + step - 1) // step * step), variances.dtype)
    constant = np.empty(C, variances.dtype)
    copy(scales, variances)
    for c in range(C):
        logs = fill(load_four(scales, c, 0), 0)
        for d in range(0, D, step):
            scale = inverse_sqrt(load_four(scales, c, d))
            store(scales, c, d, scale)
            logs += log(scale)
        constant[c] = D * LOG_2PI - 2 * total(logs)
    return scales, constant
