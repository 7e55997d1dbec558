"""How close a timing comes to what the machine's arithmetic and memory allow."""

import math
from dataclasses import dataclass
from typing import Literal

from hotkernels.results import Case, Run

from . import speed


@dataclass(frozen=True)
class Point:
    intensity: float  # flops per byte
    rate: float  # flops per second
    share: float  # of the limit
    bound: Literal["arithmetic", "memory"]


def point(run: Run, case: Case, column: str) -> Point | None:
    """Memory bounds only data that is known not to fit the largest cache."""
    limit = next((limit for limit in run.limits if limit.threads == case.threads), None)
    if not (limit and case.flops and case.bytes and column in case.timings):
        return None
    computing = case.flops / limit.flops[case.dtype]
    moving = case.bytes / limit.bytes if case.bytes > (run.machine.cache_bytes or math.inf) else 0
    taken = speed.seconds(case, column)
    bound: Literal["arithmetic", "memory"] = "memory" if moving > computing else "arithmetic"
    return Point(case.flops / case.bytes, case.flops / taken, max(computing, moving) / taken, bound)
