"""Gradients and sweeps from one compiled routine per model.

The routine, `add(X, y, order, size, scale, fresh, *model, *into)`, walks its rows in blocks of
`size` and adds `scale` times each block's summed gradient to `into`. If `into` is `fresh`, the
first block overwrites it, and the result is a gradient. With the parameters themselves for `into`,
and blocks that are batches, it is SGD with the update fused in.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from impls import Array
from impls.numba.compiler import block, inlined
from impls.numba.layout import (
    Span,
    address_of,
    aligned_like,
    is_row_major,
    matrix_in,
    padded,
    uncleared,
    view,
)
from impls.numba.threads import WORK_PER_THREAD, in_shares
from impls.numba.transpose import copy
from impls.numba.vector import lanes, load, prefetch, store

Add = Callable[..., None]
Parameters = tuple[Any, Any]  # weights and biases: two arrays, or two lists of them

IN_ORDER = np.empty(0, np.int64)  # as `order`: every row, as it lies
LARGEST_FUSED_BATCH = 2048  # bounds the scratch


def gradient(
    add: Add, X: Array, y: Array, model: tuple, size: int, work: int, order: Array = IN_ORDER
) -> Parameters:
    """The mean gradient. `model` starts with the parameters, and `work` is per row."""
    N = len(order) or len(X)
    if N * work < 2 * WORK_PER_THREAD:
        return _summed(add, X, y, order, size, 1 / N, model)

    def share(rows: slice) -> Parameters:
        data = (X, y, order[rows]) if len(order) else (X[rows], y[rows], order)
        return _summed(add, *data, size, 1 / N, model)

    first, *others = in_shares(share, N, N * work)  # each thread sums into arrays of its own
    for other in others:
        _add_scaled(first, other, 1)
    return first


def sweep(
    add: Add,
    X: Array,
    y: Array,
    model: tuple,
    size: int,
    work: int,
    order: Array,
    batch_size: int,
    step: float,
) -> None:
    """Update the parameters, with which `model` starts, in place."""
    parameters = model[:2]
    if batch_size <= LARGEST_FUSED_BATCH and batch_size * work < 3 * WORK_PER_THREAD:
        if short := len(order) % batch_size:
            add(X, y, order[:-short], batch_size, -step / batch_size, False, *model, *parameters)
            order, batch_size = order[-short:], short
        if len(order):
            add(X, y, order, batch_size, -step / batch_size, False, *model, *parameters)
        return
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        _add_scaled(parameters, gradient(add, X, y, model, size, work, batch), -step)


def _summed(
    add: Add, X: Array, y: Array, order: Array, size: int, scale: float, model: tuple
) -> Parameters:
    weights, biases = model[0], model[1]
    into: Parameters
    if type(weights) is list:
        into = list(map(aligned_like, weights)), list(map(np.empty_like, biases))
    else:
        into = aligned_like(weights), np.empty_like(biases)
    add(X, y, order, size, scale, True, *model, *into)
    return into


@np.errstate(all="ignore")
def _add_scaled(totals: Any, spare: Any, scale: float) -> None:
    if isinstance(totals, np.ndarray):
        totals += spare if scale == 1 else np.multiply(spare, scale, out=spare)
    else:
        for total, more in zip(totals, spare, strict=True):
            _add_scaled(total, more, scale)


@inlined
def room_for_rows(X: Array, order: Array, size: int, column_major: bool) -> tuple[Array, Array]:
    """Space for a block gathered in `order`, and for it turned column-major."""
    length = padded(size, X) * padded(X.shape[1], X) if len(order) or column_major else 0
    return uncleared(2, length, X), np.empty(size if len(order) else 0, np.int64)


@inlined
def take_rows(
    X: Array, y: Array, order: Array, start: int, size: int, room: tuple, column_major: bool
) -> tuple[Array, Array]:
    """The block of samples and labels at `start`."""
    count, D = min(size, (len(order) or len(X)) - start), X.shape[1]
    if len(order):
        rows = matrix_in(room[0], 0, count, D, column_major and lanes(X) > D)
        labels = room[1][:count]
        _gather(rows, labels, X, y, order, start)
    else:
        rows, labels = view(X, start, count, D, D, 1), y[start : start + count]
    if column_major and is_row_major(rows):
        turned = matrix_in(room[0], 1, count, D, True)
        copy(turned, rows)
        rows = turned
    return rows, labels


@inlined
def next_rows(X: Array, order: Array, start: int, size: int) -> tuple[Span, Span]:
    """The block after the one at `start`, in halves: one for each of two products to prefetch."""
    count = 0 if len(order) else max(min(size, len(X) - start - size), 0)
    first, half = address_of(X, start + size), count * X.shape[1] * X.itemsize // 2
    return (first, half), (first + half, half)


@block
def _gather(rows: Array, labels: Array, X: Array, y: Array, order: Array, start: int) -> None:
    D, L = X.shape[1], lanes(X)
    lead = 2 + 64 * L // max(D, 2 * L)  # rows to fetch ahead
    for n in range(len(rows)):
        row, soon = order[start + n], order[min(start + n + lead, len(order) - 1)]
        prefetch(y, soon)
        prefetch(X, soon, D - 1)
        labels[n] = y[row]
        if D < L:
            for d in range(D):
                rows[n, d] = X[row, d]
        else:
            for d in range(0, D, L):
                d = min(d, D - L)
                prefetch(X, soon, d)
                store(rows, n, d, load(X, row, d))
