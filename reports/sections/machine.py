"""Where the numbers come from, and how to get them again."""

from hotkernels.results import Run

from .. import wording
from . import Section

ORDER = 90


def build(run: Run) -> Section:
    cases = [case for kernel in run.kernels for case in kernel.cases]
    context = {
        "run": run,
        "machine": run.machine,
        "threads": sorted({case.threads for case in cases}) or [1],
        "blocks": sorted({len(t.blocks) for case in cases for t in case.timings.values()}),
        "blas": wording.blas_by_rival(run),
        "digits": bool(run.studies) or any("digits" in case.series for case in cases),
    }
    return Section("This run", context)
