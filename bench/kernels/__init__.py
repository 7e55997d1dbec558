"""One description per kernel: a module that defines `KERNEL`."""

from impls.contracts import CONTRACTS

from ..discovery import modules_with

_FOUND = {module.KERNEL.name: module.KERNEL for module in modules_with("KERNEL", __name__).values()}
KERNELS = frozendict((name, _FOUND[name]) for name in CONTRACTS)
