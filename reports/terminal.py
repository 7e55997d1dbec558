"""Plain-text tables."""

import textwrap

from hotkernels.results import KernelResult

from . import wording
from .analysis import eligibility


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def agreement(kernels: list[KernelResult], problems: list[str]) -> str:
    """The kernel × form table, then the first failure of each cell."""
    parts = []
    if kernels:
        columns = wording.all_columns(kernels)
        rows = [["kernel", *(column.label for column in columns)]]
        for kernel in kernels:
            cells = (wording.cell(kernel, column.name) for column in columns)
            rows.append([kernel.name, *(f"{cell.word} {cell.detail}" for cell in cells)])
        parts.append(table(rows))
        if "%" in parts[0]:
            parts.append("A percentage is the worst error, as a share of its tolerance.")
    for kernel in kernels:
        for column in eligibility.disqualified(kernel):
            details = wording.failure(kernel.failures(column)[0])
            parts.append(f"{kernel.name} in {column.label} fails\n{textwrap.indent(details, '  ')}")
    parts += [f"note: {note}" for note in wording.float32_notes(kernels)]
    parts += [f"note: {note}" for note in wording.notes(kernels)]
    return "\n\n".join([*parts, *(f"error: {problem}" for problem in problems)])
