"""Row-major and column-major blocks.

In a column-major block each lane holds one sample, so narrow data wastes no lanes.
"""

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from impls import Array
from impls.numba.compiler import block, inlined
from impls.numba.lanes import VECTOR_BYTES
from impls.numba.memory import Memory, as_index
from impls.numba.vector import fill, lanes, load, load_part, nothing, primitive, store

Span = tuple[int, int]  # of memory: an address and a number of bytes

WORTH_ALIGNING = 16_384  # bytes


def aligned_like(array: Array, pad_rows: bool = False) -> Array:
    """An empty array on a vector boundary. NumPy's often are not, which costs a product 15%."""
    if array.nbytes < WORTH_ALIGNING:
        return np.empty(array.shape, array.dtype)
    *rows, width = array.shape
    padding = -width % (VECTOR_BYTES // array.itemsize) if pad_rows and width > 32 else 0
    raw = np.empty(array.nbytes // width * (width + padding) + VECTOR_BYTES, np.uint8)
    offset = -raw.__array_interface__["data"][0] % VECTOR_BYTES
    return np.ndarray((*rows, width + padding), array.dtype, raw, offset)[..., :width]


def aligned_copy(array: Array, pad_rows: bool = False) -> Array:
    if array.nbytes < WORTH_ALIGNING:
        return array.copy()
    copied = aligned_like(array, pad_rows)
    copied[...] = array
    return copied


@inlined
def padded(count: int, like: Array) -> int:
    """Rounded up to whole vectors, and past strides that would crowd a few cache sets."""
    vectors = (count + lanes(like) - 1) // lanes(like)
    return (vectors + (vectors % 16 == 0)) * lanes(like)


@inlined
def scratch(rows: int, columns: int, like: Array) -> Array:
    """Zeros whose rows hold whole vectors."""
    room = uncleared(rows, columns, like)
    room.reshape(-1)[:] = 0
    return room


@inlined
def uncleared(rows: int, columns: int, like: Array) -> Array:
    """Rows of whole, aligned vectors. Numba aligns to 32 bytes, and a wider load would split."""
    width = padded(columns, like)
    raw = np.empty(rows * width + lanes(like), like.dtype)
    skip = -address_of(raw, 0) % VECTOR_BYTES // like.itemsize
    return raw[skip : skip + rows * width].reshape(rows, width)


@inlined
def is_row_major(matrix: Array) -> bool:
    return matrix.strides[1] == matrix.itemsize or matrix.shape[1] == 1


@inlined
def matrix_in(room: Array, slot: int, rows: int, columns: int, column_major: bool) -> Array:
    """A matrix laid over `room[slot]`, padded along its contiguous axis."""
    if column_major or columns == 1:
        row_step, column_step = 1, padded(rows, room)
    else:
        row_step, column_step = padded(columns, room), 1
    return view(room, slot, rows, columns, row_step, column_step)


@primitive(lambda array, *_: types.Array(array.dtype, 2, "A"))
def view(array: Memory, row: ir.Value, *shape_and_steps: ir.Value) -> ir.Value:
    """A matrix from `array[row]` on, with any steps.

    It counts no reference, so it is valid only while its caller will still use `array`.
    """
    builder, (rows, columns, *steps) = array.builder, shape_and_steps
    matrix = array.context.make_array(array.kind.copy(ndim=2, layout="A"))(array.context, builder)
    strides = [builder.mul(step, as_index(array.itemsize)) for step in steps]
    array.context.populate_array(
        matrix,
        data=array.address(row),
        shape=cgutils.pack_array(builder, [rows, columns]),
        strides=cgutils.pack_array(builder, strides),
        itemsize=as_index(array.itemsize),
        meminfo=None,
    )
    return matrix._getvalue()


@primitive(lambda *_: types.intp)
def address_of(array: Memory, row: ir.Value) -> ir.Value:
    return array.builder.ptrtoint(array.address(row), cgutils.intp_t)


@block
def copy(target: Array, source: Array) -> None:
    """target[:] = source, in any layouts. It walks the rows in order, for a long array's sake."""
    (rows, columns), L = source.shape, lanes(source)
    turning = is_row_major(target) != is_row_major(source)
    if turning and rows >= 4 and columns >= 4:
        # The last tile of each side overlaps its neighbour rather than crossing the edge.
        for i in range(0, rows, 4):
            i = min(i, rows - 4)
            if is_row_major(source):
                for j in range(0, columns, 4):
                    _transpose_tile(target.T, source, i, min(j, columns - 4))
            else:
                for j in range(0, columns, 4):
                    _transpose_tile(target, source.T, min(j, columns - 4), i)
    elif not turning and is_row_major(source) and columns >= L:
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


@block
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


@primitive(nothing)
def _transpose_tile(target: Memory, source: Memory, i: ir.Value, j: ir.Value) -> None:
    """target[j : j + 4, i : i + 4] = source[i : i + 4, j : j + 4]ᵀ."""
    add = source.builder.add
    a, b, c, d = (source.load(source.along(add(i, as_index(r)), j), 4) for r in range(4))
    even, odd, low, high = (0, 4, 2, 6), (1, 5, 3, 7), (0, 1, 4, 5), (2, 3, 6, 7)
    for column, (half, pairs) in enumerate([(low, even), (low, odd), (high, even), (high, odd)]):
        turned = a.pick(pairs, b).pick(half, c.pick(pairs, d))
        target.store(target.along(add(j, as_index(column)), i), turned)
