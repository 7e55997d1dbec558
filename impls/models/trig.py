"""Least squares on trigonometric features: a series in each column, summed."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import KFold
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from impls import Array
from impls.contracts import arguments
from impls.contracts.trig import LARGEST_K
from impls.models import checks


class _Series(RegressorMixin, BaseEstimator):
    form: str
    weights_: Array

    def predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        X = self._columns(X, reset=False)
        return self._features(X, len(self.weights_) // (2 * X.shape[1])) @ self.weights_

    def mean_squared_error(self, X: ArrayLike, y: ArrayLike) -> float:
        predicted = self.predict(X)
        return float(np.mean((predicted - _targets(y, len(predicted))) ** 2))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # on a straight line, which is not periodic
        return tags

    def _columns(self, X: Any, reset: bool) -> Array:
        """Always float64: these features are too nearly dependent for float32."""
        X = checks.masked_as_nan(X)
        # A vector is one variable, except to a model that was fitted on several.
        if np.asarray(X).ndim == 1 and (reset or self.n_features_in_ == 1):
            X = np.asarray(X)[:, None]
        data = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        checks.require_finite("X", data[:, 0] if data.shape[1] == 1 else data)
        return data

    def _features(self, X: Array, k: int) -> Array:
        kernel = checks.kernels(self.form).trig_features
        first, *others = (kernel(x, k) for x in X.T)
        return np.hstack([first, *(each[:, 1:] for each in others)]) if others else first


class TrigRegression(_Series):
    """y ≈ weights_ · [1, sin x, …, sin kx, cos x, …, cos kx]."""

    def __init__(self, k: int = 3, *, form: str = "numba") -> None:
        self.k = k
        self.form = form

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        k = arguments.whole_number("k", self.k, least=0, most=LARGEST_K)
        X = self._columns(X, reset=True)
        y = _targets(y, len(X))
        self.weights_ = np.linalg.lstsq(self._features(X, k), y)[0]
        return self


class TrigRegressionCV(_Series):
    """Chooses `k_` in 0..max_k by the mean validation error over consecutive folds, then refits."""

    def __init__(self, max_k: int = 12, *, folds: int = 5, form: str = "numba") -> None:
        self.max_k = max_k
        self.folds = folds
        self.form = form

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        max_k = arguments.whole_number("max_k", self.max_k, least=0, most=LARGEST_K)
        X = self._columns(X, reset=True)
        y = _targets(y, len(X))
        folds = list(KFold(arguments.whole_number("folds", self.folds, least=2)).split(X))
        errors = np.empty((max_k + 1, len(folds), 2))
        for k in range(max_k + 1):
            features = self._features(X, k)
            for fold, (train, validation) in enumerate(folds):
                squares = (features @ np.linalg.lstsq(features[train], y[train])[0] - y) ** 2
                errors[k, fold] = squares[train].mean(), squares[validation].mean()
        self.train_errors_, self.validation_errors_ = errors.mean(axis=1).T
        self.k_ = int(self.validation_errors_.argmin())
        self.weights_ = np.linalg.lstsq(self._features(X, self.k_), y)[0]
        return self


def _targets(y: ArrayLike, N: int) -> Array:
    targets = column_or_1d(checks.masked_as_nan(y), dtype=np.float64, warn=True)
    if len(targets) != N:
        raise ValueError(f"y must have shape (N,) = ({N},), one target per x, not {targets.shape}")
    checks.require_finite("y", targets)
    return targets
