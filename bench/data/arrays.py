"""From named arrays of features and labels to a data set."""

from typing import NamedTuple

import numpy as np

from impls import Array

from .checks import require_finite, require_size
from .dataset import DataError, Dataset, listing


class Named(NamedTuple):
    name: str
    array: Array


Pair = tuple[Named, Named]  # features and their labels


def from_arrays(name: str, train: list[Pair], test: list[Pair]) -> Dataset:
    """The pairs one after another, with each example flattened to a row."""
    pairs = train + test
    require_size(sum(features.array.size for features, _ in pairs))
    X = [_rows(features, like=pairs[0][0]) for features, _ in pairs]
    labels = [_labels(labels, features) for features, labels in pairs]
    if len({y.dtype.kind == "U" for y in labels}) > 1:
        raise DataError(f"{listing([y.name for _, y in pairs])} must be all text or all numbers")
    test_rows = sum(map(len, X[len(train) :]))
    notes = tuple(f"{features.name} has its labels in {labels.name}." for features, labels in pairs)
    return Dataset(name, np.concatenate(X), np.concatenate(labels), test_rows, notes)


def _rows(features: Named, like: Named) -> Array:
    name, X = features
    if X.dtype.kind not in "fiub":
        raise DataError(f"{name} must hold real numbers, not {X.dtype.name} values")
    if X.ndim < 2 or X.size == 0:
        raise DataError(f"{name} has shape {X.shape}; expected rows of features")
    if X.shape[1:] != like.array.shape[1:]:
        raise DataError(f"{name} has shape {X.shape}, but {like.name} has {like.array.shape}")
    X = X.reshape(len(X), -1)
    require_finite(X, lambda row, column: f"{name}[{row}, {column}]")
    return X.astype(np.uint8) if X.dtype == bool else X


def _labels(labels: Named, features: Named) -> Array:
    name, y = labels
    if y.shape not in ((len(features.array),), (len(features.array), 1)):
        raise DataError(
            f"{name} has shape {y.shape}; expected one label for each of the "
            f"{len(features.array):,} rows of {features.name}"
        )
    y = y.ravel()
    if y.dtype.kind == "S":
        y = np.char.decode(y, "utf-8", "backslashreplace")
    missing = y == "" if y.dtype.kind == "U" else y != y
    if missing.any():
        raise DataError(f"{name}[{missing.argmax()}]: the label is missing")
    return whole_if_possible(y) if y.dtype.kind in "fiu" else y


def whole_if_possible(labels: Array) -> Array:
    """Numbers as int64 if that loses nothing, so that class 1.0 is called 1."""
    exact = (np.abs(labels.astype(np.float64)) < 2**53) & (labels == np.floor(labels))
    return labels.astype(np.int64) if exact.all() else labels
