"""Scores to probabilities, in place."""

import numpy as np
from scipy.special import expit

from impls import Array

FEW_SCORES = 400  # up to here, one slow call beats four fast ones


def sigmoid(scores: Array) -> Array:
    if scores.size <= FEW_SCORES:
        return expit(scores, scores)
    # Stable: an overflow gives 1 / ∞ = 0.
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
