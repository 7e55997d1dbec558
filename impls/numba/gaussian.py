import math
from collections.abc import Callable

import numpy as np

from impls import Array
from impls.contracts.gaussian import usable_covariances
from impls.numba.cholesky import any_in_doubt, factorize
from impls.numba.compiler import apart, block, inlined, routine
from impls.numba.elementary import exponent, inverse_sqrt, log, mantissa
from impls.numba.layout import scratch, uncleared
from impls.numba.lookahead import idle_cursor
from impls.numba.objects import in_python, new_array
from impls.numba.substitution import whiten
from impls.numba.threads import fill_in_shares
from impls.numba.transpose import copy
from impls.numba.vector import (
    FEW,
    WIDE,
    fill,
    for_each_row,
    lanes,
    load,
    load_few,
    load_part,
    load_rows,
    load_wide,
    prefetch,
    row_totals,
    store,
    total,
)

LOG_2PI = math.log(2 * math.pi)

_checked = in_python(usable_covariances, lambda same: same)


@routine
def nb_log_likelihood(X: Array, means: Array, variances: Array) -> Array:
    return _by_rows(_naive_bayes, X, (means, variances), 3 * means.nbytes)


@routine
def qda_log_likelihood(X: Array, means: Array, covariances: Array) -> Array:
    factors = factorize(covariances, True)
    if not any_in_doubt(factors):
        return _from_factors(X, means, factors)
    # The contract refuses them, or evens out their rounding.
    return _from_factors(X, means, factorize(_checked(covariances), False))


@routine
def _from_factors(X: Array, means: Array, factors: Array) -> Array:
    return _by_rows(_quadratic, X, (means, factors), (X.shape[1] // 2 + 4) * means.nbytes)


@inlined
def _by_rows(density: Callable, X: Array, model: tuple, work: int) -> Array:
    C, D = model[0].shape
    result = new_array((len(X), C), X)
    fill_in_shares(density, X, model, result, work + 16 * (D + C) * X.itemsize)
    return result


@apart
@routine
def _naive_bayes(X: Array, means: Array, variances: Array, result: Array) -> None:
    (C, D), size = means.shape, _block_size(X, means)
    scales, constant = _scales_and_constants(variances)
    along_rows = _lanes_along_rows(min(len(X), WIDE * lanes(X)), D, lanes(X))
    features, densities = scratch(0 if along_rows else D, size, X), scratch(C, size, X)
    for start in range(0, len(X), size):
        rows = X[start : start + size]
        if along_rows:
            _features_in_lanes(rows, means, scales, constant, densities)
        else:
            copy(features.T, rows)
            coming = X[start + size : start + 2 * size]
            _samples_in_lanes(features[:, : len(rows)], means, scales, constant, densities, coming)
        copy(result[start:], densities.T[: len(rows)])


@block
def _samples_in_lanes(
    features: Array, means: Array, scales: Array, constant: Array, densities: Array, coming: Array
) -> None:
    (C, D), L = means.shape, lanes(features)
    pace, ahead = (WIDE * L + C - 1) // C if len(coming) else 0, 0
    for n in range(0, features.shape[1], WIDE * L):
        for c in range(C):
            distance = fill(load_wide(features, 0, n), 0)
            for d in range(D):
                prefetch(coming, 0, ahead)
                ahead += pace
                whitened = (load_wide(features, d, n) - means[c, d]) * scales[c, d]
                distance += whitened * whitened
            store(densities, c, n, (distance + constant[c]) * -0.5)


@inlined
def _features_in_lanes(
    rows: Array, means: Array, scales: Array, constant: Array, densities: Array
) -> None:
    for n in range(0, len(rows), 4):
        for c in range(len(means)):
            parts = fill(load_rows(rows, n, 0), 0)
            for d in range(0, means.shape[1], lanes(rows)):
                centred = load_rows(rows, n, d) - for_each_row(load_part(means, c, d))
                whitened = centred * for_each_row(load(scales, c, d))
                parts += whitened * whitened
            store(densities, c, n, (row_totals(parts) + constant[c]) * -0.5)


@inlined
def _lanes_along_rows(rows: int, D: int, L: int) -> bool:
    """Few or long rows fill the lanes better with features, though each ends in a slow total."""
    return (rows + 3) // 4 * 4 * (D + 4 * L) < 1.25 * WIDE * L * D


@apart
@routine
def _quadratic(X: Array, means: Array, factors: Array, result: Array) -> None:
    (C, D), size = means.shape, FEW if len(X) <= FEW else _block_size(X, means)
    constant = _scales_and_constants(factors[:, D, :D])[1]
    features, densities = scratch(D, size, X), scratch(C, size, X)  # one sample in each lane
    whitened = uncleared(D, min(size, WIDE * lanes(X)), X)
    for start in range(0, len(X), size):
        rows = X[start : start + size]
        copy(features.T, rows)
        _by_substitution(features[:, : len(rows)], means, factors, constant, whitened, densities)
        copy(result[start:], densities.T[: len(rows)])


@block
def _by_substitution(
    features: Array, means: Array, factors: Array, constant: Array, room: Array, densities: Array
) -> None:
    (D, count), cursor = features.shape, idle_cursor(features)
    for n in range(0, count, WIDE * lanes(features)):
        for c in range(len(means)):
            part, upper, scales = features[:, n:], factors[c], factors[c, D + 1]
            if count <= FEW:
                of_few = whiten(load_few, room, part, means[c], upper, scales, cursor)
                store(densities, c, n, (of_few + constant[c]) * -0.5)
            else:
                distance = whiten(load_wide, room, part, means[c], upper, scales, cursor)
                store(densities, c, n, (distance + constant[c]) * -0.5)


@inlined
def _block_size(X: Array, means: Array) -> int:
    """Whole wide vectors of rows: several of narrow ones, or each block's set-up would show."""
    wide = WIDE * lanes(X)
    return wide * max(min(24 // (len(means) + X.shape[1]), len(X) // wide), 1)


@inlined
def _scales_and_constants(variances: Array) -> tuple[Array, Array]:
    """1 / √variances, and each class's Σ ln(2π variance)."""
    C, D = variances.shape
    scales, constant = uncleared(C, D, variances), np.empty(C, variances.dtype)
    for c in range(C):
        # One logarithm serves, of a product whose powers of two are counted apart.
        product, twos = fill(load(scales, c, 0), 1), fill(load(scales, c, 0), 0)
        for d in range(0, D, lanes(variances)):
            scale = inverse_sqrt(load_part(variances, c, d))
            store(scales, c, d, scale)
            product, twos = mantissa(product * scale), twos + exponent(product * scale)
        constant[c] = D * LOG_2PI - 2 * total(log(product) + twos * math.log(2))
    return scales, constant
