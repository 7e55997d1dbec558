"""The Numba form's compiled way in: it is taken, it refuses all it should, and it leaks nothing."""

import gc
import pickle
import signal
import subprocess
import sys
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from test_contracts import assert_same, converted, every_kernel, example, leaves

from impls import numba, vectorized
from impls.contracts import CONTRACTS
from impls.numba import linear, threads
from impls.numba.entry import entry


def python_calls(function):
    """The files of the Python functions that a call runs."""
    files = []
    sys.setprofile(
        lambda frame, event, _: event == "call" and files.append(frame.f_code.co_filename)
    )
    try:
        function()
    finally:
        sys.setprofile(None)
    return files


@every_kernel
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_only_arguments_that_need_converting_meet_the_contract_in_python(kernel, dtype):
    def meets_contract(arguments):
        files = python_calls(lambda: getattr(numba, kernel)(**arguments))
        return any("contracts" in file for file in files)

    plain = example(kernel, dtype)
    plain = converted(plain, np.ascontiguousarray)
    getattr(numba, kernel)(**plain)
    assert not meets_contract(plain)
    assert not meets_contract(pickle.loads(pickle.dumps(plain)))  # equal dtypes, not the same
    assert meets_contract(converted(plain, np.ma.array))


@every_kernel
def test_each_shape_one_off_is_judged_as_by_the_contract(kernel):
    """A compiled check that let one through would read out of bounds."""

    def outcome(function, arguments):
        try:
            function(**arguments)
        except ValueError as error:
            return str(error)

    plain, refused = converted(example(kernel), np.ascontiguousarray), 0
    getattr(numba, kernel)(**plain)
    for victim in (leaf for leaf in leaves(plain) if isinstance(leaf, np.ndarray)):
        for axis, length in enumerate(victim.shape):
            for new_length in (0, length - 1, length + 1):
                resized = victim.take(np.arange(new_length), axis, mode="wrap")
                arguments = converted(plain, lambda a: resized if a is victim else a)  # noqa: B023
                expected = outcome(CONTRACTS[kernel], arguments)
                assert outcome(getattr(numba, kernel), arguments) == expected
                refused += expected is not None
    assert refused or kernel == "trig_features"


@every_kernel
def test_no_call_keeps_memory_or_a_reference(kernel):
    good = converted(example(kernel, D=130), np.ascontiguousarray)  # large enough to be aligned
    spoiled = [
        good | {name: -1 - good[name]}
        for name in ("y", "order", "variances", "covariances", "k")
        if name in good
    ]

    def calls():
        for arguments in [good, *spoiled] * 200:
            with suppress(ValueError):
                getattr(numba, kernel)(**arguments)
        gc.collect()
        return [sys.getrefcount(leaf) for leaf in leaves(good) if isinstance(leaf, np.ndarray)]

    before = calls()
    tracemalloc.start()
    after, kept = calls(), tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert after == before
    assert kept < 200 * 24  # under one object a call


@every_kernel
def test_results_are_plain_writable_arrays_that_outlive_later_calls(kernel):
    arguments = example(kernel, D=130, N=300)
    results = leaves(getattr(numba, kernel)(**arguments))
    saved = [result.copy() for result in results]
    getattr(numba, kernel)(**example(kernel, D=130, N=299))
    assert_same(results, saved)
    for ours, theirs in zip(results, leaves(getattr(vectorized, kernel)(**arguments)), strict=True):
        assert type(ours) is type(theirs)
        assert ours.ndim == 0 or (ours.flags.c_contiguous and ours.flags.writeable)


def test_a_call_with_the_wrong_parameters_names_the_kernel():
    numba.trig_features(np.ones(1), 1)
    with pytest.raises(TypeError, match=r"trig_features\(\) missing 1 required .*'k'"):
        numba.trig_features(np.ones(1))
    with pytest.raises(TypeError, match=r"trig_features\(\) got an unexpected keyword .*'j'"):
        numba.trig_features(np.ones(1), 1, j=2)


def test_a_loose_first_unchecked_call_does_not_spoil_later_ones():
    checked, unchecked = entry(linear.binary_gradient, CONTRACTS["binary_gradient"])
    X, y, w = np.ones((1, 2)), np.ones(1, np.int64), np.zeros(2)
    with pytest.raises(TypeError, match="as their contract returns them"):
        unchecked(X, y, w, 0, "logistic")
    assert checked(X, y, w, 0.0, "logistic")[1] == -0.5


def test_an_interrupted_sweep_keeps_no_memory(monkeypatch):
    def interrupt_after(calls):
        answers = iter([2] * calls)
        return lambda: next(answers, None) or signal.raise_signal(signal.SIGINT)

    arguments = example("mlp_sgd", N=9000, D=500) | {"batch_size": 6000}
    numba.mlp_sgd(**arguments)
    tracemalloc.start()
    for calls in range(3):
        monkeypatch.setattr(threads.numba, "get_num_threads", interrupt_after(calls))
        with pytest.raises(KeyboardInterrupt) if calls == 0 else suppress(KeyboardInterrupt):
            numba.mlp_sgd(**arguments)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < arguments["weights"][0].nbytes


def test_a_result_too_large_for_memory_raises():
    with pytest.raises(MemoryError):
        numba.trig_features(np.broadcast_to(1.0, 2**20).copy(), 2**30)


def test_bad_arguments_do_not_start_the_compiler():
    code = """
from numba.core import event
from impls import numba
with event.install_recorder("numba:compiler_lock") as seen:
    try:
        numba.trig_features([[1.0]], 1)
    except ValueError:
        print(len(seen.buffer))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "0"
