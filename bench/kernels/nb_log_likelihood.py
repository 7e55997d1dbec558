import numpy as np

from hotkernels.kernel import Arguments, Kernel, Work
from impls import Array

from . import rounding
from .common import Rng, bytes_of, case, held_out, labelled, plant_nan, series


def inputs(rng: Rng, n: int, D: int, C: int, data: str = "normal") -> Arguments:
    X = labelled(rng, n, D, C, data)[0]
    if data == "digits":
        fitted, y = labelled(rng, 1000, D, C, data)
        classes = [fitted[y == c] for c in range(C)]
        means = np.array([rows.mean(axis=0) for rows in classes])
        return X, means, np.array([rows.var(axis=0) for rows in classes]) + 0.01
    return X, rng.standard_normal((C, D)), rng.uniform(0.5, 2, (C, D))


def tolerance(eps: float, expected: Array, X: Array, means: Array, variances: Array) -> Array:
    """Relative to the two sums of positive sizes, which may cancel in the result."""
    logs = np.log(2 * np.pi) + np.log(variances)
    distance = np.abs(-2 * expected - logs.sum(axis=1))
    sizes = distance + (2 + np.abs(np.log(variances))).sum(axis=1)
    return rounding.SAFETY * eps * (2 + np.sqrt(X.shape[1]) / 2) * sizes / 2


def work(X: Array, means: Array, variances: Array) -> Work:
    result = len(X) * len(means) * X.itemsize
    return Work(flops=4 * len(X) * means.size, bytes=bytes_of(X, means, variances) + result)


def far_class(arguments: list, dtype: np.dtype) -> None:
    """One class, and a third of the samples with it, lies far from the others."""
    far = 1e8 if dtype == np.float64 else 1e4
    arguments[0][::3] += far
    arguments[1][0] += far


def small_variances(arguments: list, _: np.dtype) -> None:
    arguments[2] *= 1e-3


KERNEL = Kernel(
    name="nb_log_likelihood",
    inputs=inputs,
    tolerance=tolerance,
    work=work,
    sizes=[
        *series({"D": 32, "C": 10}, [1, 3000], [100, 100_000], showcase=100_000),
        *series({"data": "digits", "D": 784, "C": 10}, [300], [10], [10_000]),
        *series({"D": 2, "C": 3}, default=[1800], full=[1_000_000]),
        *held_out({"D": 3, "C": 2}, 1, 300_000),
        *held_out({"D": 57, "C": 7}, 30, 50_000),
        *held_out({"D": 1000, "C": 100}, 1, 500),
    ],
    hard_cases=[
        case("one row", "N = 1", inputs, 1, D=3, C=2),
        case("square", "a broadcast along the wrong axis, as N = D = C", inputs, 5, D=5, C=5),
        case("odd sizes", "a partial block or vector", inputs, 37, D=19, C=7),
        case("far class", "cancellation in an expanded (x − μ)²", inputs, 37, far_class, D=19, C=7),
        case("NaN", "a NaN in the data must reach the result", inputs, 37, plant_nan, D=19, C=7),
        case(
            "small variances",
            "underflow in a product of variances",
            inputs,
            3,
            small_variances,
            D=784,
            C=2,
        ),
        case("many rows", "a last partial block", inputs, 2053, D=3, C=3),
    ],
)
