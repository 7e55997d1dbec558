"""Verdicts on timings whose truth is known. No clock runs here."""

import numpy as np
import pytest
import runs
from hotkernels.bench import plan
from hotkernels.bench.suite import Suite
from hotkernels.reports.analysis import eligibility, history, roofline, speed


def test_winners_crossover_and_payback():
    kernel = runs.run(noise=0.001).kernels[0]
    small, middle, large = cases = eligibility.ranked(kernel)
    assert speed.winners(small) == ["vectorized"]
    assert set(speed.winners(large)) == {"numba", "jax"}
    assert [(a.case, b.case) for a, b in speed.crossovers(cases, "numba", "vectorized")] == [
        (small, middle)
    ]
    lost, _, won = speed.duels(cases, "numba", ["vectorized"])
    assert won.ratio.value == pytest.approx(4, rel=0.01)
    assert speed.calls_to_repay(kernel.first_calls[0], lost) is None
    saved = 0.75 * speed.seconds(large, "vectorized")
    assert speed.calls_to_repay(kernel.first_calls[0], won) == pytest.approx(3 / saved, rel=0.01)


def test_memory_bounds_only_what_the_cache_cannot_hold():
    run = runs.run()
    _, cached, streamed = run.kernels[0].cases
    assert roofline.point(run, cached, "numba").bound == "arithmetic"
    point = roofline.point(run, streamed, "numba")
    assert point.bound == "memory"
    assert point.share == pytest.approx(1e7 / 8e9 / speed.seconds(streamed, "numba"))


@pytest.mark.parametrize(
    ("size", "exps", "bound", "least_seconds"),
    [
        (5e3, 0, "L1 cache", 5e3 / 1e11),
        (5e5, 0, "L2 cache", 5e5 / 4e10),
        (1e7, 0, "memory", 1e7 / 8e9),
        (5e3, 100, "exp", 100 / 1e9 + 10 / 1e10),
    ],
)
def test_the_limit_counts_functions_and_the_cache_level(size, exps, bound, least_seconds):
    run = runs.run()
    run.machine.cache_levels = [10**4, 10**6]
    run.limits[0].cached_bytes = {10**4: 1e11, 10**5: 3e10, 10**6: 4e10, 4 * 10**6: 7e9}
    run.limits[0].functions = {"float64": {"exp": 1e9}}
    case = run.kernels[0].cases[0]
    case.flops, case.bytes, case.functions = 10, size, {"exp": exps}
    point = roofline.point(run, case, "numba")
    assert point.bound == bound
    assert point.share == pytest.approx(least_seconds / speed.seconds(case, "numba"))


@pytest.mark.parametrize(
    ("column", "hard", "is_ranked"),
    [("numba", True, False), ("jax", True, True), ("jax", False, False)],
)
def test_only_a_peer_is_forgiven_and_only_a_hard_case(column, hard, is_ranked):
    run = runs.run()
    run.kernels[0].checks.append(runs.check(column, "disagrees", hard))
    assert all((column in case.timings) == is_ranked for case in eligibility.ranked(run.kernels[0]))
    assert eligibility.run_failed(run) != is_ranked


def test_a_one_thread_row_that_used_more_is_not_ranked():
    kernel = runs.run().kernels[0]
    kernel.cases[0].timings["jax"].cpu_over_wall = 1.6
    assert ["jax" in case.timings for case in eligibility.ranked(kernel)] == [False, True, True]


def test_profiles():
    kernels = [checks.kernel for checks in Suite().kernels.values()]
    for kernel in kernels:
        settings = [(case.dtype, case.threads) for case in plan.plan([kernel], "default", 8)]
        assert [s for s in settings if s != ("float64", 1)] == [("float32", 1), ("float64", 8)]
        assert len(plan.plan([kernel], "full", 8)) == 4 * len(kernel.sizes)


def test_drift_between_runs_is_no_regression():
    old = runs.run()
    flagged = [
        history.compare(old, runs.run(seed, drift=1.4, noise=0.08)).failed for seed in range(1, 41)
    ]
    assert not any(flagged)


