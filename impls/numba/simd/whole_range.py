"""The elementary functions for every argument: subnormal, infinite or outside the domain.

The kernels know their arguments, and skip these steps. There is no branch here, since a branch
would stop a loop from vectorizing: both sides are computed, and one is selected.
"""

import math

from impls.numba.simd import elementary
from impls.numba.simd.elementary import log_of_parts, power_of_two, split_exp
from impls.numba.simd.lanes import Lanes

tanh = elementary.tanh  # it is level long before its exp underflows


def exp(x: Lanes) -> Lanes:
    return _exp_short_of_overflow(_at_most(x, _overflow(x)))


def expm1(x: Lanes) -> Lanes:
    n, rest = split_exp(_at_least(_at_most(x, _overflow(x)), -x.info.bits))
    half = power_of_two(x, n, -1)  # 2ⁿ itself may overflow before the result does
    return _near_zero(x, (half * rest + (half - 0.5)) * 2)


def sigmoid(x: Lanes) -> Lanes:
    small = _exp_short_of_overflow(-abs(x))
    return small.where(x < 0, 1) / (1 + small)


def log(x: Lanes) -> Lanes:
    subnormal, digits = x < float(x.info.tiny), x.info.nmant
    normal = (x * 2.0**digits).where(subnormal, x)
    twos = elementary.exponent(normal)
    twos = (twos - digits).where(subnormal, twos)
    return _within_domain(log_of_parts(elementary.mantissa(normal) - 1, twos), x)


def log1p(x: Lanes) -> Lanes:
    rounded = 1 + x
    lost = x - (rounded - 1)
    return _near_zero(x, _within_domain(elementary.log(rounded) + lost / rounded, rounded))


def _exp_short_of_overflow(x: Lanes) -> Lanes:
    """2ⁿ comes in two factors, which reach from the subnormal numbers to infinity."""
    n, rest = split_exp(_at_least(x, math.log(x.info.smallest_subnormal) - 1))
    half_n = n.emit("lshr", n, 1)
    first, second = power_of_two(x, half_n), power_of_two(x, n.emit("sub", n, half_n))
    return (first * rest + first) * second


def _overflow(x: Lanes) -> float:
    """Just past where eˣ overflows."""
    return math.log(x.info.max) + 0.25


def _near_zero(x: Lanes, elsewhere: Lanes) -> Lanes:
    """x itself where that is the nearest answer, which keeps −0 and every subnormal digit."""
    return x.where(abs(x) < float(x.info.eps) / 4, elsewhere)


def _within_domain(logarithm: Lanes, x: Lanes) -> Lanes:
    outside = x.like(math.nan).where(x < 0, -math.inf)
    return logarithm.where(x > 0, outside).where(x < math.inf, x)


def _at_least(x: Lanes, bound: float) -> Lanes:
    """NaN stays NaN, here and in `_at_most`."""
    return x.like(bound).where(x < bound, x)


def _at_most(x: Lanes, bound: float) -> Lanes:
    return x.like(bound).where(x > bound, x)
