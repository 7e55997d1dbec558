"""What the ranked timings say: speed-ups, winners, crossovers and the noise floor."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from statistics import geometric_mean as mean_time

from hotkernels.results import RIVAL_ROLES, Case, FirstCall, KernelResult, Run
from hotkernels.timing.intervals import Ratio, geometric_mean, speedup

LONG_CALL = 1e-4  # seconds: from here on, the cost of calling and of checks is negligible


@dataclass(frozen=True)
class Duel:
    """How many times faster a column is than `rival` on a case."""

    case: Case
    rival: str
    ratio: Ratio

    @property
    def is_long(self) -> bool:
        return seconds(self.case, self.rival) >= LONG_CALL


def seconds(case: Case, column: str) -> float:
    """The geometric mean of the blocks, so that a speed-up is the quotient of two such times."""
    return mean_time(case.timings[column].blocks)


def versus(case: Case, column: str, rival: str) -> Ratio:
    return speedup(case.timings[rival].blocks, case.timings[column].blocks)


def duels(cases: Iterable[Case], column: str, rivals: Collection[str]) -> list[Duel]:
    """Against the fastest of `rivals`, on each case that has the column and one of them."""
    found = []
    for case in cases:
        present = [rival for rival in rivals if rival in case.timings and rival != column]
        if present and column in case.timings:
            fastest = min(present, key=lambda rival: seconds(case, rival))
            found.append(Duel(case, fastest, versus(case, column, fastest)))
    return found


def overall(found: Iterable[Duel]) -> Ratio:
    return geometric_mean([duel.ratio for duel in found])


def with_role(kernel: KernelResult, *roles: str) -> list[str]:
    return [column.name for column in kernel.columns if column.role in roles]


def against_field(kernel: KernelResult, cases: Iterable[Case]) -> list[Duel]:
    """The Numba form against whichever of its rivals is fastest on each case."""
    field = with_role(kernel, *RIVAL_ROLES)
    return [duel for fast in with_role(kernel, "fast") for duel in duels(cases, fast, field)]


def winners(case: Case) -> list[str]:
    """The fastest column, then those that are not detectably slower."""
    best, *rest = sorted(case.timings, key=lambda column: seconds(case, column))
    return [best, *(other for other in rest if versus(case, other, best).verdict != "slower")]


def by_setting(cases: Iterable[Case]) -> dict[tuple[str, int], list[Case]]:
    """By dtype and threads; float64 on one thread first."""
    groups = defaultdict(list)
    for case in sorted(cases, key=lambda case: (case.threads, case.dtype != "float64")):
        groups[case.setting].append(case)
    return groups


def main_setting(cases: Iterable[Case]) -> list[Case]:
    return next(iter(by_setting(cases).values()), [])


def by_series(cases: Iterable[Case]) -> dict[str, list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        groups[case.series].append(case)
    return {series: sorted(group, key=lambda case: case.n) for series, group in groups.items()}


def crossovers(curve: list[Case], column: str, rival: str) -> list[tuple[Duel, Duel]]:
    """The measured sizes between which a detectable lead changes hands."""
    decided = [
        duel
        for duel in duels(curve, column, [rival])
        if duel.ratio.verdict != "no detectable difference"
    ]
    return [(a, b) for a, b in itertools.pairwise(decided) if a.ratio.verdict != b.ratio.verdict]


def start_up(kernel: KernelResult, column: str, dtype: str) -> FirstCall | None:
    """The first call that best shows what compiling costs."""
    calls = [call for call in kernel.first_calls if (call.column, call.dtype) == (column, dtype)]
    return min(calls, key=lambda call: (call.cached, not call.fresh_process), default=None)


def calls_to_repay(first_call: FirstCall, duel: Duel) -> int | None:
    """None unless each call detectably saves time."""
    if duel.ratio.verdict != "faster":
        return None
    saved = seconds(duel.case, duel.rival) - seconds(duel.case, first_call.column)
    return max(math.ceil(first_call.seconds / saved), 1)


def self_comparisons(run: Run) -> list[Ratio]:
    """Each case's control against its twin: any difference found here is a false alarm."""
    return [
        speedup(case.control.blocks, case.timings[case.control_of].blocks)
        for kernel in run.kernels
        for case in kernel.cases
        if case.control and case.control_of in case.timings
    ]
