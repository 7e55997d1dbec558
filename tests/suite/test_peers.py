"""Each peer computes the same thing as the loops."""

import os
import platform
import shutil

import pytest
import sklearn
from hotkernels.bench.peer_runner import PeerRunner
from hotkernels.bench.peers import sklearn as sklearn_peer
from hotkernels.bench.suite import Suite

from hotkernels.kernel import Size
from hotkernels.runner import Schedule
from hotkernels.worker import Worker
from impls.contracts import CONTRACTS


@pytest.fixture(scope="module")
def suite():
    suite = Suite()
    suite.add_own_forms()
    suite.add_peers()
    yield suite
    suite.close()


@pytest.mark.parametrize("peer", ["textbook", "sklearn", "pytorch", "jax"])
def test_a_peer_misses_no_ordinary_case(suite, peer):
    kernels = [checks for checks in suite.kernels.values() if peer in checks.columns]
    if not kernels:
        pytest.skip("the [peers] extra is not installed")
    assert len(kernels) == (5 if peer == "sklearn" else len(CONTRACTS))
    for checks in kernels:
        ordinary = [
            g for g in checks.hard_inputs("float64") if g.name in ("odd sizes", "short batch")
        ]
        assert [checks.check(peer, given)[0].status for given in ordinary] == ["agrees"]


@pytest.mark.parametrize("peer", ["textbook", "pytorch", "jax"])
@pytest.mark.parametrize(
    ("kernel", "size"),
    [
        ("softmax_gradient", Size(1_000_000, {"D": 2, "C": 3})),
        ("softmax_sgd", Size(200_000, {"D": 32, "C": 10, "batch": 50_000})),
    ],
)
def test_a_peers_long_sums_hold_in_float32(suite, peer, kernel, size):
    checks = suite.kernels[kernel]
    if peer not in checks.columns:
        pytest.skip("the [peers] extra is not installed")
    suite.use_threads(2)
    assert checks.check(peer, checks.timed_input("long", size, "float32"))[0].status == "agrees"


def test_a_peers_context_holds_during_its_turn_alone(monkeypatch):
    seen = []
    monkeypatch.setattr(
        sklearn_peer, "mlp_forward", lambda _: lambda: seen.append(sklearn.get_config())
    )
    runner = PeerRunner(sklearn_peer, "mlp_forward")
    runner.hold(([1.0],))
    runner.block(Schedule(calls=3, rounds=1, warm_up=False, settle=False))
    assert [config["assume_finite"] for config in seen] == [True] * 3
    assert not sklearn.get_config()["assume_finite"]


@pytest.fixture
def full_suite(suite):
    if "pytorch" not in suite.kernels["trig_features"].columns:
        pytest.skip("the [peers] extra is not installed")
    assert "torch_compile" not in suite.kernels["trig_features"].columns
    full = Suite()
    full.add_peers(full=True)
    yield full
    full.close()


@pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")
def test_torch_compile_agrees(full_suite):
    sizes = {
        "trig_features": Size(1000, {"k": 3}),
        "softmax_sgd": Size(1000, {"D": 5, "C": 3, "batch": 300}),
        "mlp_sgd": Size(1000, {"layers": "5-4-3", "batch": 500}),
    }
    for kernel, size in sizes.items():
        checks = full_suite.kernels[kernel]
        check, _ = checks.check("torch_compile", checks.timed_input("", size, "float32"))
        assert check.status == "agrees"
    full_suite.name_blas()
    assert "PyTorch" in checks.columns["torch_compile"].record.blas


def test_torch_compile_is_skipped_with_a_reason_without_a_compiler(
    full_suite, monkeypatch, tmp_path
):
    monkeypatch.setenv("CXX", str(tmp_path / "no-compiler"))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    checks = full_suite.kernels["trig_features"]
    given = checks.timed_input("", Size(1000, {"k": 3}), "float32")
    check, _ = checks.check("torch_compile", given)
    assert check.status == "unsupported"
    assert "C++ compiler" in check.mismatch.message


def test_on_macos_numpy_runs_in_a_process_that_began_with_its_thread_count(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    suite = Suite()
    suite.add_own_forms()
    trig, [worker] = suite.kernels["trig_features"], suite.workers
    assert trig.columns["vectorized"].runner.worker is worker
    assert trig.check("vectorized", trig.hard_inputs("float64")[0])[0].status == "agrees"
    suite.close()
    worker = Worker(lambda: {"setting": os.getenv}, 20)
    for threads in (1, 2):
        worker.use_threads(threads)
        assert worker.call("setting", "__call__", "VECLIB_MAXIMUM_THREADS") == str(threads)
    worker.close()
