"""Turns a compiled kernel's result into the same Python objects as the other forms return."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import box, intrinsic, models, register_model

from impls.numba.layer_list import LayerList
from impls.numba.objects import as_object, pass_on_error


class _Packed(types.Opaque):
    """A new reference, which goes straight back to Python."""


register_model(_Packed)(models.OpaqueModel)
box(_Packed)(lambda kind, value, c: value)


@intrinsic
def packed(typing: Any, result: types.Type) -> tuple:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        api = context.get_python_api(builder)

        def pack(kind: types.Type, value: ir.Value) -> ir.Value:
            if isinstance(kind, LayerList):
                api.incref(python_list := builder.extract_value(value, 0))
                return python_list
            if not isinstance(kind, types.BaseTuple):
                return as_object(context, builder, kind, value)
            pass_on_error(context, builder, python_tuple := api.tuple_new(len(kind)))
            for i, item in enumerate(map(pack, kind, cgutils.unpack_tuple(builder, value))):
                api.tuple_setitem(python_tuple, i, item)
            return python_tuple

        return pack(result, values[0])

    return _Packed("Packed")(result), emit
