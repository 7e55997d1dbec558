"""Labelled examples as their source holds them: unscaled, and in their own order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from impls import Array


class DataError(ValueError):
    """Data that cannot be used. The message names the cause and is meant for the user."""


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put a file's name in front of the message of any DataError."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{name}: {error}") from error.__cause__


class Column(NamedTuple):
    """A table's feature. `key` is what pandas calls it: its name, or its place counting from 0."""

    key: str | int
    is_text: bool = False

    def __str__(self) -> str:
        return f"column {self.key + 1}" if isinstance(self.key, int) else f"column {self.key!r}"


@dataclass(frozen=True, eq=False)
class Dataset:
    """X is (N, D) and labels is (N,). The last `test_rows` rows are the source's own test split.

    `notes` tell the user, in sentences, how their file was understood. Only a table has
    `columns`; its X has NaN for gaps, and holds objects if a column is text.
    """

    name: str
    X: Array
    labels: Array
    test_rows: int = 0
    notes: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()
    label_place: str = "the array"
    other_labels: str = ""  # a sentence on the columns that could be the labels instead

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The distinct labels as text. Numbers are sorted as numbers."""
        return tuple(map(str, np.unique(self.labels)))

    @cached_property
    def y(self) -> Array:
        """Each row's position in `classes`."""
        return np.unique(self.labels, return_inverse=True)[1].astype(np.int64)

    def only(self, classes: Sequence[str]) -> Dataset:
        """The rows of the named classes. Neither rows nor classes change their order."""
        wanted = list(map(str, classes))
        for name in wanted:
            if name not in self.classes:
                raise DataError(f"{self.name} has no class {name!r}, only {listing(self.classes)}")
        if len(set(wanted)) < 2:
            raise DataError(f"choose two different classes of {self.name}, not {listing(wanted)}")
        kept = np.isin(self.y, [self.classes.index(name) for name in wanted])
        test_rows = int(kept[len(kept) - self.test_rows :].sum())
        return replace(self, X=self.X[kept], labels=self.labels[kept], test_rows=test_rows)

    def features(self, rows: Array) -> Any:
        """These rows as a pipeline takes them: a table's as a DataFrame."""
        keys = [column.key for column in self.columns]
        return pd.DataFrame(self.X[rows], columns=keys) if keys else self.X[rows]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listing(names: Sequence[str | int], most: int = 12) -> str:
    """Names for a message, quoted, and cut short if there are many."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest
