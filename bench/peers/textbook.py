"""The few lines of NumPy that a course teaches."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hotkernels.kernel import Arguments
from hotkernels.runner import Call, Unsupported, bind
from impls import Array, Layers

LABEL = "Textbook NumPy"
ROLE = "textbook"

LARGEST_BROADCAST = 2**27  # bytes


def prepare(function: Callable[..., Any], arguments: Arguments) -> Call:
    if (
        function is nb_log_likelihood
        and len(arguments[0]) * arguments[1].nbytes > LARGEST_BROADCAST
    ):
        raise Unsupported("its (N, C, D) temporaries would pass 128 MB")
    return bind(function, arguments)


def softmax_gradient(X: Array, y: Array, W: Array, b: Array) -> tuple[Array, Array]:
    errors = softmax(X @ W.T + b) - np.eye(len(W), dtype=X.dtype)[y]
    return errors.T @ X / len(X), column_means(errors)


def softmax_sgd(
    X: Array, y: Array, W: Array, b: Array, order: Array, batch_size: int, step: float
) -> tuple[Array, Array]:
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        dW, db = softmax_gradient(X[batch], y[batch], W, b)
        W, b = W - step * dW, b - step * db
    return W, b


def binary_gradient(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, float]:
    sign = (2 * y - 1).astype(X.dtype)
    margin = sign * (X @ w + b)
    errors = -sign * (sigmoid(-margin) if loss == "logistic" else margin <= 0)
    return errors @ X / len(X), errors.mean()


def trig_features(x: Array, k: int) -> Array:
    angles = np.outer(x, np.arange(1, k + 1, dtype=x.dtype))
    return np.hstack([np.ones((len(x), 1), x.dtype), np.sin(angles), np.cos(angles)])


def nb_log_likelihood(X: Array, means: Array, variances: Array) -> Array:
    distance = ((X[:, None, :] - means) ** 2 / variances).sum(axis=2)
    return -(distance + np.log(2 * np.pi * variances).sum(axis=1)) / 2


def qda_log_likelihood(X: Array, means: Array, covariances: Array) -> Array:
    columns = []
    for mean, covariance in zip(means, covariances, strict=True):
        distance = ((X - mean) @ np.linalg.inv(covariance) * (X - mean)).sum(axis=1)
        columns.append(-(distance + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2)
    return np.stack(columns, axis=1)


def mlp_forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Array:
    return forward(X, weights, biases, activation)[-1]


def mlp_gradient(
    X: Array, y: Array, weights: Layers, biases: Layers, activation: str
) -> tuple[Layers, Layers]:
    *values, logits = forward(X, weights, biases, activation)
    if logits.shape[1] == 1:
        errors = sigmoid(logits) - y[:, None].astype(X.dtype)
    else:
        errors = softmax(logits) - np.eye(logits.shape[1], dtype=X.dtype)[y]
    dweights, dbiases = [], []
    for W, value in zip(weights[::-1], values[::-1], strict=True):
        dweights.append(value.T @ errors / len(X))
        dbiases.append(column_means(errors))
        if value is not X:
            errors = errors @ W.T * (1 - value**2 if activation == "tanh" else value * (1 - value))
    return dweights[::-1], dbiases[::-1]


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
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        dweights, dbiases = mlp_gradient(X[batch], y[batch], weights, biases, activation)
        weights = [W - step * dW for W, dW in zip(weights, dweights, strict=True)]
        biases = [b - step * db for b, db in zip(biases, dbiases, strict=True)]
    return weights, biases


def forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Layers:
    values = [X]
    for W, b in zip(weights[:-1], biases[:-1], strict=True):
        values.append((np.tanh if activation == "tanh" else sigmoid)(values[-1] @ W + b))
    return [*values, values[-1] @ weights[-1] + biases[-1]]


def column_means(errors: Array) -> Array:
    """A running float32 sum is 0.3% off after 10⁶ rows, so long ones are taken in float64."""
    if len(errors) <= 100_000:
        return errors.mean(axis=0)
    return (np.ones(len(errors)) @ errors / len(errors)).astype(errors.dtype)


def softmax(logits: Array) -> Array:
    exps = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exps / exps.sum(axis=1, keepdims=True)


def sigmoid(scores: Array) -> Array:
    return 1 / (1 + np.exp(-scores))
