"""Each kernel's signature, formula and argument checks, written once for all forms.

A contract is a function with the kernel's name. It returns the arguments as a form's body may
assume them: C-contiguous arrays of one floating type, and int64 labels that are in range.
"""

import functools
import importlib
import pkgutil
from typing import Any

import numpy as np

from impls.contracts.screening import Function, checks_for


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


def checked_kernels(form: str, *, silence_numpy: bool = True) -> dict[str, Function]:
    """A form's public functions. Each has `.unchecked`, which takes what its contract returns."""
    kernels = {}
    for name, contract in CONTRACTS.items():
        body = body_of(form, name)
        if silence_numpy:  # overflow and NaN are results here, whatever np.seterr says
            body = np.errstate(all="ignore")(body)
        kernels[name] = _guarded(body, contract, f"impls.{form}")
    return kernels


def _guarded(body: Function, contract: Function, module: str) -> Function:
    check = checks_for(body, contract)

    @functools.wraps(contract)
    def kernel(*args: Any, **kwargs: Any) -> Any:
        return body(*check(*args, **kwargs))

    kernel.__module__ = module
    vars(kernel)["unchecked"] = body
    return kernel
