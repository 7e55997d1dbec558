"""Both studies from a user's file to their sections of the page."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hotkernels.bench import data
from hotkernels.bench.studies import StudyOptions, batch_size, sgd_vs_gd
from hotkernels.bench.studies.training import run as run_module
from hotkernels.bench.studies.training.effort import EFFORTS
from hotkernels.bench.studies.training.goal import AccuracyGoal
from hotkernels.bench.studies.training.problem import Design, Network, Softmax
from hotkernels.bench.studies.training.race import Race
from hotkernels.bench.studies.training.races import splits_for
from hotkernels.bench.studies.training.run import Run
from hotkernels.bench.studies.training.search import SEEDS
from hotkernels.reports import figures, page
from hotkernels.reports.sections import batch_size as batch_section
from hotkernels.reports.sections import sgd_vs_gd as sgd_section
from hotkernels.reports.tradeoffs import words
from markupsafe import escape

from hotkernels import results
from hotkernels.results.tradeoffs import Comparison, merit
from impls.numba import single_samples

NAMES = ("<script>one</script>", "$two_{$")
TINY = replace(EFFORTS["quick"], pilot_updates=100, run_budget=0.02)


@pytest.fixture(scope="module", autouse=True)
def _tiny_effort():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(EFFORTS, "quick", TINY)
        yield


def blobs(distance):
    y = np.arange(150) % 3
    X = np.random.default_rng(0).normal(size=(150, 4)) + distance * np.eye(3, 4)[y]
    return X, np.array([*NAMES, "three"])[y]


def options_for(folder, distance, **more):
    X, labels = blobs(distance)
    path = folder / "a&b.csv"
    pd.DataFrame(X, columns=list("pqrs")).assign(label=labels).to_csv(path, index=False)
    return StudyOptions("quick", str(path), **more)


def both(options):
    studies = {"batch_size": batch_size.run(options), "sgd_vs_gd": sgd_vs_gd.run(options)}
    return json.loads(json.dumps(studies, allow_nan=False))


def shown(studies):
    """The HTML of both sections, and their findings."""
    run = results.Run.model_construct(profile="quick", studies=studies)
    with figures.style():
        built = {"sgd_vs_gd": sgd_section.build(run), "batch_size": batch_section.build(run)}
    html = "".join(
        page.TEMPLATES.get_template(f"{name}.html").render(section.context)
        for name, section in built.items()
    )
    return html, [finding for section in built.values() for finding in section.findings]


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    return both(options_for(tmp_path_factory.mktemp("blobs"), 3, classes=NAMES))


def test_the_code_for_single_rows_is_compiled_before_any_clock_runs(tmp_path, monkeypatch):
    options, sweep, calls = options_for(tmp_path, 3), single_samples.sweep, []
    monkeypatch.setattr(single_samples, "sweep", lambda *given: calls.append(1) or sweep(*given))
    Network(splits_for(options), TINY, Design())
    assert calls


def test_every_size_is_timed_on_fresh_seeds_in_both_forms(learnt):
    study = Comparison.model_validate(learnt["batch_size"])
    assert [method.batch_size for method in study.methods] == [1, 4, 8, 16, 60]
    for method in study.methods:
        assert len({(run.form, run.seed) for run in method.attempts}) == 6
        assert not {run.seed for run in method.attempts} & set(SEEDS)
        for run in method.attempts:
            for point in run.curve:
                if point.updates == run.updates:
                    assert (point.accuracy >= study.target.value) == (run.outcome == "reached")


def test_the_studies_share_the_networks_runs(learnt):
    network = learnt["sgd_vs_gd"]["comparisons"][1]
    assert len(network["methods"]) == 3
    assert all(method in learnt["batch_size"]["methods"] for method in network["methods"])


def test_mlpclassifier_does_the_same_work(learnt):
    runs = Comparison.model_validate(learnt["batch_size"]).textbook.runs
    losses = np.array([run.test.loss for run in runs]).reshape(-1, 3)
    assert losses == pytest.approx(np.tile(losses[:, :1], 3), rel=1e-5)
    assert losses[0, 0] < 0.9 * losses[-1, 0]


def test_names_stay_text(learnt):
    html, findings = shown(learnt)
    assert all(escape(name) in html for name in (*NAMES, "a&b.csv"))
    assert "<script>" not in html
    assert all(finding.startswith("With tuned steps") for finding in findings)


def test_unlearnable_data_gets_no_ranking(tmp_path):
    html, findings = shown(both(options_for(tmp_path, 0)))
    assert all("did not clearly beat guessing" in finding for finding in findings)
    assert "sooner" not in html


@pytest.mark.parametrize(("metric", "name"), [("auc", "AUC"), ("log-loss", "log loss")])
def test_the_race_follows_the_users_network_and_metric(tmp_path, metric, name):
    options = options_for(tmp_path, 2, hidden=(5,), activation="logistic", metric=metric)
    study = Comparison.model_validate(batch_size.run(options))
    assert f"4-5-3 logistic network to {name} " in batch_section.answer(study)
    reached = [run for each in study.methods for run in each.attempts if run.outcome == "reached"]
    held = [p.value for run in reached for p in run.curve if 1 <= p.updates / run.updates <= 2]
    assert min(merit(metric, value) for value in held) >= merit(metric, study.target.value)


def test_a_target_out_of_reach_is_reported_as_such(tmp_path):
    html, findings = shown(both(options_for(tmp_path, 0, target=1.0)))
    assert all("did not hold 100.0% accuracy" in finding for finding in findings)
    assert "not reached in" in html
    raced = ["1, 16 and 90"] * 2 + ["1, 4, 16 and 90"]
    assert all(f"batch sizes {sizes}," in each for sizes, each in zip(raced, findings, strict=True))
    assert "sooner" not in html


def test_a_target_that_guessing_meets_gets_no_recommendation(learnt):
    study = Comparison.model_validate(learnt["batch_size"])
    study.target.value = study.target.guess
    assert "show no learning" in batch_section.answer(study)
    assert words.quickest(study) == []


@pytest.mark.parametrize("target", [0, 92, float("nan")])
def test_a_target_must_be_a_share(target):
    with pytest.raises(ValueError, match="target of accuracy must be above 0 and up to 1"):
        sgd_vs_gd.run(StudyOptions(target=target))


@pytest.fixture(scope="module")
def splits():
    return data.split(data.Dataset("blobs", *blobs(2)))


def test_timing_noise_changes_no_step_or_count(splits, monkeypatch):
    def outcomes():
        race = Race(Softmax(splits, TINY, Design()), TINY, None)
        methods = race.methods(race.main_sizes, lambda message: None)
        return [(each.trials, [run.updates for run in each.attempts]) for each in methods]

    steady = outcomes()
    ticks = iter(np.random.default_rng(0).lognormal(0, 2, 10**6).cumsum().tolist())
    monkeypatch.setattr(run_module, "perf_counter", ticks.__next__)
    assert outcomes() == steady


def test_searches_out_of_time_are_cut_and_not_timed(splits):
    race = Race(Softmax(splits, TINY, Design()), replace(TINY, patience=-1), None)
    methods = race.methods(race.main_sizes, lambda message: None)
    assert [(each.search, each.step, each.attempts) for each in methods] == [("cut", None, [])] * 3


def test_the_staged_check_is_exact(splits):
    problem = Network(splits, TINY, Design())
    runs = [Run(problem, 4, 0.02, seed).advance(seed + 1) for seed in range(30)]
    accuracies = np.array([problem.score(r.parameters, problem.validation).accuracy for r in runs])
    for target in np.unique(accuracies):
        goal = AccuracyGoal(problem, target, runs[-1].parameters)
        reached = [goal.check(run.parameters) == "reached" for run in runs]
        assert reached == list(accuracies >= target)


def test_only_digits_are_halved_for_the_network(splits):
    digits = data.split(data.Dataset("digits", np.eye(50), np.arange(50) % 10))
    problem = Network(digits, TINY, Design())
    assert np.array_equal(problem.train.y, digits.train.y >= 5)
    assert (problem.widths[-1], Softmax(digits, TINY, Design()).widths[-1]) == (1, 10)
    assert Network(splits, TINY, Design()).widths[-1] == 3


def test_the_page_says_how_a_table_was_understood(learnt, tmp_path):
    html, notes = shown(learnt)[0], data.load(options_for(tmp_path, 0).data).notes
    assert "label" in notes[0]
    assert all(escape(note) in html for note in notes)
