"""Everyday Numba, with and without the vector math, and what is said of their size."""

import ast
import inspect

import numpy as np
import pytest
from hotkernels.bench import code_size, everyday, vector_math
from hotkernels.bench.everyday_rungs import with_vector_math
from hotkernels.bench.suite import Suite

from hotkernels.runner import CallFailed
from impls.contracts import CONTRACTS
from impls.numba import vectormath


@pytest.fixture(scope="module")
def suite():
    suite = Suite()
    suite.add_own_forms()
    yield suite
    suite.close()


# They share their source, so one dtype each covers both at half the compiling.
@pytest.mark.parametrize(("rung", "dtype"), [("everyday", "float64"), ("vectormath", "float32")])
@pytest.mark.parametrize("kernel", CONTRACTS)
def test_a_rung_agrees_on_every_hard_case(suite, kernel, rung, dtype):
    checks = suite.kernels[kernel]
    statuses = {
        given.name: checks.check(rung, given)[0].status for given in checks.hard_inputs(dtype)
    }
    assert statuses == dict.fromkeys(statuses, "agrees")


def test_everyday_numba_uses_nothing_of_ours():
    nodes = list(ast.walk(ast.parse(inspect.getsource(everyday))))
    modules = [node.module or "." for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    assert {module.partition(".")[0] for module in modules} == {"math", "numba", "numpy", "scipy"}


def test_the_swap_reaches_callees_and_spares_what_it_would_not_change():
    forward = with_vector_math(everyday.mlp_sgd).py_func.__globals__["forward"].py_func
    assert forward.__code__ is everyday.forward.py_func.__code__
    assert forward.__globals__["tanh"] is vectormath.tanh
    assert forward.__globals__["sigmoid"] is vectormath.sigmoid
    assert everyday.tanh is not vectormath.tanh
    assert with_vector_math(everyday.trig_features) is everyday.trig_features


@pytest.mark.parametrize("kernel", CONTRACTS)
def test_the_code_that_is_shown_can_be_copied(suite, kernel):
    namespace = {}
    exec(suite.kernels[kernel].columns["everyday"].record.source, namespace)
    functions = [getattr(value, "py_func", value) for value in namespace.values()]
    used = {n for each in functions if inspect.isfunction(each) for n in each.__code__.co_names}
    assert kernel in namespace
    assert {name for name in used & vars(everyday).keys() if name not in namespace} == set()


def test_lines_count_statements_and_follow_calls_across_files(tmp_path, monkeypatch):
    (tmp_path / "counted.py").write_text(
        '''
from impls.vectorized import product
SIZE = 3
def unused(): pass
def kernel(a):
    """Not code."""
    # nor this
    return product.dot(
        a, a[:SIZE]
    )
'''
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert code_size.lines_of("counted", "kernel") == 1 + 2 + 2


def test_every_rival_of_the_vector_math_computes_the_same_function():
    x = np.linspace(-5, 5, vector_math.ELEMENTS)
    for fill in vector_math._rivals("sigmoid").values():
        fill(x, out := np.empty_like(x))
        np.testing.assert_allclose(out, 1 / (1 + np.exp(-x)), rtol=1e-14)


def test_inaccurate_vector_math_is_not_timed(monkeypatch):
    def rough(x, out):
        out[:] = np.exp(x.astype(np.float32))

    monkeypatch.setattr(vector_math, "_rivals", lambda name: {"vectormath": rough})
    with pytest.raises(CallFailed, match="ulp off"):
        vector_math.measure()
