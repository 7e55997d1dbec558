"""What the models promise about labels, bad input, divergence and seeds."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine, make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from impls import FORMS
from impls.models import (
    QDA,
    BinaryLinear,
    DivergenceError,
    DivergenceWarning,
    NaiveBayes,
    NeuralNetwork,
    SoftmaxRegression,
    TrigRegression,
    TrigRegressionCV,
    metrics,
)

DESCENDING = [
    BinaryLinear(updates=20),
    SoftmaxRegression(updates=20),
    SoftmaxRegression(updates=45, batch_size=4),
    NeuralNetwork((4, 3), epochs=10, batch_size=7),
    NeuralNetwork((4,), activation="logistic", step=1, epochs=30, batch_size=None),
]
CLASSIFIERS = [*DESCENDING, BinaryLinear("perceptron", updates=20), NaiveBayes(), QDA()]


def each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: "".join(str(model).split()))


def changed(model, **settings):
    return clone(model).set_params(**settings)


@pytest.fixture
def blobs():
    return make_blobs(40, centers=[(-2, 0, 1), (2, 1, -1)], cluster_std=0.6, random_state=0)


@pytest.mark.filterwarnings("ignore")
@each(
    [
        BinaryLinear(updates=50),
        SoftmaxRegression(updates=50),
        NeuralNetwork((8,), epochs=10),
        NaiveBayes(),
        QDA(),
    ]
)
def test_models_follow_sklearn_conventions(model):
    check_estimator(changed(model, form="vectorized"))


@each(CLASSIFIERS)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-11), (np.float32, 1e-4)])
def test_forms_learn_the_same(blobs, model, dtype, tolerance):
    X, y = blobs[0].astype(dtype), blobs[1]
    reference, *others = (changed(model, form=form).fit(X, y).logits(X) for form in FORMS)
    assert metrics.accuracy(reference, y) == 1
    for logits in others:
        np.testing.assert_allclose(logits, reference, rtol=tolerance, atol=tolerance)


@each(CLASSIFIERS)
@pytest.mark.parametrize("names", [(3, 7), (7, -1), ("dog", "cat"), (False, True), (2.0, 5.0)])
def test_any_labels(blobs, model, names):
    X, y = blobs
    labels = [names[c] for c in y]
    fitted = clone(model).fit(X.tolist(), labels)
    assert fitted.predict(X).tolist() == labels
    chances = fitted.predict_proba(X)[np.arange(len(X)), np.searchsorted(fitted.classes_, labels)]
    assert fitted.cross_entropy(X, labels) == pytest.approx(-np.log(chances).mean())


@each(CLASSIFIERS)
def test_layout_of_the_data_changes_nothing(blobs, model):
    X, y = blobs
    expected = clone(model).fit(X, y).logits(X)
    frozen = X.copy()
    frozen.flags.writeable = False
    for data in (pd.DataFrame(X), np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2], frozen):
        fitted = clone(model).fit(data, pd.Series(y, dtype="category"))
        np.testing.assert_array_equal(fitted.logits(data), expected)


@each(CLASSIFIERS)
@pytest.mark.parametrize(("value", "shown"), [(np.nan, "NaN"), (-np.inf, "-inf")])
def test_bad_values_are_refused_with_their_position(blobs, model, value, shown):
    X, y = blobs
    fitted = clone(model).fit(X, y)
    X[17, 2] = value
    with pytest.raises(ValueError, match=rf"X\[17, 2\] is {shown}"):
        fitted.predict(X)
    with pytest.raises(ValueError, match=rf"X\[17, 2\] is {shown}"):
        fitted.fit(X, y)


def test_masked_values_count_as_missing(blobs):
    X = np.ma.array(blobs[0])
    X[3, 1] = np.ma.masked
    with pytest.raises(ValueError, match=r"X\[3, 1\] is NaN"):
        QDA().fit(X, blobs[1])


@pytest.mark.parametrize(
    "y",
    [
        [0, 1, np.nan, 1],
        ["a", "b", np.nan, "b"],
        ["a", "b", None, "b"],
        np.ma.masked_equal([0, 1, 2, 1], 2),
    ],
)
def test_missing_labels_are_refused_with_their_position(y):
    with pytest.raises(ValueError, match=r"y\[2\] is NaN or missing"):
        SoftmaxRegression().fit(np.eye(4), y)


def test_labels_that_do_not_fit_the_model(blobs):
    with pytest.raises(ValueError, match="one class: 'a'"):
        NaiveBayes().fit(np.eye(3), ["a"] * 3)
    with pytest.raises(ValueError, match="3 classes: use SoftmaxRegression"):
        BinaryLinear().fit(np.eye(3), [0, 1, 2])
    with pytest.raises(ValueError, match=r"y\[1\] is 5"):
        NaiveBayes().fit(*blobs).cross_entropy(blobs[0][:2], [0, 5])


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        (BinaryLinear, "loss", "hinge"),
        (BinaryLinear, "step", 0),
        (BinaryLinear, "updates", -1),
        (SoftmaxRegression, "batch_size", 0),
        (SoftmaxRegression, "step", math.nan),
        (SoftmaxRegression, "random_state", np.random),
        (NeuralNetwork, "activation", "relu"),
        (NeuralNetwork, "hidden", (4, 0)),
        (NeuralNetwork, "epochs", 1.5),
        (NaiveBayes, "smoothing", -1),
        (QDA, "form", "models"),
    ],
)
def test_bad_settings_are_named(blobs, model, name, value):
    with pytest.raises((ValueError, TypeError), match=f"^{name} must be"):
        model(**{name: value}).fit(*blobs)


@each(DESCENDING)
@pytest.mark.parametrize("form", FORMS)
def test_overflow_is_divergence_and_leaves_no_model(blobs, model, form):
    X, y = blobs[0].astype(np.float32), blobs[1]
    fitted = changed(model, form=form).fit(X, y)
    with pytest.raises(DivergenceError, match="lower `step`"):
        fitted.set_params(step=1e300).fit(X, y)
    with pytest.raises(NotFittedError):
        fitted.predict(X)


@each(DESCENDING)
def test_a_runaway_loss_is_reported(blobs, model):
    with pytest.warns(DivergenceWarning, match="cross entropy rose"):
        changed(model, step=1e6).fit(blobs[0], np.arange(40) % 2)


@pytest.mark.parametrize(
    ("model", "load"),
    [
        (BinaryLinear(), load_breast_cancer),
        (BinaryLinear("perceptron"), load_breast_cancer),
        *(
            (model, load)
            for model in (SoftmaxRegression(), SoftmaxRegression(batch_size=1), NeuralNetwork())
            for load in (load_wine, load_breast_cancer)
        ),
    ],
)
def test_defaults_fit_raw_features(model, load):
    X, y = load(return_X_y=True)
    rival = make_pipeline(StandardScaler(), LogisticRegression())
    assert cross_val_score(model, X, y).mean() > cross_val_score(rival, X, y).mean() - 0.03


@each([BinaryLinear(updates=20), SoftmaxRegression(updates=20), NeuralNetwork((4,), epochs=5)])
def test_without_a_step_the_units_do_not_matter(blobs, model):
    X, y = blobs
    moved = np.c_[X, np.ones(40)] * [1e-6, 1e200, 1, 1] + [0, 0, 1e4, 7]
    X = np.c_[X, np.zeros(40)]
    expected = clone(model).fit(X, y).logits(X)
    np.testing.assert_allclose(clone(model).fit(moved, y).logits(moved), expected, atol=1e-9)


def test_the_chosen_step_is_stable_on_repeated_features():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 1))
    y = x[:, 0] + rng.normal(size=200) > 0
    best = log_loss(y, LogisticRegression().fit(x, y).predict_proba(x))
    X = x.repeat(300, axis=1)
    assert SoftmaxRegression().fit(X, y).cross_entropy(X, y) < best + 1e-3


def test_a_start_is_in_the_units_of_the_raw_features(blobs):
    X, y = blobs[0] * 50 + 9, blobs[1]
    trained = NeuralNetwork((3,), epochs=5).fit(X, y)
    resumed = NeuralNetwork((3,), epochs=0).fit(X, y, (trained.coefs_, trained.intercepts_))
    np.testing.assert_allclose(resumed.logits(X), trained.logits(X))


def test_scores_that_overflow_are_not_a_prediction(blobs):
    with pytest.raises(ValueError, match=r"X\[1\] is too large"):
        NaiveBayes().fit(*blobs).predict([[0, 0, 0], [1e200, 0, 0]])


@each([SoftmaxRegression(updates=30, batch_size=1), NeuralNetwork((3,), epochs=2, batch_size=5)])
def test_seeds_reproduce_and_leave_the_global_state_alone(blobs, model):
    before = np.random.get_state()  # noqa: NPY002
    first, again, other, fresh = (
        changed(model, random_state=seed).fit(*blobs).logits(blobs[0]) for seed in (1, 1, 2, None)
    )
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert not np.array_equal(first, fresh)


@each([SoftmaxRegression(updates=30, batch_size=1), NeuralNetwork((3,), epochs=2, batch_size=5)])
def test_a_random_state_is_drawn_from(blobs, model):
    def logits(state):
        return clone(model).set_params(random_state=state).fit(*blobs).logits(blobs[0])

    state = np.random.RandomState(3)
    first, later = logits(state), logits(state)
    np.testing.assert_array_equal(first, logits(np.random.RandomState(3)))
    assert not np.array_equal(first, later)


def test_a_score_of_zero_predicts_the_first_class(blobs):
    assert set(BinaryLinear(updates=0).fit(*blobs).predict(blobs[0])) == {0}


@each([NaiveBayes(), QDA()])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_smoothing_copes_with_constant_and_repeated_features(blobs, model, dtype):
    X, y = np.c_[blobs[0], np.full(40, 0.1), blobs[0][:, 0]].astype(dtype), blobs[1]
    assert clone(model).fit(X, y).score(X, y) == 1
    chances = clone(model).fit(np.full((4, 2), 0.1), [0, 1, 1, 1]).predict_proba([[0.1, 0.1]])
    assert chances[0] == pytest.approx([0.25, 0.75])
    with pytest.raises(ValueError, match="smoothing=0"):
        changed(model, smoothing=0).fit(np.c_[X, np.zeros(40)], y)


def test_qda_does_not_depend_on_the_units_of_features():
    X, y = make_blobs(60, centers=3, cluster_std=5, random_state=0)
    scaled = X * [1e-6, 1e6]
    expected = QDA().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(QDA().fit(scaled, y).predict_proba(scaled), expected)


def test_fit_epochs_passes_through_the_shorter_fits(blobs):
    model = NeuralNetwork((3,), epochs=3, batch_size=8)
    seen = [model.logits(blobs[0]) for _ in model.fit_epochs(*blobs)]
    shorter = [changed(model, epochs=n).fit(*blobs).logits(blobs[0]) for n in range(4)]
    np.testing.assert_array_equal(seen, shorter)


@pytest.mark.parametrize(
    ("W", "message"),
    [
        (np.ones((3, 2)), "start has widths [3, 2]"),
        (np.ones((2, 1)), "weights[0] must have shape (3, outputs)"),
        (np.array([[0], [np.nan], [0]]), "weights[0][1, 0] is NaN"),
    ],
)
def test_a_start_must_fit_the_data(blobs, W, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        NeuralNetwork(()).fit(*blobs, start=([W], [np.zeros(W.shape[1])]))


@pytest.mark.parametrize("form", FORMS)
def test_trig_regression_recovers_a_series(form):
    x = np.linspace(0, 6, 20)
    model = TrigRegression(2, form=form).fit(x[:, None], 1 + 2 * np.sin(2 * x) - 3 * np.cos(x))
    assert model.weights_ == pytest.approx([1, 0, 2, -3, 0])
    assert model.mean_squared_error([0, 0], [-1, -5]) == pytest.approx(5)


@pytest.mark.filterwarnings("ignore")
@each([TrigRegression(form="vectorized"), TrigRegressionCV(3, form="vectorized")])
def test_trig_regression_follows_sklearn_conventions(model):
    check_estimator(model, expected_failed_checks={"check_fit1d": "a vector is one variable"})


def test_trig_regression_sums_a_series_for_each_column():
    X = np.random.default_rng(0).uniform(0, 6, (30, 2))
    y = 1 + 2 * np.sin(X[:, 0]) - 3 * np.cos(X[:, 1])
    model = TrigRegression(1).fit(X, y)
    assert model.weights_ == pytest.approx([1, 2, 0, 0, -3])
    assert model.predict(X) == pytest.approx(y)


def test_cross_validation_uses_consecutive_folds():
    model = TrigRegressionCV(0, folds=2).fit([0, 1, 2, 3], [0, 2, 10, 12])
    assert (model.train_errors_[0], model.validation_errors_[0]) == pytest.approx((1, 101))


@each([TrigRegression(), TrigRegressionCV(folds=2)])
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([0, np.nan, 2], [0, 1, 2], "X[1] is NaN"),
        ([0, 1, 2], [0, 1, np.inf], "y[2] is inf"),
        ([0, 1, 2], [0, 1], "one target per x"),
        ([[0, 1], [np.nan, 2]], [0, 1], "X[1, 0] is NaN"),
    ],
)
def test_trig_regression_refuses_bad_points(model, x, y, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        clone(model).fit(x, y)


def test_metrics_at_the_extremes():
    assert metrics.cross_entropy([[1e4], [-1e4]], [0, 0]) == 5e3
    assert metrics.cross_entropy([[1e4, -1e4, 0]], [1]) == 2e4
    assert metrics.accuracy([[np.nan, 0], [1, 0]], [0, 0]) == 0.5
