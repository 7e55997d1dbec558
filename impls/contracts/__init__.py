"""Each kernel's signature, formula and argument checks, written once for all forms.

A contract is a function with the kernel's name. It returns the arguments as a form's body may
assume them: C-contiguous arrays of one floating type, and int64 labels that are in range.

The Numba form compiles the contracts, so they keep to what Numba can: they convert by way of
`arguments`, and call `refuse` where other code would raise.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np

Function = Callable[..., Any]
Guard = Callable[[Function, Function], tuple[Function, Function]]


def _find_contracts() -> dict[str, Function]:
    names = (module.name for module in pkgutil.iter_modules(__path__, f"{__name__}."))
    return {
        name: getattr(module, name)
        for module in map(importlib.import_module, names)
        for name in getattr(module, "__all__", ())
    }


CONTRACTS = _find_contracts()


def body_of(form: str, kernel: str) -> Function:
    """The function as it is written in `impls.<form>`, in the file named like its contract's."""
    file = CONTRACTS[kernel].__module__.rpartition(".")[2]
    return getattr(importlib.import_module(f"impls.{form}.{file}"), kernel)


def _in_python(body: Function, contract: Function) -> tuple[Function, Function]:
    # Overflow and NaN are results here, whatever np.seterr says.
    unchecked = np.errstate(all="ignore")(body)

    def checked(*args: Any, **kwargs: Any) -> Any:
        return unchecked(*contract(*args, **kwargs))

    return checked, unchecked


def checked_kernels(form: str, guard: Guard = _in_python) -> dict[str, Function]:
    """A form's public functions. Each has `.unchecked`, which takes what its contract returns."""
    kernels: dict[str, Function] = {}
    for name, contract in CONTRACTS.items():
        checked, unchecked = guard(body_of(form, name), contract)
        kernels[name] = functools.update_wrapper(checked, contract)
        checked.__module__, vars(checked)["unchecked"] = f"impls.{form}", unchecked
    return kernels
