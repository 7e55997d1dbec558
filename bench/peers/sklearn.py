"""scikit-learn's public API, where it does the same job. It offers no bare gradients.

Each function sets an estimator up, off the clock, and returns the call to time.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sklearn
from scipy.linalg import get_lapack_funcs
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier, MLPRegressor

from hotkernels.kernel import Arguments
from hotkernels.runner import Call, Unsupported
from impls import Array, Layers

LABEL = "scikit-learn"
ROLE = "library"

context = partial(sklearn.config_context, assume_finite=True, skip_parameter_validation=True)


def prepare(function: Callable[..., Call], arguments: Arguments) -> Call:
    if np.isnan(arguments[0]).any():
        raise Unsupported("it refuses NaN")
    return function(*arguments)


def nb_log_likelihood(X: Array, means: Array, variances: Array) -> Call:
    model = GaussianNB()
    model.classes_, model.class_prior_ = np.arange(len(means)), np.ones(len(means), X.dtype)
    model.theta_, model.var_ = means, variances
    return lambda: model.predict_joint_log_proba(X)


def qda_log_likelihood(X: Array, means: Array, covariances: Array) -> Call:
    if len(means) == 2:
        raise Unsupported("for two classes it gives only their difference")
    model = QuadraticDiscriminantAnalysis()
    model.classes_, model.means_ = np.arange(len(means)), means
    model.priors_ = np.ones(len(means), X.dtype)
    invert = get_lapack_funcs("trtri", (X,))

    def call() -> Array:  # like every column, it starts from the covariances
        factors = np.linalg.cholesky(covariances)
        model.rotations_ = [invert(L.T)[0] * L.diagonal() for L in factors]
        model.scalings_ = [L.diagonal() ** 2 for L in factors]
        return model.decision_function(X) - X.shape[1] * math.log(2 * math.pi) / 2

    return call


def mlp_forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Call:
    model = MLPRegressor(activation=activation)  # a regressor's outputs are the logits
    model.coefs_, model.intercepts_ = weights, biases
    model.n_layers_, model.out_activation_ = len(weights) + 1, "identity"
    return lambda: model.predict(X).reshape(len(X), -1)


def mlp_sgd(
    X: Array,
    y: Array,
    weights: Layers,
    biases: Layers,
    order: Array,
    batch_size: int,
    step: float,
    activation: str,
) -> Call:
    *hidden, outputs = map(len, biases)
    if outputs == 2:
        raise Unsupported("for two classes it uses one output")
    model = MLPClassifier(
        hidden, activation, solver="sgd", alpha=0, momentum=0, nesterovs_momentum=False
    )
    model.set_params(learning_rate_init=step, batch_size=1, shuffle=False, random_state=0)
    model.partial_fit(X[:1], y[:1], classes=np.arange(max(outputs, 2)))
    model.set_params(batch_size=min(batch_size, len(order)))
    rows, labels = X[order], y[order]

    def call() -> tuple[Layers, Layers]:
        model.coefs_, model.intercepts_ = [W.copy() for W in weights], [b.copy() for b in biases]
        model.partial_fit(rows, labels)
        return model.coefs_, model.intercepts_

    return call


def softmax_sgd(X: Array, y: Array, W: Array, b: Array, *schedule: Any) -> Call:
    order, batch_size, step = schedule
    no_hidden_layer = mlp_sgd(X, y, [W.T], [b], order, batch_size, step, "identity")

    def call() -> tuple[Array, Array]:
        weights, biases = no_hidden_layer()
        return weights[0].T, biases[0]

    return call
