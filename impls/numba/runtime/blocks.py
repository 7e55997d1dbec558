"""Takes a formula through the samples, one block of rows at a time, so that each is read once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from impls import Array, Function
from impls.numba.compiler.decorators import compile_once, inlined, jit, jit_noalloc, named
from impls.numba.compiler.entry import entry
from impls.numba.linalg.layout import is_row_major, matrix_in, padded, scratch, uncleared
from impls.numba.linalg.lookahead import LEAST_HOP, aim, idle_cursor
from impls.numba.linalg.transpose import copy
from impls.numba.runtime.parameters import Model
from impls.numba.simd.vector import lanes, load, prefetch, store

EVERY_ROW = NO_LABELS = np.empty(0, np.int64)


# (y, order, size): the rows in `order`, or all of them if that is empty, `size` at a time.
type Schedule = tuple[Array, Array, int]


class Plan(NamedTuple):
    """How a formula wants its blocks."""

    column_major: bool  # one sample in each lane
    both_ways: bool  # whether it also turns row-major blocks
    products: int  # in a row, which pace the prefetching of the next block
    slots: int  # the matrices that it keeps
    slot_size: int
    skip_zeros: bool  # of the data, in the forward pass
    skip_zeros_back: bool


class Block(NamedTuple):
    """Some samples, and all that the steps of a formula need beside their operands."""

    rows: Array
    labels: Array
    start: int
    model: Model
    plan: Plan
    cursor: Array
    row_scratch: Array
    slots: Array
    ones: Array
    skips: Array  # the plan's last two, until a value that is not finite turns up


def over_blocks(make_plan: Function) -> Callable[[Function], Function]:
    """From `formula(block, model, option, output)`, an entry that runs it on every block.

    It takes `(X, schedule, model, option, output)`, and follows `make_plan(X, N, size, model)`.
    """

    def decorate(formula: Function) -> Function:
        on_block, name = inlined(formula), formula.__module__.rpartition(".")[2] + formula.__name__

        def walk(
            X: Array,
            schedule: Schedule,
            model: Model,
            option: Any,
            output: Any,
            plan: Plan,
            space: tuple,
        ) -> None:
            (y, order, size), cursor = schedule, idle_cursor(X)
            row_scratch, label_scratch, slots, ones, skips = space
            for start in range(0, len(order) or len(X), size):
                aim(cursor, X, order, start + size, size, plan.products)
                rows, labels = _take(X, y, order, start, size, row_scratch, label_scratch, plan)
                block = Block(
                    rows, labels, start, model, plan, cursor, row_scratch, slots, ones, skips
                )
                on_block(block, model, option, output)

        compiled_walk = compile_once(jit_noalloc(named(f"walk_{name}", walk)))

        def run(X: Array, schedule: Schedule, model: Model, option: Any, output: Any) -> None:
            _, order, size = schedule
            N = len(order) or len(X)
            size = min(size, N)
            plan = make_plan(X, N, size, model)
            space = _scratch_for(X, len(order) > 0, size, plan)
            compiled_walk(X, schedule, model, option, output, plan, space)

        return entry(named(name, run))

    return decorate


@compile_once
@jit
def _scratch_for(X: Array, gathered: bool, size: int, plan: Plan) -> tuple:
    copies = gathered or plan.column_major or plan.both_ways or not is_row_major(X)
    length = padded(size, lanes(X)) * padded(X.shape[1], lanes(X)) if copies else 0
    labels, skips = np.empty(size, np.int64), np.empty(2, np.bool_)
    skips[0], skips[1] = plan.skip_zeros, plan.skip_zeros_back
    slots = scratch(plan.slots, plan.slot_size, X)
    return uncleared(2, length, X), labels, slots, np.ones((1, size), X.dtype), skips


@inlined
def _take(
    X: Array,
    y: Array,
    order: Array,
    start: int,
    size: int,
    row_scratch: Array,
    label_scratch: Array,
    plan: Plan,
) -> tuple[Array, Array]:
    count, D = min(size, (len(order) or len(X)) - start), X.shape[1]
    if len(order):
        rows = matrix_in(row_scratch, 0, count, D, plan.column_major and lanes(X) > D)
        labels = label_scratch[:count]
        _gather(rows, labels, X, y, order, start)
    elif is_row_major(X):
        rows, labels = X[start : start + count], y[start : start + count]
    else:
        rows, labels = (
            matrix_in(row_scratch, 0, count, D, plan.column_major),
            y[start : start + count],
        )
        copy(rows, X[start : start + count])
    return by_columns(rows, row_scratch) if plan.column_major else rows, labels


@inlined
def by_columns(rows: Array, row_scratch: Array) -> Array:
    if not is_row_major(rows):
        return rows
    columns = matrix_in(row_scratch, 1, len(rows), rows.shape[1], True)
    copy(columns, rows)
    return columns


@jit_noalloc
def _gather(rows: Array, labels: Array, X: Array, y: Array, order: Array, start: int) -> None:
    D, L = X.shape[1], lanes(X)
    lead = 2 + 64 * L // max(D, 2 * L)  # rows to fetch ahead, of those too short for a cursor
    short = D * X.itemsize < LEAST_HOP
    for n in range(len(rows)):
        row, soon = order[start + n], order[min(start + n + lead, len(order) - 1)]
        prefetch(y, soon)
        prefetch(X, soon, D - 1)
        labels[n] = y[row]
        if D < L or not is_row_major(X):
            for d in range(D):
                rows[n, d] = X[row, d]
        else:
            for d in range(0, D, L):
                d = min(d, D - L)
                if short:
                    prefetch(X, soon, d)
                store(rows, n, d, load(X, row, d))
