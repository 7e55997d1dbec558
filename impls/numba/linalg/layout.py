"""Row-major and column-major blocks.

In a column-major block each lane holds one sample, so narrow data wastes no lanes.
"""

from collections.abc import Sequence

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import register_jitable

from impls import Array
from impls.numba.compiler.decorators import inlined, jit, jit_noalloc
from impls.numba.simd.lanes import VECTOR_BYTES
from impls.numba.simd.memory import Memory, array_at, as_index
from impls.numba.simd.vector import fill, lanes, load_part, primitive, store


@register_jitable(inline="always")
def padded(count: int, L: int) -> int:
    """Rounded up to whole vectors of L, and past strides that would crowd a few cache sets."""
    vectors = (count + L - 1) // L
    return (vectors + (vectors % 16 == 0)) * L


@jit
def scratch(rows: int, columns: int, like: Array) -> Array:
    """Zeros whose rows hold whole vectors."""
    zeros = uncleared(rows, columns, like)
    zeros.fill(0)
    return zeros


@jit
def uncleared(rows: int, columns: int, like: Array) -> Array:
    """Rows of whole, aligned vectors."""
    width = padded(columns, lanes(like))
    raw = np.empty(rows * width + lanes(like), like.dtype)
    return from_boundary(raw)[: rows * width].reshape(rows, width)


@inlined
def from_boundary(vector: Array) -> Array:
    """Less the elements before its first vector boundary, since a load across one is slow."""
    return vector[-address_of(vector, 0) % VECTOR_BYTES // vector.itemsize :]


@inlined
def is_row_major(matrix: Array) -> bool:
    return matrix.strides[1] == matrix.itemsize or matrix.shape[1] == 1


@jit
def matrix_in(slots: Array, slot: int, rows: int, columns: int, column_major: bool) -> Array:
    """A matrix laid over `slots[slot]`, padded along its contiguous axis."""
    if column_major or columns == 1:
        row_step, column_step = 1, padded(rows, lanes(slots))
    else:
        row_step, column_step = padded(columns, lanes(slots)), 1
    return view(slots, slot, rows, columns, row_step, column_step)


@primitive(lambda array, *_: types.Array(array.dtype, 2, "A"))
def view(array: Memory, row: ir.Value, *shape_and_steps: ir.Value) -> ir.Value:
    """A matrix from `array[row]` on, with any steps.

    It counts no reference, so it is valid only while its caller will still use `array`.
    """
    builder, (rows, columns, *steps) = array.builder, shape_and_steps
    kind, data = array.kind.copy(ndim=2, layout="A"), array.address(row)
    strides = [builder.mul(step, as_index(array.itemsize)) for step in steps]
    return array_at(array.context, builder, kind, data, [rows, columns], strides)


def on_stack(
    near: Memory, dtype: types.Number, length: int, first: Sequence[ir.Value] = ()
) -> ir.Value:
    """An array in the frame of the function that is being compiled."""
    builder, size = near.builder, as_index(dtype.bitwidth // 8)
    data = cgutils.alloca_once(builder, near.context.get_data_type(dtype), size=length)
    for i, value in enumerate(first):
        builder.store(value, builder.gep(data, [as_index(i)]))
    return array_at(near.context, builder, dtype[::1], data, [as_index(length)], [size])


@primitive(lambda *_: types.intp)
def address_of(array: Memory, row: ir.Value) -> ir.Value:
    return array.builder.ptrtoint(array.address(row), cgutils.intp_t)


@jit_noalloc
def fill_rows(padded_matrix: Array, row: Array) -> None:
    """Set every row of a matrix from `matrix_in` to `row`."""
    (rows, columns), L = padded_matrix.shape, lanes(row)
    if padded_matrix.strides[1] != row.itemsize:
        for j in range(columns):
            for i in range(0, rows, L):
                store(padded_matrix.T, j, i, fill(load_part(row, 0), row[j]))
    else:
        for j in range(0, columns, L):
            part = load_part(row, j)
            for i in range(rows):
                store(padded_matrix, i, j, part)
