"""Which batch size trains the network soonest?"""

import copy
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, Literal

import numpy as np
from sklearn.neural_network import MLPClassifier

from hotkernels.results.tradeoffs import Comparison, Form, Textbook, UntunedRun
from impls import Array

from . import StudyOptions
from .training.problem import FORMS, Network, Parameters, Problem
from .training.race import Race
from .training.races import race_for

TEXTBOOK_STEP = 0.001
TRAINERS: tuple[Form | Literal["sklearn"], ...] = (*FORMS, "sklearn")


def run(options: StudyOptions) -> dict[str, Any]:
    race = race_for(Network, options)
    options.progress("network: one epoch at each batch size, beside MLPClassifier")
    return Comparison(
        task=race.problem.task,
        textbook=one_epoch(race),
        target=race.target,
        methods=race.methods(race.all_sizes(), options.progress),
    ).model_dump(mode="json")


def one_epoch(race: Race) -> Textbook:
    """The textbook way: the same start, order of rows and step for every size and trainer."""
    problem = race.problem
    rows = min(problem.rows, problem.updates_within(3 * race.most_budget, 1, "sklearn"))
    order = np.random.default_rng(0).permutation(problem.rows)[:rows]
    start, runs = problem.start(0), []
    for size in sorted({min(size, rows) for size in race.all_sizes()}):
        for trainer in TRAINERS:
            epoch = (
                _sklearn_epoch(problem, start, order, size)
                if trainer == "sklearn"
                else partial(problem.sweep, trainer, start, order, size, TEXTBOOK_STEP)
            )
            began = perf_counter()
            trained = epoch()
            seconds = perf_counter() - began
            runs.append(
                UntunedRun(
                    trainer=trainer,
                    batch_size=size,
                    updates=-(-rows // size),
                    seconds=seconds,
                    test=problem.score(trained, problem.test),
                )
            )
    return Textbook(step=TEXTBOOK_STEP, rows=rows, runs=runs)


def _sklearn_epoch(
    problem: Problem, start: Parameters, order: Array, batch_size: int
) -> Callable[[], Parameters]:
    """MLPClassifier made ready for the same work as ours: no momentum and no L2 penalty."""
    X, y = problem.train
    model = MLPClassifier(
        problem.design.hidden,
        activation=problem.design.activation,
        solver="sgd",
        alpha=0,
        batch_size=batch_size,
        learning_rate_init=TEXTBOOK_STEP,
        momentum=0,
        nesterovs_momentum=False,
        shuffle=False,
    )
    # It has no weights to replace until it has been fitted once.
    model.partial_fit(X[:batch_size], y[:batch_size], classes=range(len(problem.task.groups)))
    model.coefs_, model.intercepts_ = copy.deepcopy(start)

    def epoch() -> Parameters:
        model.partial_fit(X[order], y[order])
        return model.coefs_, model.intercepts_

    return epoch
