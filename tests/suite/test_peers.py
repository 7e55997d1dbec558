"""Each peer computes the same thing as the loops."""

import os
import platform

import pytest
from hotkernels.bench.suite import Suite

from hotkernels.kernel import Size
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
