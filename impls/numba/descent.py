"""Gradients and sweeps from one compiled routine per model.

The routine, `add(X, y, order, size, scale, into)`, walks its rows in blocks of `size` and adds
`scale` times each block's summed gradient to `into`. With zeros for `into` that is a gradient.
With the parameters themselves, and blocks that are batches, it is SGD with the update fused in.
"""

from collections.abc import Callable

import numpy as np

from impls import Array, Layers
from impls.numba.compiler import block, inlined
from impls.numba.threads import WORK_PER_THREAD, in_shares
from impls.numba.vector import lanes, load, prefetch, store

Add = Callable[[Array, Array, Array, int, float, Layers], None]

IN_ORDER = np.empty(0, np.int64)  # as `order`: every row, as it lies
LARGEST_FUSED_BATCH = 2048  # bounds the scratch


def gradient(
    add: Add, X: Array, y: Array, like: Layers, size: int, work: int, order: Array = IN_ORDER
) -> Layers:
    """The mean gradient. `work` is per row; each thread sums into arrays of its own."""
    N = len(order) or len(X)

    def share(rows: slice) -> Layers:
        into = [np.zeros(array.shape, array.dtype) for array in like]
        data = (X, y, order[rows]) if len(order) else (X[rows], y[rows], order)
        add(*data, size, 1 / N, into)
        return into

    first, *others = in_shares(share, N, N * work)
    for other in others:
        for total, more in zip(first, other, strict=True):
            with np.errstate(all="ignore"):
                total += more
    return first


def sweep(
    add: Add,
    X: Array,
    y: Array,
    parameters: Layers,
    size: int,
    work: int,
    order: Array,
    batch_size: int,
    step: float,
) -> None:
    """Update `parameters`, which `add` also reads, in place."""
    if batch_size <= LARGEST_FUSED_BATCH and batch_size * work < 8 * WORK_PER_THREAD:
        short = len(order) % batch_size
        whole = len(order) - short
        if whole:
            add(X, y, order[:whole], batch_size, -step / batch_size, parameters)
        if short:
            add(X, y, order[whole:], short, -step / short, parameters)
        return
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        changes = gradient(add, X, y, parameters, size, work, batch)
        for array, change in zip(parameters, changes, strict=True):
            with np.errstate(all="ignore"):
                array -= np.multiply(change, step, out=change)


@inlined
def room_for_rows(X: Array, order: Array, size: int) -> tuple[Array, Array]:
    rows = min(size, len(order))
    return np.empty((rows, X.shape[1]), X.dtype), np.empty(rows, np.int64)


@inlined
def take_rows(
    X: Array, y: Array, order: Array, start: int, size: int, room: tuple[Array, Array]
) -> tuple[Array, Array]:
    """The block of samples and labels at `start`: a view, or a copy if they are shuffled."""
    if len(order):
        _gather(X, y, order, start, room[0], room[1])
        rows, labels = room[0][: len(order) - start], room[1][: len(order) - start]
    else:
        rows, labels = X[start : start + size], y[start : start + size]
    return rows, labels


@block
def _gather(X: Array, y: Array, order: Array, start: int, rows: Array, labels: Array) -> None:
    D, L = X.shape[1], lanes(X)
    for n in range(min(len(rows), len(order) - start)):
        row, soon = order[start + n], order[min(start + n + 4, len(order) - 1)]
        prefetch(y, soon)
        prefetch(X, soon, 0)
        labels[n] = y[row]
        if D < L:
            for d in range(D):
                rows[n, d] = X[row, d]
        else:
            for d in range(0, D, L):
                d = min(d, D - L)
                prefetch(X, soon, d)
                store(rows, n, d, load(X, row, d))
