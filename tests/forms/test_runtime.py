"""The Numba form in a user's process: memory, threads and the cache of compiled code."""

import gc
import multiprocessing
import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hotkernels.bench.kernels import KERNELS
from test_contracts import assert_same, converted, every_kernel, example, leaves

import impls
from hotkernels.agreement import nested
from impls import numba, vectorized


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


@every_kernel
def test_axes_of_length_one_may_have_any_stride(kernel):
    def odd_strides(array):
        strides = [
            7777 * 8 if n == 1 else s for n, s in zip(array.shape, array.strides, strict=True)
        ]
        return np.lib.stride_tricks.as_strided(array, strides=strides)

    for shape in ({"N": 1}, {"N": 40, "D": 1, "outputs": 1}):
        arguments = converted(example(kernel, **shape), np.ascontiguousarray)
        function = getattr(numba, kernel)
        assert_same(
            leaves(function(**converted(arguments, odd_strides))), leaves(function(**arguments))
        )


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_working_memory_does_not_grow_with_n(kernel):
    shape, extra = min((s for s in kernel.sizes if s.held_out), key=lambda size: size.n).shape, []
    for n in (200_000, 800_000):
        arguments = kernel.inputs(np.random.default_rng(0), n, **shape)
        getattr(numba, kernel.name)(*arguments)
        tracemalloc.start()
        result = sum(a.nbytes for a in nested.arrays(getattr(numba, kernel.name)(*arguments)))
        extra.append(tracemalloc.get_traced_memory()[1] - result)
        tracemalloc.stop()
    assert extra[1] < extra[0] + 300_000  # half a byte for each further row


def large_gradient():
    rng = np.random.default_rng(0)
    X, y, W = rng.standard_normal((39000, 99)), rng.integers(5, size=39000), np.eye(5, 99)
    return numba.softmax_gradient(X, y, W, W[:, 0])[0]


def test_concurrent_callers_get_identical_results():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: large_gradient(), range(12)))
    assert all(np.array_equal(result, results[0]) for result in results)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_work_in_a_forked_child():
    before = large_gradient()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(large_gradient).get(60), before)


COSINES = "import numpy as np; from impls import numba; x = np.zeros(10**6)\n"
COSINE = COSINES + "print(numba.trig_features(x, 1)[-1, 2])\n"


def output_of(code, cwd=None, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(
        command, cwd=cwd, env=os.environ | environment, text=True
    ).split()


def test_a_large_call_leaves_multiprocessing_its_choice():
    code = "import multiprocessing as m; m.set_start_method('spawn'); print(m.get_start_method())"
    assert output_of(COSINE + code) == ["1.0", "spawn"]


def test_a_large_call_works_while_python_shuts_down():
    code = "import atexit; atexit.register(lambda: print(numba.trig_features(x, 1)[-1, 2]))"
    assert output_of(COSINE + code) == ["1.0", "1.0"]


def test_an_edit_to_a_building_block_reaches_cached_kernels(tmp_path):
    source = Path(impls.__file__).parent
    shutil.copytree(source, tmp_path / "impls", ignore=shutil.ignore_patterns("__pycache__"))
    assert output_of(COSINE, tmp_path) == ["1.0"]
    file = tmp_path / "impls/numba/simd/elementary.py"
    file.write_text(file.read_text().replace("return sign * _series", "return 2 * sign * _series"))
    assert output_of(COSINE, tmp_path) == ["2.0"]


def test_a_damaged_cache_file_is_compiled_again(tmp_path):
    output_of(COSINE, NUMBA_CACHE_DIR=str(tmp_path))
    [file] = tmp_path.rglob("*.nbc")
    whole, middle = file.read_bytes(), file.stat().st_size // 2
    for damaged in (b"", whole[:middle], whole[:middle] + bytes(4096) + whole[middle + 4096 :]):
        file.write_bytes(damaged)
        assert output_of(COSINE, NUMBA_CACHE_DIR=str(tmp_path)) == ["1.0"]
        assert file.read_bytes() != damaged


def test_without_a_writable_folder_it_runs_uncached(tmp_path):
    (tmp_path / "file").touch()
    only = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert output_of(COSINE, NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"), **only) == ["1.0"]


def test_with_the_compiler_disabled_kernels_and_models_are_right():
    code = """
from impls.models import QDA, NeuralNetwork
X, y = np.arange(-9, 9.0)[:, None], np.arange(18) // 9
print(QDA().fit(X, y).score(X, y), NeuralNetwork(epochs=99).fit(X / 2, y).score(X / 2, y))
"""
    assert output_of(COSINE + code, NUMBA_DISABLE_JIT="1") == ["1.0"] * 3
