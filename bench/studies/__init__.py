"""One experiment per module: `run(options)` returns plain data for its section of the page."""

from collections.abc import Callable
from dataclasses import dataclass

from hotkernels.kernel import Profile


@dataclass(frozen=True)
class StudyOptions:
    """What the user asked of the studies. `data` is None for the embedded digits."""

    profile: Profile = "default"
    data: str | None = None
    label_column: str | None = None
    classes: tuple[str, str] | None = None
    target: float | None = None
    progress: Callable[[str], None] = lambda message: None
