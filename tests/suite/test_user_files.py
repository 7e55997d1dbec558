"""`hotkernels check FILE`."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from hotkernels.bench.cli import main
from hotkernels.bench.suite import Suite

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
    assert all(row(output, kernel).count("agrees") == 4 for kernel in CONTRACTS)


def test_right_functions_pass_with_a_note_on_float32(check):
    status, output = check(RIGHT + TRIG)
    assert (status, row(output, "softmax_gradient")[0], row(output, "trig")[0]) == (
        0,
        "agrees",
        "agrees",
    )
    assert "float64 only on trig_features" in output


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
    assert (status, row(output, "distances").count("agrees")) == (0, 2)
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


def test_a_users_kernel_is_checked_beyond_its_smallest_size(check):
    status, output = check(OWN.format(reference="x.sum()", other="x[:10].sum()"))
    assert status == 1
    assert "n999-float64" in output


def test_a_reference_that_gives_no_numbers(check):
    status, output = check(OWN.format(reference="dict(total=1)", other="0"))
    assert status == 1
    assert "reference gave dict" in output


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
