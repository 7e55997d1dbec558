import numpy as np

from hotkernels.kernel import Arguments, Kernel, Work
from impls import Array

from . import rounding
from .common import Rng, bytes_of, case, held_out, labelled, plant_nan, series, spread_rows


def inputs(rng: Rng, n: int, D: int, C: int, data: str = "normal") -> Arguments:
    X, y = labelled(rng, n, D, C, data)
    return X, y, rng.standard_normal((C, D)) / np.sqrt(D), rng.standard_normal(C)


def gradient_error(X: Array, y: Array, at: list[Array], weight: Array, terms: int) -> list[Array]:
    W, b = at
    logits, error = rounding.affine(X, W.T, b)
    if len(W) == 1:  # one class is a softmax still, which gives it probability 1
        per_row = weight[:, None] * (2 + 2 * error)
    else:
        per_row = rounding.row_sum(*rounding.loss_slope(logits, error, y), weight, terms)
    return [per_row.T @ np.abs(X), per_row.sum(axis=0)]


def tolerance(eps: float, expected: tuple, X: Array, y: Array, W: Array, b: Array) -> list[Array]:
    return rounding.of_gradient(eps, gradient_error, X, y, [W, b])


def work(X: Array, y: Array, W: Array, b: Array) -> Work:
    exps = len(X) * (len(W) - 1)  # the largest logit's is 1
    return Work(len(X) * (4 * W.size + 6 * len(W)), bytes_of(X, y, W, W), {"exp": exps})


KERNEL = Kernel(
    name="softmax_gradient",
    inputs=inputs,
    tolerance=tolerance,
    work=work,
    sizes=[
        *series({"D": 32, "C": 10}, [1, 3000], [100, 160_000]),
        *series({"data": "digits", "D": 784, "C": 10}, [1000], [6000], [48_000], showcase=6000),
        *series({"D": 2, "C": 3}, default=[1400], full=[1_000_000]),
        *held_out({"D": 3, "C": 2}, 1, 300_000),
        *held_out({"D": 57, "C": 7}, 30, 100_000),
        *held_out({"D": 1000, "C": 100}, 1, 3000),
    ],
    hard_cases=[
        case("one row", "N = 1", inputs, 1, D=3, C=2),
        case("square", "a broadcast along the wrong axis, as N = D = C", inputs, 5, D=5, C=5),
        case("odd sizes", "a partial block or vector", inputs, 37, D=19, C=7),
        case(
            "huge logits", "overflow, or one max for all rows", inputs, 37, spread_rows, D=19, C=7
        ),
        case("NaN", "a NaN in the data must reach the result", inputs, 37, plant_nan, D=19, C=7),
        case("many rows", "a last partial block, or low-precision sums", inputs, 2053, D=3, C=3),
    ],
)
