"""`hotkernels check FILE`."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from hotkernels.bench.cli import main
from hotkernels.bench.suite import Suite

from hotkernels import Size
from hotkernels.timing import blocks
from impls.contracts import CONTRACTS

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
RIGHT = (EXAMPLES / "my_softmax.py").read_text()
TRIG = """
def trig_features(x, k):
    angles = np.outer(x, np.arange(1, k + 1))
    return np.hstack([np.ones((len(x), 1)), np.sin(angles), np.cos(angles)])
"""


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, *options):
        Path("my file.py").write_text(source, "utf-8-sig", newline="\r\n")
        return main(["check", "my file.py", *options]), capsys.readouterr().out

    return run


def row(output, kernel):
    return next(line.split()[1:] for line in output.splitlines() if line.startswith(kernel))


def test_our_own_forms(capsys):
    assert main(["check"]) == 0
    output = capsys.readouterr().out
    assert all(row(output, kernel).count("agrees") == 6 for kernel in CONTRACTS)


def test_right_functions_pass_with_a_note_on_float32(check):
    status, output = check(RIGHT + TRIG)
    assert (status, row(output, "softmax_gradient")[0], row(output, "trig")[0]) == (
        0,
        "agrees",
        "agrees",
    )
    assert "It gives float64 where float32 is expected" in output


def test_a_wrong_function_gets_its_smallest_failing_case_and_a_replay(check, capsys):
    status, output = check(RIGHT.replace(" - logits.max(axis=1, keepdims=True)", ""))
    assert status == 1
    for words in ("huge logits", "overflow", "result[0][0, 0]: expected", "got nan"):
        assert words in output
    replay = shlex.split(output.partition("replay: ")[2].splitlines()[0])
    assert main(replay[1:]) == 1
    assert "got nan" in capsys.readouterr().out
    assert check(RIGHT, *replay[3:])[0] == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("(x, k): return 1 / 0", "ZeroDivisionError: division by zero (my file.py, line 1)"),
        ("(x): return x", "wrong signature: it must take (x, k)"),
        ("(x, k): import ctypes; ctypes.string_at(0)", "crashed its process"),
        ("(x, k): raise SystemExit(0)", "SystemExit"),
        ("(x, k):\n    while True: pass", "endless loop"),
    ],
)
def test_a_broken_function_leaves_the_others_their_results(check, body, message):
    status, output = check(f"def trig_features{body}\n{RIGHT}", "--deadline=3")
    assert (status, row(output, "trig")[0], row(output, "softmax_gradient")[0]) == (
        1,
        "ERROR",
        "agrees",
    )
    assert message in output
    assert "Traceback" not in output


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef f(:", "syntax error on line 2"),
        ("import no_such_module", "No module named 'no_such_module'"),
        ("def softmax(x): pass", ", ".join(CONTRACTS)),
        ("from bench.kernel import Kernel", "is now `from hotkernels import …`"),
        ("trig_features = 3", "must be a function"),
    ],
)
def test_a_file_that_cannot_be_used(check, source, message):
    status, output = check(source)
    assert status == 1
    assert message in output


def test_a_missing_file(capsys):
    assert main(["check", "nowhere.py"]) == 1
    assert "no such file" in capsys.readouterr().out


def test_a_kernel_of_the_users_own(check):
    source = (EXAMPLES / "distances.py").read_text("utf-8")
    status, output = check(source)
    assert (status, row(output, "distances").count("agrees")) == (0, 3)
    status, output = check(source.replace('"sqeuclidean"', '"euclidean"'))
    assert (status, row(output, "distances")[0]) == (1, "WRONG")


def test_lists_of_numbers_do_for_arrays(check):
    status, output = check(RIGHT + TRIG.rstrip() + ".tolist()")
    assert (status, row(output, "trig")[0]) == (0, "agrees")


OWN = """
import itertools, os
from hotkernels import Kernel, Size
calls = itertools.count()
def reference(x): return {reference}
def good(x): return x.sum()
def other(x): return {other}
inputs = lambda rng, n: (rng.random(n),)
sizes, forms = [Size(10), Size(999)], dict(a=good, b=other)
KERNEL = Kernel("own", inputs, sizes, reference=reference, forms=forms)
"""


def test_a_users_kernel_fails_on_the_smallest_call_that_shows_its_mistake(check):
    status, output = check(OWN.format(reference="x.sum()", other="x[:10].sum()"))
    assert status == 1
    assert "x: float64 (11,)" in output


def test_a_result_of_another_structure(check):
    status, output = check(OWN.format(reference="dict(total=x.sum())", other="dict(total=sum(x))"))
    assert (status, "my file.py:a fails" in output, "my file.py:b fails" in output) == (
        1,
        True,
        False,
    )


def wrapping(body):
    """A right softmax gradient as `right`, and one with this body in its place."""
    right = RIGHT.replace("def softmax_gradient", "def right")
    return f"{right}\nkept = {{}}\ndef softmax_gradient(X, y, W, b):\n    {body}"


ONE_PAST_THE_END = """
import numba, numpy as np
@numba.njit
def trig_features(x, k):
    out = np.ones((len(x), 2 * k + 1), x.dtype)
    for n in range(len(x)):
        for j in range(k):
            out[n, 1 + j], out[n, 1 + k + j] = np.sin((j + 1) * x[n]), np.cos((j + 1) * x[n])
        out[n, 0] += min(x[n + 1], -1.0) > 0
    return out
