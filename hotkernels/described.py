"""The checks of a `Kernel`: its hard cases, its timed inputs, and the probes derived from them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from hotkernels.agreement import nested
from hotkernels.agreement.arguments import contents
from hotkernels.agreement.outcome import Outcome
from hotkernels.agreement.probes import FAMILIES
from hotkernels.agreement.tolerance import Rule
from hotkernels.causes import circumstance
from hotkernels.checks import SLOWEST_LOOPS, SLOWEST_OTHER, Input, KernelChecks
from hotkernels.kernel import Arguments, HardCase, Kernel, Size, example_size
from hotkernels.probing import Probing
from hotkernels.results import PEER_ROLES, Check
from hotkernels.runner import CallFailed, Manner, Runner, TimedOut

TWICE = Manner(calls=2)  # which shows a buffer or a state that is kept between calls
OFTEN = Manner(calls=3, seconds=0.03)  # which shows a race
SECONDS_FOR_DRAWS = 10


class DescribedChecks(KernelChecks):
    """Our kernels have a `compiled` reference for large inputs, and `draws` in place of probes."""

    def __init__(
        self,
        kernel: Kernel,
        parameters: list[str],
        description: str,
        reference: Runner,
        compiled: Runner | None = None,
        draws: Sequence[HardCase] = (),
    ) -> None:
        rule = Rule(kernel.tolerance, in_float64=True, own_memory=compiled is not None)
        super().__init__(kernel.name, parameters, description, rule)
        self.kernel, self.reference = kernel, reference
        self._compiled, self._draws = compiled, draws
        self._inputs: dict[tuple[str, str], list[Input]] = {}
        self._checked: set[tuple[str, str]] = set()
        self._too_slow: dict[tuple[str, str], float] = {}  # by column and series: from this cost

    def timed_input(self, name: str, size: Size, dtype: str) -> Input:
        self.hard_inputs(dtype)  # they tell how fast the loops are
        arguments = self.kernel.inputs(np.random.default_rng(size.n), size.n, **size.shape)
        given = self.input_from(name, "the timed input", arguments, dtype, size.n)
        return replace(given, hard=False, manner=Manner())

    def hard_inputs(self, dtype: str) -> list[Input]:
        return self._made("hard", self.kernel.hard_cases, dtype)

    def input_from(
        self, name: str, probes: str, arguments: Arguments, dtype: str, rows: int = 0
    ) -> Input:
        """The reference sees the arguments as rounded to `dtype`, so that this is no error."""
        if not isinstance(arguments, tuple):
            raise CallFailed(
                f"inputs must return a tuple of arguments, not {type(arguments).__name__}"
            )
        arguments = nested.as_dtype(arguments, dtype)
        cost = (
            self.kernel.work(*nested.as_dtype(arguments, float)).flops if self.kernel.work else rows
        )
        slow = self.forecast("loops", cost) > (SLOWEST_LOOPS if rows else SLOWEST_LOOPS / 100)
        kind: Literal["loops", "compiled loops", "user"] = "loops" if self._compiled else "user"
        runner = self.reference
        if self._compiled and slow and name not in [case.name for case in self.kernel.hard_cases]:
            kind, runner = "compiled loops", self._compiled

        def ask(given: Arguments) -> Outcome:
            outcome = self.asking(runner)(given)
            self.note_pace("loops", outcome.seconds * (kind == "loops"), cost)
            return outcome

        expectation = self.expect(ask, arguments)
        if rows:
            runner.hold(None)
        if raised := expectation.outcome.raised:
            raise CallFailed(f"raised {raised.text}")
        return Input(name, probes, expectation, TWICE, cost=cost, reference=kind)

    def check_hard_cases(self, name: str, dtype: str) -> None:
        """All that comes before the timed inputs. A peer gets the described cases alone."""
        if (name, dtype) in self._checked:
            return
        self._checked.add((name, dtype))
        column = self.columns[name]
        if column.checker and column.record.role == "reference":
            return
        for given in self.hard_inputs(dtype):
            if not (column.checker and self.failures(name)):
                self.check(name, given)
        if self.failures(name) or column.record.role in (*PEER_ROLES, "reference"):
            return
        if self._compiled:
            self._check_draws(name, dtype)
        else:
            size = example_size(self.kernel.sizes)
            arguments = self.kernel.inputs(np.random.default_rng(size.n), size.n, **size.shape)
            self.probe(name, self.input_from(f"N={size.n}", "an ordinary input", arguments, dtype))

    def check(self, name: str, given: Input, deadline: float | None = None) -> tuple[Check, float]:
        """Judge and record. Also returns the seconds that a call took."""
        finding = self.judge(name, given, deadline)
        if finding.mismatch and self.columns[name].checker and given.hard:
            cause = circumstance(self, name, given, finding)
            finding.mismatch.cause = cause or finding.mismatch.cause
        return self.record(name, given, finding), finding.seconds

    def probe(self, name: str, example: Input) -> None:
        """Our kernels' calls are only repeated and refilled: the draws cover their range."""
        skip = {*self.kernel.skip, "float32"}
        if self._compiled:
            repeats = {"again", "threads"} if self.columns[name].checker else set()
            skip = FAMILIES.keys() - repeats - {"refilled"}
        probing = Probing(self, name, self.reference, example.expectation, skip)
        if self._compiled:
            agrees = self.check(name, example)[0].status == "agrees"
        else:
            agrees = probing.admits(example) and example.expectation.dtype == "float64"
        if agrees:
            probing.run()

    def check_in_time(self, name: str, given: Input, series: str) -> float | None:
        """The seconds that a call took, or None if it was too slow to wait for, which is noted."""
        slow = self.forecast(name, given.cost) > SLOWEST_OTHER
        try:
            if given.cost < self._too_slow.get((name, series), np.inf):
                return self.check(name, given, 2 * SLOWEST_OTHER if slow else None)[1]
        except TimedOut:
            self._too_slow[name, series] = given.cost
        self.note(
            name, f"Not checked on {given.name}: a call would take over {2 * SLOWEST_OTHER:g} s."
        )
        return None

    def _check_draws(self, name: str, dtype: str) -> None:
        (ordinary,) = self._made("ordinary", self._draws[:1], dtype)
        self.probe(name, ordinary)
        draws, spent = self._made("draws", self._draws[1:], dtype), 0.0
        for done, given in enumerate(draws):
            if self.failures(name):
                return
            if spent > SECONDS_FOR_DRAWS:
                left_out = f"the {len(draws) - done} largest of {len(draws)} drawn calls"
                self.note(name, f"It is slow, so {left_out} were left out.")
                return
            could_race = self.columns[name].checker and given.cost > 1e5
            often = replace(OFTEN, until_overlap=given is draws[-1])
            repeated = replace(given, manner=often) if could_race else given
            seconds = self.check_in_time(name, repeated, "draws")
            spent += OFTEN.calls * (2 * SLOWEST_OTHER if seconds is None else seconds)

    def _made(self, kind: str, cases: Sequence[HardCase], dtype: str) -> list[Input]:
        """Smallest first, so that the first failure is the easiest one to debug."""
        if (kind, dtype) not in self._inputs:
            made = [
                (case, case.inputs(np.random.default_rng(i), np.dtype(dtype)))
                for i, case in enumerate(cases)
            ]
            made.sort(key=lambda pair: sum(array.size for array in contents(pair[1])[0]))
            self._inputs[kind, dtype] = [
                self.input_from(c.name, c.probes, a, dtype) for c, a in made
            ]
        return self._inputs[kind, dtype]
