"""What keeps a run short and small."""

import gc
import weakref

import numpy as np
import pytest
from hotkernels.bench.plan import Planned
from hotkernels.bench.precompile import Wanted, precompile
from hotkernels.bench.suite import Suite
from hotkernels.bench.timed_case import TimedCase

from hotkernels.kernel import Size
from hotkernels.timing import conditions


@pytest.fixture
def suite():
    suite = Suite()
    suite.add_own_forms()
    yield suite
    suite.close()


def test_a_timed_input_is_freed_without_waiting_for_the_collector(suite):
    gc.disable()
    try:
        planned = Planned("trig_features", Size(50, {"k": 2}), "float64", 1)
        timed = TimedCase(suite.kernels["trig_features"], planned)
        points = weakref.ref(timed.input.expectation.arguments[0])
        assert timed.admit("vectorized") is None
        assert isinstance(points(), np.ndarray)
        timed.release()
        assert points() is None
    finally:
        gc.enable()


@pytest.mark.skipif(conditions.all_cores() < 2, reason="needs a second core")
def test_workers_compile_both_dtypes_and_report_what_it_took(suite, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))  # this process has read its own already
    wanted = [Wanted("trig_features", "njit", dtype) for dtype in ("float64", "float32")]
    precompile(suite, wanted)
    result = suite.kernels["trig_features"].result
    assert len(list(tmp_path.rglob("*trig_features*.nbc"))) == 2
    assert [(c.dtype, c.cached) for c in result.first_calls] == [
        ("float64", False),
        ("float32", False),
    ]
    assert not result.checks
