"""The contracts in compiled code.

Their rules compile as they are written. What would convert an argument has nothing to do here,
since `unpacking` admits none that needs it. A refusal has no words: Python's run supplies them.
"""

import importlib
import inspect
import math
from typing import Any

import numpy as np
from numba.extending import overload

from impls import Array
from impls.contracts import CONTRACTS, arguments, gaussian, mlp
from impls.numba.compiler import Function

# What is left to check for a kernel that does the rest itself, on its way.
SHORTENED: dict[Function, Function] = {gaussian.qda_log_likelihood: gaussian.qda_shapes}

_TWINS: dict[Function, Function] = {}


def _twin_of(*originals: Function) -> Function:
    def register(twin: Function) -> Function:
        _TWINS.update(dict.fromkeys(originals, twin))
        return twin

    return register


@_twin_of(arguments.refuse)
def _refuse(message: str, *details: Any) -> None:
    raise TypeError


@_twin_of(arguments.floats, mlp.as_floats)
def _unchanged_values(names: Any, *values: Any) -> tuple:
    return values


@_twin_of(arguments.integer, arguments.real_number, mlp.as_list)
def _unchanged(name: str, value: Any) -> Any:
    return value


@_twin_of(arguments.choice)
def _choice(name: str, value: str, allowed: tuple[str, ...]) -> str:
    for word in allowed:
        if value == word:
            return value
    raise TypeError


@_twin_of(arguments.indices)
def _indices(name: str, value: Array, limit: int, meaning: str) -> Array:
    largest = np.uint64(0)  # read as unsigned, negative numbers are huge
    for n in range(len(value)):
        largest = max(largest, np.uint64(value[n]))
    if len(value) and largest >= np.uint64(limit):
        raise TypeError
    return value


@_twin_of(gaussian.require_positive)
def _require_positive(variances: Array) -> None:
    flat, fine = variances.reshape(-1), True
    for i in range(len(flat)):
        fine &= (flat[i] > 0) & (flat[i] < math.inf)
    if not fine:
        raise TypeError


def _make_contracts_compilable() -> None:
    modules = {importlib.import_module(contract.__module__) for contract in CONTRACTS.values()}
    for module in (arguments, *modules):
        for _, function in inspect.getmembers(module, inspect.isfunction):
            twin = _TWINS.get(function, function)
            overload(function, strict=False)(lambda *_, twin=twin, **__: twin)


_make_contracts_compilable()
