"""The matrix product, for blocks that are in cache."""

from llvmlite import ir
from numba import types

from impls import Array
from impls.numba.compiler.decorators import compile_once, inlined, jit_noalloc
from impls.numba.linalg.layout import address_of, from_boundary, is_row_major, on_stack, view
from impls.numba.linalg.sparsity import TERMS, mark_nonzeros
from impls.numba.linalg.tiles import MOST_ROWS, MOST_VECTORS, dot_tiles, outer_tiles
from impls.numba.linalg.transpose import copy
from impls.numba.simd.lanes import VECTOR_BYTES
from impls.numba.simd.memory import Memory
from impls.numba.simd.vector import lanes, primitive

BAND = 256  # rows of A at a time
FIRST_LEVEL = 24_576  # bytes that are sure to stay in that cache
DEPTH = min(FIRST_LEVEL // (MOST_VECTORS[4] * VECTOR_BYTES), 192)  # rows of B at a time

# How to multiply: flags to add up.
SET = 0
ADD = 1  # C += A B
SKIP_ZEROS = 2  # of A; right only when B is finite


@jit_noalloc
def multiply(C: Array, A: Array, B: Array, how: int, cursor: Array) -> None:
    """C = A B, each row-major or column-major, so long as A or B is laid out like C.

    Rows may run backward, and if B and C are row-major, A may have any strides.
    It advances a `cursor` of `lookahead`.
    """
    _multiply(C, A, B, how, 0, cursor)


@jit_noalloc
def multiply_onto(C: Array, start: Array, A: Array, B: Array, how: int, cursor: Array) -> None:
    """The same, but `ADD` means C = start + A B, where `start` has the strides of C."""
    _multiply(C, A, B, how, address_of(start, 0) - address_of(C, 0), cursor)


@jit_noalloc
def is_narrow(A: Array, B: Array) -> bool:
    """A narrow B wastes lanes. Dot products waste none, but each ends in a slow total."""
    (K, N), L = B.shape, lanes(B)
    break_even = (1.35 if N <= L else 1.6) * L  # columns, as measured for one vector and for two
    return is_row_major(A) and len(A) >= 6 and N <= 2 * L and K * break_even > N * (K + 5 * L)


@jit_noalloc
def add_narrow_product(C: Array, A: Array, B: Array, cursor: Array) -> None:
    """C += A B by dot products, with as much of B transposed at a time as the scratch holds."""
    (K, N), stop, scratch = B.shape, 0, from_boundary(_scratch_for_piece(B))
    most = (len(scratch) // lanes(B) // N) * lanes(B)
    while stop < K:
        first = stop
        stop += _even_share(K - first, most)
        transposed = view(scratch, 0, stop - first, N, 1, most)
        copy(transposed, B[first:stop])
        _multiply(C, A[:, first:stop], transposed, ADD, 0, cursor)


@compile_once
@jit_noalloc
def _multiply(C: Array, A: Array, B: Array, how: int, onto: int, cursor: Array) -> None:
    if not is_row_major(C) or (C.shape[1] == 1 and is_row_major(C.T) and is_row_major(B.T)):
        C, A, B, how = C.T, B.T, A.T, how & ADD
    add, sparse = how & ADD != 0, how & SKIP_ZEROS != 0
    if is_row_major(A) and is_row_major(B.T) and (C.shape[1] == 1 or not is_row_major(B)):
        _by_dot_products(C, A, B.T, add, onto, cursor)
        return
    (M, K), stop = A.shape, 0
    while stop < K:
        first = stop
        stop += min(TERMS, K - first) if sparse else _even_share(K - first, DEPTH)
        for top in range(0, M, BAND):
            band = A[top : top + BAND, first:stop]
            _by_outer_products(C[top:], band, B[first:stop], sparse, add, onto, cursor)
        add, onto = True, 0


@inlined
def _by_outer_products(
    C: Array, A: Array, B: Array, sparse: bool, add: bool, onto: int, cursor: Array
) -> None:
    """A piece of B, one tile wide, stays in the first-level cache while strips of A meet it."""
    (M, K), L, marks = A.shape, lanes(C), _scratch_for_marks(A)[: BAND * sparse]
    if sparse:
        mark_nonzeros(A, marks)
    all_vectors, v, scratch = (C.shape[1] + L - 1) // L, 0, from_boundary(_scratch_for_piece(B))
    # A strip skips only what is 0 in all its rows, and one vector needs 8 to fill the pipelines.
    height = 1 if sparse else _height(M, 8 if all_vectors == 1 else 4)
    while v < all_vectors:
        vectors, i = _even_share(all_vectors - v, MOST_VECTORS[height]), 0
        piece = B[:, v * L : (v + vectors) * L]
        if not sparse and _repays_packing(B, M):
            packed = view(scratch, 0, K, piece.shape[1], MOST_VECTORS[4] * L, 1)
            copy(packed, piece)
            piece = packed
        while i < M:
            rows = _height(M - i, height)
            end = M if rows < 4 else M - ((M - i) & (rows - 1))
            outer_tiles(C[:, v * L :], A, piece, i, end, rows, vectors, marks, add, onto, cursor)
            i = end
        v += vectors


@inlined
def _height(rows: int, most: int) -> int:
    return most if rows >= most else min(rows, 4)


@inlined
def _repays_packing(B: Array, uses: int) -> bool:
    """Rows a multiple of 1 KB apart crowd a few cache sets, and unaligned loads count twice."""
    if B.strides[0] % 1024 == 0:
        return uses >= 48
    unaligned = (address_of(B, 0) | B.strides[0]) % VECTOR_BYTES != 0
    return unaligned and uses >= 96 and B.shape[1] > 8 * lanes(B)


@inlined
def _by_dot_products(C: Array, A: Array, Bt: Array, add: bool, onto: int, cursor: Array) -> None:
    """Likewise a piece of Bt."""
    fitting, j = FIRST_LEVEL // (A.shape[1] * A.itemsize), 0
    while j < len(Bt):
        columns = 4 if len(Bt) - j >= 4 else 1
        end, i = j + (min(max(fitting, 4), len(Bt) - j) & -columns), 0
        while i < len(A):
            rows = _even_share(len(A) - i, MOST_ROWS)
            dot_tiles(C, A, Bt, i, j, end, rows, columns, add, onto, cursor)
            i += rows
        j = end


@jit_noalloc
def _even_share(left: int, most: int) -> int:
    """At most `most` of what is left, and not so much that a thin, slow tile remains."""
    if left <= most or left >= 3 * most:
        return min(left, most)
    return (left + 1) // 2 if left <= 2 * most else (left + 2) // 3


@primitive(lambda _: types.intp[::1])
def _scratch_for_marks(near: Memory) -> ir.Value:
    return on_stack(near, types.intp, BAND)


@primitive(lambda B: B.dtype[::1])
def _scratch_for_piece(B: Memory) -> ir.Value:
    return on_stack(B, B.kind.dtype, (DEPTH * MOST_VECTORS[4] + 1) * B.lanes)
