"""Vector instructions written as Python arithmetic.

This runs at compile time: `a * b + c` on `Lanes` emits LLVM instructions, and a Python loop over
them comes out unrolled. LLVM maps them to any CPU, with or without vector registers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config
from numba.core import cgutils, codegen

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
VECTOR_BYTES = next(
    (size for feature, size in (("+avx512f", 64), ("+avx", 32)) if feature in _FEATURES.split(",")),
    16,
)

INT32 = ir.IntType(32)
# Allows fused multiply-add and nothing else: NaN and the order of sums stay. Numba adds a caller's
# `fastmath` only to instructions that have no flags, so this also keeps that out.
FUSE = ("contract",)


@dataclass(frozen=True)
class Lanes:
    """One LLVM vector of numbers or of truth values. Elementwise steps take a scalar too."""

    builder: ir.IRBuilder
    value: ir.Value

    @classmethod
    def splat(cls, builder: ir.IRBuilder, scalar: ir.Value, count: int) -> Lanes:
        empty = ir.Constant(ir.VectorType(scalar.type, 1), None)
        return cls(builder, builder.insert_element(empty, scalar, INT32(0))).pick([0] * count)

    def __len__(self) -> int:
        return self.value.type.count

    @property
    def info(self) -> np.finfo:
        element = getattr(self.value.type, "element", self.value.type)
        return np.finfo("f" if element == ir.FloatType() else "d")

    def like(self, other: Lanes | float) -> Lanes:
        if isinstance(other, Lanes):
            return other
        return Lanes(self.builder, ir.Constant(self.value.type, other))

    def emit(self, instruction: str, *others: Lanes | float, **options: Any) -> Lanes:
        operands = [self.like(other).value for other in others]
        return Lanes(self.builder, getattr(self.builder, instruction)(*operands, **options))

    def __add__(self, other: Lanes | float) -> Lanes:
        return self.emit("fadd", self, other, flags=FUSE)

    def __sub__(self, other: Lanes | float) -> Lanes:
        return self.emit("fsub", self, other, flags=FUSE)

    def __mul__(self, other: Lanes | float) -> Lanes:
        return self.emit("fmul", self, other, flags=FUSE)

    def __truediv__(self, other: Lanes | float) -> Lanes:
        return self.emit("fdiv", self, other, flags=FUSE)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: float) -> Lanes:
        return self.like(other) - self

    def __neg__(self) -> Lanes:
        return self.emit("fneg", self)

    def __abs__(self) -> Lanes:
        return self.call("fabs")

    def __lt__(self, other: Lanes | float) -> Lanes:
        less = self.builder.fcmp_ordered("<", self.value, self.like(other).value, flags=FUSE)
        return Lanes(self.builder, less)

    def __gt__(self, other: Lanes | float) -> Lanes:
        return self.like(other) < self

    def where(self, condition: Lanes, otherwise: Lanes | float) -> Lanes:
        return self.emit("select", condition, self, otherwise)

    def call(self, name: str, *others: Lanes) -> Lanes:
        """Apply one of LLVM's own elementwise functions."""
        operands = [lanes.value for lanes in (self, *others)]
        name = f"llvm.{name}.{mangled(self.value.type)}"
        return Lanes(self.builder, call_llvm(self.builder, name, self.value.type, operands))

    def pick(self, indices: Sequence[int], other: Lanes | None = None) -> Lanes:
        """Lanes by number, counting on into `other`."""
        numbers = ir.Constant(ir.VectorType(INT32, len(indices)), list(indices))
        second = self.value if other is None else other.value
        return Lanes(self.builder, self.builder.shuffle_vector(self.value, second, numbers))

    def bits(self) -> Lanes:
        integers = ir.IntType(self.info.bits)
        if isinstance(self.value.type, ir.VectorType):
            integers = ir.VectorType(integers, len(self))
        return Lanes(self.builder, self.builder.bitcast(self.value, integers))

    def from_bits(self, bits: Lanes) -> Lanes:
        return Lanes(self.builder, self.builder.bitcast(bits.value, self.value.type))

    def total(self) -> ir.Value:
        """The sum of the lanes, as a scalar."""
        return self.builder.extract_element(self.fold(1).value, INT32(0))

    def across(self, combine: Callable[[Lanes, Lanes], Lanes]) -> Lanes:
        """All the lanes combined, in every lane."""
        result = self
        for bit in range(len(self).bit_length() - 1):
            result = combine(result, result.pick([lane ^ 1 << bit for lane in range(len(self))]))
        return result

    def fold(self, count: int) -> Lanes:
        """Add the upper half to the lower until `count` lanes are left."""
        if len(self) == count:
            return self
        half = len(self) // 2
        return (self.pick(range(half)) + self.pick(range(half, 2 * half))).fold(count)


def four_totals(vectors: list[Lanes]) -> Lanes:
    """The sums of four vectors' lanes, as one vector of four."""
    if len(vectors[0]) < 4:
        vectors = [vector.pick(range(4), vector.like(0)) for vector in vectors]
    a, b, c, d = vectors
    return _pair_sums(_pair_sums(a, b, 1), _pair_sums(c, d, 1), 2).fold(4)


def _pair_sums(a: Lanes, b: Lanes, run: int) -> Lanes:
    """Add neighbouring runs of lanes, and interleave the sums of `a` with those of `b`."""
    even, odd = swap_runs(a, b, run)
    return even + odd


def swap_runs(a: Lanes, b: Lanes, run: int) -> tuple[Lanes, Lanes]:
    """Trade the odd runs of lanes in `a` for the even ones in `b`: one step of a transposition."""
    L = len(a)
    first = [lane - lane % (2 * run) + lane % run + L * (lane // run % 2) for lane in range(L)]
    return a.pick(first, b), a.pick([lane + run for lane in first], b)


def joined(vectors: list[Lanes]) -> Lanes:
    """Up to four vectors end to end; three are padded to four."""
    if len(vectors) > 2:
        vectors = [joined(vectors[:2]), joined([vectors[2], vectors[-1]])]
    first, *second = vectors
    return first.pick(range(2 * len(first)), *second) if second else first


def mangled(kind: ir.Type) -> str:
    if isinstance(kind, ir.VectorType):
        return f"v{kind.count}{kind.element.intrinsic_name}"
    return kind.intrinsic_name


def call_llvm(builder: ir.IRBuilder, name: str, result: ir.Type, operands: list) -> ir.Value:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)
