"""The files of a run."""

import csv
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from xml.etree import ElementTree

import pytest
import runs
from hotkernels.reports import figures, publish, spreadsheet, summary

from hotkernels import results


def users_run(name="fast"):
    """As `Benchmark.save` makes it: a reference and a rewrite, and nothing else."""
    run = runs.run()
    [kernel] = run.kernels
    run.limits, kernel.first_calls, kernel.baseline = [], [], "slow"
    kernel.columns = [
        results.Column(name="slow", label="slow", role="reference", source="x = 1"),
        results.Column(name=name, label=name, role="user", source="x = 2"),
    ]
    kernel.checks = [runs.check(column.name, "agrees") for column in kernel.columns]
    for case in kernel.cases:
        case.timings = {"slow": case.timings["vectorized"], name: case.timings["numba"]}
        case.reference, case.control_of = "user", name
    return run


def rows_of(run):
    return list(csv.DictReader(spreadsheet.timings_csv(run).lstrip("\ufeff").splitlines(True)))


def test_a_users_run_gets_every_file_and_no_word_of_our_kernels(tmp_path):
    folder = tmp_path / "new" / "folder"
    findings = publish.publish(users_run(), folder)
    assert any("fast is" in each and "faster than slow" in each for each in findings)
    names = {"index.html", "results.json", "timings.csv", "summary.md", "figures"}
    assert {path.name for path in folder.glob("[!.]*")} == names
    drawings = list((folder / "figures").iterdir())
    html = (folder / "index.html").read_text("utf-8")
    assert len(drawings) == html.count("<img") > 1
    assert {ElementTree.parse(path).getroot().tag[-3:] for path in drawings} == {"svg"}
    assert html.index("<img") < html.index("<nav")
    assert [word for word in ("MNIST", "njit", "ladder", "tuned") if f" {word}" in html] == []


def test_the_spreadsheet_holds_each_timing_and_ranks_nothing_that_failed():
    run = runs.run()
    [kernel] = run.kernels
    kernel.cases[2].timings["numba"].peak_bytes = 123
    kernel.checks.append(runs.check("jax", "disagrees", hard=False))
    rows = {(row["implementation"], row["n"]): row for row in rows_of(run)}
    assert len(rows) == 12
    numba, blocks = rows["numba", "10000"], kernel.cases[2].timings["numba"].blocks
    assert float(numba["median_seconds"]) == pytest.approx(statistics.median(blocks), rel=1e-5)
    assert float(numba["mean_low"]) < statistics.geometric_mean(blocks) < float(numba["mean_high"])
    assert 3.8 < float(numba["speedup_low"]) < float(numba["speedup_high"]) < 4.2
    assert (numba["verdict"], numba["peak_bytes"]) == ("faster", "123")
    assert (rows["jax", "1"]["status"], rows["jax", "1"]["speedup"]) == ("disagrees", "")


@pytest.mark.parametrize(
    "name", ["=1+1", "+x", "-x", "@SUM(A1)", "\t=1", " =1", "1e5", "3-4", "TRUE", "mar1"]
)
def test_a_name_stays_text_in_a_spreadsheet(name):
    assert {row["label"] for row in rows_of(users_run(name))} == {"slow", f"'{name}"}


@pytest.mark.parametrize("name", ['a,"b"\nc', "größe", "_fast", "marginal2x"])
def test_a_harmless_name_is_unchanged_in_a_spreadsheet(name):
    assert {row["label"] for row in rows_of(users_run(name))} == {"slow", name}


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("a|b\nc", r"a\|b c"),
        ("<lambda>", r"\<lambda\>"),
        ("__fast__", r"\_\_fast\_\_"),
        ("row_sums", "row_sums"),
        ("[x](y) *z*", r"\[x\](y) \*z\*"),
        ("@someone #12", "`@someone` `#12`"),
    ],
)
def test_a_name_stays_text_in_markdown(name, written):
    lines = summary.markdown(users_run(name), [name], [name]).splitlines()
    assert {f"| kernel | {written} |", f"- {written}", f"> **{written}**"} <= set(lines)


def test_only_a_runs_own_figures_are_moved_or_replaced(tmp_path):
    publish.publish(runs.run(), tmp_path)
    first = {path.name for path in (tmp_path / "figures").iterdir()}
    (tmp_path / "figures" / "mine.svg").write_text("mine")
    publish.publish(users_run(), tmp_path)
    publish.redraw(tmp_path)
    second = figures.files_of((tmp_path / "index.html").read_text("utf-8"))
    assert {path.name for path in (tmp_path / "figures").iterdir()} == {*second, "mine.svg"}
    assert {path.name for path in tmp_path.glob("earlier/*/figures/*")} == first


def test_runs_at_once_in_one_folder_each_keep_their_own_files(tmp_path):
    names = [f"rewrite{number}" for number in range(4)]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(publish.publish, map(users_run, names), [tmp_path] * len(names)))
    saved = {results.load(f).kernels[0].columns[1].name: f.parent for f in tmp_path.rglob("*.json")}
    assert sorted(saved) == names
    for name, folder in saved.items():
        drawings = list(folder.glob("figures/*"))
        assert drawings
        for file in ("index.html", "timings.csv", "summary.md", *drawings):
            text = (folder / file).read_text("utf-8")
            assert [each for each in names if each in text] == [name]
