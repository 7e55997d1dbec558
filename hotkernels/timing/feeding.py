"""Keeps a timing honest when a function is lazy, works in place, or remembers its results."""

import collections
import dataclasses
import enum
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from hotkernels.agreement import values, variation
from hotkernels.kernel import Arguments
from hotkernels.shipping import copied
from hotkernels.timing.clock import Call, elapsed

type Bind = Callable[[Arguments], Call]

NUDGE = 1e-4  # of each value: enough to be new, too little to change the work
REMEMBERED = 1.5  # times faster on an input that it has seen
LONGEST_ROUND = 0.005  # seconds, with the making of inputs


class Feed(enum.IntEnum):
    """Each serves the functions that need a lower one too."""

    SAME = 0
    COPIES = 1
    UNSEEN = 2
    IMPOSSIBLE = 3  # it remembers, and only whole numbers could vary, which would change the work


def needed(function: Any, bind: Bind, arguments: Arguments) -> Feed:
    live = copied(arguments)
    call = bind(live)
    finish = finisher(call())
    in_place = not _alike(live, arguments)
    if hasattr(function, "cache_clear"):
        return Feed.UNSEEN
    varies = not _alike(variation.moved(arguments, 0, NUDGE), arguments)
    seen, unseen = [], []
    for step in range(1, 4):
        new = variation.moved(arguments, step, NUDGE) if varies else _counted_up(arguments, step)
        for _ in range(2):  # it may remember only the last
            seen.append(elapsed(finish(bind(copied(arguments)) if in_place else call)))
        with suppress(Exception):
            unseen.append(elapsed(finish(bind(copied(new)))))
        if min(unseen, default=0) < (REMEMBERED if varies else 10) * min(seen) + 3e-6:
            return Feed.COPIES if in_place else Feed.SAME
    return Feed.UNSEEN if varies else Feed.IMPOSSIBLE


def _alike(a: Arguments, b: Arguments) -> bool:
    return values.identical(values.plain(a), values.plain(b))


def _counted_up(arguments: Arguments, by: int) -> Arguments:
    return tuple(n + by if variation.is_count(n) and n > 9 else n for n in arguments)


def calls(function: Any, bind: Bind, arguments: Arguments, feed: Feed) -> Iterator[Call]:
    """Each on arguments of its own."""
    finish, rng = finisher(bind(copied(arguments))()), np.random.default_rng()
    while True:
        if feed is Feed.UNSEEN:
            getattr(function, "cache_clear", bool)()
        given = variation.moved(arguments, rng, NUDGE) if feed is Feed.UNSEEN else arguments
        yield finish(bind(copied(given)))


def mean_seconds(fresh_calls: Iterator[Call], most: int) -> float:
    durations, stop = [], time.perf_counter() + LONGEST_ROUND
    for call in itertools.islice(fresh_calls, most):
        durations.append(elapsed(call))
        if time.perf_counter() > stop:
            break
    return statistics.fmean(durations)


def finisher(sample: Any) -> Callable[[Call], Call]:
    """Makes calls wait for results that are lazy, as `sample` is. Others pay nothing for it."""
    if _finish(sample):
        return lambda call: lambda: _finish(call())
    return lambda call: call


def _finish(result: Any) -> bool:
    """Returns whether there was anything to wait for."""
    if hasattr(result, "block_until_ready"):
        result.block_until_ready()
    elif isinstance(result, Iterator):
        collections.deque(result, maxlen=0)
    elif isinstance(result, tuple | list | dict) or dataclasses.is_dataclass(result):
        parts = result if isinstance(result, tuple | list) else _members(result)
        return sum(map(_finish, parts)) > 0
    elif hasattr(result, "__array__") and not _is_eager(result):
        np.asarray(result)
    else:
        return False
    return True


def _members(result: Any) -> Any:
    if isinstance(result, dict):
        return result.values()
    return [getattr(result, field.name) for field in dataclasses.fields(result)]


def _is_eager(array: Any) -> bool:
    library = (kind.__module__.partition(".")[0] for kind in type(array).__mro__)
    return not {"numpy", "pandas", "torch", "polars", "pyarrow"}.isdisjoint(library)
