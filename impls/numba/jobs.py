"""A compiled call as two addresses, the task's and its arguments', for any thread to perform."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic

from impls.numba.objects import INDEX

_TASK = ir.FunctionType(cgutils.int8_t, [INDEX])  # from a job's address to whether it raised


@intrinsic
def address_of_job(typing: Any, jobs: types.List, number: types.Integer) -> tuple:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        data = ListInstance(context, builder, jobs, values[0]).data
        return builder.ptrtoint(builder.gep(data, [values[1]]), INDEX)

    return types.intp(jobs, types.intp), emit


@intrinsic
def address_of_task(typing: Any, task: types.Dispatcher, jobs: types.List) -> tuple:
    called = task.get_call_type(typing, tuple(jobs.dtype), {})
    compiled = task.dispatcher.overloads[called.args]

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        context.add_linking_libs([compiled.library])
        function = ir.Function(builder.module, _TASK, builder.module.get_unique_name("task"))
        function.linkage = "internal"
        inner = ir.IRBuilder(function.append_basic_block())
        place = inner.inttoptr(function.args[0], context.get_data_type(jobs.dtype).as_pointer())
        job = cgutils.unpack_tuple(inner, context.unpack_value(inner, jobs.dtype, place))
        job = [
            context.cast(inner, *each) for each in zip(job, jobs.dtype, called.args, strict=True)
        ]
        job = [_uncounted(context, inner, *each) for each in zip(called.args, job, strict=True)]
        status, _ = context.call_internal_no_propagate(inner, compiled.fndesc, called, job)
        inner.ret(inner.zext(status.is_error, _TASK.return_type))
        return builder.ptrtoint(function, INDEX)

    return types.intp(task, jobs), emit


def _uncounted(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> ir.Value:
    """The list of jobs keeps it alive, and threads that counted references would contend."""
    if isinstance(kind, types.BaseTuple):
        items = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_uncounted(context, builder, *i) for i in items])
    if not context.data_model_manager[kind].contains_nrt_meminfo():
        return value
    fields = context.make_helper(builder, kind, value)
    fields.meminfo = cgutils.get_null_value(fields.meminfo.type)
    return fields._getvalue()


@intrinsic
def perform(typing: Any, task: types.Integer, job: types.Integer) -> tuple:
    """Returns whether the task raised."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        function = builder.inttoptr(values[0], _TASK.as_pointer())
        return cgutils.is_true(builder, builder.call(function, values[1:]))

    return types.boolean(types.intp, types.intp), emit


@intrinsic
def no_desks(typing: Any) -> tuple:
    kind = types.intp[:, ::1]
    return kind(), lambda context, *_: context.get_constant_null(kind)


@intrinsic
def keep_until_here(typing: Any, value: types.Type) -> tuple:
    """Numba frees a value after its last use, and knows nothing of the addresses into it."""
    return types.none(value), lambda context, *_: context.get_dummy_value()
