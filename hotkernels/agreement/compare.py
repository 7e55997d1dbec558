"""Whether a result is the reference's, element by element."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hotkernels.agreement import nested
from hotkernels.agreement.tolerance import measured_tolerance
from hotkernels.kernel import Arguments
from hotkernels.results import Mismatch
from hotkernels.runner import CallFailed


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
        result = nested.packed(reference(*exact))
        _require_numbers(result)
        if tolerance:
            allowed = tolerance(eps, result, *exact)
        else:
            allowed = measured_tolerance(reference, eps, result, exact)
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


def conformed(actual: Any, expected: Any) -> Any:
    """Plain Python may give a list of numbers for an array."""
    if not isinstance(actual, list | tuple):
        return actual
    if isinstance(expected, np.ndarray):
        return nested.packed(nested.on_arrays(lambda a: a if a.ndim else a.item(), actual))
    if isinstance(expected, list | tuple) and len(actual) == len(expected):
        return tuple(map(conformed, actual, expected, strict=True))
    return actual


def _require_numbers(result: Any) -> None:
    for name, leaf in nested.leaves(result, "result"):
        if np.asarray(leaf).dtype.kind not in "fiub":
            raise CallFailed(f"gave {type(leaf).__name__} as {name}, where real numbers are needed")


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
        if isinstance(value, np.ndarray) and expected.dtype.kind == "f" and value.dtype != dtype:
            return f"{name} has dtype {value.dtype}, expected {dtype}"  # a Python number has none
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
