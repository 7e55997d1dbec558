"""Copies between row-major and column-major blocks, transposed in registers."""

from llvmlite import ir

from impls import Array, Function
from impls.numba.compiler.decorators import compile_once, inlined, jit_noalloc
from impls.numba.linalg.layout import is_row_major
from impls.numba.simd.lanes import joined, swap_runs
from impls.numba.simd.memory import Memory
from impls.numba.simd.vector import lanes, load, nothing, primitive, store


@compile_once
@jit_noalloc
def copy(target: Array, source: Array) -> None:
    """target[:] = source, in any layouts."""
    if source.strides[0] == target.strides[0] == source.itemsize:  # column-major, or one column
        target, source = target.T, source.T
    (rows, columns), L = source.shape, lanes(source)
    transposing, to_columns = is_row_major(target) != is_row_major(source), is_row_major(source)
    by_rows, by_columns = (source, target.T) if to_columns else (target, source.T)
    packed = by_rows.strides[0] == columns * source.itemsize
    if transposing and min(rows, columns) >= 4:
        into, out_of = (by_columns, by_rows) if to_columns else (by_rows, by_columns)
        if min(rows, columns, L) >= 8:
            _transpose_8(into, out_of)
        else:
            _transpose_4(into, out_of)
    elif transposing and packed and rows >= L and columns in (2, 3):
        for i in range(0, rows, L):
            _transpose_narrow(by_rows, by_columns, min(i, rows - L), columns, to_columns)
    elif not transposing and is_row_major(source) and columns >= L:
        for i in range(rows):
            for j in range(0, columns, L):
                store(target, i, min(j, columns - L), load(source, i, min(j, columns - L)))
    elif rows < columns:
        for i in range(rows):
            for j in range(columns):
                target[i, j] = source[i, j]
    else:
        for j in range(columns):
            for i in range(rows):
                target[i, j] = source[i, j]


def _square(side: int) -> Function:
    @primitive(nothing)
    def square(target: Memory, source: Memory, i: ir.Value, j: ir.Value) -> None:
        """target[j : j + side, i : i + side] = source[i : i + side, j : j + side]ᵀ."""
        # Loading halves of rows does the first round of swaps, the slowest.
        half, starts = side // 2, source.rows_from(i, j, side)
        tile = [
            joined([source.load(source.after(at, first), half) for at in starts[r::half]])
            for first in (0, half)
            for r in range(half)
        ]
        for run in (1, 2)[: half.bit_length() - 1]:
            for r in (r for r in range(side) if not r & run):
                tile[r], tile[r + run] = swap_runs(tile[r], tile[r + run], run)
        for at, column in zip(target.rows_from(j, i, side), tile, strict=True):
            target.store(at, column)

    def transpose(target: Array, source: Array) -> None:
        """The last square of each side overlaps its neighbour rather than crossing the edge."""
        rows, columns = source.shape
        if rows > columns:
            for j in range(0, columns, side):
                for i in range(0, rows, side):
                    square(target, source, min(i, rows - side), min(j, columns - side))
        else:
            for i in range(0, rows, side):
                for j in range(0, columns, side):
                    square(target, source, min(i, rows - side), min(j, columns - side))

    return inlined(transpose)


def _narrow(width: int, to_columns: bool) -> Function:
    @primitive(nothing)
    def transpose(by_rows: Memory, by_columns: Memory, i: ir.Value) -> None:
        """A vector's worth of rows from i on, which lie end to end, to or from their columns."""
        L = by_rows.lanes
        rows = [by_rows.after(by_rows.address(i), v * L) for v in range(width)]
        columns = [by_columns.along(c, i) for c in range(width)]
        order = [n * width + c for c in range(width) for n in range(L)]
        if not to_columns:
            rows, columns, order = columns, rows, sorted(order, key=order.__getitem__)
        tile = joined([by_rows.load(place, L) for place in rows])
        for v, place in enumerate(columns):
            by_rows.store(place, tile.pick(order[v * L : (v + 1) * L]))

    return transpose


_transpose_4, _transpose_8 = _square(4), _square(8)
_split_2, _split_3, _merge_2, _merge_3 = (_narrow(w, to) for to in (True, False) for w in (2, 3))


@inlined
def _transpose_narrow(
    by_rows: Array, by_columns: Array, i: int, width: int, to_columns: bool
) -> None:
    if to_columns:
        _split_2(by_rows, by_columns, i) if width == 2 else _split_3(by_rows, by_columns, i)
    else:
        _merge_2(by_rows, by_columns, i) if width == 2 else _merge_3(by_rows, by_columns, i)
