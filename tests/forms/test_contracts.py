"""What every kernel promises in every form: precision, conversions, extremes and errors."""

import copy
import enum
import importlib
import inspect
import itertools
import math
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import lapack

from impls import FORMS, loops, numba
from impls.contracts import CONTRACTS

pytestmark = pytest.mark.filterwarnings("error")

N, D, C = 6, 4, 3
HIDDEN = 17  # wide enough for the Numba form to skip zeros
FLOATING = ("X", "x", "W", "w", "b", "means", "variances", "covariances", "weights", "biases")
GRADIENTS = [name for name in CONTRACTS if name.endswith("_gradient")]
SWEEPS = [name for name in CONTRACTS if name.endswith("_sgd")]

every_kernel = pytest.mark.parametrize("kernel", CONTRACTS)
both_precisions = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@pytest.fixture(params=FORMS)
def form(request):
    """A form, with NumPy set to raise on any floating-point event that a kernel lets out."""
    module = importlib.import_module(f"impls.{request.param}")
    strict = {name: np.errstate(all="raise")(getattr(module, name)) for name in CONTRACTS}
    return type(request.param, (), strict)


def parameters(kernel):
    return inspect.signature(CONTRACTS[kernel]).parameters


def example(kernel, dtype=np.float64, N=N, D=D, outputs=C):
    """Good arguments by name. X holds whole numbers, and all the rest is exact in float16."""
    rng = np.random.default_rng(0)

    def fractions(*shape):
        return (rng.choice([-3, -2, -1, 1, 2, 3], shape) / 8).astype(dtype)

    binary = kernel == "binary_gradient"
    everything = {
        "X": rng.integers(0, 4, (N, D)).astype(dtype),
        "x": np.arange(N, dtype=dtype),
        "y": np.arange(N) % 2,
        "W": fractions(C, D),
        "w": fractions(D),
        "b": 0.3125 if binary else fractions(C),
        "means": fractions(C, D),
        "variances": 1 + fractions(C, D),
        "covariances": np.array([np.eye(D) + c / 4 for c in range(C)], dtype),
        "weights": [fractions(D, HIDDEN), fractions(HIDDEN, outputs)],
        "biases": [fractions(HIDDEN), fractions(outputs)],
        "order": np.arange(N)[::-1].repeat(2)[1:],
        "batch_size": 4,
        "step": 0.125,
        "k": 3,
    }
    return {name: everything[name] for name in parameters(kernel) if name in everything}


def leaves(value):
    """The arrays and scalars in nested lists, tuples and dictionaries."""
    if isinstance(value, dict):
        return leaves(list(value.values()))
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def converted(value, convert, names=None):
    """Arguments with `convert` applied to every array, or to those of the given names."""
    if isinstance(value, dict):
        return {k: converted(v, convert) if k in (names or value) else v for k, v in value.items()}
    if isinstance(value, list):
        return [convert(array) for array in value]
    return convert(value) if isinstance(value, np.ndarray) else value


def floating_arrays(arguments):
    named = ((name, leaf) for name in FLOATING for leaf in leaves(arguments.get(name, [])))
    return [(name, leaf) for name, leaf in named if isinstance(leaf, np.ndarray)]


def call(form, kernel, arguments):
    return leaves(getattr(form, kernel)(**arguments))


