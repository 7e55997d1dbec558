"""One training run, which can be paused so that it is evaluated off the clock."""

import math
from collections.abc import Callable, Iterator
from time import perf_counter

import numpy as np

from hotkernels.results.tradeoffs import Form, Outcome
from impls import Array

from .problem import Parameters, Problem

Check = Callable[[Parameters], Outcome | None]

# The target is checked each time the updates have grown by this factor, for every method alike.
CHECK_GROWTH = 1.06
# Checks cost more than training, so they begin at this share of the updates a run should need.
# A run that turns out to need less than twice that is repeated with every check.
UNCHECKED_SHARE = 1 / 4
# A target is held if every check meets it while the updates double, and for this many at least.
LEAST_HOLD = 8


def next_checkpoint(updates: int) -> int:
    return max(updates + 1, int(updates * CHECK_GROWTH))


def checkpoints(last: int) -> Iterator[int]:
    """The update counts at which a run is checked, up to and including `last`."""
    updates = 0
    while updates < last:
        updates = min(last, next_checkpoint(updates))
        yield updates


class Run:
    """Batches are cut from one shuffled epoch after another, so that every batch is full.

    The seed fixes the start and the shuffles: pauses change nothing but the time.
    """

    def __init__(
        self, problem: Problem, batch_size: int, step: float, seed: int, form: Form = "numba"
    ) -> None:
        self.problem, self.batch_size, self.step, self.form = problem, batch_size, step, form
        self.parameters = problem.start(seed)
        self.updates = 0
        self.seconds = 0.0
        self._shuffler = np.random.default_rng([seed, 1])
        self._unused = np.empty(0, np.int64)

    def advance(self, updates: int) -> Run:
        """Train until `updates` have been made in all. Shuffling is on the clock."""
        began = perf_counter()
        order = self._next_rows((updates - self.updates) * self.batch_size)
        self.parameters = self.problem.sweep(
            self.form, self.parameters, order, self.batch_size, self.step
        )
        self.seconds += perf_counter() - began
        self.updates = updates
        return self

    def hold(self, check: Check) -> Outcome | None:
        """Checks the run where it is, and if it is there, trains on to see whether it stays."""
        end = self.updates + max(self.updates, LEAST_HOLD)
        while (outcome := check(self.parameters)) == "reached" and self.updates < end:
            self.advance(next_checkpoint(self.updates))
        return outcome

    def _next_rows(self, count: int) -> Array:
        rows, missing = self.problem.rows, count - len(self._unused)
        if missing > 0:
            epochs = np.tile(np.arange(rows), (math.ceil(missing / rows), 1))
            if self.batch_size < rows:  # GD has no need to shuffle
                self._shuffler.permuted(epochs, axis=1, out=epochs)
            self._unused = np.concatenate([self._unused, epochs.ravel()])
        order, self._unused = self._unused[:count], self._unused[count:]
        return order
