"""Highlighted source code."""

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_FORMATTER = HtmlFormatter(nowrap=True, style="xcode")
CSS = Markup("\n".join(_FORMATTER.get_token_style_defs(".source")))


def lines(source: str) -> list[tuple[int, Markup]]:
    """With each line's indent, so that a long one can wrap beneath itself."""
    marked = highlight(source, PythonLexer(stripnl=False), _FORMATTER).split("\n")
    indents = [len(line) - len(line.lstrip()) for line in source.splitlines()]
    return list(zip(indents, map(Markup, marked), strict=False))  # Pygments escapes the text
