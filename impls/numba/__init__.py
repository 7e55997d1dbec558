"""The fast form: fused passes over blocks of rows, on vector registers and threads."""

from typing import TYPE_CHECKING

from impls.contracts import CONTRACTS, Function, checked_kernels
from impls.numba.entry import entry

__all__ = list(CONTRACTS)
globals().update(checked_kernels("numba", entry))

if TYPE_CHECKING:

    def __getattr__(name: str) -> Function: ...
