"""SGD on one sample at a time, with a layer's outputs in the lanes.

Each update waits for the last, so none can be a matrix product. But a wide first layer's can be
deferred: sample m adds its change times (xₘ · xₙ + 1) to the sums of a later sample n. So that
layer meets a block of samples in two products, and in between it is a small layer whose inputs are
those overlaps and whose weights are the changes. Softmax regression has no other layer.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from impls import Array, Function, Layers
from impls.numba.compiler.decorators import inlined, jit, jit_noalloc
from impls.numba.linalg.layout import fill_rows, matrix_in, padded
from impls.numba.linalg.product import ADD, multiply
from impls.numba.linalg.transpose import copy
from impls.numba.probability import if_zero, slope
from impls.numba.runtime.blocks import Block, Plan, over_blocks
from impls.numba.runtime.descent import Update
from impls.numba.runtime.network_steps import (
    ROWS,
    SKIPPING_WIDTH,
    accumulate,
    affine,
    gradient_plan,
)
from impls.numba.runtime.parameters import Model, aligned, copied, whole_vectors
from impls.numba.simd.elementary import exp, sigmoid, tanh
from impls.numba.simd.vector import (
    fill,
    folded,
    lanes,
    largest_in_each,
    load,
    load_four,
    load_part,
    maximum,
    store,
    total,
    total_in_each,
)

SAMPLES = 8  # in a block whose updates are deferred
FEW_INPUTS = 48  # up to so many, deferring costs more than it saves
WIDEST = 512  # hidden units: more are better served by matrix products

# A layer's rows are its weights and then these, counted from the end.
BIAS, VALUES, CHANGES, NUMBERS, PADDING = range(-5, 0)


class Network(NamedTuple):
    layers: Array
    widths: Array  # of their outputs
    step: float
    is_tanh: bool
    binary: bool
    deferred: bool


def suits(order: Array, batch_size: int, weights: Layers) -> bool:
    hidden = max(map(len, weights[1:]), default=0)
    return batch_size == 1 and len(order) > 1 and hidden <= WIDEST


def sweep(
    X: Array, y: Array, model: Model, order: Array, step: float, is_tanh: bool, binary: bool
) -> Model:
    (W, *weights), (b, *biases) = model
    deferred, widths = len(W) > FEW_INPUTS, np.array([len(each) for each in model[1]])
    by_inputs = len(b) < SKIPPING_WIDTH  # they then fill the lanes better than the outputs
    # Overlaps that are not finite make NaNs of their own, and a block of one sample uses none.
    for samples in (SAMPLES, 1) if deferred else (ROWS,):
        first = model
        if deferred:
            first = (
                [copied([W.T], pad=True)[0].T] if by_inputs else copied([W], pad=True),
                [b.copy()],
            )
        layers = _stacked([W[:0] if deferred else W, *weights], model[1])
        network = Network(layers, widths, float(step), is_tanh, binary, deferred)
        _descend(X, (y, order, samples), first, network, Update(first, 1.0, False))
        if not np.isnan(first[1][0]).any():
            break
    weights = [new[: len(W), : W.shape[1]] for new, W in zip(layers, model[0], strict=True)]
    biases = [new[BIAS, :width] for new, width in zip(layers, widths, strict=True)]
    if deferred:
        weights[0], biases[0] = first[0][0], first[1][0]
    return [W.copy() for W in weights], [b.copy() for b in biases]


def _stacked(weights: Layers, biases: Layers) -> Array:
    rows = max([SAMPLES, *map(len, weights)]) - BIAS
    columns = whole_vectors(max(map(len, biases)), biases[0])
    layers = aligned((len(weights), rows, columns), biases[0], always=True)
    layers[:] = 0
    layers[:, NUMBERS] = np.arange(columns)
    for layer, W, b in zip(layers, weights, biases, strict=True):
        layer[: len(W), : len(b)], layer[BIAS, : len(b)] = W, b
        layer[BIAS, len(b) :] = layer[PADDING, len(b) :] = -math.inf  # which gets no probability
    return layers


@jit
def _plan(X: Array, N: int, size: int, model: Model) -> Plan:
    plan = gradient_plan(X, N, size, model)
    slot_size = max(plan.slot_size, padded(size, lanes(X)) ** 2)
    return Plan(False, False, plan.products, 2, slot_size, plan.skip_zeros, plan.skip_zeros_back)


@over_blocks(_plan)
def _descend(block: Block, first: Model, network: Network, update: Update) -> None:
    rows, count = block.rows, len(block.rows)
    if network.deferred:
        sums = affine(block, 0, rows, first[0][0], first[1][0])
        overlaps = matrix_in(block.slots, 1, count, count, False)
        fill_rows(overlaps, block.ones[0, :count])
        multiply(overlaps, rows, rows.T, ADD, block.cursor)
        _one_by_one(network, overlaps, sums, block.labels)
        copy(changes := sums, network.layers[0, :count, : sums.shape[1]])
        accumulate(block, 0, rows, changes, update)
    else:
        _one_by_one(network, rows, rows, block.labels)


@jit_noalloc
def _one_by_one(network: Network, rows: Array, sums: Array, labels: Array) -> None:
    """If updates are deferred, `rows` are overlaps, and `sums` take the place of the first bias."""
    layers, widths, step, is_tanh, binary, deferred = network
    first, last = layers[0], len(layers) - 1
    for n in range(len(labels)):
        inputs = rows[n, :n] if deferred else rows[n]
        for c in range(0, widths[0] * deferred, lanes(first)):
            store(first[BIAS], c, load_part(sums, n, c) + load(first[PADDING], c))
        for i in range(last):
            inputs = _hidden_values(layers[i], inputs, widths[i], is_tanh)
        _output_changes(layers[last], inputs, widths[last], labels[n], step, binary)
        for i in range(last, 0, -1):
            _send_back(layers[i], layers[i - 1], widths[i - 1], widths[i], is_tanh)
        if deferred:
            for c in range(0, widths[0], lanes(first)):
                store(first, n, c, load(first[CHANGES], c))
        else:
            _update(first, rows[n], widths[0])


@inlined
def _weighted_sums(load: Function, layer: Array, inputs: Array, c: int) -> Any:
    """In two halves, since each product waits for the sum before it."""
    sums, D = load(layer[BIAS], c), len(inputs)
    others = fill(sums, 0)
    if D % 2:
        others = load(layer, 0, c) * inputs[0]
    for d in range(D % 2, D, 2):
        sums += load(layer, d, c) * inputs[d]
        others += load(layer, d + 1, c) * inputs[d + 1]
    return sums + others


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
    _update(layer, below[VALUES, :0], outputs)


@inlined
def _update_weights(load: Function, layer: Array, d: int, c: int, value: float) -> Any:
    """Returns their part of what is sent back."""
    weights, changes = load(layer, d, c), load(layer[CHANGES], c)
    store(layer, d, c, weights + changes * value)
    return weights * changes


@inlined
def _update(layer: Array, inputs: Array, width: int) -> None:
    for c in range(0, width, lanes(layer)):
        changes = load(layer[CHANGES], c)
        store(layer[BIAS], c, load(layer[BIAS], c) + changes)
        for d in range(len(inputs)):
            store(layer, d, c, load(layer, d, c) + changes * inputs[d])
