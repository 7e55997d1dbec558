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

    def fails(one_thread: bool) -> bool:
        manner = Manner(calls=3, seconds=0.1, one_thread=one_thread)
        return bool(checks.judge(name, replace(given, manner=manner)).mismatch)

    if not finding.outcome:
        return None
    if raised := finding.outcome.raised:
        return OUT_OF_BOUNDS if raised.is_bounds_check else None
    if given.manner.same_objects:
        return FAMILIES["refilled"].cause
    if not fails(one_thread=True):
        return RACE if fails(one_thread=False) else FAMILIES["threads"].cause
    return FAMILIES["again"].cause if finding.call > 1 else None
