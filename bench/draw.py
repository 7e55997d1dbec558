"""`hotkernels draw`: the tuned form against its best rival, on random shapes and one thread."""

import sys
import time
from datetime import UTC, datetime
from pathlib import Path

lazy from hotkernels.reports import draw_tables, publish, terminal
lazy from hotkernels.reports.analysis import eligibility

from hotkernels.described import DescribedChecks
from hotkernels.results import RIVAL_ROLES, Run
from hotkernels.runner import Schedule
from hotkernels.timing import conditions
from hotkernels.timing.case import time_case

from .kernels.random_sizes import random_sizes
from .machine import facts, limits
from .plan import BLOCKS, Planned
from .suite import Suite
from .timed_case import TimedCase

# A rival is not timed further if a warm call takes this many times another's, and is also too long
# for an interruption to explain that.
HOPELESS = 10
LONGEST_INTERRUPTION = 0.025


def draw(seed: int, words: list[str], profile: str, folder: Path | None, command: str) -> int:
    """On the kernels whose names hold one of `words`, or on all."""
    began, suite = time.monotonic(), Suite()
    if unknown := [word for word in words if not any(word in name for name in suite.kernels)]:
        known = ", ".join(suite.kernels)
        print(f"hotkernels: no kernel matches {unknown[0]!r}; they are {known}", file=sys.stderr)
        return 2
    chosen = [c for name, c in suite.kernels.items() if any(w in name for w in words or [""])]
    started = datetime.now(UTC).isoformat(timespec="seconds")
    run = Run(started=started, command=command, profile=profile, machine=facts.describe())
    conditions.settle_allocator()
    try:
        suite.add_own_forms()
        suite.add_peers(full=profile == "full")
        limits.raise_in(run, [1])
        for checks in chosen:
            _time_kernel(checks, seed, BLOCKS[profile])
            limits.raise_in(run, [1])
            run.kernels.append(checks.result)
            print(draw_tables.inputs(run, checks.result), end="\n\n", flush=True)
        suite.name_blas()
    finally:
        suite.close()
    run.absent, run.seconds = suite.absent, time.monotonic() - began
    print(draw_tables.overall(run))
    if failed := eligibility.run_failed(run):
        print(f"\n{terminal.agreement(run.kernels, run.problems)}")
    if folder:
        publish.publish(run, folder)
        print(f"\nReport: {(folder / 'index.html').resolve()}")
    return int(failed)


def _time_kernel(checks: DescribedChecks, seed: int, blocks: int) -> None:
    columns = [c.name for c in checks.result.columns if c.role in ("fast", *RIVAL_ROLES)]
    sizes = random_sizes(checks.kernel, seed)
    with conditions.limited_to(1):
        for dtype in ("float64", "float32"):
            for size in sizes:
                timed = TimedCase(checks, Planned(checks.kernel.name, size, dtype, 1))
                agreeing = [n for n in columns if not timed.admit(n, hard_cases=n == "numba")]
                entrants = dict.fromkeys(_contenders(timed, agreeing))
                time_case(checks, timed.input, timed.case, entrants, blocks)
                timed.release()


def _contenders(timed: TimedCase, names: list[str]) -> list[str]:
    """Leaves out the rivals that cannot be the best, which would take most of the time."""
    checks, seconds = timed.checks, {}
    for name in set(names) - {"numba"}:
        runner = checks.columns[name].runner
        runner.hold(timed.input.expectation.arguments)
        seconds[name] = runner.block(Schedule(1, 1, warm_up=False, settle=False)).seconds
    most = max(HOPELESS * min(seconds.values(), default=0), LONGEST_INTERRUPTION)
    for name in seconds.keys() - {checks.result.baseline}:
        if seconds[name] > most:
            timed.case.untimed[name] = f"over {HOPELESS} times as slow as another rival"
    return [name for name in names if name not in timed.case.untimed]
