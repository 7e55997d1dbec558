"""Makes a call and notes all that came of it."""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hotkernels.agreement import values
from hotkernels.shipping import copied, is_users_file
from hotkernels.timing.clock import Call, elapsed


class Unsupported(Exception):
    """Raised by a peer for an input that it does not offer."""


@dataclass(frozen=True)
class Raised:
    kinds: tuple[str, ...]  # the exception's class, then its bases
    text: str

    @property
    def is_bounds_check(self) -> bool:
        return "IndexError: index is out of bounds" in self.text  # in Numba's words


@dataclass
class Outcome:
    """`result` and the `changed` arguments are plain trees that share no memory with the call."""

    result: Any = None
    changed: dict[str, Any] = field(default_factory=dict)
    raised: Raised | None = None
    seconds: float = 0
    overflowed: bool = False  # or divided by zero, or made a NaN, as NumPy reports it
    viewed: str | None = None  # an argument whose memory the result shares
    shares_earlier: bool = False  # memory with the result of the call before
    overwrote_earlier: bool = False

    def is_like(self, other: Outcome) -> bool:
        facts = [(o.raised, o.overwrote_earlier, o.shares_earlier) for o in (self, other)]
        trees = [(o.result, o.changed) for o in (self, other)]
        return facts[0] == facts[1] and values.identical(*trees)


def explain(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's code that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if is_users_file(f.filename) and not f.filename.startswith("<")]
    place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}{place}"


class Watcher:
    """It keeps the last result alive, to see whether the next call writes over it."""

    def __init__(self) -> None:
        self._earlier: list[np.ndarray] = []

    def watch(
        self, call: Call, live: dict[str, Any], original: tuple, result_bytes: list[int]
    ) -> Outcome:
        """`live` are the arguments that `call` holds, and `original` their values."""
        given = {name: values.arrays(_state(value)) for name, value in live.items()}
        held = [array for arrays in given.values() for array in arrays]
        earlier = [array for array in self._earlier[:50] if not _overlap([array], held)]
        before, outcome, returned = [array.copy() for array in earlier], Outcome(), []
        _spoil_free_memory(result_bytes)

        def note_overflow(*_: Any) -> None:
            outcome.overflowed = True

        try:
            with np.errstate(all="call", under="ignore", call=note_overflow):
                outcome.seconds = elapsed(lambda: returned.append(call()))
                result = values.plain(returned[0])
        except Unsupported, KeyboardInterrupt:
            raise
        except BaseException as caught:
            error = _unwrapped(caught)
            kinds = tuple(kind.__name__ for kind in type(error).__mro__)
            result, outcome.raised = None, Raised(kinds, explain(error))
        self._earlier = values.arrays(result)
        outcome.result = copied(result)
        for (name, value), unchanged in zip(live.items(), original, strict=True):
            if not values.identical(state := _state(value), _state(unchanged)):
                outcome.changed[name] = copied(state)
        outcome.viewed = next((n for n in given if _overlap(given[n], self._earlier)), None)
        outcome.shares_earlier = _overlap(earlier, self._earlier)
        outcome.overwrote_earlier = not values.identical(tuple(before), tuple(earlier))
        return outcome


def _unwrapped(error: BaseException) -> BaseException:
    """What is raised inside Numba's `prange` arrives as the cause of a SystemError."""
    return _unwrapped(error.__cause__) if type(error) is SystemError and error.__cause__ else error


def _state(argument: Any) -> Any:
    return None if isinstance(argument, Iterator) else values.plain(argument)


def _overlap(first: list[np.ndarray], second: list[np.ndarray]) -> bool:
    return any(np.may_share_memory(a, b) for a in first[:50] for b in second[:50])


def _spoil_free_memory(sizes: list[int]) -> None:
    """A right answer may lie in freed memory, where `np.empty` would find it."""
    spoiled = [np.full(size, 0x7F, np.uint8) for size in sizes * (8 if sum(sizes) < 1e6 else 1)]
    del spoiled
