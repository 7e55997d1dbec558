"""A vector type for compiled code, as wide as the host's registers.

Vectors take + − * / with each other and with scalars, and keep their dtype. Plain loads and stores
touch a whole vector, so they are for padded scratch; `load_part` stops at the end of its row.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from impls import Function
from impls.numba.compiler.decorators import declare
from impls.numba.simd.lanes import INT32, VECTOR_BYTES, Lanes, four_totals, joined
from impls.numba.simd.memory import Memory, as_index, first_lanes, lane_count, least, plus

# Registers in a wide vector: enough independent sums to hide an addition's latency. A power of
# two, because LLVM breaks vectors of other lengths into scalars.
WIDE = 8
FEW = 16  # lanes, whatever the registers hold


class Vector(types.Type):
    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def primitive(result: Function) -> Callable[[Function], Function]:
    """Make a function of `Memory`, `Lanes` and LLVM scalars callable from compiled code."""

    def decorate(function: Function) -> Function:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> Any:
            def wrap(kind: types.Type, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    return Memory(context, builder, kind, value)
                return Lanes(builder, value) if isinstance(kind, Vector) else value

            returned = function(*map(wrap, signature.args, values, strict=True))
            if isinstance(returned, Lanes):
                return returned.value
            return context.get_dummy_value() if returned is None else returned

        declare(function, result, emit)
        return function

    return decorate


def elementwise(function: Function, as_name: Function | None = None) -> Function:
    """Make a function of `Lanes` callable from compiled code, on vectors and scalars."""

    def result(*kinds: types.Type) -> Vector | None:
        return next((kind for kind in kinds if isinstance(kind, Vector)), None)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        vector = signature.return_type

        def wrap(kind: types.Type, value: ir.Value) -> Lanes:
            if isinstance(kind, Vector):
                return Lanes(builder, value)
            scalar = context.cast(builder, value, kind, vector.dtype)
            return Lanes.splat(builder, scalar, vector.count)

        return function(*map(wrap, signature.args, values, strict=True)).value

    others = (types.Any,) * (len(inspect.signature(function).parameters) - 1)
    patterns = [(Vector, *others), *([(types.Number, Vector)] if len(others) == 1 else [])]
    declare(as_name or function, result, emit, *patterns)
    return function


for _name in ("add", "sub", "mul", "truediv"):
    elementwise(getattr(operator, _name))
    elementwise(getattr(operator, _name), as_name=getattr(operator, f"i{_name}"))
elementwise(operator.neg)
elementwise(operator.abs, as_name=abs)


def nothing(*_: types.Type) -> types.Type:
    return types.none


def _registers(count: int) -> Function:
    return lambda array, *_: Vector(array.dtype, count * lane_count(array.dtype))


@primitive(lambda array: types.intp)
def lanes(array: Memory) -> ir.Value:
    """How many of this array's numbers fit a register."""
    return array.shape[0].type(array.lanes)


@primitive(lambda vector: types.intp)
def width(vector: Lanes) -> ir.Value:
    return as_index(len(vector))


@primitive(_registers(1))
def load(array: Memory, *indices: ir.Value) -> Lanes:
    return array.load(array.along(*indices), array.lanes)


@primitive(_registers(4))
def load_four(array: Memory, *indices: ir.Value) -> Lanes:
    """For long formulas such as exp, whose steps wait on each other unless four run abreast."""
    return array.load(array.along(*indices), 4 * array.lanes)


@primitive(_registers(WIDE))
def load_wide(array: Memory, *indices: ir.Value) -> Lanes:
    return array.load(array.along(*indices), WIDE * array.lanes)


@primitive(lambda array, *_: Vector(array.dtype, FEW))
def load_few(array: Memory, *indices: ir.Value) -> Lanes:
    return array.load(array.along(*indices), FEW)


@primitive(_registers(1))
def load_part(array: Memory, *indices: ir.Value) -> Lanes:
    """Lanes past the end of the row are 0."""
    return load_to_end(array, [indices], array.lanes)


@primitive(_registers(4))
def load_rows(matrix: Memory, i: ir.Value, j: ir.Value) -> Lanes:
    """`load_part` of four rows from i on, end to end. Past the last row, that one repeats."""
    return load_to_end(matrix, [(row, j) for row in _four_rows(matrix, i)], matrix.lanes)


@primitive(_registers(4))
def load_whole_rows(matrix: Memory, i: ir.Value, j: ir.Value) -> Lanes:
    """The same where no row ends, without the test."""
    return joined([matrix.load(matrix.along(r, j), matrix.lanes) for r in _four_rows(matrix, i)])


def _four_rows(matrix: Memory, i: ir.Value) -> list[ir.Value]:
    return [least(matrix, plus(matrix, i, r), plus(matrix, matrix.shape[0], -1)) for r in range(4)]


@primitive(lambda vector: Vector(vector.dtype, 4 * vector.count))
def for_each_row(vector: Lanes) -> Lanes:
    """Repeated to match `load_rows`."""
    return joined([vector] * 4)


@primitive(lambda vector: Vector(vector.dtype, 4))
def row_totals(rows: Lanes) -> Lanes:
    """The four sums of a vector laid out as by `load_rows`."""
    L = len(rows) // 4
    return four_totals([rows.pick(range(r * L, (r + 1) * L)) for r in range(4)])


@primitive(lambda labels, index, like: like)
def load_labels(labels: Memory, index: ir.Value, like: Lanes) -> Lanes:
    """Small integers as floats. Lanes past the end are 0."""
    whole = load_to_end(labels, [(index,)], len(like)).value
    narrow = like.builder.trunc(whole, ir.VectorType(INT32, len(like)))
    return Lanes(like.builder, like.builder.sitofp(narrow, like.value.type))


def load_to_end(array: Memory, places: list[tuple], count: int) -> Lanes:
    """From one place, or from several in the same column."""
    builder, pointers = array.builder, [array.along(*place) for place in places]
    left = builder.sub(array.shape[-1], places[0][-1])
    ways = []
    with builder.if_else(builder.icmp_signed("<", left, left.type(count)), likely=False) as branch:
        for way, masked in zip(branch, (True, False), strict=True):
            with way:
                mask = first_lanes(builder, left, count) if masked else None
                parts = [array.load(pointer, count, mask) for pointer in pointers]
                ways.append((joined(parts).value, builder.block))
    loaded = builder.phi(ways[0][0].type)
    for value, source in ways:
        loaded.add_incoming(value, source)
    return Lanes(builder, loaded)


@primitive(nothing)
def store(array: Memory, *indices_then_value: Any) -> None:
    *indices, value = indices_then_value
    array.store(array.along(*indices), value)


@primitive(nothing)
def prefetch(array: Memory, *indices: ir.Value) -> None:
    array.prefetch(array.along(*indices))


@primitive(lambda vector: vector.dtype)
def total(vector: Lanes) -> ir.Value:
    return vector.total()


@primitive(_registers(1))
def folded(vector: Lanes) -> Lanes:
    """The sum of its registers."""
    return vector.fold(VECTOR_BYTES * 8 // vector.info.bits)


@primitive(lambda vector: vector)
def total_in_each(vector: Lanes) -> Lanes:
    return vector.across(operator.add)


@primitive(lambda vector: vector)
def largest_in_each(vector: Lanes) -> Lanes:
    return vector.across(maximum)


@elementwise
def fill(like: Lanes, value: Lanes) -> Lanes:
    """A vector like the first, with `value` in every lane."""
    return value


@elementwise
def maximum(a: Lanes, b: Lanes) -> Lanes:
    return a.where(a > b, b)
