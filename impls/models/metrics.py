"""Scores of (N, outputs) logits against labels in 0..C-1. One column means a sigmoid."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from impls import Array
from impls.contracts import arguments


def predictions(logits: ArrayLike) -> Array:
    """The class with the largest logit; with one column, 1 where the logit is above 0."""
    return _per_class(logits).argmax(axis=1)


def log_probabilities(logits: ArrayLike) -> Array:
    """The (N, C) log probabilities in float64, finite even where the probabilities round to 0."""
    with np.errstate(all="ignore"):
        # Column-major, so that NumPy's inner loops run along the long side.
        return log_softmax(_per_class(logits).astype(np.float64, order="F"), axis=1)


def accuracy(logits: ArrayLike, y: ArrayLike) -> float:
    """The share of rows predicted correctly. A row with a NaN logit is never correct."""
    scores = _per_class(logits)
    correct = predictions(scores) == _labels(y, scores)
    return float(np.mean(correct & ~np.isnan(scores).any(axis=1)))


def cross_entropy(logits: ArrayLike, y: ArrayLike) -> float:
    """The mean of −ln p(label), in nats."""
    logs = log_probabilities(logits)
    with np.errstate(all="ignore"):
        return float(np.mean(-logs[np.arange(len(logs)), _labels(y, logs)]))


def _per_class(logits: ArrayLike) -> Array:
    """One column per class: sigmoid(z) is softmax([0, z])[1]."""
    (scores,) = arguments.floats(("logits",), logits)
    if scores.ndim != 2 or scores.shape[1] == 0:
        raise ValueError(f"logits must have shape (N, outputs), not {scores.shape}")
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def _labels(y: ArrayLike, scores: Array) -> Array:
    if len(scores) == 0:
        raise ValueError("logits must have at least one row: a mean over no rows is undefined")
    return arguments.labels(y, *scores.shape)
