"""Transposing a block puts one sample in each lane, whatever the number of features."""

from llvmlite import ir

from impls import Array
from impls.numba.compiler import block
from impls.numba.memory import Memory, as_index
from impls.numba.vector import nothing, primitive


@block
def transpose(target: Array, source: Array, rows: int, columns: int) -> None:
    """target[:columns, :rows] = source[:rows, :columns]ᵀ."""
    if rows >= 4 and columns >= 4:
        # The last tile of each side overlaps its neighbour rather than crossing the edge.
        # Walking the shorter side first keeps a long array's accesses in order.
        for outer in range(0, max(rows, columns), 4):
            for inner in range(0, min(rows, columns), 4):
                i, j = (outer, inner) if rows >= columns else (inner, outer)
                _transpose_tile(target, source, min(i, rows - 4), min(j, columns - 4))
    elif rows < columns:
        for i in range(rows):
            for j in range(columns):
                target[j, i] = source[i, j]
    else:
        for j in range(columns):
            for i in range(rows):
                target[j, i] = source[i, j]


@primitive(nothing)
def _transpose_tile(target: Memory, source: Memory, i: ir.Value, j: ir.Value) -> None:
    add = source.builder.add
    a, b, c, d = (source.load(source.along(add(i, as_index(r)), j), 4) for r in range(4))
    even, odd, low, high = (0, 4, 2, 6), (1, 5, 3, 7), (0, 1, 4, 5), (2, 3, 6, 7)
    for column, (half, pairs) in enumerate([(low, even), (low, odd), (high, even), (high, odd)]):
        turned = a.pick(pairs, b).pick(half, c.pick(pairs, d))
        target.store(target.along(add(j, as_index(column)), i), turned)
