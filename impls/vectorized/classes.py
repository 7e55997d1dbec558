"""The steps around the kernels in a classifier's fit and predictions. Arguments are unchecked."""

import numpy as np

from impls import Array


def best_classes(logits: Array) -> Array:
    """For each row of (N, C) logits, the first column with the largest."""
    return logits.argmax(axis=1)


@np.errstate(all="ignore")
def probabilities(logits: Array) -> Array:
    """The softmax of (N, C) logits, in float64. One column z stands for [0, z]."""
    shares = np.zeros((max(logits.shape[1], 2), len(logits)))  # sums run along the long side
    shares[-logits.shape[1] :] = logits.T
    shares -= shares.max(axis=0)
    np.exp(shares, out=shares)
    return np.divide(shares.T, shares.sum(axis=0)[:, None], order="C")


@np.errstate(all="ignore")
def class_sums(X: Array, y: Array, centres: Array) -> tuple[Array, Array]:
    """Σ (x − centre) and Σ (x − centre)² over each class's rows. `centres` is (C, D)."""
    sums, squares = np.empty_like(centres), np.empty_like(centres)
    for c, centre in enumerate(centres):
        centred = X[y == c] - centre
        sums[c], squares[c] = centred.sum(axis=0), np.einsum("nd,nd->d", centred, centred)
    return sums, squares
