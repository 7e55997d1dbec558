from typing import Any

from hotkernels.kernel import Arguments, Kernel, Work
from impls import Array, Layers

from . import network, rounding
from .common import Rng, bytes_of, case, held_out, plant_nan, series, with_sweep
from .network import MOSTLY_ZERO, ODD, ODD_BINARY


def inputs(rng: Rng, n: int, batch: int, visits: int | None = None, **shape: Any) -> Arguments:
    *model, activation = network.inputs(rng, n, **shape)
    # A small step keeps the sweep stable: a chaotic one has no right answer.
    return *with_sweep(rng, tuple(model), batch, min(0.001 * batch, 0.05), visits), activation


def tolerance(
    eps: float, expected: tuple, X: Array, y: Array, weights: Layers, biases: Layers, *rest: Any
) -> Layers:
    *schedule, activation = rest
    before, after = weights + biases, [*expected[0], *expected[1]]
    return rounding.of_sweep(
        eps, network.gradient_error(activation), X, y, before, after, *schedule
    )


def work(X: Array, y: Array, weights: Layers, biases: Layers, order: Array, *rest: Any) -> Work:
    return network.work(X, weights, rest[-1], len(order), bytes_of(X, y, order, weights, weights))


def huge_biases(arguments: list, _: Any) -> None:
    arguments[3][-1] *= 1e5


KERNEL = Kernel(
    name="mlp_sgd",
    inputs=inputs,
    tolerance=tolerance,
    work=work,
    sizes=[
        *series(network.ON_DIGITS | {"batch": 10}, [10, 200], [1000], [9440]),
        *series(network.ON_DIGITS | {"batch": 1}, full=[1, 100]),
        *series(network.ON_DIGITS | {"batch": 1000}, default=[2000], showcase=2000),
        *series(network.ON_DIGITS | {"batch": 3000}, full=[6000]),
        *series(network.SMALL | {"batch": 200}, default=[1800], full=[1_000_000]),
        *series(network.DENSE | {"batch": 32}, full=[20_000]),
        *held_out(network.HELD_OUT[0] | {"batch": 3}, 1, 5000),
        *held_out(network.HELD_OUT[1] | {"batch": 50}, 30, 10_000),
        *held_out(network.HELD_OUT[2] | {"batch": 20}, 1, 500),
    ],
    hard_cases=[
        case("one row", "N = 1, and no hidden layer", inputs, 1, layers="3-2", batch=1),
        case(
            "single samples",
            "repeated rows, or errors sent back through updated weights",
            inputs,
            5,
            layers="5-5-5",
            batch=1,
            visits=13,
        ),
        case("wide samples", "updates that are deferred", inputs, 11, layers="53-17-2", batch=1),
        case("short batch", "a last batch that is short", inputs, 23, batch=10, **ODD),
        case("logistic", "logistic units and a sigmoid output", inputs, 23, batch=10, **ODD_BINARY),
        case("huge logits", "overflow", inputs, 23, huge_biases, batch=10, **ODD),
        case("mostly zeros", "a shortcut for zeros", inputs, 9, batch=4, **MOSTLY_ZERO),
        case("NaN", "a NaN must reach the result", inputs, 9, plant_nan, batch=4, **MOSTLY_ZERO),
        case("one batch", "a batch larger than order", inputs, 1031, layers="2-3-2", batch=5000),
    ],
)
