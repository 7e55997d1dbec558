"""Verdicts, the critical batch size and the frontier, from made-up measurements."""

import numpy as np
import pytest
from hotkernels.reports.analysis import critical_batch
from hotkernels.reports.analysis.frontier import frontier
from hotkernels.reports.analysis.time_to_target import Standings, accuracy_interval
from hotkernels.reports.tradeoffs import words

from hotkernels.results.tradeoffs import Attempt, Method, Point, Score

SIZES = 2 ** np.arange(12)
QUICK, SLOW = [1.0, 1.1, 0.9], [10.0, 11.0, 9.0]
MOSTLY_MISSED = ["reached", "not reached", "diverged"]


def method(times, outcomes=None, search="bracketed", size=1, curve=()):
    attempts = [
        Attempt(
            form="numba",
            seed=seed,
            outcome=outcomes[seed] if outcomes else "reached",
            updates=10,
            seconds=seconds,
            test=Score(accuracy=0.9, loss=0.3),
            curve=[Point(updates=1, seconds=t, accuracy=a, loss=1) for t, a in curve],
        )
        for seed, seconds in enumerate(times)
    ]
    return Method(
        batch_size=size, step=0.1, search=search, update_budget=99, trials=[], attempts=attempts
    )


@pytest.mark.parametrize(
    ("rival", "verdict", "time"),
    [
        (method(SLOW), "10.0× later", "10.0 s"),
        (method([1.2, 0.9, 1.1]), "tie", "1.10 s"),
        (method([0.5, 3.0, 30.0]), "tie", "3.00 s"),
        (method([8.0], ["not reached"]), "at least 8.00× later", "not reached in 8.00 s"),
        (method([1.05], ["not reached"]), "unsettled", "not reached in 1.05 s"),
        (method([6, 9, 9], MOSTLY_MISSED), "at least 6.00× later", "reached on only 1 of 3 seeds"),
        (method([0.9, 1e5, 1e5], MOSTLY_MISSED), "unsettled", "reached on only 1 of 3 seeds"),
        (method([0.01], ["diverged"]), "unsettled", "diverged"),
        (method(SLOW, search="cut"), "unsettled", "10.0 s"),
        (method(SLOW, search="edge"), "unsettled", "10.0 s"),
        (method([], search="cut"), "unsettled", "search cut short"),
    ],
)
def test_verdicts(rival, verdict, time):
    standings = Standings([method(QUICK), rival], "numba")
    best, other = standings.entries
    assert standings.fastest is best
    assert words.verdict(standings, other, best) == verdict
    assert (standings.versus(best, other) == "sooner") == verdict.endswith("later")
    assert words.time_to_target(other).replace("\N{NO-BREAK SPACE}", " ") == time


def test_a_seed_that_diverges_early_is_not_quick_and_its_method_is_not_preferred():
    shaky = method([0.8, 0.001, 0.9], ["reached", "diverged", "reached"])
    standings = Standings([shaky, method(QUICK)], "numba")
    assert standings.entries[0].seconds == 0.9
    assert words.caveat(standings.entries[0]) == "diverged on 1 of 3 seeds"
    assert standings.choice is standings.entries[1]


def test_equal_methods_rarely_lose_and_a_threefold_gap_is_seen():
    rng, false_alarms, seen = np.random.default_rng(0), 0, 0
    for _ in range(100):
        times = rng.lognormal(0, 0.2, (12, 3))
        times[0] *= 3
        standings = Standings([method(list(row)) for row in times], "numba")
        false_alarms += len(set(standings.entries[1:]) - set(standings.leaders)) > 0
        seen += standings.entries[0] not in standings.leaders
    assert false_alarms <= 5
    assert seen >= 95


def test_fit_recovers_exact_values():
    fit = critical_batch.fit(SIZES, 120 + 6000 / SIZES)
    assert (fit.least_updates, fit.least_examples, fit.size) == pytest.approx((120, 6000, 50), 5e-3)
    assert fit.trusted


def test_interval_of_the_critical_size_covers_the_truth():
    rng = np.random.default_rng(0)
    noisy = (120 + 6000 / SIZES) * rng.lognormal(0, 0.15, (200, len(SIZES)))
    fits = [critical_batch.fit(SIZES, updates) for updates in noisy]
    assert 0.9 <= np.mean([fit.low <= 50 <= fit.high for fit in fits]) <= 0.99


@pytest.mark.parametrize(
    "updates",
    [1e6 / SIZES, np.full(12, 40.0), (120 + 6000 / SIZES) * np.where(SIZES == 64, 5, 1)],
    ids=["no floor", "flat", "outlier"],
)
def test_no_critical_size_is_claimed_without_a_knee(updates):
    assert not critical_batch.fit(SIZES, updates).trusted


def test_three_sizes_are_not_fitted():
    assert critical_batch.fit([1, 2, 4], [9, 5, 3]) is None


def test_frontier_keeps_only_the_unbeaten():
    early = method(QUICK, size=1, curve=[(1, 0.7), (9, 0.8)])
    late = method(QUICK, size=8, curve=[(2, 0.6), (3, 0.8), (4, 0.9)])
    entries = Standings([early, late], "numba").entries
    assert frontier(entries, [0.6, 0.7, 0.8, 0.9, 1], "accuracy") == [
        (1, 0.7, 1),
        (3, 0.8, 8),
        (4, 0.9, 8),
    ]


def test_the_frontier_ignores_a_lucky_moment():
    lucky = method(QUICK, curve=[(1, 0.9), (1.5, 0.6), (4, 0.9), (8, 0.9)])
    assert frontier(Standings([lucky], "numba").entries, [0.9], "accuracy") == [(4, 0.9, 1)]


@pytest.mark.parametrize(("share", "verdict"), [(0.99, "tie"), (1.01, "sooner")])
def test_a_tie_names_the_least_difference_that_would_have_shown(share, verdict):
    level = Standings([method(QUICK), method(QUICK)], "numba")
    factor = level.resolution(*level.entries)
    assert f"{factor:.1f}×" in words.resolution(level, level.entries[0], level.entries)
    apart = Standings([method(QUICK), method([t * factor * share for t in QUICK])], "numba")
    assert apart.versus(*apart.entries) == verdict


def test_accuracy_interval_is_wilsons():
    z2 = 1.959964**2
    assert accuracy_interval(1.0, 30) == pytest.approx((30 / (30 + z2), 1))


def test_a_tie_of_wild_seeds_says_that_it_shows_little():
    wild = Standings([method([1, 90, 0.1]), method(QUICK)], "numba")
    assert "even a 10× difference" in words.resolution(wild, wild.entries[1], wild.entries)
