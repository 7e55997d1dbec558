"""Tunes the step for one batch size: the fewest updates to the goal wins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter

from hotkernels.results.tradeoffs import Outcome, Score, SearchEnd, StepTrial, merit

from .problem import Problem
from .run import UNCHECKED_SHARE, Check, Run, checkpoints, next_checkpoint

SEEDS = (0, 1, 2)
# Nominal seconds. Updates this cheap are noisy: on one seed, a barely stable step wins by luck.
NOISY_UPDATE = 2.5e-4
RUNGS_PER_DOUBLING = 2  # GD's usable steps can span less than a factor of 2
MOST_TRIALS = 20
CHEAP = 0.1  # nominal seconds; runs this short are noisy, and can afford a wider bracket
BLOW_UP = 3  # times the cross entropy of a uniform guess


def step_at(rung: int) -> float:
    return 2 ** (rung / RUNGS_PER_DOUBLING)


def blew_up(problem: Problem, score: Score) -> bool:
    """Judged only when a run is over: large steps can recover from a large loss."""
    return score.loss is None or score.loss > BLOW_UP * math.log(len(problem.task.groups))


class Trial:
    """One step. It has reached the goal when all its seeds have, so the slowest seed counts."""

    def __init__(self, problem: Problem, batch_size: int, rung: int, seeds: Sequence[int]) -> None:
        self.rung = rung
        self._runs = (Run(problem, batch_size, step_at(rung), seed) for seed in seeds)
        self.run = next(self._runs)
        self.updates = 0
        self.outcome: Outcome | None = None

    def advance(self, updates: int, check: Check | None, unchecked: float) -> None:
        """A seed starts only once the one before it has got there."""
        self.updates = updates
        while self.outcome is None and self.run.updates < updates:
            self.run.advance(min(updates, next_checkpoint(self.run.updates)))
            if check and self.run.updates >= unchecked:
                self.outcome = self.run.hold(check)
            if self.outcome == "reached" and (following := next(self._runs, None)):
                self.run, self.outcome = following, None

    def record(self) -> StepTrial:
        assert self.outcome, "the trial is still open"
        return StepTrial(step=self.run.step, outcome=self.outcome, updates=self.updates)

    def close(self, budget: int) -> None:
        if self.outcome is None:
            short: Outcome = "stopped" if self.updates < budget else "not reached"
            self.outcome = "diverged" if blew_up(self.run.problem, self.score) else short

    @cached_property
    def score(self) -> Score:
        return self.run.problem.score(self.run.parameters, self.run.problem.validation)

    @property
    def rank(self) -> tuple[float, ...]:
        """Less is better. Short of the goal, the trial that came nearest leads the way."""
        if self.outcome == "diverged" or self.score.loss is None:
            return 2, self.rung
        if self.outcome == "reached":
            return 0, self.updates, self.score.loss
        metric = self.run.problem.metric
        return 1, -merit(metric, self.score.of(metric)), self.score.loss


@dataclass
class Search:
    trials: list[Trial]
    end: SearchEnd

    @property
    def best(self) -> Trial:
        return min(self.trials, key=lambda trial: trial.rank)


def search(
    problem: Problem,
    batch_size: int,
    check: Check | None,
    centre: int,
    budget: int,
    expected: float = 0,
    deadline: float = math.inf,
) -> Search:
    """Try the rungs around `centre`, then around the best so far, until its neighbours are worse.

    No trial makes more updates than `budget`, or than a trial that has reached the goal. Without
    a `check`, each uses the whole budget and the best score wins; factors of 2 then suffice.
    """
    found = Search([], "bracketed")
    seeds = SEEDS if problem.cost(batch_size) < NOISY_UPDATE else SEEDS[:1]
    stride, reach, limit = 1 if check else RUNGS_PER_DOUBLING, 1, budget
    unchecked = UNCHECKED_SHARE * min(expected, budget)
    while True:
        around = {centre + stride * offset for offset in range(-reach, reach + 1)}
        rungs = sorted(around - {trial.rung for trial in found.trials})
        if not rungs:
            return found
        if len(found.trials) >= MOST_TRIALS:
            return Search(found.trials, "edge")
        trials = [Trial(problem, batch_size, rung, seeds) for rung in rungs]
        for updates in checkpoints(limit):  # side by side, so that none outruns the winner
            if perf_counter() > deadline:
                return Search(found.trials, "cut")
            for trial in trials:
                trial.advance(updates, check, unchecked)
            if any(trial.outcome == "reached" for trial in trials):
                if updates < 2 * unchecked:
                    return search(problem, batch_size, check, centre, budget, 0, deadline)
                limit = updates
                break
        for trial in trials:
            trial.close(budget)
        found.trials += trials
        centre = found.best.rung
        reach = 2 if limit * problem.cost(batch_size) < CHEAP else 1
