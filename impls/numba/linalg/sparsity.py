"""Skipping the zeros of the data, such as the background of an image."""

import math

from llvmlite import ir
from numba import types
from numba.core import cgutils

from impls import Array
from impls.numba.compiler.decorators import jit_noalloc
from impls.numba.linalg.layout import is_row_major
from impls.numba.simd.lanes import Lanes
from impls.numba.simd.memory import Memory, as_index
from impls.numba.simd.vector import fill, lanes, load_part, load_to_end, nothing, primitive, total

TERMS = 64  # the bits of a mark
ABREAST = 32  # rows marked at once, where they lie side by side
PROBES = 128


@jit_noalloc
def mostly_zero(X: Array) -> bool:
    """A guess from a few scattered elements. A wrong one costs time, never accuracy."""
    N, D = X.shape
    zeros = 0
    for probe in range(PROBES):
        zeros += X[probe % 4 * N // 4, probe * D // PROBES] == 0
    return zeros > 0.6 * PROBES


@jit_noalloc
def all_finite(matrix: Array) -> bool:
    """0 · NaN and 0 · ∞ are NaN, so zeros that meet them must not be skipped."""
    poison = fill(load_part(matrix, 0, 0), 0)
    for i in range(len(matrix)):
        row = load_part(matrix, i, 0)
        for j in range(lanes(matrix), matrix.shape[1], lanes(matrix)):
            row += load_part(matrix, i, j)
        poison += row * 0
    return math.isfinite(total(poison))


@jit_noalloc
def mark_nonzeros(A: Array, marks: Array) -> None:
    """Bit k of marks[i] becomes whether A[i, k] is not 0. `marks` holds whole `ABREAST`s."""
    if is_row_major(A):
        for i in range(len(A)):
            marks[i] = _along_row(A, i)
    else:
        for i in range(0, len(A), ABREAST):
            _across_rows(A.T, i, marks)


@primitive(lambda *_: types.intp)
def _along_row(A: Memory, i: ir.Value) -> ir.Value:
    nonzero = _is_nonzero(load_to_end(A, [(i, as_index(0))], TERMS))
    return A.builder.bitcast(nonzero.value, ir.IntType(TERMS))


@primitive(nothing)
def _across_rows(At: Memory, i: ir.Value, marks: Memory) -> None:
    builder, zero = At.builder, ir.Constant(ir.VectorType(ir.IntType(TERMS), ABREAST), None)
    found = cgutils.alloca_once_value(builder, zero)
    with cgutils.for_range(builder, At.shape[0]) as loop:
        nonzero = _is_nonzero(load_to_end(At, [(loop.index, i)], ABREAST))
        bit = Lanes.splat(builder, builder.shl(as_index(1), loop.index), ABREAST)
        before = Lanes(builder, builder.load(found))
        builder.store(before.emit("or_", before, bit).where(nonzero, before).value, found)
    marks.store(marks.along(i), Lanes(builder, builder.load(found)))


def _is_nonzero(x: Lanes) -> Lanes:
    return Lanes(x.builder, x.builder.fcmp_unordered("!=", x.value, x.like(0).value))  # NaN too
