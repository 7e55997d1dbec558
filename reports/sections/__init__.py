"""One module per section of the page, with a template of the same name.

A module defines `ORDER`, its place on the page, and `build(run)`, which returns a `Section`, or
None when the run has nothing for it.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Section:
    """`findings` are plain sentences for the top of the page; `context` feeds the template."""

    title: str
    context: dict[str, Any]
    findings: list[str] = field(default_factory=list)
    alarming: bool = False  # shows the findings in red
