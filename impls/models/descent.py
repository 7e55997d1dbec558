"""What the gradient-descent models share: their step, and how they report divergence."""

import math
import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from impls import Array
from impls.models import checks, metrics
from impls.models.classifier import Classifier
from impls.models.standardize import Standardized, Unchanged

# Noisy SGD that still classifies well can end at a few times the loss of a uniform guess.
RUNAWAY_FACTOR = 10
_ADVICE = "lower `step`, or leave it out to have the features scaled"


class DivergenceError(ArithmeticError):
    """Training overflowed. The model is left unfitted."""


class DivergenceWarning(ConvergenceWarning):
    """Training stayed finite but ended far worse than it began."""


class DescentClassifier(Classifier):
    """With `step=None`, training standardizes the features and chooses a stable step."""

    _MOST_STEP: float
    step: float | None

    def _begin_fit(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """Row-major, as the unchecked kernels take it: one copy serves every update."""
        data, numbers = super()._begin_fit(X, y)
        return np.ascontiguousarray(data), numbers

    def _features(self, X: Array, batch_size: int | None = None) -> Unchanged:
        if self.step is None:
            return Standardized(X, self._MOST_STEP, batch_size)
        return Unchanged(X, checks.positive("step", self.step))

    def _require_finite(self, *arrays: Array) -> None:
        if not all(np.isfinite(array).all() for array in arrays):
            self._forget()
            raise DivergenceError(
                f"training diverged and overflowed at step={self.step}: {_ADVICE}"
            )

    def _check_loss(self, X: Array, y: Array, first_loss: Callable[[], float] = lambda: 0) -> None:
        """These gradients are bounded, so too large a step seldom overflows: the loss shows it."""
        logits = self._logits(X)
        self._require_finite(logits)
        loss, guessing = metrics.cross_entropy(logits, y), math.log(len(self.classes_))
        if loss > RUNAWAY_FACTOR * guessing and loss > first_loss():
            warnings.warn(
                f"training diverged at step={self.step}: the cross entropy rose to {loss:.3g}, "
                f"where guessing has {guessing:.3g}; {_ADVICE}",
                DivergenceWarning,
                stacklevel=3,
            )
