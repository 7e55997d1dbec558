"""Stratified train, validation and test splits, prepared from the training split alone."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from impls import Array

from .checks import without_rare_classes
from .dataset import Dataset, blaming
lazy from .giveaways import giveaways
lazy from .prepare import preparation, treatments

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

TEST_SHARE = 0.2


class Part(NamedTuple):
    """X is scaled, float32 and C-contiguous; y is int64, in 0..C-1."""

    X: Array
    y: Array


@dataclass(frozen=True, eq=False)
class Splits:
    """`rows` are those of `dataset` in each part, and `prepare` made the parts' features.

    `scaling` says in words what was done, and `treatments` says it for each column of a table.
    `giveaways` are the columns that alone predict the label, with how well.
    """

    dataset: Dataset
    rows: list[Array]
    train: Part
    validation: Part
    test: Part
    prepare: Pipeline
    scaling: str
    treatments: dict[str, str]
    giveaways: dict[str, float]

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def classes(self) -> tuple[str, ...]:
        """`classes[c]` is the label that y = c stands for."""
        return self.dataset.classes

    @property
    def notes(self) -> tuple[str, ...]:
        return self.dataset.notes


def split(dataset: Dataset, seed: int = 0, train_rows: int | None = None) -> Splits:
    """60 / 20 / 20% of each class, shuffled. A source's own test split is kept as it is."""
    with blaming(dataset.name):
        dataset = without_rare_classes(dataset)
        rows = _stratified_rows(dataset, np.random.default_rng(seed))
        rows[0] = rows[0][first_rows(dataset.y[rows[0]], train_rows)]
        prepare = preparation(dataset, rows[0])
        train, validation, test = (
            Part(np.ascontiguousarray(prepare.transform(dataset.features(part))), dataset.y[part])
            for part in rows
        )
    leaks = giveaways(dataset, rows[0], np.concatenate(rows[1:])) if dataset.columns else {}
    scaling, done = treatments(dataset, prepare)
    return Splits(dataset, rows, train, validation, test, prepare, scaling, done, leaks)


def first_rows(y: Array, count: int | None) -> Array:
    """The first so many rows, or all, and one more for each class that they lack."""
    return np.union1d(np.arange(len(y))[:count], np.unique(y, return_index=True)[1])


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