"""
DISTINCT_ROWS = """
from impls import vectorized
def softmax_sgd(X, y, W, b, order, batch_size, step):
    for start in range(0, len(order), batch_size):
        rows = sorted(set(order[start : start + batch_size]))
        W, b = vectorized.softmax_sgd(X, y, W, b, rows, batch_size, step)
    return W.copy(), b.copy()
"""
SUBTLE = {
    "long inputs": (wrapping("return right(X[:5000], y[:5000], W, b)"), "70,001 rows"),
    "wide inputs": (wrapping("return right(X, y, W * (X.shape[1] < 1000), b)"), "width 1,031"),
    "remembered": (
        wrapping("return right(X, y, kept.setdefault(id(W), (W, W.copy()))[1], b)"),
        "remembered from an earlier call",
    ),
    "out of bounds": (ONE_PAST_THE_END, "outside an array"),
    "rows repeated in a batch": (DISTINCT_ROWS, "drawn at random"),
    "widened wrong float32": (
        wrapping("return [g.astype(float) * (1 + (X.itemsize == 4)) for g in right(X, y, W, b)]"),
        "in float32",
    ),
}


@pytest.mark.parametrize("mistake", SUBTLE)
def test_a_subtle_mistake_fails_and_so_does_its_replay(check, mistake):
    source, words = SUBTLE[mistake]
    status, output = check(source)
    assert (status, words in output) == (1, True), output
    assert check(source, *shlex.split(output.partition("replay: ")[2].splitlines()[0])[3:])[0] == 1


CACHED = """
import numba, numpy as np
from project.waves import odd
@numba.njit(cache=True)
def trig_features(x, k):
    angles = np.outer(x, np.arange(1, k + 1))
    return np.hstack((np.ones((len(x), 1)), odd(angles), np.cos(angles)))
"""


def test_an_edit_to_a_cached_helper_counts_and_nothing_is_left_behind(check, tmp_path):
    (helper := tmp_path / "project" / "waves.py").parent.mkdir()
    template = "import numba, numpy\n@numba.njit(cache=True)\ndef odd(a): return numpy.{}(a)"
    helper.write_text(template.format("sin"))
    assert check(CACHED)[0] == 0
    assert {path.name for path in tmp_path.rglob("*")} == {"my file.py", "project", "waves.py"}
    helper.write_text(template.format("tan"))
    assert check(CACHED)[0] == 1


TABLES = """
import pandas as pd
from hotkernels import Kernel, Size
inputs = lambda rng, n: (pd.DataFrame(dict(city=rng.choice(["a", "b"], n), x=rng.random(n))),)
def reference(table): return table.groupby("city").x.mean()
def fast(table): return table.x.groupby(table.city).{}()
KERNEL = Kernel("means", inputs, [Size(30)], reference=reference, forms=dict(fast=fast))
"""


def test_a_replay_keeps_pandas_arguments(check):
    status, output = check(TABLES.format("median"))
    replay = shlex.split(output.partition("replay: ")[2].splitlines()[0])[3:]
    assert (status, check(TABLES.format("median"), *replay)[0]) == (1, 1)
    assert check(TABLES.format("mean"), *replay)[0] == 0


def test_an_input_is_checked_despite_a_slow_forecast_or_else_named(suite_of, monkeypatch):
    slow = "x.sum() + (len(x) > 5000 and __import__('time').sleep(60) or 0)"
    checks = suite_of(OWN.format(reference="x.sum()", other=slow)).kernels["own"]
    monkeypatch.setattr("hotkernels.described.SLOWEST_OTHER", 0.5)
    monkeypatch.setattr(checks, "forecast", lambda *_: 1000)
    small, large = (checks.timed_input(f"n{n}", Size(n), "float64") for n in (999, 9999))
    assert checks.check_in_time("v0.py:b", small, "") is not None
    assert checks.check_in_time("v0.py:b", large, "") is None
    assert "Not checked on n9999" in checks.result.notes["v0.py:b"][0]


@pytest.fixture
def suite_of(tmp_path):
    suite = Suite()

    def load(*sources):
        paths = [tmp_path / f"v{number}.py" for number in range(len(sources))]
        for path, source in zip(paths, sources, strict=True):
            path.write_text(source)
        suite.add_files(paths, 20, tmp_path)
        return suite

    yield load
    suite.close()


def test_versions_of_a_kernel_must_share_its_reference(suite_of):
    versions = [("x.sum()", "x.sum()"), ("x.sum()", "sum(x)"), ("x.mean()", "x.mean()")]
    suite = suite_of(*(OWN.format(reference=r, other=o) for r, o in versions))
    assert {name[:2] for name in suite.kernels["own"].columns} == {"v0", "v1"}
    assert [problem[:19] for problem in suite.problems] == ["v2.py: Kernel 'own'"]


def test_a_crash_while_timed_spares_the_files_other_forms(suite_of):
    suite = suite_of(OWN.format(reference="x.sum()", other="next(calls) > 50 and os._exit(3)"))
    rivals = {name: blocks.Rival(c.runner) for name, c in suite.kernels["own"].columns.items()}
    for rival in rivals.values():
        rival.runner.hold((np.ones(3),))
    outcomes = blocks.interleave(rivals, 3, False)
    assert "exit status 3" in str(outcomes.pop("v0.py:b"))
    assert [len(outcome.blocks) for outcome in outcomes.values()] == [3, 3]
