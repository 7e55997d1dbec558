"""One timed input of a run. Columns enter by agreeing on it, and are then timed together."""

from contextlib import suppress
from dataclasses import replace

from hotkernels.described import TWICE, DescribedChecks
from hotkernels.results import Case
from hotkernels.runner import CallFailed
from hotkernels.timing.blocks import ROUND_SECONDS
from hotkernels.timing.case import time_case

from .benchmark_row import Row
from .plan import Planned


class TimedCase:
    def __init__(self, checks: DescribedChecks, planned: Planned) -> None:
        self.checks, self.rows = checks, dict[str, Row]()
        self.input = checks.timed_input(planned.id, planned.size, planned.dtype)
        arguments = self.input.expectation.arguments
        work = checks.kernel.work(*arguments) if checks.kernel.work else None
        self.case = Case(
            id=planned.id,
            series=planned.series,
            n=planned.size.n,
            dtype=planned.dtype,
            threads=planned.threads,
            held_out=planned.size.held_out,
            flops=work.flops if work else None,
            bytes=work.bytes if work else None,
            functions=dict(work.functions) if work else {},
            reference=self.input.reference,
        )

    def admit(self, name: str, hard_cases: bool = True) -> str | None:
        """Check a column, and return the reason if it is not to be timed."""
        if hard_cases:
            self.checks.check_hard_cases(name, self.case.dtype)
        reason = self._obstacle(name)
        self._let_go(name)  # of its copy of the arguments, and its result
        if reason:
            self.case.untimed[name] = reason
        return reason

    def run(self, blocks: int) -> None:
        """Time the columns that have a row, and record the case."""
        blocks = max([blocks, *(row.least_blocks for row in self.rows.values())])
        least = max([ROUND_SECONDS, *(row.least_round_seconds for row in self.rows.values())])
        time_case(self.checks, self.input, self.case, self.rows, blocks, least)
        for name, timing in self.case.timings.items():
            self.rows[name].fill(timing)

    def release(self) -> None:
        """pytest keeps every test's fixtures until the session ends, so let go of the arrays."""
        del self.input
        for name in [*self.case.timings, *self.case.untimed]:
            self._let_go(name)

    def _let_go(self, name: str) -> None:
        with suppress(CallFailed):
            self.checks.columns[name].runner.hold(None)

    def _obstacle(self, name: str) -> str | None:
        checks, given, column = self.checks, self.input, self.checks.columns[name]
        if checks.failures(name):
            return "disagrees"
        slowest = checks.slowest_allowed(name)
        if column.record.role == "reference" and column.checker:
            skipped = given.expectation.outcome.seconds > 2 * slowest
        else:  # only our own slow forms are left out on a forecast
            skipped = name in ("loops", "njit") and checks.forecast(name, given.cost) > slowest
        if not skipped:
            given = replace(given, manner=TWICE) if column.checker else given
            seconds = checks.check_in_time(name, given, self.case.series)
            if seconds is not None and (check := checks.result.checks[-1]).mismatch:
                return "disagrees" if check.failed else check.mismatch.message
            if seconds is not None and seconds < 2 * slowest:  # one call may have been interrupted
                return None
        self.case.slower_than[name] = slowest
        return f"too slow at this size: over {slowest:g} s a call"
