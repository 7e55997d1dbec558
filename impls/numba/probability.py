"""Activations and output errors, in place on padded scratch."""

from collections.abc import Callable
from typing import Any

from impls import Array, Function
from impls.numba.compiler.decorators import inlined, jit_noalloc, named
from impls.numba.simd.elementary import exp, sigmoid, tanh
from impls.numba.simd.lanes import Lanes
from impls.numba.simd.vector import elementwise, lanes, load, load_four, load_labels, maximum, store


@inlined
def extent(matrix: Array) -> int:
    """How many elements a matrix spans. Running through its padding spares a loop per row."""
    (rows, columns), (row_stride, column_stride) = matrix.shape, matrix.strides
    return ((rows - 1) * row_stride + (columns - 1) * column_stride) // matrix.itemsize + 1


def _in_place(function: Callable) -> Function:
    def apply(matrix: Array) -> None:
        L, length = lanes(matrix), extent(matrix)
        fours = length - length % (4 * L)
        for i in range(0, fours, 4 * L):
            store(matrix, 0, i, function(load_four(matrix, 0, i)))
        for i in range(fours, length, L):
            store(matrix, 0, i, function(load(matrix, 0, i)))

    return jit_noalloc(named(f"apply_{function.__name__}", apply))


apply_exp, apply_sigmoid, apply_tanh = map(_in_place, (exp, sigmoid, tanh))


@jit_noalloc
def multiply_by_slope(errors: Array, values: Array, is_tanh: bool) -> None:
    """Both are laid out alike."""
    for i in range(0, extent(values), lanes(values)):
        store(errors, 0, i, load(errors, 0, i) * slope(load(values, 0, i), is_tanh))


@inlined
def slope(value: Any, is_tanh: bool) -> Any:
    """The activation's, where it has this value."""
    return 1 - value * value if is_tanh else value * (1 - value)


@jit_noalloc
def softmax_errors(logits: Array, labels: Array, scale: float) -> Array:
    """scale · (softmax − onehot) of (C, N) logits, with one sample in each lane."""
    C, L = len(logits), lanes(logits)
    for n in range(0, len(labels), L):
        largest = load(logits, 0, n)
        for c in range(1, C):
            largest = maximum(largest, load(logits, c, n))
        for c in range(C):
            store(logits, c, n, load(logits, c, n) - largest)
    apply_exp(logits)
    for n in range(0, len(labels), L):
        total = load(logits, 0, n)
        for c in range(1, C):
            total += load(logits, c, n)
        share, label = scale / total, load_labels(labels, n, total)
        for c in range(C):
            store(logits, c, n, load(logits, c, n) * share - if_zero(label, scale))
            label -= 1.0
    return logits


@jit_noalloc
def binary_errors(scores: Array, labels: Array, scale: float, logistic: bool) -> Array:
    """scale times the slope of the loss, at (1, N) scores."""
    if logistic:
        apply_sigmoid(scores)
    for n in range(0, len(labels), lanes(scores)):
        value = load(scores, 0, n)
        label = load_labels(labels, n, value)
        predicted = value if logistic else _step(value, 1 - label)  # a tie predicts wrongly
        store(scores, 0, n, (predicted - label) * scale)
    return scores


@elementwise
def if_zero(x: Lanes, value: Lanes) -> Lanes:
    return value.where(abs(x) < 0.5, 0)


@elementwise
def _step(x: Lanes, at_zero: Lanes) -> Lanes:
    """0 below zero and 1 above; NaN stays NaN."""
    return x.like(0).where(x < 0, x.like(1).where(x > 0, at_zero + x))
