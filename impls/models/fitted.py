"""Our models, made from the parameters of fitted scikit-learn estimators."""

import copy
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.utils.validation import check_is_fitted

from impls.contracts import arguments
from impls.contracts.mlp import ACTIVATIONS
from impls.models import checks
from impls.models.classifier import Classifier
from impls.models.gaussian import QDA, NaiveBayes
from impls.models.linear import BinaryLinear, SoftmaxRegression
from impls.models.network import NeuralNetwork

Conversion = tuple[Classifier, dict[str, Any]]


def from_sklearn(estimator: Any, form: str = "numba") -> Classifier:
    """A fitted model that predicts as `estimator` does, from a copy of its parameters."""
    checks.kernels(form)
    kind = next((kind for kind in _CONVERTERS if isinstance(estimator, kind)), None)
    if kind is None:
        known = ", ".join(kind.__name__ for kind in _CONVERTERS)
        raise TypeError(f"estimator must be one of {known}, not {type(estimator).__name__}")
    check_is_fitted(estimator)
    model, learned = _CONVERTERS[kind](estimator)
    common = ("classes_", "n_features_in_", "feature_names_in_")
    learned |= {name: value for name, value in vars(estimator).items() if name in common}
    model.__dict__.update(copy.deepcopy(learned), form=form)
    return model


def _linear(fitted: LogisticRegression) -> Conversion:
    model = BinaryLinear() if len(fitted.classes_) == 2 else SoftmaxRegression()
    coef = fitted.coef_.toarray() if issparse(fitted.coef_) else fitted.coef_
    return model, {"coef_": coef, "intercept_": fitted.intercept_}


def _naive_bayes(fitted: GaussianNB) -> Conversion:
    learned = {"means_": fitted.theta_, "variances_": fitted.var_, "priors_": fitted.class_prior_}
    return NaiveBayes(smoothing=fitted.var_smoothing), learned


def _qda(fitted: QuadraticDiscriminantAnalysis) -> Conversion:
    # Every solver leaves these eigenpairs, regularization included; `covariance_` is optional.
    axes, variances = np.array(fitted.rotations_, float), np.array(fitted.scalings_, float)
    covariances = axes * variances[:, None, :] @ axes.mT
    return QDA(), {"means_": fitted.means_, "covariances_": covariances, "priors_": fitted.priors_}


def _network(fitted: MLPClassifier) -> Conversion:
    activation = arguments.choice("activation", fitted.activation, ACTIVATIONS)
    if fitted.out_activation_ == "logistic" and fitted.n_outputs_ > 1:
        raise ValueError("estimator must give one label per row, but it is multilabel")
    hidden = tuple(len(b) for b in fitted.intercepts_[:-1])
    learned = {"coefs_": fitted.coefs_, "intercepts_": fitted.intercepts_}
    return NeuralNetwork(hidden, activation=activation), learned


_CONVERTERS = {
    LogisticRegression: _linear,
    GaussianNB: _naive_bayes,
    QuadraticDiscriminantAnalysis: _qda,
    MLPClassifier: _network,
}
