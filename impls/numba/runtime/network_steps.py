"""The products of a network on a block, in the layout that suits its widths.

Slot i of the block holds the outputs of layer i, and slot depth + i their errors.
"""

from impls import Array, Layers
from impls.numba.compiler.decorators import compile_once, inlined, jit
from impls.numba.linalg.layout import fill_rows, matrix_in, padded
from impls.numba.linalg.product import (
    ADD,
    SET,
    SKIP_ZEROS,
    add_narrow_product,
    is_narrow,
    multiply,
    multiply_onto,
)
from impls.numba.linalg.sparsity import all_finite, mostly_zero
from impls.numba.linalg.transpose import copy
from impls.numba.runtime.blocks import EVERY_ROW, NO_LABELS, Block, Plan
from impls.numba.runtime.descent import Update
from impls.numba.runtime.parameters import Model, copied
from impls.numba.runtime.threads import ELEMENTARY
from impls.numba.simd.vector import lanes

ROWS = 96  # in a block
UNLABELLED = NO_LABELS, EVERY_ROW, ROWS
FORWARD, BACK = range(2)  # the places in `Block.skips`


def row_work(weights: Layers) -> int:
    """In one row's forward pass."""
    work = 0
    for W in weights:
        work += W.nbytes + ELEMENTARY * W.shape[1] * W.itemsize
    return work


def laid_out_for(N: int, weights: Layers, biases: Layers) -> Model:
    return copied(weights, pad=True) if N > 8 * ROWS else weights, biases


@jit
def forward_plan(X: Array, N: int, size: int, model: Model) -> Plan:
    return _plan(X, N, size, model[0], 1)


@jit
def gradient_plan(X: Array, N: int, size: int, model: Model) -> Plan:
    return _plan(X, N, size, model[0], 2)


@compile_once
@jit
def _plan(X: Array, N: int, size: int, weights: Layers, passes: int) -> Plan:
    (D, width), L = weights[0].shape, lanes(X)
    sparse = D >= 64 and width >= 16 and mostly_zero(X)
    # Transposing long rows for a narrow layer costs more than it saves. One that is narrower than
    # a vector goes by dot products, which need long rows and do not serve its gradient.
    by_dots = 10 * L <= D and (width == 1 or passes == 1)
    narrow = 8 * width <= D and (width >= L or by_dots)
    # A wide layer's units fill the lanes as well as few samples do, unless its neighbours are thin.
    thin = len(weights) > 1 and D + weights[1].shape[1] < 32
    column_major = not (sparse or narrow) and size >= max(2 * L, 0 if thin else width // 2)
    products, widest = weights[0].size // (6 if sparse else 1), width
    for i in range(1, len(weights)):
        products, widest = products + weights[i].size, max(widest, weights[i].shape[1])
    slots, slot_size = passes * len(weights), padded(size, L) * padded(widest, L)
    skip = sparse and N >= 4 and all_finite(weights[0])
    return Plan(column_major, False, passes * products, slots, slot_size, skip, sparse)


@inlined
def values_of(block: Block, layer: int) -> Array:
    """The outputs of a layer."""
    return _slot(block, layer, layer, block.plan.column_major)


@inlined
def affine(block: Block, layer: int, inputs: Array, W: Array, b: Array) -> Array:
    """inputs W + b."""
    outputs, skip = values_of(block, layer), layer == 0 and block.skips[FORWARD]
    fill_rows(outputs, b)
    if not skip and not block.plan.column_major and is_narrow(inputs, W):
        add_narrow_product(outputs, inputs, W, block.cursor)
    else:
        multiply(outputs, inputs, W, ADD + SKIP_ZEROS * skip, block.cursor)
    if skip and not all_finite(outputs):
        block.skips[FORWARD] = False  # in a sweep, such a row is about to spoil the weights
    return outputs


@inlined
def by_class(block: Block, logits: Array) -> Array:
    """The logits as (C, rows), with one sample in each lane."""
    if block.plan.column_major:
        return logits.T
    depth = len(block.model[0])
    transposed = _slot(block, 2 * depth - 1, depth - 1, True)
    copy(transposed, logits)
    return transposed.T


@inlined
def by_row(block: Block, errors: Array) -> Array:
    """Undoes `by_class`."""
    restored = values_of(block, len(block.model[0]) - 1)
    if not block.plan.column_major:
        copy(restored, errors.T)
    return restored


@inlined
def send_back(block: Block, layer: int, errors: Array, W: Array) -> Array:
    """errors Wᵀ."""
    below = _slot(block, len(block.model[0]) + layer - 1, layer - 1, block.plan.column_major)
    multiply(below, errors, W.T, SET, block.cursor)
    return below


@inlined
def accumulate(block: Block, layer: int, inputs: Array, errors: Array, update: Update) -> None:
    """dweights[layer] += inputsᵀ errors, and dbiases[layer] += Σₙ errors[n]."""
    into, onto = update.into, update.into if update.fresh else block.model
    how, ones = SET if update.fresh and block.start == 0 else ADD, block.ones[:, : len(errors)]
    if layer == 0 and block.skips[BACK] and not all_finite(errors):
        block.skips[FORWARD] = block.skips[BACK] = False
    skip = SKIP_ZEROS * (layer == 0 and block.skips[BACK])
    multiply_onto(into[0][layer], onto[0][layer], inputs.T, errors, how + skip, block.cursor)
    multiply_onto(into[1][layer][None], onto[1][layer], ones, errors, how, block.cursor)


@inlined
def _slot(block: Block, slot: int, layer: int, column_major: bool) -> Array:
    return matrix_in(block.slots, slot, len(block.rows), len(block.model[1][layer]), column_major)
