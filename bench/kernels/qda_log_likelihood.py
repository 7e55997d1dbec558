import numpy as np

from hotkernels.kernel import Arguments, Kernel, Work
from impls import Array

from . import rounding
from .common import Rng, bytes_of, case, held_out, labelled, plant_nan, series
from .nb_log_likelihood import far_class


def inputs(rng: Rng, n: int, D: int, C: int, data: str = "normal") -> Arguments:
    if data == "digits":  # their leading principal components: raw pixels are singular
        fitted, y = labelled(rng, 2000, 784, C, data)
        axes = np.linalg.eigh(np.cov(fitted.T))[1][:, -D:]
        classes = [fitted[y == c] @ axes for c in range(C)]
        X = np.resize(labelled(rng, min(n, 5000), 784, C, data)[0] @ axes, (n, D))
        means = np.array([rows.mean(axis=0) for rows in classes])
        return X, means, np.array([np.cov(rows.T) for rows in classes])
    roots = rng.standard_normal((C, D, 2 * D + 2)) / np.sqrt(2 * D + 2)
    covariances = np.array([root @ root.T for root in roots]) + 0.1 * np.eye(D)
    return rng.standard_normal((n, D)), rng.standard_normal((C, D)), covariances


def tolerance(eps: float, expected: Array, X: Array, means: Array, covariances: Array) -> Array:
    """Factorizing rounds the covariance, and the density feels that through its inverse."""
    sizes = np.empty(expected.shape)
    for c, covariance in enumerate(covariances):
        inverse, variances = np.linalg.inv(covariance), covariance.diagonal()
        constant = (2 + np.abs(np.log(variances)) + variances * inverse.diagonal()).sum()
        for rows in rounding.chunks(len(X)):
            centred = X[rows] - means[c]
            pull = centred @ inverse
            sizes[rows, c] = constant + pull**2 @ variances + np.abs(pull * centred).sum(axis=1)
    return rounding.SAFETY * eps * (2 + np.sqrt(X.shape[1]) / 2) * sizes / 2


def work(X: Array, means: Array, covariances: Array) -> Work:
    (N, D), C = X.shape, len(means)
    flops = C * (D**3 / 3 + N * (D * D + 3 * D))
    return Work(flops, bytes_of(X, means, covariances) + N * C * X.itemsize)


def mixed_units(arguments: list, _: np.dtype) -> None:
    units = np.geomspace(1e-6, 1e4, arguments[0].shape[1])
    arguments[:] = arguments[0] * units, arguments[1] * units, arguments[2] * np.outer(units, units)


def small_variances(arguments: list, _: np.dtype) -> None:
    arguments[2] *= 1e-9


KERNEL = Kernel(
    name="qda_log_likelihood",
    inputs=inputs,
    tolerance=tolerance,
    work=work,
    sizes=[
        *series({"D": 8, "C": 3}, [1, 1000], [30, 400_000]),
        *series({"data": "digits", "D": 32, "C": 10}, [], [5000], [1, 30_000], showcase=5000),
        *series({"D": 2, "C": 3}, default=[1800], full=[1_000_000]),
        *held_out({"D": 3, "C": 100}, 1, 10_000),
        *held_out({"D": 57, "C": 7}, 30, 20_000),
        *held_out({"D": 1000, "C": 2}, 1, 1000),
    ],
    hard_cases=[
        case("one row", "N = 1", inputs, 1, D=3, C=2),
        case("square", "a broadcast along the wrong axis, as N = D = C", inputs, 5, D=5, C=5),
        case("odd sizes", "a partial block or vector", inputs, 37, D=11, C=3),
        case("far class", "cancellation in an expanded (x − μ)²", inputs, 37, far_class, D=11, C=3),
        case("mixed units", "features of very unlike sizes", inputs, 37, mixed_units, D=11, C=3),
        case("NaN", "a NaN in the data must reach the result", inputs, 37, plant_nan, D=11, C=3),
        case(
            "tiny determinant", "underflow in a determinant", inputs, 3, small_variances, D=41, C=2
        ),
        case("many rows", "a last partial block", inputs, 2053, D=2, C=2),
    ],
)
