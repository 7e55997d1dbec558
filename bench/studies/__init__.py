"""One experiment per module: `run(options)` returns plain data for its section of the page."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from hotkernels.kernel import Profile
from hotkernels.results.tradeoffs import Metric


@dataclass(frozen=True)
class StudyOptions:
    """What the user asked of the studies. `data` is None for the embedded digits.

    `advising` is for `hotkernels advise`: the user's network alone, on the labels as they are.
    `folder` is where advice.py goes.
    """

    profile: Profile = "default"
    data: str | None = None
    label_column: str | None = None
    classes: tuple[str, str] | None = None
    target: float | None = None
    progress: Callable[[str], None] = field(default=lambda message: None, compare=False)
    hidden: tuple[int, ...] | None = None
    activation: str | None = None
    metric: Metric | None = None
    advising: bool = False
    folder: Path | None = None

    @classmethod
    def typed(cls, given: Namespace, progress: Callable[[str], None], advising: bool) -> Self:
        """From a command line."""
        return cls(
            given.profile,
            given.data,
            given.label_column,
            given.classes,
            given.target,
            progress,
            given.hidden,
            given.activation,
            given.metric,
            advising,
            given.report_dir,
        )
