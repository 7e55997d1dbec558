"""One timed input. Columns enter by agreeing on it; then all who entered are timed together."""

from contextlib import suppress

from bench import timing
from bench.benchmark_row import Row
from bench.contest import Contest
from bench.plan import Planned
from bench.subject import Broken
from bench.worker import RemoteSubject
from reports.results import Case, Check, Mismatch, Timing

SLOWEST_TRACED = 0.005  # seconds a call: tracing slows interpreted loops many times over
CONTROL = None  # the key of the column that is timed a second time


class Heat:
    def __init__(self, contest: Contest, planned: Planned) -> None:
        self.contest, self.rows = contest, dict[str, Row]()
        self.input = contest.timed_input(planned.id, planned.size, planned.dtype)
        arguments = self.input.expectation.arguments
        work = contest.kernel.work(*arguments) if contest.kernel.work else None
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
            least = max(timing.ROUND_SECONDS, *(r.least_round_seconds for r in self.rows.values()))
            outcomes = timing.interleave(self._rivals(), blocks, self.case.threads > 1, least)
            for name, outcome in outcomes.items():
                self._record(name, outcome)
        self.contest.result.cases.append(self.case)

    def release(self) -> None:
        """pytest keeps every test's fixtures until the session ends, so let go of the arrays."""
        del self.input
        for name in self.rows:
            with suppress(Broken):
                self.contest.columns[name].subject.hold(None)

    def _obstacle(self, name: str) -> str | None:
        contest = self.contest
        contest.check_hard_cases(name, self.case.dtype)
        if contest.failures(name):
            return "disagrees"
        slowest = contest.slowest_allowed(name)
        if not contest.too_slow(name, self.input.cost):
            check, seconds = contest.check(name, self.input)
            if check.mismatch:
                return "disagrees" if check.failed else check.mismatch.message
            if seconds < 2 * slowest:  # with slack, since this one call may have been interrupted
                return None
        self.case.slower_than[name] = slowest
        return f"too slow at this size: over {slowest:g} s a call"

    def _rivals(self) -> dict[str | None, timing.Rival]:
        rivals: dict[str | None, timing.Rival] = {}
        for name, row in self.rows.items():
            subject = self.contest.columns[name].subject
            try:
                subject.hold(self.input.expectation.arguments)
            except Broken as error:
                self._record(name, error)
                continue
            clock = None if isinstance(subject, RemoteSubject) else row.clock(subject.call)
            rivals[name] = timing.Rival(subject, clock)
        roles = {name: self.contest.columns[name].record.role for name in rivals if name}
        if roles:
            twice = min(roles, key=lambda name: (roles[name] != "fast", roles[name] == "reference"))
            self.case.control_of, rivals[CONTROL] = twice, rivals[twice]
        return rivals

    def _record(self, name: str | None, outcome: Timing | Broken) -> None:
        if name is CONTROL:
            self.case.control = outcome if isinstance(outcome, Timing) else None
        elif isinstance(outcome, Timing):
            column = self.contest.columns[name]
            interpreted = column.record.role in ("reference", "user")
            if column.traceable and not (interpreted and min(outcome.blocks) > SLOWEST_TRACED):
                with suppress(Broken):
                    outcome.peak_bytes = column.subject.peak_bytes()
            self.case.timings[name] = outcome
            self.rows[name].fill(outcome)
        else:
            self.case.untimed[name] = "failed while it was timed"
            self.contest.result.checks.append(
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
