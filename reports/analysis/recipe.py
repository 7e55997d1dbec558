"""How the recipe's trial came out against the defaults and against guessing."""

import math
import statistics
from typing import Literal, NamedTuple

from hotkernels.results.advice import Advice, Contender, Name
from hotkernels.results.tradeoffs import merit

from .time_to_target import Z


class Lead(NamedTuple):
    """By how much something scores better than the recipe, and the 95% margin of that."""

    size: float
    margin: float

    @property
    def verdict(self) -> Literal["better", "worse", "level"]:
        if abs(self.size) <= self.margin:
            return "level"
        return "better" if self.size > 0 else "worse"


def score(contender: Contender) -> float | None:
    """The mean over the seeds, unless one overflowed."""
    scores = [fit.score for fit in contender.fits if fit.score is not None]
    return statistics.fmean(scores) if len(scores) == len(contender.fits) else None


def seconds(contender: Contender) -> float:
    return statistics.median(fit.seconds for fit in contender.fits)


def lead(advice: Advice, name: Name) -> Lead:
    return _lead(advice, score(advice.contenders[name]), advice.contenders[name].lead_error)


def lead_of_guessing(advice: Advice) -> Lead:
    return _lead(advice, advice.guess, advice.guess_error)


def beats_guessing(advice: Advice) -> bool:
    return advice.contenders["recipe"].beats_chance and lead_of_guessing(advice).verdict == "worse"


def is_better(advice: Advice, name: Name) -> bool:
    """Than the recipe. Between two models that have learnt nothing, a lead is luck."""
    return advice.contenders[name].beats_chance and lead(advice, name).verdict == "better"


def time_ratio(advice: Advice, name: Name) -> float:
    """How many times as long as the recipe it takes."""
    return seconds(advice.contenders[name]) / seconds(advice.contenders["recipe"])


def _lead(advice: Advice, value: float | None, error: float) -> Lead:
    metric = advice.task.metric
    size = merit(metric, value) - merit(metric, score(advice.contenders["recipe"]))
    # Equal scores differ by rounding, which a margin of zero must not turn into a verdict.
    return Lead(0 if math.isnan(size) else round(size, 9), Z * error)
