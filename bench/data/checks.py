"""What every data set must satisfy, whatever its source."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from impls import Array

from .cells import is_number
from .dataset import DataError, Dataset, listing

MAX_VALUES = 100_000_000
LARGEST_VALUE = 1e150  # its square must fit float64
LEAST_PER_CLASS = 3  # one row for each split
# Beyond these, values that are too rare to be classes show that the column is something else.
MOST_RARE_SHARE = 0.2
MOST_NUMBERED_CLASSES = 20


def require_size(values: int) -> None:
    if values > MAX_VALUES:
        raise DataError(f"it holds {values:,} values; the limit is {MAX_VALUES:,}")


def require_finite(X: Array, place: Callable[[int, int], str]) -> None:
    """`place(row, column)` says where a value is, in the terms of its file."""
    if X.dtype.kind != "f":
        return
    usable = np.abs(X) <= min(LARGEST_VALUE, float(np.finfo(X.dtype).max))
    if not usable.all():
        row, column = divmod(int(usable.argmin()), X.shape[1])
        value = X[row, column]
        fault = "the value is missing" if np.isnan(value) else f"{value} is too large"
        raise DataError(f"{place(row, column)}: {fault}; correct it or remove the row")


def why_not_labels(labels: Array) -> str | None:
    """None if these values can be classes, apart from a few that are too rare."""
    names, counts = np.unique(labels, return_counts=True)
    if len(names) < 2:
        return f"every label is {str(names[0])!r}" if len(names) else "it is empty"
    rare = counts < LEAST_PER_CLASS
    is_quantity = len(names) > MOST_NUMBERED_CLASSES and all(is_number(str(n)) for n in names)
    if counts[rare].sum() > MOST_RARE_SHARE * len(labels) or (is_quantity and rare.any()):
        return (
            f"{rare.sum():,} of its {len(names):,} different values are in fewer than "
            f"{LEAST_PER_CLASS} rows"
        )
    return None


def without_rare_classes(dataset: Dataset) -> Dataset:
    """Classes that are too small to split are left out, and named in the notes."""
    pool = dataset.y[: len(dataset.y) - dataset.test_rows]
    counts = dict(
        zip(dataset.classes, np.bincount(pool, minlength=len(dataset.classes)), strict=True)
    )
    rare = [name for name, count in counts.items() if count < LEAST_PER_CLASS]
    reason = f"fewer than {LEAST_PER_CLASS} rows" + " outside the test split" * bool(
        dataset.test_rows
    )
    if len(counts) - len(rare) < 2:
        cause = f"{listing(rare)} with {reason}" if rare else f"only {listing(dataset.classes)}"
        raise DataError(f"two classes are needed, but it has {cause}")
    if not rare:
        return dataset
    kept = dataset.only([name for name in counts if name not in rare])
    note = f"Left out the classes with {reason}, too few to split: {listing(rare)}."
    return replace(kept, notes=(*dataset.notes, note))
