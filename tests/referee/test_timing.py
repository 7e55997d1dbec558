"""Intervals and turns, on scripted clocks."""

import itertools
import time

import numpy as np
import pytest

from hotkernels.runner import Block, CallFailed, Runner
from hotkernels.timing import blocks, clock
from hotkernels.timing.intervals import geometric_mean, speedup


@pytest.mark.parametrize("noise", [0.01, 0.05, 0.3])
def test_intervals_cover_the_truth_95_times_in_100(noise):
    blocks = np.exp(np.random.default_rng(0).normal(0, noise, (2000, 2, 10)))
    ratios = [speedup(3 * a, b) for a, b in blocks]
    means = [geometric_mean(ratios[i : i + 4]) for i in range(0, 2000, 4)]
    assert np.mean([r.low < 3 < r.high for r in ratios]) == pytest.approx(0.95, abs=0.015)
    assert np.mean([r.low < 3 < r.high for r in means]) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("factor", "verdict"),
    [
        (1.1, "faster"),
        (1.02, "no detectable difference"),
        (1, "no detectable difference"),
        (0.9, "slower"),
    ],
)
def test_verdicts(factor, verdict):
    mood = np.geomspace(1, 3, 10)
    assert speedup(factor * mood, mood).verdict == verdict


class Scripted:
    def __init__(self, seconds, log, fails_after=np.inf):
        self.seconds, self.log, self.fails_after = seconds, log, fails_after

    def block(self, schedule, clock):
        self.log.append(self)
        if self.log.count(self) > self.fails_after:
            raise CallFailed("crashed")
        return Block(self.seconds, 1, 1)


def test_each_block_holds_every_rival_in_a_new_order():
    log = []
    runners = [Scripted(seconds, log) for seconds in (1e-5, 1e-4, 1e-2, 1)]
    timings = blocks.interleave(dict(enumerate(map(blocks.Rival, runners))), 20, False)
    orders = [tuple(log[-80:][start : start + 4]) for start in range(0, 80, 4)]
    assert all(set(order) == set(runners) for order in orders)
    assert len(set(orders)) > 3
    assert [t.calls_per_block for t in timings.values()] == [100, 10, 1, 1]


def test_a_first_call_that_compiles_does_not_set_the_schedule():
    durations = itertools.chain([2.0, 2e-4], itertools.repeat(1e-5))

    def clock(calls):
        return sum(next(durations) for _ in calls)

    [timed] = blocks.interleave({"jit": blocks.Rival(Runner(print), clock)}, 3, False).values()
    assert timed.calls_per_block == pytest.approx(100, abs=1)
    assert timed.blocks == pytest.approx([1e-5] * 3)


def test_a_rival_that_crashes_leaves_the_others_their_timings():
    rivals = {
        name: blocks.Rival(Scripted(1e-3, [], after)) for name, after in [("a", 99), ("b", 4)]
    }
    timings = blocks.interleave(rivals, 8, False)
    assert timings["a"].blocks == [1e-3] * 8
    assert str(timings["b"]) == "crashed"


@pytest.mark.parametrize("cores", [1, 2])
def test_a_coarse_cpu_clock_still_tells_one_busy_core_from_two(monkeypatch, cores):
    """Windows charges CPU time in ticks of 15.6 ms."""
    now, tick = [0.0], 1 / 64

    def call():
        now[0] += 3.7e-4

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(time, "process_time", lambda: now[0] // tick * tick * cores)
    monkeypatch.setattr(blocks, "cpu_tick", lambda: tick)
    runners = [Runner(call) for _ in range(40)]
    for runner in runners:
        runner.hold(())
    timings = blocks.interleave(dict(enumerate(map(blocks.Rival, runners))), 8, False)
    assert {timing.cpu_over_wall > 1.15 for timing in timings.values()} == {cores > 1}


def test_the_cpu_clocks_tick_is_measured(monkeypatch):
    readings = itertools.count()
    monkeypatch.setattr(time, "process_time", lambda: next(readings) // 50 / 64)
    assert clock.cpu_tick.__wrapped__() == 1 / 64


def test_on_a_noisy_machine_equal_code_is_called_different_once_in_100():
    pairs = np.random.default_rng(0).lognormal(0, 0.3, (4000, 2, 8))
    verdicts = [speedup(*pair).verdict for pair in pairs]
    assert verdicts.count("no detectable difference") / len(pairs) == pytest.approx(0.99, abs=0.004)
