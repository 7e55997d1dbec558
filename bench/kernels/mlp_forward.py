from typing import Any

import numpy as np

from hotkernels.kernel import Arguments, Kernel, Work
from impls import Array, Layers

from . import network, rounding
from .common import Rng, bytes_of, case, held_out, plant_nan, series
from .network import MOSTLY_ZERO, ODD, ODD_BINARY, huge_logits


def inputs(rng: Rng, n: int, **shape: Any) -> Arguments:
    X, _, *model = network.inputs(rng, n, **shape)
    return X, *model


def tolerance(eps: float, expected: Array, X: Array, *model: Any) -> Array:
    errors = [network.forward_errors(X[rows], *model)[1][-1] for rows in rounding.chunks(len(X))]
    return rounding.SAFETY * eps * np.concatenate(errors)


def work(X: Array, weights: Layers, biases: Layers, activation: str) -> Work:
    moved = bytes_of(X, weights) + len(X) * biases[-1].nbytes
    return network.work(X, weights, activation, len(X), moved, backward=False)


KERNEL = Kernel(
    name="mlp_forward",
    inputs=inputs,
    tolerance=tolerance,
    work=work,
    sizes=[
        *series(network.ON_DIGITS, [1, 100], [1000, 6000], [10], showcase=1000),
        *series(network.SMALL, default=[1800], full=[1, 1_000_000]),
        *series(network.DENSE, full=[100, 100_000]),
        *held_out(network.HELD_OUT[0], 1, 100_000),
        *held_out(network.HELD_OUT[1], 30, 30_000),
        *held_out(network.HELD_OUT[2], 1, 2000),
    ],
    hard_cases=[
        case("one row", "N = 1, and no hidden layer", inputs, 1, layers="3-2"),
        case("square", "a transposed layer, as all widths are N", inputs, 5, layers="5-5-5"),
        case("odd sizes", "a partial block or vector", inputs, 23, **ODD),
        case("logistic", "logistic units and one output", inputs, 23, **ODD_BINARY),
        case("saturated", "overflow", inputs, 23, huge_logits, **ODD),
        case("saturated logistic", "overflow", inputs, 23, huge_logits, **ODD_BINARY),
        case("NaN", "a NaN among zeros must reach the result", inputs, 9, plant_nan, **MOSTLY_ZERO),
        case("many rows", "a last partial block", inputs, 1031, layers="2-3-2"),
    ],
)
