"""Lets a body skip a check of values that costs as much as the kernel.

Such a body learns from its own work when the values are plainly fine. Otherwise it calls the
contract's check, so what is refused, and in which words, is still decided in one place.
"""

from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def shapes_checked_by(cheap_part: Function) -> Callable[[Function], Function]:
    def mark(contract: Function) -> Function:
        vars(contract)["cheap_part"] = cheap_part
        return contract

    return mark


def screens_values(body: Function) -> Function:
    vars(body)["screens_values"] = True
    return body


def checks_for(body: Function, contract: Function) -> Function:
    return vars(contract)["cheap_part"] if "screens_values" in vars(body) else contract
