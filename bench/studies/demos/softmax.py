"""Softmax regression by single-sample SGD and by full-batch GD."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from hotkernels.results.showcase import DescentPair, Softmax

from ...data import Part
from . import maps, recipes, sets
from .effort import Effort
from .scoring import compare, trained
from .twins import linear_twin


def measure(effort: Effort) -> Softmax:
    result = Softmax(pairs=[], atlases=[])
    for task, steps in (
        (sets.three_blobs(), effort.updates),
        (sets.five_blobs(), effort.updates),
        (sets.digits(), effort.digit_updates),
    ):
        X, y = task.train
        sgd, gd = recipes.linear_model("SGD", effort.updates), recipes.linear_model("GD", steps)
        rows = np.random.RandomState(sgd.random_state).choice(len(X), sgd.updates)
        drawn = Part(X[rows], y[rows])  # the very rows that our SGD draws
        sgd_twin, gd_twin = linear_twin(drawn, 1, batch_size=1), linear_twin(task.train, steps)
        pair = DescentPair(
            sgd=compare(
                task,
                f"SGD, {sgd.updates} updates",
                trained(sgd, task),
                sgd_twin,
                trained(sgd_twin, task, *drawn),
            ),
            gd=compare(
                task, f"GD, {steps} updates", trained(gd, task), gd_twin, trained(gd_twin, task)
            ),
            solved=trained(LogisticRegression(), task),
        )
        result.pairs.append(pair)
        if X.shape[1] == 2:
            result.atlases.append(maps.atlas(task, {"SGD": sgd, "GD": gd}))
    return result
