"""NPBench's functions and their authors' Numba rewrites, which the project does not ship."""

import os
from pathlib import Path

import pytest

import hotkernels

FOLDER = os.environ.get("HOTKERNELS_OUTSIDE")


# Those that compile quickly. calibrate.py takes all 27.
@pytest.mark.skipif(not FOLDER, reason="set HOTKERNELS_OUTSIDE to the folder with pairs.py")
@pytest.mark.parametrize(("name", "right"), [("trisolv", True), ("nussinov", True), ("mlp", False)])
def test_a_pair_is_judged_from_its_example_alone(name, right, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    _, reference, rewrite, args = __import__("pairs").load(Path(FOLDER, "npbench", name))
    assert hotkernels.check(reference, rewrite, args=args).ok == right
