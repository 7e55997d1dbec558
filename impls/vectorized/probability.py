"""Scores to probabilities, in place."""

import numpy as np

from impls import Array


def sigmoid(scores: Array) -> Array:
    # Faster than scipy.special.expit, and stable: an overflow gives 1 / ∞ = 0.
    np.exp(np.negative(scores, out=scores), out=scores)
    scores += 1
    return np.reciprocal(scores, out=scores)


def softmax_errors(logits: Array, y: Array) -> Array:
    """softmax − onehot(y) of (C, N) logits: class-major, so that reductions run along rows."""
    logits -= np.maximum.reduce(logits)
    errors = np.exp(logits, out=logits)
    errors /= np.add.reduce(errors)
    errors -= y == np.arange(len(errors))[:, None]
    return errors
