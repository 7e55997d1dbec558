"""The reference: each formula index by index, with sums kept in float64."""

from typing import TYPE_CHECKING

from impls.contracts import CONTRACTS, Function, checked_kernels

__all__ = list(CONTRACTS)
globals().update(checked_kernels("loops"))

if TYPE_CHECKING:

    def __getattr__(name: str) -> Function: ...
