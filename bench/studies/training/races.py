"""From the user's options to a race, kept so that the studies share their work."""

import math
from functools import lru_cache

import numpy as np

from hotkernels.results.tradeoffs import Metric

from ... import data
from .. import StudyOptions
from .effort import ADVISING, EFFORTS, Effort
from .problem import Design, Problem
from .race import Race

IMBALANCE = 2  # the commonest class over the rarest; beyond this, accuracy rewards ignoring it


@lru_cache(maxsize=2)
def race_for(model: type[Problem], options: StudyOptions) -> Race:
    options.progress(f"{model.__name__.lower()}: finding what it can reach on this data")
    effort = effort_for(options)
    return Race(model(splits_for(options), effort, design_for(options)), effort, options.target)


def effort_for(options: StudyOptions) -> Effort:
    return (ADVISING if options.advising else EFFORTS)[options.profile]


def design_for(options: StudyOptions) -> Design:
    """Raises DataError if the data cannot be used, or the target does not suit the metric."""
    metric, target = options.metric or _default_metric(options), options.target
    most = math.inf if metric == "log-loss" else 1
    if target is not None and not 0 < target <= most:
        raise data.DataError(f"a target of {metric} must be above 0 and up to {most}, not {target}")
    hidden = options.hidden or ((100,) if options.advising else Design.hidden)
    return Design(hidden, options.activation or Design.activation, metric, not options.advising)


def _default_metric(options: StudyOptions) -> Metric:
    """A target with no metric is an accuracy."""
    counts = np.bincount(splits_for(options).dataset.y)
    imbalanced = counts.max() > IMBALANCE * counts.min()
    return "log-loss" if imbalanced and options.target is None else "accuracy"


@lru_cache(maxsize=1)
def splits_for(options: StudyOptions) -> data.Splits:
    return data.split(data.load(options.data, options.label_column, options.classes))
