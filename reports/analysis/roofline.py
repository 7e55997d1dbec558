"""How close a timing comes to what the machine's arithmetic, caches and memory allow."""

import math
from dataclasses import dataclass

from hotkernels.results import Case, Limit, Machine, Run

from . import speed


@dataclass(frozen=True)
class Point:
    """A function counts as the flops that the machine could do in its time."""

    intensity: float  # flops per byte
    rate: float  # flops per second
    share: float  # of the limit
    bound: str  # what sets the limit: arithmetic, a function, a cache or memory


def point(run: Run, case: Case, column: str) -> Point | None:
    limit = next((limit for limit in run.limits if limit.threads == case.threads), None)
    if not (limit and case.flops and case.bytes and column in case.timings):
        return None
    rates = limit.functions.get(case.dtype, {})
    parts = {"arithmetic": case.flops / limit.flops[case.dtype]}
    parts |= {name: count / rates[name] for name, count in case.functions.items() if name in rates}
    computing = sum(parts.values())  # functions are made of the same multiply-adds
    moving = case.bytes / _bandwidth(limit, run.machine, case.bytes)
    bound = _home(run.machine, case) if moving > computing else max(parts, key=parts.__getitem__)
    flops, taken = computing * limit.flops[case.dtype], speed.seconds(case, column)
    return Point(flops / case.bytes, flops / taken, max(computing, moving) / taken, bound)


def _bandwidth(limit: Limit, machine: Machine, size: float) -> float:
    """The best measured on data of the next smaller size or more, so never too low."""
    if not limit.cached_bytes:  # saved in format 1
        return limit.bytes if size > (machine.cache_bytes or math.inf) else math.inf
    least = max((measured for measured in limit.cached_bytes if measured <= size), default=0)
    return max(limit.bytes, *(rate for at, rate in limit.cached_bytes.items() if at >= least))


def _home(machine: Machine, case: Case) -> str:
    """The nearest level that holds the data. Each core has its own of all but the last."""
    for level, size in enumerate(machine.cache_levels, start=1):
        if case.bytes and case.bytes <= size * (case.threads if size != machine.cache_bytes else 1):
            return f"L{level} cache"
    return "memory" if machine.cache_bytes else "cache or memory"
