"""`hotkernels check`: agreement alone, with nothing timed."""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numba
lazy from hotkernels.reports import terminal
lazy from hotkernels.reports.analysis import eligibility

from hotkernels.agreement import replay
from hotkernels.described import TWICE, DescribedChecks
from hotkernels.runner import CallFailed

from .kernels import KERNELS
from .plan import Planned
from .suite import Suite

DTYPES = ("float64", "float32")
SECONDS_FOR_SIZES = 3


def check(file: Path | None, saved: Path | None, deadline: float, report_dir: Path) -> int:
    """Check our forms, or a user's file. Returns the exit status."""
    suite = Suite()
    try:
        if file:
            suite.add_files([file], deadline, report_dir / "failures")
        elif numba.config.DISABLE_JIT:
            raise CallFailed("unset NUMBA_DISABLE_JIT: with it there is no Numba form to check")
        else:
            suite.add_own_forms()
        if saved and not suite.problems:
            _replay(suite, saved)
        elif not saved:
            _hard_cases(suite)
    except CallFailed as error:
        suite.problems.append(str(error))
    finally:
        suite.close()
    kernels = [checks.result for checks in suite.kernels.values() if checks.result.checks]
    print(terminal.agreement(kernels, suite.problems))
    return int(bool(suite.problems) or any(map(eligibility.disqualified, kernels)))


def _hard_cases(suite: Suite) -> None:
    for name, checks in suite.kernels.items():
        if checks.columns and sys.stderr.isatty():
            print(f"checking {name}…", end="\033[K\r", file=sys.stderr, flush=True)
        try:
            for dtype in DTYPES:
                for column in checks.columns:
                    if not checks.failures(column):
                        checks.check_hard_cases(column, dtype)
            if name not in KERNELS:
                _sizes(checks)
        except CallFailed as error:
            suite.problems.append(f"{name}: its inputs or reference {error}")


def _sizes(checks: DescribedChecks) -> None:
    """A user's kernel may have no hard cases, so its timed inputs are checked while time allows."""
    deadline = time.monotonic() + SECONDS_FOR_SIZES
    for size in sorted(checks.kernel.sizes, key=lambda size: size.n):
        if time.monotonic() > deadline:
            print(f"note: {checks.kernel.name} from N={size.n:,} up is left to `hotkernels run`")
            return
        for dtype in DTYPES:
            given = checks.timed_input(Planned("", size, dtype, 1).id, size, dtype)
            for column in checks.columns:
                if not checks.failures(column):
                    checks.check(column, replace(given, manner=TWICE, hard=True))


def _replay(suite: Suite, path: Path) -> None:
    saved = replay.load(path)
    checks = suite.kernels.get(saved.kernel)
    if checks is None or not checks.columns:
        raise CallFailed(f"{path} is an input for {saved.kernel}, which the file does not define")
    given = checks.input_from(saved.case, saved.probes, saved.arguments, saved.dtype)
    for column in checks.columns:
        checks.probe(column, given)
