"""What changed between two runs.

Times drift between runs of the same code, so a column is judged by its ratio to the columns that
were timed beside it and whose code has not changed.
"""

import math
import statistics
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from hotkernels.results import PEER_ROLES, Case, Check, Column, KernelResult, Run
from hotkernels.timing.intervals import ratio_of

from .. import text
from . import eligibility, speed

MARGIN = 1.15  # ratios drift too, alike on all of a kernel's inputs, so no interval shows it
ONE_INPUT_MARGIN = 1.5  # the same for a single input, whose memory layout is luck
STALL = 3  # no drift of raw times comes near this factor

Verdict = Literal["slower", "faster", "no detectable change"]


@dataclass(frozen=True)
class Change:
    """New time over old, net of the drift that the other columns show. `case` None means all."""

    kernel: str
    column: Column
    case: str | None
    inputs: int
    ratio: float
    low: float
    high: float

    @property
    def verdict(self) -> Verdict:
        margin = ONE_INPUT_MARGIN if self.case else MARGIN
        if self.low > margin:
            return "slower"
        return "faster" if self.high < 1 / margin else "no detectable change"


@dataclass(frozen=True)
class Comparison:
    old: Run
    new: Run
    changes: list[Change]
    broken: list[tuple[str, Column, Check]]  # disagreements that are new
    mended: list[tuple[str, Column]]
    stalled: list[str]  # timed before, and now far too slow for that
    unjudged: list[str]
    without_yardstick: list[str]  # changed, with no unchanged column beside them
    machine_differences: list[str]
    version_differences: list[str]

    @property
    def regressions(self) -> list[Change]:
        """On another machine ratios differ with no change of code, so nothing counts as one."""
        slower = [c for c in self.changes if c.verdict == "slower"]
        return [] if self.machine_differences else slower

    @property
    def new_problems(self) -> list[str]:
        return [problem for problem in self.new.problems if problem not in self.old.problems]

    @property
    def failed(self) -> bool:
        return bool(self.regressions or self.stalled or self.broken or self.new_problems)

    @property
    def inconclusive(self) -> bool:
        """A regression could have gone unseen."""
        return bool(self.machine_differences or self.without_yardstick or not self.changes)

    @property
    def exit_status(self) -> int:
        return 1 if self.failed else 3 if self.inconclusive else 0


@dataclass(frozen=True)
class _Shift:
    """The log of one case's change, and its variance."""

    case: str
    value: float
    variance: float
    freedom: int


def compare(old: Run, new: Run) -> Comparison:
    before = {kernel.name: kernel for kernel in old.kernels}
    shifts: list[tuple[str, Column, list[_Shift]]] = []
    broken, mended, stalled, without_yardstick = [], [], [], []
    unjudged = [f"{name}: only in the old run" for name in before.keys() - _names(new.kernels)]
    for kernel in new.kernels:
        earlier = before.get(kernel.name)
        was_wrong = _names(eligibility.disqualified(earlier)) if earlier else set()
        unjudged += [] if earlier else [f"{kernel.name}: only in the new run"]
        for column in kernel.columns:
            failures = kernel.failures(column)
            if failures and column.name not in was_wrong:
                broken.append((kernel.name, column, failures[0]))
            elif not failures and column.name in was_wrong and kernel.checks_of(column):
                mended.append((kernel.name, column))
            if earlier and not failures and column.role not in (*PEER_ROLES, "derived"):
                stalled += _stalled(earlier, kernel, column)
                steady, place = _unchanged(earlier, kernel), f"{kernel.name}, {column.label}"
                if found := _shifts(earlier, kernel, column.name, steady):
                    shifts.append((kernel.name, column, found))
                elif column.name not in steady and (
                    raw := _raw_change(earlier, kernel, column.name)
                ):
                    if raw > STALL:
                        stalled.append(f"{place} takes {text.times(raw)} as long as before.")
                    without_yardstick.append(f"{place} ({text.times(raw)} its old time)")
                elif column.name not in steady and _is_timed(column.name, earlier, kernel):
                    unjudged.append(f"{place}: no shared timing to judge by")
    machines = _differences(old.machine.model_dump(), new.machine.model_dump(), skip="versions")
    versions = _differences(old.machine.versions, new.machine.versions)
    stalled = [] if machines else stalled
    return Comparison(
        old,
        new,
        _changes(shifts),
        broken,
        mended,
        stalled,
        unjudged,
        without_yardstick,
        machines,
        versions,
    )


