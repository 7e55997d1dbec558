"""How far a right rewrite may stray from the reference, element by element.

A first allowance costs nothing. While a rewrite exceeds it, the reference is asked more questions:
how far does it move when its inputs are shaken by a few roundings, or its precision changes?
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hotkernels.agreement.arguments import contents, mapped
from hotkernels.agreement.variation import is_count, is_fractional
from hotkernels.kernel import Arguments

type Leaves = dict[str, np.ndarray]

SHAKES = (4, -4, 16, -16, 64, -64)  # in eps. Each pair goes both ways, to cross any threshold.
SAFETY = 64  # times the movement that one rounding of the inputs causes
FLOAT64_ROUNDINGS = 1024, 4e6  # least and most. A hidden float32 errs by 10⁸ of them.


@dataclass(frozen=True)
class Rule:
    """`model` is a kernel's own estimate of its rounding. `rtol` and `atol` replace it."""

    model: Callable[..., Any] | None = None
    rtol: float | None = None
    atol: float | None = None
    in_float64: bool = False  # the reference's answer, whatever the type of the arguments
    own_memory: bool = False  # a result shares none with an argument or an earlier result

    @property
    def is_fixed(self) -> bool:
        return self.rtol is not None or self.atol is not None


def typical(array: np.ndarray) -> float:
    """The median size, which one huge element cannot raise."""
    sizes = np.abs(array.ravel()[:: array.size // 4000 * 2 + 1])
    sizes = sizes[np.isfinite(sizes) & (sizes != 0)]
    return float(np.median(sizes)) if sizes.size else 0.0


def precision(*arrays: np.ndarray) -> float:
    """The eps of the coarsest floating type."""
    floats = (np.finfo(array.dtype).eps for array in arrays if array.dtype.kind in "fc")
    return float(max(floats, default=0) or np.finfo(float).eps)


def terms_in(arguments: Arguments, result_size: int) -> int:
    """About the most numbers that one element could be summed from."""
    arrays, scalars = contents(arguments)
    counts = [] if arrays else [abs(number) for number in scalars if is_count(number)]
    sizes = [max([*array.shape, array.size // max(result_size, 1)]) for array in arrays]
    return max(sizes + counts, default=1)


def roundings(eps: float, terms: int, arguments: Arguments) -> float:
    """n independent roundings err like √n of them, but n equal terms all round the same way."""
    if eps < 1e-15:
        return min(FLOAT64_ROUNDINGS[0] + terms, FLOAT64_ROUNDINGS[1])
    floats = (a[a != 0] for a in contents(arguments)[0] if a.dtype.kind == "f" and terms > 64)
    repeats = max((np.unique_counts(a).counts.max(initial=0) for a in floats), default=0)
    return 32 + 4 * math.sqrt(terms) + min(repeats, terms) / 2


def from_movement(movement: np.ndarray, size: np.ndarray, eps: float, terms: int) -> np.ndarray:
    """The error allowed in an element that one rounding of the inputs moves so far."""
    allowed = SAFETY * (1 + math.sqrt(terms) / 16) * movement  # partial sums round too
    if eps > 1e-15:
        return allowed
    # A running mean, as in pandas' windows, drifts with every term. Half the digits must be left.
    drift = 16 * roundings(eps, terms, ()) * movement
    return np.maximum(allowed, np.fmin(drift, np.sqrt(movement * size)))


@dataclass(frozen=True)
class Shake:
    """A `faithful` one changes nothing that is exact, so any jump that it causes is chance."""

    arguments: Arguments
    size: int
    faithful: bool


def shakes(arguments: Arguments, eps: float, keep_ties: bool) -> Iterator[Shake]:
    arrays, scalars = contents(arguments)
    floats = [each for each in (*arrays, *map(np.asarray, scalars)) if each.dtype.kind in "fc"]
    fractional = [is_fractional(each) or not arrays for each in floats]
    yield Shake(arguments, 1, True)  # it may not even repeat itself
    for turn, size in enumerate(SHAKES if any(fractional) else ()):
        yield Shake(
            _shaken(arguments, size * eps, turn // 2, keep_ties, not arrays), abs(size), True
        )
    for turn, size in enumerate(
        SHAKES[:4] if floats and (keep_ties or not all(fractional)) else ()
    ):
        yield Shake(_shaken(arguments, size * eps, turn // 2, False, True), abs(size), False)


def _shaken(
    arguments: Arguments, by: float, seed: int, keep_ties: bool, whole_too: bool
) -> Arguments:
    rng = np.random.default_rng(seed)

    def shake(array: np.ndarray) -> np.ndarray:
        if array.dtype.kind not in "fc" or not (whole_too or is_fractional(array)):
            return array
        places = np.unique_inverse(array).inverse_indices if keep_ties else None
        noise = rng.uniform(0.5, 1.5, array.size) * rng.choice((-1, 1), array.size)
        shaken = array.copy("K")
        shaken *= 1 + by * (noise[places] if keep_ties else noise.reshape(array.shape))
        return shaken

    def shake_number(number: Any) -> Any:
        return type(number)(shake(np.array(number))[()]) if isinstance(number, _INEXACT) else number

    with np.errstate(all="ignore"):
        return mapped(arguments, shake, shake_number)


_INEXACT = (float, complex, np.inexact)
