"""`hotkernels check`: agreement alone, with nothing timed."""

import sys
from pathlib import Path

from bench import replay
from bench.subject import Broken
from bench.suite import Suite
from reports import terminal
from reports.analysis import standing

DTYPES = ("float64", "float32")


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
        except Broken as error:
            suite.problems.append(f"{name}: its inputs or reference {error}")


def _replay(suite: Suite, path: Path) -> None:
    saved = replay.load(path)
    contest = suite.contests.get(saved.kernel)
    if contest is None or not contest.columns:
        raise Broken(f"{path} is an input for {saved.kernel}, which the file does not define")
    given = contest.input_from(saved.case, True, saved.probes, saved.arguments, saved.dtype)
    for column in contest.columns:
        contest.check(column, given)
