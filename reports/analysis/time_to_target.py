"""Who reaches the target first: times over seeds, with ties and unsettled cases kept as such."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from hotkernels.results.tradeoffs import Attempt, Form, Method, Metric, Score, Task, merit
from hotkernels.timing.intervals import CONFIDENCE, Ratio, ratio_of

Verdict = Literal["sooner", "later", "tie", "unsettled"]
Z = float(stats.norm.isf((1 - CONFIDENCE) / 2))


@dataclass(frozen=True, eq=False)
class Entry:
    """One batch size in one form, over its fresh seeds."""

    method: Method
    attempts: list[Attempt]

    @property
    def size(self) -> int:
        return self.method.batch_size

    @property
    def arrivals(self) -> list[Attempt]:
        return [run for run in self.attempts if run.outcome == "reached"]

    @property
    def arrives(self) -> bool:
        """On most seeds. If not, `seconds` is only a lower bound."""
        return 2 * len(self.arrivals) > len(self.attempts)

    @property
    def reliable(self) -> bool:
        return self.arrives and len(self.arrivals) == len(self.attempts)

    @property
    def times(self) -> list[float]:
        """A seed that gave up never counts as quicker than one that got there."""
        slowest = max((run.seconds for run in self.arrivals), default=0)
        return [
            run.seconds if run.outcome == "reached" else max(run.seconds, slowest)
            for run in self.attempts
        ]

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    @property
    def updates(self) -> int:
        return round(statistics.median(run.updates for run in self.arrivals or self.attempts))

    def test_score(self, metric: Metric) -> Score:
        """That of the middle seed."""
        scores = [run.test for run in self.arrivals or self.attempts]
        return sorted(scores, key=lambda score: merit(metric, score.of(metric)))[len(scores) // 2]

    @property
    def rows_per_second(self) -> float:
        return statistics.median(run.updates * self.size / run.seconds for run in self.attempts)


class Standings:
    """The methods of one form. A difference must hold with every pair allowed for (Bonferroni).

    Three seeds say little about a method's own spread, so the spread of log times is pooled over
    the methods, and a method's own counts only where it is larger.
    """

    def __init__(self, methods: Sequence[Method], form: Form) -> None:
        self.entries = [
            Entry(method, [run for run in method.attempts if run.form == form])
            for method in methods
        ]
        arriving = [entry for entry in self.entries if entry.arrives]
        self.fastest = min(arriving, key=lambda entry: entry.seconds, default=None)
        samples = [np.log([run.seconds for run in entry.arrivals]) for entry in arriving]
        freedom = sum(len(logs) - 1 for logs in samples)
        self._variance = sum(logs.var() * len(logs) for logs in samples) / max(freedom, 1)
        self._freedom, self._pairs = max(freedom, 1), max(1, math.comb(len(self.entries), 2))

    def versus(self, entry: Entry, rival: Entry) -> Verdict:
        if self._beats(entry, rival):
            return "sooner" if rival.method.search == "bracketed" else "unsettled"
        if self._beats(rival, entry):
            return "later" if entry.method.search == "bracketed" else "unsettled"
        return "tie" if entry.arrives and rival.arrives else "unsettled"

    @property
    def leaders(self) -> list[Entry]:
        """The fastest, and those tied with it."""
        best = self.fastest
        return [entry for entry in self.entries if best and self.versus(entry, best) == "tie"]

    @property
    def choice(self) -> Entry | None:
        """The quickest leader, preferring those that got there on every seed."""
        return min(
            self.leaders, key=lambda entry: (not entry.reliable, entry.seconds), default=None
        )

    def _beats(self, entry: Entry, rival: Entry) -> bool:
        if not entry.arrives or not rival.attempts or entry.seconds >= rival.seconds:
            return False
        if not rival.arrives and min(rival.times) <= entry.seconds:
            return False
        return self._lead(entry, rival).verdict == "faster"

    def resolution(self, entry: Entry, rival: Entry) -> float:
        """The least ratio of their times that would have counted as a difference."""
        return self._lead(entry, rival).resolution

    def _lead(self, entry: Entry, rival: Entry) -> Ratio:
        ours, theirs = np.log(entry.times), np.log(rival.times)
        error = math.sqrt(self._variance_of_mean(ours) + self._variance_of_mean(theirs))
        return ratio_of(theirs.mean() - ours.mean(), error, self._freedom, self._pairs)

    def _variance_of_mean(self, logs: np.ndarray) -> float:
        own = logs.var(ddof=1) if len(logs) > 1 else 0
        return max(own, self._variance) / len(logs)


def accuracy_interval(accuracy: float, rows: int) -> tuple[float, float]:
    """Wilson's interval: how far the accuracy on so many rows may be from that on all such data."""
    test = stats.binomtest(round(accuracy * rows), rows)
    low, high = test.proportion_ci(CONFIDENCE, method="wilson")
    return float(low), float(high)


def interval(score: Score, task: Task) -> tuple[float, float]:
    """Of a test score in the task's metric. It is NaN for a run that overflowed."""
    if task.metric == "accuracy":
        return accuracy_interval(score.accuracy, task.test_rows)
    if score.value is None or score.error is None:
        return math.nan, math.nan
    most = math.inf if task.metric == "log-loss" else 1
    return max(score.value - Z * score.error, 0), min(score.value + Z * score.error, most)


def clearly_better(score: Score, other: Score, task: Task) -> bool:
    ours, theirs = ([merit(task.metric, end) for end in interval(s, task)] for s in (score, other))
    return min(ours) > max(theirs)
