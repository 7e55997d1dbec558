"""The speed/accuracy frontier: the least time in which any batch size gets to each accuracy."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from .time_to_target import Entry


class Arrival(NamedTuple):
    seconds: float
    accuracy: float
    batch_size: int


def arrivals(entry: Entry, levels: Sequence[float]) -> list[Arrival]:
    """The median time to each level that most of the entry's curves get to."""
    curves = [run.curve for run in entry.attempts if run.curve]
    found = []
    for level in levels if curves else ():
        seconds = statistics.median(
            next((point.seconds for point in curve if point.accuracy >= level), math.inf)
            for curve in curves
        )
        if seconds < math.inf:
            found.append(Arrival(seconds, level, entry.size))
    return found


def frontier(entries: Sequence[Entry], levels: Sequence[float]) -> list[Arrival]:
    """The arrivals that no other beats on both time and accuracy, quickest first."""
    everyone = [arrival for entry in entries for arrival in arrivals(entry, levels)]
    kept: list[Arrival] = []
    for arrival in sorted(everyone, key=lambda each: (each.seconds, -each.accuracy)):
        if not kept or arrival.accuracy > kept[-1].accuracy:
            kept.append(arrival)
    return kept
