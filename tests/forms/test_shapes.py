"""The fast forms agree with the loops on any shape, on one thread and on several."""

import tracemalloc

import numpy as np
import pytest
from hotkernels.bench.kernels import KERNELS, mlp_sgd, nb_log_likelihood
from hotkernels.bench.suite import Suite
from hypothesis import given, settings
from hypothesis import strategies as st

from hotkernels.agreement import nested
from hotkernels.checks import Implementation
from hotkernels.results import Column
from hotkernels.runner import Runner
from impls import loops, numba, vectorized
from impls.numba.runtime import threads

features, classes = st.integers(1, 300), st.integers(1, 13) | st.integers(30, 40)
batch = {"batch": st.integers(1, 130), "visits": st.none() | st.integers(1, 150)}
network = {
    "layers": st.lists(st.integers(1, 140), min_size=2, max_size=5).map(
        lambda widths: "-".join(map(str, widths))
    ),
    "activation": st.sampled_from(["tanh", "logistic"]),
    "data": st.sampled_from(["normal", "sparse"]),
}
SHAPES = {
    "softmax_gradient": {"D": features, "C": classes},
    "softmax_sgd": {"D": features, "C": classes, **batch},
    "binary_gradient": {"D": features, "loss": st.sampled_from(["logistic", "perceptron"])},
    "trig_features": {"k": st.integers(0, 70) | st.integers(120, 400)},
    "nb_log_likelihood": {"D": features, "C": classes},
    "qda_log_likelihood": {"D": st.integers(1, 75), "C": classes},
    "mlp_forward": network,
    "mlp_gradient": network,
    "mlp_sgd": network | batch,
}


def assert_agreement(name, dtype, n, shape):
    checks = Suite().kernels[name]
    arguments = KERNELS[name].inputs(np.random.default_rng(n), n, **shape)
    checks.note_pace("loops", 1, 1)  # so slow that the compiled loops give the answer
    given = checks.input_from("drawn", "", arguments, dtype)
    for form in (vectorized, numba):
        record = Column(name=form.__name__, label="", role="fast")
        checks.add(Implementation(record, Runner(getattr(form, name))))
        assert checks.check(record.name, given)[0].status == "agrees", checks.result.checks[-1]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", KERNELS)
@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(data=st.data(), n=st.integers(1, 300))
def test_any_shape(name, dtype, data, n):
    assert_agreement(name, dtype, n, data.draw(st.fixed_dictionaries(SHAPES[name])))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("softmax_gradient", {"D": 530, "C": 3}),
        ("softmax_sgd", {"D": 530, "C": 3, "batch": 2300}),
        ("binary_gradient", {"D": 530}),
        ("trig_features", {"k": 200}),
        ("nb_log_likelihood", {"D": 130, "C": 3}),
        ("qda_log_likelihood", {"D": 130, "C": 2}),
        ("mlp_forward", {"layers": "130-410-3"}),
        ("mlp_gradient", {"layers": "130-410-3", "data": "sparse"}),
        ("mlp_sgd", {"layers": "130-410-1", "batch": 1000}),  # the last has 3 rows
    ],
)
def test_many_blocks_on_up_to_five_threads(name, shape, dtype, monkeypatch):
    asked = []
    monkeypatch.setattr(threads, "allowed_threads", lambda: asked.append(name) or 5)
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 10**6)
    assert_agreement(name, dtype, 5003, shape)
    assert asked


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("C", [1, 2, 3, 8, 9, 15, 16, 17, 40])
@pytest.mark.parametrize("D", [1, 3, 20, 49, 130])
def test_single_samples(D, C, dtype):
    assert_agreement("softmax_sgd", dtype, 20, {"D": D, "C": C, "batch": 1, "visits": 70})


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.parametrize(
    "layers",
    [
        "1-1",
        "3-2",
        "2-4-1",
        "5-1-3",
        "9-17-8-16-1",
        "64-64-70",
        "3-129-2",
        "70-1",
        "90-3-2",
        "200-40-1",
        "49-15-513-2",
    ],
)
@pytest.mark.parametrize("data", ["normal", "sparse"])
def test_single_samples_of_a_network(layers, activation, data, dtype):
    shape = {"layers": layers, "activation": activation, "batch": 1, "visits": 50, "data": data}
    assert_agreement("mlp_sgd", dtype, 20, shape)


