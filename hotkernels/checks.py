"""One kernel and its implementations: asks the reference, judges each call, and records it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from hotkernels.agreement.arguments import summary
from hotkernels.agreement.compare import Finding, compare
from hotkernels.agreement.expectation import Ask, Expectation
from hotkernels.agreement.outcome import Outcome, Unsupported
from hotkernels.agreement.tolerance import Rule
from hotkernels.kernel import Arguments
from hotkernels.results import Check, Column, FirstCall, KernelResult, Mismatch
from hotkernels.runner import CallFailed, Manner, Observation, Runner, TimedOut

# The longest call, in seconds, that is worth repeating for a timing.
SLOWEST_LOOPS = 0.2
SLOWEST_OTHER = 3.0

type SaveFailure = Callable[[str, Check, Arguments], str | None]


@dataclass(frozen=True)
class Input:
    """Arguments with their right answer. `probes` says what they are for.

    A timed input is not `hard`. `cost` is in flops where they are known, else in rows.
    """

    name: str
    probes: str
    expectation: Expectation
    manner: Manner = Manner()
    hard: bool = True
    cost: float = 0
    reference: Literal["loops", "compiled loops", "user"] = "user"


@dataclass(frozen=True)
class Implementation:
    """A user's function has a `checker` too: the same, on all cores and with bounds checks."""

    record: Column
    runner: Runner
    traceable: bool = True
    checker: Runner | None = None


class KernelChecks:
    def __init__(self, name: str, parameters: list[str], description: str, rule: Rule) -> None:
        self.parameters, self.rule = parameters, rule
        summary, formula, *_ = [*description.split("\n\n"), ""]
        self.result = KernelResult(
            name=name, summary=summary, formula=formula, baseline="", columns=[]
        )
        self.columns: dict[str, Implementation] = {}
        self.save_failure: SaveFailure = lambda *_: None
        self._pace: dict[str, float] = {}  # the fewest seconds per unit of cost seen so far

    def add(self, column: Implementation) -> None:
        record = column.record
        if record.role == "baseline" and any(c.role == "baseline" for c in self.result.columns):
            record.role = "user"  # a second version of a user's file
        if record.role == "baseline" or not self.columns:
            self.result.baseline = record.name
        self.columns[record.name] = column
        self.result.columns.append(record)

    def names_for(self, arguments: Arguments) -> list[str]:
        extra = (f"args[{i}]" for i in range(len(self.parameters), len(arguments)))
        return [*self.parameters, *extra][: len(arguments)]

    def asking(self, runner: Runner, deadline: float | None = None) -> Ask:
        def ask(arguments: Arguments) -> Outcome:
            seen = runner.observe(arguments, self.names_for(arguments), deadline=deadline)
            return seen.outcomes[1]

        return ask

    def expect(
        self, ask: Ask, arguments: Arguments, example: Expectation | None = None
    ) -> Expectation:
        return Expectation(ask, arguments, self.names_for(arguments), self.rule, example)

    def judge(self, name: str, given: Input, deadline: float | None = None) -> Finding:
        """Given a `deadline`, a call that misses it raises `TimedOut`, and counts for nothing."""
        column, expectation = self.columns[name], given.expectation
        runner = column.checker if column.checker and given.hard else column.runner
        sizes = [array.size * expectation.dtype.itemsize for array in expectation.numbers.values()]
        try:
            seen = runner.observe(
                expectation.arguments, expectation.names, given.manner, sizes[:8], deadline
            )
        except Unsupported as reason:
            return Finding(mismatch=Mismatch(message=str(reason)), unsupported=True)
        except CallFailed as error:
            if deadline and isinstance(error, TimedOut):
                raise
            return Finding.of_breakage(error)
        self.note_pace(name, min(seen.seconds), given.cost)
        self._note_first_call(column.record, expectation.dtype.name, seen)
        for number, outcome in seen.outcomes.items():
            finding = compare(outcome, expectation, same_dtypes=not column.checker)
            if finding.mismatch:
                if number > 1:
                    finding.mismatch.message += f", on call {number} with the same arguments"
                break
        finding.outcome, finding.call, finding.seconds = outcome, number, seen.seconds[-1]
        finding.broke = bool(outcome.raised and finding.mismatch)
        # The suite, not the user, chose float32, so a function may decline it.
        declines = column.checker and self.rule.in_float64 and expectation.dtype == "float32"
        finding.unsupported = bool(
            declines and outcome.raised and not outcome.raised.is_bounds_check
        )
        return finding

    def record(self, name: str, given: Input, finding: Finding) -> Check:
        expectation, mismatch = given.expectation, finding.mismatch
        check = Check(
            column=name,
            case=given.name,
            dtype=expectation.dtype.name,
            hard=given.hard,
            probes=given.probes,
            status="agrees",
            worst=None if self._is_reference(name, given) and not mismatch else finding.worst,
            mismatch=mismatch,
        )
        if finding.unstable:
            self.note(name, f"Not judged on {given.name}: the reference is unstable there.")
        if finding.unsupported or finding.unstable:
            check.status = "unsupported"
        elif mismatch:
            check.status = "error" if finding.broke else "disagrees"
            mismatch.call = summary(expectation.names, expectation.arguments)
            if not self.failures(name):
                check.replay = self.save_failure(name, check, expectation.arguments)
        else:
            self.note(name, *finding.notes)
        self.result.checks.append(check)
        return check

    def note(self, name: str, *notes: str) -> None:
        for note in notes:
            if note not in self.result.notes.setdefault(name, []):
                self.result.notes[name].append(note)

    def failures(self, name: str) -> list[Check]:
        return self.result.failures(self.columns[name].record)

    def slowest_allowed(self, name: str) -> float:
        loops = self.columns[name].record.role in ("reference", "derived")
        return SLOWEST_LOOPS if loops else SLOWEST_OTHER

    def forecast(self, name: str, cost: float) -> float:
        """Seconds, from smaller inputs. It decides what runs, and is never reported as a time."""
        return self._pace.get(name, 0) * cost

    def note_pace(self, name: str, seconds: float, cost: float) -> None:
        if cost and seconds:
            self._pace[name] = min(self._pace.get(name, math.inf), seconds / cost)

    def _is_reference(self, name: str, given: Input) -> bool:
        record = self.columns[name].record
        same = (
            record.name == "njit"
            if given.reference == "compiled loops"
            else record.role == "reference"
        )
        return same and given.expectation.dtype == "float64"

    def _note_first_call(self, record: Column, dtype: str, seen: Observation) -> None:
        known = {(first.column, first.dtype) for first in self.result.first_calls}
        if record.role in ("fast", "derived") and (record.name, dtype) not in known:
            first = FirstCall(
                column=record.name, dtype=dtype, seconds=seen.seconds[0], cached=not seen.compiled
            )
            self.result.first_calls.append(first)
