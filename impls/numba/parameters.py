"""Weights and biases, each an array or a list of layers: new ones, copies and sums."""

from typing import Any

from numba.extending import overload

from impls import Array
from impls.numba.compiler import Function, block, routine
from impls.numba.layer_list import LayerList, per_layer
from impls.numba.layout import from_boundary, uncleared
from impls.numba.objects import new_array
from impls.numba.transpose import copy
from impls.numba.vector import lanes, load, store

Parameters = tuple[Any, Any]  # weights and biases

WORTH_ALIGNING = 16_384  # bytes


@routine
def _empty_like(array: Array) -> Array:
    """On a vector boundary. NumPy's arrays often are not, which costs a product 15%."""
    if array.nbytes < WORTH_ALIGNING:
        return new_array(array.shape, array)
    raw = new_array((array.size + lanes(array),), array)
    return from_boundary(raw)[: array.size].reshape(array.shape)


@routine
def _copied(array: Array) -> Array:
    result = _empty_like(array)
    copy(_as_matrix(result), _as_matrix(array))
    return result


@routine
def _with_aligned_rows(matrix: Array) -> Array:
    """A copy for a long run of products."""
    rows, columns = matrix.shape
    if columns <= 32:
        return _copied(matrix)
    result = uncleared(rows, columns, matrix)[:, :columns]
    copy(result, matrix)
    return result


empty_like, copied, with_aligned_rows = map(per_layer, (_empty_like, _copied, _with_aligned_rows))


def add_scaled(total: Any, more: Any, scale: float) -> None:
    """total += scale · more."""


@overload(add_scaled, strict=False)
def _add_scaled(total: Any, more: Any, scale: Any) -> Function:
    def to_layers(total: Any, more: Any, scale: float) -> None:
        for i in range(len(total)):
            add_scaled(total[i], more[i], scale)

    def to_array(total: Any, more: Any, scale: float) -> None:
        _add_scaled_rows(_as_matrix(total), _as_matrix(more), scale)

    return to_layers if isinstance(total, LayerList) else to_array


@block
def _add_scaled_rows(total: Array, more: Array, scale: float) -> None:
    (rows, columns), L = total.shape, lanes(total)
    for i in range(rows):
        for j in range(0, columns - L + 1, L):
            store(total, i, j, load(total, i, j) + load(more, i, j) * scale)
        for j in range(columns - columns % L, columns):
            total[i, j] += more[i, j] * total.dtype.type(scale)


@routine
def _as_matrix(array: Array) -> Array:
    if array.ndim == 1:
        return array[None]
    return array
