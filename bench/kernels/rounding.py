"""How rounding errors arise and spread, in units of eps. The kernels' tolerances are built on it.

These are estimates for any sensible order of summation, not worst cases: a worst case grows like
the number of terms, and in float32 would hide a dropped row.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit, softmax

from impls import Array

SAFETY = 4  # tolerance = SAFETY · eps · estimate
ROWS = 4096  # at a time, to bound memory


def chunks(N: int) -> Iterator[slice]:
    return (slice(start, start + ROWS) for start in range(0, N, ROWS))


def affine(
    A: Array, B: Array, b: Array | float, A_error: Array | None = None
) -> tuple[Array, Array]:
    """A B + b and its error. Errors that A inherits are independent, so they add in squares."""
    value = A @ B + b
    error = np.abs(A) @ np.abs(B) + np.abs(b) + np.sqrt(len(B)) / 2 * np.abs(value)
    return value, error if A_error is None else error + np.sqrt(A_error**2 @ B**2)


def loss_slope(logits: Array, logit_error: Array, y: Array) -> tuple[Array, Array]:
    """Probabilities less one-hot labels, and their error. One column means a sigmoid."""
    if logits.shape[1] == 1:
        p = expit(logits)
        return p - y[:, None], p * (1 - p) * logit_error + 2
    p = softmax(logits, axis=1)
    spread = p * (logit_error + (p * logit_error).sum(axis=1, keepdims=True))
    return p - (y[:, None] == np.arange(p.shape[1])), spread + 2


def row_sum(slope: Array, slope_error: Array, weight: Array, terms: int) -> Array:
    """What each row adds to the error of a weighted sum of `terms` rows, per unit of its input."""
    return weight[:, None] * (slope_error + (2 + np.sqrt(terms) / 2) * np.abs(slope))


GradientError = Callable[[Array, Array, list[Array], Array, int], list[Array]]


def summed(
    error_of: GradientError, X: Array, y: Array, at: list[Array], rows: Array, batch_size: int
) -> list[Array]:
    """The error of the mean gradients of consecutive batches of `rows`, added up."""
    weight = np.full(len(rows), 1 / batch_size)
    if short := len(rows) % batch_size:
        weight[-short:] = 1 / short
    totals = [np.zeros(array.shape) for array in at]
    for part in chunks(len(rows)):
        errors = error_of(X[rows[part]], y[rows[part]], at, weight[part], batch_size)
        totals = [total + more for total, more in zip(totals, errors, strict=True)]
    return totals


def of_gradient(eps: float, error_of: GradientError, X: Array, y: Array, at: list[Array]) -> list:
    errors = summed(error_of, X, y, at, np.arange(len(X)), len(X))
    return [SAFETY * eps * error for error in errors]


def of_sweep(
    eps: float,
    error_of: GradientError,
    X: Array,
    y: Array,
    before: list[Array],
    after: list[Array],
    order: Array,
    batch_size: int,
    step: float,
) -> list[Array]:
    """The update's own error in a stable sweep, plus up to one rounding of each weight per row.

    Some BLAS libraries add a batch's products into the weights one row at a time.
    """
    batch_size = min(batch_size, len(order))
    walk = 1 + np.sqrt(len(order)) / 2
    early, late = (summed(error_of, X, y, at, order, batch_size) for at in (before, after))
    return [
        SAFETY * eps * (step * np.fmax(first, last) + walk * np.maximum(abs(old), abs(new)))
        for first, last, old, new in zip(early, late, before, after, strict=True)
    ]
