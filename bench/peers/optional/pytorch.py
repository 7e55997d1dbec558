"""PyTorch in eager mode, with explicit gradients, in-place steps and no autograd bookkeeping."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor

from hotkernels.agreement import nested
from hotkernels.kernel import Arguments
from hotkernels.runner import Call

from ..variants import fastest

LABEL = "PyTorch"
ROLE = "library"
REQUIRES = "torch"

LOG_2PI = math.log(2 * math.pi)
Tensors = list[Tensor]
Layout = Literal["class-major", "row-major"]

context = torch.inference_mode


def blas() -> str:
    found = re.search(r"BLAS_INFO=(\w+)", torch.__config__.show())
    return f"{found[1] if found else 'its own'}, as built into PyTorch"


def prepare(function: Callable[..., Any], arguments: Arguments) -> Call:
    tensors = nested.on_arrays(torch.from_numpy, arguments)
    return fastest(function, arguments, lambda **way: functools.partial(function, *tensors, **way))


def softmax_gradient(X: Tensor, y: Tensor, W: Tensor, b: Tensor, way: Layout) -> tuple:
    errors = softmax_errors(X, y, W, b, way)
    return (errors @ X).div_(len(X)), errors.mean(1)


def softmax_sgd(
    X: Tensor,
    y: Tensor,
    W: Tensor,
    b: Tensor,
    order: Tensor,
    batch_size: int,
    step: float,
    way: Layout,
) -> tuple:
    W, b, add_product = W.clone(), b.clone(), product_adder(batch_size)
    for batch, labels in zip(order.split(batch_size), y[order].split(batch_size), strict=True):
        rows, scale = X.index_select(0, batch), -step / len(batch)
        errors = softmax_errors(rows, labels, W, b, way)
        add_product(W, errors, rows, alpha=scale)
        b.add_(errors.sum(1), alpha=scale)
    return W, b


def product_adder(batch_size: int) -> Callable[..., Tensor]:
    """`addmm_` may add row by row into the weights, where a long batch's tiny terms are lost."""
    if batch_size <= 1000:
        return Tensor.addmm_
    return lambda W, A, B, alpha=1: W.add_(A @ B, alpha=alpha)


def softmax_errors(X: Tensor, y: Tensor, W: Tensor, b: Tensor, way: Layout) -> Tensor:
    if way == "class-major":
        p = torch.addmm(b[:, None], W, X.T).softmax(0)
    else:
        p = torch.addmm(b, X, W.T).softmax(1).T
    return p.scatter_(0, y[None], -1.0, reduce="add")


def binary_gradient(X: Tensor, y: Tensor, w: Tensor, b: float, loss: str) -> tuple:
    scores = X.mv(w).add_(b)
    if loss == "logistic":
        errors = scores.sigmoid_().sub_(y)
    else:
        against = y.to(X.dtype).mul_(-2).add_(1)
        errors = against.mul_(scores.mul_(against).clamp_(-1, 0).floor_().add_(1))  # keeps NaN
    return X.T.mv(errors).div_(len(X)), errors.mean()


def trig_features(x: Tensor, k: int, way: Literal["row-major", "feature-major"]) -> Tensor:
    j = torch.arange(1, k + 1, dtype=x.dtype)
    if way == "row-major":
        angles = torch.outer(x, j)
        return torch.cat([x.new_ones(len(x), 1), angles.sin(), angles.cos_()], dim=1)
    features, angles = x.new_empty(2 * k + 1, len(x)), torch.outer(j, x)
    features[0] = 1
    torch.sin(angles, out=features[1 : k + 1])
    torch.cos(angles, out=features[k + 1 :])
    return features.T


def nb_log_likelihood(
    X: Tensor, means: Tensor, variances: Tensor, way: Literal["row-major", "feature-major"]
) -> Tensor:
    precisions, constant = variances.reciprocal()[:, None], variances.log().sum(1)
    parts = []
    for block in X.split(max(2**18 // means.numel(), 1)):  # keeps the broadcast in cache
        columns = block.T if way == "row-major" else block.T.contiguous()
        parts.append(torch.bmm(precisions, (columns - means[:, :, None]).square_())[:, 0])
    return torch.cat(parts, dim=1).T.add_(constant + X.shape[1] * LOG_2PI).mul_(-0.5)


def qda_log_likelihood(
    X: Tensor, means: Tensor, covariances: Tensor, way: Literal["invert", "solve"]
) -> Tensor:
    L = torch.linalg.cholesky(covariances)
    constant = 2 * L.diagonal(dim1=1, dim2=2).log().sum(1) + X.shape[1] * LOG_2PI
    if way == "invert":
        whiten = torch.linalg.solve_triangular(L, torch.eye(X.shape[1], dtype=X.dtype), upper=False)
        apply = functools.partial(torch.bmm, whiten)
    else:
        apply = functools.partial(torch.linalg.solve_triangular, L, upper=False)
    blocks = X.split(max(2**17 // means.numel(), 256))
    parts = [apply(block.T.contiguous() - means[:, :, None]).square_().sum(1) for block in blocks]
    return torch.cat(parts, dim=1).T.add_(constant).mul_(-0.5)


def mlp_forward(X: Tensor, weights: Tensors, biases: Tensors, activation: str) -> Tensor:
    return forward(X, weights, biases, activation)[-1]


def mlp_gradient(X: Tensor, y: Tensor, weights: Tensors, biases: Tensors, activation: str) -> tuple:
    pairs = backward(X, y, weights, biases, activation, 1 / len(X))
    return [value.T @ errors for value, errors in pairs], [errors.sum(0) for _, errors in pairs]


def mlp_sgd(
    X: Tensor,
    y: Tensor,
    weights: Tensors,
    biases: Tensors,
    order: Tensor,
    batch_size: int,
    step: float,
    activation: str,
) -> tuple:
    weights, biases = [W.clone() for W in weights], [b.clone() for b in biases]
    add_product = product_adder(batch_size)
    for batch, labels in zip(order.split(batch_size), y[order].split(batch_size), strict=True):
        rows, scale = X.index_select(0, batch), -step / len(batch)
        pairs = backward(rows, labels, weights, biases, activation, scale)
        for W, b, (value, errors) in zip(weights, biases, pairs, strict=True):
            add_product(W, value.T, errors)
            b.add_(errors.sum(0))
    return weights, biases


def forward(X: Tensor, weights: Tensors, biases: Tensors, activation: str) -> Tensors:
    values = [X]
    for W, b in zip(weights[:-1], biases[:-1], strict=True):
        scores = torch.addmm(b, values[-1], W)
        values.append(scores.tanh_() if activation == "tanh" else scores.sigmoid_())
    return [*values, torch.addmm(biases[-1], values[-1], weights[-1])]


def backward(
    X: Tensor, y: Tensor, weights: Tensors, biases: Tensors, activation: str, scale: float
) -> list[tuple[Tensor, Tensor]]:
    """Each layer's inputs, and the errors at its outputs."""
    *values, logits = forward(X, weights, biases, activation)
    if logits.shape[1] == 1:
        errors = [logits.sigmoid_().sub_(y[:, None]).mul_(scale)]
    else:
        p = logits.T.contiguous().softmax(0)
        errors = [p.scatter_(0, y[None], -1.0, reduce="add").mul_(scale).T]
    aten = torch.ops.aten
    through = aten.tanh_backward.default if activation == "tanh" else aten.sigmoid_backward.default
    for W, value in zip(weights[:0:-1], values[:0:-1], strict=True):
        errors.append(through(errors[-1] @ W.T, value))
    return list(zip(values, errors[::-1], strict=True))
