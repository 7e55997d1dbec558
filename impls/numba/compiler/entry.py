"""The way from Python into compiled code."""

import functools
import numbers
import operator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from impls import Function
from impls.numba.compiler.cache import keep_on_disk, stamp_of
from impls.numba.compiler.decorators import OPTIONS, compile_once, declare, jit, named

_SOURCE = stamp_of(Path(__file__).parents[1], Path(__file__).parents[2] / "contracts")


def entry(function: Function) -> Function:
    """Callable from Python, without the GIL. It compiles once for each dtype of its first argument.

    Its arguments must keep their types from call to call, since Numba's dispatch is skipped: that
    would compile again for read-only arrays, and for every depth of a network. A matrix that comes
    first may be column-major.
    """
    body = compile_once(jit(function))

    def call(arguments: tuple) -> Any:
        return body(*_borrowed(arguments))

    dispatcher = numba.jit(nogil=True, **OPTIONS)(named(function.__name__, call))
    compiled: dict[np.dtype, Function] = {}

    @functools.wraps(function)
    def from_python(*arguments: Any) -> Any:
        dtype = arguments[0].dtype
        if dtype not in compiled:
            keep_on_disk(dispatcher, _SOURCE)
            data, *others = _type_of(arguments, dtype)
            data = data.copy(layout="A") if data.ndim == 2 else data
            compiled[dtype] = dispatcher.compile((types.Tuple([data, *others]),))
        return compiled[dtype](arguments)

    return from_python


def _type_of(value: Any, dtype: np.dtype) -> types.Type:
    """As the contracts would make it, so that a careless first call cannot spoil later ones."""
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([_type_of(part, dtype) for part in value], type(value))
    if isinstance(value, list):
        return LayerList(_type_of(value[0], dtype))
    if isinstance(value, np.ndarray):
        element = numba.from_dtype(dtype) if value.dtype.kind == "f" else types.int64
        return types.Array(element, value.ndim, "C")
    if isinstance(value, bool):
        return types.boolean
    return types.int64 if isinstance(value, numbers.Integral) else types.float64


@intrinsic
def _borrowed(typing: Any, arguments: types.BaseTuple) -> tuple:
    return arguments(arguments), lambda context, builder, _, values: _borrow(
        context, builder, arguments, values[0]
    )


def _borrow(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> ir.Value:
    """Python keeps the arrays alive, so their slices need not count references."""
    if isinstance(kind, types.BaseTuple):
        parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_borrow(context, builder, *p) for p in parts])
    if not isinstance(kind, types.Array):
        return value
    array = context.make_array(kind)(context, builder, value)
    shape, given = (cgutils.unpack_tuple(builder, each) for each in (array.shape, array.strides))
    # NumPy leaves the stride of an axis of length 1 arbitrary, and layouts are told by strides.
    strides = [cgutils.intp_t(kind.dtype.bitwidth // 8)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    for axis in range(kind.ndim if kind.layout != "C" else 0):
        several = builder.icmp_signed(">", shape[axis], cgutils.intp_t(1))
        strides[axis] = builder.select(several, given[axis], strides[axis])
    array.strides = cgutils.pack_array(builder, strides)
    array.meminfo = cgutils.get_null_value(array.meminfo.type)
    return array._getvalue()


class LayerList(types.Type):
    """A Python list of arrays, indexed from 0. The rows of its matrices may be padded.

    Numba's typed list takes longer to build than a small network takes to run.
    """

    def __init__(self, item: types.Array) -> None:
        self.item = item.copy(layout="A" if item.ndim > 1 else "C")
        super().__init__(f"LayerList({self.item})")


@register_model(LayerList)
class _LayerListModel(models.StructModel):
    def __init__(self, manager: Any, kind: LayerList) -> None:
        fields = [("length", types.intp), ("items", types.CPointer(kind.item))]
        super().__init__(manager, kind, fields)


@unbox(LayerList)
def _unbox_layers(kind: LayerList, python_list: ir.Value, c: Any) -> NativeValue:
    builder, length = c.builder, c.pyapi.list_size(python_list)
    count = builder.select(builder.icmp_signed("<", length, length.type(0)), length.type(0), length)
    items = builder.alloca(c.context.get_value_type(kind.item), count)
    with cgutils.for_range(builder, length) as loop:
        array = c.unbox(kind.item, c.pyapi.list_getitem(python_list, loop.index)).value
        builder.store(
            _borrow(c.context, builder, kind.item, array), builder.gep(items, [loop.index])
        )
        c.context.nrt.decref(builder, kind.item, array)
    failed = cgutils.is_not_null(builder, c.pyapi.err_occurred())
    return NativeValue(c.context.make_tuple(builder, kind, [length, items]), failed)


def _length(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
    return builder.extract_value(values[0], 0)


def _item(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
    return builder.load(builder.gep(builder.extract_value(values[0], 1), [values[1]]))


def _for_lists(result: Function) -> Function:
    return lambda kind, *_: result(kind) if isinstance(kind, LayerList) else None


declare(len, _for_lists(lambda _: types.intp), _length, (LayerList,))
declare(operator.getitem, _for_lists(lambda kind: kind.item), _item, (LayerList, types.intp))
