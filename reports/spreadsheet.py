"""timings.csv: every timing of a run."""

import csv
import io
import re
from collections.abc import Iterator
from statistics import median
from typing import Any

from hotkernels.results import Case, KernelResult, Run
from hotkernels.timing.intervals import speedup

from . import wording
from .analysis import eligibility, speed

FIELDS = (
    *("kernel", "implementation", "label", "shape", "n", "dtype", "threads", "status"),
    *("median_seconds", "mean_seconds", "mean_low", "mean_high"),
    *("baseline", "speedup", "speedup_low", "speedup_high", "verdict", "peak_bytes"),
)
# What a spreadsheet would take for a formula, a number, a truth value or a date.
_NOT_TEXT = re.compile(
    r"[\s=+\-@\d.($#'\"＝＋－＠]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"[a-z]*\W?\d+$",
    re.IGNORECASE,
)


def timings_csv(run: Run) -> str:
    """A row for each column on each timed input, with the reason if it has no figures."""
    file = io.StringIO()
    writer = csv.DictWriter(
        file, FIELDS, lineterminator="\n", quoting=csv.QUOTE_STRINGS, restval=None
    )
    writer.writeheader()
    for kernel in run.kernels:
        for row in _timings(kernel):
            writer.writerow({field: _as_cell(value) for field, value in row.items()})
    content = file.getvalue()
    return content if content.isascii() else f"\N{BYTE ORDER MARK}{content}"  # Excel needs telling


def _timings(kernel: KernelResult) -> Iterator[dict[str, Any]]:
    ranked = {case.id: case for case in eligibility.ranked(kernel)}
    for case in kernel.cases:
        for column in kernel.columns:
            if column.name in case.timings or column.name in case.untimed:
                reason = wording.unranked(kernel, case, column)
                yield {
                    "kernel": kernel.name,
                    "implementation": column.name,
                    "label": column.label,
                    "shape": case.series,
                    "n": case.n,
                    "dtype": case.dtype,
                    "threads": case.threads,
                    "status": reason or "ranked",
                } | ({} if reason else _figures(kernel, ranked[case.id], column.name))


def _figures(kernel: KernelResult, case: Case, name: str) -> dict[str, Any]:
    timing = case.timings[name]
    mean = speedup(timing.blocks, [1] * len(timing.blocks))  # against one second
    found: dict[str, Any] = {
        "median_seconds": median(timing.blocks),
        "mean_seconds": mean.value,
        "mean_low": mean.low,
        "mean_high": mean.high,
        "peak_bytes": timing.peak_bytes,
    }
    for duel in speed.duels([case], name, [kernel.baseline]):
        found |= {
            "baseline": duel.rival,
            "speedup": duel.ratio.value,
            "verdict": duel.ratio.verdict,
        }
        found |= {"speedup_low": duel.ratio.low, "speedup_high": duel.ratio.high}
    return found


def _as_cell(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.6g}")
    return f"'{value}" if isinstance(value, str) and _NOT_TEXT.match(value) else value
