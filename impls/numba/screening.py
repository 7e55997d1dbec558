"""Shows from its factor that a covariance is far from singular.

The contract's own test takes a second factorization. This takes a few passes at most, and leaves
to the contract whatever it cannot vouch for.
"""

import math

import numpy as np

from impls import Array
from impls.contracts.gaussian import least_eigenvalue
from impls.numba.compiler import block, routine
from impls.numba.layout import scratch
from impls.numba.lookahead import idle_cursor
from impls.numba.substitution import whiten
from impls.numba.vector import FEW, fill, load_few, store, total

ROOM = 4  # times the contract's least eigenvalue, so that rounding cannot make the two disagree
ROUNDS = 4

# No slice of a unit cube exceeds √2, so along any one direction a probe has a density of at most
# 1 / √2. That, to the power FEW, times the volume of a ball, bounds the chance that all are faint.
RISK = 1e-15
FAINT = 2 / math.pi * (RISK * math.factorial(FEW // 2)) ** (2 / FEW)  # a sum of squares

# SplitMix64's constants
_STEP, _MIX, _REMIX = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


@routine
def room_with_probes(D: int, like: Array) -> Array:
    """The same pseudo-random (D, FEW) probes on every call, and three cleared matrices like it."""
    room = scratch(4 * D, FEW, like).reshape(4, D, -1)
    for d in range(D):
        for probe in range(FEW):
            bits = np.uint64(d * FEW + probe + 1) * _STEP
            bits = (bits ^ bits >> np.uint64(30)) * _MIX
            bits = (bits ^ bits >> np.uint64(27)) * _REMIX
            room[0, d, probe] = np.int64(bits) * 2.0**-63
    return room


@block
def surely_usable(covariance: Array, factor: Array, room: Array) -> bool:
    """Whether the contract would accept it. Unless it is built against the probes, see `RISK`."""
    D, info, determinant = len(covariance), np.finfo(covariance.dtype), 1.0
    for d in range(D):
        pivot, variance = factor[D, d], covariance[d, d]
        if not (pivot > 0 and info.tiny / info.eps < variance < math.inf):
            return False
        determinant *= pivot / variance
    floor = ROOM * least_eigenvalue(D, info.eps)
    # A correlation matrix's eigenvalues sum to D, so the least exceeds its determinant / e.
    return determinant >= math.e * floor or _probes_fade(covariance, factor, floor, room)


@block
def _probes_fade(covariance: Array, factor: Array, floor: float, room: Array) -> bool:
    """Inverse iteration on the correlation matrix, in half steps.

    Each multiplies the probes' part along an eigenvalue λ by √(floor / λ). If one were under
    `floor`, they could only be faint by having started so.
    """
    D = len(covariance)
    upper, scales = factor[:D, :D], factor[D + 1, :D]
    probes, solved, whitened = room[0], room[1], room[2]
    zeros, spreads = room[3, :, 0], room[3, :, 1]  # two columns serve as vectors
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


@block
def _solve(solved: Array, probes: Array, zeros: Array, upper: Array, scales: Array) -> float:
    """Returns the sum of the squares of what it stores, as `_scale` does."""
    return total(whiten(load_few, solved, probes, zeros, upper, scales, idle_cursor(probes)))


@block
def _scale(scaled: Array, probes: Array, spreads: Array) -> float:
    squares = fill(load_few(probes, 0, 0), 0)
    for d in range(len(spreads)):
        row = load_few(probes, d, 0) * spreads[d]
        store(scaled, d, 0, row)
        squares += row * row
    return total(squares)
