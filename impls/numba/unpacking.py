"""Lends a call's arguments to compiled code, or raises TypeError if one needs converting."""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, make_attribute_wrapper, models, register_model, unbox

from impls.numba.compiler import declare
from impls.numba.lanes import INT32, call_llvm
from impls.numba.layer_list import LayerList, layer_list
from impls.numba.objects import INDEX, OBJECT, borrowed_array, has_type, items_of, require_array


class Word(types.Opaque):
    """A Python string to compare with ASCII constants. Numba's strings take 1 s to compile."""


def _equals(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
    constant = context.make_helper(builder, types.unicode_type, values[1]).data
    order = call_llvm(builder, "PyUnicode_CompareWithASCIIString", INT32, [values[0], constant])
    return cgutils.is_null(builder, order)


register_model(Word)(models.OpaqueModel)
declare(
    operator.eq,
    lambda word, _: types.boolean if isinstance(word, Word) else None,
    _equals,
    (Word, types.UnicodeType),
)


class Arguments(types.Type):
    """A Python tuple with the dtypes, dimensions and other types of `example`."""

    def __init__(self, example: tuple) -> None:
        self.kinds = types.Tuple([_kind_of(value) for value in example])
        super().__init__(f"Arguments({self.kinds})")


def _kind_of(value: Any) -> types.Type:
    if isinstance(value, list):
        return LayerList(_kind_of(value[0]))
    if getattr(value, "ndim", 0):
        return types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
    return Word("Word") if isinstance(value, str) else numba.typeof(value)


@register_model(Arguments)
class _ArgumentsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Arguments) -> None:
        super().__init__(manager, kind, [("values", kind.kinds)])


make_attribute_wrapper(Arguments, "values", "values")


@unbox(Arguments)
def _unpack(arguments: Arguments, given: ir.Value, c: Any) -> NativeValue:
    """It must be a function's first argument, since a refusal returns at once."""
    api, builder, kinds = c.pyapi, c.builder, arguments.kinds
    with builder.goto_block(refusal := builder.append_basic_block()):
        api.err_set_string(
            "PyExc_TypeError", "the arguments are not as their contract returns them"
        )
        builder.ret(OBJECT(None))

    def require(condition: ir.Value) -> None:
        onward = builder.append_basic_block()
        builder.cbranch(cgutils.is_true(builder, condition), onward, refusal)
        builder.position_at_end(onward)

    require(builder.icmp_signed("==", api.tuple_size(given), INDEX(len(kinds))))
    items = [(kind, api.tuple_getitem(given, i)) for i, kind in enumerate(kinds)]
    for kind, item in items:
        _require_kind(api, kind, item, require)
    copies: list[ir.Value] = []
    values = c.context.make_tuple(builder, kinds, [_borrow(c, *item, copies) for item in items])
    return NativeValue(
        c.context.make_tuple(builder, arguments, [values]),
        is_error=cgutils.is_not_null(builder, api.err_occurred()),
        cleanup=lambda: list(map(api.decref, copies)),
    )


def _require_kind(api: Any, kind: types.Type, value: ir.Value, require: Any) -> None:
    builder = api.builder
    if isinstance(kind, types.Array):
        require_array(api, value, kind, require)
    elif isinstance(kind, LayerList):
        require(has_type(api, value, "PyList_Type"))
        length, items = items_of(builder, value)
        with cgutils.for_range(builder, length) as loop:
            require_array(api, builder.load(builder.gep(items, [loop.index])), kind.item, require)
    elif isinstance(kind, types.Float):  # np.float64 is a float too
        operands = [api.get_type(value), api.get_c_object("PyFloat_Type")]
        require(call_llvm(builder, "PyType_IsSubtype", INT32, operands))
    elif isinstance(kind, types.Integer):
        require(has_type(api, value, "PyLong_Type"))
        overflow = cgutils.alloca_once(builder, INT32)
        call_llvm(builder, "PyLong_AsLongLongAndOverflow", ir.IntType(64), [value, overflow])
        require(cgutils.is_null(builder, builder.load(overflow)))
    else:
        require(has_type(api, value, "PyUnicode_Type"))


def _borrow(c: Any, kind: types.Type, value: ir.Value, copies: list[ir.Value]) -> ir.Value:
    """It counts no reference, so a refusal in compiled code cannot leak the argument."""
    if isinstance(kind, types.Array):
        return borrowed_array(c.context, c.builder, kind, value)
    if isinstance(kind, LayerList):
        # Once the GIL is released, another thread may replace the items of the caller's list.
        copies.append(call_llvm(c.builder, "PySequence_List", OBJECT, [value]))
        return layer_list(c.context, c.builder, kind, copies[-1])
    if isinstance(kind, types.Float):
        return c.pyapi.float_as_double(value)
    if isinstance(kind, types.Integer):
        return c.pyapi.long_as_longlong(value)
    return value
