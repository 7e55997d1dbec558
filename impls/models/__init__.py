"""Models in scikit-learn's manner, written once on top of the kernels of any form."""

from impls.models.descent import DivergenceError, DivergenceWarning
from impls.models.fitted import from_sklearn
from impls.models.gaussian import QDA, NaiveBayes
from impls.models.linear import BinaryLinear, SoftmaxRegression
from impls.models.network import NeuralNetwork
from impls.models.trig import TrigRegression, TrigRegressionCV

__all__ = [
    "QDA",
    "BinaryLinear",
    "DivergenceError",
    "DivergenceWarning",
    "NaiveBayes",
    "NeuralNetwork",
    "SoftmaxRegression",
    "TrigRegression",
    "TrigRegressionCV",
    "from_sklearn",
]
