"""Loads and stores of `Lanes`, at compile time. Nothing here checks bounds."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from impls.numba.simd.lanes import INT32, VECTOR_BYTES, Lanes, call_llvm, mangled

CACHE_LINE = 64  # bytes
BYTE_POINTER = ir.IntType(8).as_pointer()

type Index = ir.Value | int


def lane_count(dtype: types.Number) -> int:
    return VECTOR_BYTES * 8 // dtype.bitwidth


def as_index(index: Index) -> ir.Value:
    return cgutils.intp_t(index) if isinstance(index, int) else index


def first_lanes(builder: ir.IRBuilder, used: ir.Value, count: int) -> Lanes:
    """True in the first `used` of `count` lanes."""
    few = builder.icmp_signed("<", used, used.type(count))
    limit = builder.trunc(builder.select(few, used, used.type(count)), INT32)
    numbers = ir.Constant(ir.VectorType(INT32, count), list(range(count)))
    mask = builder.icmp_signed("<", numbers, Lanes.splat(builder, limit, count).value)
    return Lanes(builder, mask)


class Memory:
    """A compiled array. Vector access needs its last axis to be contiguous."""

    def __init__(self, context: Any, builder: ir.IRBuilder, kind: types.Array, value: Any) -> None:
        array = context.make_array(kind)(context, builder, value)
        self.context, self.builder, self.kind = context, builder, kind
        self.itemsize = kind.dtype.bitwidth // 8
        self.data = builder.bitcast(array.data, BYTE_POINTER)
        self.shape = cgutils.unpack_tuple(builder, array.shape)
        self.strides = cgutils.unpack_tuple(builder, array.strides)
        self.element = context.get_data_type(kind.dtype)
        self.lanes = lane_count(kind.dtype)

    def address(self, *indices: Index) -> ir.Value:
        """The element at `indices`; axes that are left out count as 0."""
        pointer = self.data
        for index, stride in zip(indices, self.strides, strict=False):
            pointer = self.builder.gep(pointer, [self.builder.mul(as_index(index), stride)])
        return self.builder.bitcast(pointer, self.element.as_pointer())

    def after(self, pointer: ir.Value, elements: Index) -> ir.Value:
        return self.builder.gep(pointer, [as_index(elements)])

    def bytes_after(self, pointer: ir.Value, count: ir.Value) -> ir.Value:
        return cgutils.pointer_add(self.builder, pointer, count)

    def along(self, *indices: Index) -> ir.Value:
        """Like `address`, for a contiguous last axis."""
        return self.after(self.address(*indices[:-1]), indices[-1])

    def rows_from(self, i: Index, j: Index, count: int) -> list[ir.Value]:
        """Column j of `count` rows from i on, by offsets that a loop need not multiply again."""
        offsets = (self.builder.mul(as_index(r), self.strides[0]) for r in range(count))
        return [self.bytes_after(self.along(i, j), offset) for offset in offsets]

    def load(self, pointer: ir.Value, count: int, mask: Lanes | None = None) -> Lanes:
        """Masked-off lanes are not read, and come out as 0."""
        vector = ir.VectorType(self.element, count)
        source = self.builder.bitcast(pointer, vector.as_pointer())
        if mask is None:
            return Lanes(self.builder, self.builder.load(source, align=1))
        operands = [source, INT32(1), mask.value, ir.Constant(vector, None)]
        name = f"llvm.masked.load.{mangled(vector)}.p0"
        return Lanes(self.builder, call_llvm(self.builder, name, vector, operands))

    def store(self, pointer: ir.Value, lanes: Lanes, mask: Lanes | None = None) -> None:
        target = self.builder.bitcast(pointer, lanes.value.type.as_pointer())
        if mask is None:
            self.builder.store(lanes.value, target, align=1)
            return
        operands = [lanes.value, target, INT32(1), mask.value]
        name = f"llvm.masked.store.{mangled(lanes.value.type)}.p0"
        call_llvm(self.builder, name, ir.VoidType(), operands)

    def prefetch(self, pointer: ir.Value) -> None:
        """Ask for a cache line. Any address is safe."""
        read, keep_in_l2, data = INT32(0), INT32(2), INT32(1)
        operands = [self.builder.bitcast(pointer, BYTE_POINTER), read, keep_in_l2, data]
        call_llvm(self.builder, "llvm.prefetch.p0", ir.VoidType(), operands)


def array_at(
    context: Any,
    builder: ir.IRBuilder,
    kind: types.Array,
    data: ir.Value,
    shape: list[ir.Value],
    strides: list[ir.Value],
) -> ir.Value:
    """A compiled array over `data`. It counts no reference."""
    array, itemsize = context.make_array(kind)(context, builder), kind.dtype.bitwidth // 8
    data = builder.bitcast(data, array.data.type)
    populate_array(array, data, shape, strides, itemsize, meminfo=None)
    return array._getvalue()


def plus(near: Memory, index: ir.Value, offset: int) -> ir.Value:
    return near.builder.add(index, as_index(offset))


def least(near: Memory, a: ir.Value, b: ir.Value) -> ir.Value:
    return near.builder.select(near.builder.icmp_signed("<", a, b), a, b)
