"""`hotkernels advise`, from a messy table to code that gives the score it promised."""

import contextlib
import io
import re
import runpy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hotkernels.bench import cli
from hotkernels.bench.studies import StudyOptions, advice
from hotkernels.bench.studies.recipe.search import RecipeSearch
from hotkernels.bench.studies.training import measure
from hotkernels.bench.studies.training.effort import ADVISING
from hotkernels.bench.studies.training.races import design_for, splits_for
from hotkernels.reports.analysis import recipe
from hotkernels.reports.sections import advice as section
from markupsafe import escape
from scipy.special import softmax
from sklearn import metrics

from hotkernels import results
from hotkernels.results.advice import Advice, Recipe
from hotkernels.timing import conditions

ODD_NAME = "'''\"\"\"]); raise SystemExit # <script>{x}\\"
TINY = replace(ADVISING["quick"], pilot_updates=100, run_budget=0.02, recipe_budget=0.1)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module", autouse=True)
def _tiny_effort():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ADVISING, "quick", TINY)
        patch.setattr(conditions, "settle_allocator", lambda: None)  # it would outlast the test
        yield


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """One row in five is late. Some incomes are `?`, so that pandas reads them as text."""
    rng, late = np.random.default_rng(0), np.arange(300) % 5 == 0
    columns = {
        "rownames": rng.permutation(300),
        " income": np.where(rng.random(300) < 0.05, "?", rng.normal(5e4 - 2e4 * late, 1e4).round()),
        ODD_NAME: rng.normal(late * 0.002, 0.001),
        "region": rng.choice(["north", "south ", "", "?"], 300),
        "status": np.where(late, "late", "paid"),
    }
    path = tmp_path_factory.mktemp("advice") / "loans.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def advised(table):
    folder, printed = table.with_name("out"), io.StringIO()
    words = ["advise", str(table), "--profile=quick", "--hidden=8,4", f"--report-dir={folder}"]
    with contextlib.redirect_stdout(printed):
        assert cli.main(words) == 0
    found = Advice.model_validate(results.load(folder).studies["advice"])
    return SimpleNamespace(folder=folder, printed=printed.getvalue(), advice=found)


def test_the_recipe_is_for_the_users_network_and_was_tried(advised):
    found = advised.advice
    assert (found.task.widths, found.task.metric) == ([5, 8, 4, 1], "log-loss")
    assert recipe.lead_of_guessing(found).verdict == "worse"
    for name in ("recipe", "twin"):
        contender = found.contenders[name]
        assert len(contender.doubled) == len(contender.fits) > 0
        assert not any(fit.diverged for fit in contender.fits + contender.doubled)
    assert found.code in advised.printed
    assert found.code in (advised.folder / "advice.py").read_text(encoding="utf-8")


def test_running_the_file_gives_the_promised_scores(advised, capsys):
    runpy.run_path(str(advised.folder / "advice.py"), run_name="__main__")
    printed = re.findall(r"test log-loss (\S+) \(promised (\S+)\)", capsys.readouterr().out)
    promised = [recipe.score(advised.advice.contenders[name]) for name in ("recipe", "twin")]
    assert pytest.approx(np.array([promised] * 2), abs=1e-4) == np.array(printed, float).T


@pytest.mark.parametrize(("variable", "name"), [("model", "recipe"), ("sklearn_model", "twin")])
def test_the_pipelines_take_the_table_as_pandas_reads_it(advised, table, variable, name):
    pipeline = runpy.run_path(str(advised.folder / "advice.py"))[variable]
    assert not hasattr(pipeline[-1], "coefs_")
    X = pd.read_csv(table)
    y = X.pop("status")
    train, _, test = splits_for(StudyOptions(data=str(table))).rows
    chances = pipeline.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])
    promised = advised.advice.contenders[name].fits[0].score
    assert metrics.log_loss(y[test], chances) == pytest.approx(promised, abs=1e-5)


def test_the_page_says_what_was_done_and_keeps_names_as_text(advised):
    html = (advised.folder / "index.html").read_text(encoding="utf-8")
    assert escape(repr(ODD_NAME)) in html
    assert "<script>{x}" not in html
    assert escape("Left out column 'rownames'") in html
    assert "gaps filled with the mean" in html


