"""Two runs side by side, in the terminal and as a page."""

from . import terminal, text, wording
from .analysis.history import MARGIN, Change, Comparison
from .page import TEMPLATES

HEADINGS = ["kernel", "column", "inputs", "new time / old", "interval", "verdict"]


def summary(comparison: Comparison) -> str:
    parts = (
        [terminal.table([HEADINGS, *map(_row, comparison.changes)])] if comparison.changes else []
    )
    return "\n\n".join([*parts, *_failures(comparison), *_notes(comparison), _verdict(comparison)])


def page(comparison: Comparison) -> str:
    return TEMPLATES.get_template("comparison.html").render(
        comparison=comparison,
        verdict=_verdict(comparison),
        failures=_failures(comparison),
        notes=_notes(comparison),
        headings=HEADINGS,
        rows=[(change.verdict, _row(change)) for change in comparison.changes],
        margin=MARGIN - 1,
    )


def _row(change: Change) -> list[str]:
    inputs = (change.case or f"all {change.inputs}").removeprefix(f"{change.kernel}-")
    interval = f"{change.low:.2f}–{change.high:.2f}"
    return [
        change.kernel,
        change.column.label,
        inputs,
        text.times(change.ratio),
        interval,
        change.verdict,
    ]


def _verdict(comparison: Comparison) -> str:
    found: dict[str, list] = {
        "regression": [*comparison.regressions, *comparison.stalled],
        "new disagreement": comparison.broken,
        "new problem": comparison.new_problems,
    }
    if comparison.failed:
        counts = [wording.count(len(items), noun) for noun, items in found.items() if items]
        slower = dict.fromkeys(f"{c.kernel} in {c.column.label}" for c in comparison.regressions)
        return f"{wording.listing(counts)}." + (
            f" Slower: {wording.listing(slower)}." if slower else ""
        )
    if comparison.machine_differences:
        return "No new disagreement. Speed is not judged, because the machines differ."
    if comparison.without_yardstick:
        return (
            "No new disagreement. Speed is not judged where no unchanged column was timed beside a "
            f"changed one: {wording.listing(comparison.without_yardstick)}."
        )
    if not comparison.changes:
        return "No new disagreement. Speed is not judged, because the runs share no timings."
    return "No regression and no new disagreement."


def _failures(comparison: Comparison) -> list[str]:
    broken = [
        f"{kernel} in {column.label} now fails:\n{wording.failure(check)}"
        for kernel, column, check in comparison.broken
    ]
    return broken + comparison.stalled + comparison.new_problems


def _notes(comparison: Comparison) -> list[str]:
    notes = [f"{kernel} in {column.label} now agrees." for kernel, column in comparison.mended]
    for name, run in (("old", comparison.old), ("new", comparison.new)):
        notes += [f"The {name} run was interrupted."] * run.interrupted
    for opening, items in (
        ("The machines differ", comparison.machine_differences),
        ("Versions differ", comparison.version_differences),
        ("Not compared", comparison.unjudged),
    ):
        notes += [f"{opening}: {'; '.join(items)}."] if items else []
    return notes
