"""The matrix product, for blocks that are in cache."""

from llvmlite import ir
from numba import types
from numba.core import cgutils

from impls import Array
from impls.numba.compiler import apart, block, inlined
from impls.numba.lanes import INT32
from impls.numba.layout import Span, address_of, is_row_major
from impls.numba.memory import Memory
from impls.numba.sparsity import list_nonzero_columns
from impls.numba.tiles import MOST_ROWS, MOST_VECTORS, dot_tile, outer_tile
from impls.numba.vector import lanes, primitive

# The piece of B that every strip of A meets in turn; it must stay in the second-level cache.
PIECE_ROWS = 128
PIECE_VECTORS = 12
SPARSE_PIECE_VECTORS = 48  # wider, since each piece scans A for zeros again

# How to multiply: flags to add up.
SET = 0
ADD = 1  # C += A B
SKIP_ZEROS = 2  # of A; right only when B is finite

NOTHING = (0, 0)  # to prefetch


@apart
@block
def multiply(C: Array, A: Array, B: Array, how: int, upcoming: Span) -> None:
    """C = A B, each row-major or column-major, so long as A or B is laid out like C.

    `upcoming` is prefetched bit by bit, so that memory delivers it while the arithmetic runs.
    """
    if not is_row_major(C) or (C.shape[1] == 1 and is_row_major(C.T) and is_row_major(B.T)):
        C, A, B, how = C.T, B.T, A.T, how & ADD
    if is_row_major(A) and is_row_major(B.T) and (C.shape[1] == 1 or not is_row_major(B)):
        _by_dot_products(C, A, B.T, how & ADD, upcoming)
    else:
        _by_outer_products(C, A, B, how, upcoming)


@inlined
def _by_outer_products(C: Array, A: Array, B: Array, how: int, upcoming: Span) -> None:
    (M, K), L = A.shape, lanes(C)
    all_vectors = (C.shape[1] + L - 1) // L
    terms, widest = _room_for_terms(A), SPARSE_PIECE_VECTORS if how & SKIP_ZEROS else PIECE_VECTORS
    fetch, rate = _prefetching(C, upcoming, M * K * all_vectors)
    for first in range(0, K, PIECE_ROWS):
        stop = min(first + PIECE_ROWS, K)
        count = stop - first
        add = how & ADD != 0 or first > 0
        for k in range(count):
            terms[k] = first + k
        end = 0
        while end < all_vectors:
            first_vector, end = end, end + _even_share(all_vectors - end, widest)
            i = 0
            while i < M:
                rows = 4 if M - i >= 4 else min(M - i, 2)
                if how & SKIP_ZEROS:
                    count = list_nonzero_columns(A, i, rows, first, stop, terms)
                v = first_vector
                while v < end and (count or not add):
                    vectors = _even_share(end - v, MOST_VECTORS[rows])
                    pace = int(rate * rows * vectors)
                    outer_tile(C, A, B, i, v * L, rows, vectors, terms, count, add, fetch, pace)
                    fetch += pace * count
                    v += vectors
                i += rows


@inlined
def _by_dot_products(C: Array, A: Array, Bt: Array, how: int, upcoming: Span) -> None:
    turns = A.shape[1] // lanes(A)
    fetch, rate = _prefetching(C, upcoming, len(A) * len(Bt) * turns)
    j = 0
    while j < len(Bt):
        columns = 4 if len(Bt) - j >= 4 else 1
        i = 0
        while i < len(A):
            rows = _even_share(len(A) - i, MOST_ROWS[columns])
            pace = int(rate * rows * columns)
            dot_tile(C, A, Bt, i, j, rows, columns, how == ADD, fetch, pace)
            fetch += pace * turns
            i += rows
        j += columns


@inlined
def _prefetching(C: Array, upcoming: Span, products: int) -> tuple[int, float]:
    """Where to start, and bytes per vector product. With nothing to fetch, an address at hand."""
    start, size = upcoming
    return (start, size / max(products, 1)) if size else (address_of(C, 0), 0.0)


@inlined
def _even_share(left: int, most: int) -> int:
    """At most `most` of what is left, and not so much that a thin, slow tile remains."""
    if left <= most or left >= 3 * most:
        return min(left, most)
    return (left + 1) // 2 if left <= 2 * most else (left + 2) // 3


@primitive(lambda _: types.CPointer(types.int32))
def _room_for_terms(near: Memory) -> ir.Value:
    return cgutils.alloca_once(near.builder, INT32, size=PIECE_ROWS)
