"""From the user's options to a race, kept so that the two studies share their work."""

from dataclasses import replace
from functools import lru_cache

from ... import data
from .. import StudyOptions
from .effort import EFFORTS
from .problem import Problem
from .race import Race


def race_for(model: type[Problem], options: StudyOptions) -> Race:
    if options.target is not None and not 0 < options.target <= 1:
        raise ValueError(
            f"the target must be an accuracy above 0 and up to 1, not {options.target}"
        )
    options.progress(f"{model.__name__.lower()}: finding what it can reach on this data")
    return _race(model, replace(options, progress=print))  # who listens is no part of the key


@lru_cache(maxsize=2)
def _race(model: type[Problem], options: StudyOptions) -> Race:
    effort = EFFORTS[options.profile]
    splits = _splits(options.data, options.label_column, options.classes)
    return Race(model(splits, effort), effort, options.target)


@lru_cache(maxsize=1)
def _splits(
    source: str | None, label_column: str | None, classes: tuple[str, str] | None
) -> data.Splits:
    dataset = data.load(source, label_column)
    return data.split(dataset.only(classes) if classes else dataset)
