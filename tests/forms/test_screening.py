"""The Numba form's quick test of a covariance, against the contract's slow one."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from impls import loops, numba, vectorized
from impls.contracts import gaussian
from impls.numba.linalg.cholesky import factorize
from impls.numba.linalg.screening import FAINT, RISK, secret_probes
from impls.numba.runtime.parameters import whole_vectors
from impls.numba.simd.vector import FEW

both_precisions = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def in_doubt(covariances):
    D = covariances.shape[1]
    factors = np.empty((1, D + 2, whole_vectors(D, covariances)), covariances.dtype)
    factorize(covariances, secret_probes(D, covariances.dtype), factors)
    return bool(np.isnan(factors[0, -1, 0]))


def with_a_thin_direction(direction, least, dtype):
    """One covariance of correlated features in mixed units, and its correlations' eigenvalue."""
    D, rng = len(direction), np.random.default_rng(len(direction))
    axes = np.linalg.qr(np.column_stack([direction, rng.standard_normal((D, D - 1))]))[0]
    plain = (axes * [least, *np.geomspace(0.2, 3, D - 1)]) @ axes.T
    spreads, units = np.sqrt(plain.diagonal()), 2.0 ** rng.integers(-20, 20, D)
    reached = np.linalg.eigvalsh(plain / np.outer(spreads, spreads))[0]
    return ((plain + plain.T) / 2 * np.outer(units, units)).astype(dtype)[None], reached


@both_precisions
@pytest.mark.parametrize("D", [5, 33, 70, 300])
@pytest.mark.parametrize("kind", ["twins", "last twins", "constant sum", "any"])
def test_it_doubts_all_that_the_contract_refuses_and_little_else(kind, D, dtype):
    unit, limit = np.eye(D), gaussian.least_eigenvalue(D, np.finfo(dtype).eps)
    direction = {
        "twins": unit[0] - unit[1],
        "last twins": unit[-1] - unit[-2],
        "constant sum": np.ones(D),
        "any": np.random.default_rng(0).standard_normal(D),
    }[kind]
    verdicts = []
    for least in limit * np.geomspace(0.01, 500, 25):
        covariances, reached = with_a_thin_direction(direction, least, dtype)
        verdicts.append(in_doubt(covariances))
        assert verdicts[-1] or reached > 2 * limit
        assert not verdicts[-1] or reached < 20 * limit
    assert set(verdicts) == {True, False}


def test_no_matrix_can_be_built_against_the_probes():
    """This one is singular along a direction that another process's probes do not see."""
    code = "import numpy as np; from impls.numba.linalg.screening import secret_probes as p\n"
    code += "print(*p(70, np.dtype(float)).ravel())"
    theirs = np.array(subprocess.check_output([sys.executable, "-c", code]).split(), float)
    unseen = np.linalg.svd(theirs.reshape(70, FEW))[0][:, -1]
    covariance = np.eye(70) - (1 - 1e-14) * np.outer(unseen, unseen)
    spreads = np.sqrt(covariance.diagonal())
    covariance *= np.outer(1 / spreads, 1 / spreads)
    assert not np.array_equal(theirs, secret_probes(70, np.dtype(float)).ravel())
    for form in (loops, vectorized, numba):
        with pytest.raises(ValueError, match="singular"):
            form.qda_log_likelihood(np.zeros((1, 70)), np.zeros((1, 70)), covariance[None])


@both_precisions
@pytest.mark.parametrize("form", [loops, vectorized, numba])
@pytest.mark.parametrize(("N", "D"), [(4, 1), (4, 3), (150, 40)])
def test_an_infinite_distance_has_a_log_density_of_minus_infinity(form, N, D, dtype):
    X, means = np.zeros((N, D), dtype), np.zeros((3, D), dtype)
    means[1, 0], X[-1, 0], X[0, -1], X[1] = np.inf, -np.inf, np.nan, np.finfo(dtype).max
    expected = np.zeros((N, 3))
    expected[:, 1] = expected[-1] = expected[1] = -np.inf
    expected[0] = np.nan
    for result in (
        form.qda_log_likelihood(X, means, np.array([np.eye(D) + 0.5] * 3, dtype) / 100),
        form.nb_log_likelihood(X, means, np.ones_like(means)),
    ):
        np.testing.assert_array_equal(np.where(np.isfinite(result), 0, result), expected)


def test_the_stated_risk_covers_a_direction_among_many_features():
    """Along it each probe is normal, with a variance of 1/3."""
    assert RISK / 100 < stats.chi2(FEW).cdf(3 * FAINT) < RISK


@both_precisions
def test_arguments_that_need_converting_are_not_factorized_in_python(dtype, monkeypatch):
    covariances, _ = with_a_thin_direction(np.ones(70), 0.1, dtype)
    X, means = np.ones((3, 70), dtype), np.zeros((1, 70), dtype)
    expected = numba.qda_log_likelihood(X, means, covariances)
    monkeypatch.delattr(gaussian, "_require_full_rank")
    converted = numba.qda_log_likelihood(np.asfortranarray(X), means, list(covariances))
    np.testing.assert_array_equal(converted, expected)
