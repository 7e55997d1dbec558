"""Least squares on trigonometric features of one variable."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import KFold
from sklearn.utils.validation import check_is_fitted

from impls import Array
from impls.contracts import arguments
from impls.contracts.trig import LARGEST_K
from impls.models import checks


class _Series(RegressorMixin, BaseEstimator):
    form: str
    weights_: Array

    def predict(self, x: ArrayLike) -> Array:
        check_is_fitted(self)
        return self._features(_vector("x", x), len(self.weights_) // 2) @ self.weights_

    def mean_squared_error(self, x: ArrayLike, y: ArrayLike) -> float:
        x, y = _points(x, y)
        return float(np.mean((self.predict(x) - y) ** 2))

    def _features(self, x: Array, k: int) -> Array:
        return checks.kernels(self.form).trig_features.unchecked(x, k)


class TrigRegression(_Series):
    """y ≈ weights_ · [1, sin x, …, sin kx, cos x, …, cos kx]."""

    def __init__(self, k: int = 3, *, form: str = "numba") -> None:
        self.k = k
        self.form = form

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        k = arguments.whole_number("k", self.k, least=0, most=LARGEST_K)
        x, y = _points(x, y)
        self.weights_ = np.linalg.lstsq(self._features(x, k), y)[0]
        return self


class TrigRegressionCV(_Series):
    """Chooses `k_` in 0..max_k by the mean validation error over consecutive folds, then refits."""

    def __init__(self, max_k: int = 12, *, folds: int = 5, form: str = "numba") -> None:
        self.max_k = max_k
        self.folds = folds
        self.form = form

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        max_k = arguments.whole_number("max_k", self.max_k, least=0, most=LARGEST_K)
        x, y = _points(x, y)
        folds = list(KFold(arguments.whole_number("folds", self.folds, least=2)).split(x))
        errors = np.empty((max_k + 1, len(folds), 2))
        for k in range(max_k + 1):
            features = self._features(x, k)
            for fold, (train, validation) in enumerate(folds):
                squares = (features @ np.linalg.lstsq(features[train], y[train])[0] - y) ** 2
                errors[k, fold] = squares[train].mean(), squares[validation].mean()
        self.train_errors_, self.validation_errors_ = errors.mean(axis=1).T
        self.k_ = int(self.validation_errors_.argmin())
        self.weights_ = np.linalg.lstsq(self._features(x, self.k_), y)[0]
        return self


def _vector(name: str, value: ArrayLike) -> Array:
    """Always float64: these features are too nearly dependent for float32."""
    array = arguments.numeric(name, checks.masked_as_nan(value))
    if array.shape[1:] not in ((), (1,)) or array.ndim == 0 or len(array) == 0:
        raise ValueError(f"{name} must have shape (N,) or (N, 1) with N ≥ 1, not {array.shape}")
    checks.require_finite(name, array)
    return array.astype(np.float64).ravel()


def _points(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    x, y = _vector("x", x), _vector("y", y)
    if len(y) != len(x):
        raise ValueError(f"y must have shape (N,) = ({len(x)},), one target per x, not {y.shape}")
    return x, y
