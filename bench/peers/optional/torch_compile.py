"""`torch.compile` for each shape, on expressions that it can fuse. A sweep compiles its step."""

import functools
from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor

from hotkernels.agreement import nested
from hotkernels.kernel import Arguments
from hotkernels.runner import Call, Unsupported

from ..variants import fastest
from . import pytorch
from .pytorch import LOG_2PI, Layout, Tensors

LABEL = "torch.compile"
ROLE = "library"
REQUIRES = "torch"
FULL_ONLY = True

LEAST_ELEMENTS = 5000  # in the arguments and the result

context, blas = pytorch.context, pytorch.blas
compiled = functools.partial(torch.compile, dynamic=False, fullgraph=True)


def prepare(function: Callable[..., Any], arguments: Arguments) -> Call:
    arrays, per_row = nested.arrays(arguments), 2 * arguments[1] if len(arguments) == 2 else 0
    if sum(array.size for array in arrays) + per_row * len(arrays[0]) < LEAST_ELEMENTS:
        raise Unsupported("not compiled for small inputs, where its overhead dominates")
    if reason := _why_nothing_compiles():
        raise Unsupported(reason)
    _forget_shapes_before(repr(nested.on_arrays(lambda a: (a.shape, a.dtype), arguments)), function)
    tensors = nested.on_arrays(torch.from_numpy, arguments)

    def build(**way: str) -> Call:
        call = functools.partial(function, *tensors, **way)
        call()  # compiles
        return call

    return fastest(function, arguments, build)


@functools.cache
def _why_nothing_compiles() -> str | None:
    try:
        compiled(lambda x: x + 1)(torch.ones(9))
    except Exception as error:  # the type depends on what is missing, and on the version
        return f"it needs a working C++ compiler ({str(error).partition('\n')[0][:200]})"
    return None


@functools.lru_cache(maxsize=1)
def _forget_shapes_before(*_: Any) -> None:
    """Runs when the input changes: a function may be compiled only a few times."""
    torch.compiler.reset()


@compiled
def softmax_gradient(X: Tensor, y: Tensor, W: Tensor, b: Tensor, way: Layout) -> tuple:
    onehot = (torch.arange(len(W))[:, None] == y).to(X.dtype)
    if way == "class-major":
        errors = (W @ X.T + b[:, None]).softmax(0) - onehot
    else:
        errors = ((X @ W.T + b).softmax(1) - onehot.T).T
    return errors @ X / len(X), errors.mean(1)


def softmax_sgd(
    X: Tensor, y: Tensor, W: Tensor, b: Tensor, order: Tensor, batch_size: int, step: float
) -> tuple:
    for batch in order.split(batch_size):
        W, b = softmax_step(X, y, W, b, batch, step)
    return W, b


@compiled
def softmax_step(X: Tensor, y: Tensor, W: Tensor, b: Tensor, batch: Tensor, step: float) -> tuple:
    dW, db = softmax_gradient(X[batch], y[batch], W, b, "class-major")
    return W - step * dW, b - step * db


@compiled
def binary_gradient(
    X: Tensor, y: Tensor, w: Tensor, b: float, loss: str, way: Literal["products", "fused sums"]
) -> tuple:
    sign = (2 * y - 1).to(X.dtype)
    margin = sign * ((torch.mm(X, w[:, None])[:, 0] if way == "products" else (X * w).sum(1)) + b)
    slope = (-margin).sigmoid() if loss == "logistic" else (-margin).clamp(-1, 0).floor() + 1
    errors = -sign * slope / len(X)
    return torch.mm(errors[None], X)[0], errors.sum()


@compiled
def trig_features(x: Tensor, k: int) -> Tensor:
    angles = torch.outer(x, torch.arange(1, k + 1, dtype=x.dtype))
    return torch.cat([x.new_ones(len(x), 1), angles.sin(), angles.cos()], dim=1)


@compiled
def nb_log_likelihood(X: Tensor, means: Tensor, variances: Tensor) -> Tensor:
    distance = ((X[:, None] - means).square() * variances.reciprocal()).sum(2)
    return -(distance + (variances.log() + LOG_2PI).sum(1)) / 2


@compiled
def qda_log_likelihood(X: Tensor, means: Tensor, covariances: Tensor) -> Tensor:
    L = torch.linalg.cholesky(covariances)
    whiten = torch.linalg.solve_triangular(L, torch.eye(X.shape[1], dtype=X.dtype), upper=False)
    distance = (whiten @ (X.T - means[:, :, None])).square().sum(1).T
    return -(distance + (2 * L.diagonal(dim1=1, dim2=2).log() + LOG_2PI).sum(1)) / 2


@compiled
def mlp_forward(X: Tensor, weights: Tensors, biases: Tensors, activation: str) -> Tensor:
    return pytorch.forward(X, weights, biases, activation)[-1]


@compiled
def mlp_gradient(X: Tensor, y: Tensor, weights: Tensors, biases: Tensors, activation: str) -> tuple:
    *values, logits = pytorch.forward(X, weights, biases, activation)
    if logits.shape[1] == 1:
        errors = [(logits.sigmoid() - y[:, None]) / len(X)]
    else:
        onehot = (y[:, None] == torch.arange(logits.shape[1])).to(X.dtype)
        errors = [(logits.softmax(1) - onehot) / len(X)]
    for W, value in zip(weights[:0:-1], values[:0:-1], strict=True):
        slope = 1 - value**2 if activation == "tanh" else value * (1 - value)
        errors.insert(0, errors[0] @ W.T * slope)
    return [v.T @ e for v, e in zip(values, errors, strict=True)], [e.sum(0) for e in errors]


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
    model = weights, biases
    for batch in order.split(batch_size):
        model = mlp_step(X, y, model, batch, step, activation)
    return model


@compiled
def mlp_step(
    X: Tensor, y: Tensor, model: tuple, batch: Tensor, step: float, activation: str
) -> tuple:
    gradient = mlp_gradient(X[batch], y[batch], *model, activation)
    return tuple(
        [old - step * change for old, change in zip(layers, changes, strict=True)]
        for layers, changes in zip(model, gradient, strict=True)
    )
