"""An expert tries a few ways to write a kernel and keeps the fastest for the shape at hand."""

import inspect
from collections.abc import Callable
from typing import Any, get_args

from hotkernels.agreement import nested
from hotkernels.kernel import Arguments
from hotkernels.runner import Call
from hotkernels.timing.clock import best_seconds

_winners: dict[str, str] = {}


def fastest(function: Callable[..., Any], arguments: Arguments, build: Callable[..., Call]) -> Call:
    """Try `build(way=…)` for each value of the function's `way: Literal[…]`, if it has one.

    The winner is remembered, so that the way that is checked is the way that is timed.
    """
    parameter = inspect.signature(function).parameters.get("way")
    if parameter is None:
        return build()
    key = repr((function.__name__, nested.on_arrays(lambda a: (a.shape, a.dtype), arguments)))
    if key in _winners:
        return build(way=_winners[key])
    calls = {way: build(way=way) for way in get_args(parameter.annotation)}
    _winners[key] = min(calls, key=lambda way: best_seconds(calls[way]))
    return calls[_winners[key]]
