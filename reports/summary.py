"""A run in a few lines: for the terminal, and as Markdown for a pull request."""

import re

from hotkernels.results import PEER_ROLES, Case, Column, KernelResult, Run

from . import terminal, wording
from .analysis import eligibility, speed
from .analysis.ladder import RUNGS

SHORT_TITLES = frozendict(
    reference="loops", derived="@njit", everyday="everyday", vectormath="vector math", fast="tuned"
)


def for_terminal(run: Run, findings: list[str]) -> str:
    parts = ["\n".join(f"- {finding}" for finding in findings)] if findings else []
    if rows := _table(run, compact=True):
        parts.insert(0, f"{_legend(run, rows)}\n{terminal.table(rows)}")
    return "\n\n".join(parts)


def markdown(run: Run, warnings: list[str], findings: list[str]) -> str:
    parts = ["## hotkernels", *(f"> **{_literal(warning)}**" for warning in warnings)]
    if findings:
        parts.append("\n".join(f"- {_literal(finding)}" for finding in findings))
    if rows := _table(run, compact=False):
        lines = [f"| {' | '.join(map(_literal, row))} |" for row in rows]
        lines.insert(1, "|---|" + "---:|" * (len(rows[0]) - 1))
        parts += [_literal(_legend(run, rows)), "\n".join(lines)]
    machine = f"{run.machine.cpu}, {wording.count(run.machine.cores, 'core')}"
    parts.append(_literal(f"On {machine}, {run.started[:10]}, by: {run.command}"))
    return "\n\n".join(parts) + "\n"


def _table(run: Run, compact: bool) -> list[list[str]]:
    """Each kernel's columns against its baseline. A compact one leaves out the peers."""
    cells: dict[str, dict[str, str]] = {}
    for kernel in run.kernels:
        cases = speed.main_setting(eligibility.ranked(kernel))
        ours = bool(speed.with_role(kernel, "fast"))
        rungs = [column for role in RUNGS for column in kernel.columns if column.role == role]
        for column in rungs + [column for column in kernel.columns if column not in rungs]:
            cell = _cell(kernel, cases, column)
            if cell and not (compact and column.role in PEER_ROLES):
                short = SHORT_TITLES.get(column.role) if compact and ours else None
                cells.setdefault(kernel.name, {})[short or column.label] = cell
    titles = list(dict.fromkeys(title for row in cells.values() for title in row))
    rows = [[name, *(row.get(title, "–") for title in titles)] for name, row in cells.items()]
    return [["kernel", *titles], *rows] if rows else []


def _cell(kernel: KernelResult, cases: list[Case], column: Column) -> str | None:
    if kernel.failures(column):
        return "FAILED"
    if duels := speed.duels(cases, column.name, [kernel.baseline]):
        return wording.relative(speed.overall(duels)) + "*" * (len(duels) < len(cases))
    return None


def _legend(run: Run, rows: list[list[str]]) -> str:
    kernels = [kernel for kernel in run.kernels if kernel.name in (row[0] for row in rows[1:])]
    baselines = dict.fromkeys(kernel.labels[kernel.baseline] for kernel in kernels)
    mains = (speed.main_setting(eligibility.ranked(kernel)) for kernel in kernels)
    settings = dict.fromkeys(wording.setting(*cases[0].setting) for cases in mains if cases)
    legend = f"Speed against {' or '.join(baselines)}" + f" in {' or '.join(settings)}" * bool(
        settings
    )
    partial = any(cell.endswith("*") for row in rows[1:] for cell in row[1:])
    return f"{legend}." + " * Not ranked on every input." * partial


def _literal(text: str) -> str:
    """Users' names are no markup, nor a mention or a link to an issue."""
    escaped = re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    unlinked = re.sub(r"(?<![^\W_])[@#][^\W_]+", r"`\g<0>`", escaped)
    return re.sub(r"\s*[\r\n]\s*", " ", unlinked).strip()
