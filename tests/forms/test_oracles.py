"""The loops are the reference for every other form, so independent oracles judge them here."""

import functools
import itertools
import warnings

import mpmath
import numpy as np
import pytest
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier

from impls import loops

N, D = 7, 3
NETWORKS = [(D, 1), (D, 4), (D, 4, 1), (D, 2, 2), (D, 4, 2, 3)]
ACTIVATIONS = ["tanh", "logistic"]

assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-12, atol=1e-15, strict=True)
exact = np.vectorize(mpmath.mpf, otypes=[object])
EXACT_UNITS = {
    "tanh": np.vectorize(mpmath.tanh),
    "logistic": np.vectorize(lambda score: 1 / (1 + mpmath.exp(-score))),
}


@pytest.fixture(autouse=True)
def sixty_digits():
    with mpmath.workdps(60):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def network(rng, widths):
    """X, y, weights and biases."""
    weights = [rng.normal(size=shape) for shape in itertools.pairwise(widths)]
    biases = [rng.normal(size=width) for width in widths[1:]]
    return rng.normal(size=(N, D)), np.arange(N) % max(widths[-1], 2), weights, biases


def assert_all_close(actual, expected, **tolerance):
    for ours, theirs in zip(actual, expected, strict=True):
        assert_close(ours, theirs, **tolerance)


def finite_differences(loss, *parameters):
    """The gradient from the loss alone. In 60 digits, central differences are good to 10⁻³⁰."""
    parameters, h = [exact(array) for array in parameters], mpmath.mpf("1e-20")
    gradients = [np.empty(array.shape) for array in parameters]
    for array, gradient in zip(parameters, gradients, strict=True):
        for at in np.ndindex(array.shape):
            centre, losses = array[at], []
            for array[at] in (centre + h, centre - h):
                losses.append(loss(*parameters))
            array[at], gradient[at] = centre, (losses[0] - losses[1]) / (2 * h)
    return gradients


def cross_entropy(logits, y):
    if logits.shape[1] == 1:  # a sigmoid is a softmax against a logit of 0
        logits = np.hstack([0 * logits, logits])
    totals = np.vectorize(mpmath.exp)(logits).sum(axis=1)
    return (np.vectorize(mpmath.log)(totals) - logits[np.arange(len(y)), y]).mean()


def exact_logits(X, weights, biases, activation):
    values = exact(X)
    for W, b in zip(weights[:-1], biases[:-1], strict=True):
        values = EXACT_UNITS[activation](values @ W + b)
    return values @ weights[-1] + biases[-1]


def softmax_oracle(X, y, W, b):
    return finite_differences(lambda W, b: cross_entropy(exact(X) @ W.T + b, y), W, b)


@pytest.mark.parametrize("scale", [1, 1e4])
def test_softmax_gradient_is_the_derivative_of_the_loss(rng, scale):
    X, y, (W,), (b,) = network(rng, (D, 4))
    model = X, y, W.T * scale, b
    assert_all_close(loops.softmax_gradient(*model), softmax_oracle(*model))


@pytest.mark.parametrize("scale", [1, 1e4])
@pytest.mark.parametrize(
    ("loss", "of_margin"),
    [("logistic", lambda m: mpmath.log(1 + mpmath.exp(-m))), ("perceptron", lambda m: max(0, -m))],
    ids=["logistic", "perceptron"],
)
def test_binary_gradient_is_the_derivative_of_the_loss(rng, loss, of_margin, scale):
    X, y, w, b = rng.normal(size=(N, D)), np.arange(N) % 2, rng.normal(size=D) * scale, 0.3
    expected = finite_differences(
        lambda w, b: sum(map(of_margin, (2 * y - 1) * (exact(X) @ w + b))) / N, w, b
    )
    assert expected[0].all()
    assert_all_close(loops.binary_gradient(X, y, w, b, loss), expected)


@pytest.mark.parametrize(("loss", "theirs"), [("logistic", "log_loss"), ("perceptron",) * 2])
def test_binary_gradient_steps_like_sgdclassifier(rng, loss, theirs):
    X, y, w, b = rng.normal(size=(20, D)), rng.integers(2, size=20), np.zeros(D), 0.0
    for n in range(len(X)):  # the first margin is exactly 0
        dw, db = loops.binary_gradient(X[[n]], y[[n]], w, b, loss)
        w, b = w - 0.5 * dw, b - 0.5 * db
    model = SGDClassifier(theirs, penalty=None, learning_rate="constant", eta0=0.5, shuffle=False)
    model.partial_fit(X, y, classes=[0, 1])
    assert_all_close((w, b), (model.coef_[0], model.intercept_[0]))


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("widths", NETWORKS, ids=str)
def test_network_against_mpmath(rng, widths, activation):
    X, y, weights, biases = network(rng, widths)
    logits = exact_logits(X, weights, biases, activation)
    assert_close(loops.mlp_forward(X, weights, biases, activation), logits.astype(float))

    def loss(*arrays):
        depth = len(weights)
        return cross_entropy(exact_logits(X, arrays[:depth], arrays[depth:], activation), y)

    dweights, dbiases = loops.mlp_gradient(X, y, weights, biases, activation)
    assert_all_close(dweights + dbiases, finite_differences(loss, *weights, *biases))


