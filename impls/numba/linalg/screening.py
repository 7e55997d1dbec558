"""Shows from its factor that a covariance is far from singular.

The contract's own test takes a second factorization. This takes a few passes at most, and leaves
to the contract whatever it cannot vouch for.
"""

import functools
import math

import numpy as np

from impls import Array
from impls.contracts.gaussian import least_eigenvalue
from impls.numba.compiler.decorators import jit, jit_noalloc
from impls.numba.linalg.lookahead import idle_cursor
from impls.numba.linalg.substitution import whiten
from impls.numba.simd.vector import FEW, fill, load_few, store, total

MARGIN = 4  # times the contract's least eigenvalue, so that rounding cannot make the two disagree
ROUNDS = 4
_least_eigenvalue = jit(least_eigenvalue)

# No slice of a unit cube exceeds √2, so along any one direction a probe has a density of at most
# 1 / √2. That, to the power FEW, times the volume of a ball, bounds the chance that all are faint.
RISK = 1e-15
FAINT = 2 / math.pi * (RISK * math.factorial(FEW // 2)) ** (2 / FEW)  # a sum of squares


@functools.lru_cache(maxsize=16)
def secret_probes(D: int, dtype: np.dtype) -> Array:
    """Drawn afresh in each process: a singular matrix could be built to evade fixed ones."""
    return np.random.default_rng().uniform(-1, 1, (D, FEW)).astype(dtype)


@jit_noalloc
def surely_usable(covariance: Array, factor: Array, probes: Array, work: Array) -> bool:
    """Whether the contract would accept it. It errs with a chance below `RISK`."""
    D, info, determinant = len(covariance), np.finfo(covariance.dtype), 1.0
    for d in range(D):
        pivot, variance = factor[D, d], covariance[d, d]
        if not (pivot > 0 and info.tiny / info.eps < variance < math.inf):
            return False
        determinant *= pivot / variance
    floor = MARGIN * _least_eigenvalue(D, info.eps)
    # A correlation matrix's eigenvalues sum to D, so the least exceeds its determinant / e.
    return determinant >= math.e * floor or _probes_fade(covariance, factor, floor, probes, work)


@jit_noalloc
def _probes_fade(
    covariance: Array, factor: Array, floor: float, probes: Array, work: Array
) -> bool:
    """Inverse iteration on the correlation matrix, in half steps.

    Each multiplies the probes' part along an eigenvalue λ by √(floor / λ). If one were under
    `floor`, they could only be faint by having started so.
    """
    D = len(covariance)
    upper, scales = factor[:D, :D], factor[D + 1, :D]
    solved, whitened = work[0], work[1]
    zeros, spreads = work[2, :, 0], work[2, :, 1]  # two columns serve as vectors
    for d in range(D):
        spreads[d] = math.sqrt(floor * covariance[d, d])
    for _ in range(ROUNDS):
        _scale(solved, probes, spreads)
        if _solve(whitened, solved, zeros, upper, scales) < FAINT:
            return True
        # With rows and columns reversed, substitution runs backward.
        _solve(solved[::-1], whitened[::-1], zeros, upper[::-1, ::-1].T, scales[::-1])
        probes = solved
        if _scale(probes, solved, spreads) < FAINT:
            return True
    return False


@jit_noalloc
def _solve(solved: Array, probes: Array, zeros: Array, upper: Array, scales: Array) -> float:
    """Returns the sum of the squares of what it stores, as `_scale` does."""
    return total(whiten(load_few, solved, probes, zeros, upper, scales, idle_cursor(probes)))


@jit_noalloc
def _scale(scaled: Array, probes: Array, spreads: Array) -> float:
    squares = fill(load_few(probes, 0, 0), 0)
    for d in range(len(spreads)):
        row = load_few(probes, d, 0) * spreads[d]
        store(scaled, d, 0, row)
        squares += row * row
    return total(squares)
