"""Each kernel's formula, and its implementations side by side."""

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from hotkernels.results import PEER_ROLES, KernelResult, Run

from .. import column_style
from . import Section

ORDER = 80


def build(run: Run) -> Section | None:
    if not run.kernels:
        return None
    formatter, styles = HtmlFormatter(nowrap=True, style="xcode"), column_style.styles(run)

    def lines(source: str) -> list[tuple[int, Markup]]:
        """With each line's indent, so that a long one can wrap beneath itself."""
        marked = highlight(source, PythonLexer(stripnl=False), formatter).split("\n")
        indents = [len(line) - len(line.lstrip()) for line in source.split("\n")]
        return list(zip(indents, map(Markup, marked), strict=False))  # Pygments escapes the text

    def listings(kernel: KernelResult, peers: bool) -> list[tuple[str, str, list]]:
        return [
            (column.label, styles[column.name]["color"], lines(column.source))
            for column in kernel.columns
            if column.source and (column.role in PEER_ROLES) == peers
        ]

    context = {
        "kernels": [(k, listings(k, peers=False), listings(k, peers=True)) for k in run.kernels],
        "css": Markup("\n".join(formatter.get_token_style_defs(".source"))),
    }
    return Section("Formulas and code", context)
