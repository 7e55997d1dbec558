"""The Numba form's quick test of a covariance, against the contract's slow one."""

import numpy as np
import pytest
from numba import njit
from scipy import stats

from impls import numba
from impls.contracts import gaussian
from impls.numba.cholesky import any_in_doubt, factorize
from impls.numba.screening import FAINT, RISK, room_with_probes
from impls.numba.vector import FEW

both_precisions = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@njit
def in_doubt(covariances):
    return any_in_doubt(factorize(covariances, True))


@njit
def probes(D, like):
    return room_with_probes(D, like)[0, :, :FEW].copy()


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


def test_the_probes_are_uniform_and_unrelated():
    drawn = probes(20_000, np.zeros(1))
    assert stats.kstest(drawn.ravel(), stats.uniform(-1, 2).cdf).pvalue > 0.01
    correlations = np.corrcoef(np.hstack([drawn[1:], drawn[:-1]]).T)
    assert np.abs(correlations - np.eye(2 * FEW)).max() < 5 / np.sqrt(len(drawn))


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