@pytest.mark.parametrize("form", [vectorized, numba])
@pytest.mark.parametrize("value", [np.inf, np.nan])
@pytest.mark.parametrize("layers", ["3-1", "3-2", "3-5-1", "3-5-4-3", "60-1", "60-20-3"])
@pytest.mark.parametrize("visit", [0, -1])
def test_a_single_sample_that_is_not_finite_spoils_what_it_does_in_the_loops(
    form, value, layers, visit
):
    X, *rest = mlp_sgd.inputs(np.random.default_rng(0), 4, 1, layers=layers)
    X[rest[3][visit], 1] = value
    ours, theirs = (nested.arrays(each.mlp_sgd(X, *rest)) for each in (form, loops))
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-12)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", ["nb_log_likelihood", "qda_log_likelihood"])
@pytest.mark.parametrize("n", [16, 17, 1300, 2065])
@pytest.mark.parametrize("D", [1, 2, 9])
def test_narrow_rows_in_long_blocks(D, n, name, dtype):
    assert_agreement(name, dtype, n, {"D": D, "C": 2})


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", ["mlp_forward", "mlp_gradient"])
@pytest.mark.parametrize("layers", ["900-1", "900-3-2", "900-8-2", "900-16-1", "4000-2"])
def test_narrow_layers(layers, name, dtype):
    assert_agreement(name, dtype, 130, {"layers": layers})


@pytest.mark.parametrize("form", [vectorized, numba])
def test_infinity_among_zeros_spoils_the_same_weights_as_in_the_loops(form):
    X, *rest = mlp_sgd.inputs(np.random.default_rng(0), 8, 1, layers="67-17-1", data="sparse")
    X[:, 5] = 0
    X[rest[3][0], 5] = np.inf
    ours, theirs = (nested.arrays(each.mlp_sgd(X, *rest)) for each in (form, loops))
    assert [np.isnan(a).tolist() for a in ours] == [np.isnan(a).tolist() for a in theirs]


@pytest.mark.parametrize("form", [vectorized, numba])
def test_a_subnormal_variance(form):
    X, means, variances = nb_log_likelihood.inputs(np.random.default_rng(0), 9, D=3, C=2)
    X[:, 0], means[0, 0], variances[0, 0] = 0, 0, 1e-315
    expected = loops.nb_log_likelihood(X, means, variances)
    np.testing.assert_allclose(form.nb_log_likelihood(X, means, variances), expected, rtol=1e-13)


@pytest.mark.parametrize("form", [vectorized, numba])
@pytest.mark.parametrize("D", [2, 7, 70])
@pytest.mark.parametrize("name", sorted(KERNELS.keys() - {"trig_features"}))
def test_column_major_data_gives_the_same_and_is_not_copied(name, D, form):
    shape = {"layers": f"{D}-3-1"} if "mlp" in name else {"D": D}
    shape |= {"C": 2} if not name.startswith(("mlp", "binary")) else {}
    shape |= {"batch": 5, "visits": 50} if "sgd" in name else {}
    X, *rest = KERNELS[name].inputs(np.random.default_rng(0), 3_000_003 // D, **shape)
    expected, X = getattr(form, name)(X, *rest), np.asfortranarray(X)
    tracemalloc.start()
    result = nested.arrays(getattr(form, name)(X, *rest))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - sum(array.nbytes for array in result) < X.nbytes / 2
    for ours, theirs in zip(result, nested.arrays(expected), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-13)
