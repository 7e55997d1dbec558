"""Times a tuned step on a seed that the search never saw."""

import copy
import statistics

from hotkernels.results.tradeoffs import Attempt, Form, Outcome, Point, Score

from .problem import Parameters, Problem
from .run import UNCHECKED_SHARE, Check, Run, next_checkpoint
from .search import blew_up

CURVE_GROWTH = 1.35
RUN_ON = 4  # times the updates to the goal, so that a curve shows where it was heading
# Nominal seconds. Pauses would show in the time of a SHORT run, and a hiccup in a BRIEF one.
SHORT, BRIEF = 0.1, 0.01


def uninterrupted(
    problem: Problem, batch_size: int, step: float, seed: int, form: Form, updates: int
) -> Run:
    """The run made in one go; of three, the one with the middle time, if it is brief."""
    repeats = 3 if updates * problem.cost(batch_size, form) < BRIEF else 1
    runs = [Run(problem, batch_size, step, seed, form).advance(updates) for _ in range(repeats)]
    runs[0].seconds = statistics.median(run.seconds for run in runs)
    return runs[0]


def attempt(
    problem: Problem,
    batch_size: int,
    step: float,
    seed: int,
    check: Check,
    budget: int,
    with_curve: bool,
    expected: float = 0,
) -> Attempt:
    """In the Numba form."""
    run = Run(problem, batch_size, step, seed)
    scores: dict[int, Score] = {}

    def note(run: Run) -> Score:
        scores[run.updates] = problem.score(run.parameters, problem.validation)
        return scores[run.updates]

    def watch(parameters: Parameters) -> Outcome | None:
        if with_curve and run.updates >= CURVE_GROWTH * max(scores, default=0):
            note(run)
        return check(parameters) if run.updates >= unchecked else None

    unchecked = UNCHECKED_SHARE * min(expected, budget)
    outcome = None
    while not outcome and run.updates < budget:
        arrival = copy.copy(run.advance(min(budget, next_checkpoint(run.updates))))
        outcome = run.hold(watch)
    if outcome != "reached":
        arrival = run
    elif arrival.updates < 2 * unchecked:
        return attempt(problem, batch_size, step, seed, check, budget, with_curve)
    last = note(arrival)
    outcome = outcome or ("diverged" if blew_up(problem, last) else "not reached")
    updates, seconds = arrival.updates, arrival.seconds
    test = problem.score(arrival.parameters, problem.test)

    short = problem.updates_within(SHORT, batch_size, "numba")
    if updates <= short:
        seconds = uninterrupted(problem, batch_size, step, seed, "numba", updates).seconds
    while with_curve and outcome == "reached":
        further = int(run.updates * CURVE_GROWTH) + 1
        if further > min(short, RUN_ON * updates):
            break
        run.advance(further)
        note(run)
    # Updates cost alike, so a curve takes its clock from the timed run.
    curve = [
        Point(updates=count, seconds=seconds * count / updates, **dict(score))
        for count, score in sorted(scores.items())
    ]
    return Attempt(
        form="numba",
        seed=seed,
        outcome=outcome,
        updates=updates,
        seconds=seconds,
        test=test,
        curve=curve if with_curve else [],
    )


def in_numpy(found: Attempt, problem: Problem, batch_size: int, step: float) -> Attempt:
    """The forms make the same updates, so NumPy is timed on these: a long run on its first ones."""
    timed = min(found.updates, problem.updates_within(SHORT, batch_size, "vectorized"))
    pace = uninterrupted(problem, batch_size, step, found.seed, "vectorized", timed).seconds / timed
    curve = [point.model_copy(update={"seconds": pace * point.updates}) for point in found.curve]
    changes = {"form": "vectorized", "seconds": pace * found.updates, "curve": curve}
    return found.model_copy(update=changes)
