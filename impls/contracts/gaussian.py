"""Gaussian class densities: naive Bayes and quadratic discriminant analysis."""

import contextlib
import functools
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from impls import Array
from impls.contracts import arguments


def nb_log_likelihood(X: ArrayLike, means: ArrayLike, variances: ArrayLike) -> tuple:
    """The (N, C) log densities of classes with independent Gaussian features, without priors.

    distance[n, c] = Σⱼ (X[n, j] − means[c, j])² / variances[c, j]
    constant[c] = Σⱼ ln(2π variances[c, j])
    result[n, c] = −(distance[n, c] + constant[c]) / 2

    X is (N, D); means and variances are (C, D).
    """
    X, means, variances = arguments.floats(("X", "means", "variances"), X, means, variances)
    arguments.classes("means", means, arguments.samples(X, need_rows=False)[1])
    if variances.shape != means.shape:
        raise ValueError(f"variances must have shape (C, D) = {means.shape}, not {variances.shape}")
    _require_positive(variances)
    return X, means, variances


def qda_log_likelihood(X: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> tuple:
    """The (N, C) log densities of multivariate Gaussian classes, without priors.

    L Lᵀ = covariances[c]    (Cholesky)
    distance[n, c] = ‖L⁻¹ (X[n] − means[c])‖²
    constant[c] = Σⱼ ln(2π L[j, j]²)
    result[n, c] = −(distance[n, c] + constant[c]) / 2

    X is (N, D), means is (C, D) and covariances is (C, D, D).
    """
    data, centres, spreads = qda_shapes(X, means, covariances)
    return data, centres, usable_covariances(spreads)


def qda_shapes(X: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> tuple:
    """That contract short of its costly part."""
    X, means, covariances = arguments.floats(("X", "means", "covariances"), X, means, covariances)
    D = arguments.samples(X, need_rows=False)[1]
    C = arguments.classes("means", means, D)
    if covariances.shape != (C, D, D):
        raise ValueError(
            f"covariances must have shape (C, D, D) = {(C, D, D)}, not {covariances.shape}"
        )
    return X, means, covariances


def _require_positive(variances: Array) -> None:
    for at in (int(variances.argmin()), int(variances.argmax())):  # either finds a NaN
        if not 0 < variances.item(at) < math.inf:
            c, d = divmod(at, variances.shape[1])
            raise ValueError(
                f"variances must be positive and finite, but variances[{c}, {d}] is "
                f"{variances[c, d]}"
            )


def usable_covariances(covariances: Array) -> Array:
    """The same array if it is exactly symmetric, else an evened copy."""
    D = covariances.shape[1]
    finite = np.isfinite(covariances)
    if not finite.item(finite.argmin()):
        raise ValueError(f"covariances[{finite.argmin() // D**2}] must be finite")
    if np.count_nonzero(covariances != covariances.mT):
        covariances = _symmetrized(covariances)
    _require_full_rank(covariances)
    return covariances


def least_eigenvalue(D: int, eps: float) -> float:
    """What a correlation matrix's least eigenvalue must exceed, not to be lost in rounding."""
    return 4 * (D + 2) * eps


@np.errstate(all="ignore")
def _symmetrized(covariances: Array) -> Array:
    """Evens out rounding, so that it does not matter which triangle a form reads."""
    spread = np.sqrt(np.abs(covariances.diagonal(axis1=1, axis2=2)))
    slack = math.sqrt(np.finfo(covariances.dtype).eps) * spread[:, :, None] * spread[:, None, :]
    lopsided = (np.abs(covariances - covariances.mT) > slack).any(axis=(1, 2))
    if lopsided.any():
        raise ValueError(f"covariances[{lopsided.argmax()}] must be symmetric")
    return np.ascontiguousarray(covariances / 2 + covariances.mT / 2)


@np.errstate(all="ignore")
def _require_full_rank(covariances: Array) -> None:
    """Refuse a correlation matrix whose least eigenvalue is lost in rounding.

    Cholesky succeeds with the diagonal shrunk by a share τ just when that eigenvalue exceeds τ,
    whatever the units of the features.
    """
    factorize = lapack.spotrf if covariances.itemsize == 4 else lapack.dpotrf
    shrunk = (covariances * _diagonal_shrinkage(covariances.shape[1], covariances.dtype)).mT
    if len(shrunk) > 2 * shrunk.shape[1]:  # many small matrices: one call, unless one is at fault
        with contextlib.suppress(np.linalg.LinAlgError):
            np.linalg.cholesky(shrunk)
            return
    for c in range(len(shrunk)):
        if factorize(shrunk[c], True, False, True)[1]:  # lower, not cleaned, in place
            raise ValueError(
                f"covariances[{c}] must be positive definite, but in {covariances.dtype} it is "
                "singular or indefinite; add a little to its diagonal"
            )


@functools.lru_cache(maxsize=4)
def _diagonal_shrinkage(D: int, dtype: np.dtype) -> Array:
    return 1 - np.eye(D, dtype=dtype) * least_eigenvalue(D, float(np.finfo(dtype).eps))
