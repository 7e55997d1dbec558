import numpy as np

from impls import Array, Layers
from impls.numba import descent
from impls.numba.compiler import block, entry, inlined
from impls.numba.descent import room_for_rows, take_rows
from impls.numba.elementary import sigmoid, tanh
from impls.numba.probability import binary_errors, softmax_errors
from impls.numba.product import multiply, multiply_transposed
from impls.numba.sparsity import all_finite, mostly_zero
from impls.numba.threads import ELEMENTARY, in_shares
from impls.numba.transpose import transpose
from impls.numba.vector import lanes, load, load_part, scratch, store

ROWS = 96  # in a block


def mlp_forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Array:
    logits = np.empty((len(X), len(biases[-1])), X.dtype)
    network = weights, biases, len(weights), activation == "tanh"
    in_shares(lambda rows: _fill(X[rows], *network, logits[rows]), len(X), len(X) * _work(weights))
    return logits


def mlp_gradient(
    X: Array, y: Array, weights: Layers, biases: Layers, activation: str
) -> tuple[Layers, Layers]:
    add = _network_at(weights, biases, activation)
    gradient = descent.gradient(add, X, y, weights + biases, ROWS, 2 * _work(weights))
    return gradient[: len(weights)], gradient[len(weights) :]


def mlp_sgd(
    X: Array,
    y: Array,
    weights: Layers,
    biases: Layers,
    order: Array,
    batch_size: int,
    step: float,
    activation: str,
) -> tuple[Layers, Layers]:
    weights, biases = [W.copy() for W in weights], [b.copy() for b in biases]
    add = _network_at(weights, biases, activation)
    descent.sweep(add, X, y, weights + biases, ROWS, 2 * _work(weights), order, batch_size, step)
    return weights, biases


def _network_at(weights: Layers, biases: Layers, activation: str) -> descent.Add:
    depth, is_tanh = len(weights), activation == "tanh"
    return lambda X, y, order, size, scale, into: _add_gradient(
        X, y, order, size, scale, weights, biases, depth, is_tanh, into[:depth], into[depth:]
    )


def _work(weights: Layers) -> int:
    """In one row's forward pass."""
    work = 0
    for W in weights:
        work += W.nbytes + ELEMENTARY * W.strides[0]
    return work


@entry
def _fill(
    X: Array, weights: Layers, biases: Layers, depth: int, is_tanh: bool, logits: Array
) -> None:
    values, sparse = _room_for_values(X, len(X), ROWS, biases, depth), _sparse(X, len(X), weights)
    for start in range(0, len(X), ROWS):
        rows = X[start : start + ROWS]
        _forward(rows, weights, biases, is_tanh, sparse, values)
        last, b = values[depth - 1], biases[depth - 1]
        for k in range(len(b)):
            for n in range(len(rows)):
                logits[start + n, k] = last[n, k] + b[k]


@entry
def _add_gradient(
    X: Array,
    y: Array,
    order: Array,
    size: int,
    scale: float,
    weights: Layers,
    biases: Layers,
    depth: int,
    is_tanh: bool,
    dweights: Layers,
    dbiases: Layers,
) -> None:
    N, last_bias = len(order) or len(X), biases[depth - 1]
    room, sparse = room_for_rows(X, order, size), _sparse(X, N, weights)
    values = _room_for_values(X, N, size, biases, depth)
    errors = _room_for_values(X, N, size, biases, depth)
    logits, ones = scratch(len(last_bias), min(size, N), X), np.ones((1, min(size, N)), X.dtype)
    for start in range(0, N, size):
        rows, labels = take_rows(X, y, order, start, size, room)
        count = len(rows)
        _forward(rows, weights, biases, is_tanh, sparse, values)
        transpose(logits, values[depth - 1], count, len(logits))
        if len(logits) == 1:
            binary_errors(logits, np.float64(last_bias[0]), labels, scale, True)
        else:
            softmax_errors(logits, last_bias, labels, scale)
        transpose(errors[depth - 1], logits, len(logits), count)
        for i in range(depth - 1, -1, -1):
            W = weights[i]
            above = errors[i, :count, : W.shape[1]]
            multiply(dbiases[i][None], ones[:, :count], above, True, False)
            if i > 0:  # before dweights, which in a sweep is W itself
                inputs = values[i - 1, :count, : len(W)]
                multiply_transposed(errors[i - 1], above, W)
                _multiply_by_slope(errors[i - 1], inputs, is_tanh)
                multiply(dweights[i], inputs.T, above, True, False)
            else:
                # In a sweep, what is not finite here spreads to the weights, and stays.
                sparse = sparse and all_finite(above) and (len(order) == 0 or all_finite(rows))
                multiply(dweights[0], rows.T, above, True, sparse)


@block
def _forward(
    rows: Array, weights: Layers, biases: Layers, is_tanh: bool, sparse: bool, values: Array
) -> None:
    """values[i] becomes the output of layer i; the last one lacks its bias."""
    inputs = rows
    for i in range(len(values)):
        b = biases[i]
        outputs = values[i, : len(rows), : len(b)]
        multiply(outputs, inputs, weights[i], False, sparse and i == 0)
        if i < len(values) - 1:
            for k in range(0, len(b), lanes(b)):
                bias = load_part(b, k)
                for n in range(len(rows)):
                    score = load(outputs, n, k) + bias
                    store(outputs, n, k, tanh(score) if is_tanh else sigmoid(score))
        inputs = outputs


@block
def _multiply_by_slope(errors: Array, values: Array, is_tanh: bool) -> None:
    for n in range(len(values)):
        for k in range(0, values.shape[1], lanes(values)):
            value = load(values, n, k)
            slope = 1 - value * value if is_tanh else value * (1 - value)
            store(errors, n, k, load(errors, n, k) * slope)


@inlined
def _room_for_values(X: Array, N: int, size: int, biases: Layers, depth: int) -> Array:
    widest = 0
    for i in range(depth):
        widest = max(widest, len(biases[i]))
    flat = scratch(depth * min(size, N), widest, X)
    return flat.reshape(depth, min(size, N), flat.shape[1])


@inlined
def _sparse(X: Array, N: int, weights: Layers) -> bool:
    """Whether skipping zeros repays looking for them."""
    D, width = weights[0].shape
    return N >= 4 and D >= 64 and width >= 16 and mostly_zero(X) and all_finite(weights[0])
