"""The vector math on its own."""

from hotkernels.results import Run

from ..analysis import vector_math
from . import Section

ORDER = 25


def build(run: Run) -> Section | None:
    if not run.vector_math:
        return None
    finding = vector_math.finding(run.vector_math)
    headings, *rows = vector_math.table(run.vector_math)
    context = {"finding": finding, "headings": headings, "rows": rows, "n": run.vector_math[0].n}
    return Section("Vector math for your own loops", context, [finding])
