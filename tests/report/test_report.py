"""Saving, loading and drawing a run."""

import json
import re
import shutil
from pathlib import Path

import pytest
import runs
from hotkernels.bench.cli import main
from hotkernels.reports import page, publish

from hotkernels import results

HOSTILE = "<script>alert(1)</script> $\\broken{$"


def text_of(run):
    return re.sub(r"\s+", " ", re.sub(r"<[^>]+>", " ", page.render(run)))


def test_findings_come_from_the_numbers():
    usual, slowed = (page.findings(page.build(runs.run(slower=s))) for s in (None, {"numba": 8}))
    assert re.search(r"Python loops are (9\.9\d|10\.\d)× slower than NumPy over 3 inputs", usual[1])
    assert re.search(r"tuned Numba is (1\.9\d|2\.0\d)× faster", usual[2])
    assert re.search(r"tuned Numba is (3\.9\d|4\.0\d)× slower", slowed[2])
    assert "ahead on 0 inputs, level on 1 and behind on 0" in usual[3]


def test_an_input_that_leaves_the_headline_is_mentioned_beside_it():
    run = runs.run()
    run.kernels[0].cases[0].timings["vectorized"].cpu_over_wall = 1.6
    _, loops, against_numpy, against_all = page.findings(page.build(run))
    assert "the 2 of 3 inputs" in loops
    assert "leaves out 1 input" in against_numpy
    assert "leaves out 1 timing" in against_all


def test_a_disagreement_is_shown_in_full_and_never_ranked():
    run = runs.run()
    run.kernels[0].checks.append(runs.check("numba", "disagrees"))
    text = text_of(run)
    assert "odd sizes" in text
    assert "result[3]: expected 1.5, got nan" in text
    assert "Numba is" not in text
    assert "Numba overtakes" not in text


def test_the_headline_keeps_short_calls_apart():
    html = page.render(runs.run(noise=0.0001, slower={"jax": 2}))
    assert re.search(r"0.1\sms or more, tuned Numba is 2.00× faster than the fastest of", html)
    assert "ahead on 1 input," in html
    assert "On 2 shorter calls it is level" in html


def test_a_rival_that_was_never_timed_is_named_with_its_reason():
    run = runs.run()
    assert "was not timed" not in page.render(run)
    for case in run.kernels[0].cases:
        del case.timings["jax"]
        case.untimed["jax"] = "no compiler"
    assert "JAX was not timed: no compiler." in page.render(run)


def test_what_limits_a_run_is_said():
    run = runs.run()
    run.interrupted, run.selection, run.absent = True, "-k trig", ["PyTorch"]
    run.machine.blas_held_back = "OPENBLAS_CORETYPE=Core2"
    for words in ("was interrupted", "filtered (-k trig)", "compared: PyTorch", "CORETYPE=Core2"):
        assert words in text_of(run)


def test_a_run_without_its_baseline_still_draws():
    run = runs.run()
    for case in run.kernels[0].cases:
        case.timings = {"numba": case.timings["numba"]}
    assert "nothing to compare" in text_of(run)


def test_no_run_destroys_an_earlier_one_and_none_holds_the_home_path(tmp_path):
    for number in range(3):
        run = runs.run()
        run.command = f"run {number} --impl {Path.home() / 'mine.py'}"
        publish.publish(run, tmp_path)
    saved = sorted(results.load(path).command for path in tmp_path.rglob("results.json"))
    assert saved == [f"run {number} --impl {Path('~/mine.py')}" for number in range(3)]
    assert len(list(tmp_path.rglob("index.html"))) == 3


def test_results_round_trip_with_nan_and_infinity(tmp_path):
    run = runs.run()
    run.kernels[0].checks.append(runs.check("numba", "disagrees"))
    publish.publish(run, tmp_path)
    json.loads((tmp_path / "results.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert results.load(tmp_path).model_dump_json() == run.model_dump_json()


def edited(change):
    def damage(text):
        data = json.loads(text)
        change(data)
        return json.dumps(data)

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: '{"benchmarks": []}', "not a hotkernels results file"),
        (edited(lambda data: data.update(format_version=99)), "upgrade hotkernels"),
        (edited(lambda data: data["kernels"][0]["cases"][0]["control"]["blocks"].pop()), "blocks"),
        (edited(lambda data: data["studies"].update(showcase={"x": 1})), "is damaged"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(tmp_path, capsys, damage, message):
    file = tmp_path / "results.json"
    file.write_text(damage(runs.run().model_dump_json()), "utf-8")
    assert main(["report", str(file)]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("slower", "status", "words"), [(1, 0, "No regression"), (1.3, 1, "Slower: kernel in Numba")]
)
def test_compare(tmp_path, capsys, slower, status, words):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    old.write_text(runs.run().model_dump_json(), "utf-8")
    new.write_text(runs.run(1, {"numba": slower}).model_dump_json(), "utf-8")
    assert main(["compare", str(old), str(new)]) == status
    assert words in capsys.readouterr().out
    assert words in (tmp_path / "compare.html").read_text("utf-8")


SECTIONS = {
    "format-1.json": "agreement ladder speedups scaling "
    "sgd_vs_gd batch_size limit showcase sources machine",
    "format-2.json": "agreement ladder speedups vector_math jobs scaling advice "
    "sgd_vs_gd batch_size limit showcase sources machine",
}


@pytest.mark.parametrize(
    "saved", sorted((Path(__file__).parents[1] / "saved").glob("*.json")), ids=lambda p: p.name
)
def test_results_of_every_format_version_open_whole(saved):
    run = results.load(saved)
    assert list(page.build(run)) == SECTIONS[saved.name].split()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    run = results.load((Path(__file__).parents[1] / "saved") / "format-1.json")
    kernel = run.kernels[0]
    kernel.summary = run.command = HOSTILE
    for each in run.kernels:
        each.columns[0].label = each.columns[0].source = HOSTILE
    for case in kernel.cases:
        case.series = HOSTILE
    folder = tmp_path_factory.mktemp("page")
    publish.publish(run, folder)
    return (folder / "index.html").as_uri()


@pytest.mark.parametrize("width", [375, 1280])
def test_in_a_browser(browser, hostile_page, width):
    tab, surprises = browser.new_page(viewport={"width": width, "height": 800}), []
    tab.on("request", lambda request: request.url != hostile_page and surprises.append(request.url))
    tab.on("pageerror", lambda error: surprises.append(error))
    tab.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
    tab.goto(hostile_page)
    tab.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert surprises == []
    assert HOSTILE in tab.inner_text("#agreement")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert (
        tab.evaluate("[...document.images].map(i => i.naturalWidth > 0 && !!i.alt)").count(True)
        == tab.locator("img").count()
        > 10
    )


@pytest.mark.parametrize("width", [375, 1280])
def test_the_page_opens_with_a_picture_and_keeps_details_one_click_away(
    browser, hostile_page, width
):
    tab = browser.new_page(viewport={"width": width, "height": 800})
    tab.goto(hostile_page)
    picture = tab.locator("img").first
    assert picture.get_attribute("alt").startswith("Ladder: Speed against NumPy")
    assert picture.bounding_box()["y"] + picture.bounding_box()["height"] < 800
    findings = tab.locator("#findings li").all_inner_texts()
    assert len(findings) == 5
    assert any("Python loops" in each for each in findings)
    assert any("SGD" in each and "GD" in each.replace("SGD", "") for each in findings)
    assert len(tab.inner_text("body").split()) <= 3000
    assert tab.locator("details details").count() == 0
    assert not re.search(r"(?<![\d.–])0\.\d+×", tab.text_content("body"))
