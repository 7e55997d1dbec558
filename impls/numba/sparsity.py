"""Skipping the zeros of the data, such as the background of an image."""

import math

from llvmlite import ir
from numba import types
from numba.core import cgutils

from impls import Array
from impls.numba.compiler import block, inlined
from impls.numba.lanes import INT32, Lanes, call_llvm, four_totals
from impls.numba.layout import is_row_major
from impls.numba.memory import Memory, as_index, least, plus
from impls.numba.vector import fill, lanes, load_part, primitive, total

PROBES = 128


@block
def mostly_zero(X: Array) -> bool:
    """A guess from a few scattered elements. A wrong one costs time, never accuracy."""
    N, D = X.shape
    zeros = 0
    for probe in range(PROBES):
        zeros += X[probe % 4 * N // 4, probe * D // PROBES] == 0
    return zeros > 0.6 * PROBES


@block
def all_finite(matrix: Array) -> bool:
    """0 · NaN and 0 · ∞ are NaN, so zeros that meet them must not be skipped."""
    poison = fill(load_part(matrix, 0, 0), 0)
    for i in range(len(matrix)):
        row = load_part(matrix, i, 0)
        for j in range(lanes(matrix), matrix.shape[1], lanes(matrix)):
            row += load_part(matrix, i, j)
        poison += row * 0
    return math.isfinite(total(poison))


@inlined
def list_nonzero_columns(A: Array, i: int, rows: int, start: int, stop: int, found: Array) -> int:
    """Put in `found` the columns where A[i : i + rows] is not all zero, and count them.

    It looks at four columns at a time without a branch on the data, and may keep a few zero ones.
    """
    count = 0
    for k in range(start, stop, 4):
        kept = 15 >> max(k + 4 - stop, 0)
        if rows == 4 and is_row_major(A.T):
            kept &= _along_columns(A, i, k, stop - 1)
        elif kept == 15 and is_row_major(A):
            kept = _along_rows(A, i, rows, k)
        count += _append(A, found, count, k, kept)
    return count


@primitive(lambda *_: types.intp)
def _along_rows(A: Memory, i: ir.Value, rows: ir.Value, k: ir.Value) -> ir.Value:
    last = plus(A, A.builder.add(i, rows), -1)
    a, b, c, d = (abs(A.load(A.along(least(A, plus(A, i, r), last), k), 4)) for r in range(4))
    return _nonzero_bits((a + b) + (c + d))


@primitive(lambda *_: types.intp)
def _along_columns(A: Memory, i: ir.Value, k: ir.Value, last: ir.Value) -> ir.Value:
    columns = [abs(A.load(A.address(i, least(A, plus(A, k, c), last)), 4)) for c in range(4)]
    return _nonzero_bits(four_totals(columns))


def _nonzero_bits(four: Lanes) -> ir.Value:
    nonzero = four.builder.fcmp_unordered("!=", four.value, four.like(0).value)  # NaN is kept
    return four.builder.zext(four.builder.bitcast(nonzero, ir.IntType(4)), cgutils.intp_t)


@primitive(lambda *_: types.intp)
def _append(near: Memory, found: ir.Value, at: ir.Value, k: ir.Value, bits: ir.Value) -> ir.Value:
    """Write k plus the places of the set bits, from a table, and return how many there are."""
    builder, four = near.builder, ir.VectorType(INT32, 4)
    places = [sorted(range(4), key=lambda place: not row >> place & 1) for row in range(16)]
    rows = ir.Constant(ir.ArrayType(four, 16), [ir.Constant(four, row) for row in places])
    table = cgutils.global_constant(builder, builder.module.get_unique_name("places"), rows)
    offsets = builder.load(builder.gep(table, [as_index(0), bits]))
    columns = builder.add(offsets, Lanes.splat(builder, builder.trunc(k, INT32), 4).value)
    builder.store(columns, builder.bitcast(builder.gep(found, [at]), four.as_pointer()), align=4)
    return call_llvm(builder, f"llvm.ctpop.{bits.type}", bits.type, [bits])
