"""One step of SGD on one sample, with a layer's outputs in the lanes.

Softmax regression is the network with no hidden layer.
"""

import math
from typing import Any, NamedTuple

from impls import Array, Function
from impls.numba.compiler.decorators import inlined
from impls.numba.probability import if_zero, slope
from impls.numba.simd.elementary import exp, sigmoid, tanh
from impls.numba.simd.vector import (
    fill,
    folded,
    lanes,
    largest_in_each,
    load,
    load_four,
    maximum,
    store,
    total,
    total_in_each,
)

# A layer's rows are its weights and then these, counted from the end.
BIAS, VALUES, CHANGES, NUMBERS = range(-4, 0)


class Network(NamedTuple):
    layers: Array
    widths: Array  # of their outputs
    step: float
    is_tanh: bool
    binary: bool


@inlined
def learn(network: Network, inputs: Array, label: int) -> None:
    """Updates every layer but the first, whose changes it leaves to the caller."""
    layers, widths, step, is_tanh, binary = network
    last = len(layers) - 1
    for i in range(last):
        inputs = _hidden_values(layers[i], inputs, widths[i], is_tanh)
    _output_changes(layers[last], inputs, widths[last], label, step, binary)
    for i in range(last, 0, -1):
        _send_back(layers[i], layers[i - 1], widths[i - 1], widths[i], is_tanh)


@inlined
def _weighted_sums(load: Function, layer: Array, inputs: Array, c: int) -> Any:
    """A long sum goes in two halves, since each product waits for the sum before it."""
    sums, half = load(layer[BIAS], c), len(inputs) // 2 if len(inputs) > 8 else 0
    if half:
        others = fill(sums, 0)
        for d in range(half):
            sums += load(layer, d, c) * inputs[d]
            others += load(layer, half + d, c) * inputs[half + d]
        sums += others
    for d in range(2 * half, len(inputs)):
        sums += load(layer, d, c) * inputs[d]
    return sums


@inlined
def _hidden_values(layer: Array, inputs: Array, width: int, is_tanh: bool) -> Array:
    L = lanes(layer)
    fours = width & (-4 * L)
    for c in range(0, fours, 4 * L):
        store(layer[VALUES], c, _weighted_sums(load_four, layer, inputs, c))
    for c in range(fours, width, L):
        store(layer[VALUES], c, _weighted_sums(load, layer, inputs, c))
    for c in range(0, width, L):
        sums = load(layer[VALUES], c)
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
        logits = _weighted_sums(load, layer, inputs, c)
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
    """Also updates the layer, in the same pass over its weights."""
    L = lanes(layer)
    fours = outputs & (-4 * L)
    for d in range(inputs):
        value, parts = below[VALUES, d], fill(load(layer, d, 0), 0)
        if fours:
            abreast = fill(load_four(layer, d, 0), 0)
            for c in range(0, fours, 4 * L):
                abreast += _update_weights(load_four, layer, d, c, value)
            parts = folded(abreast)
        for c in range(fours, outputs, L):
            parts += _update_weights(load, layer, d, c, value)
        below[CHANGES, d] = total(parts)
    for d in range(0, inputs, L):
        store(below[CHANGES], d, load(below[CHANGES], d) * slope(load(below[VALUES], d), is_tanh))
    update(layer, below[VALUES, :0], outputs)


@inlined
def _update_weights(load: Function, layer: Array, d: int, c: int, value: float) -> Any:
    """Returns their part of what is sent back."""
    weights, changes = load(layer, d, c), load(layer[CHANGES], c)
    store(layer, d, c, weights + changes * value)
    return weights * changes


@inlined
def update(layer: Array, inputs: Array, width: int) -> None:
    for c in range(0, width, lanes(layer)):
        changes = load(layer[CHANGES], c)
        store(layer[BIAS], c, load(layer[BIAS], c) + changes)
        for d in range(len(inputs)):
            store(layer, d, c, load(layer, d, c) + changes * inputs[d])
