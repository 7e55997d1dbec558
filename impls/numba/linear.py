from impls import Array, Layers
from impls.numba import descent
from impls.numba.compiler import block, entry
from impls.numba.descent import room_for_rows, take_rows
from impls.numba.probability import binary_errors, softmax_errors
from impls.numba.product import multiply, multiply_transposed
from impls.numba.threads import ELEMENTARY
from impls.numba.vector import lanes, load_part, scratch, total


def softmax_gradient(X: Array, y: Array, W: Array, b: Array) -> tuple[Array, Array]:
    dW, db = descent.gradient(_softmax_at(W, b), X, y, [W, b], *_size_and_work(X, len(W)))
    return dW, db


def softmax_sgd(
    X: Array, y: Array, W: Array, b: Array, order: Array, batch_size: int, step: float
) -> tuple[Array, Array]:
    W, b = W.copy(), b.copy()
    size, work = _size_and_work(X, len(W))
    descent.sweep(_softmax_at(W, b), X, y, [W, b], size, work, order, batch_size, step)
    return W, b


def binary_gradient(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, float]:
    def add(X: Array, y: Array, _: Array, size: int, scale: float, into: Layers) -> None:
        _add_binary_gradient(X, y, size, scale, w, b, loss == "logistic", *into)

    dw, db = descent.gradient(add, X, y, [w, w[:1]], *_size_and_work(X, 1))
    return dw, db[0]


def _softmax_at(W: Array, b: Array) -> descent.Add:
    return lambda X, y, order, size, scale, into: _add_softmax_gradient(
        X, y, order, size, scale, W, b, *into
    )


def _size_and_work(X: Array, C: int) -> tuple[int, int]:
    """Rows in a block that stays in cache between its two products, and the work in a row."""
    row_bytes = X.shape[1] * X.itemsize
    size = min(max(32_768 // row_bytes // 16 * 16, 32), 256)
    return size, 2 * (C + 4) * row_bytes + C * ELEMENTARY * X.itemsize


@entry
def _add_softmax_gradient(
    X: Array,
    y: Array,
    order: Array,
    size: int,
    scale: float,
    W: Array,
    b: Array,
    dW: Array,
    db: Array,
) -> None:
    N, C = len(order) or len(X), len(W)
    room, logits = room_for_rows(X, order, size), scratch(C, min(size, N), X)
    for start in range(0, N, size):
        rows, labels = take_rows(X, y, order, start, size, room)
        multiply_transposed(logits, W, rows)
        softmax_errors(logits, b, labels, scale)
        errors = logits[:, : len(rows)]
        multiply(dW, errors, rows, True, False)
        _add_row_sums(db, errors)


@entry
def _add_binary_gradient(
    X: Array,
    y: Array,
    size: int,
    scale: float,
    w: Array,
    b: float,
    logistic: bool,
    dw: Array,
    db: Array,
) -> None:
    scores = scratch(1, min(size, len(X)), X)
    for start in range(0, len(X), size):
        rows, labels = X[start : start + size], y[start : start + size]
        multiply_transposed(scores, w[None], rows)
        binary_errors(scores, b, labels, scale, logistic)
        errors = scores[:, : len(rows)]
        multiply(dw[None], errors, rows, True, False)
        _add_row_sums(db, errors)


@block
def _add_row_sums(sums: Array, matrix: Array) -> None:
    for c in range(len(matrix)):
        partial = load_part(matrix, c, 0)
        for n in range(lanes(matrix), matrix.shape[1], lanes(matrix)):
            partial += load_part(matrix, c, n)
        sums[c] += total(partial)
