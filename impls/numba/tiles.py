"""The innermost loops of the matrix products: a tile of the result is summed in registers.

One loop is emitted for each tile shape, so that the edges of a matrix are vectorized too.
"""

import itertools
from collections.abc import Iterator

from llvmlite import ir
from numba.core import cgutils

from impls.numba.lanes import Lanes
from impls.numba.memory import Memory, as_index, first_lanes
from impls.numba.vector import nothing, primitive

# Twelve sums and their operands fill sixteen registers. Indexed by a tile's rows.
MOST_VECTORS = (0, 8, 6, 0, 3)
# Indexed by a dot tile's columns.
MOST_DOT_ROWS = (0, 6, 0, 0, 3)


@primitive(nothing)
def product_tile(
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
) -> None:
    """C[i:i+rows, j:j+vectors·lanes] (+)= Σ A[i:, k] B[k, j:] over k in terms[:count]."""
    builder, L = C.builder, C.lanes
    in_last = builder.sub(builder.sub(C.shape[1], j), builder.mul(vectors, as_index(L)))
    ragged = builder.zext(builder.icmp_signed("<", in_last, as_index(0)), cgutils.intp_t)
    shapes = [
        (height, width, masked)
        for height, most in enumerate(MOST_VECTORS)
        for width, masked in itertools.product(range(1, most + 1), (0, 1))
    ]
    for height, width, masked in _cases(builder, (rows, vectors, ragged), shapes):
        last = first_lanes(builder, builder.add(in_last, as_index(L)), L) if masked else None
        masks = [None] * (width - 1) + [last]
        sums = _Sums(C, height, width)
        with cgutils.for_range(builder, count) as loop:
            k = builder.load(builder.gep(terms, [loop.index]))
            right = [B.load(B.after(B.along(k, j), v * L), L, masks[v]) for v in range(width)]
            for r in range(height):
                left = Lanes.splat(builder, builder.load(A.address(_plus(C, i, r), k)), L)
                for v in range(width):
                    sums.add(r, v, left * right[v])
        places = {
            (r, v): C.after(C.along(_plus(C, i, r), j), v * L)
            for r, v in itertools.product(range(height), range(width))
        }
        with builder.if_then(accumulate):
            for (r, v), place in places.items():
                sums.add(r, v, C.load(place, L, masks[v]))
        for (r, v), place in places.items():
            C.store(place, sums.get(r, v), masks[v])


@primitive(nothing)
def dot_tile(
    C: Memory, A: Memory, B: Memory, i: ir.Value, j: ir.Value, rows: ir.Value, columns: ir.Value
) -> None:
    """C[i:i+rows, j:j+columns] = A[i:i+rows] · B[j:j+columns]ᵀ."""
    builder, L = C.builder, C.lanes
    left_over = builder.and_(A.shape[1], as_index(L - 1))
    whole = builder.sub(A.shape[1], left_over)

    def add_products(sums: _Sums, k: ir.Value, mask: Lanes | None) -> None:
        left = [A.load(A.along(_plus(C, i, r), k), L, mask) for r in range(sums.height)]
        for c in range(sums.width):
            right = B.load(B.along(_plus(C, j, c), k), L, mask)
            for r in range(sums.height):
                sums.add(r, c, left[r] * right)

    shapes = [(h, width) for width, most in enumerate(MOST_DOT_ROWS) for h in range(1, most + 1)]
    for height, width in _cases(builder, (rows, columns), shapes):
        sums = _Sums(C, height, width)
        with cgutils.for_range_slice(builder, as_index(0), whole, as_index(L)) as (k, _):
            add_products(sums, k, None)
        with builder.if_then(builder.icmp_signed(">", left_over, as_index(0))):
            add_products(sums, whole, first_lanes(builder, left_over, L))
        for r in range(height):
            row = [sums.get(r, c) for c in range(width)]
            C.store(C.along(_plus(C, i, r), j), _four_totals(row) if row[1:] else row[0].fold(1))


class _Sums:
    """A grid of running sums, which LLVM keeps in registers."""

    def __init__(self, like: Memory, height: int, width: int) -> None:
        self.builder, self.height, self.width = like.builder, height, width
        zero = ir.Constant(ir.VectorType(like.element, like.lanes), None)
        self.slots = [cgutils.alloca_once_value(like.builder, zero) for _ in range(height * width)]

    def get(self, row: int, column: int) -> Lanes:
        return Lanes(self.builder, self.builder.load(self.slots[row * self.width + column]))

    def add(self, row: int, column: int, more: Lanes) -> None:
        added = self.get(row, column) + more
        self.builder.store(added.value, self.slots[row * self.width + column])


def _plus(memory: Memory, index: ir.Value, offset: int) -> ir.Value:
    return memory.builder.add(index, as_index(offset))


def _cases(builder: ir.IRBuilder, values: tuple, cases: list) -> Iterator[tuple[int, ...]]:
    """A switch: what the loop body emits for a case runs when `values`, each below 16, equal it."""
    key = as_index(0)
    for value in values:
        key = builder.add(builder.mul(key, as_index(16)), value)
    end = builder.append_basic_block()
    switch = builder.switch(key, end)
    for case in cases:
        builder.position_at_end(builder.append_basic_block())
        switch.add_case(as_index(int("".join(f"{part:x}" for part in case), 16)), builder.block)
        yield case
        builder.branch(end)
    builder.position_at_end(end)


def _four_totals(vectors: list[Lanes]) -> Lanes:
    """The sums of four vectors' lanes, as one vector of four."""
    if len(vectors[0]) < 4:
        vectors = [vector.pick(range(4), vector.like(0)) for vector in vectors]
    a, b, c, d = vectors
    return _pair_sums(_pair_sums(a, b, 1), _pair_sums(c, d, 1), 2).fold(4)


def _pair_sums(a: Lanes, b: Lanes, run: int) -> Lanes:
    """Add neighbouring runs of lanes, and interleave the sums of `a` with those of `b`."""
    L = len(a)
    first = [lane - lane % (2 * run) + lane % run + L * (lane // run % 2) for lane in range(L)]
    return a.pick(first, b) + a.pick([lane + run for lane in first], b)
