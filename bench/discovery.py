"""Finds kernels, peers and studies by their files, so that nothing has to list them."""

import importlib
import pkgutil
from types import ModuleType


def modules_with(attribute: str, package: str) -> dict[str, ModuleType]:
    """The modules of `package` that define `attribute`, by file name. Subpackages are left out."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    modules = {info.name: importlib.import_module(f"{package}.{info.name}") for info in found}
    return {
        name: module
        for name, module in modules.items()
        if not hasattr(module, "__path__") and hasattr(module, attribute)
    }
