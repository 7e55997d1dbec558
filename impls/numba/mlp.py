import numpy as np

from impls import Array, Layers
from impls.numba import descent
from impls.numba.compiler import apart, block, inlined, routine
from impls.numba.layout import fill_rows, matrix_in, padded, scratch
from impls.numba.lookahead import aim, idle_cursor
from impls.numba.objects import new_array
from impls.numba.parameters import empty_like, with_aligned_rows
from impls.numba.probability import (
    apply_sigmoid,
    apply_tanh,
    binary_errors,
    multiply_by_slope,
    softmax_errors,
)
from impls.numba.product import (
    ADD,
    SET,
    SKIP_ZEROS,
    add_funnel_product,
    is_funnel,
    multiply,
    multiply_onto,
)
from impls.numba.rows import room_for_rows, take_rows
from impls.numba.single_samples import (
    get_layer,
    goes_one_by_one,
    one_by_one,
    put_layer,
    room_for_layers,
)
from impls.numba.sparsity import all_finite, mostly_zero
from impls.numba.threads import ELEMENTARY, fill_in_shares
from impls.numba.transpose import copy
from impls.numba.vector import lanes

ROWS = 96  # in a block


@routine
def mlp_forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Array:
    logits = new_array((len(X), len(biases[len(biases) - 1])), X)
    model = _for_rows(weights, len(X)), biases, activation == "tanh"
    fill_in_shares(_fill_logits, X, model, logits, _work(weights))
    return logits


@routine
def mlp_gradient(
    X: Array, y: Array, weights: Layers, biases: Layers, activation: str
) -> tuple[Layers, Layers]:
    model, work = (_for_rows(weights, len(X)), biases), 2 * _work(weights)
    into = empty_like(weights), empty_like(biases)
    descent.gradient(_add_gradient, X, y, ROWS, work, model, activation == "tanh", into)
    return into


@routine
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
    model, work, is_tanh = (weights, biases), 2 * _work(weights), activation == "tanh"
    if goes_one_by_one(order, batch_size, _most_inputs(weights)):
        return _by_single_samples(X, y, weights, biases, order, step, is_tanh)
    return descent.sweep(_add_gradient, X, y, order, ROWS, work, model, is_tanh, batch_size, step)


@inlined
def _by_single_samples(
    X: Array, y: Array, weights: Layers, biases: Layers, order: Array, step: float, is_tanh: bool
) -> tuple[Layers, Layers]:
    depth, new_weights, new_biases = len(weights), empty_like(weights), empty_like(biases)
    widths = np.empty(depth + 1, np.int64)
    widths[0] = X.shape[1]
    for i in range(depth):
        widths[i + 1] = len(biases[i])
    layers = room_for_layers(widths, X)
    for i in range(depth):
        put_layer(layers[i], weights[i], biases[i])
    one_by_one(X, y, order, step, layers, widths, is_tanh, widths[depth] == 1)
    for i in range(depth):
        get_layer(layers[i], new_weights[i], new_biases[i])
    return new_weights, new_biases


@block
def _most_inputs(weights: Layers) -> int:
    most = 0
    for i in range(len(weights)):
        most = max(most, len(weights[i]))
    return most


@inlined
def _for_rows(weights: Layers, N: int) -> Layers:
    return with_aligned_rows(weights) if N > 8 * ROWS else weights


@block
def _work(weights: Layers) -> int:
    """In one row's forward pass."""
    work = 0
    for i in range(len(weights)):
        inputs, outputs = weights[i].shape
        work += (inputs + ELEMENTARY) * outputs * weights[i].itemsize
    return work


@block
def _products(weights: Layers, sparse: bool) -> int:
    """In one row's forward pass, guessing low for sparse data."""
    products = weights[0].size // (6 if sparse else 1)
    for i in range(1, len(weights)):
        products += weights[i].size
    return products


@apart
@routine
def _fill_logits(X: Array, weights: Layers, biases: Layers, is_tanh: bool, logits: Array) -> None:
    depth, order = len(weights), np.empty(0, np.int64)
    size = min(ROWS, len(X))
    sparse, column_major = _plan(X, size, weights, False)
    first = SKIP_ZEROS if sparse and len(X) >= 4 and all_finite(weights[0]) else 0
    room, values = room_for_rows(X, order, size, column_major), _room(X, size, biases, depth)
    cursor, products = idle_cursor(X), _products(weights, sparse)
    for start in range(0, len(X), ROWS):
        aim(cursor, X, order, start + size, size, products)
        rows = take_rows(X, order, order, start, size, room, column_major)[0]
        _forward(rows, weights, biases, is_tanh, first, column_major, values, cursor)
        last = matrix_in(values, depth - 1, len(rows), logits.shape[1], column_major)
        copy(logits[start:], last)


