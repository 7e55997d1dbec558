"""Sentences about checks and timings that the page and the terminal share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from hotkernels.results import PEER_ROLES, Case, Check, Column, KernelResult, Run
from hotkernels.timing.intervals import Ratio

from . import text
from .analysis import eligibility, speed

NO_BREAK = "\N{NO-BREAK SPACE}"
LONG_CALL = f"{speed.LONG_CALL * 1e3:g}{NO_BREAK}ms"


@dataclass(frozen=True)
class Cell:
    """One kernel and column in the table of agreement."""

    state: Literal["agrees", "wrong", "marked", "absent"]
    word: str
    detail: str = ""


def cell(kernel: KernelResult, name: str) -> Cell:
    column = next((column for column in kernel.columns if column.name == name), None)
    checks = kernel.checks_of(column) if column else []
    if not column or all(check.status == "unsupported" for check in checks):
        return Cell("absent", "–")
    if failures := kernel.failures(column):
        return Cell("wrong", "WRONG" if failures[0].status == "disagrees" else "ERROR")
    if missed := {check.case for check in checks if check.failed}:
        return Cell("marked", "misses", count(len(missed), "hard case"))
    errors = [check.worst for check in checks if check.worst is not None]
    if not errors:
        return Cell("agrees", "reference")
    return Cell("agrees", "agrees", f"({max(errors):.0%})" if max(errors) >= 0.005 else "(<1%)")


def all_columns(kernels: Iterable[KernelResult]) -> list[Column]:
    """Those that were checked on any kernel, with what a phone should show first."""
    found = {c.name: c for k in kernels for c in k.columns if k.checks_of(c)}
    first = [
        "user",
        "fast",
        "vectormath",
        "everyday",
        "baseline",
        "derived",
        "reference",
        *PEER_ROLES,
    ]
    return sorted(found.values(), key=lambda column: first.index(column.role))


def failure(check: Check) -> str:
    """What went wrong, on several lines."""
    return check.explanation


def notes(kernels: Iterable[KernelResult]) -> list[str]:
    return [
        f"{kernel.name} in {kernel.labels[name]}: {note}"
        for kernel in kernels
        for name, found in kernel.notes.items()
        for note in found
    ]


def float32_notes(kernels: Iterable[KernelResult]) -> list[str]:
    """Columns that pass in float64 and do not offer float32."""
    notes: dict[tuple[str, str], list[str]] = {}
    for kernel in kernels:
        for column in kernel.columns:
            checks = kernel.checks_of(column)
            elsewhere = {c.case for c in checks if c.dtype == "float64" and c.status == "agrees"}
            left_out = [c for c in checks if c.status == "unsupported" and c.case in elsewhere]
            if left_out and left_out[0].mismatch and column.role != "reference":
                key = column.label, left_out[0].mismatch.message
                notes.setdefault(key, []).append(kernel.name)
    return [
        f"{label} is judged in float64 only on {listing(names)}, because in float32: {reason}"
        for (label, reason), names in notes.items()
    ]


def blas_by_rival(run: Run) -> list[str]:
    columns = [column for column in all_columns(run.kernels) if column.blas]
    return [
        f"{listing(column.label for column in columns if column.blas == blas)}: {blas}"
        for blas in dict.fromkeys(column.blas for column in columns)
    ]


def rivals_not_timed(run: Run) -> list[str]:
    """Libraries that declined every timed input, each with its last reason."""
    timed = {name for kernel in run.kernels for case in kernel.cases for name in case.timings}
    reasons = {
        kernel.labels[name]: reason
        for kernel in run.kernels
        for case in sorted(kernel.cases, key=lambda case: case.bytes or 0)
        for name, reason in case.untimed.items()
        if name not in timed and name in speed.with_role(kernel, "library")
    }
    return [f"{label} was not timed: {reason}." for label, reason in reasons.items()]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listing(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def setting(dtype: str, threads: int) -> str:
    return f"{dtype}, {count(threads, 'thread').replace(' ', NO_BREAK)}"


def size(case: Case) -> str:
    return ", ".join(filter(None, [case.series, f"N={case.n:,}"]))


def interval(ratio: Ratio) -> str:
    return f"{text.times(ratio.low)[:-1]}–{text.times(ratio.high)[:-1]}"


def spread(ratio: Ratio) -> str:
    """The interval that goes with `relative`."""
    return interval(ratio.inverse if ratio.verdict == "slower" else ratio)


def relative(ratio: Ratio) -> str:
    """`3.10× faster`, `890× slower` or `level`."""
    if ratio.verdict == "no detectable difference":
        return "level"
    return f"{text.times(max(ratio.value, 1 / ratio.value))} {ratio.verdict}"


def against(ratio: Ratio, rival: str) -> str:
    if ratio.verdict == "no detectable difference":
        return f"not detectably different from {rival}"
    return f"{relative(ratio)} than {rival}"


def compared_with(ratio: Ratio, rival: str) -> str:
    """Such as `3.10× faster than NumPy (95% interval 3.02–3.19)`."""
    if ratio.verdict == "no detectable difference":
        return f"{against(ratio, rival)} ({interval(ratio)}× its speed)"
    return f"{against(ratio, rival)} (95% interval {spread(ratio)})"


def left_out(inputs: int) -> str:
    """To follow a sentence on the tuned form against NumPy."""
    return f" That leaves out {count(inputs, 'input')}, on which one of the two is not ranked."


def unranked(kernel: KernelResult, case: Case, column: Column) -> str | None:
    """Why a column has no figures on a case, if it has none."""
    if kernel.failures(column):
        return "disagrees"
    if column.name not in case.timings:
        return case.untimed.get(column.name, "–")
    if eligibility.oversteps(case, column.name):
        return f"not ranked: it kept {case.timings[column.name].cpu_over_wall:.1f} cores busy"
    return None
