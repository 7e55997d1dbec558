"""Can SGD reach GD's accuracy in less time? For softmax regression and for the network."""

from typing import Any

from hotkernels.results.tradeoffs import Comparison, SgdVsGd, Textbook, UntunedRun

from . import StudyOptions
from .training.attempt import uninterrupted
from .training.problem import Network, Problem, Softmax
from .training.race import Race
from .training.races import race_for

TEXTBOOK_STEPS: dict[type[Problem], float] = {Softmax: 0.5, Network: 0.1}
TEXTBOOK_UPDATES = 100


def run(options: StudyOptions) -> dict[str, Any]:
    comparisons = []
    for model, step in TEXTBOOK_STEPS.items():
        if options.advising and model is not Network:
            continue
        race = race_for(model, options)
        comparisons.append(
            Comparison(
                task=race.problem.task,
                textbook=same_updates(race, step),
                target=race.target,
                methods=race.methods(race.main_sizes, options.progress),
            )
        )
    return SgdVsGd(comparisons=comparisons).model_dump(mode="json")


def same_updates(race: Race, step: float) -> Textbook:
    """The textbook way: one step, and as many updates for SGD as for GD."""
    problem = race.problem
    updates = min(TEXTBOOK_UPDATES, problem.updates_within(race.most_budget, problem.rows))
    runs = [
        uninterrupted(problem, size, step, 0, "vectorized", updates) for size in race.main_sizes
    ]
    results = [
        UntunedRun(
            trainer=done.form,
            batch_size=done.batch_size,
            updates=updates,
            seconds=done.seconds,
            test=problem.score(done.parameters, problem.test),
        )
        for done in runs
    ]
    return Textbook(step=step, rows=problem.rows, runs=results)
