import numpy as np

from impls import Array
from impls.numba import descent
from impls.numba.compiler import apart, block, inlined, routine
from impls.numba.layout import fill_rows, matrix_in, padded, scratch
from impls.numba.lookahead import aim, idle_cursor
from impls.numba.parameters import empty_like
from impls.numba.probability import binary_errors, softmax_errors
from impls.numba.product import ADD, SET, multiply, multiply_onto
from impls.numba.rows import by_columns, room_for_rows, take_rows
from impls.numba.single_samples import (
    get_layer,
    goes_one_by_one,
    one_by_one,
    put_layer,
    room_for_layers,
)
from impls.numba.threads import ELEMENTARY
from impls.numba.vector import lanes, load_part, total

SOFTMAX, LOGISTIC, PERCEPTRON = range(3)
MANY = 32  # classes: for so many, the logits repay turning wide rows too


@routine
def softmax_gradient(X: Array, y: Array, W: Array, b: Array) -> tuple[Array, Array]:
    size, work = _size_and_work(W)
    dW, db = empty_like(W), empty_like(b)
    descent.gradient(_add_gradient, X, y, size, work, (W, b), SOFTMAX, (dW, db))
    return dW, db


@routine
def softmax_sgd(
    X: Array, y: Array, W: Array, b: Array, order: Array, batch_size: int, step: float
) -> tuple[Array, Array]:
    size, work = _size_and_work(W)
    if goes_one_by_one(order, batch_size, W.shape[1]):
        widths = np.array(W.T.shape)
        layers, new_W, new_b = room_for_layers(widths, X), empty_like(W), empty_like(b)
        put_layer(layers[0], W.T, b)
        one_by_one(X, y, order, step, layers, widths, False, False)
        get_layer(layers[0], new_W.T, new_b)
        return new_W, new_b
    return descent.sweep(_add_gradient, X, y, order, size, work, (W, b), SOFTMAX, batch_size, step)


@routine
def binary_gradient(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, float]:
    model, dw, db = (w[None], np.full(1, b, X.dtype)), empty_like(w), np.empty(1, X.dtype)
    size, work = _size_and_work(model[0])
    kind = LOGISTIC if loss == "logistic" else PERCEPTRON
    descent.gradient(_add_gradient, X, y, size, work, model, kind, (dw[None], db))
    return dw, db[0]


@inlined
def _size_and_work(W: Array) -> tuple[int, int]:
    """Rows in a block that stays in cache between its two products, and the work in a row."""
    C, row_bytes = len(W), W.shape[1] * W.itemsize
    work = 2 * (C + 4) * row_bytes + C * ELEMENTARY * W.itemsize
    if row_bytes <= 128:
        return 768 if row_bytes <= 32 and C <= 4 else 240, work
    return 96 if row_bytes <= 512 or C >= MANY else 32, work


@apart
@routine
def _add_gradient(
    X: Array,
    y: Array,
    order: Array,
    size: int,
    scale: float,
    fresh: bool,
    model: tuple[Array, Array],
    loss: int,
    into: tuple[Array, Array],
) -> None:
    (W, b), (dW, db) = model, into
    N, (C, D) = len(order) or len(X), W.shape
    size = min(size, N)
    column_major = (4 if C > 1 else 2) * lanes(X) > D and size >= 2 * lanes(X)
    many = C >= MANY and size >= 4 * lanes(X)
    room = room_for_rows(X, order, size, column_major or many)
    room_for_errors, cursor = scratch(1, C * padded(size, X), X), idle_cursor(X)
    for start in range(0, N, size):
        rows, labels = take_rows(X, y, order, start, size, room, column_major)
        turned = by_columns(rows, room) if many else rows
        errors = matrix_in(room_for_errors, 0, len(rows), C, True).T
        aim(cursor, X, order, start + size, size, 2 * W.size)
        fill_rows(errors.T, b)
        multiply(errors, W, turned.T, ADD, cursor)  # the logits, so far
        if loss == SOFTMAX:
            softmax_errors(errors, labels, scale)
        else:
            binary_errors(errors, labels, scale, loss == LOGISTIC)
        how = SET if fresh and start == 0 else ADD
        multiply_onto(dW, dW if fresh else W, errors, rows, how, cursor)
        _row_sums(db, db if fresh else b, errors, how)


@block
def _row_sums(sums: Array, start: Array, matrix: Array, how: int) -> None:
    for c in range(len(matrix)):
        partial = load_part(matrix, c, 0)
        for n in range(lanes(matrix), matrix.shape[1], lanes(matrix)):
            partial += load_part(matrix, c, n)
        sums[c] = total(partial) + (start[c] if how == ADD else 0)
