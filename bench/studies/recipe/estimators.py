"""A recipe, and the defaults that it is measured against, as unfitted estimators."""

from sklearn.neural_network import MLPClassifier

from hotkernels.results.advice import Recipe
from impls.models import NeuralNetwork

from ..training.problem import Design

# MLPClassifier's way to say "all rows": it clips this, with a warning.
WHOLE_SET = 10**9


def ours(design: Design, recipe: Recipe | None = None) -> NeuralNetwork:
    settings = recipe.model_dump() if recipe else {}
    return NeuralNetwork(design.hidden, activation=design.activation, **settings)


def twin(design: Design, recipe: Recipe) -> MLPClassifier:
    """Its defaults would add momentum, which multiplies the step by 10, and stop early."""
    return MLPClassifier(
        design.hidden,
        activation=design.activation,
        solver="sgd",
        batch_size=recipe.batch_size or WHOLE_SET,
        learning_rate_init=recipe.step,
        momentum=0,
        alpha=0,
        max_iter=recipe.epochs,
        n_iter_no_change=recipe.epochs,
    )


def adam(design: Design, activation: str | None) -> MLPClassifier:
    """The same widths. It keeps its own units, ReLU, unless the user named an activation."""
    model = MLPClassifier(design.hidden)
    return model.set_params(activation=activation) if activation else model
