"""Prediction from fitted scikit-learn estimators, and our own fits against theirs."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.covariance import OAS
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier

from impls import FORMS
from impls.models import QDA, NaiveBayes, from_sklearn

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ESTIMATORS = [
    LogisticRegression(),
    LogisticRegression(fit_intercept=False),
    GaussianNB(),
    GaussianNB(var_smoothing=0.1),
    QuadraticDiscriminantAnalysis(),
    QuadraticDiscriminantAnalysis(store_covariance=True, reg_param=0.3),
    QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.2),
    QuadraticDiscriminantAnalysis(solver="eigen", covariance_estimator=OAS()),
    MLPClassifier((5,), activation="logistic", max_iter=5, random_state=0),
    MLPClassifier((4, 3), activation="tanh", max_iter=5, random_state=0),
]
shapes = pytest.mark.parametrize(("C", "D"), [(2, 1), (2, 6), (3, 2), (7, 11)])


def overlapping(C, D):
    """Classes of unequal sizes, with names that sort unlike their numbers."""
    X, y = make_blobs(list(range(25, 25 + 4 * C, 4)), D, center_box=(-1, 1), random_state=0)
    return X, np.array([f"class {9 + c}" for c in y])


@shapes
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: "".join(str(e).split()))
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-10), (np.float32, 1e-4)])
def test_predictions_match(estimator, C, D, dtype, tolerance):
    X, y = overlapping(C, D)
    X = X.astype(dtype)
    fitted = clone(estimator).fit(X, y)
    chances = fitted.predict_proba(X)
    for form in FORMS:
        model = from_sklearn(fitted, form)
        np.testing.assert_array_equal(model.predict(X), fitted.predict(X))
        np.testing.assert_allclose(model.predict_proba(X), chances, rtol=tolerance)
        assert model.cross_entropy(X, y) == pytest.approx(log_loss(y, chances), rel=tolerance)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("kind", [GaussianNB, QuadraticDiscriminantAnalysis])
def test_given_priors_are_used_even_zero(kind):
    X, y = overlapping(3, 2)
    fitted = kind(priors=[0.9, 0, 0.1]).fit(X, y)
    np.testing.assert_allclose(from_sklearn(fitted).predict_proba(X), fitted.predict_proba(X))


@shapes
def test_our_gaussian_fits_match(C, D):
    X, y = overlapping(C, D)
    for ours, theirs in (
        (NaiveBayes(), GaussianNB()),
        (QDA(smoothing=0), QuadraticDiscriminantAnalysis(solver="eigen")),
    ):
        expected = theirs.fit(X, y).predict_proba(X)
        np.testing.assert_allclose(ours.fit(X, y).predict_proba(X), expected, rtol=1e-9)


def test_parameters_are_copied_and_column_names_kept():
    X, y = overlapping(3, 2)
    table = pd.DataFrame(X, columns=["a", "b"])
    fitted = LogisticRegression().fit(table, y)
    model, expected = from_sklearn(fitted), fitted.predict(table)
    fitted.coef_[:] = 0
    np.testing.assert_array_equal(model.predict(table), expected)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(table[["b", "a"]])


def test_what_cannot_be_matched_is_refused():
    X, y = overlapping(2, 2)
    with pytest.raises(ValueError, match="not 'relu'"):
        from_sklearn(MLPClassifier(max_iter=1).fit(X, y))
    with pytest.raises(ValueError, match="multilabel"):
        from_sklearn(MLPClassifier(activation="tanh", max_iter=1).fit(X, X > 0))
    with pytest.raises(TypeError, match="not Perceptron"):
        from_sklearn(Perceptron().fit(X, y))
    with pytest.raises(NotFittedError):
        from_sklearn(GaussianNB())


@pytest.mark.parametrize("C", [2, 3])
def test_a_sparsified_regression(C):
    X, y = overlapping(C, 4)
    fitted = LogisticRegression().fit(X, y).sparsify()
    np.testing.assert_allclose(from_sklearn(fitted).predict_proba(X), fitted.predict_proba(X))
