"""The way in from Python: one compiled call checks the arguments and runs the kernel.

Arguments that it does not take go to the contract in Python, which converts them or says what is
wrong. So does a dtype's first call, which means that bad arguments never wait for the compiler.
"""

import inspect
from typing import Any

import numba

from impls.numba.cache import StampedCache
from impls.numba.checks import SHORTENED
from impls.numba.compiler import OPTIONS, Function, apart, named
from impls.numba.packing import packed
from impls.numba.unpacking import Arguments

_KEPT: list[Function] = []  # a dispatcher owns what its compiled function refers to


def entry(body: Function, contract: Function) -> tuple[Function, Function]:
    """The kernel with its checks, and without."""
    compiled: dict[Any, Function] = {}
    body, check = apart(body), SHORTENED.get(contract, contract)
    count, in_order = contract.__code__.co_argcount, _binder(contract)

    def unchecked(*arguments: Any) -> Any:
        dtype = arguments[0].dtype
        if dtype not in compiled:
            compiled[dtype] = _compile(body, check, example=contract(*arguments))
        return compiled[dtype](arguments, False)

    def checked(*arguments: Any, **keywords: Any) -> Any:
        if keywords or len(arguments) != count:
            arguments = in_order(*arguments, **keywords)
        try:
            return compiled[arguments[0].dtype](arguments, True)
        except (AttributeError, KeyError, TypeError):  # no array, nothing compiled yet, or refused
            pass
        return unchecked(*check(*arguments))

    return checked, unchecked


def _compile(body: Function, contract: Function, example: tuple) -> Function:
    def kernel(arguments: Any, check: bool) -> Any:
        values = contract(*arguments.values) if check else arguments.values
        return packed(body(*values))

    dispatcher = numba.jit(**OPTIONS)(named(body.__name__, kernel))
    dispatcher._cache = StampedCache(kernel, example[0].dtype.name)
    _KEPT.append(dispatcher)
    return dispatcher.compile((Arguments(example), numba.boolean))


def _binder(contract: Function) -> Function:
    """Returns all its arguments by position. `Signature.bind` takes longer than a small kernel."""
    names = ", ".join(inspect.signature(contract).parameters)
    binder = named(contract.__name__, eval(f"lambda {names}: ({names},)"))
    binder.__defaults__ = contract.__defaults__
    return binder
