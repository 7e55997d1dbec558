"""Seeded calls over each contract's whole range, for what the hard cases never combine."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from hotkernels.kernel import Arguments, HardCase, Kernel

from .common import Rng, between, either

DRAWS = 20
MOST_FLOPS = 3e6


def _linear(rng: Rng, D: int) -> dict[str, Any]:
    return {"D": D, "C": between(rng, 1, 70), "data": either(rng, "normal", "sparse")}


def _network(rng: Rng, D: int) -> dict[str, Any]:
    hidden = [between(rng, 1, 140) for _ in range(rng.integers(4))]
    return {
        "layers": "-".join(map(str, [D, *hidden, between(rng, 1, 40)])),
        "activation": either(rng, "tanh", "logistic"),
        "data": either(rng, "normal", "sparse"),
    }


def _sweep(rng: Rng) -> dict[str, Any]:
    return {
        "batch": between(rng, 1, 300),
        "visits": either(rng, None, *[between(rng, 2, 200)] * 2),
    }


# From a generator and the width of a row.
SHAPES: frozendict[str, Callable[[Rng, int], dict[str, Any]]] = frozendict(
    softmax_gradient=_linear,
    softmax_sgd=lambda rng, D: _linear(rng, D) | _sweep(rng),
    binary_gradient=lambda rng, D: {"D": D, "loss": either(rng, "logistic", "perceptron")},
    trig_features=lambda rng, D: {"k": D - 1},
    nb_log_likelihood=_linear,
    qda_log_likelihood=lambda rng, D: {"D": D // 8 + 1, "C": between(rng, 1, 40)},
    mlp_forward=_network,
    mlp_gradient=_network,
    mlp_sgd=lambda rng, D: _network(rng, D) | _sweep(rng),
)


def drawn_cases(kernel: Kernel) -> list[HardCase]:
    """An ordinary call first, then long and wide ones, then calls of any shape."""
    rng = np.random.default_rng(0)
    sizes = [(40, 9), (4099, 11), (70_001, 2), (19, 1031), (259, 131)]
    return [_case(kernel, rng, size) for size in [*sizes, *[None] * DRAWS]]


def _case(kernel: Kernel, seeds: Rng, size: tuple[int, int] | None) -> HardCase:
    seed = seeds.integers(2**32)

    def inputs(rng: Rng, _: np.dtype) -> Arguments:
        assert kernel.work
        shapes = np.random.default_rng(seed)
        for attempt in itertools.count(1):
            n, D = size or (between(shapes, 1, 600), between(shapes, 1, 600))
            shape = SHAPES[kernel.name](shapes, D)
            if size and ("visits" in shape):
                shape |= {"visits": None, "batch": max(shape["batch"], n // 100)}
            one_row = kernel.inputs(np.random.default_rng(0), 1, **shape)
            flops = kernel.work(*one_row).flops * (1 if shape.get("visits") else n)
            if flops < MOST_FLOPS * (attempt if size else 1) and not (size and shape.get("C") == 1):
                break
        arguments = kernel.inputs(rng, n, **shape)
        return tuple(a * shapes.uniform(0.3, 1) if isinstance(a, float) else a for a in arguments)

    if size:
        return HardCase(
            f"{size[0]:,} rows, width {size[1]:,}", "a path for long or wide inputs", inputs
        )
    return HardCase(
        f"draw {seed % 10**4}", "shapes and options in a combination drawn at random", inputs
    )
