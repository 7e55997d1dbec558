"""One module per section of the page, with a template of the same name.

A module defines `ORDER`, its place on the page, and `build(run)`, which returns a `Section`, or
None when the run has nothing for it.
"""

from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup


@dataclass(frozen=True)
class Section:
    """`context` feeds the template.

    `findings` are plain sentences, of which the first `headlines` may open the page. So may its
    `picture`, an image with a caption.
    """

    title: str
    context: dict[str, Any]
    findings: list[str] = field(default_factory=list)
    alarming: bool = False  # shows the findings in red
    headlines: int = 1
    picture: tuple[Markup, str] | None = None
