import numpy as np

from impls import Array
from impls.numba import single_samples
from impls.numba.probability import binary_errors, softmax_errors
from impls.numba.runtime.blocks import Block, over_blocks
from impls.numba.runtime.descent import Update, gradient, sweep
from impls.numba.runtime.linear_steps import accumulate, affine, plan, size_and_work
from impls.numba.runtime.parameters import Model

SOFTMAX, LOGISTIC, PERCEPTRON = range(3)


def softmax_gradient(X: Array, y: Array, W: Array, b: Array) -> tuple[Array, Array]:
    [dW], [db] = gradient(_add_gradient, X, y, ([W], [b]), SOFTMAX, *size_and_work(W))
    return dW, db


def softmax_sgd(
    X: Array, y: Array, W: Array, b: Array, order: Array, batch_size: int, step: float
) -> tuple[Array, Array]:
    if single_samples.suits(order, batch_size, [W.T]):
        [Wt], [b] = single_samples.sweep(X, y, ([W.T.copy()], [b]), order, step, False, False)
        return Wt.T.copy(), b
    descent = order, batch_size, step
    [W], [b] = sweep(_add_gradient, X, y, ([W], [b]), SOFTMAX, descent, *size_and_work(W))
    return W, b


def binary_gradient(X: Array, y: Array, w: Array, b: float, loss: str) -> tuple[Array, float]:
    W, kind = w[None], LOGISTIC if loss == "logistic" else PERCEPTRON
    with np.errstate(over="ignore"):
        model = [W], [np.array([b], X.dtype)]
    [dW], [db] = gradient(_add_gradient, X, y, model, kind, *size_and_work(W))
    return dW[0], db[0]


def layer_gradient(X: Array, y: Array, W: Array, b: Array) -> Model:
    """Of a network with no hidden layer. Its weights are (inputs, outputs)."""
    model, loss = ([W.T.copy()], [b]), SOFTMAX if len(b) > 1 else LOGISTIC
    [dW], db = gradient(_add_gradient, X, y, model, loss, *size_and_work(W.T))
    return [dW.T.copy()], db


def layer_sweep(X: Array, y: Array, W: Array, b: Array, descent: tuple) -> Model:
    """Likewise."""
    model, loss = ([W.T.copy()], [b]), SOFTMAX if len(b) > 1 else LOGISTIC
    [W], biases = sweep(_add_gradient, X, y, model, loss, descent, *size_and_work(W.T))
    return [W.T.copy()], biases


@over_blocks(plan)
def _add_gradient(block: Block, model: Model, loss: int, update: Update) -> None:
    W, b = model[0][0], model[1][0]
    logits = affine(block, W, b)
    if loss == SOFTMAX:
        errors = softmax_errors(logits, block.labels, update.scale)
    else:
        errors = binary_errors(logits, block.labels, update.scale, loss == LOGISTIC)
    accumulate(block, errors, update)
