import math
from typing import Any

import numpy as np

from impls import Array
from impls.vectorized.blocks import row_blocks
from impls.vectorized.probability import sigmoid, softmax_errors


def softmax_gradient(X: Array, y: Array, W: Array, b: Array) -> tuple[Array, Array]:
    first, *rest = row_blocks(len(X), sum(W.shape))
    dW, db = _softmax_share(X[first], y[first], W, b, 1 / len(X))
    for rows in rest:
        more_dW, more_db = _softmax_share(X[rows], y[rows], W, b, 1 / len(X))
        dW += more_dW
        db += more_db
    return dW, db


def softmax_sgd(
    X: Array, y: Array, W: Array, b: Array, order: Array, batch_size: int, step: float
) -> tuple[Array, Array]:
    W, b = W.copy(), b.copy()
    blocks = row_blocks(batch_size, sum(W.shape))
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        at = (W, b) if len(blocks) == 1 else (W.copy(), b.copy())
        for block in blocks:
            rows = batch[block]
            dW, db = _softmax_share(X.take(rows, axis=0), y[rows], *at, step / len(batch))
            W -= dW
            b -= db
    return W, b


def _softmax_share(X: Array, y: Array, W: Array, b: Array, scale: float) -> tuple[Array, Array]:
    """`scale` times the gradient summed over these rows."""
    logits = W @ X.T
    logits += b[:, None]
    errors = softmax_errors(logits, y)
    errors *= scale
    return np.dot(errors, X), np.add.reduce(errors, axis=1)


def binary_gradient(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, float]:
    dw: Any = 0
    db: Any = 0
    for rows in row_blocks(len(X), width=4):
        block, labels = X[rows], y[rows].astype(X.dtype)
        scores = np.dot(block, w)
        scores += b
        if loss == "logistic":
            errors = sigmoid(scores)
            errors -= labels
        else:
            errors = 1 - 2 * labels  # −sign
            scores *= errors  # −margin
            errors *= np.nan if math.isnan(scores[scores.argmax()]) else scores >= 0
        dw, db = dw + np.dot(errors, block), db + np.add.reduce(errors)
    return dw / len(X), db / len(X)
