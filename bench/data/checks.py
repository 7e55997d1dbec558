"""What every data set must satisfy, whatever its source."""

from collections.abc import Callable

import numpy as np

from impls import Array

from .dataset import DataError, Dataset

MAX_VALUES = 100_000_000
LARGEST_VALUE = 1e150  # its square must fit float64
LEAST_PER_CLASS = 3  # one row for each split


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


def require_classes(
    dataset: Dataset, place: Callable[[int], str] = lambda row: f"row {row}, counting from 0"
) -> None:
    """Two classes or more, each large enough to split. `place(row)` says where a label is."""
    classes, y = dataset.classes, dataset.y
    if len(classes) == 1:
        raise DataError(
            f"every label is {classes[0]!r} (from {place(0)}), but two classes are needed. "
            "Are these the labels?"
        )
    counts = np.bincount(y[: len(y) - dataset.test_rows], minlength=len(classes))
    rarest = counts.argmin()
    if counts[rarest] < LEAST_PER_CLASS:
        doubt = f". With {len(classes):,} different values, are these the labels?"
        raise DataError(
            f"class {classes[rarest]!r} ({place(int(np.argmax(y == rarest)))}) is too small to "
            f"split: it needs {LEAST_PER_CLASS} rows and has {counts[rarest]}"
            + (" outside the test split" if dataset.test_rows else "")
            + (doubt if np.median(counts) < LEAST_PER_CLASS < len(classes) else "")
        )