@pytest.mark.parametrize(
    ("gain", "headline", "verdict"),
    [
        (3, "MLPClassifier's defaults are better here", "score better than the recipe by"),
        (1, "Train the 5-8-4-1 tanh network by", "which is within the noise"),
        (-3, "Train the 5-8-4-1 tanh network by", "score worse than the recipe by"),
    ],
)
def test_a_better_default_is_named_plainly(advised, gain, headline, verdict):
    found = advised.advice.model_copy(deep=True)
    score = recipe.score(found.contenders["recipe"])
    for name, errors in (("ours", 0), ("adam", gain)):
        for fit in found.contenders[name].fits:
            fit.score = score - errors * found.contenders[name].lead_error
    assert section.headline(found).startswith(headline)
    assert verdict in section.verdicts(found)[1]
    found.guess = score
    assert ("no clear gain over guessing" in section.headline(found)) == (gain < 2)


def test_a_recipe_that_diverges_is_never_given(table, tmp_path, monkeypatch):
    wild, calm = (Recipe(batch_size=8, step=step, epochs=3) for step in (1000, 0.01))
    options = StudyOptions("quick", str(table), hidden=(3,), advising=True, folder=tmp_path)
    for ranking in ([wild, calm], [wild]):
        monkeypatch.setattr(RecipeSearch, "ranked", lambda *_, ranking=ranking: ranking)
        found = Advice.model_validate(advice.run(options))
        assert found.recipe == ranking[-1]
        assert (tmp_path / "advice.py").exists() == (calm in ranking)
    assert section.headline(found).startswith("There is no recipe")


def test_a_target_without_a_metric_is_an_accuracy(table):
    assert design_for(StudyOptions(data=str(table), target=0.9)).metric == "accuracy"


def test_a_wrong_label_column_stops_the_command(table, capsys):
    assert cli.main(["advise", str(table), "--label-column", "income"]) == 2
    assert "could be in 'region', 'status'" in capsys.readouterr().err


@pytest.mark.parametrize("classes", [2, 4])
def test_metrics_are_scikit_learns(classes):
    rng = np.random.default_rng(0)
    y = np.minimum(rng.geometric(0.6, 200), classes) - 1
    scores = (rng.normal(size=(200, classes)) + np.eye(classes)[y]).round()  # with ties
    logits = np.diff(scores) if classes == 2 else scores + rng.normal(0, 1e-3, scores.shape)
    chances = softmax(np.c_[np.zeros(200), logits] if classes == 2 else logits, axis=1)
    ranked = chances[:, 1] if classes == 2 else chances
    expected = {
        "accuracy": metrics.accuracy_score(y, chances.argmax(axis=1)),
        "balanced-accuracy": metrics.balanced_accuracy_score(y, chances.argmax(axis=1)),
        "auc": metrics.roc_auc_score(y, ranked, multi_class="ovr"),
        "log-loss": metrics.log_loss(y, chances),
    }
    assert {name: measure.value(name, logits, y) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["accuracy", "balanced-accuracy", "auc", "log-loss"])
def test_the_standard_error_is_the_spread_over_splits(metric):
    y = (np.arange(200) < 40).astype(np.int64)
    splits = np.random.default_rng(0).normal(y[:, None] - 0.8, 1, (300, 200, 1))
    terms = [measure.terms(metric, logits, y) for logits in splits]
    errors = [measure.error(each, y) for each in terms]
    assert np.mean(errors) == pytest.approx(np.mean(terms, axis=1).std(), rel=0.12)


def test_a_model_that_never_picks_the_rare_class_can_still_beat_guessing():
    rng, y = np.random.default_rng(0), (np.arange(1000) < 30).astype(np.int64)
    assert measure.beats_guessing(rng.normal(y[:, None] - 9, 1), y)
    assert sum(measure.beats_guessing(each, y) for each in rng.normal(size=(200, 1000, 1))) <= 6


@pytest.mark.parametrize("capped", [False, True])
def test_a_recipe_at_the_end_of_its_search_says_so(advised, capped):
    said = section.as_text(advised.advice.model_copy(update={"capped": capped}))
    assert ("most epochs that this profile tries" in said) == capped


@pytest.mark.parametrize("seed", range(4))
def test_noise_with_a_rare_class_gets_no_recommendation(tmp_path, seed):
    noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 5)), columns=list("abcde"))
    noise.assign(y=np.where(np.arange(300) < 5, "rare", "usual")).to_csv(tmp_path / "noise.csv")
    options = StudyOptions("quick", str(tmp_path / "noise.csv"), hidden=(3,), metric="auc")
    found = advice.advise(replace(options, advising=True))
    assert "no clear gain over guessing" in section.headline(found)
    assert min(each.error for each in found.contenders.values()) > 0.25  # of one rare test row


def test_a_perfect_score_on_few_rows_has_a_margin():
    y = np.arange(36) % 3
    assert 1.96 * measure.least_error("accuracy", y) == pytest.approx(3 / 36, rel=1e-3)
