"""Takes one rewrite through the probes of an example, and to its smallest failure."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hotkernels.agreement import probes, values, variation
from hotkernels.agreement.accuracy import accuracy_note
from hotkernels.agreement.arguments import contents
from hotkernels.agreement.compare import Finding
from hotkernels.agreement.expectation import Expectation
from hotkernels.agreement.probes import FAMILIES, Probe, Weight
from hotkernels.budget import Budget, progress
from hotkernels.causes import OUT_OF_BOUNDS, RACE, circumstance
from hotkernels.checks import Input, KernelChecks
from hotkernels.kernel import Arguments
from hotkernels.runner import CallFailed, Manner, Runner, TimedOut

SHRINKING = 2  # seconds
# A larger or slower example is cut down to this length before it is varied.
HANDY_SIZE, HANDY_SECONDS, HANDY_LENGTH = 20_000, 0.01, 257
CANNOT_VARY = (ValueError, TypeError, OverflowError)  # as when labels or types allow no such change
# Oddities that are answers all the same, so that a difference is worth a note.
UNUSUAL = frozenset({"NaN", "integers beyond 64 bits"})


class Probing:
    """`skip` names families of probes. With `strict`, every difference is a failure."""

    def __init__(
        self,
        checks: KernelChecks,
        name: str,
        reference: Runner,
        example: Expectation,
        skip: Collection[str] = (),
        strict: bool = False,
    ) -> None:
        self._checks, self._name, self._skip, self._strict = checks, name, skip, strict
        self._example = self._base = self._largest = example
        self._patience = 3 + 100 * example.outcome.seconds  # with a call that may be dropped
        self._ask = checks.asking(reference, self._patience)
        self._general: set[str | None] = set()  # the series in which it has agreed
        self._noted: set[str] = set()
        self.tried, self.dropped = Counter[str](), Counter[str]()

    def admits(self, given: Input) -> bool:
        """Judges and records one of the user's own calls. False if probing would be pointless."""
        finding = self._checks.judge(self._name, given)
        if finding.mismatch and not (finding.unstable or finding.unsupported):
            self._fail(given, finding)
            return False
        self._checks.record(self._name, given, finding)
        return not (finding.unsupported or (finding.unstable and given.expectation.is_random))

    def run(self) -> None:
        """The example itself must have agreed."""
        self._base, budget = self._handy_example(), Budget()
        queue = [probe for probe in self._queue() if probe.family not in self._skip]
        for probe in progress(queue, f"checking {self._name}"):
            if budget.allows(probe, optional=probe.weight is Weight.NOTE and not self._strict):
                began, size = time.perf_counter(), self._try(probe)
                budget.charge(probe, time.perf_counter() - began, size)
            if self._checks.failures(self._name):
                return
        self._note_accuracy()
        if left_out := budget.left_out:
            self._checks.note(
                self._name,
                f"Some calls would be slow, so it got fewer probes: {self.tried.total()} "
                f"were made, and {left_out.total()} left out ({', '.join(left_out)}).",
            )

    def _fail(self, given: Input, finding: Finding) -> None:
        """Records it, on the smallest call that still fails, with the likely cause."""
        cause = circumstance(self._checks, self._name, given, finding)
        if finding.outcome and cause in (None, OUT_OF_BOUNDS):
            given, finding = self._smallest(given, finding)
        assert finding.mismatch
        # Where only the values' size has changed, a pattern in the errors is chance.
        pattern = None if given.name in ("scale", "offset") else finding.mismatch.cause
        finding.mismatch.cause = cause or pattern
        if given.name in FAMILIES and cause not in (OUT_OF_BOUNDS, RACE):
            finding.mismatch.cause = finding.mismatch.cause or FAMILIES[given.name].cause
            finding.mismatch.skip = given.name
        self._checks.record(self._name, given, finding)

    def _queue(self) -> list[Probe]:
        example, base = self._example.arguments, self._base.arguments
        queue = [
            Probe("again", "the example, over and over", example, Manner(calls=2, seconds=0.03)),
            *probes.derived(base, self._base.names),
            Probe("threads", "a call on one thread", base, Manner(one_thread=True)),
            Probe(
                "threads",
                "the largest call, over and over",
                lambda: self._largest.arguments,
                Manner(calls=3, seconds=0.1, until_overlap=True),
            ),
            Probe("again", "the example, after other calls", example),
        ]
        return sorted(queue, key=lambda probe: probe.weight is Weight.NOTE)

    def _handy_example(self) -> Expectation:
        example = self._example
        if _size(example) > HANDY_SIZE or example.outcome.seconds > HANDY_SECONDS:
            for old in probes.axis_lengths(example.arguments)[:1]:
                new = max(HANDY_LENGTH, 2 * probes.shortest(example.arguments, old) + 1)
                return (new < old and self._cut(example.arguments, old, new)) or example
        return example

    def _try(self, probe: Probe) -> int:
        """Returns the size of its call."""
        try:
            arguments = probe.make()
        except CANNOT_VARY:
            return 1
        known = [e for e in (self._example, self._base, self._largest) if e.arguments is arguments]
        if probe.family not in ("again", "refilled", "threads") and self._is_base(arguments):
            return _size(self._base)
        weight = probe.weight if known else self._weight(probe, arguments)
        expectation = known[0] if known else self._expect(arguments)
        if expectation and weight is not Weight.NOTE and (odd := self._oddities(expectation)):
            sound = odd <= UNUSUAL and not expectation.outcome.overflowed
            expectation, weight = expectation if sound else None, Weight.NOTE
        if expectation:
            expectation.ties_are_meant |= probe.family == "ties"
            given = Input(probe.family, probe.description, expectation, probe.manner)
            if finding := self._judge(given, weight):
                self.tried[probe.family] += 1
                self._conclude(probe, given, finding, weight)
                return _size(expectation)
        self.dropped[probe.family] += 1
        return max([1, *(array.size for array in contents(arguments)[0])])

    def _is_base(self, arguments: Arguments) -> bool:
        pair = arguments, self._base.arguments
        strides = [[array.strides for array in contents(each)[0]] for each in pair]
        return strides[0] == strides[1] and values.identical(*map(values.plain, pair))

    def _weight(self, probe: Probe, arguments: Arguments) -> Weight:
        fixed = probe.may_be_fixed and probe.series not in self._general
        if probe.outside or fixed or not variation.keeps_order(arguments, self._base.arguments):
            return Weight.NOTE
        return probe.weight

    def _expect(self, arguments: Arguments) -> Expectation | None:
        """None if the reference has no usable answer."""
        with suppress(CallFailed):
            expectation = self._checks.expect(self._ask, arguments, self._example)
            return None if expectation.outcome.raised else expectation
        return None

    def _oddities(self, expectation: Expectation) -> set[str]:
        return _oddities(expectation) - _oddities(self._example)

    def _cut(self, arguments: Arguments, old: int, new: int) -> Expectation | None:
        with suppress(*CANNOT_VARY):
            shorter = self._expect(variation.resized(arguments, {old: new}, 0))
            return shorter if shorter and not self._oddities(shorter) else None
        return None

    def _judge(self, given: Input, weight: Weight) -> Finding | None:
        """None if the reference is too unstable there, or overflows."""
        optional = weight is Weight.NOTE
        try:
            hurry = self._patience if optional and not self._strict else None
            finding = self._checks.judge(self._name, given, hurry)
        except TimedOut as error:
            return Finding.of_breakage(error)
        overflows = given.expectation.outcome.overflowed > self._example.outcome.overflowed
        excused = finding.mismatch and overflows and not optional
        return None if finding.unstable or excused else finding

    def _conclude(self, probe: Probe, given: Input, finding: Finding, weight: Weight) -> None:
        gross = weight is Weight.FAILURE_IF_GROSS and not finding.keeps_half
        if not finding.mismatch:
            self._general.add(probe.series)
            if probe.family == "longer":
                self._largest = max(self._largest, given.expectation, key=_size)
            self._checks.record(self._name, given, replace(finding, notes=[]))
        elif self._strict or gross or weight is Weight.FAILURE:
            self._fail(given, finding)
        elif probe.family not in self._noted:
            self._noted.add(probe.family)
            note = f"Differs on {probe.description} ({probe.family}): {finding.mismatch.brief}"
            self._checks.note(self._name, note)

    def _smallest(self, given: Input, finding: Finding) -> tuple[Input, Finding]:
        """By bisection along each axis, for as long as it fails in the same way."""
        stop = time.perf_counter() + SHRINKING
        for length in probes.axis_lengths(given.expectation.arguments):
            whole = given.expectation.arguments
            passes, fails = probes.shortest(whole, length) - 1, length
            while length > probes.SMALL_AXIS and fails - passes > 1 and time.perf_counter() < stop:
                middle = (passes + fails) // 2
                shorter = self._cut(whole, length, middle)
                smaller = replace(given, expectation=shorter or given.expectation, manner=Manner())
                found = shorter and self._judge(smaller, Weight.NOTE)
                if found and found.is_as_bad_as(finding):
                    given, finding, fails = smaller, found, middle
                else:
                    passes = middle
        return given, finding

    def _note_accuracy(self) -> None:
        column = self._checks.columns[self._name]
        ask = self._checks.asking(column.checker or column.runner, self._patience)
        with suppress(CallFailed, values.Misfit):
            if note := accuracy_note(self._example, ask):
                self._checks.note(self._name, note)


def _size(expectation: Expectation) -> int:
    arrays = [*contents(expectation.arguments)[0], *expectation.numbers.values()]
    return max([1, *(array.size for array in arrays)])


def _oddities(expectation: Expectation) -> set[str]:
    """What about its result suggests a call that the reference was not meant for."""
    arrays = expectation.numbers.values()
    if any(type(leaf) is int and leaf.bit_length() > 63 for leaf in expectation.leaves.values()):
        return {"integers beyond 64 bits"}
    facts = {
        "NaN": any(np.isnan(array).any() for array in arrays),
        "infinity": any(np.isinf(array).any() for array in arrays),
        "nothing": not any(np.isfinite(array).any() for array in arrays),
    }
    axes = {f"{array.ndim} axes" for array in arrays}  # as when it squeezes a length of 1 away
    return axes | {fact for fact, holds in facts.items() if holds}
