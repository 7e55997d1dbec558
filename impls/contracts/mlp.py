"""Multi-layer perceptrons of any depth and widths."""

import functools
from collections.abc import Sequence

from numpy.typing import ArrayLike

from impls import Array, Layers
from impls.contracts import arguments

__all__ = ["mlp_forward", "mlp_gradient", "mlp_sgd"]

ACTIVATIONS = ("tanh", "logistic")

PerLayer = Sequence[ArrayLike]


def mlp_forward(
    X: ArrayLike, weights: PerLayer, biases: PerLayer, activation: str = "tanh"
) -> tuple:
    """The (N, outputs) logits of a network.

    values[0] = X
    values[i+1] = activation(values[i] weights[i] + biases[i])
    logits = the last of these, without the activation

    weights[i] is (inputs, outputs) and biases[i] is (outputs,).
    """
    return *_network(X, weights, biases), arguments.choice("activation", activation, ACTIVATIONS)


def mlp_gradient(
    X: ArrayLike, y: ArrayLike, weights: PerLayer, biases: PerLayer, activation: str = "tanh"
) -> tuple:
    """(dweights, dbiases): the gradient of a network's mean cross entropy, by backpropagation.

    errors = (softmax(logits) − onehot(y)) / N
    for i from the last layer down:
        dweights[i] = values[i]ᵀ errors
        dbiases[i] = Σₙ errors[n]
        errors = (errors weights[i]ᵀ) ⊙ slope(values[i])

    With one output, errors start as (sigmoid(logits) − y) / N.
    """
    data, checked_weights, checked_biases, activation = mlp_forward(X, weights, biases, activation)
    y = _labels(y, arguments.samples(data, need_rows=True)[0], checked_biases)
    return data, y, checked_weights, checked_biases, activation


def mlp_sgd(
    X: ArrayLike,
    y: ArrayLike,
    weights: PerLayer,
    biases: PerLayer,
    order: ArrayLike,
    batch_size: int,
    step: float,
    activation: str = "tanh",
) -> tuple:
    """New (weights, biases) after one sweep of stochastic gradient descent on a network.

    for each run of batch_size row numbers in order:
        (weights, biases) −= step · mlp_gradient(X[batch], y[batch], weights, biases)

    Rows may repeat in `order`, and the last batch may be short.
    """
    data, checked_weights, checked_biases, activation = mlp_forward(X, weights, biases, activation)
    y = _labels(y, len(data), checked_biases)
    sweep = arguments.sweep(order, batch_size, step, len(data))
    return data, y, checked_weights, checked_biases, *sweep, activation


def _labels(y: ArrayLike, N: int, biases: Layers) -> Array:
    return arguments.labels(y, N, max(len(biases[-1]), 2))


def _network(X: ArrayLike, weights: PerLayer, biases: PerLayer) -> tuple[Array, Layers, Layers]:
    depth = _depth("weights", weights)
    if _depth("biases", biases) != depth:
        raise ValueError(f"biases must have {depth} layers like weights, not {len(biases)}")
    X, *arrays = arguments.floats(_names(depth), X, *weights, *biases)
    width = arguments.samples(X)[1]
    for i in range(depth):
        W, b = arrays[i], arrays[depth + i]
        shape = W.shape
        if len(shape) != 2 or shape[0] != width or shape[1] == 0:
            raise arguments.wrong_shape(f"weights[{i}]", W, f"({width}, outputs) with outputs ≥ 1")
        width = shape[1]
        if b.shape != (width,):
            raise arguments.wrong_shape(f"biases[{i}]", b, f"(outputs,) = ({width},)")
    return X, arrays[:depth], arrays[depth:]


def _depth(name: str, layers: PerLayer) -> int:
    if not isinstance(layers, (list, tuple)):
        raise TypeError(
            f"{name} must be a list of one array per layer, not {type(layers).__name__}"
        )
    if not layers:
        raise ValueError(f"{name} must have at least one layer")
    return len(layers)


@functools.cache
def _names(depth: int) -> tuple[str, ...]:
    return "X", *(f"{name}[{i}]" for name in ("weights", "biases") for i in range(depth))
