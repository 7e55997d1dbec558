"""The fair method on problems whose answer is known."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from hotkernels.bench.studies.training import run as run_module
from hotkernels.bench.studies.training import search as search_module
from hotkernels.bench.studies.training.attempt import attempt, in_numpy
from hotkernels.bench.studies.training.goal import choose_target
from hotkernels.bench.studies.training.run import CHECK_GROWTH, Run
from hotkernels.bench.studies.training.search import MOST_TRIALS, SEEDS, search, step_at

from hotkernels.results.tradeoffs import Score

TOLERANCE = 1e-6
# GD on curvatures 0.04 and 7.96 is quickest at step 2 / (0.04 + 7.96), and diverges just above.
BEST_STEP, BEST_RUNG = 0.25, -4
BEST_UPDATES = math.ceil(math.log(TOLERANCE) / math.log(1 - BEST_STEP * 0.04))


class Quadratic:
    """Its clock moves by 1 for each update and by 1000 for each evaluation."""

    rows = 10
    metric = "accuracy"
    validation = test = None
    task = SimpleNamespace(groups=[["a"], ["b"]])

    def __init__(self, cost=1.0):
        self.now, self.orders, self.nominal = 0.0, [], cost

    def start(self, seed):
        return np.ones(2)

    def sweep(self, form, w, order, batch_size, step):
        updates = len(order) // batch_size
        self.now += updates
        self.orders.append(order)
        with np.errstate(all="ignore"):
            return w * (1 - step * np.array([0.04, 7.96])) ** updates

    def score(self, w, part):
        self.now += 1000
        error = float(np.abs(w).max())
        return Score(accuracy=1 / (1 + error), loss=error if math.isfinite(error) else None)

    def check(self, w):
        error = self.score(w, None).loss
        return "diverged" if error is None else "reached" if error <= TOLERANCE else None

    def cost(self, batch_size, form="numba"):
        return self.nominal

    def updates_within(self, budget, batch_size, form):
        return int(budget / self.nominal)


@pytest.fixture
def problem(monkeypatch):
    problem = Quadratic()
    for module in (run_module, search_module):
        monkeypatch.setattr(module, "perf_counter", lambda: problem.now)
    return problem


@pytest.mark.parametrize("centre", [-14, -5, -4, 0, 8])
def test_search_widens_to_the_known_best_step(problem, centre):
    found = search(problem, 10, problem.check, centre, 5000)
    assert (found.end, found.best.run.step) == ("bracketed", BEST_STEP)
    assert BEST_UPDATES <= found.best.updates <= BEST_UPDATES * CHECK_GROWTH
    outcomes = {trial.rung: trial.outcome for trial in found.trials}
    assert outcomes[BEST_RUNG + 1] == "diverged"


def test_no_trial_outruns_the_winner(problem):
    found = search(problem, 10, problem.check, BEST_RUNG, 10**6)
    assert [trial.outcome for trial in found.trials] == ["stopped", "reached", "diverged"]
    others = [trial for trial in found.trials if trial is not found.best]
    assert max(trial.run.updates for trial in others) == found.best.updates


def test_too_small_a_budget_is_not_reached_and_still_finds_the_nearest_step(problem):
    found = search(problem, 10, problem.check, -8, 100)
    assert (found.best.outcome, found.best.updates) == ("not reached", 100)
    assert found.best.rung == BEST_RUNG


def test_a_search_says_when_it_ran_out_of_time_or_trials(problem):
    assert search(problem, 10, problem.check, -8, 5000, deadline=50_000).end == "cut"
    far = search(problem, 10, problem.check, -60, 50)
    assert (far.end, len(far.trials)) == ("edge", MOST_TRIALS)


@pytest.mark.parametrize("expected", [BEST_UPDATES, 100 * BEST_UPDATES])
def test_a_forecast_saves_checks_but_never_changes_the_answer(problem, expected):
    plain = search(problem, 10, problem.check, BEST_RUNG, 10**6).best.updates
    assert search(problem, 10, problem.check, BEST_RUNG, 10**6, expected).best.updates == plain
    timed = attempt(problem, 10, BEST_STEP, 3, problem.check, 10**6, False, expected)
    assert timed.updates == plain


def test_a_step_that_works_on_one_seed_only_is_not_chosen():
    class Lucky(Quadratic):
        def start(self, seed):  # nothing along the steep direction, so large steps are safe
            return np.array([1.0, float(seed != SEEDS[0])])

    problem = Lucky(cost=1e-6)
    assert step_at(search(problem, 1, problem.check, BEST_RUNG, 5000).best.rung) == BEST_STEP


@pytest.mark.parametrize("cost", [1.0, 1e-9], ids=["paused", "replayed"])
def test_evaluation_is_off_the_clock(problem, cost):
    problem.nominal = cost
    timed = attempt(problem, 2, BEST_STEP, 3, problem.check, 5000, True)
    assert timed.outcome == "reached"
    assert timed.seconds == timed.updates
    assert [point.seconds for point in timed.curve] == [point.updates for point in timed.curve]
    assert timed.updates in [point.updates for point in timed.curve]


@pytest.mark.parametrize("cost", [0.01, 1e-9], ids=["in part", "in full"])
def test_numpy_is_timed_on_the_same_updates(problem, cost):
    problem.nominal, sweep = cost, problem.sweep

    def thrice_as_slow_in_numpy(form, w, order, batch_size, step):
        problem.now += 2 * len(order) // batch_size * (form == "vectorized")
        return sweep(form, w, order, batch_size, step)

    problem.sweep = thrice_as_slow_in_numpy
    found = attempt(problem, 2, BEST_STEP, 3, problem.check, 5000, True)
    again = in_numpy(found, problem, 2, BEST_STEP)
    assert (again.form, again.updates, again.seconds) == (
        "vectorized",
        found.updates,
        3 * found.seconds,
    )
    assert [point.seconds for point in again.curve] == [3 * point.updates for point in found.curve]


def test_a_target_counts_from_where_it_is_held():
    class Counting(Quadratic):
        def sweep(self, form, w, order, batch_size, step):
            return w + len(order) // batch_size

    def check(w):  # met from 20 updates on, but for a lapse from 35 to 49
        return "reached" if 20 <= w[0] - 1 < 35 or w[0] - 1 >= 50 else None

    held = attempt(Counting(), 2, 0.1, 3, check, 500, False)
    assert (held.outcome, held.updates) == ("reached", 50)
    assert search(Counting(), 2, check, 0, 500).best.updates == 50
    assert attempt(Counting(), 2, 0.1, 3, check, 40, False).outcome != "reached"


def test_a_target_of_log_loss_lies_above_the_ceiling():
    target = choose_target("log-loss", np.arange(100) % 2, 0.5, 0.04, None, learnt=True)
    assert target.value == pytest.approx(0.5 + 0.1 * (math.log(2) - 0.5))


def test_shuffling_is_on_the_clock(problem):
    def slow_shuffle(*args, **kwargs):
        problem.now += 0.5

    run = Run(problem, 2, 0.1, 0)
    run._shuffler = SimpleNamespace(permuted=slow_shuffle)
    assert run.advance(4).seconds == 4.5


@pytest.mark.parametrize(("step", "outcome"), [(0.3, "diverged"), (0.01, "not reached")])
def test_failed_attempts_say_how(problem, step, outcome):
    assert attempt(problem, 2, step, 3, problem.check, 200, True).outcome == outcome


def test_pauses_do_not_change_the_shuffled_epochs():
    whole, paused = Quadratic(), Quadratic()
    Run(whole, 3, 0.1, 7).advance(20)
    run = Run(paused, 3, 0.1, 7)
    for updates in (1, 2, 13, 20):
        run.advance(updates)
    epochs = whole.orders[0].reshape(6, 10)
    assert np.array_equal(np.concatenate(paused.orders), epochs.ravel())
    assert (np.sort(epochs) == np.arange(10)).all()
    assert len(np.unique(epochs, axis=0)) == 6


@pytest.mark.parametrize(
    ("counts", "ceiling", "wanted", "target"),
    [
        ([100] * 10, 0.9, None, 0.86),  # the gap
        ([950, 50], 0.99, None, 0.986),  # a tenth of the gain over guessing
        ([500, 500], 0.98, None, 0.96),  # twice the mistakes
        ([500, 500], 0.998, None, 0.988),  # but at least one point
        ([10, 10, 10], 1.0, None, 29 / 30),  # whole rows
        ([500, 500], 0.52, None, None),
        ([990, 10], 0.99, None, None),
        ([500, 500], 0.52, 0.7, 0.7),
    ],
)
def test_target_rule(counts, ceiling, wanted, target):
    y = np.repeat(np.arange(len(counts)), counts)
    assert choose_target("accuracy", y, ceiling, 0.04, wanted, learnt=ceiling > 0.6).value == target
