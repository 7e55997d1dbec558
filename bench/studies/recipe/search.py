"""Finds the cheapest recipe whose validation score is as good as any, and stays so."""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

from hotkernels.results.advice import Recipe
from hotkernels.results.tradeoffs import merit
from impls import Array
from impls.models import DivergenceError

from ...data import Part, first_rows
from ..training import measure
from ..training.problem import Problem
from . import estimators
from .trial import runaway_loss

EPOCHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)
LEAST_EPOCHS = 48
# On a CPU a larger batch saves little, and needs a step near the cliff. Two neighbours are tried:
# the smallest whose epoch is not too many updates for MLPClassifier, and the next.
BATCH_SIZES = ((8, 32), (16, 64), (32, 128))
MOST_UPDATES = 400
FIRST_STEP = 2**-7  # for each row of a batch
LEAST_STEP, MOST_STEP = 2**-14, 8
USUAL_RUNS, USUAL_EPOCHS = 12, 128  # to share out the budget
FOLDS, MOST_SEEDS = 4, 8
EPOCH_OVERHEAD = 2e-5  # nominal seconds
NEGLIGIBLE = 1.5e-3  # about what any fit takes: among recipes as cheap as this, the best wins
# In standard errors: what a recipe may give up to be cheaper, and at twice its step.
SLACK, DOUBLED_SLACK = 0.3, 2


class Point(NamedTuple):
    """On the validation rows, averaged over the folds. More merit and less loss are better."""

    merit: float
    loss: float
    merit_error: float
    loss_error: float


DIVERGED = Point(-math.inf, math.inf, 0, 0)


class Candidate(NamedTuple):
    """`held` is the worst while its epochs double. `safe` says that twice its step does well."""

    recipe: Recipe
    held: Point
    safe: bool


