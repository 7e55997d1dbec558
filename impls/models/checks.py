"""What the models ask of their data and settings, beyond scikit-learn's own checks."""

import importlib
import math
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
lazy import numba

from impls import FORMS, Array
from impls.contracts import arguments


def kernels(form: str) -> ModuleType:
    return importlib.import_module(f"impls.{arguments.choice('form', form, FORMS)}")


def class_steps(form: str) -> ModuleType:
    """The form's `classes` module. The loops share NumPy's."""
    compiled = form == "numba" and not numba.config.DISABLE_JIT
    return importlib.import_module(f"impls.{'numba' if compiled else 'vectorized'}.classes")


def surely_finite(array: Array) -> bool:
    """One quick pass that keeps nothing. Huge values fail it too."""
    flat = array.ravel("K")
    return math.isfinite(np.vdot(flat, flat))


def require_finite(name: str, array: Array) -> None:
    if not surely_finite(array) and not (finite := np.isfinite(array)).all():
        value = array.flat[finite.argmin()]
        found = "NaN" if math.isnan(value) else value
        raise ValueError(f"{name} must be finite, but {_first(name, ~finite)} is {found}")


def require_labels(y: Any) -> None:
    """Run this before any conversion, which would turn a NaN among strings into a class "nan"."""
    missing = np.asarray(pd.isna(y)) | np.ma.getmask(y)
    if missing.ndim and missing.any():
        raise ValueError(f"every row needs a label, but {_first('y', missing)} is NaN or missing")


def masked_as_nan(X: Any) -> Any:
    """scikit-learn's conversion would drop the mask and use the values under it."""
    return X.astype(np.float64).filled(np.nan) if np.ma.is_masked(X) else X


def positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    number = arguments.real_number(name, value)
    if not (0 < number < math.inf or (or_zero and number == 0)):
        raise ValueError(f"{name} must be finite and {'≥' if or_zero else '>'} 0, not {number}")
    return number


def optional_number(name: str, value: Any, least: int) -> int | None:
    return None if value is None else arguments.whole_number(name, value, least)


def seed(value: Any) -> np.random.RandomState | int | None:
    if isinstance(value, np.random.RandomState):
        return value
    try:
        return optional_number("random_state", value, least=0)
    except TypeError:
        expected = "an integer, a RandomState or None"
        raise TypeError(f"random_state must be {expected}, not {value!r}") from None


def _first(name: str, flags: Array) -> str:
    return f"{name}{np.argwhere(flags)[0].tolist()}"
