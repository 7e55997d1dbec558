"""Python's and NumPy's objects, as compiled code reads and makes them.

Numba's own conversions take longer than a small kernel. Whatever makes an object needs the GIL.
"""

import ctypes
import importlib
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from impls.numba.compiler import Function
from impls.numba.lanes import INT32, call_llvm
from impls.numba.memory import array_at

OBJECT, INDEX = cgutils.voidptr_t, cgutils.intp_t
_HEAD = ir.ArrayType(cgutils.int8_t, object.__basicsize__)
# NumPy's binary interface fixes these fields, and the places in its table of functions.
_ARRAY_FIELDS = {
    "head": _HEAD,
    "data": OBJECT,
    "ndim": INT32,
    "shape": INDEX.as_pointer(),
    "strides": INDEX.as_pointer(),
    "base": OBJECT,
    "dtype": OBJECT,
    "flags": INT32,
}
_NUMPY_TABLE = {"Type": 2, "DescrFromType": 45, "Scalar": 60, "New": 93, "EquivTypes": 182}
_C_CONTIGUOUS = 1


def _link_numpy() -> None:
    """By name, since addresses differ in the process that loads the cached code."""
    opened = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_size_t), ctypes.py_object, ctypes.c_char_p)
    capsule = importlib.import_module("numpy._core._multiarray_umath")._ARRAY_API
    table = opened(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, None)
    for name, place in _NUMPY_TABLE.items():
        binding.add_symbol(f"hotkernels.PyArray_{name}", table[place])


_link_numpy()


def _numpy(builder: ir.IRBuilder, name: str, result: ir.Type, *operands: ir.Value) -> ir.Value:
    return call_llvm(builder, f"hotkernels.PyArray_{name}", result, list(operands))


def _field(builder: ir.IRBuilder, array: ir.Value, name: str) -> ir.Value:
    fields = builder.bitcast(array, ir.LiteralStructType(_ARRAY_FIELDS.values()).as_pointer())
    return builder.load(cgutils.gep_inbounds(builder, fields, 0, list(_ARRAY_FIELDS).index(name)))


def _dtype(api: Any, kind: types.Number) -> ir.Value:
    """NumPy keeps its built-in dtypes alive."""
    dtype = _numpy(api.builder, "DescrFromType", OBJECT, INT32(as_dtype(kind).num))
    api.decref(dtype)
    return dtype


def items_of(builder: ir.IRBuilder, python_list: ir.Value) -> tuple[ir.Value, ir.Value]:
    """A list's length, and a pointer to its items."""
    layout = ir.LiteralStructType([_HEAD, INDEX, OBJECT.as_pointer()])
    fields = builder.bitcast(python_list, layout.as_pointer())
    length, items = (builder.load(cgutils.gep_inbounds(builder, fields, 0, i)) for i in (1, 2))
    return length, items


def has_type(api: Any, value: ir.Value, name: str) -> ir.Value:
    return api.builder.icmp_unsigned("==", api.get_type(value), api.get_c_object(name))


def require_array(api: Any, value: ir.Value, kind: types.Array, require: Function) -> None:
    """Emit `require` for all that makes `value` a plain C-contiguous array of this kind."""
    builder = api.builder
    require(has_type(api, value, "hotkernels.PyArray_Type"))
    require(builder.icmp_signed("==", _field(builder, value, "ndim"), INT32(kind.ndim)))
    require(builder.and_(_field(builder, value, "flags"), INT32(_C_CONTIGUOUS)))
    dtypes = _field(builder, value, "dtype"), _dtype(api, kind.dtype)
    require(_numpy(builder, "EquivTypes", cgutils.int8_t, *dtypes))


def borrowed_array(
    context: Any, builder: ir.IRBuilder, kind: types.Array, value: ir.Value, owner: Any = None
) -> ir.Value:
    def vector(name: str) -> list[ir.Value]:
        start = _field(builder, value, name)
        return [builder.load(builder.gep(start, [INDEX(i)])) for i in range(kind.ndim)]

    # NumPy leaves the stride of an axis of length 1 arbitrary.
    shape, strides = vector("shape"), [INDEX(kind.dtype.bitwidth // 8)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    if kind.layout != "C" and kind.ndim == 2:  # rows may be padded
        several = builder.icmp_signed(">", shape[0], INDEX(1))
        strides[0] = builder.select(several, vector("strides")[0], strides[0])
    data = _field(builder, value, "data")
    return array_at(context, builder, kind, data, shape, strides, owner, parent=value)


def owned(context: Any, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Hands a new reference over to Numba's counting. None at all means that Python has raised."""
    api = context.get_python_api(builder)
    pass_on_error(context, builder, value)
    owner = api.nrt_meminfo_new_from_pyobject(value, value)
    api.decref(value)
    return owner


def pass_on_error(context: Any, builder: ir.IRBuilder, value: ir.Value) -> None:
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, value)):
        context.call_conv.return_exc(builder)


def as_object(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> ir.Value:
    """A new reference to an int, a NumPy scalar or an array."""
    api = context.get_python_api(builder)
    place = builder.bitcast(cgutils.alloca_once_value(builder, value), OBJECT)
    if isinstance(kind, types.Integer):
        made = api.long_from_ssize_t(value)
    elif isinstance(kind, types.Float):
        made = _numpy(builder, "Scalar", OBJECT, place, _dtype(api, kind), OBJECT(None))
    else:
        plain, writable = api.get_c_object("hotkernels.PyArray_Type"), INT32(1)
        operands = [place, plain, INT32(kind.ndim), writable, _dtype(api, kind.dtype)]
        made = call_llvm(builder, "NRT_adapt_ndarray_to_python_acqref", OBJECT, operands)
    pass_on_error(context, builder, made)
    return made


@intrinsic
def new_array(typing: Any, shape: types.UniTuple, like: types.Array) -> tuple:
    """`np.empty` by NumPy's own allocator, which asks for huge pages where Numba's does not."""
    kind = types.Array(like.dtype, shape.count, "C")

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        api, none = context.get_python_api(builder), OBJECT(None)
        array = _numpy(
            builder,
            "New",
            OBJECT,
            api.get_c_object("hotkernels.PyArray_Type"),
            INT32(kind.ndim),
            builder.bitcast(cgutils.alloca_once_value(builder, values[0]), OBJECT),
            INT32(as_dtype(kind.dtype).num),
            *(none, none, INT32(0), INT32(0), none),  # strides, data, itemsize, flags, parent
        )
        return borrowed_array(context, builder, kind, array, owned(context, builder, array))

    return kind(types.UniTuple(types.intp, shape.count), like), emit


def in_python(function: Function, result: Callable[[types.Type], types.Array]) -> Function:
    """Let compiled code call a function of one argument that returns a C-contiguous array."""
    symbol = f"{function.__module__}.{function.__name__}"
    binding.add_symbol(symbol, id(function))

    @intrinsic
    def call(typing: Any, given: types.Type) -> tuple:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
            api, argument = context.get_python_api(builder), values[0]
            argument = as_object(context, builder, signature.args[0], argument)
            array = api.call_function_objargs(api.get_c_object(symbol), [argument])
            api.decref(argument)
            owner = owned(context, builder, array)
            return borrowed_array(context, builder, signature.return_type, array, owner)

        return result(given)(types.unliteral(given)), emit

    return call
