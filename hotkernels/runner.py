"""Running one implementation of one kernel: watching a call, and timing blocks of calls."""

import copy
import functools
import inspect
import sys
import time
import traceback
import tracemalloc
from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hotkernels.agreement import nested
from hotkernels.kernel import Arguments
from hotkernels.timing.clock import Call, elapsed
from hotkernels.timing.conditions import release_memory, wait_for_idle_threads

Prepare = Callable[[Callable[..., Any], Arguments], Call]
Clock = Callable[[range], float]  # the seconds that so many calls take


class Unsupported(Exception):
    """Raised by a peer for an input that it does not offer."""


class CallFailed(Exception):
    """The code raised, crashed or hung. `fatal` means that calling it again is pointless."""

    def __init__(self, message: str, fatal: bool = False) -> None:
        super().__init__(message, fatal)
        self.message, self.fatal = message, fatal

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Observation:
    """What each call returned and took, and how the calls broke the rules, if they did."""

    results: list[Any]
    seconds: list[float]
    side_effect: str | None
    compiled: bool  # whether Numba compiled any of it


@dataclass(frozen=True)
class Schedule:
    """One turn: a round to refill the caches, the timed rounds, and a wait for idle threads."""

    calls: int  # in a round
    rounds: int
    warm_up: bool
    settle: bool


@dataclass(frozen=True)
class Block:
    seconds: float  # a call
    wall: float
    cpu: float


def bind(function: Callable[..., Any], arguments: Arguments) -> Call:
    return functools.partial(function, *arguments)


def explain(error: BaseException, file: str | None = None) -> str:
    """An exception in one line, with the last place in `file` that it passed."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}{place}"


class Runner:
    """`prepare(function, arguments)` does what belongs off the clock and returns the call."""

    def __init__(
        self, function: Callable[..., Any], prepare: Prepare = bind, file: str | None = None
    ) -> None:
        self._function, self._prepare, self._file = function, prepare, file
        self.call: Call = _nothing_held

    def observe(self, arguments: Arguments, names: list[str], calls: int, sizes: list[int]) -> Any:
        """Call on a copy of `arguments`. `sizes` are the bytes of the expected results."""
        given, results, seconds = copy.deepcopy(arguments), [], []
        try:
            call = self._prepare(self._function, given)
            with _compilations() as compilations, np.errstate(all="ignore"):
                for _ in range(calls):
                    _spoil_free_memory(sizes)
                    seconds.append(elapsed(lambda: results.append(call())))
            results = nested.transform(_as_numpy, results)
        except Unsupported:
            raise
        except (Exception, SystemExit) as error:
            raise self._broken(error, names) from error
        modules = (event.data["dispatcher"].py_func.__module__ for _, event in compilations.buffer)
        compiled = any(not str(module).startswith("numba.") for module in modules)
        return Observation(
            results, seconds, _side_effect(arguments, given, names, results), compiled
        )

    def hold(self, arguments: Arguments | None) -> None:
        """Get ready to time these arguments; None lets them go."""
        self.call = _nothing_held if arguments is None else self._prepare(self._function, arguments)
        release_memory()

    def block(self, schedule: Schedule, clock: Clock | None = None) -> Block:
        """The median of the schedule's rounds."""
        clock, calls, rounds = clock or self._clock, schedule.calls, schedule.rounds
        try:
            if schedule.warm_up:
                clock(range(calls))
            cpu, wall = time.process_time(), time.perf_counter()
            durations = sorted(clock(range(calls)) for _ in range(rounds))
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        except (Exception, SystemExit) as error:
            raise CallFailed(explain(error, self._file)) from error
        if schedule.settle:
            wait_for_idle_threads()
        return Block(durations[rounds // 2] / calls, wall, cpu)

    def peak_bytes(self) -> int:
        """The most memory that NumPy, Numba and Python hold during a call, result included."""
        tracemalloc.start()
        try:
            self.call()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    def _clock(self, calls: range) -> float:
        return elapsed(self.call, calls)

    def _broken(self, error: BaseException, names: list[str]) -> CallFailed:
        try:
            inspect.signature(self._function).bind(*names)
        except TypeError as misfit:
            return CallFailed(f"wrong signature: it must take ({', '.join(names)}); {misfit}", True)
        except ValueError:  # compiled callables may have no signature
            pass
        return CallFailed(f"raised {explain(error, self._file)}")


def _compilations() -> Any:
    event = sys.modules.get("numba.core.event")
    return event.install_recorder("numba:compile") if event else nullcontext(Namespace(buffer=[]))


def _nothing_held() -> None:
    raise RuntimeError("no arguments are held")


def _as_numpy(leaf: Any) -> Any:
    if hasattr(leaf, "__array__"):
        return np.asarray(leaf)
    return leaf if isinstance(leaf, int | float) else type(leaf).__name__


def _spoil_free_memory(sizes: list[int]) -> None:
    """A rival's right answer may lie in freed memory, where `np.empty` would find it."""
    spoiled = [np.full(size, 0x7F, np.uint8) for size in sizes * (8 if sum(sizes) < 1e6 else 1)]
    del spoiled


def _side_effect(
    before: Arguments, after: Arguments, names: list[str], results: list
) -> str | None:
    for name, original, given in zip(names, before, after, strict=True):
        old, new = nested.arrays(original), nested.arrays(given)
        if len(old) != len(new) or not all(map(_identical, old, new, strict=True)):
            return f"changed its argument {name}"
        if _overlap(new, results):
            return f"returned memory of its argument {name}"
    if _overlap(results[:1], results[1:]):
        return "returned the same memory from two calls, so the second overwrote the first"
    return None


def _identical(a: np.ndarray, b: np.ndarray) -> bool:
    return np.array_equal(a, b) or (a.dtype.kind == "f" and np.array_equal(a, b, equal_nan=True))


def _overlap(first: Any, second: Any) -> bool:
    return any(np.shares_memory(a, b) for a in nested.arrays(first) for b in nested.arrays(second))
