"""Training on standardized features, with weights that apply to the raw ones."""

import numpy as np

from impls import Array

# A rare feature, such as a pixel at the rim, has a tiny deviation that would make it huge.
WIDEST_RANGE = 10
# The loss curves by about a quarter of the features' largest variance, and 1/curvature is stable.
STEP_TIMES_VARIANCE = 4
POWER_ITERATIONS = 8


class Unchanged:
    """What a model trains on when it is given a step. Weights are (inputs, outputs)."""

    def __init__(self, X: Array, step: float) -> None:
        self.X, self.step = X, step

    def to_raw(self, W: Array, b: Array) -> tuple[Array, Array]:
        return W, b

    def from_raw(self, W: Array, b: Array) -> tuple[Array, Array]:
        return W, b


class Standardized(Unchanged):
    """Features of about unit spread, and a step that is stable on them, up to `most_step`."""

    def __init__(self, X: Array, most_step: float, batch_size: int | None) -> None:
        self.centre = X.mean(axis=0, dtype=np.float64)
        extent = X.max(axis=0).astype(np.float64) - X.min(axis=0)
        shrunk = (X - self.centre) * _inverse(extent)  # first, so that no square overflows
        deviation = np.maximum(shrunk.std(axis=0), 1 / WIDEST_RANGE)
        self.spread = extent * deviation
        self.X = (shrunk / deviation).astype(X.dtype)
        variance = _largest_variance(self.X, min(batch_size or len(X), len(X)))
        self.step = min(most_step, STEP_TIMES_VARIANCE / max(variance, 1))

    def to_raw(self, W: Array, b: Array) -> tuple[Array, Array]:
        raw = (W * _inverse(self.spread)[:, None]).astype(W.dtype)
        return raw, (b - self.centre @ raw).astype(b.dtype)

    def from_raw(self, W: Array, b: Array) -> tuple[Array, Array]:
        return (W * self.spread[:, None]).astype(W.dtype), (b + self.centre @ W).astype(b.dtype)


def _inverse(spread: Array) -> Array:
    """A constant feature gets no weight."""
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)


def _largest_variance(X: Array, batch_size: int) -> float:
    """Along any direction, within a batch: that of all rows, plus a share of a row's own length."""
    direction = np.asarray(np.random.default_rng(0).standard_normal(X.shape[1]), X.dtype)
    for _ in range(POWER_ITERATIONS):
        direction = X.T @ (X @ (direction / (np.linalg.norm(direction) or 1))) / len(X)
    return float(np.linalg.norm(direction) + np.vdot(X, X) / len(X) / batch_size)
