import numpy as np

from impls import Array, Layers
from impls.vectorized.blocks import LEAST_ROWS, gathered, row_blocks
from impls.vectorized.probability import sigmoid, softmax_errors
from impls.vectorized.product import dot

NARROW = 31  # outputs of a layer that may go column-major
FEW_LOGITS = 4  # more would not repay turning them back


def mlp_forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Array:
    if len(X) <= LEAST_ROWS:
        return _forward(X, weights, biases, activation, 0)[-1]
    blocks = _blocks(len(X), biases)
    if len(blocks) == 1:
        return np.ascontiguousarray(_forward(X, weights, biases, activation, FEW_LOGITS)[-1])
    logits = np.empty((len(X), len(biases[-1])), X.dtype)
    for rows in blocks:
        logits[rows] = _forward(X[rows], weights, biases, activation, FEW_LOGITS)[-1]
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
            share = _share(gathered(X, rows), y[rows], at[:depth], at[depth:], activation, scale)
            for array, change in zip(parameters, share, strict=True):
                array -= change
    return parameters[:depth], parameters[depth:]


def _blocks(N: int, biases: Layers) -> list[slice]:
    return row_blocks(N, width=sum(map(len, biases)), least=2 * LEAST_ROWS)


def _forward(X: Array, weights: Layers, biases: Layers, activation: str, narrow: int) -> Layers:
    """The values at every layer, to the logits. Up to `narrow` of those may be column-major."""
    values, inputs, N = [X], X, len(X)
    for i, W in enumerate(weights):
        b, hidden = biases[i], i + 1 < len(weights)
        turned = N >= 100 and _column_major(N, W, NARROW if hidden else narrow)
        outputs = dot(W.T, inputs.T).T if turned else dot(inputs, W)
        outputs += b[None]  # for one row, equal shapes spare NumPy a broadcast
        if hidden:
            outputs = np.tanh(outputs, outputs) if activation == "tanh" else sigmoid(outputs)
        values.append(inputs := outputs)
    return values


def _column_major(N: int, W: Array, narrow: int) -> bool:
    """Then NumPy's inner loops run along the samples, but OpenBLAS is often slower on long rows."""
    inputs, outputs = W.shape
    large_doubles = W.itemsize == 8 and N * outputs > 4000
    return outputs <= min(N // 16, narrow) and (inputs <= 64 or large_doubles)


def _share(
    X: Array, y: Array, weights: Layers, biases: Layers, activation: str, scale: float
) -> Layers:
    """`scale` times the gradient summed over these rows: dweights, then dbiases."""
    *values, logits = _forward(X, weights, biases, activation, NARROW)
    if logits.shape[1] == 1:
        errors = sigmoid(logits)
        errors -= y[:, None]
    else:
        errors = softmax_errors(np.ascontiguousarray(logits.T), y).T
    errors *= scale
    dweights, dbiases = [], []
    for i in reversed(range(len(weights))):
        dweights.append(dot(values[i].T, errors))
        dbiases.append(np.add.reduce(errors))
        if i > 0:
            W, value = weights[i], values[i]
            errors = dot(errors, W.T) if value.flags.c_contiguous else dot(W, errors.T).T
            errors *= 1 - value * value if activation == "tanh" else value * (1 - value)
    return dweights[::-1] + dbiases[::-1]
