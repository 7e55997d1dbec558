"""What the three network kernels share: inputs, the spread of rounding errors, and work."""

import itertools
from collections import Counter
from typing import Any

import numpy as np
from scipy.special import expit

from hotkernels.kernel import Arguments, Work
from impls import Array, Layers

from . import rounding
from .common import Rng, labelled

ON_DIGITS = {"data": "digits", "layers": "784-100-100-1"}
SMALL = {"layers": "2-9-3", "activation": "logistic"}
DENSE = {"layers": "64-64-10"}
HELD_OUT: list[dict[str, Any]] = [
    {"layers": "3-17-2"},
    {"layers": "57-40-30-20-7", "activation": "logistic"},
    {"layers": "1000-300-100"},
]
ODD: dict[str, Any] = {"layers": "11-13-5-3"}
ODD_BINARY: dict[str, Any] = {"layers": "11-13-1", "activation": "logistic"}
MOSTLY_ZERO: dict[str, Any] = {"layers": "67-17-1", "data": "sparse"}


def inputs(
    rng: Rng, n: int, layers: str, activation: str = "tanh", data: str = "normal"
) -> Arguments:
    widths = [int(width) for width in layers.split("-")]
    X, y = labelled(rng, n, widths[0], max(widths[-1], 2), data)
    weights = [rng.standard_normal(s) / np.sqrt(s[0]) for s in itertools.pairwise(widths)]
    return X, y, weights, [0.1 * rng.standard_normal(width) for width in widths[1:]], activation


def forward_errors(X: Array, weights: Layers, biases: Layers, activation: str) -> tuple[list, list]:
    """The values at each layer, from the input to the logits, and their errors."""
    values = [X]
    errors: list[Any] = [None]
    for W, b in zip(weights, biases, strict=True):
        value, error = rounding.affine(values[-1], W, b, errors[-1])
        if len(values) < len(weights):
            value = np.tanh(value) if activation == "tanh" else expit(value)
            error = _slope(value, activation) * error + 2
        values.append(value)
        errors.append(error)
    return values, errors


def gradient_error(activation: str) -> rounding.GradientError:
    def error_of(X: Array, y: Array, at: Layers, weight: Array, terms: int) -> Layers:
        weights, biases = at[: len(at) // 2], at[len(at) // 2 :]
        values, value_errors = forward_errors(X, weights, biases, activation)
        above, error = rounding.loss_slope(values[-1], value_errors[-1], y)
        of_weights, of_biases = [], []
        for i in reversed(range(len(weights))):
            per_row = rounding.row_sum(above, error, weight, terms)
            of_weights.append(np.abs(values[i]).T @ per_row)
            of_biases.append(per_row.sum(axis=0))
            if i > 0:
                of_weights[-1] += value_errors[i].T @ (weight[:, None] * np.abs(above))
                above, error = rounding.affine(above, weights[i].T, 0, error)
                slope = _slope(values[i], activation)
                slope_error = 1 + 2 * np.abs(values[i]) * value_errors[i]
                above, error = above * slope, error * slope + np.abs(above) * slope_error
        return of_weights[::-1] + of_biases[::-1]

    return error_of


def work(
    X: Array, weights: Layers, activation: str, rows: int, moved: int, backward: bool = True
) -> Work:
    """Zeros in the data count as no work, so skipping them cannot pass the limit."""
    first = 2 * np.count_nonzero(X) / len(X) * weights[0].shape[1]
    rest = 2 * sum(W.size for W in weights[1:])
    flops = 2 * first + 3 * rest if backward else first + rest
    *hidden, outputs = (W.shape[1] for W in weights)
    functions = Counter(exp=rows * max(outputs - 1, 1) * backward)
    functions["tanh" if activation == "tanh" else "exp"] += rows * sum(hidden)
    return Work(rows * flops, moved, functions)


def huge_logits(arguments: list, _: Any) -> None:
    """Hidden units far into saturation, and logits in the thousands."""
    weights = next(argument for argument in arguments if isinstance(argument, list))
    arguments[0][::2] *= 1e4
    weights[-1] *= 1e4


def _slope(value: Array, activation: str) -> Array:
    return 1 - value**2 if activation == "tanh" else value * (1 - value)
