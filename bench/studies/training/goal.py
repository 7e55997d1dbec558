"""The validation score to reach: the rule that sets it, and the check of a run against it."""

import math

import numpy as np

from hotkernels.results.tradeoffs import Metric, Outcome, Target, merit
from impls import Array
from impls.models import metrics

from ...data import Part
from . import measure
from .problem import Parameters, Problem
from .run import Check

GAP_SHARE = 0.1
LEAST_GAP = 0.01
LOSS_GAP = 1 / 4  # of the ceiling, since a loss has no points to take off


def choose_target(
    metric: Metric, y: Array, ceiling: float, gap: float, wanted: float | None, learnt: bool
) -> Target:
    """Unless one is wanted: a little short of `ceiling`, if the model `learnt` the labels `y`."""
    guess = measure.value(metric, measure.guess(y), y)
    if metric == "log-loss":
        gap = max(LOSS_GAP * ceiling, LEAST_GAP)
    else:
        gap = min(gap, max(1 - ceiling, LEAST_GAP))  # on easy data, a wide gap would be no race
    value = wanted
    if wanted is None and learnt and merit(metric, ceiling) > merit(metric, guess):
        value = ceiling - math.copysign(min(gap, GAP_SHARE * abs(ceiling - guess)), ceiling - guess)
        if metric == "accuracy":  # in whole rows
            value = math.floor(round(value * len(y), 6)) / len(y)
    return Target(
        value=value,
        set_by_user=wanted is not None,
        guess=guess,
        ceiling=ceiling,
        gap=gap,
        gap_share=GAP_SHARE,
        held=True,
    )


def check_for(problem: Problem, target: float, trained: Parameters) -> Check:
    """A check gives None while there is reason to train on."""
    if problem.metric == "accuracy":
        return AccuracyGoal(problem, target, trained).check
    metric, (X, y) = problem.metric, problem.validation

    def check(parameters: Parameters) -> Outcome | None:
        logits = problem.logits(parameters, X)
        if not np.isfinite(logits).all():
            return "diverged"
        met = merit(metric, measure.value(metric, logits, y)) >= merit(metric, target)
        return "reached" if met else None

    return check


class AccuracyGoal:
    """Tells exactly whether parameters reach the target, mostly from a fraction of the rows.

    The rows that the `trained` parameters find hardest go first. A model that is short of the
    target usually makes too many mistakes on those alone.
    """

    def __init__(self, problem: Problem, accuracy: float, trained: Parameters) -> None:
        X, y = problem.validation
        self.problem = problem
        self.allowed_mistakes = len(y) - math.ceil(round(accuracy * len(y), 6))
        confidence = metrics.log_probabilities(problem.logits(trained, X))[np.arange(len(y)), y]
        stages = np.split(np.argsort(confidence), [2 * self.allowed_mistakes + 16])
        self.stages = [Part(X[rows], y[rows]) for rows in stages if len(rows)]

    def check(self, parameters: Parameters) -> Outcome | None:
        mistakes = 0
        for X, y in self.stages:
            logits = self.problem.logits(parameters, X)
            if not np.isfinite(logits).all():
                return "diverged"
            mistakes += int((metrics.predictions(logits) != y).sum())
            if mistakes > self.allowed_mistakes:
                return None
        return "reached"
