"""Labelled examples as their source holds them: unscaled, and in their own order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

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


@dataclass(frozen=True, eq=False)
class Dataset:
    """X is (N, D) and labels is (N,). The last `test_rows` rows are the source's own test split.

    `notes` tell the user, in sentences, how their file was understood.
    """

    name: str
    X: Array
    labels: Array
    test_rows: int = 0
    notes: tuple[str, ...] = ()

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


def listing(names: Sequence[str], most: int = 12) -> str:
    """Names for a message, quoted, and cut short if there are many."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest
