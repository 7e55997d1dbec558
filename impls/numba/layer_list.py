"""A Python list of arrays, lent to compiled code for one call.

A tuple would compile again for every depth, and a typed list takes longer to build than a small
network takes to run.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, models, register_model, unbox


class LayerList(types.CPointer):
    """Compiled code can index it; its length travels as another argument."""


register_model(LayerList)(models.PointerModel)


@unbox(LayerList)
def _borrow(list_type: LayerList, python_list: Any, c: Any) -> NativeValue:
    array_type, length = list_type.dtype, c.pyapi.list_size(python_list)
    items = c.builder.alloca(c.context.get_value_type(array_type), size=length)
    failed = cgutils.alloca_once_value(c.builder, cgutils.false_bit)
    with cgutils.for_range(c.builder, length) as loop:
        native = c.unbox(array_type, c.pyapi.list_getitem(python_list, loop.index))
        c.builder.store(c.builder.or_(c.builder.load(failed), native.is_error), failed)
        # The list keeps the array alive, so it needs no reference count of its own.
        c.context.nrt.decref(c.builder, array_type, native.value)
        array = c.context.make_array(array_type)(c.context, c.builder, native.value)
        array.meminfo = cgutils.get_null_value(array.meminfo.type)
        c.builder.store(array._getvalue(), c.builder.gep(items, [loop.index]))
    return NativeValue(items, is_error=c.builder.load(failed))
