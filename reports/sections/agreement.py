"""Is the fast version still right?"""

from hotkernels.results import PEER_ROLES, Run

from .. import wording
from ..analysis import eligibility
from . import Section

ORDER = 10


def build(run: Run) -> Section | None:
    if not run.kernels:
        return None
    columns = wording.all_columns(run.kernels)
    failures = [
        (kernel.name, column.label, wording.failure(kernel.failures(column)[0]))
        for kernel in run.kernels
        for column in eligibility.disqualified(kernel)
    ]
    misses = [
        (kernel.name, column.label, wording.failure(check))
        for kernel in run.kernels
        for column in kernel.columns
        if not kernel.failures(column)
        for check in {c.case: c for c in reversed(kernel.checks_of(column)) if c.failed}.values()
    ]
    findings = _findings(run, failures, misses)
    context = {
        "findings": findings,
        "columns": columns,
        "rows": {k.name: [wording.cell(k, c.name) for c in columns] for k in run.kernels},
        "failures": failures,
        "misses": misses,
        "notes": wording.float32_notes(run.kernels) + wording.notes(run.kernels),
        "compiled": sum(c.reference == "compiled loops" for k in run.kernels for c in k.cases),
        "absent": run.absent,
    }
    return Section("Is it right?", context, findings, bool(failures))


def _findings(run: Run, failures: list, misses: list) -> list[str]:
    if failures:
        wrong = wording.listing(f"{kernel} in {label}" for kernel, label, _ in failures)
        return [f"Not everything agrees with the reference. Failed, and so not ranked: {wrong}."]
    errors = [
        check.worst
        for kernel in run.kernels
        for column in kernel.columns
        if column.role not in PEER_ROLES
        for check in kernel.checks_of(column)
        if check.worst is not None
    ]
    sentences = []
    if errors:
        sentences.append(
            f"Every form that was checked agrees with the reference: {len(errors):,} checks on "
            f"{wording.count(len(run.kernels), 'kernel')}, whose worst error is {max(errors):.0%} "
            "of its tolerance."
        )
    if unchecked := [note for note in wording.notes(run.kernels) if "Not checked on" in note]:
        sentences.append(
            unchecked[0] + f" So for {len(unchecked) - 1} more." * (len(unchecked) > 1)
        )
    if labels := list(dict.fromkeys(label for _, label, _ in misses)):
        sentences.append(f"Hard cases trip {wording.listing(labels)}.")
    return [" ".join(sentences)] if sentences else []
