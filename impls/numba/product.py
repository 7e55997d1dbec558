"""Matrix products on blocks that are in cache. Rows of B and C must be contiguous."""

from numba import types
from numba.core import cgutils

from impls import Array
from impls.numba.compiler import block, inlined
from impls.numba.memory import Memory
from impls.numba.tiles import MOST_DOT_ROWS, MOST_VECTORS, dot_tile, product_tile
from impls.numba.vector import lanes, primitive

# The piece of B that every strip of A meets in turn; it must stay in the second-level cache.
PIECE_ROWS = 128
PIECE_VECTORS = 48


@inlined
def _even_share(left: int, most: int) -> int:
    """At most `most` of what is left, and not so much that a thin, slow tile remains."""
    return left if left <= most else (left + 1) // 2 if left < 2 * most else most


@block
def multiply(C: Array, A: Array, B: Array, accumulate: bool, skip_zeros: bool) -> None:
    """C = A B, or C += A B. Skipping the zeros of A is right only when B is finite."""
    (M, K), L = A.shape, lanes(C)
    all_vectors = (C.shape[1] + L - 1) // L
    terms = _room_for_terms(A)
    for first_term in range(0, K, PIECE_ROWS):
        count = last = min(PIECE_ROWS, K - first_term)
        add = accumulate or first_term > 0
        for k in range(count):
            terms[k] = first_term + k
        for first_vector in range(0, all_vectors, PIECE_VECTORS):
            end = min(first_vector + PIECE_VECTORS, all_vectors)
            i = 0
            while i < M:
                rows = 4 if M - i >= 4 else min(M - i, 2)
                if skip_zeros:
                    count = _nonzero_columns(A, i, rows, first_term, first_term + last, terms)
                v = first_vector
                while v < end and (count or not add):
                    vectors = _even_share(end - v, MOST_VECTORS[rows])
                    product_tile(C, A, B, i, v * L, rows, vectors, terms, count, add)
                    v += vectors
                i += rows


@block
def multiply_transposed(C: Array, A: Array, B: Array) -> None:
    """C = A Bᵀ, as dot products along the contiguous rows of A and B."""
    j = 0
    while j < len(B):
        columns = 4 if len(B) - j >= 4 else 1
        i = 0
        while i < len(A):
            rows = _even_share(len(A) - i, MOST_DOT_ROWS[columns])
            dot_tile(C, A, B, i, j, rows, columns)
            i += rows
        j += columns


@inlined
def _nonzero_columns(A: Array, i: int, rows: int, start: int, stop: int, found: Array) -> int:
    """List the columns in which any of these rows is not zero, without a branch on the data."""
    count = 0
    for k in range(start, stop):
        found[count] = k
        count += _any_nonzero(A, i, rows, k)
    return count


@primitive(lambda *_: types.intp)
def _any_nonzero(A: Memory, i, rows, k):
    from llvmlite import ir

    b = A.builder
    last = b.sub(rows, rows.type(1))
    bits = None
    for r in range(4):
        p = A.address(b.add(i, b.and_(last, rows.type(r))), k)
        v = b.load(b.bitcast(p, ir.IntType(32 if A.element == ir.FloatType() else 64).as_pointer()))
        bits = v if bits is None else b.or_(bits, v)
    return b.zext(b.icmp_unsigned("!=", bits, bits.type(0)), rows.type)


@primitive(lambda _: types.CPointer(types.intp))
def _room_for_terms(near: Memory) -> object:
    return cgutils.alloca_once(near.builder, cgutils.intp_t, size=PIECE_ROWS)
