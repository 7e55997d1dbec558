"""The short ways through a fit and a prediction give what the long ways give."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from impls import FORMS
from impls.models import QDA, BinaryLinear, NaiveBayes, NeuralNetwork, checks, inputs

forms = pytest.mark.parametrize("form", ["vectorized", "numba"])
X = np.random.default_rng(0).normal(size=(24, 3))
FRAME, NUMBERS = pd.DataFrame(X, columns=list("abc")), np.arange(24) % 3
WORDS = np.array(["b", "c", "a"])[NUMBERS]


@forms
@pytest.mark.parametrize("N", [1, 3, 127, 128, 261])
@pytest.mark.parametrize("C", [1, 2, 3, 5, 19])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_decisions(form, N, C, dtype):
    logits = np.random.default_rng(N).integers(-3, 3, (N, C)).astype(dtype)  # with ties
    logits[::3] *= 1e4
    logits[1::5, 1:2] = -np.inf
    steps, wide = checks.class_steps(form), np.c_[np.zeros((N, int(C == 1))), logits]
    np.testing.assert_array_equal(steps.best_classes(logits), logits.argmax(axis=1))
    np.testing.assert_allclose(steps.probabilities(logits), softmax(wide, axis=1), rtol=1e-14)


@forms
@pytest.mark.parametrize(("N", "D"), [(6, 1), (129, 2), (300, 3), (257, 21)])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.flipud])
def test_class_statistics_keep_their_digits_far_from_zero(form, N, D, layout):
    y = np.arange(N) % 3
    data = layout(np.random.default_rng(0).normal(size=(N, D)) + 1e8)
    data[y == 1] -= 1e8
    groups = [data[y == c] for c in range(3)]
    model = NaiveBayes(smoothing=1e-16, form=form).fit(data, y)
    added = 1e-16 * data.var(axis=0).max()
    np.testing.assert_allclose(model.means_, [each.mean(axis=0) for each in groups], rtol=1e-12)
    np.testing.assert_allclose(model.variances_, [e.var(axis=0) + added for e in groups], 1e-11)


@forms
def test_an_outlier_costs_the_variances_no_digits(form):
    data, y = np.random.default_rng(0).normal(size=(100_000, 4)), np.arange(100_000) % 2
    data[:2], data[-2:] = 1e3, 1e3
    expected = [data[y == c].astype(np.longdouble).var(axis=0) for c in range(2)]
    found = NaiveBayes(smoothing=0, form=form).fit(data, y).variances_
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan])
@pytest.mark.parametrize(
    "model", [BinaryLinear(updates=0), NaiveBayes(), QDA(), NeuralNetwork((2,), epochs=1)], ids=str
)
def test_no_weight_hides_a_bad_value(form, value, model):
    bad = np.zeros((40, 3))
    bad[37, 1] = value
    with pytest.raises(ValueError, match=r"X\[37, 1\] is"):
        model.set_params(form=form).fit(X, NUMBERS > 0).predict_proba(bad)


def outcome(fit_X, y, later_X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model = NaiveBayes(form="vectorized").fit(fit_X, y)
            names = getattr(model, "feature_names_in_", None)
            result = repr((model.predict(later_X), model.classes_.dtype, model.means_, names))
        except (TypeError, ValueError) as error:
            result = repr(error)
    return result, [str(warning.message) for warning in caught]


TABLES = [
    X,
    X.astype(np.float32),
    X[:0],
    X[:, :2],
    X[:, 0],
    X + 0j,
    FRAME,
    FRAME[list("bac")],
    FRAME[:0],
    FRAME.astype({"a": np.float32, "b": np.int8}),
    FRAME.astype("Float64").mask(FRAME > 1),
    FRAME.assign(b="text"),
    FRAME.rename(columns={"a": 0}),
    FRAME.rename(columns={"a": "b"}),
    pd.DataFrame(X),
]
LABELS = [
    NUMBERS,
    NUMBERS.astype(np.uint8),
    NUMBERS.astype(">i4"),
    NUMBERS.astype(object),
    NUMBERS > 0,
    NUMBERS / 2,
    NUMBERS[1:],
    NUMBERS[:, None],
    NUMBERS * 0,
    np.arange(24),
    WORDS,
    WORDS.astype(object),
    np.where(NUMBERS, WORDS.astype(object), 1),
    *(pd.Series(NUMBERS, dtype=dtype) for dtype in ("int64", "Int64", "category")),
    *(pd.Series(WORDS, dtype=dtype) for dtype in ("str", "string", "category")),
    pd.Series(pd.Categorical(WORDS, ["z", "c", "b", "a"])),
    pd.Series(WORDS).mask(NUMBERS == 2),
    None,
]


@pytest.mark.parametrize(
    "data",
    [
        *((table, WORDS, table) for table in TABLES),
        *((first, WORDS, table) for first in (X, FRAME) for table in TABLES),
        *((FRAME, y, FRAME) for y in LABELS),
    ],
)
def test_results_errors_and_warnings_are_those_of_sklearns_validation(monkeypatch, data):
    short = outcome(*data)
    monkeypatch.setattr(inputs, "_plain_features", lambda X: None)
    assert short == outcome(*data)
