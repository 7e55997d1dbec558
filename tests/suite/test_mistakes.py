"""The agreement check catches each known mistake, and lets correct reorderings through."""

import functools
import inspect

import numpy as np
import pytest
from hotkernels.bench.suite import Suite

from hotkernels import results
from hotkernels.agreement import nested, values
from hotkernels.agreement.compare import compare
from hotkernels.agreement.outcome import Outcome
from hotkernels.agreement.tolerance import Rule
from hotkernels.checks import Implementation, KernelChecks
from hotkernels.runner import Runner
from impls import vectorized
from impls.contracts import CONTRACTS

DTYPES = ["float64", "float32"]


@functools.cache
def referee_of(kernel):
    return Suite().kernels[kernel]


def checks_of(kernel, function, dtype):
    checks = referee_of(kernel)
    name = f"planted {len(checks.columns)}"
    checks.add(Implementation(results.Column(name=name, label=name, role="user"), Runner(function)))
    checks.check_hard_cases(name, dtype)
    return [check for check in checks.result.checks if check.column == name]


def judged(result, expectation):
    return compare(Outcome(values.plain(result)), expectation)


def expected_of(reference, x, dtype):
    checks = KernelChecks("own", ["x"], "", Rule(in_float64=True))
    return checks.expect(checks.asking(Runner(reference)), (x.astype(dtype),))


def failures(kernel, function, dtype):
    return {c.case: c.mismatch for c in checks_of(kernel, function, dtype) if c.failed}


def softmax(X, y, W, b, shift=lambda z: z.max(axis=1, keepdims=True)):
    z = X @ W.T + b
    p = np.exp(z - shift(z))
    errors = p / p.sum(axis=1, keepdims=True) - np.eye(len(W), dtype=X.dtype)[y]
    return errors.T @ X / len(X), errors.mean(axis=0)


def then(change):
    return lambda X, y, W, b: change(*softmax(X, y, W, b), len(X))


def whole_blocks_only(X, y, W, b):
    used = len(X) // 32 * 32 or len(X)
    return tuple(g * (used / len(X)) for g in softmax(X[:used], y[:used], W, b))


def scales_its_argument(X, y, W, b):
    result = softmax(X, y, W, b)
    W *= 2
    return result


def reuses_buffers():
    buffers = {}

    def kernel(X, y, W, b):
        kept = buffers.setdefault((W.shape, W.dtype), (np.empty_like(W), np.empty_like(b)))
        kept[0][:], kept[1][:] = softmax(X, y, W, b)
        return kept

    return kernel


def bias_down_the_rows(X, y, W, b):
    z = X @ W.T + (b[:, None] if len(X) == len(b) else b)
    p = np.exp(z - z.max(axis=1, keepdims=True))
    errors = p / p.sum(axis=1, keepdims=True) - np.eye(len(W), dtype=X.dtype)[y]
    return errors.T @ X / len(X), errors.mean(axis=0)


def expanded_square(X, means, variances):
    distance = X**2 @ (1 / variances).T - 2 * X @ (means / variances).T
    return -(distance + (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1)) / 2


def product_of_variances(X, means, variances):
    distance = ((X[:, None] - means) ** 2 / variances).sum(axis=2)
    return -(distance + np.log(np.prod(2 * np.pi * variances, axis=1))) / 2


def three_term_recurrence(x, k):
    sines, cosines = [0 * x, np.sin(x)], [1 + 0 * x, np.cos(x)]
    for _ in range(k - 1):
        for series in (sines, cosines):
            series.append(2 * np.cos(x) * series[-1] - series[-2])
    return np.stack([np.ones_like(x), *sines[1 : k + 1], *cosines[1 : k + 1]], axis=1)


def ties_are_not_mistakes(X, y, w, b, loss):
    if loss == "logistic" or np.isnan(X).any():
        return vectorized.binary_gradient(X, y, w, b, loss)
    sign = (2 * y - 1).astype(X.dtype)
    errors = -sign * (sign * (X @ w + b) < 0)
    return errors @ X / len(X), errors.mean()


def short_batch_dropped(X, y, W, b, order, batch_size, step):
    whole = len(order) // batch_size * batch_size or len(order)
    return vectorized.softmax_sgd(X, y, W, b, order[:whole], batch_size, step)


