"""Multi-layer perceptrons of any depth and widths."""

import functools
from collections.abc import Sequence

from numpy.typing import ArrayLike

from impls import Array, Layers
from impls.contracts import arguments
from impls.contracts.arguments import refuse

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
    return arguments.labels(y, N, max(len(biases[len(biases) - 1]), 2))


def _network(X: ArrayLike, weights: PerLayer, biases: PerLayer) -> tuple[Array, Layers, Layers]:
    depth = len(as_list("weights", weights))
    if depth == 0:
        refuse("weights must have at least one layer")
    if len(as_list("biases", biases)) == 0:
        refuse("biases must have at least one layer")
    if len(biases) != depth:
        refuse("biases must have {} layers like weights, not {}", depth, len(biases))
    data, Ws, bs = as_floats(depth, X, weights, biases)
    width = arguments.samples(data, need_rows=False)[1]
    for i in range(depth):
        shape = Ws[i].shape
        if len(shape) != 2 or shape[0] != width or shape[1] == 0:
            message = "weights[{}] must have shape ({}, outputs) with outputs ≥ 1, not {}"
            refuse(message, i, width, shape)
        width = shape[1]
        if bs[i].shape != (width,):
            refuse("biases[{}] must have shape (outputs,) = ({},), not {}", i, width, bs[i].shape)
    return data, Ws, bs


def as_list(name: str, layers: PerLayer) -> PerLayer:
    if not isinstance(layers, (list, tuple)):
        raise TypeError(
            f"{name} must be a list of one array per layer, not {type(layers).__name__}"
        )
    return layers


def as_floats(
    depth: int, X: ArrayLike, weights: PerLayer, biases: PerLayer
) -> tuple[Array, Layers, Layers]:
    X, *arrays = arguments.floats(_names(depth), X, *weights, *biases)
    return X, arrays[:depth], arrays[depth:]


@functools.cache
def _names(depth: int) -> tuple[str, ...]:
    return "X", *(f"{name}[{i}]" for name in ("weights", "biases") for i in range(depth))
