"""`hotkernels.benchmark`. No test here judges a time that a machine could change."""

import functools
import time

import numpy as np
import pytest

import hotkernels
from hotkernels import results
from hotkernels.runner import Runner, Schedule
from hotkernels.timing import conditions
from hotkernels.timing.feeding import Feed


def reference(x):
    return np.sort(x)


def rewrite(x):
    return np.sort(x, kind="stable")


def wrong(x):
    return x.copy()


@pytest.fixture(scope="module")
def result():
    def inputs(rng, n):
        return (rng.normal(size=n),)

    return hotkernels.benchmark(reference, rewrite, wrong, inputs=inputs, sizes=[300, 20])


def test_a_wrong_rewrite_is_never_timed(result):
    assert [each.ok for each in result.rewrites] == [True, False]
    assert all(case.timings.keys() == {"reference", "rewrite"} for case in result.record.cases)
    with pytest.raises(ValueError, match="it is wrong"):
        result.speedup(wrong)
    with pytest.raises(AssertionError, match="wrong was not timed"):
        result.assert_faster(wrong, by=1e-9)


def test_speed_ups_and_the_frame_come_from_the_same_blocks(result):
    frame = result.to_frame().set_index(["function", "size"])
    assert len(frame) == 6
    assert frame.loc["wrong"].seconds.isna().all()
    for size in (20, 300):
        ratio = result.speedup(rewrite, size)
        assert ratio.low < ratio.ratio < ratio.high
        assert ratio.ratio == pytest.approx(
            frame.seconds["reference", size] / frame.seconds["rewrite", size]
        )
    assert result.speedup("rewrite").ratio == pytest.approx(frame.speedup["rewrite"].prod() ** 0.5)


def test_assert_faster_needs_the_whole_interval(result):
    ratio = result.speedup(rewrite)
    result.assert_faster(rewrite, by=ratio.low / 2)
    with pytest.raises(AssertionError, match="not shown to be"):
        result.assert_faster(rewrite, by=ratio.ratio)


def test_it_prints_plots_and_saves(result, tmp_path):
    assert "WRONG" in str(result)
    assert "| rewrite | 300 |" in result.to_markdown()
    assert len(result.plot().axes[0].lines) == 2
    assert result.plot()._repr_html_().startswith("<img")
    page = result.save(tmp_path / "new")
    assert "stable" in page.read_text("utf-8")
    assert results.load(page.parent).kernels[0].cases == result.record.cases


def test_names_stay_text_in_a_notebook():
    verdict = hotkernels.check(abs, lambda x: abs(x), args=(-1.5,))
    assert "&lt;lambda&gt;" in verdict._repr_html_()


@pytest.fixture
def spent(monkeypatch):
    """A clock that only the functions under test advance."""
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    return lambda seconds: now.__setitem__(0, now[0] + seconds)


def timed(function, *arguments):
    runner = Runner(function, guest=True)
    feed = runner.habits(arguments)
    runner.hold(arguments, feed)
    return feed, runner.block(Schedule(4, 3, True, False)).seconds


@pytest.mark.parametrize("key", [id, np.ndarray.tobytes])
def test_a_function_that_remembers_is_timed_on_new_inputs(spent, key):
    last = [None, None]

    def remembers(x):
        if last[0] != key(x):
            last[:] = key(x), x
            spent(1e-3)
        spent(1e-6)

    assert timed(remembers, np.linspace(0, 1, 9)) == (Feed.UNSEEN, pytest.approx(1.001e-3))


def test_a_cached_function_of_whole_numbers_is_emptied_or_not_timed(spent):
    known = {}
    assert timed(functools.cache(lambda n: spent(1e-3)), 50)[1] == pytest.approx(1e-3)
    runner = Runner(lambda n: n in known or known.setdefault(n, spent(1e-3)))
    assert runner.habits((50,)) is Feed.IMPOSSIBLE


def test_a_function_that_works_in_place_gets_fresh_copies(spent):
    def sorts(x):
        spent(1e-6 if (np.diff(x) > 0).all() else 1e-3)
        x.sort()

    assert timed(sorts, np.array([3.5, 1.5, 2.5])) == (Feed.COPIES, pytest.approx(1e-3))


def test_lazy_results_are_forced_on_the_clock(spent):
    class Pending:
        def block_until_ready(self):
            spent(1e-3)

    assert timed(lambda x: {"out": [Pending()]}, 1.5)[1] == pytest.approx(1e-3)
    assert timed(lambda x: (spent(1e-3) for _ in range(2)), 1.5)[1] == pytest.approx(2e-3)


@pytest.mark.parametrize("share", [0.4, 1])
def test_a_busy_machine_is_told_from_an_idle_one(share, monkeypatch):
    monkeypatch.setattr(conditions, "cpu_tick", lambda: 0)
    cores = conditions.all_cores()
    monkeypatch.setattr(time, "process_time", lambda: time.perf_counter() * share * cores)
    assert conditions.is_busy() == (share < 1)
