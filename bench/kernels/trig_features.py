from typing import Any

import numpy as np

from hotkernels.kernel import Arguments, Kernel, Work
from impls import Array

from . import rounding
from .common import Rng, case, held_out, plant_nan, series


def inputs(rng: Rng, n: int, k: int) -> Arguments:
    return rng.uniform(0, np.pi, n), k


def tolerance(eps: float, expected: Array, x: Array, k: int) -> Array:
    """Forming j·x rounds the angle; angle addition instead errs by a rounding per step."""
    j = np.concatenate([[0], np.arange(1, k + 1), np.arange(1, k + 1)])
    return np.outer(rounding.SAFETY * eps * (1 + np.abs(x) / 4), j)


def work(x: Array, k: int) -> Work:
    return Work(len(x) * (6 * k + 1), x.nbytes * (2 * k + 2), {"sincos": len(x) * (k > 0)})


def tiny_angles(arguments: list, _: Any) -> None:
    arguments[0] *= np.geomspace(1e-4, 1, len(arguments[0]))


def huge_angles(arguments: list, dtype: np.dtype) -> None:
    largest = 1e10 if dtype == np.float64 else 1e4
    arguments[0] *= np.geomspace(1, largest, 37) * (-1) ** np.arange(37)


KERNEL = Kernel(
    name="trig_features",
    inputs=inputs,
    tolerance=tolerance,
    work=work,
    sizes=[
        *series({"k": 12}, [1, 25, 6400], [400, 200_000], [1_000_000], showcase=200_000),
        *series({"k": 200}, full=[1000, 20_000]),
        *held_out({"k": 1}, 1, 1_000_000),
        *held_out({"k": 5}, 30, 100_000),
        *held_out({"k": 1000}, 1, 3000),
    ],
    hard_cases=[
        case("no harmonics", "k = 0", inputs, 3, k=0),
        case("one point", "N = 1", inputs, 1, k=2),
        case("odd sizes", "a partial block or vector", inputs, 37, k=5),
        case("huge angles", "inexact range reduction", inputs, 37, huge_angles, k=5),
        case("NaN", "a NaN in the data must reach the result", inputs, 37, plant_nan, k=5),
        case("many points", "a last partial block", inputs, 2053, k=3),
        case("high harmonics", "a recurrence that drifts", inputs, 7, tiny_angles, k=2000),
    ],
)
