"""Multi-layer perceptrons of any depth and widths."""

import functools
from collections.abc import Sequence

from numpy.typing import ArrayLike

from impls import Array, Layers
from impls.contracts import arguments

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
    data, Ws, bs = _network(X, weights, biases, need_rows=True)
    activation = arguments.choice("activation", activation, ACTIVATIONS)
    return data, arguments.labels(y, len(data), max(len(bs[-1]), 2)), Ws, bs, activation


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
    data, Ws, bs = _network(X, weights, biases)
    activation = arguments.choice("activation", activation, ACTIVATIONS)
    y = arguments.labels(y, len(data), max(len(bs[-1]), 2))
    return data, y, Ws, bs, *arguments.sweep(order, batch_size, step, len(data)), activation


def _network(
    X: ArrayLike, weights: PerLayer, biases: PerLayer, need_rows: bool = False
) -> tuple[Array, Layers, Layers]:
    for name, layers in (("weights", weights), ("biases", biases)):
        if not isinstance(layers, (list, tuple)):
            kind = type(layers).__name__
            raise TypeError(f"{name} must be a list of one array per layer, not {kind}")
        if not layers:
            raise ValueError(f"{name} must have at least one layer")
    if len(biases) != (depth := len(weights)):
        raise ValueError(f"biases must have {depth} layers like weights, not {len(biases)}")
    data, *arrays = arguments.floats(_names(depth), X, *weights, *biases)
    Ws, bs = arrays[:depth], arrays[depth:]
    width = arguments.samples(data, need_rows)[1]
    for i in range(depth):
        shape = Ws[i].shape
        if len(shape) != 2 or shape[0] != width or shape[1] == 0:
            raise ValueError(
                f"weights[{i}] must have shape ({width}, outputs) with outputs ≥ 1, not {shape}"
            )
        width = shape[1]
        if bs[i].shape != (width,):
            raise ValueError(
                f"biases[{i}] must have shape (outputs,) = ({width},), not {bs[i].shape}"
            )
    return data, Ws, bs


@functools.cache
def _names(depth: int) -> tuple[str, ...]:
    return "X", *(f"{name}[{i}]" for name in ("weights", "biases") for i in range(depth))
