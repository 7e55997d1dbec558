"""New arguments from an example's, which keep what it shows about the inputs that are meant."""

import itertools
import numbers
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
lazy import pandas as pd

from hotkernels.agreement.arguments import contents, mapped
from hotkernels.kernel import Arguments

type Rng = np.random.Generator


def is_fractional(value: Any) -> bool:
    """Whole numbers may be counts, labels or indices, whatever their type."""
    array = np.asarray(value)
    if array.dtype.kind != "f":
        return array.dtype.kind == "c"
    return bool((np.abs(array - np.rint(array)) > 0).any())


def is_count(number: Any) -> bool:
    return isinstance(number, numbers.Integral) and not isinstance(number, bool)


@np.errstate(all="ignore")
def moved(arguments: Any, seed: Rng | int, by: float = 0.1) -> Any:
    """Fractions shrink by up to that share, and whole numbers trade places."""
    rng = np.random.default_rng(seed)

    def move(array: np.ndarray) -> np.ndarray:
        if is_fractional(array):
            return restored(_shrunk(array, rng, by), array)
        if array.ndim == 0:
            return array
        if array.dtype.kind == "f" and by > 0.01 and len(np.unique(array)) == 1:  # as from np.ones
            return restored(array * rng.integers(1, 3, array.shape).astype(array.dtype), array)
        if _direction(array) or _triangle(array):  # shuffling would change nothing, or too much
            small = array.dtype.kind in "iuf" and np.abs(array, dtype=float).max() < 2**30
            labels = 3 * len(np.unique(array)) < array.size
            doubled = small and not labels and array.itemsize >= 4 and by > 0.01
            return array * 2 if doubled else array
        order = rng.permutation(len(array))
        shuffled = array[order][:, order] if array.shape[:2] == (len(array),) * 2 else array[order]
        return _laid_out(shuffled, array)

    def move_number(number: Any) -> Any:
        return type(number)(number * (1 - by * rng.random())) if is_fractional(number) else number

    return mapped(arguments, move, move_number)


def _shrunk(array: np.ndarray, rng: Rng, by: float) -> np.ndarray:
    shrunk = (array * (1 - by * rng.random(array.shape))).astype(array.dtype)
    return np.where(array == np.round(array), array, shrunk)


@np.errstate(all="ignore")
def resized(
    arguments: Arguments, lengths: dict[int, int], seed: int, scattered: bool = False
) -> Arguments:
    """Every axis whose length is a key gets the new one, and so does an integer that equals it.

    A shorter axis keeps its first places, or a `scattered` choice of them.
    """
    rng = np.random.default_rng(seed)
    picks = {
        old: np.sort(rng.choice(old, new, replace=False))
        if scattered
        else np.r_[np.arange(min(old, new)), rng.integers(old, size=max(new - old, 0))]
        for old, new in lengths.items()
    }

    def resize(array: np.ndarray) -> np.ndarray:
        result = array
        for axis, length in enumerate(array.shape):
            result = result.take(picks[length], axis) if length in picks else result
        if is_fractional(array):
            grown = result.size > array.size
            return restored(_shrunk(result, rng, 0.1) if grown else result, array)
        if array.dtype.kind in "iuf" and result.size:
            result = _as_indices(result, array, lengths, rng)
        elif array.ndim == 1 and len(result) > len(array) > 2:
            result = _as_keys(result, array)
        return restored(result, array)

    def relabel(index: Any) -> Any:
        length = lengths.get(len(index), len(index))
        return index[:length] if length <= len(index) else _longer_index(index, length)

    def follow(number: Any) -> Any:
        return type(number)(lengths[number]) if is_count(number) and number in lengths else number

    return mapped(arguments, resize, follow, relabel)


