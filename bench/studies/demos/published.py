"""The accuracies published by USC CSCI 567 that need no outside file, beside ours."""

from collections.abc import Callable
from typing import NamedTuple

from hotkernels.results.showcase import Published

from . import recipes, sets
from .effort import Effort

DECIMALS = 6


class Figure(NamedTuple):
    task: Callable[[], sets.Task]
    method: str
    train: float
    test: float


FIGURES = (
    Figure(sets.separable, "perceptron", 0.994286, 1.0),
    Figure(sets.separable, "logistic", 0.994286, 1.0),
    Figure(sets.moons, "perceptron", 0.82, 0.84),
    Figure(sets.moons, "logistic", 0.857143, 0.866667),
    Figure(sets.three_blobs, "SGD", 0.937143, 0.945),
    Figure(sets.three_blobs, "GD", 0.95, 0.95),
)


def reproduce(figure: Figure, form: str = "numba") -> list[Published]:
    task = figure.task()
    model = recipes.linear_model(figure.method, form=form).fit(*task.train)
    return [
        Published(
            data=task.name,
            method=figure.method,
            split=split,
            published=value,
            decimals=DECIMALS,
            ours=model.score(*part),
        )
        for split, value, part in (
            ("train", figure.train, task.train),
            ("test", figure.test, task.test),
        )
    ]


def measure(effort: Effort) -> list[Published]:
    return [row for figure in FIGURES for row in reproduce(figure)]
