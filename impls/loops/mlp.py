import math

import numpy as np

from impls import Array, Layers
from impls.loops.probability import sigmoid, softmax_errors


def mlp_forward(X: Array, weights: Layers, biases: Layers, activation: str) -> Array:
    logits = np.empty((len(X), len(biases[-1])), X.dtype)
    for n in range(len(X)):
        last = forward(X[n], weights, biases, activation == "tanh")[-1]
        for k in range(len(last)):
            logits[n, k] = last[k]
    return logits


def mlp_gradient(
    X: Array, y: Array, weights: Layers, biases: Layers, activation: str
) -> tuple[Layers, Layers]:
    N, is_tanh = len(X), activation == "tanh"
    dweights = [np.zeros(W.shape) for W in weights]
    dbiases = [np.zeros(b.shape) for b in biases]
    for n in range(N):
        values = forward(X[n], weights, biases, is_tanh)
        logits = values[-1]
        if len(logits) == 1:
            errors = np.full(1, sigmoid(logits[0]) - y[n])
        else:
            errors = softmax_errors(logits, y[n])
        for i in range(len(weights) - 1, -1, -1):
            W, dW, db, inputs = weights[i], dweights[i], dbiases[i], values[i]
            for k in range(len(errors)):
                db[k] += errors[k] / N
            for j in range(len(inputs)):
                share = inputs[j] / N
                for k in range(len(errors)):
                    dW[j, k] += share * errors[k]
            if i > 0:
                errors = backward(errors, W, inputs, is_tanh)
    return [dW.astype(X.dtype) for dW in dweights], [db.astype(X.dtype) for db in dbiases]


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
    weights, biases = [W.copy() for W in weights], [b.copy() for b in biases]
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        dweights, dbiases = mlp_gradient(X[batch], y[batch], weights, biases, activation)
        for i in range(len(weights)):
            W, b, dW, db = weights[i], biases[i], dweights[i], dbiases[i]
            for k in range(len(b)):
                b[k] -= step * db[k]
            for j in range(len(W)):
                for k in range(len(b)):
                    W[j, k] -= step * dW[j, k]
    return weights, biases


def forward(x: Array, weights: Layers, biases: Layers, is_tanh: bool) -> Layers:
    """One sample's values at every layer, from the input to the logits."""
    values = [x.astype(np.float64)]
    for i in range(len(weights)):
        W, inputs, outputs = weights[i], values[i], biases[i].astype(np.float64)
        for j in range(len(inputs)):
            for k in range(len(outputs)):
                outputs[k] += inputs[j] * W[j, k]
        if i < len(weights) - 1:
            for k in range(len(outputs)):
                outputs[k] = math.tanh(outputs[k]) if is_tanh else sigmoid(outputs[k])
        values.append(outputs)
    return values


def backward(errors: Array, W: Array, inputs: Array, is_tanh: bool) -> Array:
    """The errors one layer down."""
    below = np.zeros(len(inputs))
    for j in range(len(inputs)):
        for k in range(len(errors)):
            below[j] += errors[k] * W[j, k]
        value = inputs[j]
        below[j] *= 1 - value * value if is_tanh else value * (1 - value)
    return below