def _as_indices(
    result: np.ndarray, array: np.ndarray, lengths: dict[int, int], rng: Rng
) -> np.ndarray:
    """Distinct numbers stay distinct, and those that fitted an axis still do."""
    low, high = array.min(), array.max()
    if array.ndim == 1 and len(result) != len(array) > 2 and len(np.unique(array)) == len(array):
        permutation = high - low == len(array) - 1
        if permutation or len(result) > len(array):
            stride = (int(high) - int(low)) // (len(array) - 1)
            return (low + stride * rng.permutation(len(result))).astype(array.dtype)
    for old, new in lengths.items():
        if low >= 0 and 0 < new <= high < old:
            result = result % array.dtype.type(new)
    return result


def _as_keys(result: np.ndarray, array: np.ndarray) -> np.ndarray:
    """Distinct names and times stay distinct, as in a lookup table."""
    if (_is_text(array) or array.dtype.kind == "M") and len(np.unique(array)) == len(array):
        longer = _longer_index(pd.Index(array), len(result)).to_numpy()
        return longer.astype(str if array.dtype.kind == "U" else array.dtype)
    return result


def _longer_index(index: Any, length: int) -> Any:
    if index.dtype.kind in "iufM" and len(index) > 1 and index.is_unique:
        ordered = index.sort_values()
        more = ordered[-1] + (ordered[-1] - ordered[-2]) * pd.RangeIndex(1, length - len(index) + 1)
        return index.append(pd.Index(more)).rename(index.name)
    if index.is_unique and index.inferred_type == "string":
        return index.append(pd.Index([f"{index[-1]}{i:07}" for i in range(length - len(index))]))
    return index.take(np.sort(np.arange(length) % len(index)))


def relabelled(arguments: Arguments) -> Arguments:
    """Row labels that are not the positions."""

    def shift(index: Any) -> Any:
        return index + 1000 if isinstance(index, pd.RangeIndex) else index

    return mapped(arguments, lambda array: array, on_index=shift)


def with_gaps(arguments: Arguments) -> Arguments:
    """Row labels as a filter leaves them."""

    def thin_out(index: Any) -> Any:
        if index.dtype.kind not in "iuM" or not index.is_unique:
            return index
        picks = np.random.default_rng(0).choice(2 * len(index), len(index), replace=False)
        return _longer_index(index, 2 * len(index))[np.sort(picks)]

    return mapped(arguments, lambda array: array, on_index=thin_out)


@np.errstate(all="ignore")
def on_measurements(arguments: Any, change: Callable[[np.ndarray], np.ndarray]) -> Any:
    """Leaves out floats that look like labels, and rows that are normalized."""
    any_fractional = any(map(is_fractional, contents(arguments)[0]))

    def visit(array: np.ndarray) -> np.ndarray:
        counts = array.dtype.kind == "f" and not any_fractional and len(np.unique(array)) > 2
        if (counts or is_fractional(array)) and not _norm_order(array):
            return _laid_out(change(array).astype(array.dtype), array)
        return array

    return mapped(arguments, visit)


def on_integers(arguments: Any, change: Callable[[np.ndarray], np.ndarray]) -> Any:
    def visit(array: np.ndarray) -> np.ndarray:
        return _laid_out(change(array), array) if array.dtype.kind in "iu" and array.ndim else array

    return mapped(arguments, visit)


def offset(array: np.ndarray, by: float) -> np.ndarray:
    """Away from zero. Zeros stay if they are many, as in sparse data, or fill a diagonal."""
    shifted = array + (-by if (array.real <= 0).all() else by)
    structural = np.count_nonzero(array) < 0.9 * array.size and array.ndim > 1
    structural |= _is_square(array) and not np.einsum("...ii->...i", array).any()
    shifted = np.where(array == 0, array, shifted) if structural else shifted
    return restored(shifted.astype(array.dtype), array)


