"""SGD on one sample at a time, with a layer's outputs in the lanes.

Each update waits for the last, so on a small model the time is all latency, and a matrix
product's set-up would be most of it. Softmax regression is the network with no hidden layer.
"""

import math
from typing import Any

import numpy as np

from impls import Array, Layers
from impls.numba.compiler.decorators import compile_once, inlined, jit_noalloc
from impls.numba.compiler.entry import entry
from impls.numba.linalg.layout import scratch
from impls.numba.linalg.transpose import copy
from impls.numba.probability import if_zero, slope
from impls.numba.runtime.parameters import Model, empty_like
from impls.numba.simd.elementary import exp, sigmoid, tanh
from impls.numba.simd.vector import (
    fill,
    lanes,
    largest_in_each,
    load,
    maximum,
    prefetch,
    store,
    total,
    total_in_each,
)

WIDEST = 64  # inputs to a layer: more fill the lanes better than its outputs do
LEAD = 8  # samples to fetch ahead

# A layer's rows are its weights and then these, counted from the end.
BIAS, VALUES, CHANGES, NUMBERS = range(-4, 0)


def suits(order: Array, batch_size: int, weights: Layers) -> bool:
    return batch_size == 1 and len(order) > 1 and max(map(len, weights)) <= WIDEST


def sweep(
    X: Array, y: Array, model: Model, order: Array, step: float, is_tanh: bool, binary: bool
) -> Model:
    new_model = empty_like(model)
    _sweep(X, y, order, float(step), model, new_model, is_tanh, binary)
    return new_model


@entry
def _sweep(
    X: Array,
    y: Array,
    order: Array,
    step: float,
    model: Model,
    into: Model,
    is_tanh: bool,
    binary: bool,
) -> None:
    (weights, biases), depth = model, len(model[0])
    widths, rows, columns = np.full(depth + 1, X.shape[1]), 0, 0
    for i in range(depth):
        widths[i + 1] = len(biases[i])
        rows, columns = max(rows, widths[i] - BIAS), max(columns, widths[i + 1])
    layers = scratch(depth * rows, columns, X).reshape(depth, rows, -1)
    for i in range(depth):
        _put_layer(layers[i], weights[i], biases[i])
    _descend(X, y, order, step, layers, widths, is_tanh, binary)
    for i in range(depth):
        copy(into[0][i], layers[i, : widths[i], : widths[i + 1]])
        copy(into[1][i][None], layers[i, BIAS:VALUES, : widths[i + 1]])


@jit_noalloc
def _put_layer(layer: Array, W: Array, b: Array) -> None:
    copy(layer, W)
    for c in range(layer.shape[1]):
        layer[BIAS, c] = b[c] if c < len(b) else -math.inf  # the padding gets no probability
        layer[NUMBERS, c] = c


@compile_once
@jit_noalloc
def _descend(
    X: Array,
    y: Array,
    order: Array,
    step: float,
    layers: Array,
    widths: Array,
    is_tanh: bool,
    binary: bool,
) -> None:
    last = len(layers) - 1
    for n in range(len(order)):
        row, soon = order[n], order[min(n + LEAD, len(order) - 1)]
        prefetch(y, soon)
        prefetch(X, soon, 0)
        inputs = X[row]
        for i in range(last):
            inputs = _hidden_values(layers[i], inputs, widths[i + 1], is_tanh)
        _output_changes(layers[last], inputs, widths[last + 1], y[row], step, binary)
        for i in range(last, 0, -1):
            _send_back(layers[i], layers[i - 1], widths[i], widths[i + 1], is_tanh)
            _update(layers[i], layers[i - 1, VALUES, : widths[i]], widths[i + 1])
        _update(layers[0], X[row], widths[1])


@inlined
def _weighted_sums(layer: Array, inputs: Array, c: int) -> Any:
    sums = load(layer[BIAS], c)
    for d in range(len(inputs)):
        sums += load(layer, d, c) * inputs[d]
    return sums


@inlined
def _hidden_values(layer: Array, inputs: Array, width: int, is_tanh: bool) -> Array:
    for c in range(0, width, lanes(layer)):
        sums = _weighted_sums(layer, inputs, c)
        store(layer[VALUES], c, tanh(sums) if is_tanh else sigmoid(sums))
    return layer[VALUES, :width]


@inlined
def _output_changes(
    layer: Array, inputs: Array, C: int, label: int, step: float, binary: bool
) -> None:
    """A change is what the bias gains: −step times its error."""
    values, changes, numbers, L = layer[VALUES], layer[CHANGES], layer[NUMBERS], lanes(layer)
    largest, whole = fill(load(values, 0), -math.inf), fill(load(values, 0), 0)
    for c in range(0, C, L):
        logits = _weighted_sums(layer, inputs, c)
        store(values, c, logits)
        largest = maximum(largest, logits)  # of one vector, the logits themselves
    if binary:
        wanted = if_zero(load(numbers, 0) + (1 - label), step)
        store(changes, 0, wanted - sigmoid(largest) * step)
    elif C <= L:  # a trip through memory would lengthen each of the steps below
        powers = exp(largest - largest_in_each(largest))
        wanted = if_zero(load(numbers, 0) - label, step)
        store(changes, 0, wanted - powers * step / total_in_each(powers))
    else:
        largest = largest_in_each(largest)
        for c in range(0, C, L):
            powers = exp(load(values, c) - largest)
            store(values, c, powers)
            whole += powers
        whole = total_in_each(whole)
        for c in range(0, C, L):
            wanted = if_zero(load(numbers, c) - label, step)
            store(changes, c, wanted - load(values, c) * step / whole)


@inlined
def _send_back(layer: Array, below: Array, inputs: int, outputs: int, is_tanh: bool) -> None:
    for d in range(inputs):
        parts = load(layer, d, 0) * load(layer[CHANGES], 0)
        for c in range(lanes(layer), outputs, lanes(layer)):
            parts += load(layer, d, c) * load(layer[CHANGES], c)
        below[CHANGES, d] = total(parts * slope(fill(parts, below[VALUES, d]), is_tanh))


@inlined
def _update(layer: Array, inputs: Array, width: int) -> None:
    for c in range(0, width, lanes(layer)):
        changes = load(layer[CHANGES], c)
        store(layer[BIAS], c, load(layer[BIAS], c) + changes)
        for d in range(len(inputs)):
            store(layer, d, c, load(layer, d, c) + changes * inputs[d])
