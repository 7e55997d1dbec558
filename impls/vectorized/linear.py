import math
from typing import Any

import numpy as np

from impls import Array
from impls.vectorized.blocks import gathered, row_blocks
from impls.vectorized.probability import sigmoid, softmax_errors
from impls.vectorized.product import dot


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
            dW, db = _softmax_share(gathered(X, rows), y[rows], *at, step / len(batch))
            W -= dW
            b -= db
    return W, b


def _softmax_share(X: Array, y: Array, W: Array, b: Array, scale: float) -> tuple[Array, Array]:
    """`scale` times the gradient summed over these rows."""
    # OpenBLAS is faster with the samples on the left only for many wide float32 rows.
    turned = X.itemsize == 4 and min(X.shape) >= 128
    logits = np.ascontiguousarray((X @ W.T).T) if turned else W @ X.T
    logits += b[:, None]
    errors = softmax_errors(logits, y)
    errors *= scale
    return dot(errors, X), np.add.reduce(errors, axis=1)


def binary_gradient(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, float]:
    first, *rest = row_blocks(len(X), width=4)
    dw, db = _binary_share(X[first], y[first], w, b, loss)
    for rows in rest:
        more_dw, more_db = _binary_share(X[rows], y[rows], w, b, loss)
        dw += more_dw
        db += more_db
    return dw / len(X), db / len(X)


def _binary_share(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, Any]:
    """The gradient summed over these rows."""
    scores, labels = dot(X, w) + b, y.astype(X.dtype)
    if loss == "logistic":
        errors = sigmoid(scores)
    elif math.isnan(scores[scores.argmax()]):
        errors = scores * np.nan
    else:
        errors = (np.sign(scores) > labels - 0.5).astype(X.dtype)  # a tie predicts wrongly
    errors -= labels
    return dot(errors, X), np.add.reduce(errors)
