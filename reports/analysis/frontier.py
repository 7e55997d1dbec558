"""The speed/quality frontier: the least time in which any batch size gets to each score."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from hotkernels.results.tradeoffs import Metric, Point, merit

from .time_to_target import Entry


class Arrival(NamedTuple):
    seconds: float
    score: float
    batch_size: int


def arrivals(entry: Entry, levels: Sequence[float], metric: Metric) -> list[Arrival]:
    """The median time to each level that most of the entry's curves get to."""
    curves = [run.curve for run in entry.attempts if run.curve]
    found = []
    for level in levels if curves else ():
        seconds = statistics.median(_time_to(level, curve, metric) for curve in curves)
        if seconds < math.inf:
            found.append(Arrival(seconds, level, entry.size))
    return found


def frontier(entries: Sequence[Entry], levels: Sequence[float], metric: Metric) -> list[Arrival]:
    """The arrivals that no other beats on both time and score, quickest first."""
    everyone = [arrival for entry in entries for arrival in arrivals(entry, levels, metric)]
    kept: list[Arrival] = []
    for arrival in sorted(everyone, key=lambda each: (each.seconds, -merit(metric, each.score))):
        if not kept or merit(metric, arrival.score) > merit(metric, kept[-1].score):
            kept.append(arrival)
    return kept


def _time_to(level: float, curve: Sequence[Point], metric: Metric) -> float:
    """A level counts once the curve does not fall back from it while the time doubles."""
    lapses = [p.seconds for p in curve if merit(metric, p.of(metric)) < merit(metric, level)]
    times = (point.seconds for point in curve)
    return next((t for t in times if not any(t <= at <= 2 * t for at in lapses)), math.inf)
