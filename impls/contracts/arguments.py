"""Conversions and checks that the contracts share. They run on every call, so they are lean."""

import math
import numbers
import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from impls import Array

FLOAT32, FLOAT64, INT64, UINT64 = map(np.dtype, ("float32", "float64", "int64", "uint64"))
LONG = 20_000  # elements, from which `max` is faster than `argmax`


def numeric(name: str, value: ArrayLike) -> Array:
    """`value` as an array of real numbers, of whatever type it has."""
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries; expected a plain array of numbers")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array of numbers") from error
    if array.dtype.kind in "fiub":
        return array
    # pandas hands over tables with mixed column types as objects.
    if array.dtype.kind == "O" and all(isinstance(v, numbers.Real | np.bool_) for v in array.flat):
        try:
            return array.astype(FLOAT64)
        except OverflowError:
            raise ValueError(f"{name} holds an integer too large for float64") from None
    raise TypeError(f"{name} must hold real numbers only, not {array.dtype.name} values")


def floats(names: tuple[str, ...], *values: Any) -> tuple[Array, ...]:
    """C-contiguous arrays: float32 if every floating one is, otherwise float64.

    The first holds the data, and stays column-major if it is, as a table's are.
    """
    dtype = getattr(values[0], "dtype", None)
    if dtype is FLOAT64 or dtype is FLOAT32:
        for value in values:
            if type(value) is not np.ndarray or value.dtype is not dtype:
                break
            if not value.flags.c_contiguous:
                break
        else:
            return values
    return _converted([numeric(name, value) for name, value in zip(names, values, strict=True)])


@np.errstate(all="ignore")  # long doubles may overflow
def _converted(arrays: list[Array]) -> tuple[Array, ...]:
    sizes = {array.itemsize for array in arrays if array.dtype.kind == "f"}
    dtype = FLOAT32 if sizes == {4} else FLOAT64
    data, *others = arrays
    data = np.asarray(data, dtype, order="F" if data.flags.fnc else "C")
    return data, *(np.asarray(array, dtype, order="C") for array in others)


def samples(X: Array, need_rows: bool) -> tuple[int, int]:
    """N and D of a data matrix."""
    shape = X.shape
    if len(shape) != 2 or shape[1] == 0:
        raise ValueError(f"X must have shape (N, D) with D ≥ 1, not {shape}")
    if need_rows and shape[0] == 0:
        raise ValueError("X must have at least one row: a mean over no rows is undefined")
    return shape


def classes(name: str, array: Array, D: int) -> int:
    """C of a matrix with one row per class."""
    shape = array.shape
    if len(shape) != 2 or shape[1] != D or shape[0] == 0:
        raise ValueError(f"{name} must have shape (C, D) = (C, {D}) with C ≥ 1, not {shape}")
    return shape[0]


def indices(name: str, value: Any, limit: int, meaning: str) -> Array:
    """A vector of whole numbers in 0..limit-1, as int64."""
    given = array = value
    ready = type(value) is np.ndarray and value.dtype is INT64 and value.strides == (8,)
    if not ready:
        given = numeric(name, value)
        array = _as_int64(name, given, limit, meaning)
    # Read as unsigned, negative numbers are huge, so one pass finds both faults.
    if len(array) > LONG and array.view(UINT64).max() < limit:
        return array
    if len(array):
        worst = array.view(UINT64).argmax() if len(array) > 1 else 0
        if not 0 <= array.item(worst) < limit:
            raise _bad_index(name, given, int(worst), limit, meaning)
    return array


def _as_int64(name: str, given: Array, limit: int, meaning: str) -> Array:
    if given.ndim != 1:
        raise ValueError(f"{name} must be a vector of {meaning}, not of shape {given.shape}")
    if given.dtype.kind == "f":
        # A float64 limit, since the array's own type might round it.
        valid = (given >= 0) & (given < np.float64(limit)) & (given == np.floor(given))
        if not valid.all():
            raise _bad_index(name, given, int(valid.argmin()), limit, meaning)
    return np.ascontiguousarray(given, INT64)


def _bad_index(name: str, array: Array, at: int, limit: int, meaning: str) -> ValueError:
    return ValueError(
        f"{name} must hold {meaning}, whole numbers in 0..{limit - 1}, "
        f"but {name}[{at}] is {array[at]}"
    )


def labels(y: ArrayLike, N: int, C: int) -> Array:
    array = indices("y", y, C, "labels")
    if len(array) != N:
        raise ValueError(
            f"y must have shape (N,) = ({N},), one label per row of X, not {array.shape}"
        )
    return array


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    if number > most:
        raise ValueError(f"{name} must be at most {most}, not {number}")
    return number


def real_number(name: str, value: Any) -> float:
    if isinstance(value, float):
        return float(value)
    array = numeric(name, value)
    if array.ndim:
        raise ValueError(f"{name} must be a single number, not of shape {array.shape}")
    return float(array)


def choice(name: str, value: Any, allowed: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}")
    return allowed[allowed.index(value)]  # str() of an enum's member would be its name


def sweep(order: ArrayLike, batch_size: int, step: float, N: int) -> tuple[Array, int, float]:
    """The arguments that every sweep has. A batch is never longer than `order`."""
    rows = indices("order", order, N, "row numbers of X")
    batch_size = whole_number("batch_size", batch_size, least=1)
    step = real_number("step", step)
    if not math.isfinite(step):
        raise ValueError(f"step must be finite, not {step}")
    return rows, min(batch_size, max(len(rows), 1)), step
