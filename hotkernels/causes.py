"""What probably lies behind a failure, from the way in which it came about."""

from dataclasses import replace

from hotkernels.agreement.compare import Finding
from hotkernels.agreement.probes import FAMILIES
from hotkernels.checks import Input, KernelChecks
from hotkernels.runner import Manner

OUT_OF_BOUNDS = "a read or write outside an array, which Numba lets pass without bounds checks"
RACE = "threads that race for shared memory: on one thread it agrees"


def circumstance(checks: KernelChecks, name: str, given: Input, finding: Finding) -> str | None:
    """A cause other than the arguments' values. It may call the function again."""

    def repeated(one_thread: bool) -> Finding:
        manner = Manner(calls=3, seconds=0.1, one_thread=one_thread, until_overlap=not one_thread)
        return checks.judge(name, replace(given, manner=manner))

    if not finding.outcome or finding.outcome.raised:
        return OUT_OF_BOUNDS if _left_its_array(finding) else None
    if not (alone := repeated(one_thread=True)).mismatch:
        if repeated(one_thread=False).mismatch:
            return RACE
        return FAMILIES["refilled" if given.manner.same_objects else "threads"].cause
    if _left_its_array(alone):  # on other threads, the error vanishes
        return OUT_OF_BOUNDS
    if given.manner.same_objects:  # it is wrong on new objects too
        return FAMILIES["moved"].cause
    return FAMILIES["again"].cause if finding.call > 1 else None


def _left_its_array(finding: Finding) -> bool:
    raised = finding.outcome and finding.outcome.raised
    return bool(raised and raised.is_bounds_check)
