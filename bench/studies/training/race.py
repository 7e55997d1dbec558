"""The fair comparison: set a target, tune each batch size for it, and re-time the winners."""

import math
import random
from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter

import numpy as np

from hotkernels.results.tradeoffs import Method, merit

from . import measure
from .attempt import attempt, in_numpy
from .effort import Effort
from .goal import check_for, choose_target
from .problem import Problem
from .run import Run, checkpoints
from .search import CHEAP, RUNGS_PER_DOUBLING, SEEDS, search, step_at

MINI_BATCH = 32
PILOT_RUNG = -4
PILOT_EPOCHS = 4
CALMER_STEPS = (0, 2, 4)  # halvings of the pilot's best step, which may have won by luck
FIRST_FRESH_SEED = max(SEEDS) + 1
LEAST_SEEDS = 3
SEED_ALLOWANCE = 1 / 6  # of a run's budget, for all the seeds of a method
BUDGET_FACTOR = 100  # a run may cost this many times what mini-batches needed, or one GD update
LEAST_BUDGET = 0.25
USUAL_EPOCH = 0.02  # nominal seconds; larger data gets up to twice the budget


def _held_score(problem: Problem, batch_size: int, rung: int, updates: int) -> float:
    """The worst score in the second half of two more runs, so that luck does not set the target."""
    X, y = problem.validation
    runs = (Run(problem, batch_size, step_at(rung), seed) for seed in SEEDS[1:])
    counts = [count for count in checkpoints(updates) if 2 * count >= updates]
    logits = (problem.logits(run.advance(count).parameters, X) for run in runs for count in counts)
    values = np.array([measure.value(problem.metric, each, y) for each in logits])
    return float(values.max() if problem.metric == "log-loss" else values.min())


class Race:
    """Each batch size is measured once, whichever study asks for it first."""

    def __init__(self, problem: Problem, effort: Effort, wanted: float | None) -> None:
        self.problem, self.effort = problem, effort
        rows = problem.rows
        mini = self.mini_batch = min(MINI_BATCH, 2 ** max(1, int(math.log2(rows / 4))))
        self.main_sizes = sorted({1, mini, rows})
        growth = min(2, max(1, math.sqrt(problem.cost(rows) / USUAL_EPOCH)))
        self.most_budget = effort.run_budget * growth
        self.patience = effort.patience * growth**2

        updates = min(
            max(effort.pilot_updates, PILOT_EPOCHS * rows // mini),
            problem.updates_within(self.most_budget / 4, mini),
        )
        pilot = search(problem, mini, None, PILOT_RUNG, updates).best
        X, y = problem.validation
        learnt = measure.beats_guessing(problem.logits(pilot.run.parameters, X), y)
        halvings = CALMER_STEPS if updates * problem.cost(mini) < CHEAP else CALMER_STEPS[:1]
        held = {
            rung: _held_score(problem, mini, rung, updates)
            for rung in (pilot.rung - RUNGS_PER_DOUBLING * down for down in halvings)
        }
        self.pilot_rung = max(held, key=lambda rung: merit(problem.metric, held[rung]))
        ceiling = held[self.pilot_rung]
        self.target = choose_target(problem.metric, y, ceiling, effort.target_gap, wanted, learnt)
        self.check = check_for(problem, self.target.value or 0, pilot.run.parameters)
        self.budget = 3 * updates * problem.cost(mini)  # until mini-batches have shown the need
        self.tuned: dict[int, Method] = {}
        self.winners: dict[int, tuple[int, int]] = {}  # batch size: rung and updates

    def all_sizes(self) -> list[int]:
        """1, 2, 4, … and the whole set, less a last power that would be nearly the whole set."""
        powers = (self.effort.batch_factor**i for i in range(self.problem.rows.bit_length()))
        return sorted({*self.main_sizes, *(p for p in powers if p <= self.problem.rows * 2 / 3)})

    def methods(self, sizes: Sequence[int], progress: Callable[[str], None]) -> list[Method]:
        """`sizes` includes `main_sizes`. They are tuned first, and guide the other searches."""
        if self.target.value is None:
            return []
        order = dict.fromkeys([self.mini_batch, *self.main_sizes, *sizes])
        new = [size for size in order if size not in self.tuned]
        for size in new:
            progress(f"{self.problem.task.model}: tuning the step for batch size {size}")
            self.tuned[size] = self._tune(size)
        entries = [self.tuned[size] for size in new]
        for seed in range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + self.effort.most_seeds):
            entries = list(filter(self._needs_a_seed, entries))
            if entries:
                progress(f"{self.problem.task.model}: timing the tuned steps on seed {seed}")
            random.Random(seed).shuffle(entries)  # a drifting machine then favours nobody
            for method in entries:
                self._time(method, seed)
        return [self.tuned[size] for size in sizes]

    def _tune(self, size: int) -> Method:
        problem, began = self.problem, perf_counter()
        budget = problem.updates_within(self.budget, size)
        centre, expected = self._forecast(size)
        deadline = began + self.patience
        found = search(problem, size, self.check, centre, budget, expected, deadline)
        self.patience -= perf_counter() - began
        reached = any(trial.outcome == "reached" for trial in found.trials)
        usable = reached or found.end != "cut"
        if usable:
            self.winners[size] = found.best.rung, found.best.updates
        if reached and size == self.mini_batch:
            need = found.best.updates * problem.cost(size)
            enough = max(LEAST_BUDGET, BUDGET_FACTOR * max(need, problem.cost(problem.rows)))
            self.budget = min(self.most_budget, enough)
            budget = problem.updates_within(self.budget, size)
        return Method(
            batch_size=size,
            step=step_at(found.best.rung) if usable else None,
            search=found.end,
            update_budget=budget,
            trials=[trial.record() for trial in found.trials],
            attempts=[],
        )

    def _forecast(self, size: int) -> tuple[int, float]:
        """The likely rung and updates, from the tuned sizes on either side."""
        mini = self.mini_batch
        if mini not in self.winners:
            return self.pilot_rung, 0
        rung, updates = self.winners[mini]
        scale = mini**0.75  # small batches trade step for updates nearly in proportion
        known = {1: (rung - RUNGS_PER_DOUBLING * math.log2(scale), updates * scale), **self.winners}
        sizes, rungs, needs = np.array([(each, *known[each]) for each in sorted(known)]).T
        at = partial(np.interp, np.log(size), np.log(sizes))
        return round(at(rungs)), math.exp(at(np.log(needs)))

    def _needs_a_seed(self, method: Method) -> bool:
        """Three seeds, and more while they are cheap. One curve, if nothing has got there."""
        done = [run for run in method.attempts if run.form == "numba"]
        outcomes = [trial.outcome for trial in method.trials] + [run.outcome for run in done]
        if "reached" not in outcomes:
            return method.step is not None and not done
        spent = sum(run.updates for run in done) * self.problem.cost(method.batch_size)
        return len(done) < LEAST_SEEDS or spent < SEED_ALLOWANCE * self.most_budget

    def _time(self, method: Method, seed: int) -> None:
        assert method.step is not None
        problem, size, step = self.problem, method.batch_size, method.step
        budget = min(method.update_budget, problem.updates_within(self.most_budget, size))
        curve, (_, expected) = seed < FIRST_FRESH_SEED + LEAST_SEEDS, self.winners[size]
        found = attempt(problem, size, step, seed, self.check, budget, curve, expected)
        method.attempts += [found, in_numpy(found, problem, size, step)]
