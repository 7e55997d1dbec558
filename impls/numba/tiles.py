"""The innermost loops of the matrix product: a tile of the result is summed in registers.

One loop is emitted for each tile shape, so that the edges of a matrix are vectorized too. Each
turn of a loop also prefetches, `pace` bytes further on from the address `fetch`.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator

from llvmlite import ir
from numba.core import cgutils

from impls.numba.lanes import VECTOR_BYTES, Lanes, four_totals
from impls.numba.memory import BYTE_POINTER, CACHE_LINE, Memory, as_index, first_lanes, least, plus
from impls.numba.vector import nothing, primitive

# Sums take three quarters of the registers, and their operands the rest.
SUMS = 24 if VECTOR_BYTES == 64 else 12
MOST_VECTORS = (0, 8, min(SUMS // 2 - 1, 8), 0, SUMS // 4)  # of an outer tile, by its rows
MOST_ROWS = (0, 6, 0, 0, SUMS // 4)  # of a dot tile, by its columns

Operand = Callable[[int], Lanes]


@primitive(nothing)
def outer_tile(
    C: Memory,
    A: Memory,
    B: Memory,
    i: ir.Value,
    j: ir.Value,
    rows: ir.Value,
    vectors: ir.Value,
    terms: ir.Value,
    count: ir.Value,
    accumulate: ir.Value,
    fetch: ir.Value,
    pace: ir.Value,
) -> None:
    """C[i : i + rows, j : j + vectors · lanes] (+)= Σ A[i:, k] B[k, j:] over k in terms[:count]."""
    builder, L = C.builder, C.lanes
    left = builder.sub(C.shape[1], j)

    def emit(height: int, width: int) -> None:
        # At the edge, the last vector moves back to overlap its neighbour; a lone one is masked.
        mask = first_lanes(builder, left, L) if width == 1 else None
        starts = [as_index(v * L) for v in range(width)]
        if width > 1:
            starts[-1] = least(C, starts[-1], builder.sub(left, as_index(L)))
        sums = _Sums(C, height, width)
        with cgutils.for_range(builder, count) as loop:
            k = builder.sext(builder.load(builder.gep(terms, [loop.index])), cgutils.intp_t)
            row = B.along(k, j)
            sums.add_products(
                lambda r: Lanes.splat(builder, builder.load(A.address(plus(C, i, r), k)), L),
                lambda v: B.load(B.after(row, starts[v]), L, mask),
            )
            _prefetch(C, fetch, pace, loop.index, vectors=width / height)
        places = {(r, v): C.after(C.along(plus(C, i, r), j), starts[v]) for r, v in sums.slots}
        sums.store(C, places, accumulate, lambda place: sums.get(*place), mask)

    shapes = [(height, w + 1) for height, most in enumerate(MOST_VECTORS) for w in range(most)]
    for shape in _cases(builder, rows, vectors, shapes):
        emit(*shape)


@primitive(nothing)
def dot_tile(
    C: Memory,
    A: Memory,
    Bt: Memory,
    i: ir.Value,
    j: ir.Value,
    rows: ir.Value,
    columns: ir.Value,
    accumulate: ir.Value,
    fetch: ir.Value,
    pace: ir.Value,
) -> None:
    """C[i : i + rows, j : j + columns] (+)= A[i : i + rows] Bt[j : j + columns]ᵀ."""
    builder, L = C.builder, C.lanes
    left_over = builder.and_(A.shape[1], as_index(L - 1))
    whole = builder.sub(A.shape[1], left_over)

    def emit(height: int, width: int) -> None:
        sums = _Sums(C, height, width)

        def step(k: ir.Value, mask: Lanes | None) -> None:
            sums.add_products(
                lambda r: A.load(A.along(plus(C, i, r), k), L, mask),
                lambda c: Bt.load(Bt.along(plus(C, j, c), k), L, mask),
            )

        def totals(place: tuple[int, int]) -> Lanes:
            row = [sums.get(place[0], c) for c in range(width)]
            return four_totals(row) if width == 4 else row[0].fold(1)

        with cgutils.for_range_slice(builder, as_index(0), whole, as_index(L)) as (k, turn):
            step(k, None)
            _prefetch(C, fetch, pace, turn, vectors=width / height)
        with builder.if_then(builder.icmp_signed(">", left_over, as_index(0))):
            step(whole, first_lanes(builder, left_over, L))
        places = {(r, 0): C.along(plus(C, i, r), j) for r in range(height)}
        sums.store(C, places, accumulate, totals, None)

    shapes = [(h + 1, width) for width, most in enumerate(MOST_ROWS) for h in range(most)]
    for shape in _cases(builder, rows, columns, shapes):
        emit(*shape)


class _Sums:
    """A grid of running sums, which LLVM keeps in registers."""

    def __init__(self, like: Memory, height: int, width: int) -> None:
        self.builder, self.tall = like.builder, height > width
        zero = ir.Constant(ir.VectorType(like.element, like.lanes), None)
        grid = itertools.product(range(height), range(width))
        self.slots = {place: cgutils.alloca_once_value(like.builder, zero) for place in grid}

    def get(self, row: int, column: int) -> Lanes:
        return Lanes(self.builder, self.builder.load(self.slots[row, column]))

    def add_products(self, left: Operand, right: Operand) -> None:
        """Holds the operands of the shorter side and loads the others in turn: fewer registers."""
        left, right = functools.cache(left), functools.cache(right)
        for row, column in sorted(self.slots, key=lambda place: place[not self.tall]):
            added = self.get(row, column) + left(row) * right(column)
            self.builder.store(added.value, self.slots[row, column])

    def store(
        self, C: Memory, places: dict, accumulate: ir.Value, value: Callable, mask: Lanes | None
    ) -> None:
        """All loads come before all stores, since vectors may overlap."""
        values = {place: value(place) for place in places}
        with self.builder.if_else(accumulate) as branches:
            for branch, adding in zip(branches, (True, False), strict=True):
                with branch:
                    final = [
                        lanes + C.load(places[place], len(lanes), mask) if adding else lanes
                        for place, lanes in values.items()
                    ]
                    for pointer, lanes in zip(places.values(), final, strict=True):
                        C.store(pointer, lanes, mask)


def _prefetch(
    near: Memory, start: ir.Value, pace: ir.Value, turn: ir.Value, vectors: float
) -> None:
    """Half as much as the turn uses up, since a block takes part in two products."""
    builder = near.builder
    address = builder.add(start, builder.mul(turn, pace))
    for line in range(math.ceil(vectors * VECTOR_BYTES / CACHE_LINE / 2)):
        near.prefetch(builder.inttoptr(plus(near, address, line * CACHE_LINE), BYTE_POINTER))


def _cases(
    builder: ir.IRBuilder, height: ir.Value, width: ir.Value, shapes: list[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """A switch: what the caller emits for a shape runs when `height` and `width` equal it."""
    end = builder.append_basic_block()
    switch = builder.switch(builder.add(builder.mul(height, as_index(16)), width), end)
    for shape in shapes:
        builder.position_at_end(builder.append_basic_block())
        switch.add_case(as_index(16 * shape[0] + shape[1]), builder.block)
        yield shape
        builder.branch(end)
    builder.position_at_end(end)
