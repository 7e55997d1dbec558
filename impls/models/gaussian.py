"""Classifiers with one Gaussian per class, which predict by Bayes' rule in log space."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from impls import Array
from impls.models import checks
from impls.models.classifier import Classifier


class _Gaussian(Classifier):
    _LEARNED = ("means_", "priors_")

    def __init__(self, *, smoothing: float = 1e-9, form: str = "numba") -> None:
        self.smoothing = smoothing
        self.form = form

    @abstractmethod
    def _fit_spreads(self, X: Array, groups: list[Array], smoothing: float) -> None: ...

    @abstractmethod
    def _log_likelihood(self, X: Array) -> Array: ...

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        checks.kernels(self.form)
        smoothing = checks.positive("smoothing", self.smoothing, or_zero=True)
        X, y = self._begin_fit(X, y)
        X = X.astype(np.float64, copy=False)  # float32 would round the smoothing away
        groups = [X[y == c] for c in range(len(self.classes_))]
        self._fit_spreads(X, groups, smoothing)
        self.means_ = np.array([group.mean(axis=0) for group in groups])
        self.priors_ = np.bincount(y) / len(y)
        try:
            self._log_likelihood(X[:0])
        except ValueError as error:
            self._forget()
            raise ValueError(f"smoothing={smoothing} leaves a class unusable: {error}") from error
        return self

    def _logits(self, X: Array) -> Array:
        with np.errstate(divide="ignore"):  # a prior of 0 rules its class out
            return self._log_likelihood(X) + np.log(self.priors_)


class NaiveBayes(_Gaussian):
    """Independent features. As in `GaussianNB`, `smoothing` × the largest variance is added."""

    def _fit_spreads(self, X: Array, groups: list[Array], smoothing: float) -> None:
        largest = X.var(axis=0).max() if np.ptp(X, axis=0).any() else 1
        self.variances_ = np.array([group.var(axis=0) for group in groups]) + smoothing * largest

    def _log_likelihood(self, X: Array) -> Array:
        return checks.kernels(self.form).nb_log_likelihood(X, self.means_, self.variances_)


class QDA(_Gaussian):
    """Full covariances. `smoothing` × each feature's own variance is added to their diagonals."""

    def _fit_spreads(self, X: Array, groups: list[Array], smoothing: float) -> None:
        # A constant feature's variance is rounding noise; its stand-in has to dwarf that noise.
        ridge = np.diag(smoothing * np.where(np.ptp(X, axis=0), X.var(axis=0), 1 + X[0] ** 2))
        self.covariances_ = np.array([np.cov(group.T, bias=True) + ridge for group in groups])

    def _log_likelihood(self, X: Array) -> Array:
        return checks.kernels(self.form).qda_log_likelihood(X, self.means_, self.covariances_)
