"""The referee in a user's script, and what it leaves behind."""

import os
import subprocess
import sys
import time

import pytest

SCRIPT = """
import functools, os, sys, numba, numpy as np, hotkernels
print("ran")
before = dict(os.environ)

@functools.cache
def steps(n):
    return 0 if n == 0 else 1 + steps(n - 1)

@numba.njit(cache=True)
def triple(x):
    return 3 * x

call = dict(args=(np.linspace(0, 1, 9),), skip=["layout", "float32"])
print(hotkernels.check(lambda x: x * steps(3), triple, **call).ok)
print(os.environ == before, {"pytest", "sklearn", "matplotlib"} & set(sys.modules))
"""


def test_a_script_needs_no_guard_and_keeps_its_folder_and_environment(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert output.split() == ["ran", "True", "True", "set()"]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["script.py"]


def is_alive(process):
    try:
        with open(f"/proc/{process}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_worker_in_an_endless_loop_ends_with_its_parent(tmp_path):
    code = """
import os, pathlib, hotkernels
def endless(x):
    pathlib.Path("worker").write_text(str(os.getpid()))
    sum(range(10**15))
hotkernels.check(abs, endless, args=(1.5,), deadline=500)
"""
    environment, record = os.environ | {"TMPDIR": str(tmp_path)}, tmp_path / "worker"
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, env=environment) as parent:
        while parent.poll() is None and not (record.exists() and record.read_text()):
            time.sleep(0.05)
        parent.kill()
    worker, stop = record.read_text(), time.monotonic() + 20
    while is_alive(worker) and time.monotonic() < stop:
        time.sleep(0.05)
    assert not is_alive(worker)
