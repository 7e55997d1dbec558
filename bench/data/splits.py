"""Stratified train, validation and test splits, scaled from the training split alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from impls import Array

from .checks import require_classes
from .dataset import DataError, Dataset, blaming

TEST_SHARE = 0.2


class Part(NamedTuple):
    """X is scaled, float32 and C-contiguous; y is int64, in 0..C-1."""

    X: Array
    y: Array


@dataclass(frozen=True, eq=False)
class Splits:
    """`classes[c]` is the label that y = c stands for; `scaling` says in words what was done."""

    name: str
    train: Part
    validation: Part
    test: Part
    classes: tuple[str, ...]
    scaling: str
    notes: tuple[str, ...] = ()


def split(dataset: Dataset, seed: int = 0) -> Splits:
    """60 / 20 / 20% of each class, shuffled. A source's own test split is kept as it is."""
    with blaming(dataset.name):
        require_classes(dataset)
        rows = _stratified_rows(dataset, np.random.default_rng(seed))
        centre, spread, scaling = _scaling(dataset.X[rows[0]])
        train, validation, test = (
            Part(_scaled(dataset.X[part], centre, spread), dataset.y[part]) for part in rows
        )
    return Splits(dataset.name, train, validation, test, dataset.classes, scaling, dataset.notes)


def _stratified_rows(dataset: Dataset, rng: np.random.Generator) -> list[Array]:
    pool = len(dataset.y) - dataset.test_rows
    # With a test split given, validation gets as many rows, up to a quarter of the rest.
    share = min(dataset.test_rows / pool, 1 / 4) or TEST_SHARE
    by_class = []
    for c in range(len(dataset.classes)):
        rows = rng.permutation(np.flatnonzero(dataset.y[:pool] == c))
        held = max(1, round(share * len(rows)))
        by_class.append(np.split(rows, [held, held if dataset.test_rows else 2 * held]))
    validation, test, train = (
        rng.permutation(np.concatenate(part)) for part in zip(*by_class, strict=True)
    )
    return [train, validation, np.arange(pool, len(dataset.y)) if dataset.test_rows else test]


def _scaling(X: Array) -> tuple[Array, Array, str]:
    """What to subtract, what to divide by, and that in words."""
    low, high = X.min(axis=0), X.max(axis=0)
    sparse = low.min() >= 0 and np.count_nonzero(X) <= 0.75 * X.size
    if sparse and high.any() and np.median(high[high > 0]) >= high.max() / 2:
        # Pixels share one unit, and their zeros are work that the Numba form skips.
        top = np.array(high.max(), np.result_type(X, np.float32))
        return np.zeros_like(top), top, f"divided by the training maximum, {top:g}"
    centre, spread = X.mean(axis=0, dtype=np.float64), X.std(axis=0, dtype=np.float64)
    constant = low == high  # rounding can leave their spread just above zero
    return (
        np.where(constant, low, centre),
        np.where(constant, np.inf, spread),
        "standardized by each column's training mean and deviation",
    )


@np.errstate(all="ignore")
def _scaled(X: Array, centre: Array, spread: Array) -> Array:
    scaled = ((X - centre) / spread).astype(np.float32, order="C", copy=False)
    finite = np.isfinite(scaled).all(axis=0)
    if not finite.all():
        raise DataError(f"feature {finite.argmin() + 1} does not fit float32 once it is scaled")
    return scaled
