"""The random draw of shapes, and the limit that it is set against. No test here judges a time."""

import numpy as np
import pytest
from hotkernels.bench import cli, draw, plan
from hotkernels.bench.kernels import KERNELS
from hotkernels.bench.kernels.random_sizes import random_sizes
from hotkernels.bench.machine import probes

from hotkernels import results
from hotkernels.kernel import Size
from impls import numba


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_a_seed_fixes_the_draw(kernel):
    sizes = random_sizes(kernel, 5)
    assert sizes == random_sizes(kernel, 5) != random_sizes(kernel, 6)
    assert len({plan.Planned(kernel.name, size, "float64", 1).id for size in sizes}) == 12


@pytest.mark.parametrize("seed", range(3))
def test_every_draw_has_the_corners(seed):
    def shapes(name):
        return [size.shape for size in random_sizes(KERNELS[name], seed) if size.n > 10]

    assert any(shape["D"] == 1 for shape in shapes("nb_log_likelihood"))
    assert any(shape["layers"].count("-") == 1 for shape in shapes("mlp_forward"))
    assert any(shape["batch"] == 1 and shape["D"] >= 512 for shape in shapes("softmax_sgd"))


@pytest.fixture
def one_small_size(monkeypatch):
    monkeypatch.setattr(draw, "random_sizes", lambda kernel, seed: [Size(9, {"k": seed})])
    monkeypatch.setattr(draw.Suite, "add_peers", lambda *_, **__: None)


def test_the_command_times_one_kernel_in_both_dtypes(one_small_size, tmp_path, capsys):
    assert cli.main(["draw", "trig", "--seed", "3", "--report-dir", str(tmp_path)]) == 0
    run, printed = results.load(tmp_path), capsys.readouterr().out
    [kernel] = run.kernels
    assert [case.dtype for case in kernel.cases] == ["float64", "float32"]
    assert all(set(case.timings) == {"vectorized", "everyday", "numba"} for case in kernel.cases)
    assert printed.count("k=3, N=9") == 2
    assert [column.name for column in kernel.columns if column.blas] == ["vectorized", "everyday"]
    assert set(kernel.cases[0].functions) <= set(run.limits[0].functions["float32"])


def test_a_wrong_kernel_fails_the_draw_and_gets_no_lead(one_small_size, monkeypatch, capsys):
    def wrong(x, k):
        return np.ones((len(x), 2 * k + 1), x.dtype)

    wrong.body = numba.trig_features.body
    monkeypatch.setattr(numba, "trig_features", wrong)
    assert cli.main(["draw", "trig", "--seed", "3"]) == 1
    printed = capsys.readouterr().out
    assert "trig_features in Numba fails" in printed
    assert "×" not in printed.partition("fails")[0]


def test_an_unknown_kernel_is_refused_with_the_known_ones(capsys):
    assert cli.main(["draw", "trig", "sofmax"]) == 2
    assert "'sofmax'; they are nb_log_likelihood" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kernel", "shape", "a_row"),
    [
        ("softmax_sgd", {"D": 3, "C": 5, "batch": 2}, {"exp": 4}),
        ("binary_gradient", {"D": 3, "loss": "perceptron"}, {}),
        ("mlp_forward", {"layers": "3-4-6-5"}, {"tanh": 10}),
        ("mlp_gradient", {"layers": "3-4-6-5"}, {"tanh": 10, "exp": 4}),
        ("mlp_sgd", {"layers": "3-4-1", "activation": "logistic", "batch": 2}, {"exp": 5}),
    ],
)
def test_the_work_counts_functions(kernel, shape, a_row):
    work = KERNELS[kernel].work(*KERNELS[kernel].inputs(np.random.default_rng(0), 7, **shape))
    assert {name: count / 7 for name, count in work.functions.items() if count} == a_row


@pytest.mark.parametrize(
    ("name", "formula"),
    [("exp", np.exp), ("tanh", np.tanh), ("sincos", lambda x: np.sin(x) + np.cos(x))],
)
def test_a_probe_of_the_limit_does_all_its_work(name, formula):
    array = np.linspace(-3, 0, 512)
    probes.FUNCTIONS[name][0](array, 2)
    np.testing.assert_allclose(array[256:], formula(array[:256]), atol=1e-14)
