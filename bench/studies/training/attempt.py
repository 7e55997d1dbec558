"""Times a tuned step on a seed that the search never saw."""

import statistics

from hotkernels.results.tradeoffs import Attempt, Form, Point, Score

from .problem import Problem
from .run import UNCHECKED_SHARE, Run, checkpoints
from .search import Check, blew_up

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
    form: Form,
    check: Check,
    budget: int,
    with_curve: bool,
    expected: float = 0,
) -> Attempt:
    run = Run(problem, batch_size, step, seed, form)
    scores: dict[int, Score] = {}

    def note() -> Score:
        scores[run.updates] = problem.score(run.parameters, problem.validation)
        return scores[run.updates]

    unchecked = UNCHECKED_SHARE * min(expected, budget)
    for updates in checkpoints(budget):
        run.advance(updates)
        outcome = check(run.parameters) if updates >= unchecked else None
        if outcome:
            break
        if with_curve and updates >= CURVE_GROWTH * max(scores, default=0):
            note()
    if outcome == "reached" and updates < 2 * unchecked:
        return attempt(problem, batch_size, step, seed, form, check, budget, with_curve)
    last = note()
    outcome = outcome or ("diverged" if blew_up(problem, last) else "not reached")
    test, seconds = problem.score(run.parameters, problem.test), run.seconds

    short = problem.updates_within(SHORT, batch_size, form)
    if updates <= short:
        seconds = uninterrupted(problem, batch_size, step, seed, form, updates).seconds
    while with_curve and outcome == "reached":
        further = int(run.updates * CURVE_GROWTH) + 1
        if further > min(short, RUN_ON * updates):
            break
        run.advance(further)
        note()
    # Updates cost alike, so a curve takes its clock from the timed run.
    curve = [
        Point(updates=count, seconds=seconds * count / updates, **dict(score))
        for count, score in scores.items()
    ]
    return Attempt(
        form=form,
        seed=seed,
        outcome=outcome,
        updates=updates,
        seconds=seconds,
        test=test,
        curve=curve if with_curve else [],
    )
