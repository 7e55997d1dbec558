import math

import numpy as np

from impls import Array
from impls.loops.probability import sigmoid, softmax_errors


def softmax_gradient(X: Array, y: Array, W: Array, b: Array) -> tuple[Array, Array]:
    N, D = X.shape
    C = len(W)
    dW, db = np.zeros((C, D)), np.zeros(C)
    logits = np.empty(C)
    for n in range(N):
        for c in range(C):
            logits[c] = b[c]
            for d in range(D):
                logits[c] += X[n, d] * W[c, d]
        errors = softmax_errors(logits, y[n])
        for c in range(C):
            db[c] += errors[c]
            for d in range(D):
                dW[c, d] += errors[c] * X[n, d]
    return (dW / N).astype(X.dtype), (db / N).astype(X.dtype)


def softmax_sgd(
    X: Array, y: Array, W: Array, b: Array, order: Array, batch_size: int, step: float
) -> tuple[Array, Array]:
    W, b = W.copy(), b.copy()
    C, D = W.shape
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        dW, db = softmax_gradient(X[batch], y[batch], W, b)
        for c in range(C):
            b[c] -= step * db[c]
            for d in range(D):
                W[c, d] -= step * dW[c, d]
    return W, b


def binary_gradient(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, float]:
    N, D = X.shape
    dw, db = np.zeros(D), np.float64(0)
    for n in range(N):
        score = np.float64(b)
        for d in range(D):
            score += X[n, d] * w[d]
        sign = 2 * y[n] - 1
        margin = sign * score
        if math.isnan(margin):
            error = margin
        elif loss == "logistic":
            error = -sign * sigmoid(-margin)
        else:
            error = -sign if margin <= 0 else 0
        db += error
        for d in range(D):
            dw[d] += error * X[n, d]
    return (dw / N).astype(X.dtype), X.dtype.type(db / N)
