"""Full runs on seeds that the search never saw, made as a user would make them."""

import math
import warnings
from collections.abc import Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from hotkernels.results.advice import Contender, Fit
from hotkernels.results.tradeoffs import Metric
from hotkernels.timing import conditions
from impls import Array
from impls.models import DivergenceError, metrics

from ...data import Splits
from ..training import measure

FIRST_SEED = 100


class Trained(NamedTuple):
    """`terms` are each test row's part in the score."""

    fit: Fit
    terms: Array
    logits: Array


def runaway_loss(classes: int) -> float:
    """Well above the loss of a uniform guess, which is about where training starts."""
    return 1.25 * math.log(classes)


def fresh_seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def train(estimator: Any, splits: Splits, metric: Metric, seed: int) -> Trained:
    model = clone(estimator).set_params(random_state=seed)
    began = perf_counter()
    with warnings.catch_warnings(action="ignore"):
        try:
            model.fit(*splits.train)
        except (DivergenceError, ValueError) as error:
            if isinstance(error, ValueError) and "non-finite" not in str(error):  # MLPClassifier's
                raise
            failed = Fit(seed=seed, score=None, seconds=perf_counter() - began, diverged=True)
            shape = len(splits.test.y), len(splits.classes)
            return Trained(failed, np.zeros(shape[0]), np.zeros(shape))
    seconds = perf_counter() - began
    loss = metrics.cross_entropy(_logits(model, splits.train.X), splits.train.y)
    logits = _logits(model, splits.test.X)
    terms = measure.terms(metric, logits, splits.test.y)
    diverged = not loss < runaway_loss(len(splits.classes))
    fit = Fit(seed=seed, score=terms.mean(), seconds=seconds, diverged=diverged)
    return Trained(fit, terms, logits)


def contender(
    runs: Sequence[Trained],
    recipe: Sequence[Trained],
    doubled: Sequence[Trained],
    y: Array,
    metric: Metric,
) -> Contender:
    """Errors allow for the test rows and for the seeds. One seed borrows the recipe's spread."""
    own, base = (np.array([run.terms for run in each]) for each in (runs, recipe))
    base_spread = base.mean(axis=1).std(ddof=1)
    spread = own.mean(axis=1).std(ddof=1) if len(own) > 1 else base_spread
    seeds, base_seeds = spread / math.sqrt(len(own)), base_spread / math.sqrt(len(base))
    lead, least = own.mean(axis=0) - base.mean(axis=0), measure.least_error(metric, y)
    return Contender(
        fits=[run.fit for run in runs],
        doubled=[run.fit for run in doubled],
        error=max(math.hypot(measure.error(own.mean(axis=0), y), seeds), least),
        lead_error=max(math.hypot(measure.error(lead, y), seeds, base_seeds), least),
        beats_chance=measure.beats_guessing(np.mean([run.logits for run in runs], axis=0), y),
    )


def score_again(pipeline: Any, splits: Splits, metric: Metric, seeds: Sequence[int]) -> float:
    """The mean test score of a whole pipeline, from the raw rows. advice.py calls this."""
    rows, _, test_rows = splits.rows
    test, scores = splits.dataset.features(test_rows), []
    # Threads change the rounding, which training can amplify.
    with conditions.limited_to(1), warnings.catch_warnings(action="ignore"):
        for seed in seeds:
            model = clone(pipeline)
            model[-1].set_params(random_state=seed)
            model.fit(splits.dataset.features(rows), splits.train.y)
            scores.append(measure.value(metric, _logits(model, test), splits.test.y))
    return float(np.mean(scores))


def _logits(model: Any, X: Any) -> Array:
    """From probabilities, as a user scores both libraries, and clipped as `log_loss` clips."""
    return np.log(np.maximum(model.predict_proba(X), np.finfo(np.float32).eps), dtype=np.float64)
