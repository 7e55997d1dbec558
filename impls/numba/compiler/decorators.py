"""The kinds of compiled function in this form. None can be called from Python: see `entry`."""

from typing import Any

import numba
from llvmlite import binding
from numba import types
from numba.core import codegen, compiler, registry
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from impls import Function

OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL = {**OPTIONS, "no_cpython_wrapper": True}


def jit(function: Function) -> Function:
    """An ordinary compiled function."""
    return _AnyValue(function, targetoptions={**_INTERNAL, "_nrt": True})


def jit_noalloc(function: Function) -> Any:
    """It cannot allocate, and in return it counts no references."""
    return _AnyLayout(function, targetoptions={**_INTERNAL, "_nrt": False})


def inlined(function: Function) -> Function:
    """A piece of its caller: it may allocate, return arrays and take functions."""
    return numba.jit(inline="always", **OPTIONS)(function)


def compile_once(dispatcher: Any) -> Function:
    """For a large function. Numba would optimize it again inside each of its callers."""
    dispatcher._compiler.pipeline_class = _SeparateCompiler
    return dispatcher


def named(name: str, function: Function) -> Function:
    """Closures need names of their own, or cached code may link to the wrong one."""
    function.__name__ = function.__qualname__ = name
    return function


def declare(function: Function, result: Function, emit: Function, *patterns: tuple) -> None:
    """Let compiled code call `function`: `result` gives its type, and `emit` its instructions."""

    class Typing(AbstractTemplate):
        key = function

        def generic(self, args: tuple, kws: dict) -> Any:
            kinds = [types.unliteral(arg) for arg in args]
            returned = result(*kinds)
            return None if returned is None else returned(*kinds)

    infer_global(function, types.Function(Typing))
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(emit)


class _AnyValue(registry.CPUDispatcher):
    """Compiles once where Numba would once per constant argument."""

    def get_call_template(self, args: tuple, kws: dict) -> Any:
        return super().get_call_template(tuple(map(self.general, args)), kws)

    def general(self, kind: types.Type) -> types.Type:
        return types.unliteral(kind)


class _AnyLayout(_AnyValue):
    """Likewise per layout of any array."""

    def general(self, kind: types.Type) -> types.Type:
        return kind.copy(layout="A") if isinstance(kind, types.Array) else super().general(kind)


class SeparateLibrary(codegen.JITCodeLibrary):
    """Lends its callers nothing to inline, so they call the machine code that it already has."""

    def _get_module_for_linking(self) -> binding.ModuleRef:
        return binding.parse_assembly("")


class _SeparateCompiler(compiler.Compiler):
    def compile_extra(self, function: Function) -> Any:
        self.state.library = SeparateLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
