import numpy as np

from impls import Array, Layers
from impls.numba import linear, single_samples
from impls.numba.compiler.decorators import compile_once, jit_noalloc
from impls.numba.linalg.transpose import copy
from impls.numba.probability import (
    apply_sigmoid,
    apply_tanh,
    binary_errors,
    multiply_by_slope,
    softmax_errors,
)
from impls.numba.runtime import network_steps as steps
from impls.numba.runtime.blocks import Block, over_blocks
from impls.numba.runtime.descent import Update, gradient, sweep
from impls.numba.runtime.network_steps import (
    accumulate,
    affine,
    by_class,
    by_row,
    send_back,
    values_of,
)
from impls.numba.runtime.parameters import Model
from impls.numba.runtime.threads import fill_in_shares


def mlp_forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Array:
    logits = np.empty((len(X), len(biases[-1])), X.dtype)
    model = steps.UNLABELLED, steps.laid_out_for(len(X), weights, biases), activation == "tanh"
    return fill_in_shares(_fill_logits, X, model, logits, steps.row_work(weights))


def mlp_gradient(
    X: Array, y: Array, weights: Layers, biases: Layers, activation: str
) -> tuple[Layers, Layers]:
    if _is_linear(weights):
        return linear.layer_gradient(X, y, weights[0], biases[0])
    model, work = steps.laid_out_for(len(X), weights, biases), 2 * steps.row_work(weights)
    return gradient(_add_gradient, X, y, model, activation == "tanh", steps.ROWS, work)


def mlp_sgd(
    X: Array,
    y: Array,
    weights: Layers,
    biases: Layers,
    order: Array,
    batch_size: int,
    step: float,
    activation: str,
) -> tuple[Layers, Layers]:
    model, is_tanh = (weights, biases), activation == "tanh"
    if single_samples.suits(order, batch_size, weights):
        return single_samples.sweep(X, y, model, order, step, is_tanh, len(biases[-1]) == 1)
    descent, work = (order, batch_size, step), 2 * steps.row_work(weights)
    if _is_linear(weights):
        return linear.layer_sweep(X, y, weights[0], biases[0], descent)
    return sweep(_add_gradient, X, y, model, is_tanh, descent, steps.ROWS, work)


def _is_linear(weights: Layers) -> bool:
    """With few outputs, a linear model's layout fills the lanes better."""
    return len(weights) == 1 and weights[0].shape[1] < 16


@over_blocks(steps.forward_plan)
def _fill_logits(block: Block, model: Model, is_tanh: bool, logits: Array) -> None:
    _forward(block, model, is_tanh)
    copy(logits[block.start :], values_of(block, len(model[0]) - 1))


@over_blocks(steps.gradient_plan)
def _add_gradient(block: Block, model: Model, is_tanh: bool, update: Update) -> None:
    weights, last = model[0], len(model[0]) - 1
    _forward(block, model, is_tanh)
    logits = by_class(block, values_of(block, last))
    if len(logits) == 1:
        errors = binary_errors(logits, block.labels, update.scale, True)
    else:
        errors = softmax_errors(logits, block.labels, update.scale)
    errors = by_row(block, errors)
    for i in range(last, -1, -1):
        inputs, below = block.rows, errors
        if i > 0:  # this comes first, because in a sweep `accumulate` changes the weights
            inputs = values_of(block, i - 1)
            below = send_back(block, i, errors, weights[i])
            multiply_by_slope(below, inputs, is_tanh)
        accumulate(block, i, inputs, errors, update)
        errors = below


@compile_once
@jit_noalloc
def _forward(block: Block, model: Model, is_tanh: bool) -> None:
    """Leaves the values of every layer in the block."""
    (weights, biases), inputs = model, block.rows
    for i in range(len(weights)):
        outputs = affine(block, i, inputs, weights[i], biases[i])
        if i < len(weights) - 1:
            apply_tanh(outputs) if is_tanh else apply_sigmoid(outputs)
        inputs = outputs