def assert_same(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        assert_array_equal(ours, theirs, strict=True)


def assert_like_float64_loops(form, kernel, arguments, dtype):
    wide = converted(arguments, lambda array: array.astype(np.float64), FLOATING)
    tolerance = 200 * np.finfo(dtype).eps
    for ours, theirs in zip(call(form, kernel, arguments), call(loops, kernel, wide), strict=True):
        assert (ours.dtype, ours.shape) == (dtype, theirs.shape)
        assert np.isfinite(ours).all()
        assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", FORMS)
def test_a_form_exports_the_nine_kernels(name):
    module = importlib.import_module(f"impls.{name}")
    assert len(module.__all__) == 9
    for kernel in module.__all__:
        function = getattr(module, kernel)
        assert inspect.signature(function).parameters == parameters(kernel)
        assert pickle.loads(pickle.dumps(function)) is function


# Precision and conversions


@every_kernel
@both_precisions
def test_results_keep_the_precision_of_the_arrays(form, kernel, dtype):
    assert_like_float64_loops(form, kernel, example(kernel, dtype), dtype)


@every_kernel
@pytest.mark.parametrize("other", [np.float64, np.float16, np.longdouble])
def test_one_array_that_is_not_float32_gives_float64(form, kernel, other):
    narrow, expected = example(kernel, np.float32), call(form, kernel, example(kernel))
    for name, _ in floating_arrays(narrow):
        mixed = converted(narrow, lambda array: array.astype(other), [name])
        assert_same(call(form, kernel, mixed), expected)


@every_kernel
@both_precisions
def test_labels_order_and_scalars_never_decide_the_precision(form, kernel, dtype):
    arguments = example(kernel, dtype)
    expected = call(form, kernel, arguments)
    for kind in (np.float64, np.float32, np.uint8, np.uint64):
        changed = converted(arguments, lambda array: array.astype(kind), ["y", "order"])  # noqa: B023
        for name, value in arguments.items():
            if isinstance(value, float) and issubclass(kind, np.floating):
                changed[name] = np.array(value, kind) if kind is dtype else kind(value)
            elif isinstance(value, int) and issubclass(kind, np.integer):
                changed[name] = kind(value)
        assert_same(call(form, kernel, changed), expected)


@every_kernel
@both_precisions
@pytest.mark.parametrize(("kind", "factor"), [(np.uint8, 85), (np.int64, -9), (bool, 1)])
def test_whole_data_is_converted_before_any_arithmetic(form, kernel, dtype, kind, factor):
    dtype = np.float64 if kernel == "trig_features" else dtype  # it has no other array
    whole = converted(example(kernel, dtype), lambda X: (X % 4 * factor).astype(kind), ["X", "x"])
    floats = converted(whole, lambda X: X.astype(dtype), ["X", "x"])
    whole = converted(whole, lambda y: y.astype(kind), ["y"])
    assert_same(call(form, kernel, whole), call(form, kernel, floats))


@pytest.mark.parametrize(
    ("kernel", "name", "word"),
    [("binary_gradient", "loss", "logistic"), ("mlp_forward", "activation", "tanh")],
)
def test_a_member_of_an_enum_of_strings_means_its_value(form, kernel, name, word):
    member = enum.Enum("Choice", {"FIRST": word}, type=str).FIRST
    arguments = example(kernel)
    assert_same(call(form, kernel, arguments | {name: member}), call(form, kernel, arguments))


def test_uint8_never_wraps(form):
    X, means, variances = (np.array([[value]], np.uint8) for value in (3, 203, 200))
    expected = [[-(200 + math.log(400 * math.pi)) / 2]]
    assert_allclose(form.nb_log_likelihood(X, means, variances), expected, 1e-14, strict=True)


def strided(array):
    return np.flip(np.flip(array).repeat(2, axis=-1))[..., ::2]


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def unaligned(array):
    buffer = bytearray(b"\0" + array.tobytes())
    return np.frombuffer(buffer, array.dtype, offset=1).reshape(array.shape)


def labelled(array):
    """With a reversed index, which must not be used to align anything."""
    kind = {1: pd.Series, 2: pd.DataFrame}.get(array.ndim)
    return kind(array, index=range(len(array), 0, -1)) if kind else array


CONTAINERS = {
    "list": np.ndarray.tolist,
    "Fortran": np.asfortranarray,
    "strided": strided,
    "read-only": read_only,
    "unaligned": unaligned,
    "byte-swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "masked, nothing hidden": np.ma.array,
    "pandas": labelled,
    "nullable pandas": lambda array: labelled(array).convert_dtypes() if array.ndim < 3 else array,
}


@every_kernel
@pytest.mark.parametrize("container", CONTAINERS)
def test_the_container_does_not_matter(form, kernel, container):
    # Python's floats are float64, and so are the objects in a nullable table.
    for dtype in [np.float64] + [np.float32] * (container not in ("list", "nullable pandas")):
        arguments = example(kernel, dtype)
        wrapped = converted(arguments, CONTAINERS[container])
        ours, theirs = call(form, kernel, wrapped), call(form, kernel, arguments)
        if container == "Fortran" or "pandas" in container:  # summed as they lie, in another order
            for a, b in zip(ours, theirs, strict=True):
                np.testing.assert_allclose(
                    a, b, 0, 4 * np.finfo(dtype).eps * abs(b).max(), strict=True
                )
        else:
            assert_same(ours, theirs)


# Memory and empty inputs


@every_kernel
@pytest.mark.parametrize("change", [{}, {"order": []}, {"step": 0}], ids=str)
def test_arguments_are_unchanged_and_results_are_new(form, kernel, change):
    arguments = example(kernel)
    arguments |= {name: value for name, value in change.items() if name in arguments}
    before = copy.deepcopy(arguments)
    first, second = call(form, kernel, arguments), call(form, kernel, arguments)
    assert_same(leaves(arguments), leaves(before))
    assert_same(first, second)
    for result in second:
        others = [other for other in leaves(arguments) + first + second if other is not result]
        assert not any(np.shares_memory(result, other) for other in others)


@both_precisions
def test_no_rows_give_empty_results(form, dtype):
    widths = {"mlp_forward": C, "nb_log_likelihood": C, "qda_log_likelihood": C, "trig_features": 7}
    for kernel, width in widths.items():
        assert_same(call(form, kernel, example(kernel, dtype, N=0)), [np.empty((0, width), dtype)])
    assert_array_equal(form.trig_features(np.ones(2, dtype), 0), [[1], [1]])


@pytest.mark.parametrize("kernel", SWEEPS)
@pytest.mark.parametrize("rows", [0, N])
def test_an_empty_sweep_returns_the_start(form, kernel, rows):
    arguments = example(kernel, N=rows) | {"order": []}
    start = [array for name, array in floating_arrays(arguments) if name != "X"]
    assert_same(call(form, kernel, arguments), start)


@pytest.mark.parametrize("kernel", SWEEPS)
@pytest.mark.parametrize("batch_size", [N, N + 1, 10**30])
def test_one_batch_of_all_rows_is_a_gradient_step(form, kernel, batch_size):
    gradient = kernel.replace("sgd", "gradient")
    arguments = example(kernel) | {"order": range(N), "batch_size": batch_size}
    start = [array for name, array in floating_arrays(arguments) if name != "X"]
    slopes = call(loops, gradient, example(gradient))
    for new, old, slope in zip(call(form, kernel, arguments), start, slopes, strict=True):
        assert_allclose(new, old - 0.125 * slope, rtol=0, atol=1e-15)


# Extremes


@both_precisions
def test_a_perceptron_margin_of_zero_is_a_mistake(form, dtype):
    X, y = np.array([[1, 2], [3, 1], [5, 1], [1, 5]], dtype), [1, 0, 1, 0]
    # Every margin is 0; then the margins are 0, 0, −2 and 6.
    for w, b, dw, db in [([0, 0], 0, [-0.5, 0.75], 0), ([-1, -2], 5, [-0.75, -0.5], -0.25)]:
        result = form.binary_gradient(X, y, np.array(w, dtype), b, "perceptron")
        assert_same(result, [np.array(dw, dtype), dtype(db)])


@both_precisions
def test_logits_of_ten_thousand(form, dtype):
    X, y = np.array([[1], [-1], [2], [-2]], dtype), [0, 0, 1, 1]  # rows 0 and 3 are wrong
    W, b = np.array([[-1e4], [1e4]], dtype), np.zeros(2, dtype)
    dW, order = np.array([[-0.75], [0.75]]), range(4)
    for result, expected in [
        (form.softmax_gradient(X, y, W, b), [dW, 0]),
        (form.softmax_sgd(X, y, W, b, order, 4, 1), [W - dW, 0]),
        (form.binary_gradient(X, y, W[1], 0), [0.75, 0]),
        (form.mlp_gradient(X, y, [W.T], [b]), [dW.T, 0]),
        (form.mlp_gradient(X, y, [W[1:]], [b[1:]]), [0.75, 0]),
        (form.mlp_sgd(X, y, [W[1:]], [b[1:]], order, 4, 1), [1e4 - 0.75, 0]),
    ]:
        for ours, theirs in zip(leaves(result), expected, strict=True):
            assert_allclose(ours, theirs, rtol=0, atol=1e-30)


@both_precisions
@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.parametrize("kernel", ["mlp_forward", "mlp_gradient", "mlp_sgd"])
def test_saturated_hidden_units(form, kernel, activation, dtype):
    arguments = example(kernel, dtype) | {"activation": activation}
    arguments["biases"][0][:4] = 1e4, -1e4, 100, -100
    assert_like_float64_loops(form, kernel, arguments, dtype)


@pytest.mark.parametrize("kernel", ["nb_log_likelihood", "qda_log_likelihood"])
@pytest.mark.parametrize(("dtype", "far"), [(np.float32, 1e4), (np.float64, 1e8)])
def test_a_class_far_from_the_others(form, kernel, dtype, far):
    arguments = example(kernel, dtype)
    arguments["means"][1] += far
    arguments["X"][::2] += far
    assert_like_float64_loops(form, kernel, arguments, dtype)


@both_precisions
def test_hundreds_of_small_variances(form, dtype):
    D, variance = 200, 2.0**-20  # their product underflows
    X, means = np.full((1, D), 2.0**-10, dtype), np.zeros((1, D), dtype)
    variances = np.full(D, variance, dtype)
    expected = -D * (1 + math.log(2 * math.pi * variance)) / 2
    tolerance = D * np.finfo(dtype).eps
    assert_allclose(form.nb_log_likelihood(X, means, [variances]), expected, tolerance)
    assert_allclose(form.qda_log_likelihood(X, means, [np.diag(variances)]), expected, tolerance)


@both_precisions
def test_tiny_and_huge_variances(form, dtype):
    limits = np.finfo(dtype)
    for variance in (limits.smallest_normal, limits.max / 8):
        variances, zero = np.full((1, 2), variance, dtype), np.zeros((1, 2), dtype)
        X = np.sqrt(variances) * np.array([0, 2], dtype)
        expected = -2 - math.log(2 * math.pi) - math.log(variance)
        assert_allclose(form.nb_log_likelihood(X, zero, variances), expected, 8 * limits.eps)
        result = form.qda_log_likelihood(X, zero, np.diag(variances[0])[None])
        assert_allclose(result, expected, 8 * limits.eps)


@pytest.mark.parametrize("count", [1, 200, 5000])
@pytest.mark.parametrize("angle", [1000.1, -1.7e9, 1e38])
def test_large_float32_angles_keep_their_digits(form, angle, count):
    x, k = np.full(count, angle, np.float32), 20
    angles = float(x[0]) * np.arange(1, k + 1)  # exact
    expected = np.tile([1, *np.sin(angles), *np.cos(angles)], (count, 1))
    assert_allclose(form.trig_features(x, k), expected, atol=4 * k * np.finfo(np.float32).eps)


@both_precisions
def test_k_in_the_thousands(form, dtype):
    x, k = np.array([1e-3, 0.7, -2.9, np.pi], dtype), 3000
    angles = np.outer(x.astype(np.longdouble), np.arange(1, k + 1))
    error = np.abs(form.trig_features(x, k)[:, 1:] - np.hstack([np.sin(angles), np.cos(angles)]))
    assert (error <= 4 * np.finfo(dtype).eps * np.tile(np.arange(1, k + 1), 2)).all()


@every_kernel
@both_precisions
def test_overflow_and_underflow_neither_raise_nor_warn(form, kernel, dtype):
    shapes = [result.shape for result in call(form, kernel, example(kernel, dtype))]
    limits = np.finfo(dtype)
    for value in (limits.max, -limits.max, np.inf, limits.smallest_subnormal):
        for name, _ in floating_arrays(example(kernel)):
            arguments = example(kernel, dtype)
            if name in ("variances", "covariances"):  # these must stay valid
                arguments[name] *= limits.smallest_normal / 1001
            else:
                leaves(arguments[name])[0][...] = value
            assert [result.shape for result in call(form, kernel, arguments)] == shapes
    for name, value in example(kernel).items():
        if isinstance(value, float):
            results = call(form, kernel, example(kernel, dtype) | {name: 1e300})
            assert [result.shape for result in results] == shapes


def test_overflow_in_a_conversion_neither_raises_nor_warns(form):
    features = form.trig_features(np.array([np.finfo(np.longdouble).max, 0]), 1)
    assert_array_equal(features[1], [1, 0, 1])
    arguments = example("softmax_sgd", N=70_000) | {"order": [1]}  # more rows than float16 holds
    narrow = arguments | {"order": np.ones(1, np.float16)}
    assert_same(call(form, "softmax_sgd", narrow), call(form, "softmax_sgd", arguments))


VARIANTS = [(kernel, {}, C) for kernel in CONTRACTS] + [
    ("binary_gradient", {"loss": "perceptron"}, C),
    ("mlp_gradient", {"activation": "logistic"}, 1),
    ("mlp_sgd", {"activation": "logistic", "batch_size": 1}, 1),
    ("mlp_sgd", {"order": [1], "batch_size": 1}, C),
    ("mlp_sgd", {"order": [0, 1, 2, 3]}, C),
    ("softmax_sgd", {"order": [1], "batch_size": 1}, C),
    ("softmax_sgd", {"order": [0, 1, 2]}, C),
    ("softmax_sgd", {"order": [0, 1], "batch_size": 1}, C),
]


@pytest.mark.parametrize("form", FORMS[1:], indirect=True)
@pytest.mark.parametrize(("kernel", "options", "outputs"), VARIANTS, ids=str)
@pytest.mark.parametrize("mostly_zero", [False, True], ids=["dense", "mostly zero"])
def test_a_nan_reaches_the_same_results_in_every_form(form, kernel, options, outputs, mostly_zero):
    """0 × NaN is NaN, so a form that skips zeros must still notice what they would have met."""
    wide = mostly_zero and kernel != "qda_log_likelihood"
    for dtype in (np.float32, np.float64):
        arguments = example(kernel, dtype, D=70 if wide else D, outputs=outputs) | options
        if mostly_zero and "X" in arguments:
            arguments["X"][:, np.arange(arguments["X"].shape[1]) % 16 != 2] = 0
        for name, array in floating_arrays(arguments):
            if name in ("variances", "covariances"):
                continue
            at = (1,) * array.ndim if min(array.shape) > 1 else 0  # where sparse X has only zeros
            kept, array[at] = array[at].copy(), np.nan
            expected = list(map(np.isnan, call(loops, kernel, arguments)))
            assert any(map(np.any, expected)), name
            for ours, theirs in zip(call(form, kernel, arguments), expected, strict=True):
                assert_array_equal(np.isnan(ours), theirs, f"a NaN in {name}, {dtype.__name__}")
            array[at] = kept


@pytest.mark.parametrize("form", FORMS[1:], indirect=True)
def test_a_lone_zero_does_not_hide_a_nan(form):
    X, y, zero, nan = np.array([[1], [np.nan]]), [0, 1], np.zeros((1, 1)), np.full((1, 1), np.nan)
    assert np.isnan(form.binary_gradient(X, y, [0.0], 0.0)[1])
    assert np.isnan(form.binary_gradient(X, y, [0.0], 0.0, "perceptron")[1])
    assert_array_equal(form.mlp_forward(X, [zero], [[0]]), [[0], [np.nan]])
    assert np.isnan(form.mlp_forward(zero, [nan.repeat(2, axis=1)], [[0, 0]])).all()
    assert np.isnan(form.mlp_gradient(zero, [0], [zero.repeat(2, axis=1)], [[np.nan, 0]])[0]).all()


@pytest.mark.parametrize("loss", ["logistic", "perceptron"])
def test_a_nan_margin_makes_the_gradient_nan(form, loss):
    for X, b in [([[1, 0], [0, 0]], np.nan), ([[np.inf, -np.inf], [1, 0]], 0)]:
        dw, db = form.binary_gradient(X, [1, 0], [1.0, 1.0], b, loss)
        assert np.isnan([*dw, db]).all()


# Bad arguments


def put(value, at=1):
    def change(array):
        changed = array.astype(np.result_type(array, np.array(value)))
        changed.flat[at] = value
        return changed

    return change


def in_layer(i, change):
    return lambda layers: [change(a) if n == i else a for n, a in enumerate(layers)]


def shorter(array):
    return array[..., :-1]


NOT_NUMBERS = [
    (None, "real numbers"),
    ("1.5", "real numbers"),
    ([[1, 2], [3]], "rectangular"),
    ([10**400], "too large"),
    (lambda array: np.add(array, 1j), "real numbers"),
    (lambda array: np.ma.array(array, mask=True), "masked"),
]
NOT_ARRAYS = [*NOT_NUMBERS, (1.0, "shape"), (lambda array: array[..., None], "shape")]
NOT_INDICES = [
    *NOT_ARRAYS,
    *((put(value), r"in 0\.\..*\[1\] is") for value in (-1, 0.5, np.nan, np.inf, 2**40, -(2**63))),
    (lambda array: np.full(len(array), 2**64 - 1, np.uint64), "is 18446744073709551615"),
]
NOT_INTEGERS = [(value, "an integer") for value in (2.5, 2.0, "2", None, [2])]
NOT_SCALARS = [*NOT_NUMBERS, ([0.1, 0.2], "single number")]
NOT_LAYERS = [
    (None, "a list of one array per layer"),
    (lambda layers: layers[0], "a list of one array per layer"),
    ([], "at least one layer"),
    (in_layer(1, lambda array: "text"), r"\[1\] must hold real numbers"),
    (in_layer(1, lambda array: array[:-1]), r"\[1\] must have shape"),
    (in_layer(0, lambda array: array[None]), r"\[0\] must have shape"),
]
# For each argument: a bad value, or a function that spoils the good one, and words of the message.
BAD = {
    "X": [*NOT_ARRAYS, (lambda X: X[0], r"\(N, D\)"), (lambda X: X[:, :0], "D ≥ 1")],
    "x": NOT_ARRAYS,
    "y": [*NOT_INDICES, (put(C), r"y\[1\] is 3"), (shorter, "one label per row")],
    "W": [*NOT_ARRAYS, (shorter, r"\(C, 4\)"), (np.transpose, "shape"), (lambda W: W[:0], "C ≥ 1")],
    "w": [*NOT_ARRAYS, (shorter, r"\(4,\)")],
    "b": [*NOT_NUMBERS, ([0.0], r"shape")],
    "means": [*NOT_ARRAYS, (shorter, r"\(C, 4\)"), (lambda means: means[:0], "C ≥ 1")],
    "variances": [
        *NOT_ARRAYS,
        (lambda variances: variances[:1], r"\(3, 4\)"),
        *((put(v, at=6), r"positive.*\[1, 2\]") for v in (0, -0.0, -1, np.nan, np.inf)),
    ],
    "covariances": [
        *NOT_ARRAYS,
        (lambda covariances: covariances[0], r"\(3, 4, 4\)"),
        *((put(value, at=17), r"\[1\] must be finite") for value in (np.nan, np.inf)),
        (put(0.3, at=17), r"\[1\] must be symmetric"),
        *((put(value, at=16), r"\[1\] must be positive definite") for value in (0, -1, 0.1)),
    ],
    "weights": [*NOT_LAYERS, (in_layer(1, lambda W: W[:, :0]), "outputs ≥ 1")],
    "biases": [*NOT_LAYERS, (lambda biases: biases[:1], "2 layers like weights")],
    "order": [*NOT_INDICES, (put(N), r"order\[1\] is 6")],
    "batch_size": [*NOT_INTEGERS, (0, "at least 1"), (-1, "at least 1")],
    "step": [*NOT_SCALARS, (np.nan, "finite"), (np.inf, "finite")],
    "k": [*NOT_INTEGERS, (-1, "at least 0"), (2**63, "at most")],
    "loss": [(value, "'logistic' or 'perceptron'") for value in ("hinge", None, ["logistic"])],
    "activation": [(value, "'tanh' or 'logistic'") for value in ("relu", "Tanh", None)],
}


@pytest.mark.parametrize(("kernel", "name"), [(k, p) for k in CONTRACTS for p in parameters(k)])
def test_a_bad_argument_is_named_with_what_was_expected(form, kernel, name):
    call(form, kernel, example(kernel))  # from here on, the Numba form's checks are compiled
    for bad, words in BAD[name]:
        arguments = example(kernel)
        arguments[name] = bad(arguments[name]) if callable(bad) else bad
        with pytest.raises((ValueError, TypeError), match=rf"^{name}\b") as raised:
            call(form, kernel, arguments)
        assert re.search(words, str(raised.value))
        assert raised.traceback[-1].path.parent.name == "contracts"


@pytest.mark.parametrize("kernel", GRADIENTS)
def test_a_gradient_over_no_rows_is_refused(form, kernel):
    with pytest.raises(ValueError, match="X must have at least one row"):
        call(form, kernel, example(kernel, N=0))


@pytest.mark.parametrize("kernel", ["binary_gradient", "mlp_gradient", "mlp_sgd"])
def test_one_output_takes_labels_0_and_1(form, kernel):
    with pytest.raises(ValueError, match=r"0\.\.1, but y\[2\] is 2"):
        call(form, kernel, example(kernel, outputs=1) | {"y": np.arange(N) % 3})


@both_precisions
def test_singularity_is_judged_relative_to_scale(form, dtype):
    rng, zero = np.random.default_rng(0), np.zeros((1, 5), dtype)
    cholesky_accepts = 0
    for _ in range(50):
        factor = rng.normal(size=(5, 12)) * 10 ** rng.uniform(-8, 8, (5, 1))
        full, singular = ((F @ F.T).astype(dtype) for F in (factor, factor[:, :4]))
        assert np.isfinite(form.qda_log_likelihood(zero, zero, full[None]))
        with pytest.raises(ValueError, match=r"covariances\[0\] must be positive definite"):
            form.qda_log_likelihood(zero, zero, singular[None])
        cholesky_accepts += lapack.dpotrf(singular)[1] == 0
    assert cholesky_accepts > 0


@both_precisions
def test_a_covariance_may_be_asymmetric_by_rounding(form, dtype):
    arguments = example("qda_log_likelihood", dtype)
    expected, eps = form.qda_log_likelihood(**arguments), np.finfo(dtype).eps
    arguments["covariances"][1, 0, 1] *= 1 + eps
    assert_allclose(form.qda_log_likelihood(**arguments), expected, 8 * eps)


@both_precisions
@pytest.mark.parametrize("D", [1, 2, 3, 9, 40, 70])
def test_the_numba_forms_shortcut_refuses_just_what_the_contract_does(D, dtype):
    def outcome(function, covariance):
        try:
            function(np.zeros((1, D), dtype), np.zeros((2, D), dtype), covariance)
        except ValueError as error:
            return str(error)

    rng, info, outcomes = np.random.default_rng(D), np.finfo(dtype), set()
    for least, scale, damage in itertools.product(
        [1, *np.geomspace(info.eps / 10, 0.1, 40), 0, -1e-3, -1],
        [1, -1, info.tiny / 1000, info.max / 10],
        [None, np.nan, np.inf, 7],
    ):
        axes = np.linalg.qr(rng.standard_normal((D, D)))[0]
        half = (axes * [least, *[1] * (D - 1)]) @ axes.T / 2
        covariances = np.array([(half + half.T) * scale, np.eye(D)], dtype)
        if damage is not None:
            covariances[0, rng.integers(D), rng.integers(D)] = damage
        expected = outcome(CONTRACTS["qda_log_likelihood"], covariances)
        assert outcome(numba.qda_log_likelihood, covariances) == expected, (least, scale, damage)
        outcomes.add(expected)
    assert len(outcomes) >= 3
