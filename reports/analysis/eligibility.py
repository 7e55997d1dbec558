"""Who may be ranked: agreement comes first, and a one-thread row must use one thread."""

from hotkernels.results import Case, Column, KernelResult, Run

MOST_CPU_OVER_WALL = 1.15


def disqualified(kernel: KernelResult) -> list[Column]:
    return [column for column in kernel.columns if kernel.failures(column)]


def run_failed(run: Run) -> bool:
    return bool(run.problems) or any(map(disqualified, run.kernels))


def oversteps(case: Case, column: str) -> bool:
    return case.threads == 1 and case.timings[column].cpu_over_wall > MOST_CPU_OVER_WALL


def ranked(kernel: KernelResult) -> list[Case]:
    """The kernel's cases, holding only the timings that may be compared."""
    out = {column.name for column in disqualified(kernel)}
    cases = []
    for case in kernel.cases:
        kept = {n: t for n, t in case.timings.items() if n not in out and not oversteps(case, n)}
        if kept:
            cases.append(case.model_copy(update={"timings": kept}))
    return cases
