"""A sweep at batch 1, in the way that suits the first layer.

Each update waits for the last, so a matrix product's set-up would be most of the time.
"""

import math

import numpy as np

from impls import Array, Layers
from impls.numba.compiler.decorators import jit, jit_noalloc
from impls.numba.compiler.entry import entry
from impls.numba.linalg.layout import fill_rows, matrix_in, padded, scratch
from impls.numba.linalg.product import ADD, multiply
from impls.numba.linalg.transpose import copy
from impls.numba.one_sample import BIAS, CHANGES, NUMBERS, Network, learn, update
from impls.numba.runtime.blocks import Block, Plan, over_blocks
from impls.numba.runtime.descent import Update
from impls.numba.runtime.network_steps import accumulate, affine, gradient_plan
from impls.numba.runtime.parameters import Model, aligned, copied, whole_vectors
from impls.numba.simd.lanes import VECTOR_BYTES
from impls.numba.simd.memory import CACHE_LINE
from impls.numba.simd.vector import (
    fill,
    folded,
    lanes,
    load_four,
    prefetch,
    store,
    total,
)

FEW_INPUTS = 48  # up to so many, a first layer is like any other
FEW_OUTPUTS = 15  # up to so many, its inputs go in the lanes; with more, its updates are deferred
WIDEST = 512  # hidden units: more are better served by matrix products
SAMPLES = 8  # whose updates are deferred together
LEAD = 4  # samples to fetch ahead


def suits(order: Array, batch_size: int, weights: Layers) -> bool:
    return batch_size == 1 and len(order) > 1 and max(map(len, weights[1:]), default=0) <= WIDEST


def sweep(
    X: Array, y: Array, model: Model, order: Array, step: float, is_tanh: bool, binary: bool
) -> Model:
    weights, biases = model
    (D, width), widths = weights[0].shape, np.array([len(b) for b in biases])

    def network(first: Array) -> Network:
        return Network(
            _stacked([first, *weights[1:]], biases), widths, float(step), is_tanh, binary
        )

    if D <= FEW_INPUTS:
        _outputs_in_lanes(X, y, order, trained := network(weights[0]))
        W, b = trained.layers[0, :D, :width], trained.layers[0, BIAS, :width]
    elif width <= FEW_OUTPUTS:
        W, b = weights[0].copy(), biases[0].copy()
        _inputs_in_lanes(X, y, order, trained := network(W[:0]), W, b)
    else:
        for samples in (SAMPLES, 1):  # overlaps that are not finite make NaNs of their own
            [W], [b] = first = copied(weights[:1], pad=True), [biases[0].copy()]
            _deferred(
                X, (y, order, samples), first, trained := network(W[:0]), Update(first, 1.0, False)
            )
            if not np.isnan(b).any():
                break
    new_weights, new_biases = [W.copy()], [b.copy()]
    for i in range(1, len(weights)):
        new_weights.append(trained.layers[i, : widths[i - 1], : widths[i]].copy())
        new_biases.append(trained.layers[i, BIAS, : widths[i]].copy())
    return new_weights, new_biases


def _stacked(weights: Layers, biases: Layers) -> Array:
    rows = max(SAMPLES, *map(len, weights)) - BIAS
    columns = whole_vectors(max(map(len, biases)), biases[0])
    layers = aligned((len(weights), rows, columns), biases[0], always=True)
    layers.fill(0)
    layers[:, BIAS], layers[:, NUMBERS] = (
        -math.inf,
        np.arange(columns),
    )  # padding has no probability
    for i, (W, b) in enumerate(zip(weights, biases, strict=True)):
        layers[i, : len(W), : len(b)], layers[i, BIAS, : len(b)] = W, b
    return layers


@entry
def _outputs_in_lanes(X: Array, y: Array, order: Array, network: Network) -> None:
    for n, row in enumerate(order):
        _fetch_ahead(X, y, order, n)
        learn(network, X[row], y[row])
        update(network.layers[0], X[row], network.widths[0])


@entry
def _inputs_in_lanes(
    X: Array, y: Array, order: Array, network: Network, W: Array, b: Array
) -> None:
    """To the network, the first layer then has no inputs, and its sums for a bias."""
    first, size = network.layers[0], 4 * lanes(X)
    length = (len(W) + size - 1) // size * size
    x, by_output = scratch(1, length, X), scratch(len(b), length, X)
    copy(by_output.T, W)
    for n, row in enumerate(order):
        _fetch_ahead(X, y, order, n)
        copy(x, X[row : row + 1])
        for c in range(len(b)):
            parts = fill(load_four(x, 0, 0), 0)
            for d in range(0, length, size):
                parts += load_four(by_output, c, d) * load_four(x, 0, d)
            first[BIAS, c] = total(folded(parts)) + b[c]
        learn(network, X[row, :0], y[row])
        for c in range(len(b)):
            change = first[CHANGES, c]
            b[c] += change
            for d in range(0, length, size):
                store(by_output, c, d, load_four(by_output, c, d) + load_four(x, 0, d) * change)
    copy(W, by_output.T[: len(W)])


@jit_noalloc
def _fetch_ahead(X: Array, y: Array, order: Array, n: int) -> None:
    soon = order[min(n + LEAD, len(order) - 1)]
    prefetch(y, soon)
    for d in range(0, X.shape[1], CACHE_LINE * lanes(X) // VECTOR_BYTES):
        prefetch(X, soon, d)


@jit
def _plan(X: Array, N: int, size: int, model: Model) -> Plan:
    plan = gradient_plan(X, N, size, model)
    slot_size = max(plan.slot_size, padded(size, lanes(X)) ** 2)
    return Plan(False, False, plan.products, 2, slot_size, plan.skip_zeros, plan.skip_zeros_back)


@over_blocks(_plan)
def _deferred(block: Block, model: Model, network: Network, into: Update) -> None:
    """Sample m adds its changes times (xₘ · xₙ + 1) to the sums of a later sample n.

    So the first layer meets a block in two products. In between, it is a small layer whose inputs
    are those overlaps, whose weights are the changes, and whose bias is the sums.
    """
    rows, count, first = block.rows, len(block.rows), network.layers[0]
    sums = affine(block, 0, rows, model[0][0], model[1][0])
    overlaps = matrix_in(block.slots, 1, count, count, False)
    fill_rows(overlaps, block.ones[0, :count])
    multiply(overlaps, rows, rows.T, ADD, block.cursor)
    for n in range(count):
        copy(first[BIAS:], sums[n : n + 1])
        learn(network, overlaps[n, :n], block.labels[n])
        copy(first[n:], first[CHANGES:NUMBERS])
    accumulate(block, 0, rows, first[:count, : sums.shape[1]], into)
