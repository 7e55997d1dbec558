"""Gradients and sweeps, from one formula per model: see `blocks.over_blocks`."""

from typing import Any, NamedTuple

import numpy as np

from impls import Array, Function
from impls.numba.runtime.blocks import EVERY_ROW, Schedule
from impls.numba.runtime.parameters import Model, add_to, copied, empty_like
from impls.numba.runtime.threads import in_shares, threads_for

LARGEST_FUSED_BATCH = 2048  # bounds the scratch
LONG_SWEEP = 64  # rows, which repay a second copy of the weights
LEAST_SHARE = 24  # rows: fewer do not repay adding up the threads' gradients


class Update(NamedTuple):
    """Where a formula puts `scale` times each block's summed gradient.

    If `into` is `fresh`, it becomes their sum. If not, each block sets it to the model plus its
    part: with the model itself for `into`, and blocks that are batches, that is SGD.
    """

    into: Model
    scale: float
    fresh: bool


def gradient(
    add: Function, X: Array, y: Array, model: Model, option: Any, size: int, work: int
) -> Model:
    """The mean gradient, in blocks of `size` rows. `work` is per row."""
    scale, threads = 1 / len(X), threads_for(len(X) // LEAST_SHARE, len(X) * work)
    if threads == 1:
        return _summed(add, X, (y, EVERY_ROW, size), model, option, scale)
    total, *parts = in_shares(
        lambda rows: _summed(add, X[rows], (y[rows], EVERY_ROW, size), model, option, scale),
        len(X),
        threads,
    )
    for part in parts:
        add_to(total, part)
    return total


def sweep(
    add: Function,
    X: Array,
    y: Array,
    start: Model,
    option: Any,
    descent: tuple[Array, int, float],
    size: int,
    work: int,
) -> Model:
    """The model after `descent`, which is (order, batch_size, step)."""
    order, batch_size, step = descent
    # Threads cannot fuse the update, so where one thread could, they need more work than usual.
    fusable = batch_size <= LARGEST_FUSED_BATCH
    threads = threads_for(batch_size // size, batch_size * work // (3 if fusable else 1))
    fused, long = fusable and threads == 1, len(order) > batch_size and len(order) > LONG_SWEEP
    if fused and len(order) == batch_size:  # the one update makes the copy
        model = empty_like(start)
        add(X, (y, order, batch_size), start, option, Update(model, -step / batch_size, False))
        return model
    model = copied(start[0], pad=long), [b.copy() for b in start[1]]
    if fused:
        whole = len(order) - len(order) % batch_size
        for rows, batch in ((order[:whole], batch_size), (order[whole:], len(order) - whole)):
            if len(rows):
                add(X, (y, rows, batch), model, option, Update(model, -step / batch, False))
    else:
        for first in range(0, len(order), batch_size):
            schedule = y, order[first : first + batch_size], size
            _descend_in_shares(add, X, schedule, model, option, step, threads)
    return [np.ascontiguousarray(W) for W in model[0]], model[1]


def _descend_in_shares(
    add: Function,
    X: Array,
    schedule: Schedule,
    model: Model,
    option: Any,
    step: float,
    threads: int,
) -> None:
    y, batch, size = schedule
    for change in in_shares(
        lambda rows: _summed(add, X, (y, batch[rows], size), model, option, -step / len(batch)),
        len(batch),
        min(threads, len(batch) // size or 1),  # the last batch may be short
    ):
        add_to(model, change)


def _summed(
    add: Function, X: Array, schedule: Schedule, model: Model, option: Any, scale: float
) -> Model:
    total = empty_like(model)
    add(X, schedule, model, option, Update(total, scale, True))
    return total
