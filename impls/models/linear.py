"""Linear classifiers, trained from zero weights."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from impls import Array
from impls.contracts import arguments
from impls.contracts.linear import LOSSES
from impls.models import checks
from impls.models.descent import DescentClassifier
from impls.models.standardize import Unchanged


class _Linear(DescentClassifier):
    _LEARNED = ("coef_", "intercept_")
    _MOST_STEP = 0.5
    coef_: Array  # (outputs, D)
    intercept_: Array  # (outputs,)

    def _keep(self, features: Unchanged, W: Array, b: Array) -> None:
        raw, self.intercept_ = features.to_raw(W.T, b)
        self.coef_ = np.ascontiguousarray(raw.T)
        self._require_finite(self.coef_, self.intercept_)

    def _logits(self, X: Array) -> Array:
        return checks.kernels(self.form).mlp_forward(X, [self.coef_.T], [self.intercept_])


class BinaryLinear(_Linear):
    """Two classes, by full-batch gradient descent on the "logistic" or "perceptron" loss."""

    def __init__(
        self,
        loss: str = "logistic",
        *,
        step: float | None = None,
        updates: int = 1000,
        form: str = "numba",
    ) -> None:
        self.loss = loss
        self.step = step
        self.updates = updates
        self.form = form

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        gradient = checks.kernels(self.form).binary_gradient.unchecked
        loss = arguments.choice("loss", self.loss, LOSSES)
        updates = arguments.whole_number("updates", self.updates, least=0)
        X, y = self._begin_fit(X, y)
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y has {len(self.classes_)} classes: "
                "use SoftmaxRegression"
            )
        features = self._features(X)
        w, b = np.zeros(X.shape[1], X.dtype), 0.0
        with np.errstate(all="ignore"):
            for _ in range(updates):
                dw, db = gradient(features.X, y, w, b, loss)
                w -= features.step * dw
                b -= features.step * float(db)
            self._keep(features, w[None], np.array([b], X.dtype))
        if loss == "logistic":  # the perceptron's step only scales its weights
            self._check_loss(X, y)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class SoftmaxRegression(_Linear):
    """Any number of classes. Each update uses `batch_size` rows drawn with replacement.

    `batch_size=None` is full-batch gradient descent, and 1 is single-sample SGD.
    """

    def __init__(
        self,
        *,
        step: float | None = None,
        updates: int = 1000,
        batch_size: int | None = None,
        random_state: np.random.RandomState | int | None = 0,
        form: str = "numba",
    ) -> None:
        self.step = step
        self.updates = updates
        self.batch_size = batch_size
        self.random_state = random_state
        self.form = form

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        sweep = checks.kernels(self.form).softmax_sgd.unchecked
        updates = arguments.whole_number("updates", self.updates, least=0)
        batch_size = checks.optional_number("batch_size", self.batch_size, least=1)
        rng = checks.seed(self.random_state)
        if not isinstance(rng, np.random.RandomState):
            rng = np.random.RandomState(rng)
        X, y = self._begin_fit(X, y)
        features = self._features(X, batch_size)
        (N, D), C = X.shape, len(self.classes_)
        W, b = np.zeros((C, D), X.dtype), np.zeros(C, X.dtype)
        # About one pass over the data a call: `order` stays small, and Ctrl-C is heard.
        per_sweep = max(N // (batch_size or N), 1)
        every_row = np.arange(N, dtype=np.int64)
        for done in range(0, updates, per_sweep):
            count = min(per_sweep, updates - done)
            order = rng.choice(every_row, count * batch_size) if batch_size else every_row
            W, b = sweep(features.X, y, W, b, order, batch_size or N, features.step)
        self._keep(features, W, b)
        self._check_loss(X, y)
        return self