@pytest.mark.parametrize("column", ["numba", "vectorized"])
def test_a_slow_down_is_blamed_on_the_right_column(column):
    comparison = history.compare(runs.run(), runs.run(1, {column: 1.3}, drift=0.7, noise=0.03))
    assert [change.column.name for change in comparison.regressions] == [column]
    assert comparison.regressions[0].ratio == pytest.approx(1.3, rel=0.04)


def test_one_column_getting_faster_is_not_a_regression_of_the_others():
    comparison = history.compare(runs.run(), runs.run(1, {"numba": 0.5}))
    verdicts = {change.column.name: change.verdict for change in comparison.changes}
    assert verdicts == {
        "loops": "no detectable change",
        "vectorized": "no detectable change",
        "numba": "faster",
    }


def test_a_column_that_became_too_slow_to_time_is_a_regression():
    new = runs.run(1)
    case = new.kernels[0].cases[-1]
    del case.timings["numba"]
    case.slower_than["numba"] = 3
    assert history.compare(runs.run(), new).failed
    case.slower_than["numba"] = 0.003  # it was near that limit before
    assert not history.compare(runs.run(), new).failed


def test_speed_is_not_judged_across_machines():
    new = runs.run(1, {"numba": 2})
    new.machine.cpu = "Another CPU"
    comparison = history.compare(runs.run(), new)
    assert comparison.machine_differences == ["cpu: Test CPU → Another CPU"]
    assert not comparison.failed


def test_only_a_new_disagreement_fails_a_comparison():
    wrong = runs.run(1)
    wrong.kernels[0].checks.append(runs.check("numba", "disagrees"))
    assert history.compare(runs.run(), wrong).failed
    assert not history.compare(wrong, wrong).failed
    assert [column.name for _, column in history.compare(wrong, runs.run()).mended] == ["numba"]


def test_an_unknown_cache_size_never_puts_a_share_above_the_limit():
    run = runs.run()
    run.limits[0].bytes = 1e9  # the timed data came from a cache that is faster than this
    run.machine.cache_bytes = None
    assert all(roofline.point(run, case, "numba").share < 1 for case in run.kernels[0].cases)


def users_run(seed, fingerprints, slower=None):
    """A reference and one form of a user's kernel, whose source text never changes."""
    run = runs.run(seed, slower)
    kernel = run.kernels[0]
    kernel.columns = kernel.columns[:2]
    for column, fingerprint in zip(kernel.columns, fingerprints, strict=True):
        column.fingerprint = fingerprint
    for case in kernel.cases:
        case.reference = "user"
        case.timings = {name: case.timings[name] for name in kernel.labels}
    return run


@pytest.mark.parametrize(
    ("old", "new", "factor", "status"),
    [
        ("ab", "ac", 1 / 31, 0),
        ("ab", "ac", 20, 1),
        ([None, None], "ac", 1 / 31, 0),
        ("ab", "cd", 20, 1),
        ("ab", "cd", 1.5, 3),
    ],
)
def test_only_unchanged_code_is_a_yardstick(old, new, factor, status):
    comparison = history.compare(users_run(0, old), users_run(1, new, {"vectorized": factor}))
    assert comparison.exit_status == status
    assert "loops" not in [change.column.name for change in comparison.regressions]


def test_a_comparison_that_judged_nothing_does_not_pass():
    new = runs.run(1)
    new.kernels[0].cases = []
    assert history.compare(runs.run(), new).exit_status == 3


def test_a_comparisons_intervals_miss_at_most_one_time_in_twenty():
    def misses(seed):
        old, new = (users_run(s, pair) for s, pair in ((2 * seed, "ab"), (2 * seed + 1, "ac")))
        old.kernels[0].cases = old.kernels[0].cases[:1]
        return any(not c.low < 1 < c.high for c in history.compare(old, new).changes)

    assert np.mean([misses(seed) for seed in range(600)]) < 0.06
