"""How should this network be trained on this data? A whole recipe, and its trial."""

from dataclasses import replace
from typing import Any

import numpy as np

from hotkernels.results import write_atomically
from hotkernels.results.advice import Advice, Name, Recipe

from .. import data
from . import StudyOptions
from .recipe import code, estimators, trial
from .recipe.search import RecipeSearch
from .recipe.trial import Trained
from .training import measure
from .training.problem import Network
from .training.races import design_for, effort_for, splits_for

FILE = "advice.py"
SEEDS = 5
MOST_RECIPES = 4  # if one diverges in its trial, the next in rank gets its turn
ADAM_EPOCHS, ADAM_BATCH = 200, 200


def run(options: StudyOptions) -> dict[str, Any]:
    advice = advise(options)
    if options.folder:
        (options.folder / FILE).unlink(missing_ok=True)  # an earlier run's is not this one's
        if advice.code:
            write_atomically(options.folder / FILE, _script(advice, advice.code, options))
    return advice.model_dump(mode="json")


def advise(options: StudyOptions) -> Advice:
    effort, whole = effort_for(options), splits_for(options)
    splits = data.split(whole.dataset, train_rows=effort.train_rows) if effort.train_rows else whole
    design = replace(design_for(options), halve_digits=False)  # users have the labels as they are
    network = Network(splits, replace(effort, train_rows=None, validation_rows=10_000), design)
    search = RecipeSearch(network, effort.recipe_budget)

    def runs(estimator: Any, epochs: int = 0, batch_size: int | None = None) -> list[Trained]:
        """On every seed; for MLPClassifier, whose `epochs` are slow, on as many as are cheap."""
        size = min(batch_size or network.rows, network.rows)
        cost = epochs * -(-network.rows // size) * network.cost(size, "sklearn")
        count = int(np.clip(effort.recipe_budget / 2 // cost, 1, SEEDS)) if epochs else SEEDS
        return [trial.train(estimator, splits, design.metric, s) for s in trial.fresh_seeds(count)]

    def in_both(recipe: Recipe) -> dict[Name, list[Trained]]:
        return {
            "recipe": runs(estimators.ours(design, recipe)),
            "twin": runs(estimators.twin(design, recipe), recipe.epochs, recipe.batch_size),
        }

    for recipe in search.ranked(options.progress)[:MOST_RECIPES]:
        options.progress("recipe: full runs on fresh seeds, also at twice the step")
        found = in_both(recipe)
        doubled = in_both(recipe.model_copy(update={"step": 2 * recipe.step}))
        every_run = (run for each in (*found.values(), *doubled.values()) for run in each)
        if stable := not any(run.fit.diverged for run in every_run):
            break

    options.progress("recipe: our defaults and MLPClassifier's, for comparison")
    adam = estimators.adam(design, options.activation)
    found |= {"ours": runs(estimators.ours(design)), "adam": runs(adam, ADAM_EPOCHS, ADAM_BATCH)}
    y = splits.test.y
    guess = measure.terms(design.metric, measure.guess(y), y)
    gain = np.mean([run.terms for run in found["recipe"]], axis=0) - guess
    models = (make(design, recipe) for make in (estimators.ours, estimators.twin))
    seeded = [model.set_params(random_state=trial.FIRST_SEED) for model in models]
    understood = {"available_rows": len(whole.train.y), "notes": whole.notes}
    return Advice(
        task=network.task.model_copy(update=understood),
        recipe=recipe,
        tried=len(search.curves) * len(search.seeds),
        capped=recipe.epochs == search.offered[-1],
        contenders={
            name: trial.contender(each, found["recipe"], doubled.get(name, ()), y, design.metric)
            for name, each in found.items()
        },
        adam_activation=adam.activation,
        guess=guess.mean(),
        guess_error=max(measure.error(gain, y), measure.least_error(design.metric, y)),
        code=code.pipelines(splits.prepare, *seeded) if stable else None,
    )


def _script(advice: Advice, pipelines: str, options: StudyOptions) -> str:
    trials = {"model": advice.contenders["recipe"], "sklearn_model": advice.contenders["twin"]}
    rows = effort_for(options).train_rows
    return code.script(pipelines, options, rows, advice.task.metric, trials)
