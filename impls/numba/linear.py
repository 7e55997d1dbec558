import numpy as np

from impls import Array
from impls.numba import descent
from impls.numba.compiler import block, entry
from impls.numba.descent import next_rows, room_for_rows, take_rows
from impls.numba.layout import aligned_copy, fill_rows, matrix_in, padded, scratch
from impls.numba.probability import binary_errors, softmax_errors
from impls.numba.product import ADD, SET, multiply
from impls.numba.threads import ELEMENTARY
from impls.numba.vector import lanes, load_part, total

SOFTMAX, LOGISTIC, PERCEPTRON = range(3)
FLOAT32_OVERFLOW = 2.0**128 - 2.0**103


def softmax_gradient(X: Array, y: Array, W: Array, b: Array) -> tuple[Array, Array]:
    return descent.gradient(_add_gradient, X, y, (W, b, SOFTMAX), *_size_and_work(W))


def softmax_sgd(
    X: Array, y: Array, W: Array, b: Array, order: Array, batch_size: int, step: float
) -> tuple[Array, Array]:
    W, b = aligned_copy(W), b.copy()
    model = W, b, SOFTMAX
    descent.sweep(_add_gradient, X, y, model, *_size_and_work(W), order, batch_size, step)
    return W, b


def binary_gradient(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, float]:
    if abs(b) >= FLOAT32_OVERFLOW and X.itemsize == 4:
        b *= np.inf  # NumPy would round it the same way, but warn
    model = w[None], np.array([b], X.dtype), LOGISTIC if loss == "logistic" else PERCEPTRON
    dW, db = descent.gradient(_add_gradient, X, y, model, *_size_and_work(model[0]))
    return dW[0], db[0]


def _size_and_work(W: Array) -> tuple[int, int]:
    """Rows in a block that stays in cache between its two products, and the work in a row."""
    C, row_bytes = len(W), W.nbytes // len(W)
    size = 240 if row_bytes <= 128 else 96 if row_bytes <= 512 or C >= 32 else 32
    return size, 2 * (C + 4) * row_bytes + C * ELEMENTARY * W.itemsize


@entry
def _add_gradient(
    X: Array,
    y: Array,
    order: Array,
    size: int,
    scale: float,
    fresh: bool,
    W: Array,
    b: Array,
    loss: int,
    dW: Array,
    db: Array,
) -> None:
    N, (C, D) = len(order) or len(X), W.shape
    size = min(size, N)
    column_major = 4 * lanes(X) > D and size >= 2 * lanes(X)
    room, room_for_errors = (
        room_for_rows(X, order, size, column_major),
        scratch(1, C * padded(size, X), X),
    )
    for start in range(0, N, size):
        rows, labels = take_rows(X, y, order, start, size, room, column_major)
        errors = matrix_in(room_for_errors, 0, len(rows), C, True).T
        early, late = next_rows(X, order, start, size)
        fill_rows(errors.T, b)
        multiply(errors, W, rows.T, ADD, early)  # the logits, so far
        if loss == SOFTMAX:
            softmax_errors(errors, labels, scale)
        else:
            binary_errors(errors, labels, scale, loss == LOGISTIC)
        how = SET if fresh and start == 0 else ADD
        multiply(dW, errors, rows, how, late)
        _row_sums(db, errors, how)


@block
def _row_sums(sums: Array, matrix: Array, how: int) -> None:
    for c in range(len(matrix)):
        partial = load_part(matrix, c, 0)
        for n in range(lanes(matrix), matrix.shape[1], lanes(matrix)):
            partial += load_part(matrix, c, n)
        sums[c] = total(partial) + (sums[c] if how == ADD else 0)
