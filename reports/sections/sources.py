"""Each kernel's formula, and its implementations side by side."""

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from reports import column_style
from reports.results import PEER_ROLES, KernelResult, Run
from reports.sections import Section

ORDER = 80


def build(run: Run) -> Section | None:
    if not run.kernels:
        return None
    formatter, styles = HtmlFormatter(nowrap=True, style="xcode"), column_style.styles(run)

    def listings(kernel: KernelResult, peers: bool) -> list[tuple[str, str, Markup]]:
        return [  # Pygments escapes the text
            (
                c.label,
                styles[c.name]["color"],
                Markup(highlight(c.source, PythonLexer(), formatter)),
            )
            for c in kernel.columns
            if c.source and (c.role in PEER_ROLES) == peers
        ]

    context = {
        "kernels": [(k, listings(k, peers=False), listings(k, peers=True)) for k in run.kernels],
        "css": Markup("\n".join(formatter.get_token_style_defs(".source"))),
    }
    return Section("Formulas and code", context)