class RecipeSearch:
    def __init__(self, problem: Problem, budget: float) -> None:
        self.problem, self.runaway = problem, runaway_loss(len(problem.task.groups))
        affordable = budget / USUAL_RUNS / self.cost(Recipe(batch_size=32, step=1, epochs=1))
        self.seeds = range(int(np.clip(affordable // USUAL_EPOCHS, 1, MOST_SEEDS)))
        self.folds = _folds(problem, len(self.seeds))
        most = max(LEAST_EPOCHS, affordable / len(self.seeds))
        self.epochs = np.array([count for count in EPOCHS if count <= most])
        self.offered = self.epochs[2 * self.epochs <= self.epochs[-1]]  # seen to double
        # By batch size and step, a Point for each of `epochs`.
        self.curves: dict[tuple[int | None, float], Array] = {}

    def cost(self, recipe: Recipe) -> float:
        rows, size = self.problem.rows, recipe.batch_size or self.problem.rows
        return recipe.epochs * (self.problem.cost(size) * rows / size + EPOCH_OVERHEAD)

    def ranked(self, progress: Callable[[str], None]) -> list[Recipe]:
        """The recipes that are good enough, cheapest first, and then the others, best first."""
        rows = self.problem.rows
        sizes = next((s for s in BATCH_SIZES if rows <= MOST_UPDATES * s[0]), BATCH_SIZES[-1])
        for size in (*(size for size in sizes if 2 * size <= rows), None):
            progress(f"recipe: trying steps for {f'batch size {size}' if size else 'GD'}")
            self._explore(size)
        candidates = [each for key in self.curves for each in self._candidates(*key)]
        candidates = [each for each in candidates if each.safe] or candidates
        # A count of right rows is coarse and lucky, so the loss has an equal say.
        _, _, merit_error, loss_error = min((c.held for c in candidates), key=lambda p: p.loss)

        def shortfall(each: Candidate) -> float:
            """In standard errors."""
            held = each.held
            return (held.loss / (loss_error or 1) - held.merit / (merit_error or 1)) / 2

        enough = min(map(shortfall, candidates)) + SLACK

        def rank(each: Candidate) -> tuple[float, float]:
            cost = max(self.cost(each.recipe), NEGLIGIBLE)
            return cost if shortfall(each) <= enough else math.inf, shortfall(each)

        return [each.recipe for each in sorted(candidates, key=rank)]

    def _explore(self, size: int | None) -> None:
        """Steps a factor of 2 apart: up until one is clearly worse, and down while that helps."""
        first = min(FIRST_STEP * (size or math.inf), 1 / 2)
        step, best = first, self._try(size, first)
        least = best.loss
        while step < MOST_STEP and best.loss < math.inf:
            found = self._try(size, step := 2 * step)
            if found.loss > best.loss + DOUBLED_SLACK * best.loss_error:
                break
            best = min(best, found, key=lambda point: point.loss)
        step = first
        while step > LEAST_STEP:
            loss = self._try(size, step := step / 2).loss
            if least <= loss and least < math.inf:
                break
            least = loss

    def _try(self, size: int | None, step: float) -> Point:
        """The best that the step holds for any number of epochs."""
        curve = np.mean([self._run(size, step, seed) for seed in self.seeds], axis=0)
        curve[:, 2:] /= math.sqrt(len(self.folds))
        self.curves[size, step] = curve
        return min((each.held for each in self._candidates(size, step)), key=lambda p: p.loss)

    def _run(self, size: int | None, step: float, seed: int) -> list[Point]:
        problem, (train, (X, y)) = self.problem, self.folds[seed % len(self.folds)]
        # Both libraries take a full step on an epoch's last batch, however short. The user's number
        # of rows may leave it a single one, so a recipe is tuned for that.
        rows = first_rows(train.y, len(train.y) - (len(train.y) - 1) % (size or 1))
        recipe = Recipe(batch_size=size, step=step, epochs=self.epochs[-1])
        model = estimators.ours(problem.design, recipe).set_params(random_state=seed)
        curve, stops = [], set(self.epochs.tolist())
        with suppress(DivergenceError), warnings.catch_warnings(action="ignore"):
            for epoch in model.fit_epochs(train.X[rows], train.y[rows]):
                if epoch in stops:
                    logits = problem.logits((model.coefs_, model.intercepts_), X)
                    if not np.isfinite(logits).all():
                        break
                    terms = measure.terms(problem.metric, logits, y)
                    losses = measure.terms("log-loss", logits, y)
                    errors = measure.error(terms, y), measure.error(losses, y)
                    curve.append(Point(merit(problem.metric, terms.mean()), losses.mean(), *errors))
        return curve + [DIVERGED] * (len(stops) - len(curve))

    def _candidates(self, size: int | None, step: float) -> list[Candidate]:
        found = []
        for epochs in self.offered:
            held = self._worst(size, step, epochs, 2 * epochs)
            doubled = self._worst(size, 2 * step, epochs / 2, epochs)
            close = doubled.loss <= held.loss + DOUBLED_SLACK * held.loss_error
            # A run can blow up and come back, to weights that are huge and a matter of luck.
            safe = close and self._worst(size, 2 * step, 0, epochs).loss < self.runaway
            found.append(Candidate(Recipe(batch_size=size, step=step, epochs=epochs), held, safe))
        return found

    def _worst(self, size: int | None, step: float, first: float, last: float) -> Point:
        """Between two numbers of epochs. A step that was not tried counts as diverged."""
        if (size, step) not in self.curves:
            return DIVERGED
        points = self.curves[size, step][(first <= self.epochs) & (self.epochs <= last)]
        return Point(points[:, 0].min(), points[:, 1].max(), *points[0, 2:])


def _folds(problem: Problem, count: int) -> list[tuple[Part, Part]]:
    """Few validation rows say little, so where runs are cheap the rows take turns at validating."""
    X, y = map(np.concatenate, zip(problem.train, problem.validation, strict=True))
    if count == 1 or np.bincount(y).min() < FOLDS:
        return [(problem.train, problem.validation)]
    folds = []
    for train, held in StratifiedKFold(FOLDS).split(X, y):
        train = np.random.default_rng(0).permutation(train)
        folds.append((Part(X[train], y[train]), Part(X[held], y[held])))
    return folds[:count]
