"""Classifiers with one Gaussian per class, which predict by Bayes' rule in log space."""

from abc import abstractmethod
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from impls import Array
from impls.models import checks
from impls.models.classifier import Classifier

NEAR = 5  # standard deviations


class _Moments(NamedTuple):
    """`overall` is each feature's variance over all rows: exactly 0 for a constant one."""

    priors: Array
    means: Array
    variances: Array
    overall: Array


class _Gaussian(Classifier):
    _LEARNED = ("means_", "priors_")

    def __init__(self, *, smoothing: float = 1e-9, form: str = "numba") -> None:
        self.smoothing = smoothing
        self.form = form

    @abstractmethod
    def _fit_spreads(self, X: Array, y: Array, moments: _Moments, smoothing: float) -> None: ...

    @abstractmethod
    def _log_likelihood(self, X: Array) -> Array: ...

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        checks.kernels(self.form)
        smoothing = checks.positive("smoothing", self.smoothing, or_zero=True)
        X, y = self._begin_fit(X, y)
        X = X.astype(np.float64, copy=False)  # float32 would round the smoothing away
        moments = self._moments(X, y)
        self.means_, self.priors_ = moments.means, moments.priors
        self._fit_spreads(X, y, moments, smoothing)
        try:
            self._log_likelihood(X[:0])
        except ValueError as error:
            self._forget()
            raise ValueError(f"smoothing={smoothing} leaves a class unusable: {error}") from error
        return self

    def _moments(self, X: Array, y: Array) -> _Moments:
        """Summed about a row of each class. If that is far out, the squares would cancel."""
        class_sums, counts = checks.class_steps(self.form).class_sums, np.bincount(y)[:, None]
        members = np.empty(len(counts), np.int64)
        members[y] = np.arange(len(y))
        priors, means = counts[:, 0] / len(y), X[members]
        for _ in range(2):
            shifts, squares = (sums / counts for sums in class_sums(X, y, means))
            means, variances = means + shifts, np.maximum(squares - shifts**2, 0)
            if (shifts**2 <= NEAR**2 * variances).all():
                break
        offsets = means - means[0]
        return _Moments(
            priors, means, variances, priors @ (variances + (offsets - priors @ offsets) ** 2)
        )

    def _logits(self, X: Array) -> Array:
        logits = self._log_likelihood(X)
        with np.errstate(divide="ignore", invalid="ignore"):  # a prior of 0 rules its class out
            return logits + np.log(self.priors_)


class NaiveBayes(_Gaussian):
    """Independent features. As in `GaussianNB`, `smoothing` × the largest variance is added."""

    def _fit_spreads(self, X: Array, y: Array, moments: _Moments, smoothing: float) -> None:
        self.variances_ = moments.variances + smoothing * (moments.overall.max() or 1)

    def _log_likelihood(self, X: Array) -> Array:
        return checks.kernels(self.form).nb_log_likelihood(X, self.means_, self.variances_)


class QDA(_Gaussian):
    """Full covariances. `smoothing` × each feature's own variance is added to their diagonals."""

    def _fit_spreads(self, X: Array, y: Array, moments: _Moments, smoothing: float) -> None:
        # A constant feature's stand-in has to dwarf the rounding of its values.
        ridge = np.diag(smoothing * np.where(moments.overall, moments.overall, 1 + X[0] ** 2))
        self.covariances_ = np.array(
            [_covariance(X, y == c, mean) + ridge for c, mean in enumerate(moments.means)]
        )

    def _log_likelihood(self, X: Array) -> Array:
        return checks.kernels(self.form).qda_log_likelihood(X, self.means_, self.covariances_)


def _covariance(X: Array, chosen: Array, mean: Array) -> Array:
    centred = X.compress(chosen, axis=0) if X.flags.c_contiguous else X.T.compress(chosen, axis=1).T
    centred -= mean
    return centred.T @ centred / len(centred)
