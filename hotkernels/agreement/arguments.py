"""Reaches the arrays and numbers inside any arguments, and puts new ones in their place."""

import copy
import dataclasses
import functools
import numbers
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
lazy import pandas as pd

from hotkernels.agreement.values import LARGEST_DENSE, is_instance, is_sparse

type Change = Callable[[Any], Any]


def _same(value: Any) -> Any:
    return value


def mapped(
    value: Any, on_array: Change, on_number: Change = _same, on_index: Change = _same
) -> Any:
    """The same containers around changed contents. What was one object stays one.

    Lists of numbers, columns, tensors and sparse arrays all reach `on_array` as NumPy arrays.
    """
    return _visit({}, on_array, on_number, on_index, value)


def _visit(done: dict, on_array: Change, on_number: Change, on_index: Change, part: Any) -> Any:
    """No closure: one that calls itself would keep every array until the next collection."""
    if isinstance(part, numbers.Number):
        return on_number(part)
    if id(part) not in done:
        visit = functools.partial(_visit, done, on_array, on_number, on_index)
        done[id(part)] = part, _rebuilt(part, visit, on_array, on_index)
    return done[id(part)][1]


def _rebuilt(value: Any, visit: Change, on_array: Change, on_index: Change) -> Any:
    if type(value) is np.ndarray:
        return on_array(value)
    if is_instance(value, "pandas", "Series", "DataFrame"):
        return _table(value, on_array, on_index)
    if is_instance(value, "torch", "Tensor"):
        return _tensor(value, on_array)
    if is_instance(value, "jax", "Array"):
        return value.__array_namespace__().asarray(on_array(np.asarray(value)))
    if is_sparse(value) and np.prod(value.shape, dtype=float) <= LARGEST_DENSE:
        return type(value)(on_array(value.toarray()))
    if type(value) is list and value and not isinstance(value[0], np.ndarray | tuple):
        with suppress(ValueError):
            array = np.array(value)
            if array.dtype.kind in "biufc" or all(type(part) is str for part in value):
                return on_array(array).tolist()
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(visit, value))
    if type(value) in (list, tuple):
        return type(value)(map(visit, value))
    if type(value) is dict:
        return {key: visit(part) for key, part in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        changed = copy.copy(value)
        for field in dataclasses.fields(value):
            object.__setattr__(changed, field.name, visit(getattr(value, field.name)))
        return changed
    return value


def _tensor(tensor: Any, on_array: Change) -> Any:
    changed = sys.modules["torch"].from_numpy(on_array(tensor.numpy(force=True)).copy())
    return changed.requires_grad_(tensor.requires_grad)


def _table(table: Any, on_array: Change, on_index: Change) -> Any:
    index = on_index(table.index)

    def column(values: Any) -> Any:
        native = isinstance(values.dtype, np.dtype)
        changed = on_array(values.to_numpy(None if native else object))
        return pd.Series(changed, index, None if native else values.dtype, values.name)

    if table.ndim == 1:
        return column(table)
    columns = {place: column(values).array for place, (_, values) in enumerate(table.items())}
    return pd.DataFrame(columns, index).set_axis(table.columns, axis=1)


def contents(value: Any) -> tuple[list[np.ndarray], list[Any]]:
    """Its arrays and its numbers."""
    arrays: list[np.ndarray] = []
    scalars: list[Any] = []

    def noting(found: list) -> Change:
        return lambda part: found.append(part) or part  # type: ignore[func-returns-value]

    mapped(value, noting(arrays), noting(scalars))
    return arrays, scalars


def in_precision(value: Any, dtype: Any) -> Any:
    """With its floating arrays in `dtype`, or in the complex type that goes with it."""

    def cast(array: np.ndarray) -> np.ndarray:
        wanted = {"f": dtype, "c": np.result_type(dtype, np.complex64)}.get(array.dtype.kind)
        return array.astype(wanted, copy=False) if wanted else array

    with np.errstate(all="ignore"):
        return mapped(value, cast)


def refill(live: Any, new: Any) -> Any:
    """`new`'s values in `live`'s own objects, wherever they fit."""
    if type(live) is not type(new) or getattr(live, "shape", None) != getattr(new, "shape", None):
        return new
    if isinstance(live, np.ndarray) and live.flags.writeable and live.dtype == new.dtype:
        live[...] = new
    elif is_instance(live, "torch", "Tensor") and live.dtype == new.dtype:
        live.detach().copy_(new)
    elif is_instance(live, "pandas", "Series") and live.dtype == new.dtype:
        live.iloc[:], live.index = new.array, new.index
    elif is_instance(live, "pandas", "DataFrame"):
        live.index, live.columns = new.index, new.columns
        for place in range(live.shape[1]):
            live.isetitem(place, new.iloc[:, place].copy())
    elif type(live) is list and len(live) == len(new):
        live[:] = map(refill, live, new, strict=True)
    elif type(live) is tuple and len(live) == len(new):
        return tuple(map(refill, live, new, strict=True))
    elif type(live) is dict and live.keys() == new.keys():
        live.update({key: refill(live[key], part) for key, part in new.items()})
    else:
        return new
    return live


def summary(names: list[str], arguments: tuple) -> str:
    """Such as `X: float64 (100, 3), k=5`. Small arrays show their values."""

    def short(name: str, value: Any) -> str:
        if isinstance(value, np.ndarray) and value.size <= 6 and value.dtype.kind in "biufc":
            return f"{name}={np.array2string(value, precision=4, separator=', ')}".replace("\n", "")
        if getattr(value, "shape", ()):
            return f"{name}: {getattr(value, 'dtype', type(value).__name__)} {tuple(value.shape)}"
        if len(text := str(value) if isinstance(value, np.generic) else repr(value)) <= 40:
            return f"{name}={text}"
        return f"{name}: {type(value).__name__}" + (
            f" of {len(value)}" if hasattr(value, "__len__") else ""
        )

    return ", ".join(map(short, names, arguments, strict=True))
