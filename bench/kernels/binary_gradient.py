from typing import Any

import numpy as np

from hotkernels.kernel import Arguments, Kernel, Work
from impls import Array

from . import rounding
from .common import Rng, bytes_of, case, held_out, labelled, plant_nan, series, spread_rows


def inputs(rng: Rng, n: int, D: int, loss: str = "logistic", data: str = "normal") -> Arguments:
    X, y = labelled(rng, n, D, 2, data)
    w, b = rng.standard_normal(D) / np.sqrt(D), 0.25
    if loss == "perceptron":  # near 0, the order of summation would decide what is a mistake
        X[np.abs(X @ w + b) < 1e-3] += 0.01 * w / (w @ w)
    return X, y, w, b, loss


def tolerance(
    eps: float, expected: tuple, X: Array, y: Array, w: Array, b: float, loss: str
) -> list[Array]:
    def error_of(X: Array, y: Array, at: list[Array], weight: Array, terms: int) -> list[Array]:
        slope, error = rounding.loss_slope(*rounding.affine(X, w[:, None], b), y)
        if loss == "perceptron":
            slope, error = np.ones_like(slope), np.zeros_like(slope)
        per_row = rounding.row_sum(slope, error, weight, terms)[:, 0]
        return [per_row @ np.abs(X), per_row.sum()]

    return rounding.of_gradient(eps, error_of, X, y, [w, np.array(b)])


def work(X: Array, y: Array, w: Array, _: float, loss: str) -> Work:
    exps = len(X) * (loss == "logistic")
    return Work(4 * X.size + 6 * len(X), bytes_of(X, y, w, w), {"exp": exps})


def all_ties(arguments: list, _: Any) -> None:
    arguments[0], arguments[2], arguments[3] = np.round(3 * arguments[0]), 0 * arguments[2], 0.0


PERCEPTRON: dict[str, Any] = {"D": 19, "loss": "perceptron"}

KERNEL = Kernel(
    name="binary_gradient",
    inputs=inputs,
    tolerance=tolerance,
    work=work,
    sizes=[
        *series({"D": 32}, [1, 3000], [100, 160_000]),
        *series({"data": "digits", "D": 784}, [], [6000], [48_000], showcase=6000),
        *series({"D": 2, "loss": "perceptron"}, default=[350], full=[1_000_000]),
        *held_out({"D": 3}, 1, 300_000),
        *held_out({"D": 57, "loss": "perceptron"}, 30, 100_000),
        *held_out({"D": 1000}, 1, 3000),
    ],
    hard_cases=[
        case("one row", "N = 1", inputs, 1, D=3),
        case("odd sizes", "a partial block or vector", inputs, 37, D=19),
        case("huge margins", "overflow", inputs, 37, spread_rows, D=19),
        case("perceptron", "the perceptron loss", inputs, 37, **PERCEPTRON),
        case("ties", "a margin of exactly 0 is a mistake", inputs, 37, all_ties, **PERCEPTRON),
        case("NaN", "a NaN margin must make the gradient NaN", inputs, 37, plant_nan, **PERCEPTRON),
        case("many rows", "a last partial block, or low-precision sums", inputs, 2053, D=3),
    ],
)
