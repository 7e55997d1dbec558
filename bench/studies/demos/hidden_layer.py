"""One logistic hidden layer on the three clusters: what width, training time and seed change."""

import copy
from typing import Any

import numpy as np

from hotkernels.results.showcase import Comparison, HiddenLayer, Series
from impls.models import NeuralNetwork, from_sklearn
from impls.models.start import initial_layers

from . import maps, recipes, sets
from .effort import Effort
from .scoring import compare, fit, score, trained
from .twins import network_twin

# An epoch of plain SGD then goes as far as one of MLPClassifier's, at batch 200 and momentum 0.9.
BATCH_SIZE = 20


def measure(effort: Effort) -> HiddenLayer:
    task, epochs = sets.three_clusters(), effort.epochs
    by_units = {
        f"{units} unit{'s' * (units > 1)}": _network(units, epochs).fit(*task.train)
        for units in (1, 2, 9)
    }
    growing = _network(7, epochs)
    by_epochs = {
        f"{epoch} epochs": copy.deepcopy(growing)
        for epoch in growing.fit_epochs(*task.train)
        if epoch >= 4 and epoch.bit_count() == 1
    }
    by_seed = {
        f"seed {seed}": _network(5, epochs, random_state=seed).fit(*task.train)
        for seed in range(1, 10)
    }
    course = fit(recipes.cluster_network(min(epochs, 1000)), *task.train)
    return HiddenLayer(
        step=recipes.CLUSTER_STEP,
        batch_size=BATCH_SIZE,
        by_units=_series(task, f"Hidden units, after {epochs} epochs", by_units),
        by_epochs=_series(task, "7 units as training goes on", by_epochs),
        by_seed=_series(task, f"5 units from nine seeds, after {epochs} epochs", by_seed),
        course=compare(
            task, f"9 units, {course.n_iter_} epochs", score(from_sklearn(course), task), course
        ),
        race=_race(task, epochs // 32),
    )


def _network(units: int, epochs: int, **settings: Any) -> NeuralNetwork:
    return NeuralNetwork(
        (units,),
        activation="logistic",
        step=recipes.CLUSTER_STEP,
        epochs=epochs,
        batch_size=BATCH_SIZE,
        **settings,
    )


def _series(task: sets.Task, title: str, models: dict[str, Any]) -> Series:
    rows = [
        compare(
            task,
            name,
            score(model, task),
            network_twin(model, task.train, (model.coefs_, model.intercepts_)),
        )
        for name, model in models.items()
    ]
    return Series(title=title, rows=rows, atlas=maps.atlas(task, models))


def _race(task: sets.Task, epochs: int) -> Comparison:
    model = _network(9, epochs, shuffle=False)
    start = initial_layers((2, 9, 3), np.random.default_rng(0), np.float64)
    twin = network_twin(model, task.train, start)
    ours = trained(model, task, *task.train, start)
    return compare(task, f"9 units, {epochs} epochs", ours, twin, trained(twin, task))
