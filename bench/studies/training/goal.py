"""The validation accuracy to reach: the rule that sets it, and the check of a run against it."""

import math

import numpy as np
from scipy import stats

from hotkernels.results.tradeoffs import Outcome, Target
from impls import Array
from impls.models import metrics

from ...data import Part
from .problem import Parameters, Problem

GAP_SHARE = 0.1
LEAST_GAP = 0.01
LUCK = 0.01  # a ceiling that guessing would reach this often proves nothing


def choose_target(y: Array, ceiling: float, gap: float, wanted: float | None) -> Target:
    """Unless one is wanted: a little below `ceiling`, in whole rows of the labels `y`."""
    rows = len(y)
    guess = float(np.bincount(y).max() / rows)
    gap = min(gap, max(1 - ceiling, LEAST_GAP))  # on easy data, a wide gap would be no race
    accuracy = wanted
    if wanted is None and stats.binom.sf(round(ceiling * rows) - 1, rows, guess) < LUCK:
        share = ceiling - min(gap, GAP_SHARE * (ceiling - guess))
        accuracy = math.floor(round(share * rows, 6)) / rows
    return Target(
        accuracy=accuracy,
        set_by_user=wanted is not None,
        guess=guess,
        ceiling=ceiling,
        gap=gap,
        gap_share=GAP_SHARE,
    )


class Goal:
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
        """None while there is reason to train on."""
        mistakes = 0
        for X, y in self.stages:
            logits = self.problem.logits(parameters, X)
            if not np.isfinite(logits).all():
                return "diverged"
            mistakes += int((metrics.predictions(logits) != y).sum())
            if mistakes > self.allowed_mistakes:
                return None
        return "reached"
