"""What every classifier shares: labels of any kind, and everything that follows from logits."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from impls import Array
from impls.models import checks, metrics

_FEATURES: dict[str, Any] = {
    "dtype": (np.float64, np.float32),
    "order": "C",
    "ensure_all_finite": False,  # ours names the position
}


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass writes `fit` and `_logits`, and keeps what it learns in `_LEARNED` attributes."""

    _LEARNED: tuple[str, ...]
    form: str

    @abstractmethod
    def _logits(self, X: Array) -> Array: ...

    def logits(self, X: ArrayLike) -> Array:
        """The (N, outputs) scores. One column is the log odds of `classes_[1]`."""
        check_is_fitted(self)
        data = validate_data(self, checks.masked_as_nan(X), reset=False, **_FEATURES)
        checks.require_finite("X", data)
        logits = self._logits(data)
        decided = np.isfinite(logits.max(axis=1))
        if not decided.all():
            raise ValueError(f"X[{decided.argmin()}] is too large: its scores overflow")
        return logits

    def predict(self, X: ArrayLike) -> Array:
        chosen = metrics.predictions(self.logits(X))
        return self.classes_[chosen]

    def predict_proba(self, X: ArrayLike) -> Array:
        """The (N, C) probabilities, in the order of `classes_`."""
        with np.errstate(under="ignore"):
            return np.exp(metrics.log_probabilities(self.logits(X)))

    def cross_entropy(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean of −ln p(label), from the logits, so that no probability is clipped."""
        logits, labels = self.logits(X), column_or_1d(y)
        numbers = pd.Index(self.classes_, dtype=object).get_indexer(labels.astype(object))
        if (numbers < 0).any():
            at = numbers.argmin()
            raise ValueError(f"y[{at}] is {labels.item(at)!r}, which is not one of classes_")
        return metrics.cross_entropy(logits, numbers)

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in self._LEARNED)

    def _begin_fit(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """X, and y as 0..C-1, fit for the unchecked kernels. Forgets any earlier fit."""
        self._forget()
        checks.require_labels(y)
        data, labels = validate_data(self, checks.masked_as_nan(X), y, **_FEATURES)
        checks.require_finite("X", data)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y must hold two classes or more, not one class: {labels.item(0)!r}")
        return data, numbers.astype(np.int64)

    def _forget(self) -> None:
        for name in self._LEARNED:
            self.__dict__.pop(name, None)
