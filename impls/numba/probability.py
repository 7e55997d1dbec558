"""From class-major scores to errors, in place, with one sample in each lane."""

from impls import Array
from impls.numba.compiler import block
from impls.numba.elementary import exp, sigmoid
from impls.numba.lanes import Lanes
from impls.numba.vector import elementwise, lanes, load, load_labels, maximum, store


@block
def softmax_errors(logits: Array, b: Array, labels: Array, scale: float) -> None:
    """scale · (softmax − onehot) of (C, N) scratch logits plus b."""
    C, L = len(logits), lanes(logits)
    for n in range(0, len(labels), L):
        largest = load(logits, 0, n) + b[0]
        for c in range(1, C):
            largest = maximum(largest, load(logits, c, n) + b[c])
        for c in range(C):
            store(logits, c, n, load(logits, c, n) + b[c] - largest)
    for c in range(C):  # a pass of its own, so that neighbouring exps overlap
        for n in range(0, len(labels), L):
            store(logits, c, n, exp(load(logits, c, n)))
    for n in range(0, len(labels), L):
        total = load(logits, 0, n)
        for c in range(1, C):
            total += load(logits, c, n)
        share, label = scale / total, load_labels(labels, n, total)
        for c in range(C):
            store(logits, c, n, load(logits, c, n) * share - _onehot(label, c, scale))


@block
def binary_errors(scores: Array, b: float, labels: Array, scale: float, logistic: bool) -> None:
    """scale times the slope of the loss, at (1, N) scratch scores plus b."""
    for n in range(0, len(labels), lanes(scores)):
        score = load(scores, 0, n) + b
        against = 1 - 2 * load_labels(labels, n, score)  # −sign
        slope = sigmoid(against * score) if logistic else _step(against * score)
        store(scores, 0, n, against * scale * slope)


@elementwise
def _onehot(label: Lanes, c: Lanes, value: Lanes) -> Lanes:
    return value.where(abs(label - c) < 0.5, 0)


@elementwise
def _step(x: Lanes) -> Lanes:
    """1 from 0 upward and 0 below; NaN stays NaN."""
    return x.like(0).where(x < 0, x.like(1).where(x > -1, x))
