from hotkernels.kernel import Kernel, Work
from impls import Array, Layers

from . import network, rounding
from .common import bytes_of, case, held_out, plant_nan, series
from .network import MOSTLY_ZERO, ODD, ODD_BINARY, huge_logits, inputs


def tolerance(
    eps: float,
    expected: tuple,
    X: Array,
    y: Array,
    weights: Layers,
    biases: Layers,
    activation: str,
) -> Layers:
    return rounding.of_gradient(eps, network.gradient_error(activation), X, y, weights + biases)


def work(X: Array, y: Array, weights: Layers, biases: Layers, activation: str) -> Work:
    return network.work(X, weights, activation, len(X), bytes_of(X, y, weights, weights))


KERNEL = Kernel(
    name="mlp_gradient",
    inputs=inputs,
    tolerance=tolerance,
    work=work,
    sizes=[
        *series(network.ON_DIGITS, [10, 100], [1, 1000], [9444], showcase=1000),
        *series(network.SMALL, default=[1800], full=[1, 1_000_000]),
        *series(network.DENSE, full=[100, 50_000]),
        *held_out(network.HELD_OUT[0], 1, 100_000),
        *held_out(network.HELD_OUT[1], 30, 20_000),
        *held_out(network.HELD_OUT[2], 1, 1000),
    ],
    hard_cases=[
        case("one row", "N = 1, and no hidden layer", inputs, 1, layers="3-2"),
        case("square", "a transposed layer, as all widths are N", inputs, 5, layers="5-5-5"),
        case("odd sizes", "a partial block or vector", inputs, 23, **ODD),
        case("logistic", "logistic units and a sigmoid output", inputs, 23, **ODD_BINARY),
        case("huge logits", "overflow in softmax or tanh", inputs, 23, huge_logits, **ODD),
        case("huge margins", "overflow in a sigmoid", inputs, 23, huge_logits, **ODD_BINARY),
        case("mostly zeros", "a shortcut for zeros", inputs, 9, **MOSTLY_ZERO),
        case("NaN", "a NaN among zeros must reach the result", inputs, 9, plant_nan, **MOSTLY_ZERO),
        case(
            "many rows", "a last partial block, or low-precision sums", inputs, 1031, layers="2-3-2"
        ),
    ],
)
