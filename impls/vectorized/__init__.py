"""The baseline: stable NumPy, on blocks of rows so that temporaries stay small."""

from typing import TYPE_CHECKING

from impls.contracts import CONTRACTS, Function, checked_kernels

__all__ = list(CONTRACTS)
globals().update(checked_kernels("vectorized"))

if TYPE_CHECKING:

    def __getattr__(name: str) -> Function: ...