@apart
@routine
def _add_gradient(
    X: Array,
    y: Array,
    order: Array,
    size: int,
    scale: float,
    fresh: bool,
    model: tuple[Layers, Layers],
    is_tanh: bool,
    into: tuple[Layers, Layers],
) -> None:
    (weights, biases), (dweights, dbiases), depth = model, into, len(model[0])
    N, C = len(order) or len(X), len(biases[depth - 1])
    size = min(size, N)
    sparse, column_major = _plan(X, size, weights, True)
    first = SKIP_ZEROS if sparse and N >= 4 and all_finite(weights[0]) else 0
    room = room_for_rows(X, order, size, column_major)
    values, errors = _room(X, size, biases, depth), _room(X, size, biases, depth)
    ones, onto = np.ones((1, size), X.dtype), into if fresh else model
    cursor, products = idle_cursor(X), 2 * _products(weights, sparse)
    for start in range(0, N, size):
        aim(cursor, X, order, start + size, size, products)
        rows, labels = take_rows(X, y, order, start, size, room, column_major)
        count, how = len(rows), SET if fresh and start == 0 else ADD
        first = _forward(rows, weights, biases, is_tanh, first, column_major, values, cursor)
        above = logits = matrix_in(values, depth - 1, count, C, column_major)
        if not column_major:
            logits = matrix_in(errors, depth - 1, count, C, True)
            copy(logits, above)
        if C == 1:
            binary_errors(logits.T, labels, scale, True)
        else:
            softmax_errors(logits.T, labels, scale)
        if not column_major:
            copy(above, logits)
        for i in range(depth - 1, 0, -1):
            inputs = matrix_in(values, i - 1, count, len(weights[i]), column_major)
            below = matrix_in(errors, i - 1, count, len(weights[i]), column_major)
            # This comes first, because in a sweep dweights is weights.
            multiply(below, above, weights[i].T, SET, cursor)
            multiply_by_slope(below, inputs, is_tanh)
            multiply_onto(dweights[i], onto[0][i], inputs.T, above, how, cursor)
            multiply_onto(dbiases[i][None], onto[1][i], ones[:, :count], above, how, cursor)
            above = below
        if sparse and not all_finite(above):
            sparse, first = False, 0
        multiply_onto(dweights[0], onto[0][0], rows.T, above, how + SKIP_ZEROS * sparse, cursor)
        multiply_onto(dbiases[0][None], onto[1][0], ones[:, :count], above, how, cursor)


@block
def _forward(
    rows: Array,
    weights: Layers,
    biases: Layers,
    is_tanh: bool,
    first: int,
    column_major: bool,
    values: Array,
    cursor: Array,
) -> int:
    """Slot i of `values` becomes the output of layer i. Returns the next block's `first`."""
    inputs, last = rows, len(values) - 1
    for i in range(last + 1):
        outputs = matrix_in(values, i, len(rows), len(biases[i]), column_major)
        fill_rows(outputs, biases[i])
        how = ADD + (first if i == 0 else 0)
        if how == ADD and not column_major and is_funnel(inputs, weights[i]):
            add_funnel_product(outputs, inputs, weights[i], cursor)
        else:
            multiply(outputs, inputs, weights[i], how, cursor)
        if i == 0 and first and not all_finite(outputs):
            first = 0  # in a sweep, such a row is about to spoil the weights
        if i < last:
            apply_tanh(outputs) if is_tanh else apply_sigmoid(outputs)
        inputs = outputs
    return first


@inlined
def _plan(X: Array, size: int, weights: Layers, backward: bool) -> tuple[bool, bool]:
    """Whether to skip the data's zeros, and else whether blocks are long enough to fill lanes."""
    D, width = weights[0].shape
    sparse = size > 0 and D >= 64 and width >= 16 and mostly_zero(X)
    # Turning a funnel's rows costs more than it saves. One that is narrower than a vector goes by
    # dot products, which need long rows and do not serve its gradient.
    by_dots = 10 * lanes(X) <= D and (width == 1 or not backward)
    funnel = 8 * width <= D and (width >= lanes(X) or by_dots)
    return sparse, not (sparse or funnel) and size >= max(2 * lanes(X), width // 2)


@inlined
def _room(X: Array, size: int, biases: Layers, slots: int) -> Array:
    widest = 0
    for i in range(slots):
        widest = max(widest, len(biases[i]))
    return scratch(slots, padded(size, X) * padded(widest, X), X)
