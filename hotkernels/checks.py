"""One kernel and its columns: builds inputs, asks the reference, and records every check."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from hotkernels.agreement import compare, nested
from hotkernels.agreement.compare import Expectation
from hotkernels.kernel import Arguments, HardCase, Kernel, Size
from hotkernels.results import Check, Column, FirstCall, KernelResult, Mismatch
from hotkernels.runner import CallFailed, Observation, Runner, Unsupported

# The longest call, in seconds, that is worth repeating for a timing.
SLOWEST_LOOPS = 0.2
SLOWEST_OTHER = 3.0

SaveFailure = Callable[[str, str, Check, Arguments], str | None]


@dataclass(frozen=True)
class Input:
    """Arguments with their right answer. `cost` is in flops where they are known, else in rows."""

    name: str
    hard: bool
    probes: str
    expectation: Expectation
    reference: Literal["loops", "compiled loops", "user"]
    cost: float


@dataclass(frozen=True)
class Implementation:
    """`users` marks code from a user's file, which may leave out float32."""

    record: Column
    runner: Runner
    traceable: bool = True
    users: bool = False


class KernelChecks:
    def __init__(
        self,
        kernel: Kernel,
        parameters: list[str],
        description: str,
        loops: Sequence[Callable[..., Any]] = (),
    ) -> None:
        """`loops` are the reference of a kernel that names none: as they are, and compiled."""
        self.kernel, self.parameters, self._loops = kernel, parameters, loops
        summary, formula, *_ = [*description.split("\n\n"), ""]
        self.result = KernelResult(
            name=kernel.name, summary=summary, formula=formula, baseline="", columns=[]
        )
        self.columns: dict[str, Implementation] = {}
        self.save_failure: SaveFailure = lambda *_: None
        self._hard_inputs: dict[str, list[Input]] = {}
        self._hard_checked: set[tuple[str, str]] = set()
        self._pace: dict[str, float] = {}  # the fewest seconds per unit of cost seen so far
        self._dead: set[str] = set()

    def add(self, column: Implementation) -> None:
        record = column.record
        if record.role == "baseline" and any(c.role == "baseline" for c in self.result.columns):
            record.role = "user"  # a second version of a user's file
        if record.role == "baseline" or not self.columns:
            self.result.baseline = record.name
        self.columns[record.name] = column
        self.result.columns.append(record)

    def timed_input(self, name: str, size: Size, dtype: str) -> Input:
        self.hard_inputs(dtype)  # they tell how fast the loops are
        arguments = self.kernel.inputs(np.random.default_rng(size.n), size.n, **size.shape)
        return self.input_from(name, False, "the timed input", arguments, dtype, rows=size.n)

    def hard_inputs(self, dtype: str) -> list[Input]:
        """Smallest first, so that the first failure is the easiest one to debug."""
        if dtype not in self._hard_inputs:
            made = [
                (case, case.inputs(np.random.default_rng(number), np.dtype(dtype)))
                for number, case in enumerate(self._hard_cases())
            ]
            made.sort(key=lambda pair: sum(array.size for array in nested.arrays(pair[1])))
            self._hard_inputs[dtype] = [
                self.input_from(case.name, True, case.probes, arguments, dtype)
                for case, arguments in made
            ]
        return self._hard_inputs[dtype]

    def input_from(
        self, name: str, hard: bool, probes: str, arguments: Arguments, dtype: str, rows: int = 0
    ) -> Input:
        if not isinstance(arguments, tuple):
            raise CallFailed(
                f"inputs must return a tuple of arguments, not {type(arguments).__name__}"
            )
        cost = self.kernel.work(*arguments).flops if self.kernel.work else rows
        kind, reference = self._reference(hard, cost)
        expectation = compare.expect(reference, self.kernel.tolerance, arguments, dtype)
        return Input(name, hard, probes, expectation, kind, cost)

    def check_hard_cases(self, name: str, dtype: str) -> None:
        if (name, dtype) not in self._hard_checked:
            for given in self.hard_inputs(dtype):
                if name not in self._dead:
                    self.check(name, given)
            self._hard_checked.add((name, dtype))

    def check(self, name: str, given: Input) -> tuple[Check, float]:
        """Record how a column does on an input. Also returns the seconds that a call took."""
        column, expectation = self.columns[name], given.expectation
        dtype, seconds = expectation.dtype.name, math.inf
        check = Check(
            column=name,
            case=given.name,
            dtype=dtype,
            hard=given.hard,
            probes=given.probes,
            status="agrees",
        )
        float32_is_optional = column.users and dtype == "float32"
        try:
            if float32_is_optional and column.record.role == "reference":
                raise Unsupported("a reference runs in float64")
            seen = self._observe(column, given)
            seconds = seen.seconds[-1]
            self._note_pace(name, seconds, given.cost)
            if float32_is_optional and compare.misses_dtype(seen.results, expectation.dtype):
                raise Unsupported("it returns float64 for float32 input")
            check.worst, check.mismatch = _judge(seen, expectation)
            if check.mismatch:
                check.status = "disagrees"
            elif self._is_reference(column, given):
                check.worst = None
        except Unsupported as reason:
            check.status, check.mismatch = "unsupported", Mismatch(message=str(reason))
        except CallFailed as error:
            excused = float32_is_optional and not error.fatal
            check.status = "unsupported" if excused else "error"
            check.mismatch = Mismatch(message=str(error))
            if error.fatal:
                self._dead.add(name)
        if check.failed and not self.failures(name):
            check.replay = self.save_failure(self.kernel.name, name, check, expectation.arguments)
        self.result.checks.append(check)
        return check, seconds

    def failures(self, name: str) -> list[Check]:
        return self.result.failures(self.columns[name].record)

    def slowest_allowed(self, name: str) -> float:
        loops = self.columns[name].record.role in ("reference", "derived")
        return SLOWEST_LOOPS if loops else SLOWEST_OTHER

    def too_slow(self, name: str, cost: float) -> bool:
        """A forecast from smaller inputs. It decides what runs, and is never reported as a time."""
        return self._pace.get(name, 0) * cost > self.slowest_allowed(name)

    def _hard_cases(self) -> list[HardCase]:
        if self.kernel.reference is None:
            return list(self.kernel.hard_cases)
        size = min(self.kernel.sizes, key=lambda size: size.n)
        smallest = HardCase(
            "smallest size",
            "an ordinary input",
            lambda rng, _: self.kernel.inputs(rng, size.n, **size.shape),
        )
        return [*self.kernel.hard_cases, smallest]

    def _reference(self, hard: bool, cost: float) -> tuple[Any, Callable[..., Any]]:
        if self.kernel.reference:
            return "user", self.kernel.reference
        loops, compiled = self._loops
        if not hard and self.too_slow("loops", cost):
            return "compiled loops", compiled

        def interpreted(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = loops(*arguments)
            self._note_pace("loops", time.perf_counter() - start, cost)
            return result

        return "loops", interpreted

    def _is_reference(self, column: Implementation, given: Input) -> bool:
        role = "derived" if given.reference == "compiled loops" else "reference"
        return column.record.role == role and given.expectation.dtype == np.float64

    def _note_pace(self, name: str, seconds: float, cost: float) -> None:
        if cost:
            self._pace[name] = min(self._pace.get(name, math.inf), seconds / cost)

    def _observe(self, column: Implementation, given: Input) -> Observation:
        """Hard cases are called twice, which shows a buffer or a state kept between calls."""
        expectation, record = given.expectation, column.record
        sizes = [a.size * expectation.dtype.itemsize for a in nested.arrays(expectation.result)]
        calls = 2 if given.hard else 1
        names = [*self.parameters, *["*"] * len(expectation.arguments)][
            : len(expectation.arguments)
        ]
        seen = column.runner.observe(expectation.arguments, names, calls, sizes)
        known = {(first.column, first.dtype) for first in self.result.first_calls}
        if (
            record.role in ("fast", "derived")
            and (record.name, expectation.dtype.name) not in known
        ):
            self.result.first_calls.append(
                FirstCall(
                    column=record.name,
                    dtype=expectation.dtype.name,
                    seconds=seen.seconds[0],
                    cached=not seen.compiled,
                )
            )
        results = [compare.conformed(result, expectation.result) for result in seen.results]
        return replace(seen, results=results)


def _judge(seen: Observation, expectation: Expectation) -> tuple[float | None, Mismatch | None]:
    if seen.side_effect:
        return None, Mismatch(message=seen.side_effect)
    for number, result in enumerate(seen.results):
        worst, mismatch = compare.compare(result, expectation)
        if mismatch:
            mismatch.message += ", on a second call with the same arguments" if number else ""
            break
    return worst, mismatch
