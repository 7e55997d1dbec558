"""The metrics, each as the mean of one term a row, so that all get their noise in one way."""

import math

import numpy as np
from scipy import stats

from hotkernels.results.tradeoffs import Metric, Score
from hotkernels.timing.intervals import CONFIDENCE
from impls import Array
from impls.models import metrics

LUCK = 0.01  # a result that guessing would reach this often proves nothing


def terms(metric: Metric, logits: Array, y: Array) -> Array:
    """Each row's part in the metric, which is their mean."""
    if metric == "log-loss":
        return -metrics.log_probabilities(logits)[np.arange(len(y)), y]
    if metric == "auc":
        return _auc_terms(logits, y)
    right = (metrics.predictions(logits) == y).astype(np.float64)
    if metric == "accuracy":
        return right
    counts = np.bincount(y)
    return right * len(y) / (np.count_nonzero(counts) * counts[y])


def _auc_terms(logits: Array, y: Array) -> Array:
    """DeLong's: each class against the rest, averaged over the classes."""
    binary = logits.shape[1] == 1
    scores = np.hstack([-logits, logits]) if binary else metrics.log_probabilities(logits)
    classes = np.unique(y)[int(binary) :]
    total = np.zeros(len(y))
    for c in classes:
        ours = y == c
        ranks, count, others = stats.rankdata(scores[:, c]), ours.sum(), (~ours).sum()
        beats = (ranks[ours] - stats.rankdata(scores[ours, c])) / others
        beaten = 1 - (ranks[~ours] - stats.rankdata(scores[~ours, c])) / count
        area = beats.mean()
        total[ours] += area + (beats - area) * len(y) / count
        total[~ours] += area + (beaten - area) * len(y) / others
    return total / len(classes)


def value(metric: Metric, logits: Array, y: Array) -> float:
    return float(terms(metric, logits, y).mean())


def error(terms: Array, y: Array) -> float:
    """The standard error of the mean of `terms`, over splits with as many rows of each class."""
    counts = np.bincount(y)[y]
    deviations = terms - np.bincount(y, terms)[y] / counts
    return math.sqrt(np.sum(deviations**2 * counts / np.maximum(counts - 1, 1))) / len(y)


def least_error(metric: Metric, y: Array) -> float:
    """A few rows can all agree by chance, so a 95% margin is at least what three are worth."""
    counts = np.bincount(y)
    by_class = metric in ("auc", "balanced-accuracy")
    worth = 1 / (np.count_nonzero(counts) * counts[y]) if by_class else np.full(len(y), 1 / len(y))
    return float(np.sort(worth)[-3:].sum() / stats.norm.isf((1 - CONFIDENCE) / 2))


def score(metric: Metric, logits: Array, y: Array) -> Score:
    loss = metrics.cross_entropy(logits, y)
    found = Score(accuracy=metrics.accuracy(logits, y), loss=loss if math.isfinite(loss) else None)
    if metric != "accuracy" and found.loss is not None:
        parts = terms(metric, logits, y)
        found.value, found.error = float(parts.mean()), error(parts, y)
    return found


def guess(y: Array) -> Array:
    """The logits of a model that knows the classes' shares and nothing else."""
    with np.errstate(divide="ignore"):
        return np.tile(np.log(np.bincount(y, minlength=2) / len(y)), (len(y), 1))


def beats_guessing(logits: Array, y: Array) -> bool:
    """Whether the scores rank the classes' rows better than chance would (Mann and Whitney)."""
    counts = np.bincount(y)
    counts = counts[counts > 0]
    # Of one class's area under chance. The mean over the classes varies no more than this.
    chance = np.sqrt((len(y) + 1) / (12 * counts * (len(y) - counts))).mean()
    return value("auc", logits, y) - 0.5 > stats.norm.isf(LUCK) * chance
