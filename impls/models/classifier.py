"""What every classifier shares: labels of any kind, and everything that follows from logits."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from impls import Array
from impls.models import checks, inputs, metrics


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass writes `fit` and `_logits`, and keeps what it learns in `_LEARNED` attributes."""

    _LEARNED: tuple[str, ...]
    _SATURATES = False  # whether an infinite feature can give finite logits
    form: str

    @abstractmethod
    def _logits(self, X: Array) -> Array: ...

    def logits(self, X: ArrayLike) -> Array:
        """The (N, outputs) scores. One column is the log odds of `classes_[1]`."""
        if not self.__sklearn_is_fitted__():  # the check itself is slower than a small kernel
            check_is_fitted(self)
        data = inputs.for_prediction(self, X)
        if self._SATURATES:
            checks.require_finite("X", data)
        logits = self._logits(data)
        if not checks.surely_finite(logits):  # so good data is read only once
            checks.require_finite("X", data)
            if not (decided := np.isfinite(logits.max(axis=1))).all():
                raise ValueError(f"X[{decided.argmin()}] is too large: its scores overflow")
        return logits

    def predict(self, X: ArrayLike) -> Array:
        logits = self.logits(X)
        if logits.shape[1] == 1:
            return self.classes_.take(logits[:, 0] > 0)
        return self.classes_.take(checks.class_steps(self.form).best_classes(logits))

    def predict_proba(self, X: ArrayLike) -> Array:
        """The (N, C) probabilities, in the order of `classes_`."""
        return checks.class_steps(self.form).probabilities(self.logits(X))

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
        """X in any layout, and y as 0..C-1. Forgets any earlier fit."""
        self._forget()
        data, self.classes_, numbers = inputs.for_fit(self, X, y)
        if len(self.classes_) < 2:
            only = self.classes_.item(0)
            raise ValueError(f"y must hold two classes or more, not one class: {only!r}")
        return data, numbers

    def _forget(self) -> None:
        for name in self._LEARNED:
            self.__dict__.pop(name, None)
