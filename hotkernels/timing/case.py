"""Times together the implementations that have agreed on one input."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Protocol

from hotkernels.checks import Input, KernelChecks
from hotkernels.results import Case, Check, Mismatch, Timing
from hotkernels.runner import Call, CallFailed, Clock
from hotkernels.timing.blocks import ROUND_SECONDS, Rival, interleave
from hotkernels.timing.feeding import Feed
from hotkernels.worker import RemoteRunner

SLOWEST_TRACED = 0.005  # seconds a call: tracing slows interpreted loops many times over
CONTROL = None  # the key of the column that is timed a second time

_FEED_NOTES = {
    Feed.COPIES: "It works in place, so each timed call got fresh copies, made off the clock.",
    Feed.UNSEEN: "It is faster on inputs that it has seen, so each timed call got new values.",
}


class Clockwork(Protocol):
    """Lends its own timing loop to a call in this process."""

    def clock(self, call: Call) -> Clock: ...


def time_case(
    checks: KernelChecks,
    given: Input,
    case: Case,
    entrants: Mapping[str, Clockwork | None],
    blocks: int,
    round_seconds: float = ROUND_SECONDS,
) -> None:
    """Fills in `case`, and adds it to the kernel's results."""
    failed: dict[str | None, Timing | CallFailed] = {}
    rivals: dict[str | None, Rival] = {}
    feeds = _feeds(checks, given, entrants, failed)
    shared_feed = max(
        (feed for feed in feeds.values() if feed is not Feed.IMPOSSIBLE), default=Feed.SAME
    )
    for name, clockwork in entrants.items():
        runner = checks.columns[name].runner
        if feeds.get(name) is Feed.IMPOSSIBLE:
            case.untimed[name] = "it remembers its results, and this input cannot be varied"
        elif name not in failed:
            try:
                runner.hold(
                    given.expectation.arguments, shared_feed if name in feeds else Feed.SAME
                )
            except CallFailed as error:
                failed[name] = error
                continue
            lends = clockwork and not isinstance(runner, RemoteRunner)
            rivals[name] = Rival(
                runner, clockwork.clock(runner.call) if clockwork and lends else None
            )
    if roles := {name: checks.columns[name].record.role for name in rivals if name}:
        twice = min(roles, key=lambda name: (roles[name] != "fast", roles[name] == "reference"))
        case.control_of, rivals[CONTROL] = twice, rivals[twice]
    for key, outcome in (
        failed | interleave(rivals, blocks, case.threads > 1, round_seconds)
    ).items():
        if key is CONTROL:
            case.control = outcome if isinstance(outcome, Timing) else None
        elif isinstance(outcome, Timing):
            case.timings[key] = _with_peak(checks, key, outcome)
        else:
            _record_failure(checks, key, case, outcome)
    checks.result.cases.append(case)


def _feeds(
    checks: KernelChecks, given: Input, names: Iterable[str], failed: dict
) -> dict[str, Feed]:
    """What each of the user's functions needs. They all get the most that any does."""
    feeds = {}
    for name in names:
        if checks.columns[name].checker:
            try:
                feeds[name] = checks.columns[name].runner.habits(given.expectation.arguments)
            except CallFailed as error:
                failed[name] = error
            if note := _FEED_NOTES.get(feeds.get(name, Feed.SAME)):
                checks.note(name, note)
    return feeds


def _with_peak(checks: KernelChecks, name: str, timing: Timing) -> Timing:
    column = checks.columns[name]
    interpreted = column.record.role in ("reference", "user")
    if column.traceable and not (interpreted and min(timing.blocks) > SLOWEST_TRACED):
        with suppress(CallFailed):
            timing.peak_bytes = column.runner.peak_bytes()
    return timing


def _record_failure(checks: KernelChecks, name: str, case: Case, error: CallFailed) -> None:
    case.untimed[name] = "failed while it was timed"
    checks.result.checks.append(
        Check(
            column=name,
            case=case.id,
            dtype=case.dtype,
            hard=False,
            probes="repeated calls on the timed input",
            status="error",
            mismatch=Mismatch(message=str(error)),
        )
    )
