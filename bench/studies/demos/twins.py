"""MLPClassifier set to do just what one of our models does: no momentum, no L2, the same start."""

import copy

import numpy as np
from sklearn.neural_network import MLPClassifier

from impls import Layers
from impls.models import NeuralNetwork

from ...data import Part
from . import recipes


def network_twin(model: NeuralNetwork, data: Part, start: tuple[Layers, Layers]) -> MLPClassifier:
    """Holds `start`, and its `fit` goes on from there, taking the rows in their given order."""
    batch_size = model.batch_size or len(data.X)
    twin = MLPClassifier(
        model.hidden,
        activation=model.activation,
        solver="sgd",
        learning_rate_init=model.step,
        batch_size=batch_size,
        max_iter=model.epochs,
        n_iter_no_change=np.inf,
        momentum=0,
        nesterovs_momentum=False,
        alpha=0,
        shuffle=False,
        random_state=0,
    )
    # It has no argument for a start: one update makes its arrays, which are then replaced.
    twin.partial_fit(data.X[:batch_size], data.y[:batch_size], classes=np.unique(data.y))
    twin.coefs_, twin.intercepts_ = copy.deepcopy(start)
    return twin.set_params(warm_start=True)


def linear_twin(data: Part, epochs: int, batch_size: int | None = None) -> MLPClassifier:
    """With no hidden layer it is logistic or softmax regression, here from zero weights."""
    C = len(np.unique(data.y))
    W = np.zeros((data.X.shape[1], 1 if C == 2 else C), data.X.dtype)
    model = NeuralNetwork((), step=recipes.LINEAR_STEP, epochs=epochs, batch_size=batch_size)
    return network_twin(model, data, ([W], [np.zeros_like(W[0])]))
