import numpy as np

from impls import Array, Layers
from impls.vectorized.blocks import LEAST_ROWS, row_blocks
from impls.vectorized.probability import sigmoid, softmax_errors


def mlp_forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Array:
    if len(X) <= LEAST_ROWS:
        return np.ascontiguousarray(_forward(X, weights, biases, activation)[-1])
    logits = np.empty((len(X), len(biases[-1])), X.dtype)
    for rows in _blocks(len(X), biases):
        logits[rows] = _forward(X[rows], weights, biases, activation)[-1]
    return logits


def mlp_gradient(
    X: Array, y: Array, weights: Layers, biases: Layers, activation: str
) -> tuple[Layers, Layers]:
    first, *rest = _blocks(len(X), biases)
    gradient = _share(X[first], y[first], weights, biases, activation, 1 / len(X))
    for rows in rest:
        share = _share(X[rows], y[rows], weights, biases, activation, 1 / len(X))
        for total, more in zip(gradient, share, strict=True):
            total += more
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
    depth, blocks = len(weights), _blocks(batch_size, biases)
    parameters = [array.copy() for array in weights + biases]
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        at = parameters if len(blocks) == 1 else [array.copy() for array in parameters]
        for block in blocks:
            rows, scale = batch[block], step / len(batch)
            share = _share(X.take(rows, axis=0), y[rows], at[:depth], at[depth:], activation, scale)
            for array, change in zip(parameters, share, strict=True):
                array -= change
    return parameters[:depth], parameters[depth:]


def _blocks(N: int, biases: Layers) -> list[slice]:
    return row_blocks(N, width=sum(map(len, biases)), least=2 * LEAST_ROWS)


def _forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Layers:
    """The values at every layer, from the input to the logits."""
    values, inputs, N = [X], X, len(X)
    for i, W in enumerate(weights):
        b = biases[i]
        # Narrow layers go column-major, so that NumPy's inner loops run along the samples.
        outputs = W.T.dot(inputs.T).T if N >= 32 > len(b) else inputs.dot(W)
        outputs += b[None]  # for one row, equal shapes spare NumPy a broadcast
        if i + 1 < len(weights):
            outputs = np.tanh(outputs, outputs) if activation == "tanh" else sigmoid(outputs)
        values.append(inputs := outputs)
    return values


def _share(
    X: Array, y: Array, weights: Layers, biases: Layers, activation: str, scale: float
) -> Layers:
    """`scale` times the gradient summed over these rows: dweights, then dbiases."""
    *values, logits = _forward(X, weights, biases, activation)
    if logits.shape[1] == 1:
        errors = sigmoid(logits)
        errors -= y[:, None]
    else:
        errors = softmax_errors(np.ascontiguousarray(logits.T), y).T
    errors *= scale
    dweights, dbiases = [], []
    for i in reversed(range(len(weights))):
        dweights.append(values[i].T.dot(errors))
        dbiases.append(np.add.reduce(errors))
        if i > 0:
            W, value = weights[i], values[i]
            errors = errors.dot(W.T) if value.flags.c_contiguous else W.dot(errors.T).T
            errors *= 1 - value * value if activation == "tanh" else value * (1 - value)
    return dweights[::-1] + dbiases[::-1]
