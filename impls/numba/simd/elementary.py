"""Elementary functions on vectors. Numba's own are scalar calls into the C library.

Each reduces its argument to a short interval and sums a Taylor series there, with as many terms
as the dtype needs. NaN comes out as NaN. The tests hold the error bounds stated here.
"""

import itertools
import math
from collections.abc import Callable
from fractions import Fraction

lazy from numpy.polynomial import Chebyshev, Polynomial

from impls.numba.simd.lanes import Lanes
from impls.numba.simd.vector import elementwise

LN_2 = Fraction("0.693147180559945309417232121458176568075500134360255")
PI = Fraction("3.141592653589793238462643383279502884197169399375106")

LARGEST_ANGLE = 4096  # beyond this, subtracting whole half-turns is not exact in float32


@elementwise
def exp(x: Lanes) -> Lanes:
    """eˣ for x ≤ 0, within 2 eps of its value. Results below the normal range may be 0."""
    power, rest = _exp_parts(x)
    return power * rest + power


@elementwise
def tanh(x: Lanes) -> Lanes:
    """Within 3 eps of its value, near 0 too."""
    power, rest = _exp_parts(abs(x) * -2)
    less_one = power * rest + (power - 1)
    return (less_one / (less_one + 2)).call("copysign", x)


@elementwise
def sigmoid(x: Lanes) -> Lanes:
    """Within 3 eps of its value, in both tails."""
    small = exp(-abs(x))
    return small.where(x < 0, 1) / (1 + small)


@elementwise
def log(x: Lanes) -> Lanes:
    """ln x for finite x in the normal range, within 3 eps of its value."""
    return log_of_parts(mantissa(x) - 1, exponent(x))


@elementwise
def mantissa(x: Lanes) -> Lanes:
    """x / 2 ** exponent(x), which lies between √½ and √2."""
    bits = x.bits()
    return x.from_bits(bits.emit("sub", bits, bits.emit("shl", _exponent_bits(x), x.info.nmant)))


@elementwise
def exponent(x: Lanes) -> Lanes:
    shifter = _shifter(x)
    return x.from_bits(x.emit("add", shifter.bits(), _exponent_bits(x))) - shifter


@elementwise
def inverse_sqrt(x: Lanes) -> Lanes:
    """1 where x is 0, as in the lanes past the end of a row."""
    return x.like(1) / x.where(x > 0, 1).call("sqrt")


@elementwise
def sin(x: Lanes) -> Lanes:
    """Within 2 eps, absolutely, for |x| ≤ LARGEST_ANGLE."""
    r, sign = _half_turns(x)
    return sign * r * _series(r * r, lambda i: (-1) ** i / math.factorial(2 * i + 1), reach=2.47)


@elementwise
def cos(x: Lanes) -> Lanes:
    """Within 2 eps, absolutely, for |x| ≤ LARGEST_ANGLE."""
    r, sign = _half_turns(x)
    return sign * _series(r * r, lambda i: (-1) ** i / math.factorial(2 * i), reach=2.47)


def split_exp(x: Lanes) -> tuple[Lanes, Lanes]:
    """The bits of n, and eʳ − 1, where x = n ln 2 + r."""
    r, n = _reduce(x, LN_2, pieces=2)
    terms = _economized(lambda i: 1 / math.factorial(i + 2), (-0.347, 0.347), 2 * x.info.eps)
    return n, r + r * r * _polynomial(r, terms)


def power_of_two(like: Lanes, n: Lanes, plus: int = 0) -> Lanes:
    """2 ** (n + plus), from the lowest bits of n. One below the normal range, it is 0."""
    biased = n.emit("add", n, like.info.maxexp - 1 + plus)
    return like.from_bits(n.emit("shl", biased, like.info.nmant))


def log_of_parts(f: Lanes, twos: Lanes) -> Lanes:
    """ln((1 + f) · 2 ** twos), where 1 + f lies between √½ and √2."""
    s = f / (f + 2)  # ln(1 + f) = 2 artanh s, whose first term, 2s, is f − sf
    terms = _economized(lambda i: 2 / (2 * i + 3), (0, 0.172**2), 32 * f.info.eps)
    return (twos * float(LN_2) + f) - s * (f - s * s * _polynomial(s * s, terms))


def _exp_parts(x: Lanes) -> tuple[Lanes, Lanes]:
    """2ⁿ and eʳ − 1, for x ≤ 0."""
    lowest = x.like((x.info.minexp - 1) * math.log(2))
    n, rest = split_exp(lowest.where(x < lowest, x))
    return power_of_two(x, n), rest


def _exponent_bits(x: Lanes) -> Lanes:
    above = x.emit("sub", x.bits(), x.like(math.sqrt(0.5)).bits())
    return above.emit("ashr", above, x.info.nmant)


def _half_turns(x: Lanes) -> tuple[Lanes, Lanes]:
    """r and (−1)ⁿ, where x = nπ + r."""
    r, n = _reduce(x, PI, pieces=3)
    return r, x.from_bits(n.emit("or_", x.like(1).bits(), n.emit("shl", n, x.info.bits - 1)))


def _shifter(x: Lanes) -> Lanes:
    """Adding this rounds to a whole number, and leaves that number in the lowest bits."""
    return x.like(1.5 * 2**x.info.nmant)


def _reduce(x: Lanes, period: Fraction, pieces: int) -> tuple[Lanes, Lanes]:
    """r and the bits of n, where x = n · period + r and n is the nearest whole number.

    The period is subtracted in short pieces, so that the products are exact (Cody and Waite).
    """
    shifted = x * float(1 / period) + _shifter(x)
    n = shifted - _shifter(x)
    for _ in range(pieces - 1):
        grid = 2 ** (math.frexp(period)[1] - x.info.nmant // 2)
        piece = round(period / Fraction(grid)) * Fraction(grid)
        x, period = x - n * float(piece), period - piece
    return x - n * float(period), shifted.bits()


def _series(x: Lanes, coefficient: Callable[[int], float], reach: float) -> Lanes:
    """Σ coefficient(i) xⁱ, to the first term that is negligible for |x| ≤ reach."""
    negligible = float(x.info.eps) / 2
    count = next(i for i in itertools.count() if abs(coefficient(i)) * reach**i < negligible)
    return _polynomial(x, list(map(coefficient, range(count))))


def _economized(
    coefficient: Callable[[int], float], interval: tuple[float, float], error: float
) -> list[float]:
    """Fewer terms for the same series: it loses its faintest Chebyshev polynomials (Lanczos)."""
    taylor = Polynomial([coefficient(i) for i in range(20)])
    dropped = taylor.convert(interval, Chebyshev)
    count = len(dropped.trim(error))
    dropped.coef[:count] = 0
    return (taylor - dropped.convert(kind=Polynomial)).coef[:count].tolist()


def _polynomial(x: Lanes, coefficients: list[float]) -> Lanes:
    """Horner's rule on pairs of terms, which halves the chain of dependent steps."""
    terms = list(map(x.like, coefficients))
    pairs = [low + high * x for low, high in zip(terms[::2], terms[1::2], strict=False)]
    *pairs, result = pairs + terms[2 * len(pairs) :]
    square = x * x
    for pair in reversed(pairs):
        result = result * square + pair
    return result
