"""The benchmark of threads and rows, on a kernel whose time and memory are known."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from hotkernels.bench import scaling
from hotkernels.bench.kernels.trig_features import KERNEL

from hotkernels.kernel import Size
from hotkernels.runner import Runner
from hotkernels.timing import conditions


@pytest.fixture(autouse=True)
def known_kernel(monkeypatch):
    """It takes 2 µs a row, shared among the threads, and 1 kB a row beyond its result."""
    spent = []

    def kernel(x, k):
        spent.append(2e-6 * len(x) / numba.get_num_threads())
        return np.ones((len(x), 125))[:, 0].copy()

    def clock(runner, calls):
        runner.call()
        return spent[-1] * len(calls)

    monkeypatch.setattr(scaling.numba, "trig_features", kernel)
    monkeypatch.setattr(Runner, "_clock", clock)
    monkeypatch.setattr(scaling, "BLOCKS", 2)


def test_by_threads():
    cores = conditions.all_cores()
    lines = scaling.by_threads(replace(KERNEL, sizes=[Size(500, {"k": 1})]), cores)
    assert [line.split()[:3] for line in lines] == [
        [f"trig_features-k1-n500-{dtype}", "1.0000", f"{cores}.00"]
        for dtype in ("float64", "float32")
    ]


def test_by_rows():
    times, spare = (part.split() for part in scaling.by_rows(KERNEL, (1000, 3000)).split("|"))
    assert times == ["trig_features", "2000.0", "2000.0"]
    assert list(map(int, spare)) == pytest.approx([1000, 3000], abs=5)
