"""The two products of a linear model on a block, with one sample in each lane of its logits."""

from impls import Array
from impls.numba.compiler.decorators import inlined, jit, jit_noalloc
from impls.numba.linalg.layout import fill_rows, matrix_in, padded
from impls.numba.linalg.product import ADD, SET, multiply, multiply_onto
from impls.numba.runtime.blocks import Block, Plan, by_columns
from impls.numba.runtime.descent import Update
from impls.numba.runtime.parameters import Model
from impls.numba.runtime.threads import ELEMENTARY
from impls.numba.simd.vector import fill, folded, lanes, load, load_four, load_part, total

MANY = 32  # classes: for so many, the logits repay transposing wide rows too


def size_and_work(W: Array) -> tuple[int, int]:
    """Rows in a block that stays in cache between its two products, and the work in a row."""
    C, row_bytes = len(W), W.shape[1] * W.itemsize
    work = 2 * (C + 4) * row_bytes + C * ELEMENTARY * W.itemsize
    if row_bytes <= 128:
        return 768 if row_bytes <= 32 and C <= 4 else 240, work
    return 96 if row_bytes <= 512 or C >= MANY else 32, work


@jit
def plan(X: Array, N: int, size: int, model: Model) -> Plan:
    (C, D), L = model[0][0].shape, lanes(X)
    column_major = (4 if C > 1 else 2) * L > D and size >= 2 * L
    many = C >= MANY and size >= 4 * L
    return Plan(column_major, many, 2 * C * D, 1, C * padded(size, L), False, False)


@inlined
def affine(block: Block, W: Array, b: Array) -> Array:
    """W rowsᵀ + b, as (C, rows)."""
    rows = by_columns(block.rows, block.row_scratch) if block.plan.both_ways else block.rows
    logits = matrix_in(block.slots, 0, len(rows), len(W), True).T
    fill_rows(logits.T, b)
    multiply(logits, W, rows.T, ADD, block.cursor)
    return logits


@inlined
def accumulate(block: Block, errors: Array, update: Update) -> None:
    """dW += errors rows, and db += Σₙ errors[:, n]."""
    into, onto = update.into, update.into if update.fresh else block.model
    how = SET if update.fresh and block.start == 0 else ADD
    multiply_onto(into[0][0], onto[0][0], errors, block.rows, how, block.cursor)
    _row_sums(into[1][0], onto[1][0], errors, how)


@jit_noalloc
def _row_sums(sums: Array, start: Array, matrix: Array, how: int) -> None:
    for c in range(len(matrix)):
        partial, fours = fill(load(matrix, c, 0), 0), matrix.shape[1] & (-4 * lanes(matrix))
        for n in range(0, fours, 4 * lanes(matrix)):
            partial += folded(load_four(matrix, c, n))
        for n in range(fours, matrix.shape[1], lanes(matrix)):
            partial += load_part(matrix, c, n)
        sums[c] = total(partial) + (start[c] if how == ADD else 0)
