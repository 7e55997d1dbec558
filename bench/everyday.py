"""Everyday Numba: what a practised user writes in ten minutes, with nothing of ours.

Copy any of it. Arrays are C-contiguous and of one dtype, and layers come in a `numba.typed.List`.
To climb one more rung, take `exp`, `log`, `tanh` and `sigmoid` from `impls.numba.vectormath`.
"""

from math import cos, exp, log, pi, sin, tanh

import numba
import numpy as np
from scipy.linalg.lapack import dtrtri

type Array = np.ndarray
type Layers = list[Array]

# Sums may be reordered, and so vectorized. `fastmath=True` would also assume that there is no NaN.
jit = numba.njit(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
ONE = np.float32(1)  # a plain 1 would widen float32 to float64
ROWS = 256  # in a block, which stays in cache


@jit
def softmax_gradient(X: Array, y: Array, W: Array, b: Array) -> tuple[Array, Array]:
    dW, db = np.zeros(W.shape, X.dtype), np.zeros(len(b), X.dtype)
    size = ROWS if X.shape[1] < 128 else 64
    for start in range(0, len(X), size):
        rows = X[start : start + size]
        errors = softmax_errors(np.dot(W, rows.T), b, y[start:], 1 / len(X))
        accumulate(dW, db, errors, rows)
    return dW, db


@jit
def softmax_sgd(
    X: Array, y: Array, W: Array, b: Array, order: Array, batch_size: int, step: float
) -> tuple[Array, Array]:
    W, b = W.copy(), b.copy()
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        rows = X[batch]
        accumulate(W, b, softmax_errors(np.dot(W, rows.T), b, y[batch], -step / len(batch)), rows)
    return W, b


@jit
def binary_gradient(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, float]:
    dw, db, logistic = np.zeros(len(w), X.dtype), 0.0, loss == "logistic"
    size = max(16, min(4 * ROWS, 32_768 // len(w)))
    for start in range(0, len(X), size):
        rows, labels = X[start : start + size], y[start:]
        errors = np.dot(rows, w)
        for n in range(len(rows)):
            score, label = errors[n] + X.dtype.type(b), X.dtype.type(labels[n])
            if logistic:
                errors[n] = sigmoid(score) - label
            else:  # a tie is a mistake, and NaN stays NaN
                errors[n] = (1 if score > 0 else 0 if score < 0 else 1 - label + score) - label
            db += errors[n]
        add(dw, np.dot(errors, rows))
    return dw / X.dtype.type(len(X)), X.dtype.type(db / len(X))


@jit
def trig_features(x: Array, k: int) -> Array:
    features = np.empty((len(x), 2 * k + 1), x.dtype)
    for n in range(len(x)):
        sin_x, cos_x = sin(np.float64(x[n])), cos(np.float64(x[n]))
        sin_jx, cos_jx = sin_x, cos_x
        features[n, 0] = 1
        for j in range(k):
            features[n, 1 + j], features[n, 1 + k + j] = sin_jx, cos_jx
            sin_jx, cos_jx = sin_jx * cos_x + cos_jx * sin_x, cos_jx * cos_x - sin_jx * sin_x
    return features


@jit
def nb_log_likelihood(X: Array, means: Array, variances: Array) -> Array:
    (N, D), C = X.shape, len(means)
    scales, constant = np.empty((C, D), X.dtype), np.empty(C, X.dtype)
    for c in range(C):
        logs = D * log(2 * pi)
        for d in range(D):
            scales[c, d] = ONE / np.sqrt(variances[c, d])
            logs += log(variances[c, d])
        constant[c] = logs
    result = np.empty((N, C), X.dtype)
    for n in range(N):
        for c in range(C):
            distance = constant[c]
            for d in range(D):
                whitened = (X[n, d] - means[c, d]) * scales[c, d]
                distance += whitened * whitened
            result[n, c] = -distance / 2
    return result


def qda_log_likelihood(X: Array, means: Array, covariances: Array) -> Array:
    L = np.linalg.cholesky(covariances)  # once a call: not worth compiling
    inverses = np.array([dtrtri(each, lower=True)[0] for each in L], X.dtype, order="C")
    constant = 2 * np.log(L.diagonal(0, 1, 2) * (2 * pi) ** 0.5).sum(axis=1)
    return log_densities(X, means, inverses, constant)


@jit
def log_densities(X: Array, means: Array, inverses: Array, constant: Array) -> Array:
    result = np.empty((len(X), len(means)), X.dtype)
    for start in range(0, len(X), ROWS):
        features = X[start : start + ROWS].T.copy()  # inner loops then run along the samples
        (D, N), centred = features.shape, np.empty(features.shape, X.dtype)
        for c in range(len(means)):
            for d in range(D):
                for n in range(N):
                    centred[d, n] = features[d, n] - means[c, d]
            whitened, distance = np.dot(inverses[c], centred), np.zeros(N, X.dtype)
            for d in range(D):
                for n in range(N):
                    distance[n] += whitened[d, n] * whitened[d, n]
            for n in range(N):
                result[start + n, c] = -(distance[n] + constant[c]) / 2
    return result


@jit
def mlp_forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Array:
    logits = np.zeros((len(X), len(biases[-1])), X.dtype)
    for start in range(0, len(X), ROWS):
        values = forward(X[start : start + ROWS], list(weights), list(biases), activation)
        add(logits[start : start + ROWS], values[-1])
    return logits


@jit
def mlp_gradient(
    X: Array, y: Array, weights: Layers, biases: Layers, activation: str
) -> tuple[Layers, Layers]:
    into = [np.zeros(W.shape, X.dtype) for W in weights], [np.zeros_like(b) for b in biases]
    for start in range(0, len(X), 4 * ROWS):
        values = forward(X[start : start + 4 * ROWS], list(weights), list(biases), activation)
        backward(values, y[start:], list(weights), activation, 1 / len(X), into)
    return into


@jit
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
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        values = forward(X[batch], weights, biases, activation)
        backward(values, y[batch], weights, activation, -step / len(batch), (weights, biases))
    return weights, biases


@jit
def forward(rows: Array, weights: Layers, biases: Layers, activation: str) -> Layers:
    values, is_tanh = [rows], activation == "tanh"
    for i, b in enumerate(biases):
        outputs = np.dot(values[i], weights[i])
        for n in range(len(outputs)):
            for k in range(len(b)):
                outputs[n, k] += b[k]
        flat = outputs.ravel()  # one long loop vectorizes, however narrow the layer
        for j in range(len(flat) if i < len(weights) - 1 else 0):
            flat[j] = tanh(flat[j]) if is_tanh else sigmoid(flat[j])
        values.append(outputs)
    return values


@jit
def backward(
    values: Layers, y: Array, weights: Layers, activation: str, scale: float, into: tuple
) -> None:
    errors, is_tanh = values[-1], activation == "tanh"
    if errors.shape[1] == 1:
        for n in range(len(errors)):
            errors[n, 0] = (sigmoid(errors[n, 0]) - y[n]) * scale
    else:
        errors = softmax_errors(errors.T.copy(), np.zeros_like(errors[0]), y, scale).T.copy()
    for i in range(len(weights) - 1, -1, -1):
        above = errors
        if i > 0:
            errors = np.dot(above, weights[i].T)
            flat, value = errors.ravel(), values[i].ravel()
            for j in range(len(flat)):
                flat[j] *= (ONE - value[j]) * (ONE + value[j] if is_tanh else value[j])
        add(into[0][i], np.dot(values[i].T, above))
        add(into[1][i], np.dot(np.ones(len(above), above.dtype), above))


@jit
def softmax_errors(scores: Array, b: Array, y: Array, scale: float) -> Array:
    """scale · (softmax(scores + b) − onehot(y)) of (C, N): inner loops run along the samples."""
    (C, N), share = scores.shape, scores.dtype.type(scale)
    largest, total = np.full(N, -np.inf, scores.dtype), np.zeros(N, scores.dtype)
    for c in range(C):
        for n in range(N):
            scores[c, n] += b[c]
            largest[n] = max(largest[n], scores[c, n])
    for c in range(C):
        for n in range(N):
            scores[c, n] = exp(scores[c, n] - largest[n])
            total[n] += scores[c, n]
    for c in range(C):
        for n in range(N):
            scores[c, n] = (scores[c, n] / total[n] - np.float32(y[n] == c)) * share
    return scores


@jit
def accumulate(W: Array, b: Array, errors: Array, rows: Array) -> None:
    add(W, np.dot(errors, rows))
    for c in range(len(b)):
        b[c] += errors[c].sum()


@jit
def add(total: Array, more: Array) -> None:
    """Numba's own `+=` allows for broadcasting, and is slower."""
    for j in range(total.size):
        total.flat[j] += more.flat[j]


@jit
def sigmoid(score: np.floating) -> np.floating:
    return ONE / (ONE + exp(-score))
