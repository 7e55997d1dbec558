"""Scores to probabilities, without overflow."""

import math

import numpy as np

from impls import Array


def sigmoid(score: float) -> float:
    small = math.exp(-abs(score))
    return 1 / (1 + small) if score >= 0 else small / (1 + small)


def softmax_errors(logits: Array, label: int) -> Array:
    """softmax(logits) − onehot(label)."""
    largest = logits.max()
    errors = np.empty(len(logits))
    total = 0.0
    for c in range(len(logits)):
        errors[c] = math.exp(logits[c] - largest)
        total += errors[c]
    for c in range(len(logits)):
        errors[c] /= total
    errors[label] -= 1
    return errors
