"""`jax.jit`, with `lax.scan` for sweeps. Scalar arguments are compiled in as constants."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array

from hotkernels.agreement import nested
from hotkernels.kernel import Arguments
from hotkernels.runner import Call

from ..variants import fastest

LABEL = "JAX"
ROLE = "library"
REQUIRES = "jax"

LOG_2PI = math.log(2 * math.pi)
Layout = Literal["class-major", "row-major"]
Gradient = Literal["explicit", "autograd"]

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # saves a thread hand-over per call
# JAX compiles for every shape, which would otherwise take most of a run.
jax.config.update("jax_compilation_cache_dir", str(Path(__file__).parent / "__pycache__" / "jax"))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def blas() -> str:
    return "XLA’s own products"


def prepare(function: Callable[..., Any], arguments: Arguments) -> Call:
    _forget_kernels_before(function)
    traced = [nested.on_arrays(jnp.array, a) if nested.arrays(a) else None for a in arguments]
    constants = [None if nested.arrays(a) else a for a in arguments]

    def build(**way: str) -> Call:
        @jax.jit
        def compiled(*given: Any) -> Any:
            merged = (c if g is None else g for g, c in zip(given, constants, strict=True))
            return function(*merged, **way)

        def call() -> Any:
            result = last = compiled(*traced)
            while isinstance(last, list | tuple):
                last = last[-1]
            last.block_until_ready()  # one program's outputs are ready together
            return result

        call()  # compiles
        return call

    return fastest(function, arguments, build)


@functools.lru_cache(maxsize=1)
def _forget_kernels_before(function: Callable[..., Any]) -> None:
    """Runs when the kernel changes: JAX would keep every program that it has compiled."""
    jax.clear_caches()


def softmax_gradient(X: Array, y: Array, W: Array, b: Array, way: Layout) -> tuple:
    if way == "class-major":
        p = jax.nn.softmax(W @ X.T + b[:, None], axis=0)
        errors = p - jax.nn.one_hot(y, len(W), dtype=X.dtype, axis=0)
        return errors @ X / len(X), errors.mean(axis=1)
    errors = jax.nn.softmax(X @ W.T + b) - jax.nn.one_hot(y, len(W), dtype=X.dtype)
    return errors.T @ X / len(X), errors.mean(axis=0)


def softmax_sgd(
    X: Array, y: Array, W: Array, b: Array, order: Array, batch_size: int, step: float, way: Layout
) -> tuple:
    gradient = functools.partial(softmax_gradient, way=way)
    return sweep(gradient, X, y, (W, b), order, batch_size, step)


def binary_gradient(
    X: Array, y: Array, w: Array, b: float, loss: str, way: Literal["products", "fused sums"]
) -> tuple:
    sign = (2 * y - 1).astype(X.dtype)
    margin = sign * ((X @ w if way == "products" else (X * w).sum(axis=1)) + b)
    slope = jax.nn.sigmoid(-margin) if loss == "logistic" else jnp.heaviside(-margin, 1)
    errors = -sign * slope / len(X)
    return errors @ X, errors.sum()


def trig_features(x: Array, k: int, way: Literal["direct", "angle addition"]) -> Array:
    ones = jnp.ones((len(x), 1), x.dtype)
    if way == "direct" or k == 0:
        angles = jnp.outer(x, jnp.arange(1, k + 1, dtype=x.dtype))
        return jnp.hstack([ones, jnp.sin(angles), jnp.cos(angles)])
    sin_x, cos_x = jnp.sin(x), jnp.cos(x)

    def turn(known: tuple, _: None) -> tuple:
        sin, cos = known
        return (sin * cos_x + cos * sin_x, cos * cos_x - sin * sin_x), known

    sines, cosines = jax.lax.scan(turn, (sin_x, cos_x), length=k)[1]
    return jnp.hstack([ones, sines.T, cosines.T])


def nb_log_likelihood(X: Array, means: Array, variances: Array, way: Layout) -> Array:
    precisions, constant = 1 / variances, (jnp.log(variances) + LOG_2PI).sum(axis=1)
    if way == "class-major":
        distance = ((X.T - means[:, :, None]) ** 2 * precisions[:, :, None]).sum(axis=1).T
    else:
        distance = ((X[:, None] - means) ** 2 * precisions).sum(axis=2)
    return -(distance + constant) / 2


def qda_log_likelihood(
    X: Array, means: Array, covariances: Array, way: Literal["invert", "solve"]
) -> Array:
    def log_density(mean: Array, covariance: Array) -> Array:
        L = jax.lax.linalg.cholesky(covariance, symmetrize_input=False)
        solve = functools.partial(jax.scipy.linalg.solve_triangular, L, lower=True)
        centred = (X - mean).T
        whitened = (
            solve(jnp.eye(len(L), dtype=L.dtype)) @ centred if way == "invert" else solve(centred)
        )
        return -((whitened**2).sum(axis=0) + (2 * jnp.log(L.diagonal()) + LOG_2PI).sum()) / 2

    return jax.vmap(log_density, out_axes=1)(means, covariances)


def mlp_forward(X: Array, weights: list, biases: list, activation: str) -> Array:
    return forward(X, weights, biases, activation)[-1]


def mlp_gradient(
    X: Array, y: Array, weights: list, biases: list, activation: str, way: Gradient
) -> tuple:
    if way == "autograd":
        logits, pull_back = jax.vjp(lambda W, b: forward(X, W, b, activation)[-1], weights, biases)
        return pull_back(output_errors(logits, y))
    *values, logits = forward(X, weights, biases, activation)
    errors = [output_errors(logits, y)]
    for W, value in zip(weights[:0:-1], values[:0:-1], strict=True):
        slope = 1 - value**2 if activation == "tanh" else value * (1 - value)
        errors.insert(0, errors[0] @ W.T * slope)
    return [v.T @ e for v, e in zip(values, errors, strict=True)], [e.sum(axis=0) for e in errors]


def mlp_sgd(
    X: Array,
    y: Array,
    weights: list,
    biases: list,
    order: Array,
    batch_size: int,
    step: float,
    activation: str,
    way: Gradient,
) -> tuple:
    gradient = functools.partial(mlp_gradient, activation=activation, way=way)
    return sweep(gradient, X, y, (weights, biases), order, batch_size, step)


def forward(X: Array, weights: list, biases: list, activation: str) -> list:
    values = [X]
    for W, b in zip(weights[:-1], biases[:-1], strict=True):
        values.append((jnp.tanh if activation == "tanh" else jax.nn.sigmoid)(values[-1] @ W + b))
    return [*values, values[-1] @ weights[-1] + biases[-1]]


def output_errors(logits: Array, y: Array) -> Array:
    if logits.shape[1] == 1:
        return (jax.nn.sigmoid(logits) - y[:, None].astype(logits.dtype)) / len(y)
    onehot = jax.nn.one_hot(y, logits.shape[1], dtype=logits.dtype)
    return (jax.nn.softmax(logits) - onehot) / len(y)


def sweep(
    gradient: Callable, X: Array, y: Array, start: tuple, order: Array, batch_size: int, step: float
) -> tuple:
    def update(parameters: tuple, batch: Array) -> tuple:
        rows, labels = (a.at[batch].get(mode="promise_in_bounds") for a in (X, y))
        changes = gradient(rows, labels, *parameters)
        return jax.tree.map(lambda p, change: p - step * change, parameters, changes), None

    whole = len(order) // batch_size * batch_size
    parameters = jax.lax.scan(update, start, order[:whole].reshape(-1, batch_size))[0]
    return update(parameters, order[whole:])[0] if whole < len(order) else parameters
