"""The published training recipes, which the demos and the tests share."""

from typing import Any

from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier

from impls.models import BinaryLinear, NeuralNetwork, SoftmaxRegression

from .sets import COURSE_SEED

LINEAR_STEP = 0.5
CLUSTER_STEP = 0.01
DIGIT_STEP = 0.1

CLUSTER_ESTIMATORS = {
    "logistic regression": LogisticRegression,
    "QDA": QuadraticDiscriminantAnalysis,
    "naive Bayes": GaussianNB,
}


def linear_model(method: str, updates: int = 1000, form: str = "numba") -> Any:
    """CSCI 567's "perceptron", "logistic", "SGD" or "GD"."""
    if method in ("perceptron", "logistic"):
        return BinaryLinear(method, step=LINEAR_STEP, updates=updates, form=form)
    return SoftmaxRegression(
        step=LINEAR_STEP,
        updates=updates,
        batch_size={"SGD": 1, "GD": None}[method],
        random_state=COURSE_SEED,
        form=form,
    )


def cluster_network(epochs: int = 1000) -> MLPClassifier:
    """CSC 311's nine logistic units. It keeps scikit-learn's momentum and L2 penalty."""
    return MLPClassifier(
        (9,),
        activation="logistic",
        solver="sgd",
        learning_rate_init=CLUSTER_STEP,
        tol=1e-6,
        max_iter=epochs,
        random_state=0,
    )


def digit_network(batch_size: int | None, epochs: int = 10, **settings: Any) -> NeuralNetwork:
    """CSC 311's 784-100-100-1 tanh network."""
    return NeuralNetwork(
        (100, 100), step=DIGIT_STEP, epochs=epochs, batch_size=batch_size, **settings
    )
