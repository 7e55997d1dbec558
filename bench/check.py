"""`hotkernels check`: agreement alone, with nothing timed."""

import sys
import time
from pathlib import Path

from bench import replay
from bench.contest import Contest
from bench.plan import Planned
from bench.subject import Broken
from bench.suite import Suite
from reports import terminal
from reports.analysis import standing

DTYPES = ("float64", "float32")
SECONDS_FOR_SIZES = 3


def check(file: Path | None, saved: Path | None, deadline: float, report_dir: Path) -> int:
    """Check our forms, or a user's file. Returns the exit status."""
    suite = Suite()
    try:
        if file:
            suite.add_files([file], deadline, report_dir / "failures")
        else:
            suite.add_own_forms()
        if saved and not suite.problems:
            _replay(suite, saved)
        elif not saved:
            _hard_cases(suite)
    except Broken as error:
        suite.problems.append(str(error))
    finally:
        suite.close()
    kernels = [contest.result for contest in suite.contests.values() if contest.result.checks]
    print(terminal.agreement(kernels, suite.problems))
    return int(bool(suite.problems) or any(map(standing.disqualified, kernels)))


def _hard_cases(suite: Suite) -> None:
    for name, contest in suite.contests.items():
        if contest.columns and sys.stderr.isatty():
            print(f"checking {name}…", end="\033[K\r", file=sys.stderr, flush=True)
        try:
            for dtype in DTYPES:
                for column in contest.columns:
                    if not contest.failures(column):
                        contest.check_hard_cases(column, dtype)
            if contest.kernel.reference:
                _sizes(contest)
        except Broken as error:
            suite.problems.append(f"{name}: its inputs or reference {error}")


def _sizes(contest: Contest) -> None:
    """A user's kernel may have no hard cases, so its timed inputs are checked while time allows."""
    deadline = time.monotonic() + SECONDS_FOR_SIZES
    for size in sorted(contest.kernel.sizes, key=lambda size: size.n):
        if time.monotonic() > deadline:
            print(f"note: {contest.kernel.name} from N={size.n:,} up is left to `hotkernels run`")
            return
        for dtype in DTYPES:
            given = contest.timed_input(Planned("", size, dtype, 1).id, size, dtype)
            for column in contest.columns:
                if not contest.failures(column):
                    contest.check(column, given)


def _replay(suite: Suite, path: Path) -> None:
    saved = replay.load(path)
    contest = suite.contests.get(saved.kernel)
    if contest is None or not contest.columns:
        raise Broken(f"{path} is an input for {saved.kernel}, which the file does not define")
    given = contest.input_from(saved.case, True, saved.probes, saved.arguments, saved.dtype)
    for column in contest.columns:
        contest.check(column, given)
