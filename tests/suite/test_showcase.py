"""The showcase study, and the sentences and markup drawn from it."""

import json
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from hotkernels.bench.studies import StudyOptions, showcase
from hotkernels.bench.studies.demos import maps, scoring, sets
from hotkernels.reports import page
from hotkernels.reports.analysis import showcase as findings
from hotkernels.reports.sections import showcase as section
from matplotlib.path import Path

from hotkernels.results.showcase import SIDE, Showcase
from impls.models import QDA


@pytest.fixture(scope="module")
def saved():
    return json.dumps(showcase.run(StudyOptions(profile="quick")), allow_nan=False)


@pytest.fixture
def study(saved):
    return Showcase.model_validate_json(saved)


def drawn(study):
    built = section.build(SimpleNamespace(studies={"showcase": study.model_dump(mode="json")}))
    return built, page.TEMPLATES.get_template("showcase.html").render(built.context)


def test_like_for_like_rows_do_the_same_work(study):
    rows = [
        *(pair.logistic for pair in study.binary.pairs),
        *(pair.gd for pair in study.softmax.pairs),
        study.softmax.pairs[0].sgd,  # on the other sets log_loss clips, or SGD is chaotic
        *study.clusters.fits[1:],
        study.hidden_layer.race,
        study.deep.gd.result,
        study.deep.sgd.result,
    ]
    for row in rows:
        assert not row.unlike
        assert row.ours.cross_entropy == pytest.approx(row.theirs.cross_entropy, rel=1e-3), row
    assert study.trig.ours.weights == pytest.approx(study.trig.theirs.weights)


def test_learning_curves_end_at_the_timed_fits(study):
    for training in (study.deep.gd, study.deep.sgd):
        assert training.ours[-1].cross_entropy == training.result.ours.cross_entropy
        assert training.theirs[-1].cross_entropy == training.result.theirs.cross_entropy


def test_a_map_shades_the_predicted_class():
    task = sets.three_clusters()
    model = QDA().fit(*task.train)
    atlas = maps.atlas(task, {"QDA": model})
    shares = np.random.default_rng(0).random((2000, 2))
    low, high = np.transpose([atlas.x_range, atlas.y_range])
    shaded = [
        sum(Path(ring).contains_points(shares * SIDE) for ring in rings) % 2
        for rings in atlas.maps[0].regions
    ]
    assert np.mean(np.argmax(shaded, axis=0) == model.predict(low + shares * (high - low))) > 0.995


def test_the_section_shows_every_entry(study):
    built, html = drawn(study)
    assert html.count('class="finding"') == len(showcase.DEMOS)
    assert "quick profile cuts training short" in html
    assert html.count("Not like for like") == 2
    assert built.findings == [
        "The models match all 12 published accuracies tried here, to the last digit."
    ]
    assert section.build(SimpleNamespace(studies={})) is None


def test_a_missed_figure_is_reported_and_names_stay_text(study):
    study.published[0].ours -= 1 / 350
    study.clusters.atlas.maps[0].title = '"><script>'
    built, html = drawn(study)
    assert built.findings == ["The models miss 1 of 12 published accuracies tried here."]
    assert html.count('class="words bad"') == 1
    assert "<script>" not in html


def test_findings_follow_the_measurements(study):
    for pair, gap in zip(study.binary.pairs, (0.01, 0.2, -0.1), strict=True):
        pair.perceptron.ours.test, pair.logistic.ours.test = 0.7, 0.7 + gap
    sentence = findings.binary(study.binary)
    assert "alike on the separable set, within 1.0 points" in sentence
    assert "two moons, the logistic loss leads by 20.0 points" in sentence
    assert "digits, the perceptron loss leads by 10.0 points" in sentence

    assert "exactly its accuracy" in findings.clusters(study.clusters)
    study.clusters.loaded[1].ours.test += 1 / 1800
    assert "its accuracy to within 0.056 points" in findings.clusters(study.clusters)


def test_an_interrupt_that_sklearn_swallows_is_raised_again():
    swallowing = SimpleNamespace(
        fit=lambda: warnings.warn("Training interrupted by user.", stacklevel=1)
    )
    with pytest.raises(KeyboardInterrupt):
        scoring.fit(swallowing)
