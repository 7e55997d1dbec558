"""The figures published by USC CSCI 567 and Toronto CSC 311, through the public functions."""

import numpy as np
import pytest
from hotkernels.bench.data import Part, load
from hotkernels.bench.studies.demos import published, recipes, sets
from hotkernels.bench.studies.demos.scoring import fit
from hotkernels.bench.studies.demos.trig import noisy_points
from sklearn.neural_network import MLPClassifier

from impls import FORMS
from impls.models import QDA, NaiveBayes, TrigRegression, TrigRegressionCV, from_sklearn

every_form = pytest.mark.parametrize("form", FORMS)
fast_forms = pytest.mark.parametrize("form", ["vectorized", "numba"])


def printed(value):
    return pytest.approx(value, abs=5e-7)


@pytest.fixture(scope="module")
def mnist(reference_data):
    digits = load(str(reference_data / "mnist"))
    return sets.Task(
        "MNIST",
        Part(digits.X[:60_000], digits.y[:60_000]),
        Part(digits.X[60_000:], digits.y[60_000:]),
    )


@pytest.fixture(scope="module")
def subset(reference_data, mnist):
    with np.load(reference_data / "mnist_subset_rows.npz") as rows:
        chosen = ((mnist.train, rows["idx_train"]), (mnist.test, rows["idx_test"]))
    return sets.Task("MNIST subset", *(Part(X[at] / 256, y[at]) for (X, y), at in chosen))


@pytest.fixture(scope="module")
def clusters(reference_data):
    with np.load(reference_data / "clusters.npz") as file:
        parts = [Part(file[f"X{name}"], file[f"T{name}"]) for name in ("train", "test")]
    return sets.Task("clusters", *parts)


@pytest.fixture(scope="module")
def nine_units(clusters):
    return fit(recipes.cluster_network(), *clusters.train)


def two_digits(mnist, first, second):
    def pick(X, y):
        rows = np.flatnonzero((y[:50_000] == first) | (y[:50_000] == second))
        return Part(X[rows] / 255, (y[rows] == first).astype(int))

    return sets.Task("two digits", pick(*mnist.train), pick(*mnist.test))


@pytest.fixture(scope="module")
def four_and_five(mnist):
    return two_digits(mnist, 4, 5)


@pytest.fixture(scope="module")
def trained_by_sklearn(four_and_five):
    estimator = MLPClassifier(
        (100, 100),
        activation="tanh",
        solver="sgd",
        learning_rate_init=0.01,
        batch_size=100,
        tol=1e-6,
        max_iter=100,
        random_state=0,
    )
    return fit(estimator, *four_and_five.train)


def course_start():
    rng = np.random.RandomState(0)
    weights = [rng.randn(*shape) for shape in ((784, 100), (100, 100), (100, 1))]
    return weights, [np.zeros(W.shape[1]) for W in weights]


@every_form
@pytest.mark.parametrize("figure", published.FIGURES, ids=lambda f: f"{f.task.__name__}-{f.method}")
def test_linear_models_on_generated_sets(figure, form):
    train, test = published.reproduce(figure, form)
    assert (train.ours, test.ours) == printed((figure.train, figure.test))


@fast_forms
@pytest.mark.parametrize(
    ("method", "train", "test"), [("logistic", 0.871, 0.834), ("GD", 0.9454, 0.896)]
)
def test_linear_models_on_the_mnist_subset(subset, method, train, test, form):
    task = sets.binarized(subset) if method == "logistic" else subset
    model = recipes.linear_model(method, form=form).fit(*task.train)
    assert (model.score(*task.train), model.score(*task.test)) == printed((train, test))


@every_form
@pytest.mark.parametrize(
    ("name", "accuracy"),
    [("logistic regression", 0.776667), ("QDA", 0.822778), ("naive Bayes", 0.783889)],
)
def test_clusters_from_sklearn(clusters, name, accuracy, form):
    estimator = recipes.CLUSTER_ESTIMATORS[name]().fit(*clusters.train)
    assert from_sklearn(estimator, form).score(*clusters.test) == printed(accuracy)


@every_form
@pytest.mark.parametrize(("model", "accuracy"), [(QDA, 0.822778), (NaiveBayes, 0.783889)])
def test_clusters_from_our_own_fits(clusters, model, accuracy, form):
    assert model(form=form).fit(*clusters.train).score(*clusters.test) == printed(accuracy)


@every_form
def test_nine_logistic_units(clusters, nine_units, form):
    model = from_sklearn(nine_units, form)
    assert model.score(*clusters.test) == printed(0.811111)
    assert model.cross_entropy(*clusters.test) == pytest.approx(0.43181943978589826, rel=1e-10)


@fast_forms
def test_untrained_network(mnist, form):
    task = two_digits(mnist, 5, 6)
    model = recipes.digit_network(None, epochs=0, form=form).fit(*task.train, course_start())
    assert len(task.test.y) == 1850
    assert model.score(*task.test) == 0.6302702702702703


@fast_forms
def test_network_after_ten_gd_steps(four_and_five, form):
    model = recipes.digit_network(None, form=form).fit(*four_and_five.train, course_start())
    assert model.score(*four_and_five.test) == pytest.approx(0.6905, abs=0.01)
    assert model.cross_entropy(*four_and_five.test) == pytest.approx(1.5652, abs=0.02)


@fast_forms
def test_network_after_ten_epochs(four_and_five, form):
    model = recipes.digit_network(10, form=form).fit(*four_and_five.train, course_start())
    assert model.score(*four_and_five.test) > 0.95
    assert model.cross_entropy(*four_and_five.test) < 0.1


@fast_forms
def test_network_trained_by_sklearn(four_and_five, trained_by_sklearn, form):
    model = from_sklearn(trained_by_sklearn, form)
    assert model.score(*four_and_five.test) == trained_by_sklearn.score(*four_and_five.test)
    assert model.score(*four_and_five.test) >= 0.995
    assert model.cross_entropy(*four_and_five.test) < 0.015


@every_form
def test_trig_regression_has_the_expected_shape(form):
    train, test = noisy_points()
    chosen = TrigRegressionCV(12, form=form).fit(*train)
    under, over = (TrigRegression(k, form=form).fit(*train) for k in (1, 12))
    best = chosen.mean_squared_error(*test)
    assert 2 <= chosen.k_ <= 5
    assert min(under.mean_squared_error(*train), under.mean_squared_error(*test)) > 5 * best
    assert len(over.weights_) == 25
    assert over.mean_squared_error(*train) < 1e-3
    assert np.abs(over.weights_).max() > 1e6
    assert over.mean_squared_error(*test) > 1000 * best
