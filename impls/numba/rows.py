"""The samples that a routine works on next: a block of rows, gathered and turned as it needs."""

import numpy as np

from impls import Array
from impls.numba.compiler import block, inlined
from impls.numba.layout import is_row_major, matrix_in, padded, uncleared, view
from impls.numba.lookahead import LEAST_HOP
from impls.numba.transpose import copy
from impls.numba.vector import lanes, load, prefetch, store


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
    return by_columns(rows, room) if column_major else rows, labels


@inlined
def by_columns(rows: Array, room: tuple) -> Array:
    if not is_row_major(rows):
        return rows
    turned = matrix_in(room[0], 1, len(rows), rows.shape[1], True)
    copy(turned, rows)
    return turned


@block
def _gather(rows: Array, labels: Array, X: Array, y: Array, order: Array, start: int) -> None:
    D, L = X.shape[1], lanes(X)
    lead = 2 + 64 * L // max(D, 2 * L)  # rows to fetch ahead, of those too short for a cursor
    short = D * X.itemsize < LEAST_HOP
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
                if short:
                    prefetch(X, soon, d)
                store(rows, n, d, load(X, row, d))