def keeps_order(new: Arguments, example: Arguments) -> bool:
    """Whether what lay below something else, like a lower bound, still does."""

    def comparable(arguments: Arguments) -> list[np.ndarray]:
        arrays, scalars = contents(arguments)
        floats = [np.array(number) for number in scalars if isinstance(number, float)]
        return [array for array in arrays + floats if array.dtype.kind in "iuf"][:12]

    pairs = list(zip(comparable(example), comparable(new), strict=False))
    return not any(
        low.shape == high.shape
        and (low.ndim == 0 or low.size > 5)
        and (low <= high).all()
        and (low < high).mean() > 0.5
        and (new_low.shape != new_high.shape or (new_low > new_high).any())
        for (low, new_low), (high, new_high) in itertools.permutations(pairs, 2)
    )


def restored(array: np.ndarray, example: np.ndarray) -> np.ndarray:
    """With the example's order, symmetry, triangle, diagonal, norms and layout."""
    if array is example or not array.size or not array.ndim:
        return _laid_out(array, example)
    if direction := _direction(example):
        array = np.sort(array)[..., ::direction]
    if _is_square(example) and _is_square(array) and example.dtype.kind in "biufc":
        array = _restored_matrix(array, example)
    if order := _norm_order(example):
        array = array / np.linalg.norm(array, order, axis=-1, keepdims=True)
    return _laid_out(array, example)


def _restored_matrix(array: np.ndarray, example: np.ndarray) -> np.ndarray:
    array = triangle(array) if (triangle := _triangle(example)) else array.copy()
    diagonal, old_diagonal = np.einsum("...ii->...i", array), np.einsum("...ii->...i", example)
    if np.array_equal(example, example.mT.conj()) or (
        is_fractional(example) and np.allclose(example, example.mT.conj(), 1e-6, 0)
    ):
        array[...] = np.tril(array) + np.tril(array, -1).mT.conj()
        diagonal[...] = diagonal.real
        if _is_positive_definite(example) and not _is_positive_definite(array):
            diagonal[...] = np.abs(array).sum(axis=-1)
            return array
    if (old_diagonal == old_diagonal.flat[0]).all() and not is_fractional(old_diagonal):
        diagonal[...] = old_diagonal.flat[0] if array.shape != example.shape else diagonal
    return array


def _laid_out(array: np.ndarray, example: np.ndarray) -> np.ndarray:
    """A compiled function may take one layout only."""
    return array if array is example else np.asarray(array, order="F" if example.flags.fnc else "C")


def _direction(array: np.ndarray) -> int:
    """1 or -1 if its last axis is sorted."""
    if array.ndim == 0 or array.size < 3 or array.shape[-1] < 2:
        return 0
    if array.dtype.kind not in "biufMm" and not _is_text(array):
        return 0
    before, after = array[..., :-1], array[..., 1:]
    if array.ndim > 1 and (before == after).all():
        return 0
    return 1 if (before <= after).all() else -1 if (before >= after).all() else 0


def _is_text(array: np.ndarray) -> bool:
    return array.dtype.kind in "UO" and all(isinstance(part, str) for part in array.flat)


def _is_square(array: np.ndarray) -> bool:
    return array.ndim > 1 and array.shape[-1] == array.shape[-2] > 1


def _triangle(array: np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
    if not _is_square(array) or array.dtype.kind not in "biufc":
        return None
    return next((half for half in (np.tril, np.triu) if np.array_equal(half(array), array)), None)


def _is_positive_definite(array: np.ndarray) -> bool:
    with suppress(np.linalg.LinAlgError, TypeError):
        return bool(np.isfinite(np.linalg.cholesky(array)).all())
    return False


def _norm_order(array: np.ndarray) -> int:
    """1 if its rows are probabilities, 2 if they are unit vectors."""
    if array.dtype.kind != "f" or array.ndim == 0 or array.size < 2 or not is_fractional(array):
        return 0
    near = 100 * np.finfo(array.dtype).eps
    fitting = (n for n in (1, 2) if (abs(np.linalg.norm(array, n, axis=-1) - 1) < near).all())
    return next(fitting, 0)
