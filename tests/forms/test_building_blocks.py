"""The machinery under the Numba form."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import mpmath
import numpy as np
import pytest
from numba import njit

import impls
from impls.numba.linalg.layout import view
from impls.numba.linalg.lookahead import END, LAST, NEVER, NEXT, aim, idle_cursor
from impls.numba.linalg.product import ADD, SET, SKIP_ZEROS, add_narrow_product, multiply_onto
from impls.numba.linalg.transpose import copy
from impls.numba.simd import elementary
from impls.numba.simd.lanes import VECTOR_BYTES
from impls.numba.simd.vector import lanes, load, store

DTYPES = [np.float64, np.float32]
ROOT = Path(impls.__file__).parent.parent


@njit
def all_functions(x, out):
    for i in range(0, len(x), lanes(x)):
        v = load(x, i)
        store(out, 0, i, elementary.exp(v))
        store(out, 1, i, elementary.tanh(v))
        store(out, 2, i, elementary.sigmoid(v))
        store(out, 3, i, elementary.log(v))
        store(out, 4, i, elementary.sin(v))
        store(out, 5, i, elementary.cos(v))


def evaluate(name, x):
    padded = np.resize(x, -(-len(x) // 16) * 16)
    out = np.empty((6, len(padded)), x.dtype)
    all_functions(padded, out)
    return out[["exp", "tanh", "sigmoid", "log", "sin", "cos"].index(name), : len(x)]


def spread(low, high):
    rng = np.random.default_rng(0)
    return np.concatenate([np.geomspace(low, high, 1500), rng.uniform(0, min(high, 4), 1500)])


def both_signs(x):
    return x * (-1) ** np.arange(len(x))


def errors_in_eps(name, x, exact, relative):
    with mpmath.workdps(40):
        pairs = [
            (mpmath.mpf(float(got)), exact(mpmath.mpf(float(at))))
            for got, at in zip(evaluate(name, x), x, strict=True)
        ]
        errors = [abs(got - right) / (abs(right) if relative else 1) for got, right in pairs]
    return float(max(errors)) / np.finfo(x.dtype).eps


@pytest.mark.parametrize("dtype", DTYPES)
def test_elementary_error_bounds(dtype):
    info = np.finfo(dtype)
    deepest = -np.log(float(info.tiny)) - 1
    angles = both_signs(spread(1e-9, elementary.LARGEST_ANGLE))
    for name, x, exact, relative, bound in [
        ("exp", -spread(1e-9, deepest), mpmath.exp, True, 2),
        ("tanh", both_signs(spread(1e-30, 50)), mpmath.tanh, True, 3),
        ("sigmoid", both_signs(spread(1e-9, deepest)), mpmath.sigmoid, True, 3),
        ("log", spread(float(info.tiny), float(info.max) / 2), mpmath.log, True, 3),
        ("sin", angles, mpmath.sin, False, 2),
        ("cos", angles, mpmath.cos, False, 2),
    ]:
        assert errors_in_eps(name, x.astype(dtype), exact, relative) <= bound, name


@pytest.mark.parametrize("dtype", DTYPES)
def test_elementary_special_values(dtype):
    x = np.array([-np.inf, -1e30, 0, np.nan, 1e30, np.inf], dtype)
    np.testing.assert_array_equal(evaluate("exp", x[:4]), [0, 0, 1, np.nan])
    np.testing.assert_array_equal(evaluate("tanh", x), [-1, -1, 0, np.nan, 1, 1])
    np.testing.assert_array_equal(evaluate("sigmoid", x), [0, 0, 0.5, np.nan, 1, 1])


def described(matrix):
    """One type for every layout, so that a test compiles once."""
    memory = (matrix if matrix.base is None else matrix.base).ravel("K")
    return memory, (*matrix.shape, *(stride // matrix.itemsize for stride in matrix.strides))


@njit
def matrix_from(description):
    memory, (rows, columns, row_step, column_step) = description
    return view(memory, 0, rows, columns, row_step, column_step)


@njit
def product_into(C, start, A, B, how):
    cursor = idle_cursor(C[0])
    multiply_onto(matrix_from(C), matrix_from(start), matrix_from(A), matrix_from(B), how, cursor)


@njit
def copy_into(target, source):
    copy(matrix_from(target), matrix_from(source))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layouts", ["CCC", "CFC", "CCF", "FFF", "FFC", "FCF"])
def test_products_and_copies_are_exact_and_stay_inside_their_edges(dtype, layouts):
    rng = np.random.default_rng(0)
    widths = [*range(1, 36), 67, 131, 193, 256, 385, 800]
    for M, K, N in itertools.product([1, 2, 3, 6, 15, 45, 263], [1, 5, 64, 133], widths):
        A = np.array(
            rng.integers(-3, 4, (M, K)) * (rng.random((M, K)) < 0.2), dtype, order=layouts[1]
        )
        B = np.array(rng.integers(-3, 4, (K, N)), dtype, order=layouts[2])
        how = rng.choice([SET, ADD]) + rng.choice([0, SKIP_ZEROS])
        C, copied = (
            np.full((M + 17, N + 17), 7, dtype, order) for order in (layouts[0], "CF"[N % 2])
        )
        start = np.full_like(C, 5) if rng.random() < 0.5 else C
        addend = start[0, 0] * (how & ADD)
        product_into(*map(described, (C[:M, :N], start[:M, :N], A, B)), int(how))
        copy_into(described(copied[:M, :N]), described(C[:M, :N]))
        right = np.full_like(C, 7)
        right[:M, :N] = A @ B + addend
        assert (right == C).all(), (M, K, N, how)
        assert (right == copied).all(), (M, K, N)


@njit
def add_narrow(C, A, B):
    add_narrow_product(C, A, B, idle_cursor(C))


@pytest.mark.parametrize("dtype", DTYPES)
def test_narrow_products_are_exact_however_many_pieces_they_take(dtype):
    rng, widest = np.random.default_rng(0), 2 * VECTOR_BYTES // np.dtype(dtype).itemsize
    for K, N in itertools.product([1, 30, 384, 385, 901, 7000], range(1, widest + 1)):
        A, B, C = (rng.integers(-3, 4, s).astype(dtype) for s in [(45, K), (K, N), (45, N)])
        right = C + A @ B
        add_narrow(C, A, B)
        assert (right == C).all(), (K, N)


@pytest.mark.parametrize("dtype", DTYPES)
def test_copies_turn_rows_that_lie_end_to_end(dtype):
    for rows, columns in itertools.product(range(1, 40), range(1, 18)):
        numbers = np.arange(rows * columns, dtype=dtype).reshape(rows, columns)
        turned, back = (np.full((rows + 17, columns), -1, dtype, order) for order in "FC")
        copy_into(described(turned[:rows]), described(numbers))
        copy_into(described(back[:rows]), described(turned[:rows]))
        right = np.vstack([numbers, np.full((17, columns), -1)])
        assert (turned == right).all(), (rows, columns)
        assert (back == right).all(), (rows, columns)


@njit
def last_place_fetched(X, order, start, A):
    cursor, C = idle_cursor(X), np.empty_like(A)
    aim(cursor, X, order, start, 3, A.size * len(A) // 8)
    multiply_onto(C, C, A, A, SET, cursor)
    return cursor[END], cursor[NEXT], cursor[LAST]


@pytest.mark.parametrize(("start", "rows"), [(0, 3), (3, 2)])
def test_a_cursor_visits_its_block_and_reads_no_further_in_the_order(start, rows):
    order = np.array([4, 0, 2, 1, 3])
    end, next_entry, last = last_place_fetched(np.ones((5, 64)), order, start, np.ones((96, 96)))
    assert end == NEVER
    assert next_entry == last == order.ctypes.data + 8 * (start + rows)


def test_a_cpu_without_avx_or_fused_multiply_add(request):
    cache = request.config.cache.mkdir("numba-generic")
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(cache)}
    tests = [__file__, str(Path(__file__).with_name("test_shapes.py"))]
    selection = (
        "float32 and (elementary or copies or (many_blocks and (mlp_sgd or likelihood or trig)))"
    )
    code = "import sys, pytest; from impls.numba.simd.lanes import VECTOR_BYTES as size; "
    code += "sys.exit(size != 16 or pytest.main(sys.argv[1:]))"
    command = [sys.executable, "-c", code, "-q", *tests, "-k", selection]
    done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
