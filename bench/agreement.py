"""Whether a result is the reference's, element by element."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench import nested
from bench.kernel import Arguments
from reports.results import Mismatch


@dataclass(frozen=True)
class Expectation:
    """The reference's float64 result on `arguments`, and the error allowed in each element."""

    arguments: Arguments
    dtype: np.dtype
    result: Any
    tolerance: Any


def expect(
    reference: Callable[..., Any],
    tolerance: Callable[..., Any] | None,
    given: Arguments,
    dtype: str,
) -> Expectation:
    """The reference sees the inputs as rounded to `dtype`, so that rounding them is no error."""
    arguments, eps = nested.as_dtype(given, dtype), float(np.finfo(dtype).eps)
    exact = nested.as_dtype(arguments, np.float64)
    with np.errstate(all="ignore"):
        result = reference(*exact)
        if tolerance:
            allowed = tolerance(eps, result, *exact)
        else:
            allowed = _measured_tolerance(reference, eps, result, exact)
    return Expectation(arguments, np.dtype(dtype), result, allowed)


def compare(actual: Any, expectation: Expectation) -> tuple[float | None, Mismatch | None]:
    """The worst error as a share of its tolerance, and the mismatch if there is one."""
    got, wanted = (dict(nested.leaves(each, "result")) for each in (actual, expectation.result))
    if misfit := _misfit(got, wanted, expectation.dtype):
        return None, Mismatch(message=misfit)
    worst, mismatch = 0.0, None
    allowances = [leaf for _, leaf in nested.leaves(expectation.tolerance)]
    for (name, expected), allowed in zip(wanted.items(), allowances, strict=True):
        value, expected, allowed = np.broadcast_arrays(got[name], expected, allowed)
        shares = _shares_of_tolerance(value, expected, allowed)
        if shares.size and shares.max() > worst:
            at = np.unravel_index(shares.argmax(), shares.shape)
            worst = float(shares[at])
            mismatch = Mismatch(
                message="a value is off by more than rounding explains",
                element=name + (f"[{', '.join(map(str, at))}]" if at else ""),
                expected=float(expected[at]),
                actual=float(value[at]),
                tolerance=float(allowed[at]),
            )
    return worst, mismatch if worst > 1 else None


def misses_dtype(actual: Any, dtype: np.dtype) -> bool:
    return any(array.dtype.kind == "f" and array.dtype != dtype for array in nested.arrays(actual))


def _misfit(got: dict[str, Any], wanted: dict[str, Any], dtype: np.dtype) -> str | None:
    for name, value in got.items():
        if isinstance(value, str):
            return f"{name} is {value.replace('NoneType', 'None')}, where numbers were expected"
    if got.keys() != wanted.keys():
        return f"returned {_outline(got)}, expected {_outline(wanted)}"
    for name, value in got.items():
        expected = np.asarray(wanted[name])
        if np.shape(value) != expected.shape:
            return f"{name} has shape {np.shape(value)}, expected {expected.shape}"
        right = dtype if expected.dtype.kind == "f" else expected.dtype
        if isinstance(value, np.ndarray) and value.dtype != right:  # a Python number has none
            return f"{name} has dtype {value.dtype}, expected {right}"
    return None


def _outline(leaves: dict[str, Any]) -> str:
    parts = [f"{name} of shape {np.shape(value)}" for name, value in leaves.items()]
    return ", ".join(parts[:4]) + (f" and {len(parts) - 4} more" if parts[4:] else "") or "nothing"


@np.errstate(all="ignore")
def _shares_of_tolerance(value: np.ndarray, expected: np.ndarray, allowed: np.ndarray) -> Any:
    """NaN and infinity must match exactly, and a tolerance that is not finite allows nothing."""
    shares = np.asarray(np.abs(np.subtract(value, expected, dtype=np.float64)) / allowed)
    shares[~(shares >= 0) | np.isinf(allowed)] = np.inf
    shares[(value == expected) | (np.isnan(value) & np.isnan(expected))] = 0
    return shares


def _measured_tolerance(
    reference: Callable[..., Any], eps: float, result: Any, arguments: Arguments
) -> list[Any]:
    """For kernels without an error model: how far each element moves when the inputs are jittered.

    A stable algorithm errs no more than a few roundings of its inputs would, and a sum of n terms
    adds about √n roundings of its own. Counts and other integer results must be exact.
    """
    rng, jitter = np.random.default_rng(0), 2.0**-40

    def shake(array: np.ndarray) -> np.ndarray:
        return (
            array * (1 + jitter * rng.normal(size=array.shape)) if array.dtype == float else array
        )

    trials = [result, *(reference(*nested.on_arrays(shake, arguments)) for _ in range(4))]
    terms = max((max(array.shape, default=1) for array in nested.arrays(arguments)), default=1)
    allowances = []
    for leaves in zip(*map(nested.leaves, trials), strict=True):
        exact, *moved = (np.asarray(leaf) for _, leaf in leaves)
        if exact.dtype.kind == "f":
            sensitivity = np.max(np.abs(np.array(moved) - exact), axis=0) / jitter
            allowances.append(eps * (32 + 4 * terms**0.5) * (sensitivity + np.abs(exact)))
        else:
            allowances.append(np.zeros(()))
    return allowances
