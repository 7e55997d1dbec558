"""The innermost loops of the matrix product: a tile of the result is summed in registers.

One loop is emitted for each tile shape, so that the edges of a matrix are vectorized too.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from llvmlite import ir
from numba.core import cgutils

from impls.numba.linalg.lookahead import Lookahead
from impls.numba.linalg.sparsity import TERMS
from impls.numba.simd.lanes import VECTOR_BYTES, Lanes, four_totals
from impls.numba.simd.memory import CACHE_LINE, Memory, as_index, first_lanes, least, plus
from impls.numba.simd.vector import nothing, primitive

# Sums take three quarters of the registers, and their operands the rest.
SUMS = 24 if VECTOR_BYTES == 64 else 12
MOST_VECTORS = (0, min(SUMS, 14), *[SUMS // 4] * 3, 0, 0, 0, 1)  # of an outer tile, by its rows
MOST_ROWS = SUMS // 4  # of a dot tile, which has four columns or one

Operand = Callable[[int], Lanes]


@primitive(nothing)
def outer_tiles(
    C: Memory,
    A: Memory,
    B: Memory,
    top: ir.Value,
    bottom: ir.Value,
    rows: ir.Value,
    vectors: ir.Value,
    marks: Memory,
    accumulate: ir.Value,
    onto: ir.Value,
    cursor: Memory,
) -> None:
    """C[top:bottom, : vectors · lanes] (+)= A[top:bottom] B, `rows` at a time.

    If there are `marks`, `rows` is 1, and A[i, k] counts only if bit k of marks[i] is set. What is
    accumulated lies `onto` bytes from C.
    """
    builder, L = C.builder, C.lanes
    left = C.shape[1]
    in_place = builder.and_(accumulate, cgutils.is_null(builder, onto))

    def tile(i: ir.Value, height: int, width: int, ahead: Lookahead) -> None:
        # At the edge, the last vector moves back to overlap its neighbour; a lone one is masked.
        mask = first_lanes(builder, left, L) if width == 1 else None
        starts = [as_index(v * L) for v in range(width)]
        if width > 1:
            starts[-1] = least(C, starts[-1], builder.sub(left, as_index(L)))
        sparse = cgutils.is_true(builder, marks.shape[0]) if height == 1 else cgutils.false_bit
        bits = builder.select(sparse, builder.load(marks.along(i)), as_index(-1))
        with builder.if_then(builder.or_(cgutils.is_true(builder, bits), builder.not_(in_place))):
            sums = _Sums(C, height, width)
            with _terms(A, bits if height == 1 else None) as k:
                ahead.turn()
                row = B.address(k)
                sums.add_products(
                    lambda r: Lanes.splat(builder, builder.load(A.address(plus(C, i, r), k)), L),
                    lambda v: B.load(B.after(row, starts[v]), L, mask),
                )
            places = {(r, v): C.along(plus(C, i, r), starts[v]) for r, v in sums.slots}
            sums.store(C, places, accumulate, onto, lambda place: sums.get(*place), mask)

    shapes = [(height, w + 1) for height, most in enumerate(MOST_VECTORS) for w in range(most)]
    for height, width in _cases(builder, rows, vectors, shapes):
        with _strips(top, bottom, height, cursor, height * width, width / height) as (i, ahead):
            tile(i, height, width, ahead)


@primitive(nothing)
def dot_tiles(
    C: Memory,
    A: Memory,
    Bt: Memory,
    i: ir.Value,
    start: ir.Value,
    end: ir.Value,
    rows: ir.Value,
    columns: ir.Value,
    accumulate: ir.Value,
    onto: ir.Value,
    cursor: Memory,
) -> None:
    """C[i : i + rows, start:end] (+)= A[i : i + rows] Bt[start:end]ᵀ, `columns` at a time."""
    builder, L = C.builder, C.lanes
    left_over = builder.and_(A.shape[1], as_index(L - 1))
    whole = builder.sub(A.shape[1], left_over)

    def tile(j: ir.Value, height: int, width: int, ahead: Lookahead) -> None:
        sums = _Sums(C, height, width)

        def step(k: ir.Value, mask: Lanes | None) -> None:
            sums.add_products(
                lambda r: A.load(A.along(plus(C, i, r), k), L, mask),
                lambda c: Bt.load(Bt.along(plus(C, j, c), k), L, mask),
            )

        def totals(place: tuple[int, int]) -> Lanes:
            row = [sums.get(place[0], c) for c in range(width)]
            return four_totals(row) if width == 4 else row[0].fold(1)

        with cgutils.for_range_slice(builder, as_index(0), whole, as_index(L)) as (k, _):
            ahead.turn()
            step(k, None)
        with builder.if_then(builder.icmp_signed(">", left_over, as_index(0))):
            step(whole, first_lanes(builder, left_over, L))
        places = {(r, 0): C.along(plus(C, i, r), j) for r in range(height)}
        sums.store(C, places, accumulate, onto, totals, None)

    shapes = [(h + 1, width) for width in (1, 4) for h in range(MOST_ROWS)]
    for height, width in _cases(builder, rows, columns, shapes):
        with _strips(start, end, width, cursor, height * width, max(height, width)) as (j, ahead):
            tile(j, height, width, ahead)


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
        self,
        C: Memory,
        places: dict,
        accumulate: ir.Value,
        onto: ir.Value,
        value: Callable,
        mask: Lanes | None,
    ) -> None:
        """All loads come before all stores, since vectors may overlap."""
        values = [(pointer, value(place)) for place, pointer in places.items()]
        with self.builder.if_else(accumulate) as branches:
            for branch, adding in zip(branches, (True, False), strict=True):
                with branch:
                    final = [
                        lanes + C.load(C.bytes_after(at, onto), len(lanes), mask)
                        if adding
                        else lanes
                        for at, lanes in values
                    ]
                    for pointer, lanes in zip(places.values(), final, strict=True):
                        C.store(pointer, lanes, mask)


@contextmanager
def _strips(
    start: ir.Value, stop: ir.Value, step: int, cursor: Memory, products: int, vectors: float
) -> Iterator[tuple[ir.Value, Lookahead]]:
    """Each turn of a tile takes `products`, and reads up to `vectors` new ones of the block."""
    ahead = Lookahead(cursor, products, lines=vectors * VECTOR_BYTES / CACHE_LINE)
    with cgutils.for_range_slice(cursor.builder, start, stop, as_index(step)) as (at, _):
        yield at, ahead
    ahead.save()


@contextmanager
def _terms(A: Memory, bits: ir.Value | None) -> Iterator[ir.Value]:
    """A loop over the columns of A. In each run of `TERMS`, it takes those whose bits are set."""
    builder, count = A.builder, A.shape[1]
    if bits is None:
        with cgutils.for_range(builder, count) as loop:
            yield loop.index
        return
    with cgutils.for_range_slice(builder, as_index(0), count, as_index(TERMS)) as (first, _):
        run = least(A, builder.sub(count, first), as_index(TERMS))
        inside = builder.lshr(as_index(-1), builder.sub(as_index(TERMS), run))
        with _for_each_bit(builder, builder.and_(bits, inside)) as place:
            yield builder.add(first, place)


@contextmanager
def _for_each_bit(builder: ir.IRBuilder, bits: ir.Value) -> Iterator[ir.Value]:
    """A loop over the places of the bits that are set."""
    left = cgutils.alloca_once_value(builder, bits)
    body, end = builder.append_basic_block(), builder.append_basic_block()
    builder.cbranch(cgutils.is_true(builder, bits), body, end)
    builder.position_at_end(body)
    bits = builder.load(left)
    yield builder.cttz(bits, cgutils.true_bit)
    builder.store(bits := builder.and_(bits, builder.sub(bits, bits.type(1))), left)
    builder.cbranch(cgutils.is_true(builder, bits), body, end)
    builder.position_at_end(end)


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
