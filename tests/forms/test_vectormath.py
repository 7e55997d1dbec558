"""The vector math, as a user calls it: in a plain compiled loop."""

import functools
import re

import mpmath
import numba
import numpy as np
import pytest
from scipy.special import expit

from impls.numba import vectormath
from impls.numba.vectormath import exp, expm1, log, log1p, sigmoid, tanh

NAMES = ["exp", "expm1", "log", "log1p", "sigmoid", "tanh"]
DTYPES = [np.float64, np.float32]


def fill(x, out):
    for i in range(len(x)):
        out[0, i] = exp(x[i])
    for i in range(len(x)):
        out[1, i] = expm1(x[i])
    for i in range(len(x)):
        out[2, i] = log(x[i])
    for i in range(len(x)):
        out[3, i] = log1p(x[i])
    for i in range(len(x)):
        out[4, i] = sigmoid(x[i])
    for i in range(len(x)):
        out[5, i] = tanh(x[i])


COMPILED = {fastmath: numba.njit(fastmath=fastmath)(fill) for fastmath in (False, True)}


def evaluate(name, x, fastmath):
    out = np.empty((len(NAMES), len(x)), x.dtype)
    COMPILED[fastmath](x, out)
    return out[NAMES.index(name)]


def by_numpy(name, x):
    with np.errstate(all="ignore"):
        return expit(x) if name == "sigmoid" else getattr(np, name)(x)


@functools.cache
def arguments(dtype):
    """Every size of number, and close around each place where a function changes its way."""
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    any_bits = rng.integers(256, size=600 * info.bits // 8, dtype=np.uint8).view(dtype)
    ends = np.log([float(info.max), float(info.tiny), float(info.smallest_subnormal)])
    places = [*ends, 1, np.log(2) / 2, np.log(2) / 4, 2**0.5, 0.5**0.5, 2**0.5 - 1, 1 - 0.5**0.5]
    places += [float(info.tiny), float(info.eps) / 4, float(info.eps)]
    near = np.outer(places, 1 + np.geomspace(info.eps, 0.1, 30) * (-1) ** np.arange(30)).ravel()
    x = np.concatenate(
        [
            any_bits[np.isfinite(any_bits)],
            rng.uniform(ends[2] - 2, ends[0], 400),
            rng.normal(0, 2, 600),
            rng.integers(1, 1000, 20) * info.smallest_subnormal,
            [info.max, *near, *-near],
        ]
    )
    return x.astype(dtype)


def exact(name, x):
    if name in ("exp", "expm1", "sigmoid", "tanh"):
        x = min(max(x, -1e4), 1e4)  # the same to any float, and quick
    x = mpmath.mpf(x)
    return 1 / (1 + mpmath.exp(-x)) if name == "sigmoid" else getattr(mpmath, name)(x)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", NAMES)
def test_within_four_ulp_over_the_whole_range(name, dtype):
    x = arguments(dtype)
    x = x[np.isfinite(by_numpy(name, x))]
    assert len(x) > 1000
    with mpmath.workdps(40):
        right = [exact(name, float(each)) for each in x]
        ulp = np.spacing(np.abs(np.array(right, float)).astype(dtype))
        for fastmath in COMPILED:
            triples = zip(evaluate(name, x, fastmath).tolist(), right, ulp.tolist(), strict=True)
            errors = np.array([abs(got - value) / unit for got, value, unit in triples], float)
            assert errors.max() <= 4, (fastmath, x[errors.argmax()])


@pytest.mark.parametrize("fastmath", COMPILED)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", NAMES)
def test_special_values_are_numpys(name, dtype, fastmath):
    info = np.finfo(dtype)
    special = [0.0, -0.0, -info.max]
    if name == "log":
        special += [1, -1, -info.smallest_subnormal]
    else:
        special += [info.smallest_subnormal, -info.smallest_subnormal, info.tiny / 3]
    special += [-1, -2] if name == "log1p" else [] if name == "log" else [info.max, 800, -800]
    x = np.array(special, dtype)
    if not fastmath:
        with_payload = np.full(info.bits // 8, 255, np.uint8).view(dtype)
        x = np.concatenate([x, np.array([np.inf, -np.inf, np.nan], dtype), with_payload])
    for given in (np.tile(x, 16), *x[:, None]):  # in vectors, and one by one
        got, right = evaluate(name, given, fastmath), by_numpy(name, given)
        np.testing.assert_array_equal(got, right, strict=True)
        assert np.array_equal(np.signbit(got[right == 0]), np.signbit(right[right == 0]))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_loop_is_vectorized(dtype):
    evaluate("exp", np.ones(1, dtype), fastmath=False)
    kind = numba.from_dtype(np.dtype(dtype))
    code = COMPILED[False].inspect_llvm((kind[::1], kind[:, ::1]))
    assert len(re.findall(r"^vector\.body\d*:", code, re.MULTILINE)) == len(NAMES)


def test_floats_keep_their_type_and_integers_become_float64():
    mixed = numba.njit(lambda: (exp(np.float32(1)), log(2.0), tanh(1), sigmoid(True)))
    assert mixed() == pytest.approx([np.e, np.log(2), np.tanh(1), expit(1)])
    [signature] = mixed.nopython_signatures
    assert list(signature.return_type) == [numba.float32, *[numba.float64] * 3]


def test_an_array_is_refused_in_compiled_code():
    with pytest.raises(numba.TypingError, match="exp"):
        numba.njit(lambda x: exp(x))(np.ones(3))


@pytest.mark.parametrize("name", NAMES)
def test_it_runs_as_python_too(name):
    value = getattr(vectormath, name)(np.float32(0.5))
    assert (value, value.dtype) == (pytest.approx(float(exact(name, 0.5))), np.float32)