def scikit_learn_sweep(X, y, weights, biases, order, batch_size, step, activation="tanh"):
    hidden = [len(b) for b in biases[:-1]]
    plain = {"solver": "sgd", "momentum": 0, "alpha": 0, "shuffle": False, "max_iter": 1}
    model = MLPClassifier(
        hidden, activation, batch_size=batch_size, learning_rate_init=step, **plain
    )
    model.partial_fit(X[order], y[order], classes=np.unique(y))  # allocates the layers
    for theirs, ours in zip(model.coefs_ + model.intercepts_, weights + biases, strict=True):
        theirs[:] = ours
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.partial_fit(X[order], y[order])
    return model.coefs_ + model.intercepts_


ORDER = np.array([4, 0, 0, 6, 2, 5, 1, 4, 3, 6, 2])


@pytest.mark.parametrize("batch_size", [1, 4, len(ORDER)])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("widths", [(D, 4, 1), (D, 4, 2, 3)], ids=str)
def test_mlp_sgd_sweeps_like_mlpclassifier(rng, widths, activation, batch_size):
    arguments = *network(rng, widths), ORDER, batch_size, 0.3, activation
    weights, biases = loops.mlp_sgd(*arguments)
    assert_all_close(weights + biases, scikit_learn_sweep(*arguments))


@pytest.mark.parametrize("batch_size", [1, 4, len(ORDER)])
def test_softmax_sgd_sweeps_like_mlpclassifier_without_hidden_layers(rng, batch_size):
    X, y, weights, biases = network(rng, (D, 4))
    W, b = loops.softmax_sgd(X, y, weights[0].T, biases[0], ORDER, batch_size, 0.3)
    assert_all_close((W.T, b), scikit_learn_sweep(X, y, weights, biases, ORDER, batch_size, 0.3))


@pytest.mark.parametrize("k", [0, 1, 12, 2000])
def test_trig_features_against_mpmath(k):
    x = np.array([0, -0.3, np.pi, 2.7])
    angles = exact(x)[:, None] * np.arange(1, k + 1)
    waves = [np.vectorize(wave, otypes=[float])(angles) for wave in (mpmath.sin, mpmath.cos)]
    error = np.abs(loops.trig_features(x, k) - np.hstack([np.ones((4, 1)), *waves]))
    # Rounding the angle jx is the only error allowed, beside rounding the result.
    rounding = 2**-53 * np.abs(angles).astype(float)
    assert (error <= 2**-52 + np.hstack([np.zeros((4, 1)), rounding, rounding])).all()


def test_naive_bayes_against_scipy_with_small_variances_and_a_far_class(rng):
    means, variances = rng.normal(size=(3, 400)), 10 ** rng.uniform(-6, -2, (3, 400))
    means[2] += 1e8
    X = rng.normal(means, np.sqrt(variances))
    expected = stats.norm.logpdf(X[:, None], means, np.sqrt(variances)).sum(axis=2)
    assert_close(loops.nb_log_likelihood(X, means, variances), expected)


def test_naive_bayes_against_scikit_learn(rng):
    X = rng.normal(size=(20, D))
    model = GaussianNB().fit(X, np.arange(20) % 3)
    expected = model.predict_joint_log_proba(X) - np.log(model.class_prior_)
    assert_close(loops.nb_log_likelihood(X, model.theta_, model.var_), expected)


def gaussians(rng):
    factors = rng.normal(size=(2, 5, 9))
    return rng.normal(size=(N, 5)), rng.normal(size=(2, 5)), factors @ factors.mT


def test_qda_against_scipy(rng):
    X, means, covariances = gaussians(rng)
    classes = map(stats.multivariate_normal, means, covariances, strict=True)
    expected = np.column_stack([gaussian.logpdf(X) for gaussian in classes])
    assert_close(loops.qda_log_likelihood(X, means, covariances), expected)


def test_qda_against_mpmath_with_mixed_units_and_a_far_class(rng):
    X, means, covariances = gaussians(rng)
    units = np.array([1e-9, 1e-3, 1, 1e4, 1e9])
    X[0] += 1e8
    means[0] += 1e8
    X, means, covariances = X * units, means * units, covariances * np.outer(units, units)
    expected = np.empty((N, 2))
    for n, c in np.ndindex(expected.shape):
        centred, S = mpmath.matrix(X[n]) - mpmath.matrix(means[c]), mpmath.matrix(covariances[c])
        distance = (centred.T * S**-1 * centred)[0]
        expected[n, c] = -(distance + mpmath.log(mpmath.det(2 * mpmath.pi * S))) / 2
    assert_close(loops.qda_log_likelihood(X, means, covariances), expected)


def test_float32_sums_do_not_drift():
    X, y = np.full((20_000, 1), 0.1, np.float32), np.zeros(20_000, int)
    zeros = functools.partial(np.zeros, dtype=np.float32)
    dw, _ = loops.binary_gradient(X, y, zeros(1), 0)
    dW, _ = loops.softmax_gradient(X, y, zeros((2, 1)), zeros(2))
    (dweights,), _ = loops.mlp_gradient(X, y, [zeros((1, 1))], [zeros(1)])
    assert dw[0] == dW[1, 0] == dweights[0, 0] == X[0, 0] / 2
