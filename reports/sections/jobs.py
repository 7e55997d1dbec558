"""Is a whole fit or prediction faster?"""

from hotkernels.results import Run

from ..analysis import jobs
from . import Section

ORDER = 26


def build(run: Run) -> Section | None:
    if not run.jobs:
        return None
    finding, (headings, *rows) = jobs.finding(run.jobs), jobs.table(run.jobs)
    context = {"finding": finding, "headings": headings, "rows": rows}
    return Section("Whole jobs", context | {"classes": run.jobs[0].classes}, [finding])
