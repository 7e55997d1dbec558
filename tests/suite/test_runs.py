"""Whole runs in a subprocess, on the smallest inputs. No test here judges a time."""

import json
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hotkernels import results

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "docs" / "examples"
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
HOTKERNELS = [sys.executable, "-c", "import sys, hotkernels.bench.cli as c; sys.exit(c.main())"]
TINY = "trig and n1- and (numba or vectorized)"
QUICK = "--profile=quick"


def run(command, cwd=ROOT):
    return subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)


def test_pytest_benchmarks_own_options(tmp_path):
    common = [
        *PYTEST,
        "--benchmark-only",
        QUICK,
        "-k",
        TINY,
        f"--benchmark-storage={tmp_path}",
        f"--report-dir={tmp_path}",
    ]
    json_file = tmp_path / "table.json"
    first = run(
        [
            *common,
            "--benchmark-save=base",
            "--benchmark-min-rounds=13",
            f"--benchmark-json={json_file}",
        ]
    )
    assert first.returncode == 0, first.stdout
    assert f"Report: {tmp_path / 'index.html'}" in first.stdout
    assert "Name (time in" not in first.stdout
    assert len(first.stdout.splitlines()) <= 25
    table, saved = json.loads(json_file.read_text()), results.load(tmp_path)
    [case] = saved.kernels[0].cases
    assert {row["params"]["column"]: row["stats"]["data"] for row in table["benchmarks"]} == {
        name: timing.blocks for name, timing in case.timings.items()
    }
    assert [len(case.timings[name].blocks) for name in ("numba", "vectorized")] == [13, 13]
    assert len(case.control.blocks) == 13
    assert saved.selection == f"-k {TINY}"
    assert table["machine_info"]["node"] == ""
    assert socket.gethostname() not in (tmp_path / "results.json").read_text("utf-8")

    second = run([*common, "--benchmark-compare"])
    assert second.returncode == 0, second.stdout
    assert "(0001_base)" in second.stdout
    assert len(list(tmp_path.rglob("results.json"))) == 2


def test_benchmark_disable_checks_without_timing(tmp_path):
    done = run([*PYTEST, "bench", "--benchmark-disable", "-k", TINY, "--report-dir", tmp_path])
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert "2 passed" in done.stdout


def test_plain_pytest_collects_no_benchmark():
    done = run([*PYTEST, "--collect-only", "--ignore-glob=tests/*/*"])
    assert "test_import_directions" in done.stdout
    assert "bench/" not in done.stdout


def test_hotkernels_run_with_users_files_in_a_folder_with_its_own_pytest_set_up(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option")
    (tmp_path / "conftest.py").write_text("raise SystemExit('not ours')")
    right = (EXAMPLES / "my_softmax.py").read_text()
    for version in ("old", "new"):
        (tmp_path / version).mkdir()
        (tmp_path / version / "mine.py").write_text(right)
    (tmp_path / "wrong.py").write_text(right.replace(" / len(X)", ""))
    (tmp_path / "broken.py").write_text("def (")
    files = [
        "--impl",
        "old/mine.py",
        "--impl=new/mine.py",
        "--impl",
        "wrong.py",
        "--impl",
        "broken.py",
    ]
    selection = "(softmax_gradient-D32-C10-n1- and (vectorized or mine or wrong)) or D8-n10-float64"
    done = run(
        [
            *HOTKERNELS,
            "run",
            *files,
            "--impl",
            EXAMPLES / "distances.py",
            "-k",
            selection,
            "--profile",
            "quick",
        ],
        tmp_path,
    )

    assert done.returncode == 1, done.stdout
    saved = results.load(tmp_path / "reports/out")
    softmax, distances = saved.kernels
    assert set(softmax.cases[0].timings) == {"vectorized", "mine.py#1", "mine.py#2"}
    assert softmax.cases[0].untimed == {"wrong.py": "disagrees"}
    assert len(distances.cases[0].timings) == 3
    assert saved.problems == ["broken.py: syntax error on line 1: invalid syntax"]
    assert saved.command.startswith("hotkernels run --impl old/mine.py")
    assert "than mine.py#1" in done.stdout or "from mine.py#1" in done.stdout
    assert "keepdims" in (tmp_path / "reports/out/index.html").read_text("utf-8")
    assert not (tmp_path / ".benchmarks").exists()


def test_a_wrong_form_fails_the_run_and_gets_no_row(tmp_path):
    shutil.copytree(ROOT / "impls", tmp_path / "impls")
    file = tmp_path / "impls/vectorized/trig.py"
    file.write_text(
        file.read_text("utf-8").replace("features[:, 0] = 1", "features[:, 0] = 0"), "utf-8"
    )
    options = ["-v", QUICK, "-k", TINY, "--benchmark-json=table.json"]
    done = run([*HOTKERNELS, "run", *options], tmp_path)
    assert done.returncode == 1
    assert "expected 1.0, got 0.0" in done.stdout
    rows = json.loads((tmp_path / "table.json").read_text())["benchmarks"]
    assert [row["params"]["column"] for row in rows] == ["numba"]
    assert "Name (time in" in done.stdout
    assert "WRONG" in (tmp_path / "reports/out/index.html").read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_interrupted_run_says_so_and_keeps_what_had_finished(tmp_path, request):
    # A background job ignores Ctrl-C, and its children would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    (tmp_path / "stops.py").write_text(
        (EXAMPLES / "my_softmax.py").read_text()
        + f"""
import itertools, os
right, calls = softmax_gradient, itertools.count()
def softmax_gradient(X, y, W, b):
    if len(X) == 3000 and next(calls) == 12:
        os.kill(os.getppid(), {int(signal.SIGINT)})
    return right(X, y, W, b)
"""
    )
    options = ["--impl=stops.py", QUICK, "--benchmark-json=table.json"]
    done = run(
        [*HOTKERNELS, "run", *options, "-k", "softmax_gradient and (numba or stops)"], tmp_path
    )
    saved = results.load(tmp_path / "reports/out")
    assert (done.returncode, saved.interrupted) == (2, True)
    assert [case.n for case in saved.kernels[0].cases] == [1]
    assert len(json.loads((tmp_path / "table.json").read_text())["benchmarks"]) == 2


def test_bad_data_is_refused_before_anything_is_timed(tmp_path):
    (tmp_path / "one.csv").write_text("a,label\n" + "".join(f"{i}.5,x\n" for i in range(30)))
    done = run([*PYTEST, "bench", "--benchmark-only", "--data", tmp_path / "one.csv"])
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "one.csv" in done.stderr
    assert "Traceback" not in done.stderr
