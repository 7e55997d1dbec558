"""The 784-100-100-1 tanh network on two digits, by GD and by mini-batch SGD."""

import numpy as np

from hotkernels.results.showcase import Deep, Training
from impls import Layers
from impls.models import NeuralNetwork
from impls.models.start import initial_layers

from . import recipes, sets
from .effort import Effort
from .scoring import compare, fit, score, trained
from .twins import network_twin


def measure(effort: Effort) -> Deep:
    task, epochs = sets.two_digits(), effort.deep_epochs
    gd, sgd = (recipes.digit_network(batch, epochs, shuffle=False) for batch in (None, 10))
    widths = [task.train.X.shape[1], *gd.hidden, 1]
    start = initial_layers(widths, np.random.default_rng(0), task.train.X.dtype)
    return Deep(
        widths=widths,
        step=recipes.DIGIT_STEP,
        gd=_training(task, f"{epochs} GD steps", gd, start),
        sgd=_training(task, f"{epochs} epochs at batch {sgd.batch_size}", sgd, start),
    )


def _training(
    task: sets.Task, method: str, model: NeuralNetwork, start: tuple[Layers, Layers]
) -> Training:
    ours = [score(model, task) for _ in model.fit_epochs(*task.train, start)]
    twin = network_twin(model, task.train, start).set_params(max_iter=1)
    theirs = [score(twin, task)]
    theirs += [score(fit(twin, *task.train), task) for _ in range(model.epochs)]
    twin = network_twin(model, task.train, start)
    timed = trained(model, task, *task.train, start)
    return Training(
        ours=ours, theirs=theirs, result=compare(task, method, timed, twin, trained(twin, task))
    )
