from typing import Any

from hotkernels.kernel import Arguments, Kernel, Work
from impls import Array

from . import rounding, softmax_gradient
from .common import Rng, bytes_of, case, held_out, plant_nan, series, with_sweep


def inputs(
    rng: Rng, n: int, D: int, batch: int, visits: int | None = None, **shape: Any
) -> Arguments:
    # A step that shrinks with D keeps the sweep stable: a chaotic one has no right answer.
    model = softmax_gradient.inputs(rng, n, D, **shape)
    return with_sweep(rng, model, batch, min(0.5 / D, 0.05), visits)


def tolerance(
    eps: float, expected: tuple, X: Array, y: Array, W: Array, b: Array, *schedule: Any
) -> list[Array]:
    error_of = softmax_gradient.gradient_error
    return rounding.of_sweep(eps, error_of, X, y, [W, b], list(expected), *schedule)


def work(X: Array, y: Array, W: Array, b: Array, order: Array, *_: Any) -> Work:
    per_row = softmax_gradient.work(X[:1], y, W, b)
    exps = len(order) * per_row.functions["exp"]
    return Work(len(order) * per_row.flops, bytes_of(X, y, order, W, W), {"exp": exps})


def huge_biases(arguments: list, _: Any) -> None:
    arguments[3] *= 1e4


SMALL: dict[str, Any] = {"D": 19, "C": 7, "batch": 8}

KERNEL = Kernel(
    name="softmax_sgd",
    inputs=inputs,
    tolerance=tolerance,
    work=work,
    sizes=[
        *series({"D": 2, "C": 3, "batch": 1}, [1, 300], full=[5000]),
        *series({"data": "digits", "D": 784, "C": 10, "batch": 1}, default=[300], full=[3000]),
        *series(
            {"data": "digits", "D": 784, "C": 10, "batch": 32},
            default=[32, 6000],
            full=[48_000],
            showcase=6000,
        ),
        *series({"D": 32, "C": 10, "batch": 50_000}, full=[200_000]),
        *series({"D": 2, "C": 3, "batch": 1000}, full=[1_000_000]),
        *held_out({"D": 3, "C": 2, "batch": 7}, 1, 10_000),
        *held_out({"D": 57, "C": 7, "batch": 100}, 300, 100_000),
        *held_out({"D": 1000, "C": 100, "batch": 16}, 1, 2000),
    ],
    hard_cases=[
        case("one row", "N = 1", inputs, 1, D=3, C=2, batch=1),
        case("single samples", "repeated rows in order", inputs, 5, D=3, C=3, batch=1, visits=13),
        case("wide samples", "a path for wide rows at batch 1", inputs, 11, D=53, C=3, batch=1),
        case("short batch", "a last batch that is short", inputs, 37, **SMALL),
        case("huge logits", "overflow", inputs, 37, huge_biases, **SMALL),
        case("NaN", "a NaN in the data must reach the result", inputs, 37, plant_nan, **SMALL),
        case("one batch", "a batch larger than order", inputs, 2053, D=3, C=3, batch=5000),
    ],
)
