"""The perceptron against the logistic loss."""

import numpy as np
from sklearn.linear_model import Perceptron

from hotkernels.results.showcase import Binary, LossPair

from . import maps, recipes, sets
from .effort import Effort
from .scoring import compare, trained
from .twins import linear_twin


def measure(effort: Effort) -> Binary:
    result = Binary(pairs=[], atlases=[])
    for task, updates in (
        (sets.separable(), effort.updates),
        (sets.moons(), effort.updates),
        (sets.binarized(sets.digits()), effort.digit_updates),
    ):
        models = {loss: recipes.linear_model(loss, updates) for loss in ("perceptron", "logistic")}
        rivals = [
            (Perceptron(), "updates after every row and stops by itself"),
            (linear_twin(task.train, updates), ""),
        ]
        rows = {
            loss: compare(task, loss, trained(model, task), rival, trained(rival, task), unlike)
            for (loss, model), (rival, unlike) in zip(models.items(), rivals, strict=True)
        }
        first, second = (model.predict(task.test.X) for model in models.values())
        u, v = (model.coef_[0] / np.linalg.norm(model.coef_) for model in models.values())
        angle = np.degrees(np.arccos(np.clip(u @ v, -1, 1)))
        result.pairs.append(
            LossPair(updates=updates, agreement=np.mean(first == second), angle=angle, **rows)
        )
        if task.train.X.shape[1] == 2:
            result.atlases.append(maps.atlas(task, models))
    return result