SOFTMAX = "softmax_gradient"
MISTAKES = {
    "sum for mean": (SOFTMAX, then(lambda dW, db, N: (dW * N, db * N)), "odd sizes", "off"),
    "bias gradient dropped": (SOFTMAX, then(lambda dW, db, N: (dW, 0 * db)), "one row", "off"),
    "(C, 1) broadcast": (SOFTMAX, bias_down_the_rows, "square", "off"),
    "(C, 1) for (C,)": (SOFTMAX, then(lambda dW, db, N: (dW, db[:, None])), "one row", "shape"),
    "(1, C) for (C,)": (SOFTMAX, then(lambda dW, db, N: (dW, db[None])), "one row", "shape"),
    "no max": (SOFTMAX, functools.partial(softmax, shift=lambda z: 0), "huge logits", "off"),
    "one global max": (SOFTMAX, functools.partial(softmax, shift=np.max), "huge logits", "off"),
    "partial block skipped": (SOFTMAX, whole_blocks_only, "many rows", "off"),
    "argument changed": (SOFTMAX, scales_its_argument, "one row", "changed its argument W"),
    "buffer reused": (SOFTMAX, reuses_buffers(), "one row", "same memory"),
    "argument returned": (SOFTMAX, lambda X, y, W, b: (W, b), "one row", "memory of its argument"),
    "zeros": (SOFTMAX, lambda X, y, W, b: (0 * W, 0 * b), "one row", "off"),
    "nothing": (SOFTMAX, lambda X, y, W, b: None, "one row", "None"),
    "half the result": (SOFTMAX, then(lambda dW, db, N: dW), "one row", "result[0] is"),
    "expanded square": ("nb_log_likelihood", expanded_square, "far class", "off"),
    "product of variances": ("nb_log_likelihood", product_of_variances, "small variances", "off"),
    "drifting recurrence": ("trig_features", three_term_recurrence, "high harmonics", "off"),
    "ties": ("binary_gradient", ties_are_not_mistakes, "ties", "off"),
    "short batch dropped": ("softmax_sgd", short_batch_dropped, "short batch", "off"),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_planted_mistake_is_caught_by_the_case_that_probes_it(mistake, dtype):
    kernel, function, case, message = MISTAKES[mistake]
    assert message in failures(kernel, function, dtype)[case].message


def test_float32_accumulation_is_caught_in_float64():
    def kernel(X, y, W, b):
        rows = [softmax(X[[n]], y[[n]], W, b) for n in range(len(X))]
        return tuple(
            np.mean(part, 0, np.float32).astype(X.dtype) for part in zip(*rows, strict=True)
        )

    assert "many rows" in failures(SOFTMAX, kernel, "float64")


def test_a_wrong_dtype_is_caught():
    widened = then(lambda dW, db, N: (dW.astype(float), db))
    assert (
        "dtype float64, expected float32"
        in failures(SOFTMAX, widened, "float32")["one row"].message
    )


def test_rows_left_unwritten_are_caught_although_a_rival_freed_the_right_answer():
    def unwritten(X, means, variances):
        return np.empty((len(X), len(means)), X.dtype)

    checks = referee_of("nb_log_likelihood")
    checks.add(
        Implementation(results.Column(name="lazy", label="", role="user"), Runner(unwritten))
    )
    for given in checks.hard_inputs("float64"):
        vectorized.nb_log_likelihood(*given.expectation.arguments)
        assert checks.check("lazy", given)[0].failed


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "kernel", [name for name in CONTRACTS if "gradient" in name or "sgd" in name]
)
def test_one_dropped_row_is_caught_on_the_largest_hard_case(kernel, dtype):
    expectation = referee_of(kernel).hard_inputs(dtype)[-1].expectation
    given = dict(
        zip(inspect.signature(CONTRACTS[kernel]).parameters, expectation.arguments, strict=True)
    )
    N = len(given["X"])
    assert N > 1000
    if "order" in given:
        given.update(order=given["order"][1:], step=given["step"] * (N - 1) / N)
        result = getattr(vectorized, kernel)(**given)
    else:
        given.update(X=given["X"][1:], y=given["y"][1:])
        result = nested.transform(lambda g: g * ((N - 1) / N), getattr(vectorized, kernel)(**given))
    assert judged(result, expectation).worst > 1


