"""Softmax SGD on one sample at a time, with the classes in the lanes.

Each update waits for the last, so on a small model the time is all latency, and a matrix
product's set-up would be most of it.
"""

import math

from impls import Array
from impls.numba.compiler import block, routine
from impls.numba.elementary import exp
from impls.numba.jobs import no_desks
from impls.numba.layout import scratch
from impls.numba.parameters import empty_like
from impls.numba.probability import if_zero
from impls.numba.threads import run
from impls.numba.transpose import copy
from impls.numba.vector import (
    fill,
    lanes,
    largest_in_each,
    load,
    maximum,
    prefetch,
    store,
    total_in_each,
)

LEAD = 8  # samples to fetch ahead


@routine
def one_by_one(
    X: Array, y: Array, W: Array, b: Array, order: Array, step: float
) -> tuple[Array, Array]:
    C, D = W.shape
    room = scratch(D + 3, C, X)
    weights, bias, logits, classes = room[:D], room[D], room[D + 1], room[D + 2]
    copy(weights, W.T)
    for c in range(len(bias)):
        bias[c], classes[c] = b[c] if c < C else -math.inf, c  # the padding gets no probability
    job = X, y, order, step, weights, bias, logits, classes[:C]
    run(_descend, [job], no_desks(), 64 * len(order) * room.nbytes)
    W, b = empty_like(W), empty_like(b)
    copy(W.T, weights[:, :C])
    copy(b[None], bias[None, :C])
    return W, b


@block
def _descend(
    X: Array,
    y: Array,
    order: Array,
    step: float,
    weights: Array,
    bias: Array,
    logits: Array,
    classes: Array,
) -> None:
    (D, _), C, L = weights.shape, len(classes), lanes(X)
    for n in range(len(order)):
        row, soon = order[n], order[min(n + LEAD, len(order) - 1)]
        prefetch(y, soon)
        prefetch(X, soon, 0)
        largest, total = fill(load(bias, 0), -math.inf), fill(load(bias, 0), 0)
        for c in range(0, C, L):
            logit = load(bias, c)
            for d in range(D):
                logit += load(weights, d, c) * X[row, d]
            store(logits, c, logit)
            largest = maximum(largest, logit)
        largest = largest_in_each(largest)
        for c in range(0, C, L):
            power = exp(load(logits, c) - largest)
            store(logits, c, power)
            total += power
        total = total_in_each(total)
        for c in range(0, C, L):
            change = if_zero(load(classes, c) - y[row], step) - load(logits, c) * step / total
            store(bias, c, load(bias, c) + change)
            for d in range(D):
                store(weights, d, c, load(weights, d, c) + change * X[row, d])
