import math
from typing import Any

import numpy as np

from impls import Array, Function
from impls.contracts.gaussian import usable_covariances
from impls.numba.compiler.decorators import inlined, jit_noalloc
from impls.numba.compiler.entry import entry
from impls.numba.linalg.cholesky import factorize
from impls.numba.linalg.layout import is_row_major, scratch, uncleared
from impls.numba.linalg.lookahead import idle_cursor
from impls.numba.linalg.screening import secret_probes
from impls.numba.linalg.substitution import whiten
from impls.numba.linalg.transpose import copy
from impls.numba.runtime.parameters import aligned, whole_vectors
from impls.numba.runtime.threads import fill_in_shares
from impls.numba.simd.elementary import exponent, inverse_sqrt, log, mantissa
from impls.numba.simd.vector import (
    FEW,
    WIDE,
    fill,
    folded,
    for_each_row,
    lanes,
    load,
    load_few,
    load_part,
    load_rows,
    load_whole_rows,
    load_wide,
    prefetch,
    row_totals,
    store,
    total,
)

LOG_2PI = math.log(2 * math.pi)


def nb_log_likelihood(X: Array, means: Array, variances: Array) -> Array:
    return _by_rows(_naive_bayes, X, means, variances, 3 * means.nbytes)


def qda_log_likelihood(X: Array, means: Array, covariances: Array) -> Array:
    if X.shape[1] == 1:  # no correlations
        return nb_log_likelihood(X, means, usable_covariances(covariances)[:, 0])
    work = (X.shape[1] // 2 + 4) * means.nbytes
    return _by_rows(_quadratic, X, means, _cholesky(covariances), work)


def _by_rows(density: Function, X: Array, means: Array, spreads: Array, work: int) -> Array:
    (C, D), result = means.shape, np.empty((len(X), len(means)), X.dtype)
    return fill_in_shares(density, X, (means, spreads), result, work + 16 * (D + C) * X.itemsize)


def _cholesky(covariances: Array) -> Array:
    """It also does the costly half of the contract, which it calls only when in doubt."""
    (C, D, _), probes = covariances.shape, secret_probes(covariances.shape[1], covariances.dtype)
    factors = aligned((C, D + 2, whole_vectors(D, covariances)), covariances)
    work = D * (D * D // 6 + 32 * D + 2000) * covariances.itemsize
    fill_in_shares(factorize, covariances, (probes,), factors, work)
    if math.isnan(sum(factors[:, -1, 0].tolist())):
        fill_in_shares(factorize, usable_covariances(covariances), (probes[:0],), factors, work)
    return factors


@entry
def _naive_bayes(X: Array, means: Array, variances: Array, result: Array) -> None:
    (C, D), size = means.shape, _block_size(X, means)
    scales, constant = _scales_and_constants(variances)
    along_rows = is_row_major(X) and _lanes_along_rows(min(len(X), WIDE * lanes(X)), D, lanes(X))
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


@jit_noalloc
def _samples_in_lanes(
    features: Array, means: Array, scales: Array, constant: Array, densities: Array, coming: Array
) -> None:
    (C, D), L = means.shape, lanes(features)
    pace, ahead = (WIDE * L + C - 1) // C if len(coming) and is_row_major(coming) else 0, 0
    for n in range(0, features.shape[1], WIDE * L):
        for c in range(C):
            distance = fill(load_wide(features, 0, n), 0)
            for d in range(D):
                prefetch(coming, 0, ahead)
                ahead += pace
                # In this order the load is part of the subtraction, which is worth up to 1.8×.
                whitened = (means[c, d] - load_wide(features, d, n)) * scales[c, d]
                distance += whitened * whitened
            store(densities, c, n, _log_density(distance, constant[c]))


@inlined
def _features_in_lanes(
    rows: Array, means: Array, scales: Array, constant: Array, densities: Array
) -> None:
    whole = means.shape[1] & -lanes(rows)
    for n in range(0, len(rows), 4):
        for c in range(len(means)):
            parts = fill(load_rows(rows, n, 0), 0)
            for d in range(0, whole, lanes(rows)):
                parts += _squares(load_whole_rows(rows, n, d), load(means, c, d), scales, c, d)
            if (d := whole) < means.shape[1]:
                parts += _squares(load_rows(rows, n, d), load_part(means, c, d), scales, c, d)
            store(densities, c, n, _log_density(row_totals(parts), constant[c]))


@inlined
def _squares(rows: Any, means: Any, scales: Array, c: int, d: int) -> Any:
    whitened = (for_each_row(means) - rows) * for_each_row(load(scales, c, d))
    return whitened * whitened


@inlined
def _lanes_along_rows(rows: int, D: int, L: int) -> bool:
    """Few or long rows fill the lanes better with features, though each ends in a slow total."""
    return (rows + 3) // 4 * 4 * (D + 4 * L) < 1.25 * WIDE * L * D


@entry
def _quadratic(X: Array, means: Array, factors: Array, result: Array) -> None:
    (C, D), size = means.shape, FEW if len(X) <= FEW else _block_size(X, means)
    constant = _scales_and_constants(factors[:, D, :D])[1]
    features, densities = scratch(D, size, X), scratch(C, size, X)  # one sample in each lane
    whitened = uncleared(D, min(size, WIDE * lanes(X)), X)
    for start in range(0, len(X), size):
        rows = X[start : start + size]
        copy(features.T, rows)
        if _by_substitution(
            features[:, : len(rows)], means, factors, constant, whitened, densities
        ):
            _settle_overflow(rows, means, densities)
        copy(result[start:], densities.T[: len(rows)])


@jit_noalloc
def _by_substitution(
    features: Array,
    means: Array,
    factors: Array,
    constant: Array,
    whitened: Array,
    densities: Array,
) -> bool:
    """Returns whether any density is NaN."""
    (D, count), cursor, wide = features.shape, idle_cursor(features), WIDE * lanes(features)
    seen = fill(load(features, 0, 0), 0)
    for n in range(0, count, wide):
        for c in range(len(means)):
            part, upper, scales = features[:, n:], factors[c], factors[c, D + 1]
            if count <= FEW:
                of_few = whiten(load_few, whitened, part, means[c], upper, scales, cursor)
                store(densities, c, n, _log_density(of_few, constant[c]))
                seen += total(of_few)
            else:
                distance = whiten(load_wide, whitened, part, means[c], upper, scales, cursor)
                store(densities, c, n, _log_density(distance, constant[c]))
                seen += folded(distance)
    return math.isnan(total(seen))


@jit_noalloc
def _settle_overflow(rows: Array, means: Array, densities: Array) -> None:
    """Whitening may turn an infinite distance into ∞ − ∞."""
    for n in range(len(rows)):
        for c in range(len(means)):
            infinite = math.isnan(densities[c, n])
            for d in range(rows.shape[1]):
                infinite &= not math.isnan(rows[n, d] - means[c, d])
            if infinite:
                densities[c, n] = -math.inf


@inlined
def _log_density(distance: Any, constant: Any) -> Any:
    return distance * -0.5 - constant * 0.5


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