def test_an_error_in_a_small_element_is_not_hidden_by_a_large_one():
    def slightly_off(X, means, variances):
        result = vectorized.nb_log_likelihood(X, means, variances)
        result.flat[np.abs(result).argmin()] *= 1 + 1e-9
        return result

    mismatch = failures("nb_log_likelihood", slightly_off, "float64")["far class"]
    assert mismatch.actual == pytest.approx(mismatch.expected * (1 + 1e-9), rel=1e-12)
    assert mismatch.element.startswith("result[")


def one_row_at_a_time(X, y, W, b):
    dW, db = np.zeros_like(W), np.zeros_like(b)
    for n in reversed(range(len(X))):
        row = softmax(X[[n]], y[[n]], W, b)
        dW, db = dW + row[0], db + row[1]
    return dW / len(X), db / len(X)


def through_logsumexp(X, y, W, b):
    z = (X[:, ::-1] * W[:, None, ::-1]).cumsum(axis=2)[:, :, -1].T + b
    p, onehot = (
        np.exp(z - np.logaddexp.reduce(z, axis=1)[:, None]),
        np.eye(len(W), dtype=X.dtype)[y],
    )
    return (p.T @ X - onehot.T @ X) / len(X), p.mean(axis=0) - onehot.mean(axis=0)


def permuted_features(X, y, weights, biases, order, batch_size, step, activation):
    flipped = [weights[0][::-1], *weights[1:]]
    new, biases = vectorized.mlp_sgd(
        X[:, ::-1], y, flipped, biases, order, batch_size, step, activation
    )
    return [new[0][::-1], *new[1:]], biases


def through_eigenvectors(X, means, covariances):
    spread = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
    values, vectors = np.linalg.eigh(covariances / spread[:, :, None] / spread[:, None])
    whitened = ((X - means[:, None]) / spread[:, None]) @ vectors / np.sqrt(values)[:, None]
    return (
        -((whitened**2).sum(axis=2).T + (np.log(2 * np.pi * values) + 2 * np.log(spread)).sum(1))
        / 2
    )


def complex_powers(x, k):
    turns = np.cumprod(np.repeat(np.exp(1j * x)[:, None], k, axis=1), axis=1)
    return np.hstack([np.ones((len(x), 1), x.dtype), turns.imag, turns.real])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("kernel", "function"),
    [
        (SOFTMAX, softmax),
        (SOFTMAX, one_row_at_a_time),
        (SOFTMAX, through_logsumexp),
        ("mlp_sgd", permuted_features),
        ("qda_log_likelihood", through_eigenvectors),
        ("trig_features", complex_powers),
    ],
)
def test_a_correct_reordering_passes(kernel, function, dtype):
    assert {check.status for check in checks_of(kernel, function, dtype)} == {"agrees"}


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_kernel_without_an_error_model_gets_a_measured_tolerance(dtype):
    x = np.random.default_rng(0).standard_normal((3000, 4))
    expectation = expected_of(lambda x: (x.sum(0), (x > 0).sum(0)), x, dtype)
    x = x.astype(dtype)
    counts = (x > 0).sum(0)
    assert judged((x[::-1].cumsum(0)[-1], counts), expectation).mismatch is None
    assert judged((x[1:].sum(0), counts), expectation).mismatch.element.startswith("result[0]")
    assert judged((x.sum(0), counts + 1), expectation).mismatch.message.startswith("result[1]")


SPREAD = 3 * np.random.default_rng(0).standard_normal(1000)
WHOLE = np.round(SPREAD)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("reference", "form", "x", "agrees"),
    [
        (lambda x: np.log(1 + np.exp(x)), lambda x: np.logaddexp(0, x), SPREAD, True),
        (lambda x: 1 - np.tanh(x) ** 2, lambda x: 1 / np.cosh(x) ** 2, SPREAD, True),
        (lambda x: x[x >= 5], lambda x: x[x > 4], WHOLE, True),
        (lambda x: [2 * float(v) for v in x], lambda x: 2 * x, SPREAD, True),
        (lambda x: int((x > 0).sum()), lambda x: np.array((x > 0).sum(), np.int32), SPREAD, True),
        (np.floor, lambda x: np.floor(x) + 0.01, WHOLE, False),
        (lambda x: np.mean(x >= 3), lambda x: float(np.mean(x >= 3)) + 1e-3, WHOLE, False),
    ],
)
def test_a_measured_tolerance_with_a_rough_reference_or_a_jump(reference, form, x, agrees, dtype):
    expectation = expected_of(reference, x, dtype)
    assert (judged(form(*expectation.arguments), expectation).mismatch is None) == agrees
