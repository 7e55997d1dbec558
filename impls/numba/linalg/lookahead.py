"""Prefetches the next block of rows bit by bit, so that memory works while the products do.

A cursor is a small array that a routine aims once for each block and its products advance.
"""

import math

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from impls import Array
from impls.numba.compiler.decorators import jit_noalloc
from impls.numba.linalg.layout import address_of, is_row_major, on_stack
from impls.numba.simd.memory import BYTE_POINTER, CACHE_LINE, Memory, as_index, least, plus
from impls.numba.simd.vector import lanes, primitive

# It runs from AT to END. Then, while there is a NEXT before the LAST, on to that row of X.
AT, END, RATE, NEXT, LAST, X_START, ROW_BYTES = PLACES = range(7)
RATE_BITS = 10  # the rate is in bytes per 1,024 vector products
NEVER = np.iinfo(np.intp).max
LEAST_HOP = 4 * CACHE_LINE  # shorter rows do not repay the branch from one to the next


@primitive(lambda _: types.intp[::1])
def idle_cursor(near: Memory) -> ir.Value:
    """It lives as long as the function that calls this."""
    at_hand = near.builder.ptrtoint(near.data, cgutils.intp_t)
    return on_stack(near, types.intp, len(PLACES), [at_hand, as_index(int(NEVER)), as_index(0)])


@jit_noalloc
def aim(cursor: Array, X: Array, order: Array, start: int, size: int, products: int) -> None:
    """At the block from `start` on, to arrive within about `products` multiplications a row."""
    count, row_bytes = min(size, (len(order) or len(X)) - start), X.shape[1] * X.itemsize
    cursor[AT], cursor[END], cursor[RATE] = address_of(cursor, 0), NEVER, 0
    if count <= 0 or not is_row_major(X) or (len(order) and row_bytes < LEAST_HOP):
        return
    cursor[RATE] = int(row_bytes * lanes(X) * 2**RATE_BITS / products) + 1
    cursor[AT] = address_of(X, order[start] if len(order) else start)
    cursor[END] = cursor[AT] + row_bytes * (1 if len(order) else count)
    cursor[NEXT] = address_of(order, start + 1)
    cursor[LAST] = address_of(order, start + (count if len(order) else 1))
    cursor[X_START], cursor[ROW_BYTES] = address_of(X, 0), row_bytes


class Lookahead:
    """A cursor inside one loop, whose turns each take `products` and read `lines` of the block."""

    def __init__(self, cursor: Memory, products: int, lines: float) -> None:
        builder = self.builder = cursor.builder
        self.cursor, self.lines = cursor, math.ceil(lines / 2)  # a block meets two products
        per_turn = builder.mul(self._get(RATE), as_index(products))
        pace = builder.lshr(plus(cursor, per_turn, 2**RATE_BITS - 1), as_index(RATE_BITS))
        pace = least(cursor, pace, as_index(self.lines * CACHE_LINE))
        values = self._get(AT), self._get(END), pace
        self.at, self.end, self.pace = (cgutils.alloca_once_value(builder, v) for v in values)

    def turn(self) -> None:
        """Call it first: a branch amid the loads and products makes LLVM spill the sums."""
        builder, at = self.builder, self.builder.load(self.at)
        for line in range(self.lines):
            address = plus(self.cursor, at, line * CACHE_LINE)
            self.cursor.prefetch(builder.inttoptr(address, BYTE_POINTER))
        builder.store(builder.add(at, builder.load(self.pace)), self.at)
        with cgutils.if_unlikely(builder, builder.icmp_signed(">=", at, builder.load(self.end))):
            self._hop()

    def save(self) -> None:
        self._set(AT, self.builder.load(self.at))
        self._set(END, self.builder.load(self.end))

    def _hop(self) -> None:
        builder, entry = self.builder, self._get(NEXT)
        with builder.if_else(builder.icmp_signed("<", entry, self._get(LAST))) as (more, done):
            with more:
                row = builder.load(builder.inttoptr(entry, ir.IntType(64).as_pointer()))
                start = builder.add(self._get(X_START), builder.mul(row, self._get(ROW_BYTES)))
                builder.store(start, self.at)
                builder.store(builder.add(start, self._get(ROW_BYTES)), self.end)
                self._set(NEXT, plus(self.cursor, entry, 8))
            with done:
                builder.store(builder.ptrtoint(self.cursor.data, cgutils.intp_t), self.at)
                builder.store(as_index(int(NEVER)), self.end)
                builder.store(as_index(0), self.pace)
                self._set(RATE, as_index(0))

    def _get(self, place: int) -> ir.Value:
        return self.builder.load(self.cursor.along(place))

    def _set(self, place: int, value: ir.Value) -> None:
        self.builder.store(value, self.cursor.along(place))
