"""Running one function: watching its calls, and timing blocks of them."""

import functools
import inspect
import itertools
import pickle
import random
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hotkernels.agreement.arguments import refill
from hotkernels.agreement.outcome import Outcome, Unsupported, Watcher, explain
from hotkernels.kernel import Arguments
from hotkernels.shipping import copied
from hotkernels.timing import feeding
from hotkernels.timing.clock import Call, elapsed
from hotkernels.timing.conditions import limited_to, release_memory, wait_for_idle_threads
from hotkernels.timing.feeding import Feed

__all__ = ["Call", "Unsupported"]  # for peers

type Prepare = Callable[[Callable[..., Any], Arguments], Call]
type Clock = Callable[[range], float]  # the seconds that so many calls take

MOST_CALLS = 300  # of one probe
MOST_OUTCOMES = 8
OVERLAP, LONGEST_WAIT = 0.03, 2  # seconds


class CallFailed(Exception):
    """The code raised, crashed or hung."""


class TimedOut(CallFailed):
    """It may only have been slow."""


@dataclass(frozen=True)
class Manner:
    """How to make a call: at least `calls` times, and on for up to `seconds`."""

    calls: int = 1
    seconds: float = 0
    same_objects: bool = False  # as in the call before, refilled
    one_thread: bool = False
    until_overlap: bool = False  # of Numba's threads, without which no race can show


@dataclass
class Observation:
    """The first outcome and any unlike it, by the number of the call."""

    outcomes: dict[int, Outcome] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)
    compiled: bool = False  # whether Numba compiled any of it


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


def bind(
    function: Callable[..., Any], arguments: Arguments, keywords: tuple[str, ...] = ()
) -> Call:
    """The last arguments go by these `keywords`."""
    count = len(arguments) - len(keywords)
    named = dict(zip(keywords, arguments[count:], strict=True))
    return functools.partial(function, *arguments[:count], **named)


class Runner:
    """`prepare(function, arguments)` does what belongs off the clock and returns the call."""

    call: Call
    _calls: Iterator[Call] | None  # in its place, if each needs arguments of its own
    _live: Any
    _watcher: Watcher

    def __init__(
        self, function: Callable[..., Any], prepare: Prepare = bind, guest: bool = False
    ) -> None:
        """A `guest` is a user's function in a worker. It may be lazy, or draw random numbers."""
        self._guest = guest
        self._function, self._prepare = function, functools.partial(prepare, function)
        self._forget()

    def observe(
        self,
        arguments: Arguments,
        names: list[str],
        manner: Manner = Manner(),
        result_bytes: list[int] | None = None,
        deadline: float | None = None,
    ) -> Observation:
        """Calls on a copy of `arguments`. Only a runner in a worker can keep a `deadline`."""
        seen, reuse, call, began = Observation(), manner.same_objects, None, time.perf_counter()
        overlap = _Overlap()
        with _noting_compilation(seen), limited_to(1) if manner.one_thread else nullcontext():
            for number in itertools.count(1):
                if call is None:
                    self._live = refill(self._live if reuse else None, copied(arguments))
                    call, reuse = self._prepare(self._live), True
                if self._guest:
                    random.seed(0)
                    np.random.seed(0)  # noqa: NPY002
                live = dict(zip(names, self._live, strict=True))
                outcome = self._watcher.watch(call, live, arguments, result_bytes or [])
                seen.seconds.append(outcome.seconds)
                if number == 1 or not outcome.is_like(seen.outcomes[1]):
                    seen.outcomes[number] = outcome
                call = None if outcome.changed else call
                patient = number < MOST_CALLS and time.perf_counter() - began < manner.seconds
                patient |= manner.until_overlap and overlap.is_awaited()
                if outcome.raised or len(seen.outcomes) == MOST_OUTCOMES:
                    break
                if number >= manner.calls and not patient:
                    break
        if outcome.raised and "TypeError" in outcome.raised.kinds:
            self._require_signature(call, names)
        return seen

    def habits(self, arguments: Arguments) -> Feed:
        """What it must be fed while it is timed."""
        return feeding.needed(self._function, self._prepare, arguments)

    def hold(self, arguments: Arguments | None, feed: Feed = Feed.SAME) -> None:
        """Get ready to time these arguments; None lets them go."""
        self._forget()
        if arguments is not None and feed is Feed.SAME:
            call = self._prepare(arguments)
            self.call = feeding.finisher(call())(call) if self._guest else call
        elif arguments is not None:
            self._calls = feeding.calls(self._function, self._prepare, arguments, feed)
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
            raise CallFailed(explain(error)) from error
        if schedule.settle:
            wait_for_idle_threads()
        return Block(durations[rounds // 2] / calls, wall, cpu)

    def peak_bytes(self) -> int:
        """The most memory that NumPy, Numba and Python hold during a call, result included."""
        call = next(self._calls) if self._calls else self.call
        tracemalloc.start()
        try:
            call()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    def _clock(self, calls: range) -> float:
        if self._calls:
            return feeding.mean_seconds(self._calls, len(calls)) * len(calls)
        return elapsed(self.call, calls)

    def _forget(self) -> None:
        self.call, self._calls, self._live = _nothing_held, None, None
        self._watcher = Watcher()

    def _require_signature(self, call: Any, names: list[str]) -> None:
        try:
            if isinstance(call, functools.partial) and call.func is self._function:
                inspect.signature(self._function).bind(*call.args, **call.keywords)
        except TypeError as misfit:
            message = f"wrong signature: it must take ({', '.join(names)}); {misfit}"
            raise CallFailed(message) from None
        except ValueError:  # compiled callables may have no signature
            pass


def guest_runners(shipped: dict[str, bytes], keywords: tuple[str, ...]) -> dict[str, Runner]:
    prepare = functools.partial(bind, keywords=keywords)
    return {name: Runner(pickle.loads(code), prepare, guest=True) for name, code in shipped.items()}


class _Overlap:
    """On a busy machine, threads take turns where they should run side by side."""

    def __init__(self) -> None:
        self._began = self._clocks()

    def is_awaited(self) -> bool:
        wall, all_threads, this_thread = self._clocks() - self._began
        threaded = "numba" in sys.modules and all_threads > 1.02 * this_thread
        return threaded and all_threads < wall + OVERLAP and wall < LONGEST_WAIT

    @staticmethod
    def _clocks() -> np.ndarray:
        return np.array([time.perf_counter(), time.process_time(), time.thread_time()])


@contextmanager
def _noting_compilation(seen: Observation) -> Iterator[None]:
    if not (events := sys.modules.get("numba.core.event")):
        yield
        return
    with events.install_recorder("numba:compile") as recorder:
        yield
    modules = (event.data["dispatcher"].py_func.__module__ for _, event in recorder.buffer)
    seen.compiled = any(not str(module).startswith("numba.") for module in modules)


def _nothing_held() -> None:
    raise RuntimeError("no arguments are held")
