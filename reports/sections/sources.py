"""Each kernel's formula, and its implementations side by side."""

from hotkernels.results import PEER_ROLES, KernelResult, Run

from .. import column_style, listings
from . import Section

ORDER = 80


def build(run: Run) -> Section | None:
    if not run.kernels:
        return None
    styles = column_style.styles(run)

    def shown(kernel: KernelResult, peers: bool) -> list[tuple[str, str, list]]:
        return [
            (column.label, styles[column.name]["color"], listings.lines(column.source))
            for column in kernel.columns
            if column.source and (column.role in PEER_ROLES) == peers
        ]

    kernels = [(k, shown(k, peers=False), shown(k, peers=True)) for k in run.kernels]
    return Section("Formulas and code", {"kernels": kernels})
