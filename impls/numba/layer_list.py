"""A Python list of arrays, as compiled code sees it.

A tuple would compile again for every depth, and a typed list takes longer to build than a small
network takes to run.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from impls.numba.compiler import Function, declare, named
from impls.numba.objects import OBJECT, as_object, borrowed_array, items_of, owned


class LayerList(types.Type):
    """It has a length and takes indices from 0. An item is valid while the list is in use."""

    def __init__(self, item: types.Array) -> None:
        self.item = item.copy(layout="A" if item.ndim > 1 else "C")
        super().__init__(f"LayerList({self.item})")


@register_model(LayerList)
class _LayerListModel(models.StructModel):
    def __init__(self, manager: Any, kind: LayerList) -> None:
        fields = [("list", types.pyobject), ("meminfo", types.MemInfoPointer(types.voidptr))]
        super().__init__(manager, kind, fields)


def layer_list(
    context: Any, builder: ir.IRBuilder, kind: LayerList, value: ir.Value, owner: Any = None
) -> ir.Value:
    return context.make_tuple(builder, kind, [value, OBJECT(None) if owner is None else owner])


def per_layer(function: Function) -> Function:
    """Extend a compiled function that makes an array from an array to lists of them."""

    def on_either(layers: Any) -> Any: ...

    def on_array(layers: Any) -> Any:
        return function(layers)

    def on_list(layers: Any) -> Any:
        results = _list_like(layers)
        for i in range(len(layers)):
            _put(results, i, function(layers[i]))
        return results

    for each in (on_array, on_list):
        named(f"{function.__name__}_{each.__name__}", each)
    overload(on_either, strict=False)(
        lambda layers: on_list if isinstance(layers, LayerList) else on_array
    )
    return on_either


def _length(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
    return items_of(builder, builder.extract_value(values[0], 0))[0]


def _item(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
    items = items_of(builder, builder.extract_value(values[0], 0))[1]
    array = builder.load(builder.gep(items, [values[1]]))
    return borrowed_array(context, builder, signature.return_type, array)


def _for_lists(result: Function) -> Function:
    return lambda kind, *_: result(kind) if isinstance(kind, LayerList) else None


declare(len, _for_lists(lambda _: types.intp), _length, (LayerList,))
declare(operator.getitem, _for_lists(lambda kind: kind.item), _item, (LayerList, types.intp))


@intrinsic
def _list_like(typing: Any, kind: LayerList) -> tuple:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        length = _length(context, builder, signature, values)
        new = context.get_python_api(builder).list_new(length)
        return layer_list(context, builder, kind, new, owned(context, builder, new))

    return kind(kind), emit


@intrinsic
def _put(typing: Any, kind: LayerList, index: types.Integer, item: types.Array) -> tuple:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        layers, index, array = values
        array = as_object(context, builder, item, array)
        context.get_python_api(builder).list_setitem(builder.extract_value(layers, 0), index, array)
        return context.get_dummy_value()

    return types.none(kind, types.intp, item), emit
