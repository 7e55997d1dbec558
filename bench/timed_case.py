"""One timed input. Columns enter by agreeing on it; then all who entered are timed together."""

from contextlib import suppress

from hotkernels.checks import KernelChecks
from hotkernels.results import Case, Check, Mismatch, Timing
from hotkernels.runner import CallFailed
from hotkernels.timing.blocks import ROUND_SECONDS, Rival, interleave
from hotkernels.worker import RemoteRunner

from .benchmark_row import Row
from .plan import Planned

SLOWEST_TRACED = 0.005  # seconds a call: tracing slows interpreted loops many times over
CONTROL = None  # the key of the column that is timed a second time


class TimedCase:
    def __init__(self, checks: KernelChecks, planned: Planned) -> None:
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
            reference=self.input.reference,
        )

    def admit(self, name: str) -> str | None:
        """Check a column, and return the reason if it is not to be timed."""
        reason = self._obstacle(name)
        if reason:
            self.case.untimed[name] = reason
        return reason

    def run(self, blocks: int) -> None:
        """Time the columns that have a row, and record the case."""
        if self.rows:
            blocks = max(blocks, *(row.least_blocks for row in self.rows.values()))
            least = max(ROUND_SECONDS, *(r.least_round_seconds for r in self.rows.values()))
            outcomes = interleave(self._rivals(), blocks, self.case.threads > 1, least)
            for name, outcome in outcomes.items():
                self._record(name, outcome)
        self.checks.result.cases.append(self.case)

    def release(self) -> None:
        """pytest keeps every test's fixtures until the session ends, so let go of the arrays."""
        del self.input
        for name in self.rows:
            with suppress(CallFailed):
                self.checks.columns[name].runner.hold(None)

    def _obstacle(self, name: str) -> str | None:
        checks = self.checks
        checks.check_hard_cases(name, self.case.dtype)
        if checks.failures(name):
            return "disagrees"
        slowest = checks.slowest_allowed(name)
        if not checks.too_slow(name, self.input.cost):
            check, seconds = checks.check(name, self.input)
            if check.mismatch:
                return "disagrees" if check.failed else check.mismatch.message
            if seconds < 2 * slowest:  # with slack, since this one call may have been interrupted
                return None
        self.case.slower_than[name] = slowest
        return f"too slow at this size: over {slowest:g} s a call"

    def _rivals(self) -> dict[str | None, Rival]:
        rivals: dict[str | None, Rival] = {}
        for name, row in self.rows.items():
            runner = self.checks.columns[name].runner
            try:
                runner.hold(self.input.expectation.arguments)
            except CallFailed as error:
                self._record(name, error)
                continue
            clock = None if isinstance(runner, RemoteRunner) else row.clock(runner.call)
            rivals[name] = Rival(runner, clock)
        roles = {name: self.checks.columns[name].record.role for name in rivals if name}
        if roles:
            twice = min(roles, key=lambda name: (roles[name] != "fast", roles[name] == "reference"))
            self.case.control_of, rivals[CONTROL] = twice, rivals[twice]
        return rivals

    def _record(self, name: str | None, outcome: Timing | CallFailed) -> None:
        if name is CONTROL:
            self.case.control = outcome if isinstance(outcome, Timing) else None
        elif isinstance(outcome, Timing):
            column = self.checks.columns[name]
            interpreted = column.record.role in ("reference", "user")
            if column.traceable and not (interpreted and min(outcome.blocks) > SLOWEST_TRACED):
                with suppress(CallFailed):
                    outcome.peak_bytes = column.runner.peak_bytes()
            self.case.timings[name] = outcome
            self.rows[name].fill(outcome)
        else:
            self.case.untimed[name] = "failed while it was timed"
            self.checks.result.checks.append(
                Check(
                    column=name,
                    case=self.case.id,
                    dtype=self.case.dtype,
                    hard=False,
                    probes="repeated calls on the timed input",
                    status="error",
                    mismatch=Mismatch(message=str(outcome)),
                )
            )
