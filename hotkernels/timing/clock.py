"""The one timing loop, and what this system's CPU clock can tell."""

import functools
import time
from collections.abc import Callable
from typing import Any

type Call = Callable[[], Any]


def elapsed(call: Call, calls: range = range(1)) -> float:
    start = time.perf_counter()
    for _ in calls:
        call()
    return time.perf_counter() - start


def best_seconds(call: Call, least_rounds: int = 1) -> float:
    """For choosing and for limits, never for verdicts. The first call may compile."""
    call()
    once = elapsed(call)
    rounds = max(least_rounds, min(int(0.02 / once), 30))
    return min([once, *(elapsed(call) for _ in range(rounds - 1))])


@functools.cache
def cpu_tick() -> float:
    """The least step of `process_time`: 15.6 ms on Windows, which reports 100 ns."""
    steps = []
    for _ in range(3):
        before = time.process_time()
        while (after := time.process_time()) == before:
            pass
        steps.append(after - before)
    return min(steps)