def _names(records: list) -> set[str]:
    return {record.name for record in records}


def _differences(old: dict, new: dict, skip: str = "") -> list[str]:
    keys = [key for key in old | new if key != skip and old.get(key) != new.get(key)]
    return [f"{key.replace('_', ' ')}: {old.get(key)} → {new.get(key)}" for key in keys]


def _stalled(old: KernelResult, new: KernelResult, column: Column) -> list[str]:
    before = {c.id: speed.seconds(c, column.name) for c in old.cases if column.name in c.timings}
    return [
        f"{column.label} took {text.seconds(before[case.id])} on {case.id}; now over {limit:g} s."
        for case in new.cases
        if (limit := case.slower_than.get(column.name, 0)) > STALL * before.get(case.id, math.inf)
    ]


def _unchanged(old: KernelResult, new: KernelResult) -> list[str]:
    """Without fingerprints, a user's source may hide an edit to a helper or a constant."""
    before, own = {c.name: c for c in old.columns}, any(c.reference == "user" for c in new.cases)

    def is_same(then: Column, now: Column) -> bool:
        if then.fingerprint and now.fingerprint:
            return then.fingerprint == now.fingerprint
        users = now.role == "user" or (own and now.role != "reference")
        return then.source == now.source and not users

    return [c.name for c in new.columns if c.name in before and is_same(before[c.name], c)]


def _is_timed(column: str, *kernels: KernelResult) -> bool:
    return any(column in case.timings for kernel in kernels for case in kernel.cases)


def _raw_change(old: KernelResult, new: KernelResult, column: str) -> float | None:
    """New time over old, drift included."""
    then, now = (
        {case.id: speed.seconds(case, column) for case in kernel.cases if column in case.timings}
        for kernel in (old, new)
    )
    ratios = [now[case] / then[case] for case in now.keys() & then.keys()]
    return statistics.geometric_mean(ratios) if ratios else None


def _shifts(old: KernelResult, new: KernelResult, column: str, steady: list[str]) -> list[_Shift]:
    before, shifts = {case.id: case for case in eligibility.ranked(old)}, []
    for case in eligibility.ranked(new):
        earlier = before.get(case.id)
        shared = case.timings.keys() & earlier.timings.keys() if earlier else set()
        anchors = [name for name in steady if name in shared and name != column]
        if earlier and column in shared and anchors:
            then, now = (_log_ratios(each, column, anchors) for each in (earlier, case))
            # The median, so that one anchor which changed through a helper misleads nobody.
            value = np.median(np.median(now, axis=1) - np.median(then, axis=1))
            variance = sum(_variance_of_median(logs) for logs in (then, now))
            shifts.append(_Shift(case.id, float(value), variance, then.shape[1] + now.shape[1] - 2))
    return shifts


def _log_ratios(case: Case, column: str, anchors: list[str]) -> np.ndarray:
    """(anchors, blocks)."""
    return np.log(case.timings[column].blocks) - np.log([case.timings[a].blocks for a in anchors])


def _variance_of_median(logs: np.ndarray) -> float:
    blocks = np.median(logs - np.median(logs, axis=1, keepdims=True), axis=0)
    return math.pi / 2 * stats.median_abs_deviation(blocks, scale="normal") ** 2 / len(blocks)


def _changes(rows: list[tuple[str, Column, list[_Shift]]]) -> list[Change]:
    """Each column over all its inputs, and any single input that stands out (Bonferroni)."""
    comparisons = sum(1 + len(shifts) for *_, shifts in rows)

    def change(kernel: str, column: Column, case: str | None, shifts: list[_Shift]) -> Change:
        centre = statistics.fmean(shift.value for shift in shifts)
        error = math.sqrt(sum(shift.variance for shift in shifts)) / len(shifts)
        freedom = sum(shift.freedom for shift in shifts)
        ratio = ratio_of(centre, error, freedom, comparisons)
        return Change(kernel, column, case, len(shifts), ratio.value, ratio.low, ratio.high)

    changes = []
    for kernel, column, shifts in rows:
        whole = change(kernel, column, None, shifts)
        singles = [change(kernel, column, shift.case, [shift]) for shift in shifts]
        quiet = (whole.verdict, "no detectable change")
        changes += [whole, *(single for single in singles if single.verdict not in quiet)]
    return changes
